"""The files that were opened or saved last, shared by every window."""

import json
from contextlib import suppress
from pathlib import Path

from curvewright.errors import InputError
from curvewright.files import replacing, user_folder

KEPT = 10


def _list_path() -> Path:
    return user_folder() / "recent.json"


def recent_files() -> list[Path]:
    """The latest first."""
    try:
        return [Path(each) for each in json.loads(_list_path().read_bytes())[:KEPT]]
    except (OSError, ValueError, TypeError, KeyError):
        return []


def remember(path: Path) -> None:
    set_recent_files([path, *(each for each in recent_files() if each != path)])


def set_recent_files(paths: list[Path]) -> None:
    """A list that cannot be written is no reason to interrupt the work."""
    with suppress(OSError, InputError):
        user_folder().mkdir(parents=True, exist_ok=True)
        with replacing(_list_path()) as file:
            file.write(json.dumps([str(path) for path in paths[:KEPT]]).encode())
