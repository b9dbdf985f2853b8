import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ["QT_QPA_PLATFORM"] = os.environ.get("CURVEWRIGHT_TEST_PLATFORM", "offscreen")
# For the exported scripts, whose pyplot would otherwise open windows.
os.environ["MPLBACKEND"] = "agg"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of other people's measurements, which the repository may not hold."""
    default = Path(__file__).resolve().parents[2] / "shared"
    folder = Path(os.environ.get("CURVEWRIGHT_SHARED", default))
    if not (folder / "cases").is_dir():
        pytest.skip("the reference data is absent: set CURVEWRIGHT_SHARED to its folder")
    return folder


@pytest.fixture(autouse=True)
def user_folder(tmp_path_factory, monkeypatch):
    """Keeps every test away from the settings and saved models of whoever runs it."""
    folder = tmp_path_factory.mktemp("user")
    monkeypatch.setenv("CURVEWRIGHT_HOME", str(folder))
    return folder
