"""Tells the text that a user typed into a figure from text that came out of a file."""


class Markup(str):
    """Its ``$…$`` is typeset, and ``\\$`` is a dollar sign.

    Any operation on it gives a plain ``str``, which is never typeset.
    """

    __slots__ = ()


def escaped(plain: str) -> str:
    """To stand within a ``Markup``."""
    return plain.replace("$", r"\$")
