"""What holds for every format: it is recognised, and is read right or refused by name."""

import json
import re
import subprocess
import sys
import zipfile

import numpy as np
import pytest

from curvewright import InputError, read_tables
from curvewright.data.reading import read_file, read_text
from curvewright.data.roles import guess_roles
from curvewright.data.table import Role
from tests.data.formats import writing
from tests.data.formats.writing import CURVES, read, titles
from tests.data.test_instruments import holds

X = 10 + 0.25 * np.arange(23)
Y = np.random.default_rng(0).integers(100, 999, len(X))
TEXTS = {name: write(X, Y) for name, write in CURVES.items()}
TEXTS["Touchstone"] = writing.touchstone(X, (Y + 1j).reshape(-1, 1, 1))


def curve(table):
    columns = dict(zip(guess_roles(table), table.columns, strict=True))
    return columns[Role.X].values, columns[Role.Y].values


@pytest.mark.parametrize("name", TEXTS)
@pytest.mark.parametrize(
    ("encoding", "end"), [("utf-8", "\n"), ("utf-16", "\r\n"), ("ascii", "\r")]
)
def test_the_curve_is_read_whatever_the_name_and_the_line_ends(tmp_path, name, encoding, end):
    (tmp_path / "a.dat").write_text(TEXTS[name], encoding, newline=end)
    (table,) = read_tables(tmp_path / "a.dat")
    np.testing.assert_allclose(curve(table), [X, Y])


@pytest.mark.parametrize("name", TEXTS)
def test_pasted_text_is_read_alike(name):
    np.testing.assert_allclose(curve(read_text(TEXTS[name]).tables[0]), [X, Y])


@pytest.mark.parametrize("name", ["JCAMP-DX", "EMSA", "VAMAS", "XRDML", "XML", "Prism"])
def test_a_file_that_marks_its_end_is_refused_wherever_it_is_cut(tmp_path, name):
    for end in range(100, len(TEXTS[name]) - 12, 7):
        with pytest.raises(InputError, match=f"{name}\\S* format, but"):
            read(tmp_path, TEXTS[name][:end])


@pytest.mark.parametrize("name", ["CIF", "XDI", "Touchstone"])
def test_half_a_row_is_refused(tmp_path, name):
    with pytest.raises(InputError, match=f"{name} format, but"):
        read(tmp_path, TEXTS[name].rpartition(" ")[0])


@pytest.mark.parametrize("name", TEXTS)
def test_damage_gives_whole_tables_or_a_message(name):
    random = np.random.default_rng(1)
    slips = ["", "\n", "0", "-1", "1e999", "nan", "99999999999", "x", "\t", ",", "?", "²", "##END="]
    for _ in range(150):
        words = re.split(r"(\s+|[<>=:])", TEXTS[name])
        for at in random.integers(len(words), size=random.integers(1, 4)):
            words[at] = str(random.choice(slips))
        try:
            tables = read_text("".join(words)).tables
        except InputError:
            continue
        for table in tables:
            assert {len(column.values) for column in table.columns} == {table.row_count}
            assert len(guess_roles(table)) == len(table.columns)


@pytest.mark.parametrize(
    ("start", "name", "words"),
    [
        (b"%PDF-1.7\n1 0\n2 0\n3 0\n", "a.txt", "PDF format.*Copy the table"),
        (b"MATLAB 5.0 MAT-file", "a.mat", "MATLAB format.*writetable"),
        (b"TDSm\x0e\0\0\0", "a.tdms", "TDMS format.*lvm"),
        (b"PCFFGRA4\0", "a.pzf", "Prism format.*pzfx"),
        (b"\0\x4b\0\0\0\x80", "a.spc", "SPC format"),
        (b'{\n "x": [1, 2, 3],\n "y": [4, 5, 7]\n}', "a.json", "JSON format"),
        (b"<?xml version='1.0'?>\n<mzML>\n1 2\n</mzML>", "a.txt", "mzML format"),
        (b"1 2\n2 4\n3 5\n", "a.s2p", "Touchstone format, but no line"),
    ],
)
def test_other_formats_are_refused_by_name(tmp_path, start, name, words):
    (tmp_path / name).write_bytes(start)
    with pytest.raises(InputError, match=words):
        read_tables(tmp_path / name)


def test_an_archive_is_refused_by_name(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.csv", "1,2\n2,4\n")
    with pytest.raises(InputError, match=r"zip format.*Unpack"):
        read_tables(tmp_path / "a.zip")


@pytest.mark.parametrize(
    "head", ["# Hz dB", "## x y", "data_1 data_2", "<header>\n<a>1</a>\n</header>", "! a note"]
)
def test_a_plain_table_that_only_resembles_a_format_is_found(tmp_path, head):
    rows = "".join(f"{x} {y}\n" for x, y in zip(X, Y, strict=True))
    np.testing.assert_allclose(curve(read(tmp_path, f"{head}\n{rows}", "a.spc")[0]), [X, Y])


def test_gemmi_is_loaded_for_cif_alone():
    code = (
        "import sys; from curvewright.data.reading import read_text\n"
        "for text in sys.argv[1:]: read_text(text); print('gemmi' in sys.modules)"
    )
    command = [sys.executable, "-c", code, "1 2\n2 5\n", TEXTS["CIF"]]
    assert subprocess.check_output(command, text=True).split() == ["False", "True"]


@pytest.mark.parametrize(
    ("file", "x", "y"),
    [
        ("emsa_5col.msa", "X-RAY ENERGY (eV)", "X-RAY INTENSITY"),
        ("emsa_xy.msa", "Energy (eV)", "Counts"),
        ("ocean_comma.jdx", "Wavelength (nm)", "Transmission (%)"),
        ("prism.pzfx", "Minutes", "Control 1"),
        ("touchstone_cable.s2p", "Frequency (Hz)", "S21 (dB)"),
        ("vamas.vms", "Kinetic Energy (eV)", "Intensity"),
        ("xafs.xdi", "energy (eV)", "mutrans"),
    ],
)
def test_real_files(shared, file, x, y):
    folder = shared / "instruments-hard"
    entries = json.loads((folder / "manifest.json").read_text(encoding="utf-8"))
    reading = read_file(folder / file)
    table = reading.tables[0]
    for expected in next(entry for entry in entries if entry["file"] == file)["columns"]:
        assert any(holds(column, expected) for column in table.columns), expected
    named = dict(zip(guess_roles(table), titles(table), strict=True))
    assert (named[Role.X], named[Role.Y], reading.doubts) == (x, y, ())
