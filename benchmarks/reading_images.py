"""Time and memory to load a synthetic 512 x 512 x 600 CT, beside SimpleITK.

Each load runs in a process of its own. Peak memory is read from Linux's /proc.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import SimpleITK as sitk
from pydicom import Dataset, uid

OURS = "from signatura.cohort.images import *; load_region(Case.of(*sys.argv[1:]))"
THEIRS = (
    "import SimpleITK as s; image, mask = sys.argv[1:]; "
    "image = image if '.' in image else s.ImageSeriesReader.GetGDCMSeriesFileNames(image); "
    "kept = [s.GetArrayFromImage(s.ReadImage(each)) for each in (image, mask)]"
)
USAGE = "print(time.process_time(), open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"


def write_cases(folder: Path) -> None:
    plane = np.random.default_rng(0).integers(-50, 50, (512, 512), np.int16)
    mask = np.zeros((600, 512, 512), np.uint8)
    mask[300:310, 200:230, 250:280] = 1
    for name, values in {"ct": np.tile(plane, (600, 1, 1)), "mask": mask}.items():
        image = sitk.GetImageFromArray(values)
        image.SetSpacing((0.8, 0.8, 1))
        for suffix in ("nii.gz", "nrrd"):
            sitk.WriteImage(image, str(folder / f"{name}.{suffix}"))
    (folder / "series").mkdir()
    made = Dataset()
    made.SOPClassUID, made.SeriesInstanceUID, made.Modality = uid.CTImageStorage, "1.2.3", "CT"
    made.PixelSpacing, made.ImageOrientationPatient = [0.8, 0.8], [1, 0, 0, 0, 1, 0]
    made.RescaleSlope, made.RescaleIntercept = 1, -1024
    for z in range(600):
        made.ImagePositionPatient = [0, 0, z]
        made.set_pixel_data((plane + 1024).astype(np.uint16), "MONOCHROME2", 16)
        made.save_as(folder / "series" / str(z), enforce_file_format=True)


def main() -> None:
    cases = [("ct.nii.gz", "mask.nii.gz"), ("ct.nrrd", "mask.nrrd"), ("series", "mask.nii.gz")]
    with tempfile.TemporaryDirectory() as folder:
        write_cases(Path(folder))
        for files in cases:
            for name, program in {"Signatura": OURS, "SimpleITK": THEIRS}.items():
                command = [sys.executable, "-c", f"import sys, time; {program}; {USAGE}", *files]
                seconds, peak = map(float, subprocess.check_output(command, cwd=folder).split())
                print(f"{files[0]:10} {name}: {seconds:.1f} s of CPU, {peak * 1.024e-6:.2f} GB")


if __name__ == "__main__":
    main()
