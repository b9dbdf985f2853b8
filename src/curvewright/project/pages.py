"""How a plot is set on the page when it is exported."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum

from curvewright.errors import InputError
from curvewright.project import figure_checks
from curvewright.project.figure_parts import Arrangement, SeriesLook, Subplot, Theme

LIMITS = {"width": (40, 600), "height": (30, 600), "font_size": (5, 36), "dpi": (50, 1200)}
_LIMIT_WORDS = {
    "width": "The width must be from {} to {} mm.",
    "height": "The height must be from {} to {} mm.",
    "font_size": "The lettering must be from {} to {} pt.",
    "dpi": "The resolution must be from {} to {} dpi.",
}

FIGURE_FORMATS = {
    "pdf": "PDF document",
    "png": "PNG image",
    "svg": "SVG drawing",
    "tiff": "TIFF image",
    "tif": "TIFF image",
    "eps": "EPS drawing",
}


class Part(StrEnum):
    """What an export can do without. The mark of a failed fit is not among them."""

    KEY = "key"
    FORMULA = "formula"
    VALUES = "values"
    DERIVED = "derived"
    PEAKS = "peaks"
    QUALITY = "quality"
    CAPTION = "caption"


@dataclass(frozen=True)
class PageSetup:
    width: float = 170.0
    """Of the whole figure, in mm."""
    height: float | None = None
    """None suits it to the width and the contents."""
    font_size: float = 9.0
    """Of the tick labels, in points. The other lettering, the lines and the markers follow it."""
    dpi: float = 300.0
    title: str = ""
    hidden: tuple[Part, ...] = ()
    subplots: tuple[Subplot, ...] = (Subplot(),)
    """In reading order, with the insets anywhere among them."""
    arrangement: Arrangement = field(default_factory=Arrangement)
    series: Mapping[str, SeriesLook] = field(default_factory=dict)
    """By ``Layer.key``."""
    theme: Theme = field(default_factory=Theme)

    def subplot(self, subplot_id: str) -> Subplot:
        """Raises ``InputError``."""
        for each in self.subplots:
            if each.id == subplot_id:
                return each
        raise InputError("That panel is no longer in the figure.")

    def sized_like(self, other: "PageSetup") -> "PageSetup":
        return replace(self, width=other.width, height=other.height, font_size=other.font_size)

    def check(self) -> None:
        """Raises ``InputError``."""
        for name in LIMITS:
            if (value := getattr(self, name)) is not None and (wrong := complaint(name, value)):
                raise InputError(wrong)
        figure_checks.check_text(self.title)
        figure_checks.check_subplots(self.subplots, self.arrangement)
        figure_checks.check_looks(self.series, self.theme)


def complaint(name: str, value: float) -> str:
    """Empty if the value is within its ``LIMITS``."""
    low, high = LIMITS[name]
    return "" if low <= value <= high else _LIMIT_WORDS[name].format(low, high)


PRESETS = {
    "column": ("Journal column", PageSetup(85.0, None, 8.0)),
    "full": ("Full width", PageSetup()),
    "slide": ("Slide", PageSetup(254.0, 143.0, 13.0)),
}
MAIN = ""
"""The name of the plot of the data and the fit."""


def page_for(pages: Mapping[str, PageSetup], name: str = MAIN) -> PageSetup:
    """A plot that has not been set up takes the size of the main one."""
    main = pages.get(MAIN, PageSetup())
    return pages.get(name) or PageSetup(dpi=main.dpi).sized_like(main)
