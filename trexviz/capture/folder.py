"""Fill the output folder whole or not at all."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from trexviz.support.errors import CaptureError, InputError, OutputError
from trexviz.support.interrupts import signals_held

GRAPH, PROFILE, TIMING = "graph.json", "profile.json", "timing.json"
LOG, METADATA, ENGINE = "capture.log", "capture.metadata.json", "capture.engine"

# One of these from an earlier capture would be read as part of the new one.
_RESULTS = (GRAPH, PROFILE, TIMING, LOG, METADATA)


@contextlib.contextmanager
def staged(folder: str | Path) -> Iterator[Path]:
    """Give a capture a scratch folder, and publish its results if they can be read."""
    # An engine that is there may be the very plan that was captured.
    with whole_folder(folder, _RESULTS, kept=(ENGINE,)) as scratch:
        yield scratch
        _check(scratch)


@contextlib.contextmanager
def whole_folder(
    folder: str | Path, results: Sequence[str], kept: Sequence[str] = ()
) -> Iterator[Path]:
    """Give a scratch folder, whose files of these names replace the folder's unless it fails.

    An older result that has no successor is removed, and an older ``kept`` file is not.
    """
    target = Path(os.path.abspath(folder))
    # On the target's file system, so that publishing is only renames.
    nearest = next(path for path in (target, *target.parents) if os.path.lexists(path))
    for name in (*results, *kept):
        if os.path.isdir(target / name):
            raise OutputError(f"{target / name}: is a folder.", "Choose another folder with -o.")
    scratch = nearest / f".trexviz-capture-{os.urandom(6).hex()}"
    try:
        with _writing(folder):
            scratch.mkdir()
        yield scratch
        with signals_held(), _writing(folder):
            _publish(scratch, target, results, kept)
    finally:
        with signals_held():
            shutil.rmtree(scratch, ignore_errors=True)


def keep_log(log: Path) -> str:
    """Save a failed run's log away from the results, and say where."""
    if not log.stat().st_size:
        return ""
    descriptor, path = tempfile.mkstemp(prefix="trexviz-capture-", suffix=".log")
    os.close(descriptor)
    shutil.copyfile(log, path)
    return f"The whole log is in {path}"


def _check(scratch: Path) -> None:
    from trexviz.readers.load import load_engine  # A compilation starts without the readers.

    try:
        load_engine(
            scratch / GRAPH,
            *(scratch / name for name in (PROFILE, TIMING) if (scratch / name).exists()),
            siblings=False,
        )
    except InputError as error:
        reason = error.message.replace(f"{scratch}{os.sep}", "")
        raise CaptureError(
            f"The capture's own output cannot be read: {reason}",
            keep_log(scratch / LOG) if (scratch / LOG).exists() else "Check the free space.",
        ) from None


def _publish(scratch: Path, target: Path, results: Sequence[str], kept: Sequence[str]) -> None:
    target.mkdir(parents=True, exist_ok=True)
    for name in (*results, *kept):
        if (scratch / name).exists():
            os.replace(scratch / name, target / name)
        elif name in results:
            (target / name).unlink(missing_ok=True)


@contextlib.contextmanager
def _writing(folder: str | Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(
            f"{folder}: cannot be written as a folder ({error.strerror}).",
            "Choose a folder that you may write to, and that has room.",
        ) from None
