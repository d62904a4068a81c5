"""Images and masks: from a row's file patterns to a region on one grid."""

from signatura.cohort.images.case import Case, Reader, locate, locate_image, locate_own_files
from signatura.cohort.images.inspection import Inspection, find_copies, inspect_region
from signatura.cohort.images.region import Region, load_region

__all__ = [
    "Case",
    "Inspection",
    "Reader",
    "Region",
    "find_copies",
    "inspect_region",
    "load_region",
    "locate",
    "locate_image",
    "locate_own_files",
]
