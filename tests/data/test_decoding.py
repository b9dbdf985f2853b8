import pytest

from curvewright.data.options import ReadOptions
from curvewright.data.reading import read_file

ROWS = [f"{n},{n % 7 + 1} mA" for n in range(30_000)]


@pytest.mark.parametrize("padding", [b"", b"\0" * 5000])
@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
def test_a_sign_that_first_comes_late_is_read(tmp_path, encoding, padding):
    text = "\r\n".join(["t,I", *ROWS, "30000,500 µA", ""])
    (tmp_path / "a.csv").write_bytes(text.encode(encoding) + padding)
    reading = read_file(tmp_path / "a.csv")
    assert reading.tables[0].columns[1].values[-1] == pytest.approx(0.5)
    assert reading.options.encoding == encoding.removesuffix("-sig")


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16"])
def test_a_growing_file_has_only_whole_lines_wherever_it_is_cut(tmp_path, encoding, end):
    head = end.join(["t,T (°C),note", "1,20.5,a", "2,21.5,b", "3,22.5,c", ""])
    whole, path = f"{head}4,23.75,µ".encode(encoding), tmp_path / "a.csv"
    for size in range(len(head.encode(encoding)), len(whole) + 1):
        path.write_bytes(whole[:size])
        column = read_file(path, ReadOptions(), growing=True).tables[0].columns[1]
        assert (column.title, column.values.tolist()) == ("T (°C)", [20.5, 21.5, 22.5])
    assert read_file(path).tables[0].row_count == 4
