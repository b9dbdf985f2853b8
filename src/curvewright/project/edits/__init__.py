"""Each edit is a function from one state of the project to the next."""
