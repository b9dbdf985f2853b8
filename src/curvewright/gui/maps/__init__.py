"""The maps of a surface in the window, where it is cropped and cut."""
