"""Applies what the user has set in a figure to the charts of its panels."""
