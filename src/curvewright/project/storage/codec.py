"""Turns the document's values into JSON and back, going by their type hints alone.

A file never names a class: the hint of a field decides what is built from it.
"""

import dataclasses
import math
from collections.abc import Callable, Mapping
from enum import Enum
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np
from numpy.typing import NDArray

from curvewright.models.model import Model, parse_model
from curvewright.models.units.conversions import NO_UNITS, Units

_SEQUENCES = (tuple, list, frozenset)


class MismatchError(ValueError):
    """The JSON is not what the hints describe."""


@dataclasses.dataclass(frozen=True)
class _SavedModel:
    text: str
    variables: tuple[str, ...]
    units: Units = NO_UNITS


def _is_record(kind: Any) -> bool:
    return dataclasses.is_dataclass(kind) or hasattr(kind, "_fields")


@cache
def _fields(kind: Any) -> dict[str, Any]:
    hints = get_type_hints(kind)
    names = getattr(kind, "_fields", None) or [f.name for f in dataclasses.fields(kind) if f.init]
    return {name: hints[name] for name in names}


def _kind(hint: Any) -> Any:
    """The class behind a hint, with ``Union`` and ``Mapping`` for each of their spellings."""
    kind = get_origin(hint) or hint
    if kind is NDArray:
        return np.ndarray
    return Union if kind is UnionType else Mapping if kind is dict else kind


def _item_hints(hint: Any, length: int) -> tuple[Any, ...]:
    items = get_args(hint)
    return items if _kind(hint) is tuple and items[-1] is not ... else items[:1] * length


def _element_kinds(hint: Any) -> str:
    """The ``dtype.kind`` letters that an array may have. One of any type holds a column."""
    element = get_args(hint)[-1]
    element = get_args(element)[0] if get_origin(element) is np.dtype else element
    return "fT" if element is Any else str(np.dtype(element).kind)


def encode(value: Any, hint: Any, store: Callable[[NDArray[Any]], str]) -> Any:
    """``store`` keeps an array elsewhere, and returns the name that stands for it."""
    kind = _kind(hint)
    if value is None or kind is Literal:
        return value
    if kind is Union:
        options = [option for option in get_args(hint) if option is not NoneType]
        fitting = (option for option in options[:-1] if isinstance(value, _kind(option)))
        return encode(value, next(fitting, options[-1]), store)
    if kind is float:
        return float(value) if math.isfinite(value) else repr(float(value))
    if kind in (bool, int, str):
        return kind(value)
    if kind is np.ndarray:
        return store(value)
    if kind is Model:
        return encode(_SavedModel(value.text, value.variables, value.units), _SavedModel, store)
    if kind is Mapping:
        return {key: encode(each, get_args(hint)[1], store) for key, each in value.items()}
    if kind in _SEQUENCES:
        items = zip(value, _item_hints(hint, len(value)), strict=True)
        return [encode(each, item, store) for each, item in items]
    if _is_record(kind):
        return {name: encode(getattr(value, name), h, store) for name, h in _fields(kind).items()}
    if issubclass(kind, Enum):
        return kind(value).value
    raise TypeError(f"A project cannot hold {hint}.")


def decode(data: Any, hint: Any, fetch: Callable[[str], NDArray[Any]], where: str = "") -> Any:
    """An absent field takes its default. Raises ``MismatchError``."""
    kind = _kind(hint)
    if kind is Union:
        return _decode_either(data, get_args(hint), fetch, where)
    if kind is float and (type(data) in (int, float) or data in ("inf", "-inf", "nan")):
        return float(data)
    if (kind in (bool, int, str) and type(data) is kind) or (
        kind is Literal and data in get_args(hint)
    ):
        return data
    if kind is np.ndarray and isinstance(data, str):
        if (array := fetch(data)).dtype.kind in _element_kinds(hint):
            return array
    elif kind is Model:
        saved = decode(data, _SavedModel, fetch, where)
        return parse_model(saved.text, saved.variables, units=saved.units)
    elif kind is Mapping and isinstance(data, dict):
        item = get_args(hint)[1]
        return {key: decode(each, item, fetch, f"{where}.{key}") for key, each in data.items()}
    elif kind in _SEQUENCES and isinstance(data, list):
        if len(items := _item_hints(hint, len(data))) == len(data):
            return kind(decode(e, item, fetch, where) for e, item in zip(data, items, strict=True))
    elif _is_record(kind) and isinstance(data, dict):
        return _decode_record(data, kind, fetch, where)
    elif isinstance(kind, type) and issubclass(kind, Enum) and data in [m.value for m in kind]:
        return kind(data)
    raise MismatchError(f"“{where.lstrip('.')}” holds something that does not belong there")


def _decode_either(
    data: Any, options: tuple[Any, ...], fetch: Callable[[str], NDArray[Any]], where: str
) -> Any:
    if data is None and NoneType in options:
        return None
    *others, last = (option for option in options if option is not NoneType)
    for option in others:
        try:
            return decode(data, option, fetch, where)
        except MismatchError:
            continue
    return decode(data, last, fetch, where)


def _decode_record(
    data: dict[str, Any], kind: Any, fetch: Callable[[str], NDArray[Any]], where: str
) -> Any:
    hints = _fields(kind)
    if unknown := next((name for name in data if name not in hints), None):
        raise MismatchError(f"“{where.lstrip('.')}” has an unknown part, “{unknown[:40]}”")
    values = {name: decode(data[name], hints[name], fetch, f"{where}.{name}") for name in data}
    try:
        return kind(**values)
    except TypeError as error:
        raise MismatchError(f"“{where.lstrip('.')}” is incomplete") from error
