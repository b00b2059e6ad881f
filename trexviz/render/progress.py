"""Show that long work is going on, without slowing or cluttering short work."""

import contextlib
import threading
import time
from collections.abc import Iterator

from trexviz.support.streams import note

_QUIET_SECONDS = 1.5
_REPEAT_SECONDS = 5.0


@contextlib.contextmanager
def working(task: str) -> Iterator[None]:
    """Name the task on stderr once it has taken a while, and again every few seconds."""
    done, started = threading.Event(), time.monotonic()

    def report() -> None:
        wait = _QUIET_SECONDS
        while not done.wait(wait):
            note(f"{task}… {time.monotonic() - started:.0f} s")
            wait = _REPEAT_SECONDS

    reporter = threading.Thread(target=report, daemon=True)
    reporter.start()
    try:
        yield
    finally:
        done.set()
        reporter.join()
