"""Figures, drawn with matplotlib. Import these late, and use them ``on_drawing_thread``."""
