"""The table as CSV, with the curve, the residuals and the band beside each row."""

from collections.abc import Iterator, Sequence
from typing import BinaryIO

import numpy as np

from curvewright.arrays import Floats
from curvewright.data.table import Column, Role
from curvewright.models.model import blocks
from curvewright.pacing import let_others_run
from curvewright.plotting.points import Kind
from curvewright.plotting.scene.content import finished_content
from curvewright.project import runs
from curvewright.project.dataset import Dataset
from curvewright.project.inputs import observations_of
from curvewright.project.table import layout
from curvewright.project.table.cell_text import line_of, lines_of, row_blocks

_USES = {
    Kind.OUTSIDE: "outside the range",
    Kind.DISCOUNTED: "discounted",
    Kind.EXCLUDED: "excluded",
    Kind.HELD_OUT: "held out",
}


def columns_with_fit(dataset: Dataset) -> list[Column]:
    """A fit that is out of date adds nothing."""
    each_y, added = runs.each_y(dataset), []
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
        if points.has_pulls:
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
    header, count = line_of((each.title for each in columns), ","), len(columns[0].values)
    texts = (c.values[at] for c in columns if not c.is_numeric for at in blocks(count))
    is_ascii = header.isascii() and all("".join(each.tolist()).isascii() for each in texts)
    file.write(f"{header}\r\n".encode(spreadsheet_encoding(is_ascii)))
    for block in row_blocks(count, len(columns)):
        let_others_run()
        lines = lines_of([each.values[block] for each in columns], ",")
        file.write("\r\n".join([*lines, ""]).encode())


def spreadsheet_encoding(is_ascii: bool) -> str:
    """Without a byte order mark, Excel takes µ and ° for two letters each."""
    return "ascii" if is_ascii else "utf-8-sig"
