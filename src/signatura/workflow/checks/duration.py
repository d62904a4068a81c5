"""Estimates how long a run takes, by timing each measurement on one row, and a network's steps."""

from collections.abc import Iterator
from time import process_time

import numpy as np

from signatura.cache import cached, digest
from signatura.cohort.images import Region, load_region
from signatura.learn.steps import FitError, Source
from signatura.learn.training import Training
from signatura.measure.blocks import ImageBlock
from signatura.measure.dataset import Dataset
from signatura.measure.measurement import Measurement
from signatura.measure.needs import Needs
from signatura.measure.scans import Scan, attempt
from signatura.problems import InputError, Problem
from signatura.prose import duration
from signatura.workflow.stages.prepared import Prepared

_OTHER_READINGS = 2
"""Besides its measurements, each image is read to be checked, and to draw its overlay."""


def durations(prepared: Prepared) -> list[Problem]:
    """Returns the remarks of `check` on the time, unless each image is only measured once.

    Such a study is quick, and timing it would make `check` wait for code to compile.
    """
    dataset, remarks, measuring, training = prepared.dataset, [], 0.0, 0.0
    externals = [each.dataset for each in prepared.externals.values() if ImageBlock in each.dataset]
    for outcome, splits in prepared.splits.items():
        rows = splits.locked.training(prepared.all_rows[outcome])
        for name, plan in prepared.plans_for(outcome).items():
            for _, source in plan.sources:
                for each in _stand_ins(source, rows):
                    measuring += len(splits) * _seconds_for_all(each, dataset)
                    measuring += sum(_seconds_for_all(each, theirs) for theirs in externals)
                cost = source.cost(rows, len(splits))
                training += cost.seconds
                remarks += [_of_signature(name, outcome, each) for each in cost.remarks]
    if not (measuring or training or prepared.selector_measurements):
        return remarks
    measuring += sum(_seconds_for_all(each, dataset) for each in prepared.selector_measurements)
    measuring += sum(_seconds_once(prepared.needs, each) for each in (dataset, *externals))
    networks = f" Training networks is {duration(training)} of that." if training else ""
    whole = (
        f"With one job, the work on images takes about {duration(measuring + training)}.{networks} "
        "More `--jobs` shorten it. The learners and the report are not counted."
    )
    return [*remarks, Problem(whole)]


def _of_signature(name: str, outcome: str, line: str) -> Problem:
    cause = f"for {outcome}: {line}"
    return Problem(cause, message=f"{name} {cause}", place=("signatures", name))


def _seconds_once(needs: Needs, dataset: Dataset) -> float:
    """Returns the time for what is done once for each of a cohort's rows, whatever the splits."""
    seconds = sum(_seconds_for_all(each, dataset) for each in needs.measurements)
    for image in needs[ImageBlock]:
        if scans := list(filter(None, dataset.block(ImageBlock).scans(image))):
            seconds += _OTHER_READINGS * len(scans) * _seconds_to_read(scans[0])
    return seconds


def _stand_ins(source: Source, training: Training) -> Iterator[Measurement]:
    """Yields measurements that cost as much as those that a source learns in each fit."""
    if not (images := source.needs[ImageBlock]):
        return
    if (row := _typical_row(training.dataset, images)) is not None:
        try:
            yield from source.learned_measurements(training[np.array([row])])
        except (FitError, InputError):  # One row can fail where a cohort would not.
            return


def _typical_row(dataset: Dataset, images: tuple[str, ...]) -> int | None:
    """Returns the row whose lesions are nearest to the mean size, since cost follows size."""
    rows = np.flatnonzero(dataset.known(Needs.of(ImageBlock, images)).all(axis=1))
    scans = dataset.block(ImageBlock).scans(images[0])
    sizes = np.array([scan.inspection.voxels for row in rows.tolist() if (scan := scans[row])])
    return int(rows[np.abs(sizes - sizes.mean()).argmin()]) if len(rows) else None


def _seconds_for_all(measurement: Measurement, dataset: Dataset) -> float:
    if (row := _typical_row(dataset, measurement.images)) is None:
        return 0
    block = dataset.block(ImageBlock)
    by_row = list(zip(*map(block.scans, measurement.images), strict=True))
    first, *others = scans = list(filter(None, by_row[row]))
    smallest = min(filter(all, by_row), key=lambda own: own[0].inspection.voxels or np.inf)

    def timed(*regions: Region) -> float:
        # A first call loads libraries and compiled code, which a run does only once.
        attempt(measurement.of_regions, tuple(scan.region() for scan in smallest))
        began = process_time()
        attempt(measurement.of_regions, regions)
        return process_time() - began

    # The time is kept, as a second timing would find a part of the work in the cache.
    seconds: float = first.compute(("seconds", measurement), timed, *others)
    outlines = (own for (image, _), own in block.all_scans.items() if image == measurement.image)
    count: int = sum(scan is not None for own in outlines for scan in own)
    return count * (seconds + sum(map(_seconds_to_read, scans)))


def _seconds_to_read(scan: Scan) -> float:
    def timed() -> float:
        began = process_time()
        load_region(scan.case)
        scan.case.fingerprint()
        return process_time() - began

    return cached("measurements", digest("seconds to read", scan.fingerprint), timed)
