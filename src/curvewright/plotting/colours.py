"""The colours of everything that is exported, which is always on white."""

from curvewright.plotting.chart import Ink

INK, FAINT, RULE, FIT, ALARM = "#1a1a1a", "#808080", "#b8b8b8", "#0072b2", "#c03f00"
MUTED_TEXT = "#5c5c5c"
COLOURS = {
    Ink.DATA: INK,
    Ink.FIT: FIT,
    Ink.GUESS: "#b87400",
    Ink.CANDIDATE: "#009e73",
    Ink.SELECTION: "#c4479a",
    Ink.BAD: ALARM,
    Ink.MUTED: FAINT,
}
