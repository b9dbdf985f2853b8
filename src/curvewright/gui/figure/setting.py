"""One row of the figure editor's side panel, as data. ``form`` makes the widgets."""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from enum import Enum, auto
from typing import Any

from curvewright.project.pages import PageSetup


class Kind(Enum):
    HEADING = auto()
    TEXT = auto()
    NUMBER = auto()
    NUMBERS = auto()
    CHOICE = auto()
    TICK = auto()
    TICKS = auto()
    """A list of them. The value holds the keys of the ticked ones."""
    COLOUR = auto()


class Never:
    """The default of a setting that has none, or the value of a choice that is not on offer."""


@dataclass(frozen=True)
class Setting:
    kind: Kind
    label: str
    value: Any = None
    put: Callable[[PageSetup, Any], PageSetup] = lambda setup, _: setup
    _: KW_ONLY
    default: Any = Never
    """The value that leaves it to the program."""
    automatic: Any = None
    """What the program then chooses."""
    tip: str = ""
    unit: str = ""
    choices: Mapping[Any, str] = field(default_factory=dict)
    """Titles by value. For a text, what can be inserted into it."""
    check: Callable[[float], str] = lambda _: ""
    """What is wrong with a number."""
    enabled: bool = True

    @property
    def can_reset(self) -> bool:
        return self.default is not Never and self.value != self.default

    @property
    def in_effect(self) -> Any:
        return self.automatic if self.value is None else self.value
