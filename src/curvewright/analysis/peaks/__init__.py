"""Finding peaks, and measuring them."""
