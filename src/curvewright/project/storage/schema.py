"""How a project's values are written as JSON, and read back by cattrs.

A file never names a class: the type of a field decides what is built from it.
"""

import dataclasses
import math
import operator
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from functools import partial
from typing import Any, TypeVar, get_args, get_origin

import numpy as np
from cattrs import Converter, ForbiddenExtraKeysError, override
from cattrs.cols import (
    is_namedtuple,
    namedtuple_dict_structure_factory,
    namedtuple_dict_unstructure_factory,
)
from cattrs.gen import make_dict_structure_fn, make_dict_unstructure_fn
from numpy.typing import NDArray

from curvewright.errors import InputError
from curvewright.models.measured import NOTHING_MEASURED, Measured
from curvewright.models.model import Model, parse_model
from curvewright.models.units.conversions import NO_UNITS, Units
from curvewright.project.dataset import Dataset
from curvewright.project.state import FitRecord
from curvewright.project.storage.checks import MismatchError

KEYS: Mapping[type, Mapping[str, str]] = {Dataset: {"place": "shown_fit", "index": "shown_member"}}
"""The key in the file, for each field that has another name in the program. A field that is
renamed keeps its key by an entry here, which a test against the recorded schema insists on."""

_Value = TypeVar("_Value")
_store = ContextVar[Callable[[NDArray[Any]], str]]("store")
_fetch = ContextVar[Callable[[str], NDArray[Any]]]("fetch")
_converter = Converter(detailed_validation=False, forbid_extra_keys=True)


def encode(value: object, store: Callable[[NDArray[Any]], str]) -> Any:
    """``store`` keeps an array elsewhere, and returns the name that stands for it."""
    token = _store.set(store)
    try:
        return _converter.unstructure(value)
    finally:
        _store.reset(token)


def decode(data: Any, kind: type[_Value], fetch: Callable[[str], NDArray[Any]]) -> _Value:
    """An absent field takes its default. Raises ``MismatchError``."""
    token = _fetch.set(fetch)
    try:
        return _converter.structure(data, kind)
    except (InputError, MismatchError):
        raise
    except ForbiddenExtraKeysError as error:
        raise MismatchError(f"it has an unknown part, “{min(error.extra_fields)[:40]}”") from error
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise MismatchError("a part is missing, or holds what does not belong there") from error
    finally:
        _fetch.reset(token)


def is_array(hint: Any) -> bool:
    return get_origin(hint) in (np.ndarray, NDArray)


def element_kinds(hint: Any) -> str:
    """The ``dtype.kind`` letters that an array may have. One of any type holds a column."""
    element = get_args(hint)[-1]
    element = get_args(element)[0] if get_origin(element) is np.dtype else element
    return "fT" if element is Any else str(np.dtype(element).kind)


def _array(name: Any, hint: Any) -> NDArray[Any]:
    if (array := _fetch.get()(_exactly(name, str))).dtype.kind not in element_kinds(hint):
        raise TypeError(name)
    return array


def _exactly(data: Any, kind: type[_Value]) -> _Value:
    """By itself, cattrs would turn anything into text or a truth value."""
    if type(data) is not kind:
        raise TypeError(data)
    return data


def _number(data: Any, _: type) -> float:
    if type(data) not in (int, float) and data not in ("inf", "-inf", "nan"):
        raise TypeError(data)
    return float(data)


@dataclasses.dataclass(frozen=True)
class _SavedModel:
    text: str
    variables: tuple[str, ...]
    units: Units = NO_UNITS
    measured: Measured = NOTHING_MEASURED


def _model(data: Any, _: type) -> Model:
    saved = _converter.structure(data, _SavedModel)
    return parse_model(saved.text, saved.variables, True, saved.units, saved.measured)


def _outcome(data: Any, _: type) -> FitRecord | str | None:
    return data if isinstance(data, str | None) else _converter.structure(data, FitRecord)


def _with_keys(make: Callable[..., Any], kind: type) -> Any:
    keys = {name: override(rename=key) for name, key in KEYS.get(kind, {}).items()}
    return make(kind, _converter, **keys)


def _set_up(converter: Converter) -> None:
    reads, writes = converter.register_structure_hook, converter.register_unstructure_hook
    for is_kind, reader, writer in (
        (dataclasses.is_dataclass, make_dict_structure_fn, make_dict_unstructure_fn),
        (is_namedtuple, namedtuple_dict_structure_factory, namedtuple_dict_unstructure_factory),
    ):
        converter.register_structure_hook_factory(is_kind, partial(_with_keys, reader))
        converter.register_unstructure_hook_factory(is_kind, partial(_with_keys, writer))
    for kind in (bool, int, str):
        converter.register_structure_hook_func(partial(operator.is_, kind), _exactly)
        converter.register_unstructure_hook_func(partial(operator.is_, kind), kind)
    reads(float, _number)
    writes(float, lambda it: float(it) if math.isfinite(it) else repr(float(it)))
    reads(Model, _model)
    writes(
        Model,
        lambda it: converter.unstructure(_SavedModel(it.text, it.variables, it.units, it.measured)),
    )
    reads(FitRecord | str | None, _outcome)
    converter.register_structure_hook_func(is_array, _array)
    converter.register_unstructure_hook_func(is_array, lambda it: _store.get()(it))


_set_up(_converter)
