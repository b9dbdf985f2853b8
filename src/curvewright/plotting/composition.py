"""A whole figure as plain data, with all the user's settings applied. It has no size yet."""

from collections.abc import Sequence
from dataclasses import dataclass

from curvewright.plotting.chart import Chart
from curvewright.project.figure_parts import Subplot
from curvewright.project.pages import PageSetup


@dataclass(frozen=True, eq=False)
class Cell:
    chart: Chart
    subplot: Subplot
    """Its annotations have their fitted values filled in, and their text is a ``Markup``."""


@dataclass(frozen=True, eq=False)
class Composition:
    cells: Sequence[Cell]
    """One for each subplot or inset that can be drawn."""
    setup: PageSetup
    notices: Sequence[str] = ()
    """What could not be shown, beyond what each chart says."""
