"""Standard output and error, which may be full, closed, or unable to carry χ²."""

import io
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import TextIO

from curvewright.wording.console import printable


class Stream(io.TextIOBase):
    """Keeps a failure for the end, so that the files that were asked for are still saved."""

    def __init__(self, stream: TextIO | None) -> None:
        self._stream = stream
        self.failure: OSError | None = None

    def write(self, text: str) -> int:
        self._attempt(lambda stream: stream.write(printable(text, stream.encoding)))
        return len(text)

    def flush(self) -> None:
        self._attempt(lambda stream: stream.flush())

    def isatty(self) -> bool:
        return self._stream is not None and self._stream.isatty()

    def close(self) -> None:
        self.flush()
        self._stream = None

    def _attempt(self, act: Callable[[TextIO], object]) -> None:
        if self._stream is None or self.failure:
            return
        try:
            act(self._stream)
        except OSError as error:
            self.failure = error
            # Python would try the rest of the buffer again when it exits, and complain.
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())


@contextmanager
def standard_streams() -> Iterator[Stream]:
    """Puts a ``Stream`` in the place of each, and yields that of the output."""
    with (
        Stream(sys.stdout) as output,
        Stream(sys.stderr) as errors,
        redirect_stdout(output),
        redirect_stderr(errors),
    ):
        yield output
