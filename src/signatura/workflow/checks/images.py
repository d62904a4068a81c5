"""What `check` shows of each image, and what it finds wrong there."""

from functools import partial

import pandas as pd

from signatura.cohort.images import Inspection
from signatura.measure.blocks import ImageBlock
from signatura.measure.measurement import Measurement
from signatura.measure.scans import Scan, attempt
from signatura.parallel import map_tasks
from signatura.problems import InputError, about, listing
from signatura.workflow.stages.prepared import Prepared


def check_images(prepared: Prepared, jobs: int | None) -> pd.DataFrame:
    patients, findings = prepared.patients, prepared.findings
    numbers: list[tuple[str, str, float]] = [
        (image, name, value)
        for image in prepared.needs[ImageBlock]
        for scan in filter(None, patients.block(ImageBlock).scans(image))
        for name, value in _sizes(scan.inspection).items()
    ]
    for measurement in prepared.needs.measurements:
        image = measurement.image
        rows = [
            (i, s)
            for i, s in zip(
                prepared.cohort.ids, patients.block(ImageBlock).scans(image), strict=True
            )
            if s
        ]
        tasks = [(scan, measurement) for _, scan in rows]
        results = map_tasks(partial(attempt, _preview), tasks, jobs=jobs, title=f"Checking {image}")
        flat = []
        for (row_id, _), result in zip(rows, results, strict=True):
            if isinstance(result, InputError):
                for problem in result.problems:
                    findings.error(problem, patient=row_id, image=image)
                continue
            numbers += [(image, name, value) for name, value in result.items()]
            flat += [row_id] * (result.get("grey levels") == 1)
        if flat:
            untextured = (
                f"has one grey level, and so no texture, for {listing(flat)}. If that is many, "
                "lower `bin_width` or give a `bin_count`."
            )
            findings.warn(about(untextured, image=image))
    numbers.sort(key=lambda row: row[0])
    table = pd.DataFrame(numbers, columns=["image", "figure", "value"]).astype({"value": float})
    values = table.groupby(["image", "figure"], sort=False)["value"]
    summary = {"lowest": values.min(), "median": values.median(), "highest": values.max()}
    return pd.DataFrame({"cases": values.size(), **summary}).reset_index()


def _sizes(seen: Inspection) -> dict[str, float]:
    sizes: dict[str, float] = {"region size in voxels": seen.voxels}
    if not seen.spacing_known:
        return sizes | {"lesion length in pixels": seen.sizes.lesion}
    sizes |= {"pixel size in mm": seen.sizes.pixel, "lesion length in mm": seen.sizes.lesion}
    if seen.dimensions == 3:
        sizes["lesion volume in mL"] = seen.voxels * seen.voxel_side**3 / 1000
    return sizes


def _preview(scan: Scan, measurement: Measurement) -> dict[str, float]:
    return scan.compute(("preview", measurement), measurement.preview)
