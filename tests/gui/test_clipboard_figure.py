import io

import pytest
from PIL import Image
from PySide6.QtGui import QGuiApplication

from curvewright.gui.clipboard import copy_figure


def test_a_copied_figure_keeps_its_resolution_in_each_format(qapp):
    Image.new("RGBA", (600, 300), "white").save(file := io.BytesIO(), "PNG", dpi=(300, 300))
    copy_figure(file.getvalue())
    data = QGuiApplication.clipboard().mimeData()
    assert file.getvalue() in [data.data(each).data() for each in data.formats()]
    image = QGuiApplication.clipboard().image()
    assert 1000 * image.width() / image.dotsPerMeterX() == pytest.approx(50.8, abs=0.01)
