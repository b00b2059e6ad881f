"""Set up the standard streams so that a lost result is an error, and a lost note is not."""

import codecs
import contextlib
import io
import os
import sys
from typing import TYPE_CHECKING, Any, TextIO

from trexviz.support.formatting import printable_lines

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

_PLAIN_SPELLINGS = {"×": "x", "→": "->", "…": "...", "·": "-", "µ": "u", "–": "-", "−": "-"}


def prepare_streams() -> None:
    """Call this before anything is printed or opened."""
    # A closed descriptor would go to the next file that is opened. Standard output gets one that
    # cannot be written, so that a command with a result to print fails.
    if sys.stdout is None:
        sys.stdout = _on_null_device(1, os.O_RDONLY)
    elif isinstance(raw := getattr(sys.stdout, "buffer", None), io.RawIOBase):
        # Under PYTHONUNBUFFERED, nothing would notice that a write was cut short.
        sys.stdout = _text_stream(raw, sys.stdout.encoding)
    if sys.stderr is None:
        sys.stderr = _on_null_device(2, os.O_WRONLY)
    elif (stderr := sys.__stderr__) and stderr is sys.stderr:
        unbuffered: Any = getattr(stderr.buffer, "raw", stderr.buffer)
        sys.stderr = _text_stream(_Lossy(unbuffered), stderr.encoding)
    codecs.register_error("trexviz", _respell)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="trexviz")


def note(message: str) -> None:
    """Print to stderr, where everything that is not the result goes."""
    print(printable_lines(message), file=sys.stderr, flush=True)


def abandon_output() -> None:
    """Drop what standard output still buffers, which would fail again when Python exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


class _Lossy(io.RawIOBase):
    """Drops what it cannot write."""

    def __init__(self, raw: io.RawIOBase) -> None:
        self._raw = raw

    def writable(self) -> bool:
        return True

    def isatty(self) -> bool:
        return self._raw.isatty()

    def write(self, data: "ReadableBuffer") -> int:
        written = None
        with contextlib.suppress(OSError):
            written = self._raw.write(data)
        return written or len(memoryview(data))


def _text_stream(raw: io.RawIOBase, encoding: str) -> TextIO:
    return io.TextIOWrapper(io.BufferedWriter(raw), encoding, line_buffering=True)


def _on_null_device(descriptor: int, access: int) -> TextIO:
    os.dup2(os.open(os.devnull, access), descriptor)
    return open(descriptor, "w", encoding="utf-8", closefd=False)


def _respell(error: UnicodeError) -> tuple[str, int]:
    """For a console that is not UTF-8."""
    assert isinstance(error, UnicodeEncodeError)
    character = error.object[error.start]
    escaped = character.encode("ascii", "backslashreplace").decode()
    return _PLAIN_SPELLINGS.get(character, escaped), error.start + 1
