"""Whether results still belong to the study and its files. No page waits long for the answer."""

import os
import time
from concurrent.futures import Future, wait
from contextlib import suppress
from itertools import chain
from pathlib import Path
from threading import Lock, Thread
from typing import Literal

from signatura.folders import given_folders
from signatura.workflow.output.provenance import Provenance

TIMEOUT = 2
"""How many seconds a page waits for the answer, before it shows itself and asks again."""
CLOCK_STEP = 2
"""The seconds within which some file systems give two changes the same time."""


class Comparison:
    """Compares the record in a results folder with the study as it is, in a thread of its own."""

    def __init__(self, study: Path, folder: Path) -> None:
        self._change: Future[str | None] = Future()
        self._record = record = Provenance.load(folder)
        _latest[folder] = self
        if record:
            Thread(target=self._compare, args=(record, study, folder), daemon=True).start()

    def verdict(self) -> tuple[Literal["unknown", "comparing", "changed", "same"], str | None]:
        """The state of the comparison and, if something has changed, a sentence that says what."""
        if not self._record:
            return "unknown", None
        if wait([self._change], TIMEOUT).not_done:
            return "comparing", None
        change = self._change.result()
        return "changed" if change else "same", change

    def _compare(self, record: Provenance, study: Path, folder: Path) -> None:
        with _turns.setdefault(folder, Lock()):
            if _latest[folder] is not self:  # Its page asks again, and gets the later one.
                return
            try:
                self._change.set_result(_change(record, study))
            except Exception as error:  # The request that waits for it raises it.
                self._change.set_exception(error)


_latest: dict[Path, Comparison] = {}
_turns: dict[Path, Lock] = {}
_unchanged: dict[tuple[Path, str], tuple[int, float]] = {}
"""By study and record, the `_stamp` at which they agreed, and the seconds it took to compare."""


def latest(study: Path, folder: Path) -> Comparison:
    return _latest.get(folder) or Comparison(study, folder)


def _change(record: Provenance, study: Path) -> str | None:
    """What has changed. The files are read again only if one was touched since they last agreed."""
    key = study, record.model_dump_json()
    if key in _unchanged:
        stamp, seconds = _unchanged[key]
        if _stamp(time.time(), seconds) == stamp:
            return None
    started = time.time()
    change, seconds = record.change(study), time.time() - started
    if not change and (fresh := _stamp(started, seconds)) is not None:
        _unchanged[key] = fresh, seconds
    return change


def _stamp(before: float, seconds: float) -> int | None:
    """A hash of the name, size and times of every file that the app may read.

    It is None if a file was written after `before`, or if listing takes more than `seconds`.
    """
    stamp, deadline = 0, time.monotonic() + seconds
    for parent, _, names in chain(*map(os.walk, given_folders())):
        for name in names:
            with suppress(FileNotFoundError):  # A broken link, or a file that has just gone.
                seen = Path(parent, name).stat()
                if seen.st_mtime > before - CLOCK_STEP or time.monotonic() > deadline:
                    return None
                stamp ^= hash((parent, name, seen.st_size, seen.st_mtime_ns, seen.st_ctime_ns))
    return stamp
