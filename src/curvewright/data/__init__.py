"""Tables, and reading them from files."""
