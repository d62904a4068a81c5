"""Rigid registration of two volumes of one patient, by mutual information."""

from pathlib import Path

import numpy as np
import SimpleITK as sitk

from signatura.arrays import Floats
from signatura.cache import cached, digest
from signatura.cohort.images.raster import Voxels, spacing_of
from signatura.problems import InputError

COARSE_MM = 4.0
MOST_SAMPLES = 200_000
FARTHEST_MM = 50


def rigid_move(
    path: Path, fixed: Voxels, fixed_affine: Floats, moving: Voxels, moving_affine: Floats
) -> Floats:
    """The affine from a place in the PET `fixed` to the same anatomy in `moving`, in mm."""
    # The root keeps a bladder from taking up the whole histogram.
    pair = _coarse(np.sqrt(np.maximum(fixed, 0)), fixed_affine), _coarse(moving, moving_affine)
    content = [sitk.GetArrayViewFromImage(each) for each in pair]
    key = digest(content, fixed_affine, moving_affine)
    try:
        move, farthest = cached("measurements", key, lambda: _register(*pair))
    except RuntimeError:
        farthest = np.inf
    if farthest > FARTHEST_MM:
        raise InputError(
            f"{path} could not be registered within {FARTHEST_MM} mm of where its header puts it. "
            "Check that both images are of one examination, or give this one a mask of its own."
        )
    return move


def _coarse(values: Voxels, affine: Floats) -> sitk.Image:
    shrink = np.clip(COARSE_MM // spacing_of(affine), 1, values.shape).astype(int)
    small = sitk.BinShrink(_as_itk(values, affine), shrink[::-1].tolist())
    coarse: sitk.Image = sitk.Cast(small, sitk.sitkFloat32)
    return coarse


def _register(fixed: sitk.Image, moving: sitk.Image) -> tuple[Floats, float]:
    """Returns the rigid affine, and how far in mm it shifts the centre of `moving`."""
    centre = moving.TransformContinuousIndexToPhysicalPoint([n / 2 for n in moving.GetSize()])
    transform = sitk.Euler3DTransform(centre)
    method = sitk.ImageRegistrationMethod()
    method.SetNumberOfWorkUnits(1)  # Threads would sum in another order each time.
    method.SetMetricAsMattesMutualInformation(32)
    method.SetMetricSamplingStrategy(method.RANDOM)
    method.SetMetricSamplingPercentage(min(1.0, MOST_SAMPLES / fixed.GetNumberOfPixels()), 1)
    method.SetInterpolator(sitk.sitkLinear)
    method.SetOptimizerAsRegularStepGradientDescent(2.0, 0.02, 200, 0.5, 1e-8)
    method.SetOptimizerScalesFromPhysicalShift()
    method.SetShrinkFactorsPerLevel([2, 1])
    method.SetSmoothingSigmasPerLevel([2 * COARSE_MM, COARSE_MM / 2])
    method.SetInitialTransform(transform)
    method.Execute(fixed, moving)
    move = np.eye(4)
    move[:3, :3] = np.reshape(transform.GetMatrix(), (3, 3))
    move[:3, 3] = transform.TransformPoint((0, 0, 0))
    return move, float(np.linalg.norm(transform.GetTranslation()))


def _as_itk(values: Voxels, affine: Floats) -> sitk.Image:
    image = sitk.GetImageFromArray(values)
    spacing = spacing_of(affine)[::-1]
    image.SetSpacing(spacing.tolist())
    image.SetOrigin(affine[:3, 3].tolist())
    image.SetDirection((affine[:3, :3] / spacing).ravel().tolist())
    return image
