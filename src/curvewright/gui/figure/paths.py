"""Reads and replaces one value deep inside a figure's immutable settings."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from curvewright.project.pages import PageSetup


@dataclass(frozen=True)
class Entry:
    """Of a mapping, which holds nothing for a key whose value is the default."""

    key: str
    default: object


@dataclass(frozen=True)
class WithId:
    """The item of a tuple that has this id."""

    id: str


Path = tuple[str | int | Entry | WithId, ...]
"""A string is the name of a field, and a number a place in a tuple."""
Change = Callable[[PageSetup], PageSetup]


def subplot_path(subplot: str) -> Path:
    return "subplots", WithId(subplot)


def value_at(root: Any, path: Path) -> Any:
    """Raises ``LookupError`` if an item on the way has gone."""
    for step in path:
        match step:
            case str():
                root = getattr(root, step)
            case Entry():
                root = root.get(step.key, step.default)
            case _:
                root = root[_place(root, step)]
    return root


def with_value(setup: PageSetup, path: Path, value: Any) -> PageSetup:
    changed: PageSetup = _replaced(setup, path, value)
    return changed


def _replaced(root: Any, path: Path, value: Any) -> Any:
    if not path:
        return value
    step = path[0]
    new = _replaced(value_at(root, (step,)), path[1:], value)
    match step:
        case str():
            return replace(root, **{step: new})
        case Entry():
            others = {key: each for key, each in root.items() if key != step.key}
            return others if new == step.default else {**root, step.key: new}
        case _:
            place = _place(root, step)
            return (*root[:place], new, *root[place + 1 :])


def updating(path: Path, **fields: object) -> Change:
    """Replaces these fields of what is at the path."""
    return lambda setup: with_value(setup, path, replace(value_at(setup, path), **fields))


def _place(items: Any, step: int | WithId) -> int:
    if isinstance(step, int):
        return step
    return {each.id: place for place, each in enumerate(items)}[step.id]
