"""Icons, examples and the model catalogue."""
