"""Lists what a project file can hold, so that no change to it goes unrecorded."""

from collections.abc import Mapping
from enum import Enum
from types import NoneType
from typing import Any, Literal, Union, get_args

import numpy as np

from curvewright.models.model import Model
from curvewright.project.storage.codec import _SEQUENCES, _element_kinds, _fields, _is_record, _kind


def schema(root: type) -> list[str]:
    """One line for each field and choice that can be saved. Raises ``TypeError`` if one cannot."""
    lines: list[str] = []
    seen: set[type] = set()

    def describe(hint: Any) -> str:
        kind, args = _kind(hint), get_args(hint)
        if kind is np.ndarray:
            return f"array[{_element_kinds(hint)}]"
        if kind is Union:
            return " | ".join(map(describe, args))
        if kind in _SEQUENCES or (kind is Mapping and args[0] is str):
            items = ", ".join("..." if arg is ... else describe(arg) for arg in args)
            return f"{'map' if kind is Mapping else 'list'}[{items}]"
        if kind is Literal:
            return " | ".join(map(repr, args))
        if kind in (bool, int, float, str, NoneType, Model):
            return "None" if kind is NoneType else str(kind.__name__)
        is_enum = isinstance(kind, type) and issubclass(kind, Enum)
        if not (is_enum or _is_record(kind)):
            raise TypeError(f"A project cannot hold {hint}.")
        if kind not in seen:
            seen.add(kind)
            if is_enum:
                lines.extend(f"{kind.__name__} = {member.value}" for member in kind)
            else:
                lines.extend(
                    [f"{kind.__name__}.{n}: {describe(h)}" for n, h in _fields(kind).items()]
                )
        return str(kind.__name__)

    describe(root)
    return sorted(lines)
