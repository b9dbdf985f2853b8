import io
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from curvewright.errors import InputError
from curvewright.plotting.figure import fit_drawing
from curvewright.project.pages import PageSetup
from curvewright.project.state import ModelSetup
from curvewright.project.styles import find_style, styled
from tests.building import changed, refitted
from tests.export.test_script import decay
from tests.plot_cases import measured

SETUP = PageSetup(127.0, 101.6, dpi=150.0)


@pytest.fixture(scope="module")
def drawing():
    dataset = refitted(changed(decay(), fit_range=(1.0, 8.0)))
    shown = replace(dataset.figure, prediction_band=True)
    return fit_drawing(dataset.with_figure(setup=shown))


def pixels(content):
    return np.asarray(Image.open(io.BytesIO(content)).convert("RGB")).astype(int)


@pytest.mark.parametrize("ending", ["tif", "tiff"])
def test_a_tiff_is_the_png_in_rgb_with_lzw(drawing, ending):
    image = Image.open(io.BytesIO(content := drawing.render(ending, SETUP)))
    assert (image.format, image.mode, image.size) == ("TIFF", "RGB", (750, 600))
    assert (image.info["compression"], image.info["dpi"]) == ("tiff_lzw", (150, 150))
    assert np.array_equal(pixels(content), pixels(drawing.render("png", SETUP)))


def test_too_large_a_tiff_is_refused(drawing):
    with pytest.raises(InputError, match="million pixels"):
        drawing.render("tiff", PageSetup(600.0, 600.0, dpi=1200.0))


def test_an_eps_has_its_size_its_fonts_and_no_date(drawing, caplog):
    content = drawing.render("eps", SETUP)
    assert b"%%HiResBoundingBox: 0.000000 0.000000 360.000000 288.000000" in content
    assert b"/FontType 42" in content
    assert b"CreationDate" not in content
    assert "transparency" not in caplog.text


@pytest.mark.skipif(not shutil.which("gs"), reason="Ghostscript is absent")
def test_an_eps_looks_like_the_pdf_whose_bands_are_transparent(drawing):
    def shown(kind):
        command = ["gs", "-q", "-dEPSCrop", "-sDEVICE=png16m", "-r200", "-o", "-", "-"]
        content = drawing.render(kind, SETUP)
        return pixels(
            subprocess.run(command, input=content, capture_output=True, check=True).stdout
        )

    eps, pdf = shown("eps"), shown("pdf")
    assert (np.abs(eps - pdf).max(axis=2) > 40).mean() < 0.01
    assert (eps.max(axis=2) < 90)[pdf.max(axis=2) < 90].mean() > 0.85


def test_black_and_white_leaves_no_colour_even_in_peaks():
    x = np.linspace(0, 10, 80)
    y = 1 + 5 * np.exp(-((x - 4) ** 2)) + 3 * np.exp(-2 * (x - 6.5) ** 2) + 0.05 * np.sin(x * x)
    peaks = fit_drawing(refitted(changed(measured(x, y), model=ModelSetup("two-gaussians"))))
    assert np.ptp(pixels(peaks.render("png", SETUP)), axis=2).max() > 100
    grey = styled(SETUP, find_style("Black and white"))
    assert np.ptp(pixels(peaks.render("png", grey)), axis=2).max() == 0
