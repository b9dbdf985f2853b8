"""The window's colours, from the Okabe–Ito set, which colour-blind readers can tell apart."""

from dataclasses import dataclass

from PySide6.QtGui import QColor, QGuiApplication, QPalette


@dataclass(frozen=True)
class Theme:
    """Each colour is ``#rrggbb``, for a style sheet or a ``QColor`` alike."""

    dark: bool
    background: str
    text: str
    muted: str
    grid: str
    data: str
    cloud: str
    """Points too many to tell apart, against which a curve must stand out."""
    fit: str
    guess: str
    excluded: str
    selection: str
    highlight: str
    highlighted: str
    """Text and icons on ``highlight``, as in a selected row."""
    candidate: str
    good: str
    """This and the next two can be read as text on ``background``."""
    warning: str
    bad: str


LIGHT = Theme(
    dark=False,
    background="#ffffff",
    text="#1d2125",
    muted="#5c646d",
    grid="#e6e9ec",
    data="#2b3138",
    cloud="#9aa1a9",
    fit="#0072b2",
    guess="#b87400",
    excluded="#9199a1",
    selection="#c4479a",
    highlight="#00649e",
    highlighted="#ffffff",
    candidate="#009e73",
    good="#00785a",
    warning="#946000",
    bad="#c03f00",
)

DARK = Theme(
    dark=True,
    background="#1b1e22",
    text="#e4e7ea",
    muted="#a9b1ba",
    grid="#2e3339",
    data="#d5dae0",
    cloud="#6b737c",
    fit="#56b4e9",
    guess="#f0c443",
    excluded="#78818b",
    selection="#f08fcb",
    highlight="#1f6898",
    highlighted="#ffffff",
    candidate="#2fc79b",
    good="#3ecfa4",
    warning="#f0b429",
    bad="#ff7f4d",
)


def tinted(colour: str | QColor, opacity: float) -> QColor:
    tint = QColor(colour)
    tint.setAlphaF(opacity)
    return tint


def current() -> Theme:
    """The one that suits the application's palette."""
    window = QGuiApplication.palette().color(QPalette.ColorRole.Window)
    return DARK if window.lightness() < 128 else LIGHT
