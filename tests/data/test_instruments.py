"""Files as real instruments saved them, against their manifest."""

import json

import numpy as np
import pytest

from curvewright.data.reading import read_tables
from curvewright.data.roles import guess_roles
from curvewright.data.table import Role


def holds(column, expected):
    values = column.values[np.isfinite(column.values)] if column.is_numeric else []
    if len(values) != expected["count"]:
        return False
    values = values + (expected["first"] - values[0] if "clock" in expected else 0)
    found = [values[0], values[-1], values.sum()]
    return np.allclose(found, [expected[key] for key in ("first", "last", "sum")], 1e-7, 1e-12)


def test_values_names_and_units(shared):
    folder = shared / "instruments"
    for entry in json.loads((folder / "manifest.json").read_text(encoding="utf-8")):
        columns = [c for table in read_tables(folder / entry["file"]) for c in table.columns]
        for expected in entry["columns"]:
            assert any(
                holds(column, expected)
                and column.name.startswith((expected["name"] or "").replace("X_Value", "Time"))
                and expected["unit"] in (None, column.unit)
                for column in columns
            ), (entry["file"], expected)
        if axis := entry.get("implied_x"):
            assert columns[0].unit == axis["unit"]
            steps = np.arange(entry["rows"])
            np.testing.assert_allclose(columns[0].values, axis["start"] + axis["step"] * steps)


@pytest.mark.parametrize(
    ("file", "x", "y", "sigma"),
    [
        ("dsc_utf16.txt", "Time", "Sample Temperature", None),
        ("gamry_eis.dta", "Freq", "Zreal", None),
        ("german_excel.csv", "x", "y", "sy"),
        ("keithley_buffer.csv", "Time", "Reading", None),
        ("powder.xye", "2theta", "intensity", "su"),
        ("quantum_design_vsm.dat", "Magnetic Field", "Moment", "M. Std. Err."),
        ("rigol_ds1054z.csv", "Time", "CH1", None),
        ("polarimetry.xlsx", "Zeit", "Winkel", None),
    ],
)
def test_default_roles(shared, file, x, y, sigma):
    table = read_tables(shared / "instruments" / file)[0]
    names = {role: c.name for role, c in zip(guess_roles(table), table.columns, strict=True)}
    assert (names[Role.X], names[Role.Y], names.get(Role.SIGMA_Y)) == (x, y, sigma)
