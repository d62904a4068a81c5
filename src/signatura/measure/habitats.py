"""The local features of a tumour's voxels, and the radiomics of the habitats that they form."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from signatura.arrays import Bools, Floats
from signatura.cache import cached, digest
from signatura.cohort.images import Region
from signatura.cohort.images.lesions import lesions_in
from signatura.cohort.images.raster import Voxels, bounding_box
from signatura.measure.measurement import Measured, Measurement
from signatura.measure.mosaic import Interpolator, Mosaic
from signatura.measure.radiomics import (
    RadiomicsSettings,
    extract_features,
    feature_maps,
    feature_names,
)
from signatura.parts import Array, Part

# None of these depends on the region's lowest grey level, so each depends on its window alone.
LOCAL_FEATURES = (
    *(f"firstorder_{name}" for name in ("Mean", "Median", "Minimum", "Maximum")),
    *(f"firstorder_{name}" for name in ("10Percentile", "90Percentile", "RootMeanSquared")),
    *(f"firstorder_{name}" for name in ("MeanAbsoluteDeviation", "InterquartileRange")),
    *(f"firstorder_{name}" for name in ("Entropy", "Uniformity")),
    *(f"glcm_{name}" for name in ("JointEntropy", "JointEnergy", "Idm")),
    *(f"glcm_{name}" for name in ("DifferenceAverage", "DifferenceEntropy")),
    *(f"glrlm_{name}" for name in ("ShortRunEmphasis", "RunPercentage", "RunEntropy")),
)


class Grid(Part):
    """How lesions are resampled, and the window in which each voxel is described."""

    spacing: float
    interpolator: Interpolator
    radius: int
    margin: int
    """How many voxels are kept around each lesion, for the windows and filters that reach there."""
    local: tuple[RadiomicsSettings, ...]
    """The settings of the local features, for each image."""

    def mosaic(self, regions: Sequence[Region]) -> Mosaic:
        return Mosaic.of(regions, self.spacing, self.margin, self.interpolator)

    def local_features(self, mosaic: Mosaic) -> Floats:
        """Returns a row of features for each voxel of the tumour. It is cached for all folds."""

        def compute() -> Floats:
            # Widened, so that a voxel at the edge has a whole window too.
            wide = ndimage.maximum_filter(mosaic.mask, 2 * self.radius + 1)
            inside, spacing = mosaic.mask[wide], (self.spacing,) * 3
            maps = [
                values[inside].astype(np.float32)
                for image, settings in zip(mosaic.images, self.local, strict=True)
                for values in feature_maps(image, wide, spacing, settings, self.radius).values()
            ]
            return np.column_stack(maps)

        return cached("measurements", digest(mosaic.images, mosaic.mask, self), compute)


class Clusters(Part):
    """The habitats' centres, in rising order of the first local feature (by default, the mean)."""

    mean: Array
    sd: Array
    """The unit in which each local feature counts towards a distance."""
    centres: Array
    """A row for each habitat, and a column for each standardised local feature."""

    def habitats(self, local: Floats) -> Voxels:
        """Returns the number of each voxel's nearest centre, from 1."""
        scaled = (local - self.mean) / self.sd
        distances = [np.square(scaled - centre).sum(axis=1) for centre in self.centres]
        return np.asarray(np.argmin(distances, axis=0) + 1, np.uint8)


class OnGrid(Measurement):
    """A measurement of the lesions of one or more images, resampled to a common grid."""

    others: tuple[str, ...] = ()
    """Images that are read at the same places as `image`."""
    grid: Grid

    @property
    def images(self) -> tuple[str, ...]:
        return (self.image, *self.others)


class TumourFeatures(OnGrid):
    """The radiomics of all lesions together."""

    kind = "tumour"

    settings: tuple[RadiomicsSettings, ...]
    """The settings of the radiomic features, for each image."""

    def measure(self, region: Region, *others: Region) -> Measured:
        return Measured.of(self._features(self.grid.mosaic([region, *others])))

    def _features(self, mosaic: Mosaic) -> dict[str, float]:
        return self._radiomics("tumour", mosaic, mosaic.mask)

    def _radiomics(self, part: str, mosaic: Mosaic, inside: Bools) -> dict[str, float]:
        found: dict[str, float] = {}
        for name, image, settings in zip(self.images, mosaic.images, self.settings, strict=True):
            values = dict.fromkeys(feature_names(settings), np.nan)
            if inside.any():
                values = extract_features(image, inside, (self.grid.spacing,) * 3, settings).values
            prefix = f"{part}_{name}" if self.others else part
            found |= {f"{prefix}_{key}": value for key, value in values.items()}
        return found


class HabitatFeatures(TumourFeatures):
    """Each habitat's share of the tumour, and its radiomics, which are NaN where it is absent."""

    kind = "habitats"

    clusters: Clusters

    def _features(self, mosaic: Mosaic) -> dict[str, float]:
        found: dict[str, float] = {}
        labels = self._labels(mosaic)
        for number in range(1, len(self.clusters.centres) + 1):
            inside, total = labels == number, np.count_nonzero(labels)
            found[f"habitat{number}_share"] = inside.sum() / total if total else np.nan
            found |= self._radiomics(f"habitat{number}", mosaic, inside)
        return found

    def map(self, region: Region, *others: Region) -> Voxels:
        """Returns each voxel's habitat, numbered from 1, on the first image's own grid."""
        mosaic = self.grid.mosaic([region, *others])
        return mosaic.unpacked(self._labels(mosaic), region.mask.shape)

    def largest_slice(self, region: Region, *others: Region) -> tuple[Floats, Voxels, float]:
        """Returns the values, habitats and pixel aspect of the largest lesion's largest slice."""
        box, inside = max(lesions_in(region.mask), key=lambda lesion: lesion[1].sum())
        z = inside.sum(axis=(1, 2)).argmax()
        plane = (z, *bounding_box(inside[z]))
        values = np.where(inside, region.image[box], np.nan)[plane]
        habitats = (self.map(region, *others)[box] * inside)[plane]
        aspect = region.spacing[1] / region.spacing[2]
        return region.face_forward(values), region.face_forward(habitats), aspect

    def _labels(self, mosaic: Mosaic) -> Voxels:
        labels = np.zeros(mosaic.mask.shape, np.uint8)
        if mosaic.mask.any():
            labels[mosaic.mask] = self.clusters.habitats(self.grid.local_features(mosaic))
        return labels
