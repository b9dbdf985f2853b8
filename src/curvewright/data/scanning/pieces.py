"""Text as pieces of whole lines, each small enough to parse without stalling a window."""

import io
import re
from collections.abc import Iterable, Iterator

import numpy as np

from curvewright.data import limits
from curvewright.data.progress import Tick
from curvewright.errors import InputError

PIECE_LENGTH = 1 << 16
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_RECOGNISED = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252")
"""Among all encodings, a lone µ or ° passes for Chinese."""


def decode(data: bytes, encoding: str | None, tick: Tick) -> tuple[list[str], list[str], str]:
    """The pieces of a text file, its last line apart if that has no end, and its encoding."""
    import chardet

    # A logger that loses power leaves a file padded with zero bytes.
    written, file = data.rstrip(b"\0") or data, io.BytesIO(data)
    encoding = (
        encoding
        or chardet.detect(
            written, max_bytes=len(written) + 1, include_encodings=_RECOGNISED, compat_names=False
        )["encoding"]
    )
    encoding = (encoding or "utf-8").removesuffix("-sig")

    def chunks(text: io.TextIOWrapper) -> Iterator[str]:
        chunk = text.read(PIECE_LENGTH)
        start = chunk.rstrip("\0") or chunk
        if len(_CONTROL.findall(start)) > 2 + len(start) // 50 or start.startswith("%PDF"):
            raise InputError(
                "It is not text or a spreadsheet. Export the data as CSV or text from the program "
                "that wrote it."
            )
        while chunk:
            tick(file.tell() / len(data))
            yield chunk
            chunk = text.read(PIECE_LENGTH)

    try:
        with io.TextIOWrapper(file, encoding, errors="replace", newline="") as text:
            return *_whole_lines(chunks(text)), encoding
    except (LookupError, UnicodeError) as error:
        raise InputError(f"It cannot be read in the encoding “{encoding}”.") from error


def cut(text: str) -> list[str]:
    """The pieces of text that is already in memory."""
    chunks = (text[at : at + PIECE_LENGTH] for at in range(0, len(text), PIECE_LENGTH))
    pieces, unfinished = _whole_lines(chunks)
    return pieces + unfinished


def first_lines(pieces: list[str], tick: Tick) -> list[int]:
    """The number of lines before each piece, and then that of all."""
    starts = [0]
    for piece in pieces:
        tick(0)
        starts.append(starts[-1] + count_lines(piece))
    return starts


def count_lines(piece: str) -> int:
    # Several times quicker than str.count.
    return 1 + int(np.count_nonzero(np.frombuffer(piece.encode(errors="replace"), np.uint8) == 10))


def _whole_lines(chunks: Iterable[str]) -> tuple[list[str], list[str]]:
    """Recut chunks at line ends, which become ``\\n``. A piece lacks its last line end.

    The second list has the last line, if that has no end.
    """
    pieces = []
    rest = ""
    for chunk in chunks:
        text = rest + chunk.replace("\0", "").replace("\ufeff", "").replace("\x1a", "")
        # Returns at the very end may be the first half of a line end.
        body = text.rstrip("\r")
        piece, line_end, rest = _unify_line_ends(body).rpartition("\n")
        rest += text[len(body) :][:2]
        if line_end:
            pieces.append(piece)
        if len(rest) > limits.LINE_LENGTH:
            raise InputError(f"It has a line of more than {limits.LINE_LENGTH:,} characters.")
    last = [line] if (line := rest.rstrip("\r")) else []
    return (pieces, last) if line == rest else (pieces + last, [])


def _unify_line_ends(text: str) -> str:
    if "\r" not in text:
        return text
    unified = io.IncrementalNewlineDecoder(None, translate=True)
    plain = unified.decode(text, final=True)
    # Text that was converted to Windows line ends twice has two returns before each line feed.
    if unified.newlines != "\r\n" and "\r\r\n" in text:
        return _unify_line_ends(text.replace("\r\r\n", "\n"))
    return plain
