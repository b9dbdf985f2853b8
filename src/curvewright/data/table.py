"""Immutable columns and tables."""

import hashlib
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from curvewright.arrays import read_only


class Role(StrEnum):
    """What a column is to the fit."""

    NONE = "none"
    X = "x"
    Y = "y"
    FURTHER_Y = "further-y"
    """Fitted with the same model as Y, on its own."""
    SIGMA_Y = "sigma-y"
    SIGMA_X = "sigma-x"
    TRIALS = "trials"
    """How many trials the successes in Y are out of."""
    LABEL = "label"


@dataclass(frozen=True, eq=False)
class Column:
    """Numbers (float64, NaN for an empty cell) or text (NumPy's ``StringDType``)."""

    name: str
    values: NDArray[Any]
    unit: str = ""

    def __post_init__(self) -> None:
        values = np.asarray(self.values)
        kind = np.float64 if values.dtype.kind in "fiub" else np.dtypes.StringDType()
        object.__setattr__(self, "values", read_only(values.astype(kind, copy=False)))

    @property
    def is_numeric(self) -> bool:
        return self.values.dtype.kind == "f"

    @property
    def title(self) -> str:
        """The name with its unit, as an axis shows it."""
        return f"{self.name} ({self.unit})" if self.unit else self.name

    @cached_property
    def digest(self) -> str:
        """A fingerprint of a numeric column's values, which tells whether a fit is out of date."""
        numbers = np.ascontiguousarray(self.values, dtype="<f8")
        return hashlib.sha1(numbers.data, usedforsecurity=False).hexdigest()


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of equal length, with distinct names."""

    columns: tuple[Column, ...]
    name: str = ""

    @property
    def row_count(self) -> int:
        return len(self.columns[0].values) if self.columns else 0
