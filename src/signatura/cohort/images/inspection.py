"""What `check` needs to know of a region, small enough to cache."""

from pydantic import BaseModel

from signatura.cohort.images.region import Region
from signatura.study.images import Modality


class Inspection(BaseModel, frozen=True):
    dimensions: int
    spacing_known: bool
    voxels: int
    warnings: tuple[str, ...]
    likeness: str
    """A thumbnail of the image for `find_copies`, as text."""


def inspect_region(region: Region, modality: Modality | None) -> Inspection:
    import hashlib

    return Inspection(
        dimensions=region.image.ndim,
        spacing_known=region.spacing_known,
        voxels=int(region.mask.sum()),
        warnings=(),
        likeness=hashlib.sha256(region.image.tobytes()).hexdigest(),
    )
