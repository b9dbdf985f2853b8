"""Lists what a project file can hold, so that no change to it goes unrecorded."""

import dataclasses
from collections.abc import Mapping
from enum import Enum
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

from curvewright.models.model import Model
from curvewright.project.storage.schema import KEYS, element_kinds, is_array


def _fields(kind):
    """Their types, by their keys in the file."""
    names = getattr(kind, "_fields", None) or [f.name for f in dataclasses.fields(kind) if f.init]
    return {KEYS.get(kind, {}).get(name, name): get_type_hints(kind)[name] for name in names}


def schema(root: type) -> list[str]:
    """One line for each field and choice that can be saved. Raises ``TypeError`` if one cannot."""
    lines: list[str] = []
    seen: set[type] = set()

    def describe(hint: Any) -> str:
        kind, args = get_origin(hint) or hint, get_args(hint)
        if is_array(hint):
            return f"array[{element_kinds(hint)}]"
        if kind in (Union, UnionType):
            return " | ".join(map(describe, args))
        if kind in (tuple, list) or (kind in (Mapping, dict) and args[0] is str):
            items = ", ".join("..." if arg is ... else describe(arg) for arg in args)
            return f"{'list' if kind in (tuple, list) else 'map'}[{items}]"
        if kind in (bool, int, float, str, NoneType, Model):
            return "None" if kind is NoneType else str(kind.__name__)
        is_enum = isinstance(kind, type) and issubclass(kind, Enum)
        if not (is_enum or dataclasses.is_dataclass(kind) or hasattr(kind, "_fields")):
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
