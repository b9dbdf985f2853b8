"""Each layout opens with no settings, and with the right columns in the right roles."""

import pytest
from numpy.testing import assert_allclose

from curvewright.data.reading import read_tables
from curvewright.data.roles import guess_roles
from curvewright.data.table import Role
from tests.data.layouts import LAYOUTS


@pytest.mark.parametrize("name", LAYOUTS)
def test_layout(name, tmp_path):
    layout = LAYOUTS[name]
    table = read_tables(layout.write(tmp_path))[0]
    columns = dict(zip(guess_roles(table), table.columns, strict=True))
    assert_allclose(columns[Role.X].values, layout.x, atol=1e-12)
    assert_allclose(columns[Role.Y].values, layout.y)
    if layout.sigma is None:
        assert Role.SIGMA_Y not in columns
    else:
        assert_allclose(columns[Role.SIGMA_Y].values, layout.sigma)
    assert layout.x_title in (None, columns[Role.X].title)
    assert layout.y_title in (None, columns[Role.Y].title)
