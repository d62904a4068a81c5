"""A synthetic PET series whose SUVs are known, stored under DICOM's usual convention."""

import numpy as np
from image_files import item, slices
from pydicom import uid

HALF_LIFE, DOSE, WEIGHT, HEIGHT = 6586.2, 3e8, 80.0, 170.0
SUV = np.random.default_rng(0).uniform(0.5, 9, (6, 14, 18))
BEDS = np.array([0, 0, 300, 300, 600, 600])
"""Seconds from the start of the scan, at 11:00, to each slice's bed. The injection was at 10:00."""


def activity(seconds=3600.0, half_life=HALF_LIFE):
    """In Bq/mL, so long after the injection."""
    return SUV * DOSE * 0.5 ** (np.reshape(seconds, (-1, 1, 1)) / half_life) / (1000 * WEIGHT)


def clock(seconds, since=11):
    minutes, second = divmod(int(seconds) + 3600 * since, 60)
    return f"{minutes // 60 % 24:02}{minutes % 60:02}{second:02}"


def pet_series(values=None, drug=None, private=(), **tags):
    """A list gives each slice its own value, and None removes a tag."""
    values = activity() if values is None else values
    usual = {
        "SOPClassUID": uid.PositronEmissionTomographyImageStorage,
        "Manufacturer": "SIEMENS",
        "Units": "BQML",
        "DecayCorrection": "START",
        "CorrectedImage": "ATTN\\DECY",
        "PatientWeight": WEIGHT,
        "PatientSize": HEIGHT / 100,
        "PatientSex": "F",
        "SeriesDate": "20240131",
        "SeriesTime": "110000",
        "AcquisitionDate": "20240131",
        "AcquisitionTime": [clock(each) for each in BEDS],
        "FrameReferenceTime": (1000 * (BEDS + 149.6)).tolist(),
        "ActualFrameDuration": 300_000,
    }
    injection = {
        "RadionuclideTotalDose": DOSE,
        "RadionuclideHalfLife": HALF_LIFE,
        "RadiopharmaceuticalStartTime": "100000",
    } | (drug or {})
    made = slices(np.zeros(values.shape), modality="PT")
    for z, (each, plane) in enumerate(zip(made, values, strict=True)):
        each.RescaleSlope, each.RescaleIntercept = f"{plane.max() / 60000:.6e}", 0
        each.set_pixel_data((plane / each.RescaleSlope).round().astype("u2"), "MONOCHROME2", 16)
        given = {key: value for key, value in injection.items() if value is not None}
        each.RadiopharmaceuticalInformationSequence = [item(**given)]
        for key, value in (usual | tags).items():
            if value is not None:
                setattr(each, key, value[z] if isinstance(value, list) else value)
        for element in private:
            each.add_new(*element)
    return made
