"""Opens the files of expression, gzipped or not, within a limit on their size."""

import csv
import gzip
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from signatura.problems import InputError

MOST_BYTES = 2_000_000_000
MOST_PACKING = 200
"""Even sparse counts shrink less than a hundredfold."""
_SMALL = 50_000_000
_DAMAGE = (OSError, EOFError, ValueError, OverflowError, zlib.error, struct.error, csv.Error)


@contextmanager
def reading(file: Path, kind: str) -> Iterator[None]:
    """Words whatever a parser finds wrong as a user's problem."""
    if not file.is_file():
        raise InputError(f"{file}: there is no such file. Correct the path of the {kind}.")
    try:
        yield
    except _DAMAGE as error:
        cause = "it ends too early" if isinstance(error, EOFError | struct.error) else error
        raise InputError(
            f"{file.name} is damaged, or is no {kind} ({str(cause).strip():.200}). Copy, download "
            "or export it again."
        ) from None


def pieces(file: Path, most: int = MOST_BYTES) -> Iterator[bytes]:
    """The unpacked content, a megabyte at a time."""
    with file.open("rb") as raw:
        stream = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(b"\x1f\x8b") else raw
        while piece := stream.read(2**20):
            if stream.tell() > _SMALL + MOST_PACKING * raw.tell():
                raise InputError(
                    f"{file.name} unpacks to over {MOST_PACKING} times its size, which is the "
                    "limit. Check that it is the right file, or unpack it."
                )
            if max(stream.tell(), file.stat().st_size) > most:
                raise InputError(
                    f"{file.name} has more than {most:,} bytes when unpacked, which is the limit "
                    "for such a file. Check that it is the right one, or leave out samples."
                )
            yield piece


def content_of(file: Path, most: int = MOST_BYTES) -> bytes:
    return b"".join(pieces(file, most))
