"""Matrices and images open as z(x, y), and other tables stay as they are."""

import struct
import zlib

import numpy as np
import openpyxl
import pytest
from PIL import Image

from curvewright import read_tables
from curvewright.data import limits
from curvewright.data.lattice import Lattice, block_sums
from curvewright.data.reading import read_file
from curvewright.data.surfaces import is_surface
from curvewright.errors import InputError


def spot(rows=30, columns=40, height=200.0, seed=0):
    y, x = np.indices((rows, columns))
    shape = np.exp(-2 * (((x - 0.55 * columns) / 9) ** 2 + ((y - 0.4 * rows) / 7) ** 2))
    return np.rint(20 + height * shape + np.random.default_rng(seed).normal(0, 2, x.shape))


def written(path, rows, separator=","):
    path.write_text("\n".join(separator.join(map(str, row)) for row in rows), encoding="utf-8")
    return path


def framed(z, x, y, corner):
    return [[*corner, *x], *([side, *row] for side, row in zip(y, z, strict=True))]


def assert_holds(table, z, x=None, y=None):
    x, y = (np.arange(n) if it is None else it for it, n in ((x, z.shape[1]), (y, z.shape[0])))
    assert [column.name for column in table.columns] == ["x", "y", "z"]
    for column, wanted in zip(table.columns, (*np.meshgrid(x, y), z), strict=True):
        np.testing.assert_allclose(column.values, wanted.ravel())


@pytest.mark.parametrize("separator", [",", "\t", ";", " "])
def test_a_bare_matrix_counts_its_pixels(tmp_path, separator):
    (table,) = read_tables(written(tmp_path / "m.txt", spot(), separator))
    assert_holds(table, spot())
    assert [column.unit for column in table.columns] == ["px", "px", ""]


@pytest.mark.parametrize("corner", [[""], ["0"], ["NaN"], ["y\\x"], ["y/x"], []])
def test_coordinates_along_the_edges_are_no_data(tmp_path, corner):
    x, y = np.arange(40) / 2 - 3, 9 - np.arange(30) / 4
    reading = read_file(written(tmp_path / "m.csv", framed(spot(), x, y, corner)))
    assert_holds(reading.tables[0], spot(), x, y)
    assert reading.skipped[0].count == 0


def test_the_corner_gives_the_units(tmp_path):
    rows = framed(spot(), range(40), range(30), ["height (mm) \\ width (µm)"])
    (table,) = read_tables(written(tmp_path / "m.csv", rows))
    assert [column.unit for column in table.columns] == ["µm", "mm", ""]


def test_a_matrix_in_a_spreadsheet(tmp_path):
    book = openpyxl.Workbook()
    for row in framed(spot().tolist(), range(100, 140), range(30), [None]):
        book.active.append(row)
    book.save(tmp_path / "m.xlsx")
    assert_holds(read_tables(tmp_path / "m.xlsx")[0], spot(), np.arange(100, 140))


def test_a_tilted_plane_keeps_its_first_row_and_column(tmp_path):
    z = np.add.outer(np.arange(20.0), 0.5 * np.arange(25))
    assert_holds(read_tables(written(tmp_path / "m.csv", z))[0], z)


def test_an_empty_cell_is_an_empty_pixel(tmp_path):
    z, rows = spot(), spot().tolist()
    z[7, 9], rows[7][9] = np.nan, ""
    assert_holds(read_tables(written(tmp_path / "m.csv", rows))[0], z)


def _no_matrices():
    generator, times = np.random.default_rng(1), np.arange(60) * 5
    spectra = np.exp(-(((times[:, None] - 150) / 40) ** 2)) * np.linspace(1, 2, 30)
    spectra += generator.normal(0, 0.01, spectra.shape)
    yield "plate", generator.normal(1, 0.1, (8, 12))
    yield "large plate", spot(16, 24)
    yield "spectra", framed(spectra, range(20, 50), times, ["Wavelength (nm)"])
    yield "spectra with no header", np.column_stack([times, spectra])
    yield "named curves", framed(spectra, [f"run {n}" for n in range(30)], times, ["t"])
    yield "uneven doses", framed(spectra, 2.0 ** np.arange(30), times, [""])
    yield "features", generator.normal(0, 1, (100, 20))
    yield "unlike features", generator.normal(0, 1, (120, 110)) + 50 * generator.random(110)


@pytest.mark.filterwarnings("ignore:.*may be one series")
@pytest.mark.parametrize("rows", [pytest.param(rows, id=name) for name, rows in _no_matrices()])
def test_other_tables_stay_columns_until_asked(tmp_path, rows):
    path = written(tmp_path / "t.csv", rows)
    assert len(read_tables(path)[0].columns) == len(rows[-1])
    assert is_surface(read_tables(path, layout="matrix")[0])


