"""The table as CSV, with the curve, the residuals and the band beside each row."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import BinaryIO

import numpy as np

from curvewright.arrays import Floats
from curvewright.data.table import Column, Role
from curvewright.document import layout, outputs
from curvewright.document.cell_text import csv_cell, texts_of
from curvewright.document.inputs import observations_of
from curvewright.document.state import Dataset
from curvewright.export.scene.content import finished_content
from curvewright.export.scene.points import Kind
from curvewright.models.model import blocks

_CELLS_AT_A_TIME = 60_000
_USES = {
    Kind.OUTSIDE: "outside the range",
    Kind.DISCOUNTED: "discounted",
    Kind.EXCLUDED: "excluded",
    Kind.HELD_OUT: "held out",
}


def columns_with_fit(dataset: Dataset) -> list[Column]:
    """A fit that is out of date adds nothing."""
    each_y, added = outputs.each_output(dataset), []
    for name, alone in each_y.items():
        prefix = f"{name} " * (len(each_y) > 1)
        added += [(prefix + title, values, unit) for title, values, unit in _added(alone)]
    names = layout.free_names([name for name, _, _ in added], layout.names_of(dataset))
    new = [Column(name, values, unit) for name, (_, values, unit) in zip(names, added, strict=True)]
    return [*dataset.table.columns, *new]


def _added(dataset: Dataset) -> Iterator[tuple[str, np.ndarray, str]]:
    content, count = finished_content(dataset), dataset.table.row_count
    if content.fit is None or dataset.record is None:
        return
    result, points = dataset.record.result, content.points
    unit = content.y_unit if points.trials is None else ""

    def in_rows(values: Floats) -> Floats:
        whole = np.full(count, np.nan)
        whole[points.rows] = values
        return whole

    x = [column.values for column in dataset.columns(Role.X)]
    is_placed = ~np.isnan(x).any(axis=0)
    curve, error = np.full((2, count), np.nan)
    variables = {
        name: each[is_placed] for name, each in zip(result.model.variables, x, strict=True)
    }
    curve[is_placed], error[is_placed] = result.predict(variables)
    mark = f"FAILED {result.status} " * result.failed
    if points.trials is not None:
        yield "share", in_rows(points.y), ""
    with np.errstate(all="ignore"):
        yield f"{mark}fit", curve, unit
        yield f"{mark}residual", in_rows(points.y) - curve, unit
        if points.sigma is not None:
            yield f"{mark}residual / sigma", in_rows(content.fit.residuals(points).y), ""
        if not result.failed and np.isfinite(error).any():
            yield "band low", curve - error, unit
            yield "band high", curve + error, unit
        if content.fit.noise is not None and np.isfinite(error).any():
            spread = np.full(count, np.nan)
            spread[is_placed] = content.fit.noise.bands(variables).prediction
            yield "prediction low", curve - spread, unit
            yield "prediction high", curve + spread, unit
    yield "use", _uses(dataset, points.rows, points.kinds), ""


def _uses(dataset: Dataset, rows: np.ndarray, kinds: np.ndarray) -> np.ndarray:
    words = np.array(
        [*(_USES.get(kind, "skipped") for kind in Kind), "fitted"], np.dtypes.StringDType()
    )
    codes = np.full(dataset.table.row_count, Kind.USED.value)
    codes[rows] = kinds
    seen = observations_of(dataset).rows
    is_fitted = np.zeros(len(codes), bool)
    is_fitted[slice(None) if seen is None else seen] = True
    codes[is_fitted & (codes != Kind.DISCOUNTED.value)] = -1
    uses = np.empty(len(codes), words.dtype)
    # In one piece, this would keep the window's thread waiting.
    for block in blocks(len(codes)):
        uses[block] = words[codes[block]]
    return uses


def write_csv(columns: Sequence[Column], file: BinaryIO) -> None:
    """Every number reads back equal."""
    file.write(
        encoded_for_spreadsheets(",".join(csv_cell(each.title) for each in columns) + "\r\n")
    )
    runs = [(is_numeric, list(run)) for is_numeric, run in groupby(columns, lambda c: c.is_numeric)]
    for block in blocks(len(columns[0].values), 1 + _CELLS_AT_A_TIME // len(columns)):
        parts: list[list[bytes]] = []
        for is_numeric, run in runs:
            cells = [each.values[block] for each in run]
            parts += [_numbers(np.column_stack(cells))] if is_numeric else map(_texts, cells)
        file.write(b"\r\n".join([*map(b",".join, zip(*parts, strict=True)), b""]))


def encoded_for_spreadsheets(text: str) -> bytes:
    """Without a byte order mark, Excel takes µ and ° for two letters each."""
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def _numbers(rows: Floats) -> list[bytes]:
    """orjson writes the shortest exact digits ten times as fast as ``repr``."""
    import orjson

    text = orjson.dumps(rows, option=orjson.OPT_SERIALIZE_NUMPY)[2:-2]
    lines = text.replace(b"null", b"").split(b"],[")
    for index in np.flatnonzero(np.isinf(rows).any(axis=1)):
        lines[index] = ",".join(texts_of(rows[index])).encode()
    return lines


def _texts(cells: np.ndarray) -> list[bytes]:
    texts = cells.tolist()
    known = {each: csv_cell(each).encode() for each in set(texts)}
    return [known[each] for each in texts]
