"""What a plot shows, worked out once for the screen and for every export.

``content`` says what there is to draw, and ``picture`` lays it out in pixels from the lower left
corner. A renderer only chooses pens.
"""
