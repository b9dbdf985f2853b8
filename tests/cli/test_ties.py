import json

import numpy as np
import pytest

from curvewright.__main__ import main
from tests.spectra import spectrum


@pytest.fixture
def command(tmp_path):
    np.savetxt(tmp_path / "two.txt", np.column_stack(spectrum(2, 200, "flat", 1)[:2]))
    return ["fit", str(tmp_path / "two.txt"), "--model", "two-gaussians"]


def test_a_tie_and_the_table_of_peaks(command, capsys):
    main([*command, "--tie", "sigma2=2*sigma1", "--json"])
    result = json.loads(capsys.readouterr().out)
    assert (result["ties"], result["dof"]) == ({"sigma2": "2*sigma1"}, 194)
    widths = sorted(peak["fwhm"]["value"] for peak in result["peaks"])
    assert widths[1] == pytest.approx(2 * widths[0])
    main([*command, "--tie", "sigma2=sigma1"])
    printed = capsys.readouterr().out
    assert "(tied to sigma1)" in printed
    assert "FWHM" in printed


@pytest.mark.parametrize("more", [["sigma2=w"], ["w=sigma1"], ["x2=x1", "--fix", "x2=1"]])
def test_a_tie_that_cannot_hold_is_bad_input(command, more):
    assert main([*command, "--tie", *more]) == 2