def test_a_matrix_can_be_read_as_columns(tmp_path):
    (table,) = read_tables(written(tmp_path / "m.csv", spot()), layout="columns")
    np.testing.assert_array_equal([column.values for column in table.columns], spot().T)
    with pytest.raises(InputError, match="“columns” or “matrix”"):
        read_tables(tmp_path / "m.csv", layout="rows")


@pytest.mark.parametrize(
    ("name", "kind", "factor"),
    [
        ("a.png", "u1", 1),
        ("a.png", "u2", 200),
        ("a.tif", "u1", 1),
        ("a.tif", "u2", 200),
        ("a.tif", ">u2", 200),
        ("a.tif", "i4", -5000),
        ("a.tif", "f4", 2.0**-30),
    ],
)
def test_an_image_keeps_every_bit(tmp_path, name, kind, factor):
    Image.fromarray((spot() * factor).astype(kind)).save(tmp_path / name)
    assert_holds(read_tables(tmp_path / name)[0], spot() * factor)


def test_colours_are_averaged_and_clear_pixels_are_empty(tmp_path):
    red, green, alpha = spot(), spot(height=50, seed=1), np.full((30, 40), 255)
    alpha[0, 0] = 0
    Image.fromarray(np.dstack([red, green, 0 * red, alpha]).astype("u1")).save(tmp_path / "a.png")
    assert_holds(read_tables(tmp_path / "a.png")[0], np.where(alpha, (red + green) / 3, np.nan))


def test_each_frame_of_a_tiff_is_a_table(tmp_path):
    first, second = (Image.fromarray(spot(seed=seed).astype("u1")) for seed in (0, 1))
    first.save(tmp_path / "a.tif", save_all=True, append_images=[second])
    tables = read_tables(tmp_path / "a.tif")
    assert [table.name for table in tables] == ["a.tif: frame 1", "a.tif: frame 2"]
    assert_holds(tables[1], spot(seed=1))


@pytest.mark.parametrize(
    ("name", "kind", "ceiling"), [("a.png", "u1", 255), ("a.png", "u2", 4095), ("a.csv", "", 1023)]
)
def test_saturated_pixels_are_left_empty_and_told_of(tmp_path, name, kind, ceiling):
    z, path = np.minimum(spot(height=2 * ceiling), ceiling), tmp_path / name
    Image.fromarray(z.astype(kind)).save(path) if kind else written(path, z)
    reading = read_file(path)
    *_, kept, recorded = (column.values for column in reading.tables[0].columns)
    assert np.nanmax(kept) < ceiling
    assert np.isnan(kept).sum() == reading.skipped[0].saturated < 2 * (z == ceiling).sum()
    np.testing.assert_array_equal(recorded, z.ravel())
    assert "saturated" in reading.skipped[0].warnings()[0]


def test_a_drawing_and_a_noiseless_peak_are_not_saturated(tmp_path):
    y, x = np.indices((40, 40)) - 19.5
    for z in (255 * (np.hypot(x, y) < 9), np.rint(200 * np.exp(-(x * x + y * y) / 400))):
        Image.fromarray(z.astype("u1")).save(tmp_path / "a.png")
        assert_holds(read_tables(tmp_path / "a.png")[0], z)


@pytest.mark.parametrize("side", [6000, 11_000, 50_000])
def test_too_many_pixels_are_refused_from_the_header_alone(tmp_path, side):
    def chunk(content):
        return (
            struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))
        )

    head = chunk(b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0))
    (tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + head + chunk(b"IDAT"))
    with pytest.raises(InputError, match=f"limit .* {limits.PIXELS:,}"):
        read_tables(tmp_path / "a.png")


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_a_truncated_image_is_refused(tmp_path, name):
    Image.fromarray(spot().astype("u2")).save(path := tmp_path / name)
    whole = path.read_bytes()
    for length in (9, 30, 100, len(whole) // 2):
        path.write_bytes(whole[:length])
        with pytest.raises(InputError, match="cut short or damaged"):
            read_tables(path)


@pytest.mark.parametrize("seed", range(5))
def test_a_lattice_is_found_in_any_order_and_with_gaps(seed):
    generator = np.random.default_rng(seed)
    x, y = np.meshgrid(np.round(np.arange(23) / 3 - 2, 2), 1.3 ** np.arange(17))
    some, z = generator.permutation(x.size)[:300], generator.random(x.shape)
    wanted = np.zeros(x.size)
    wanted[some] = z.ravel()[some]
    sums = Lattice.of(x.ravel()[some], y.ravel()[some]).sums(z.ravel()[some])
    np.testing.assert_array_equal(sums.ravel(), wanted)
    assert block_sums(sums, 4, 5)[-1, -1] == pytest.approx(sums[16:, 20:].sum())
    assert Lattice.of(*generator.random((2, 300))) is None
