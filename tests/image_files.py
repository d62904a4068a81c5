"""Small synthetic pictures, volumes and DICOM files, written by other libraries than ours."""

import tarfile

import numpy as np
import SimpleITK as sitk
from PIL import Image
from pydicom import Dataset, FileMetaDataset, uid
from scipy import ndimage

from signatura.cohort.images import Case, load_region
from signatura.study.images import Reading

SPACING = (0.7, 1.1, 2.5)
ORIGIN = (-12.0, 30.0, 105.0)


def load(image, mask, **reading):
    return load_region(Case.of(image, mask, Reading(**reading)))


def unpacked(archive, folder):
    with tarfile.open(archive) as packed:
        packed.extractall(folder, filter="data")
    return folder


def speckle(seed=0, shape=(60, 80)):
    noise = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), (1, 2.5))
    return np.clip(100 + 25 * noise / noise.std(), 0, 255).astype(np.uint8)


def lesion(shape=(60, 80)):
    """Off centre, so that every flip and turn of it differs."""
    y, x = np.indices(shape)
    return (y - 20) ** 2 / 100 + (x - 22) ** 2 / 225 <= 1


def save(path, values, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(values).save(path, **options)
    return path


def volume(values, spacing=SPACING, origin=ORIGIN, direction=None):
    image = sitk.GetImageFromArray(values.astype(np.uint8) if values.dtype == bool else values)
    image.SetSpacing(spacing)
    image.SetOrigin(origin)
    if direction is not None:
        image.SetDirection(np.ravel(direction).tolist())
    return image


def write(path, image):
    sitk.WriteImage(image, str(path))
    return path


def body(seed=0, shape=(6, 14, 18)):
    values = np.random.default_rng(seed).integers(-1000, 2000, shape).astype(np.int16)
    mask = np.zeros(shape, bool)
    mask[1:4, 2:7, 3:11] = True
    mask[1, 2:4, 3:6] = False
    return values, mask


def dataset(modality, sop_class, **tags):
    made = Dataset()
    made.file_meta = FileMetaDataset()
    made.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    usual = {
        "SpecificCharacterSet": "ISO_IR 192",
        "SOPClassUID": sop_class,
        "SOPInstanceUID": uid.generate_uid(),
        "SeriesInstanceUID": uid.generate_uid(),
        "StudyInstanceUID": "1.2.3",
        "Modality": modality,
        "PatientID": "007",
        "StudyDate": "20240131",
    }
    blank = ("PatientName", "PatientBirthDate", "PatientSex", "StudyTime", "StudyID")
    made.update(dict.fromkeys((*blank, "AccessionNumber"), "") | usual | tags)
    return made


def slices(values, cosines=(1, 0, 0, 0, 1, 0), modality="CT", **tags):
    normal = np.cross(cosines[:3], cosines[3:])
    shared = {"SeriesInstanceUID": uid.generate_uid(), "FrameOfReferenceUID": "1.2.9"} | tags
    made = []
    for z, plane in enumerate(values):
        each = dataset(modality, uid.CTImageStorage, **shared)
        each.ImagePositionPatient = (ORIGIN + z * SPACING[2] * normal).round(5).tolist()
        each.ImageOrientationPatient = list(cosines)
        each.PixelSpacing = [SPACING[1], SPACING[0]]
        each.SliceThickness = 5
        each.InstanceNumber = len(values) - z
        each.RescaleSlope, each.RescaleIntercept = 1, -1024
        each.set_pixel_data((plane + 1024).astype(np.uint16), "MONOCHROME2", 16)
        made.append(each)
    return made


def store(path, made):
    path.parent.mkdir(parents=True, exist_ok=True)
    made.save_as(path, enforce_file_format=True)
    return path


def store_all(folder, datasets):
    """Under names that say nothing of their order."""
    for each in datasets:
        store(folder / each.SOPInstanceUID[-12:], each)
    return folder


def square(z, low, high):
    """A contour through (x, y) indices from `low` to `high`, on slice `z`."""
    corners = [(low, low, z), (high, low, z), (high, high, z), (low, high, z)]
    return (np.array(corners) * SPACING + ORIGIN).round(4)


def rtstruct(structures, frames=None):
    made = dataset("RTSTRUCT", uid.RTStructureSetStorage)
    made.StructureSetROISequence, made.ROIContourSequence = [], []
    for number, (name, contours) in enumerate(structures.items(), 1):
        frame = (frames or {}).get(name, "1.2.9")
        roi = item(ROINumber=number, ROIName=name, ReferencedFrameOfReferenceUID=frame)
        drawn = [
            item(ContourGeometricType="CLOSED_PLANAR", ContourData=points.ravel().tolist())
            for points in contours
        ]
        made.StructureSetROISequence.append(roi)
        made.ROIContourSequence.append(item(ReferencedROINumber=number, ContourSequence=drawn))
    return made


def item(**tags):
    made = Dataset()
    made.update(tags)
    return made


def ultrasound(values, photometric="MONOCHROME2", **tags):
    made = dataset("US", uid.UltrasoundImageStorage, **tags)
    made.set_pixel_data(values, photometric, 8)
    return made
