"""The colours of everything that is exported, which is always on white."""

from curvewright.plotting.style import Colour, Ink

INK, RULE, ALARM, MUTED_TEXT = "#1a1a1a", "#b8b8b8", "#c03f00", "#5c5c5c"
_INKS = {
    Ink.DATA: INK,
    Ink.FIT: "#0072b2",
    Ink.GUESS: "#b87400",
    Ink.CANDIDATE: "#009e73",
    Ink.SELECTION: "#c4479a",
    Ink.BAD: ALARM,
    Ink.MUTED: "#666666",
    Ink.EXCLUDED: "#808080",
    Ink.CLOUD: "#9a9a9a",
}


def on_paper(colour: Ink | Colour) -> str:
    return _INKS[colour] if isinstance(colour, Ink) else colour.light
