"""Noise that is not the same everywhere: its laws, and how one is found from the residuals."""
