"""What keeps a table whole: its computed columns, its shape and its source."""
