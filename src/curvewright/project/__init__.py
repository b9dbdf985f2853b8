"""The user's work as immutable values: tables, fits and figures."""
