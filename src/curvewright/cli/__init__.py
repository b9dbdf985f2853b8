"""The command line. It builds the same data set as the window does, and runs the same fit."""
