"""Typeset text, fonts, missing letters, and text that runs from right to left."""

import re
import warnings
from io import BytesIO

import numpy as np
import pytest
from fpdf.bidi import BidiParagraph
from matplotlib.figure import Figure

from curvewright.plotting import fonts
from curvewright.plotting.drawing import lettering
from curvewright.plotting.mathtext import FONTS, complaint
from curvewright.wording.direction import in_order, in_visual_order
from curvewright.wording.markup import Markup, pieces
from curvewright.wording.text import one_line

NO_FONT_HAS = "\U00013000\U0001d2e0"


def written(text, width=np.inf, most=None, font=""):
    """The artist, after it has been drawn with no warning, and the notices."""
    figure = Figure((2, 1), dpi=72)
    with lettering.lettered(font) as notices, warnings.catch_warnings():
        warnings.simplefilter("error")
        artist = lettering.write(figure.text(0, 0, "", size=10), text, width, most)
        figure.savefig(BytesIO(), format="png")
    return artist, notices


def test_only_markup_is_typeset():
    assert written(Markup(r"$\tau$ (s)"))[0].get_parse_math()
    artist, notices = written(r"$\tau$ and $\oops$")
    assert (artist.get_text(), artist.get_parse_math()) == (r"$\tau$ and $\oops$", False)
    assert not notices


@pytest.mark.parametrize("text", ["Cost ($)", "from $5 to $6", r"\$x\$"])
def test_a_dollar_can_be_a_dollar(text):
    assert pieces(Markup(text)) == [(text.replace("\\", ""), False)]
    assert complaint(text) == ""


@pytest.mark.parametrize(
    "latex",
    [
        *(r"a \le b \ge c", r"\tfrac12", r"\sqrt2", r"k_\text{on rate}", r"\textbf{v}", "5%"),
        *(r"\displaystyle\sum\limits_i \Bigl(x\Bigr)", r"\lvert Z\rvert", r"\upmu\mathrm{m}"),
    ],
)
def test_the_usual_latex_is_understood(latex):
    artist, notices = written(Markup(f"${latex}$"))
    assert artist.get_parse_math()
    assert (notices, complaint(f"${latex}$")) == ([], "")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        *[(r"$\foo$", r"\foo is not known"), ("$a_b_c$", "double subscript"), ("$x^$", "^")],
        *[(r"$\frac{a}$", r"\frac{"), (r"$\left(a$", r"\right"), ("$a_{b$", "{ is not closed")],
        *[(r"$\si{m}$", "Type the unit"), (r"$\alpha", "$ is not closed"), ("$מ$", "outside")],
        *[("$" + "{" * 90 + "}" * 90 + "$", "nested"), (r"$\hspace{1e9}$", "")],
        *[(r"$\hspace{99999}$", "too large"), ("$a$ " * 50_000, "longer than")],
    ],
    ids=lambda each: each[:20],
)
def test_a_mistake_is_named_and_drawn_as_typed(text, cause):
    artist, (notice,) = written(Markup(text), 300, 2)
    assert cause in complaint(text)
    assert complaint(text).removesuffix(".") in notice
    assert not artist.get_parse_math()
    assert re.sub("[\u200e\u200a]", "", artist.get_text())[:10] == text[:10]


def test_lines_break_outside_the_maths_and_fit():
    maths = r"$k_\mathrm{obs} = k_1 + k_2$"
    artist, _ = written(Markup(rf"The rate {maths} costs \$5 at most" + "\nnext"), 90)
    lines = artist.get_text().split("\n")
    assert sum(maths in line for line in lines) == 1
    assert len(lines) > 2
    assert lines[-1] == "next"
    assert 45 < artist.get_window_extent().width < 93


def test_a_narrow_place_breaks_no_number():
    with lettering.lettered():
        width = lettering.width_of("400.39 ± 0.4", 10) + 0.1
    assert written("400.39 ± 0.45", width)[0].get_text() == "400.39 ±\n0.45"


def test_no_typed_text_raises():
    generator = np.random.default_rng(3)
    parts = [*"$$$$${}^_\\ \nx1%#&~'מé温\0", r"\frac", r"\left(", r"\right)", r"\text", r"\$"]
    for _ in range(150):
        text = "".join(generator.choice(parts, generator.integers(1, 10)))
        _, notices = written(Markup(text), generator.choice([15, 200]))
        assert bool(complaint(text)) == any("as it was typed" in each for each in notices), text


def test_a_missing_letter_is_told_and_is_no_box():
    missing = next((each for each in NO_FONT_HAS if fonts.without_font(each)), None)
    if missing is None:
        pytest.skip("This computer has fonts for the rarest scripts.")
    artist, notices = written(f"Depth {missing} (m)")
    assert artist.get_text() == "Depth ? (m)"
    assert notices == [f"No font on this computer has {missing}, in “Depth {missing} (m)”"]


@pytest.mark.parametrize("font", [*FONTS, "DejaVu Sans Mono", "No-Such: Font"])
def test_a_font_is_used_or_its_absence_is_told(font):
    artist, notices = written(Markup(r"$\sqrt{\tau_1} \le$ מטר"), font=font)
    used = fonts.installed(font)
    assert used in artist.get_fontfamily()
    told = [] if font in ("", used) else [f"The font “{font}” is not installed, so {used} is used"]
    assert notices == told


@pytest.mark.parametrize(
    ("line", "seen"),
    [
        ("10.04 ± 0.16 מטר", "10.04 ± 0.16 רטמ"),
        ("−5 מטר", "−5 רטמ"),
        ("שיפוע = 2.0 ± 0.1 מטר/s", "עופיש = 2.0 ± 0.1 רטמ/s"),
        ("a = 1.5 מטר    95%: 1 to 2", "a = 1.5 רטמ    95%: 1 to 2"),
        ("דגימה 1: p = 0.3", "1 המיגד: p = 0.3"),
        ("אב is 1.1σ from 9.81 m", "בא is 1.1σ from 9.81 m"),
        ("אב   3.1   4.2", "בא   3.1   4.2"),
    ],
)
def test_a_right_to_left_word_moves_no_number(line, seen):
    shown = BidiParagraph(in_order(line)).get_reordered_string()
    assert shown.replace("\u200e", "") == seen == in_visual_order(line)
    assert one_line(in_order(line)) == line
    assert in_order(in_order(line)) == in_order(line)


def test_other_text_gets_no_marks():
    for text in ("τ = 4.0 ± 0.1 µs", "מרחק (מטר), בערך"):
        assert in_order(text) == text
