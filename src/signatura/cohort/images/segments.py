"""Chooses among the regions of a mask file, by name or by number."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from signatura.cohort.images.masks import (
    EmptyMaskError,
    NothingOutlinedError,
    are_labels,
    empty_error,
    kept_labels,
    levels_of,
    means_inside,
)
from signatura.cohort.images.raster import Raster, Segment, Voxels
from signatura.problems import InputError, did_you_mean, listing
from signatura.study.images import Reading


class NoSuchStructureError(NothingOutlinedError):
    """A mask file has none of the structures that were named."""


def layered_mask(
    path: Path, raster: Raster, layers: Sequence[Voxels], names: Mapping[tuple[int, int], str]
) -> Raster:
    """Makes a segment of each value of each layer. `names` is keyed by (layer, value)."""
    if not names and all(np.array_equal(layer, layers[0]) for layer in layers[1:]):
        return replace(raster, values=layers[0])
    levels = [levels_of(layer) for layer in layers]
    if not all(map(are_labels, layers, levels)):
        if len(layers) == 1:
            return replace(raster, values=layers[0])
        raise InputError(
            f"The mask {path} has {len(layers)} layers that look like images or probability maps. "
            "Save it as a label map."
        )
    places = {(layer, int(value)) for layer, some in enumerate(levels) for value in some}
    by_layer = not names and {value for _, value in places} in ({1}, {255})
    segments = [
        Segment(
            names.get((layer, value), ""),
            (layer + 1 if by_layer else value,),
            partial(np.equal, layers[layer], value),
            is_empty=(layer, value) not in places,
        )
        for layer, value in sorted(places.union(names))
    ]
    return replace(raster, segments=tuple(segments))


def choose_segments(path: Path, segments: Sequence[Segment], reading: Reading) -> list[Segment]:
    """Returns the segments that `structure`, `keep` or `label` names, or else the only one."""
    if reading.structure:
        return _named(path, segments, reading)
    drawn = [each for each in segments if not each.is_empty]
    if not drawn:
        raise empty_error(path)
    if reading.keep:
        if [part.strip().casefold() for part in reading.keep] == ["all"]:
            return drawn
        labels = np.unique([label for each in drawn for label in each.labels])
        return [
            _labelled(path, drawn, int(kept)) for kept in kept_labels(path, labels, reading.keep)
        ]
    is_taken = any(reading.label in each.labels for each in segments)
    is_plain = any(means_inside(label, reading.label) for label in drawn[0].labels or (1,))
    if len(drawn) == 1 and is_plain and not is_taken:
        return drawn
    if reading.label is None:
        found = f"{len(drawn)} regions: {_described(drawn)}"
        raise InputError(f"The mask {path} has {found}. {_how_to_choose(drawn)}")
    return [_labelled(path, drawn, reading.label)]


def by_name(path: Path, names: Mapping[int, str], wanted: Sequence[str]) -> set[int]:
    """Returns the keys of the `wanted` names. Letter case is ignored unless one matches exactly."""
    chosen: set[int] = set()
    missing = []
    for asked in wanted:
        exact = {key for key, name in names.items() if name == asked}
        alike = {key for key, name in names.items() if _plain(name) == _plain(asked)}
        chosen |= exact or alike
        if not alike:
            missing.append(
                f"{path} has no structure '{asked}'. {did_you_mean(asked, names.values())}"
            )
    if missing:
        raise (InputError if chosen else NoSuchStructureError)(*missing)
    return chosen


def no_names(path: Path, wanted: Sequence[str]) -> InputError:
    return InputError(
        f"The mask {path} has no named structures, so {listing(map(repr, wanted))} cannot be "
        "found in it. Remove `structure` (for an exclusion mask, `exclude_name`), or give a file "
        "with names: RTSTRUCT, SEG, 3D Slicer's .seg.nrrd or LabelMe."
    )


def _named(path: Path, segments: Sequence[Segment], reading: Reading) -> list[Segment]:
    names = {index: each.name for index, each in enumerate(segments) if each.name}
    if not names:
        raise no_names(path, reading.structure)
    if reading.keep:
        raise InputError(f"Choose the regions of {path} with `structure` or with `keep`, not both.")
    chosen = [segments[index] for index in sorted(by_name(path, names, reading.structure))]
    if all(each.is_empty for each in chosen):
        raise EmptyMaskError(
            f"In the mask {path}, nothing is outlined as {_described(chosen)}. Outline it, or "
            "choose another structure."
        )
    labels = [label for each in chosen for label in each.labels]
    if reading.label and labels and reading.label not in labels:
        raise InputError(
            f"In {path}, `structure` chooses {_described(chosen)}, but `label` is {reading.label}. "
            "Remove one of the two."
        )
    return chosen


def _labelled(path: Path, segments: Sequence[Segment], label: int) -> Segment:
    found = [each for each in segments if each.labels[:1] == (label,)]
    found = found or [each for each in segments if label in each.labels]
    if not found:
        raise NothingOutlinedError(
            f"The mask {path} has no label {label}, only {_described(segments)}."
        )
    if len(found) > 1:
        raise InputError(
            f"In the mask {path}, the label {label} stands for {_described(found)}. "
            + _how_to_choose(found)
        )
    return found[0]


def _described(segments: Sequence[Segment]) -> str:
    def one(segment: Segment) -> str:
        label = f"label {segment.labels[0]}" if segment.labels else ""
        name = f"'{segment.name}'" if segment.name else ""
        return f"{name} ({label})" if name and label else name or label

    return listing(map(one, segments), 20)


def _how_to_choose(segments: Sequence[Segment]) -> str:
    ways = []
    if all(each.name for each in segments):
        ways.append("by name with `structure`")
    if len({each.labels[0] for each in segments if each.labels}) == len(segments):
        ways.append("by number with `label`")
    choice = f"Choose {' or '.join(ways)}" if ways else "Save the one to use as a file of its own"
    return f"{choice}, or unite them by setting `keep` to all."


def _plain(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip().casefold()
