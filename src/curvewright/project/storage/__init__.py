"""The project file, and the list of recent ones."""
