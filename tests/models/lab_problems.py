"""Experiments as a biochemist would run them, for the catalogue's models."""

_BEYOND_ONE_CURVE = {"association": ("koff",), "mixed-inhibition": ("Ki", "Kiu")}


def held(entry, truth):
    """The constants, and what only curves at several of their values could tell."""
    others = ("Ki",) if "I" in entry.constants else ()
    names = *entry.constants, *_BEYOND_ONE_CURVE.get(entry.name, others)
    return {name: truth[name] for name in names}
