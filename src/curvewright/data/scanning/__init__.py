"""From the bytes of a file to a grid of cells, each of a known kind."""
