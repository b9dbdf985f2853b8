"""Plots as plain data, for the screen and the file, and their drawing by matplotlib."""
