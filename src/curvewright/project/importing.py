"""Reads a file in one way after another, and offers the user's last choice for one like it."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from curvewright.data.options import Reading, ReadOptions
from curvewright.data.progress import Tick, part
from curvewright.data.reading import read_scan, scan_file
from curvewright.errors import InputError
from curvewright.files import readable, replacing, user_folder

if TYPE_CHECKING:
    from curvewright.data.finding.sources import Scan

AUTOMATIC = ReadOptions()
_CHOICES_KEPT = 50


class Attempt(NamedTuple):
    options: ReadOptions
    """What was asked for. The reading has what was found as well."""
    scan: "Scan | None"
    outcome: Reading | InputError
    chosen_for: str = ""
    """The name of the earlier file that the options come from."""

    @property
    def reading(self) -> Reading:
        """Raises ``InputError`` if there is none."""
        if isinstance(self.outcome, InputError):
            raise self.outcome
        return self.outcome

    @property
    def needs_a_look(self) -> bool:
        return bool(self.chosen_for or self.reading.doubts)


class Importer:
    """It keeps the cells, so that only another spelling reads the source again."""

    def __init__(self, name: str, scan: Callable[[ReadOptions, Tick], "Scan"]) -> None:
        self.name, self._scan = name, scan
        self._last: tuple[ReadOptions, Scan] | None = None
        self.signature = ""
        """What like files have in common, once this one has been scanned."""

    @classmethod
    def of_file(cls, path: Path) -> "Importer":
        return cls(readable(path.name), partial(scan_file, path))

    def attempt(self, options: ReadOptions, tick: Tick) -> Attempt:
        scan = None
        try:
            scan = self._scanned(options.spelling, part(tick, 0, 0.8))
            reading = read_scan(scan, options, part(tick, 0.8, 1))
        except InputError as error:
            return Attempt(options, scan, error)
        # The rows may have moved with their landmarks.
        return Attempt(replace(options.spelling, **reading.options.corrections), scan, reading)

    def first_attempt(self, tick: Tick) -> Attempt:
        """With the options that a like file was given, if they suit this one."""
        plain = self.attempt(AUTOMATIC, tick)
        try:
            name, chosen = _choices()[self.signature]
            marks = tuple((int(row), str(text)) for row, text in chosen.pop("landmarks"))
            again = self.attempt(ReadOptions(**chosen, landmarks=marks), part(tick, 1, 1))
        except (KeyError, TypeError, ValueError, AttributeError):
            return plain
        is_refused = isinstance(again.outcome, InputError)
        return plain if is_refused else again._replace(chosen_for=str(name))

    def remember(self, options: ReadOptions) -> None:
        """Choices that cannot be written are no reason to interrupt the work."""
        if not self.signature:
            return
        choices = {key: it for key, it in _choices().items() if key != self.signature}
        if options != AUTOMATIC:
            choices[self.signature] = self.name, asdict(options)
        with suppress(OSError, InputError):
            user_folder().mkdir(parents=True, exist_ok=True)
            with replacing(_choices_path()) as file:
                file.write(json.dumps(dict([*choices.items()][-_CHOICES_KEPT:])).encode())

    def _scanned(self, spelling: ReadOptions, tick: Tick) -> "Scan":
        from curvewright.data.finding.landmarks import signature_of

        if (last := self._last) is None or last[0] != spelling:
            last = self._last = spelling, self._scan(spelling, tick)
        scan = last[1]
        if scan.path and scan.pages:
            self.signature = signature_of(scan.pages[0].grid, scan.path)
        return scan


def _choices_path() -> Path:
    return user_folder() / "imports.json"


def _choices() -> dict[str, Any]:
    try:
        return dict(json.loads(_choices_path().read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}
