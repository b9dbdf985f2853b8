"""The command line. It builds the same data set as the window does, and runs the same fit."""

COMMANDS = {
    "fit": "fit one file",
    "batch": "fit many files",
    "export": "save the figures and results of a project",
    "simulate": "draw data from a model",
}
"""Each is the module ``NAME_command``."""
