"""The plot on the screen, and what the pointer does to it."""
