"""Numbers, fits and their set-ups in words, as every output has them."""
