"""Where the user's settings live, and how a file is written without risk to the old one."""

import os
import re
import shutil
import uuid
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import platformdirs

from curvewright.errors import InputError

_SURROGATE = re.compile("[\ud800-\udfff]")


def user_folder() -> Path:
    """Holds saved models, the log and recovery files. It may not exist yet."""
    chosen = os.environ.get("CURVEWRIGHT_HOME")
    return Path(chosen) if chosen else platformdirs.user_data_path("Curvewright", appauthor=False)


def readable(text: str | Path) -> str:
    """A file's name, or a text with one in it, for people to read. It no longer opens the file.

    Python keeps each byte that is not UTF-8 as a surrogate, which no font or encoding has. Such
    names come from older Windows disks and archives, so the bytes are read as Western European.
    """
    return _SURROGATE.sub(lambda found: _western(ord(found[0]) - 0xDC00), str(text))


def _western(byte: int) -> str:
    return bytes([byte]).decode("cp1252", "replace") if 0x80 <= byte <= 0xFF else "\ufffd"


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file to write, which takes the path's place only once it is whole and on the disk."""
    target = real_path(path)
    # A rename would replace a write-protected file, or a pipe, like any other.
    if os.path.lexists(target) and not (target.is_file() and os.access(target, os.W_OK)):
        kind = "write-protected" if target.is_file() else "not an ordinary file"
        raise InputError(f"{path} could not be written: it is {kind}.")
    draft = target.with_name(f".{target.name[:100]}.{uuid.uuid4().hex[:8]}.part")
    try:
        try:
            with draft.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        kept = " The earlier file is unchanged." if is_there(target) else ""
        reason = error.strerror or str(error)
        raise InputError(f"{path} could not be written: {reason}.{kept}") from error


def format_of(path: Path, formats: Collection[str]) -> str:
    """The suffix, without its dot. Raises ``InputError`` unless it is one of the formats."""
    if (suffix := path.suffix.lower().removeprefix(".")) not in formats:
        raise InputError(f"{path.name} was not saved: its name must end in {endings(formats)}.")
    return suffix


def endings(formats: Collection[str]) -> str:
    *first, last = (f".{each}" for each in formats)
    return f"{', '.join(first)} or {last}" if first else last


def is_there(path: str | Path) -> bool:
    """Unlike ``Path.exists``, it does not raise on a name that no file can have."""
    return os.path.exists(path)  # noqa: PTH110


def real_path(path: str | Path) -> Path:
    """Unlike ``Path.resolve``, it does not raise on links that go in a circle."""
    return Path(os.path.realpath(path))


def is_same_file(one: str | Path, other: str | Path) -> bool:
    """Under any spelling or link, and whether or not the file exists yet."""
    one, other = real_path(one), real_path(other)
    return one.samefile(other) if is_there(one) and is_there(other) else one == other


def check_target(path: Path, sources: Iterable[str | Path | None]) -> None:
    """Raises ``InputError`` if writing there would destroy a source, under any of its names."""
    if not is_there(target := real_path(path)):
        return
    if target.is_dir():
        raise InputError(f"{path} is a folder. Name a file.")
    if any(each and is_there(each) and target.samefile(each) for each in sources):
        raise InputError(f"{path} was not saved, as that would overwrite the data file.")


def save_bytes(path: Path, content: bytes, sources: Iterable[str | Path] = ()) -> None:
    """Raises ``InputError``."""
    check_target(path, sources)
    with replacing(path) as file:
        file.write(content)


FileStamp = tuple[int, int, int]


def file_stamp(path: Path) -> FileStamp:
    """Differs once the file has been written to or replaced. Raises ``OSError``."""
    status = path.stat()
    return status.st_size, status.st_mtime_ns, status.st_ino


@contextmanager
def explaining_failure(verb: str, path: Path) -> Iterator[None]:
    """Turns what the system can refuse while a file is read into an ``InputError``."""
    try:
        yield
    except FileNotFoundError as error:
        raise InputError(f"Cannot {verb} {path}. There is no such file.") from error
    except OSError as error:
        raise InputError(f"Cannot {verb} {path}. {error.strerror or error}.") from error
    except MemoryError as error:
        raise InputError(f"Cannot {verb} {path.name}. There is not enough memory.") from error
