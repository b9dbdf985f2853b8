"""The file of the models that the user has saved."""

import json
from collections.abc import Sequence
from pathlib import Path

from curvewright.errors import InputError
from curvewright.files import replacing, user_folder
from curvewright.models.catalogue.entry import Entry, name_from
from curvewright.models.measured import Measured, Part

OWN_GROUP = "My models"


def _path() -> Path:
    return user_folder() / "models.json"


def saved() -> tuple[Entry, ...]:
    """A damaged file lists none, and ``keep`` will not overwrite it."""
    try:
        return _read()
    except InputError:
        return ()


def keep(entry: Entry) -> None:
    _ = entry.model  # One that cannot be read again must not reach the file.
    _write([*(each for each in _read() if each.name != entry.name), entry])


def forget(name: str) -> None:
    _write([entry for entry in _read() if entry.name != name])


def _read() -> tuple[Entry, ...]:
    path = _path()
    try:
        entries = tuple(
            Entry(
                name_from(title),
                title,
                OWN_GROUP,
                record["formula"],
                example={name: float(value) for name, value in record["example"].items()},
                x_range=(float(record["x"][0]), float(record["x"][1])),
                variables=tuple(record.get("variables", "x")),
                measured=Measured(
                    tuple(record.get("y", ())), tuple(map(Part, record.get("parts", ())))
                ),
            )
            for title, record in json.loads(path.read_bytes()).items()
        )
        for each in entries:
            _ = each.model
        return entries
    except FileNotFoundError:
        return ()
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(f"Your saved models in {path} cannot be read: {error}") from error


def _write(own: Sequence[Entry]) -> None:
    records = {
        entry.title: {
            "formula": entry.formula,
            "example": entry.example,
            "x": entry.x_range,
            "variables": entry.variables,
            "y": entry.measured.names,
            "parts": entry.measured.parts,
        }
        for entry in own
    }
    user_folder().mkdir(parents=True, exist_ok=True)
    with replacing(_path()) as file:
        file.write(json.dumps(records, indent=1).encode())
