import numpy as np
import pytest

import curvewright


@pytest.mark.parametrize("header", ["", "t,y,mark\n"])
@pytest.mark.parametrize("empty", ["", ","])
def test_a_column_with_a_few_numbers_is_kept(tmp_path, header, empty):
    rows = (f"{n},{0.3 * n * n:.1f}{',7.5' if n in (40, 41) else empty}\n" for n in range(100))
    (tmp_path / "a.csv").write_text(header + "".join(rows))
    marks = curvewright.read_tables(tmp_path / "a.csv")[0].columns[2].values
    assert np.flatnonzero(marks == 7.5).tolist() == [40, 41]
