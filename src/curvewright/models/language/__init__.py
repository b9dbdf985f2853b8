"""The formula language: reading it, rewriting it and typesetting it."""
