"""The user's work as immutable values, its edits, and the project file."""
