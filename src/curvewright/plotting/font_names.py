"""The fonts of a figure by name, which takes no matplotlib."""

FAMILY = "DejaVu Sans"
"""Ships with matplotlib, and covers Latin, Greek, Cyrillic, Hebrew and Arabic."""
FONTS = {
    "": FAMILY,
    "Arial": "Arial",
    "Helvetica": "Helvetica",
    "Calibri": "Calibri",
    "Times New Roman": "Times New Roman",
    "STIXGeneral": "STIX (like Times)",
    "DejaVu Serif": "DejaVu Serif",
}
"""The titles of those to offer, by ``Theme.font``. The first and the last two are always there."""
