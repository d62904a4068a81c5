"""Doppler flow and stiffness as a measurement."""

from typing import ClassVar

import numpy as np

from signatura.cohort.images import Region
from signatura.measure.colour import ColourSpec, colour_features
from signatura.measure.measurement import Measured, Measurement


class ColourFeatures(Measurement):
    kind: ClassVar[str] = "colour"

    settings: ColourSpec

    def measure(self, region: Region) -> Measured:
        values = colour_features(region, self.settings)
        return Measured(np.array(list(values.values())), tuple(values))
