from curvewright.plotting.drawing import lettering, paper
from curvewright.project.pages import PageSetup


def test_a_narrow_cell_breaks_no_number():
    text = "400.39 ± 0.45"
    with paper.drawing(PageSetup()):
        width = lettering.width_of(text[:-1], 9, "normal") + 0.1
        assert lettering.wrapped(text, width, 9) == ["400.39 ±", "0.45"]
