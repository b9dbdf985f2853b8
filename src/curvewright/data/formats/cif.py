"""The measurements in a CIF file, such as a powder pattern. Gemmi reads the syntax."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from curvewright.data.formats.common import FormatError, Text, last_digit, number, table_of
from curvewright.data.table import Column, Role, Table

if TYPE_CHECKING:
    from gemmi.cif import Block, Loop

_NUMBER = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)(?:\((\d{1,15})\))?")
_DESCRIPTIONS = re.compile(
    r"atom|geom|symmetry|space_group|cell|citation|publ|audit|journal|database|software|chem"
    r"|struct|entity|pdbx|cod_|twin|refine|reflns|platon|smtbx|olex|exptl|diffrn_(?!refln)"
    r"|pd_(?:phase|block|instr|calib|spec|pref|background)"
)
"""Loops that describe a structure or an experiment, and hold no curve."""
_XS = {
    "pd_meas_2theta_scan": "°",
    "pd_proc_2theta_corrected": "°",
    "pd_meas_2theta": "°",
    "pd_proc_2theta": "°",
    "pd_meas_time_of_flight": "µs",
    "pd_proc_d_spacing": "Å",
    "pd_proc_recip_len_q": "1/Å",
    "pd_proc_energy_detection": "eV",
    "pd_proc_energy_incident": "eV",
    "pd_proc_wavelength": "Å",
    "pd_meas_position": "mm",
    "sas_scan_intensity_momentum_transfer": "",
}
_YS = (
    "pd_meas_intensity_total",
    "pd_meas_counts_total",
    "pd_proc_intensity_total",
    "pd_proc_intensity_net",
    "pd_calc_intensity_total",
    "pd_calc_intensity_net",
    "sas_scan_intensity_intensity",
)
"""Like those of x, the likeliest first."""
_WEIGHTS = "pd_proc_ls_weight"

_Columns = dict[str, Column]
"""By their tags in small letters, with an underscore for the dot of newer dictionaries."""


def read(text: Text) -> Iterator[Table]:
    from gemmi import cif

    whole = "\n".join([*text.pieces, ""])
    if not re.search(r"(?im)^[ \t]*data_", whole):
        whole = f"data_loop {whole}"  # A loop that was copied out of its file.
    try:
        document = cif.read_string(whole, check_level=0)
    except (ValueError, RuntimeError) as error:
        line = re.search(r":(\d+)", str(error))
        place = f" from line {line[1]}" if line else ""
        raise FormatError(f"it is cut short or breaks the rules of CIF 1.1{place}") from error
    tables = []
    for block in document:
        loops = [_columns(item.loop, text) for item in block if item.loop is not None]
        loops = [loop for loop in loops if any(column.is_numeric for column in loop.values())]
        tables += [_table(block, loop, loops) for loop in loops]
    if not tables:
        raise FormatError("it holds no pattern or other measurements, as for a structure alone")
    yield from sorted(tables, key=lambda table: not table.stated)


def _key(tag: str) -> str:
    return tag.lstrip("_").lower().replace(".", "_")


def _columns(loop: "Loop", text: Text) -> _Columns:
    """A value such as ``107(10)`` has its standard uncertainty in the last digits."""
    from gemmi.cif import as_string

    columns: _Columns = {}
    if loop.length() < 2 or _DESCRIPTIONS.match(_key(loop.tags[0])):
        return columns
    values = loop.values
    for at, tag in enumerate(loop.tags):
        text.tick(0)
        key, name, cells = _key(tag), tag.lstrip("_"), values[at :: loop.width()]
        found = list(map(_NUMBER.fullmatch, cells))
        is_numeric = all(it or cell in ("?", ".") for it, cell in zip(found, cells, strict=True))
        if not is_numeric and (key in _XS or key in _YS):
            raise FormatError(f"one of its values of {tag} is not a number")
        if not is_numeric:
            columns[key] = Column(name, np.array(list(map(as_string, cells)), str))
        elif any(found):
            unit = _XS.get(key, "")
            measured = np.array([float(it[1]) if it else np.nan for it in found])
            columns[key] = Column(name, measured, unit)
            if any(it and it[2] for it in found):
                errors = [
                    int(it[2]) * last_digit(it[1]) if it and it[2] else np.nan for it in found
                ]
                columns[f"{key}_su"] = Column(f"{name}_su", np.array(errors), unit)
    return columns


def _table(block: "Block", loop: _Columns, loops: list[_Columns]) -> Table:
    y = next((key for key in _YS if key in loop), None)
    title = f"{block.name}, {y or next(iter(loop))}" if loops[1:] else block.name
    if y is None:
        return table_of(((column, None) for column in loop.values()), title)
    if not loop.keys() & _XS.keys():
        loop = _implied_x(block, y, len(loop[y].values), loops) | loop
    x = next(key for key in _XS if key in loop)
    sigma = next((key for key in (f"{y}_su", f"{y}_su_counting") if key in loop), "")
    if not sigma and (weights := loop.get(_WEIGHTS)) and weights.is_numeric:
        # Equal weights state no errors, and a weight of 0 leaves its point out.
        positive = np.where(weights.values > 0, weights.values, np.nan)
        if np.fmax.reduce(positive) > np.fmin.reduce(positive):
            loop = loop | {(sigma := f"{y}_su"): Column(f"{loop[y].name}_su", positive**-0.5)}
    roles = {x: Role.X, y: Role.Y, sigma: Role.SIGMA_Y}
    first = [key for key in roles if key in loop]
    keys = [*first, *(key for key in loop if key not in first)]
    return table_of(((loop[key], roles.get(key)) for key in keys), title)


def _implied_x(block: "Block", y: str, size: int, loops: list[_Columns]) -> _Columns:
    """From a range of 2θ, or else from another loop of the same points."""
    stated = {
        _key(pair[0]): pair[1] for item in block if isinstance(pair := item.pair, tuple | list)
    }
    for kind in ("meas", "proc") if y.startswith("pd_meas") else ("proc", "meas"):
        key = f"pd_{kind}_2theta"
        given = [stated.get(f"{key}_range_{end}", "?") for end in ("min", "max", "inc")]
        if not {"?", "."}.intersection(given):
            least, greatest, step = (it.partition("(")[0] for it in given)
            return {key: Column(key, _range(least, greatest, step, size), "°")}
    others = ({key: loop[key]} for loop in loops for key in _XS if key in loop)
    if same := next((it for it in others if len(next(iter(it.values())).values) == size), None):
        return same
    raise FormatError("it does not say at which angles its intensities were measured")


def _range(least: str, greatest: str, increment: str, size: int) -> np.ndarray:
    low, high, step = (number(each, "range of 2θ") for each in (least, greatest, increment))
    missing = (high - low) / step + 1 - size if step else np.inf
    # A step with three digits or more may have been rounded. One such as 0.02 is exact.
    rounding = last_digit(increment) / 2 if len(increment.strip("0.")) > 2 else 0
    is_rounded = abs(missing) > 1.01 and abs(missing * step) <= rounding * size
    # FullProf works its step out for one point too few.
    if abs(missing) < 0.5 or is_rounded or (rounding and -1.01 <= missing < 0):
        return np.linspace(low, high, size)
    if abs(missing) <= 1.01:  # Programs differ on whether the range includes its end.
        return low + step * np.arange(size)
    raise FormatError(
        f"its {size:,} points do not fill {least} to {greatest}° in steps of {step:g}°"
    )
