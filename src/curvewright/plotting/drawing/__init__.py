"""Figures, drawn with matplotlib. Import these late, and use them under ``mathtext.LOCK``."""
