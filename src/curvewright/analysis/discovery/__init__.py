"""Finding the model itself."""
