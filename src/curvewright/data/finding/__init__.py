"""From a grid of cells to the tables in it, with their names, units and values."""
