"""The tabs of the Analysis menu."""
