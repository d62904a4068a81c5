"""A disk that fills up, by a limit on the size of a file."""

from contextlib import contextmanager

import pytest


@contextmanager
def full_disk():
    """No file grows past a megabyte."""
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
