"""Finds the same picture under two names."""

from collections.abc import Sequence
from itertools import combinations

from signatura.cohort.images.inspection import Inspection


def find_copies(inspections: Sequence[Inspection]) -> list[tuple[int, int]]:
    pairs = combinations(range(len(inspections)), 2)
    return [(i, j) for i, j in pairs if inspections[i].likeness == inspections[j].likeness]
