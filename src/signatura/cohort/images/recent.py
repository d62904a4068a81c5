"""The volumes that this process read last, so that several measurements share one reading."""

import threading
from copy import deepcopy

from signatura.cohort.images.case import Case
from signatura.cohort.images.region import Region, load_region
from signatura.problems import InputError

MOST_BYTES = 2**28

_kept: dict[str, Region] = {}
"""The regions by fingerprint, oldest first. A fingerprint digests content, so none is stale."""
_lock = threading.Lock()


def recall_region(case: Case, fingerprint: str) -> Region:
    """Returns a fresh copy of the case's region, and refuses files that changed meanwhile."""
    with _lock:
        if kept := _kept.pop(fingerprint, None):
            _kept[fingerprint] = kept
            return deepcopy(kept)
    source = case.drawn_on
    region = load_region(case, recall_region(source, source.fingerprint()) if source else None)
    # Else what is measured of the new content would be cached as the old one's.
    if case.fingerprint() != fingerprint:
        raise InputError(f"{case.image} or its mask changed during the run. Run again.")
    if region.image.ndim == 3 and _size(region) <= MOST_BYTES:
        _keep(fingerprint, deepcopy(region))
    return region


def _keep(fingerprint: str, region: Region) -> None:
    with _lock:
        _kept[fingerprint] = region
        while sum(map(_size, _kept.values())) > MOST_BYTES:
            del _kept[next(iter(_kept))]


def _size(region: Region) -> int:
    return region.image.nbytes + region.mask.nbytes
