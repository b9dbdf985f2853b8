"""From a chart to marks in pixels, once for the screen and for every file."""
