"""Exporting figures and results."""
