"""Finished measurements and fits, kept on disk under the digest of all that they depend on."""

import functools
import hashlib
import os
import pickle
import tempfile
from collections.abc import Callable
from importlib import metadata
from pathlib import Path
from typing import TypeVar

import numpy as np
from platformdirs import user_cache_path
from pydantic import BaseModel

Value = TypeVar("Value")

_LIBRARIES = (
    *("numpy", "scipy", "pandas", "numba", "scikit-learn", "simpleitk", "pillow", "pydicom"),
    *("pywavelets", "lightgbm", "scikit-survival", "torch", "timm", "monai"),
)


def cache_folder() -> Path:
    return Path(os.environ.get("SIGNATURA_CACHE") or user_cache_path("signatura", appauthor=False))


def digest(*things: object) -> str:
    """Of arrays, settings, and lists of them; of anything else by its `repr`."""
    state = hashlib.sha256()
    for thing in things:
        if isinstance(thing, np.ndarray) and thing.dtype.kind != "O":
            content = f"{thing.dtype}{thing.shape}".encode() + thing.tobytes()
        elif isinstance(thing, BaseModel):
            content = f"{type(thing).__qualname__}{thing.model_dump_json()}".encode()
        elif isinstance(thing, list | tuple | np.ndarray):
            content = digest(*thing).encode()
        else:
            content = repr(thing).encode()
        state.update(len(content).to_bytes(8) + content)
    return state.hexdigest()


@functools.cache
def code_version(*packages: str) -> str:
    """Changes with the source of these packages of ours, and with the numerical libraries."""
    root = Path(__file__).parent
    files = sorted(file for package in packages for file in (root / package).rglob("*.py"))
    source = hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
    return digest(source, [_version(library) for library in _LIBRARIES])


def _version(library: str) -> list[str]:
    return [each.version for each in metadata.distributions(name=library)]


def cached(shelf: str, key: str, compute: Callable[[], Value]) -> Value:
    """The value kept under `key`, else `compute()`, which is then kept.

    Entries are pickles. Unlike a model, they are this user's own and never travel.
    """
    file = cache_folder() / shelf / key[:2] / key
    try:
        checksum, content = file.read_bytes().split(b"\n", 1)
        if checksum == _checksum(content):
            return pickle.loads(content)  # type: ignore[no-any-return]
    except (FileNotFoundError, ValueError):
        pass
    value = compute()
    content = pickle.dumps(value)
    _write_atomically(file, _checksum(content) + b"\n" + content)
    return value


def _checksum(content: bytes) -> bytes:
    return hashlib.sha256(content).hexdigest().encode()


def _write_atomically(file: Path, content: bytes) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    handle, name = tempfile.mkstemp(dir=file.parent, suffix=".part")
    try:
        with os.fdopen(handle, "wb") as partial:
            partial.write(content)
        Path(name).replace(file)
    finally:
        Path(name).unlink(missing_ok=True)
