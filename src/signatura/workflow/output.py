"""Puts a run's files in place all at once, and touches no file that a run did not write."""

import hashlib
import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from signatura.problems import InputError, listing


class OutputFolder:
    """`.signatura/written.json` lists what runs wrote, as digests: file names may hold IDs."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.private = root / ".signatura"
        self.staging = self.private / "new"
        self._displaced = self.private / "old"
        self._ledger = self.private / "written.json"

    def refuse_foreign(self, names: Iterable[str]) -> None:
        written = self._written()
        paths = [self.root / name for name in names]
        foreign = {path for path in paths if path.exists() and self._key(path) not in written}
        foreign |= {folder for path in paths for folder in path.parents if folder.is_file()}
        if foreign:
            raise InputError(
                f"{listing(sorted(foreign))} would be replaced, but no run wrote it. "
                "Move it, or choose another folder for the results."
            )

    def publish(self) -> None:
        """Replaces the last result with what is staged, or on any failure leaves it whole."""
        staged = {self.root / f.relative_to(self.staging): f for f in _files(self.staging)}
        self.refuse_foreign(str(path.relative_to(self.root)) for path in staged)
        before = self._written()
        after = {self._key(path): [_content(file)] for path, file in staged.items()}
        old = [f for f in _files(self.root) if self._key(f) in before]
        moves = [(file, self._parking(file, before)) for file in old]
        moves += [(file, path) for path, file in staged.items()]

        # Both results count as ours until the last move, in case the process is killed.
        self._note({key: before.get(key, []) + after.get(key, []) for key in before | after})
        _move_all(moves)
        self._note(after)
        for folder in sorted({parent for file in old for parent in file.parents}, reverse=True):
            if self.root in folder.parents and not any(folder.iterdir()):
                folder.rmdir()

    def _parking(self, file: Path, written: dict[str, list[str]]) -> Path:
        """A file that the user has edited since is kept beside the new one."""
        if _content(file) in written[self._key(file)]:
            return self._displaced / file.relative_to(self.root)
        names = (file.with_stem(f"{file.stem} (edited {number})") for number in count(1))
        return next(name for name in names if not name.exists())

    def _key(self, path: Path) -> str:
        return hashlib.sha256(path.relative_to(self.root).as_posix().encode()).hexdigest()

    def _written(self) -> dict[str, list[str]]:
        return json.loads(self._ledger.read_bytes()) if self._ledger.exists() else {}

    def _note(self, written: dict[str, list[str]]) -> None:
        draft = self._ledger.with_suffix(".part")
        draft.write_text(json.dumps(written), encoding="utf-8")
        draft.replace(self._ledger)

    def clear(self) -> None:
        for folder in (self.staging, self._displaced):
            shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def writing_to(root: Path, names: Iterable[str]) -> Iterator[Path]:
    """Gives a folder to write into, whose files move to `root` if the block succeeds.

    `names` are files that are sure to be written, so that a clash shows before any long work.
    """
    output = OutputFolder(root.absolute())
    output.refuse_foreign(names)
    output.private.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(output.private / "lock").acquire(blocking=False)
    except Timeout:
        raise InputError(
            f"Another run is writing to {root}. Wait, or choose another folder."
        ) from None
    with lock:
        output.clear()
        output.staging.mkdir()
        try:
            yield output.staging
            output.publish()
        finally:
            output.clear()


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    done = []
    try:
        for source, target in moves:
            target.parent.mkdir(parents=True, exist_ok=True)
            source.rename(target)
            done.append((source, target))
    except BaseException:
        for source, target in reversed(done):
            target.rename(source)
        raise


def _files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def _content(file: Path) -> str:
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()
