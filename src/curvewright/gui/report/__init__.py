"""The Report dialog."""
