"""The metabolic measures of each PET's lesions."""

from typing import Annotated

from pydantic import Field

from signatura.learn.sources.images import ImageSource, in_pixels
from signatura.learn.steps import Schema
from signatura.measure.measurement import Measurement
from signatura.measure.pet import PET_MEASURES, SIZELESS, PetMeasure, PetMeasures
from signatura.problems import InputError, listing
from signatura.study.images import Modality
from signatura.study.spec import OneOrMany


class Pet(ImageSource):
    measures: Annotated[OneOrMany[PetMeasure], Field(min_length=1)] = PET_MEASURES

    def measurement(
        self, image: str, modality: Modality, dimensions: int, schema: Schema
    ) -> Measurement:
        if (modality, dimensions) != ("pet", 3):
            raise InputError(f"'{image}' is no PET volume, so it has no SUV.")
        if in_pixels(image, schema) and (sized := [m for m in self.measures if m not in SIZELESS]):
            raise InputError(
                f"{listing(sized, 10)} cannot be measured without the size of a voxel. Remove "
                f"`spacing: pixels` from cohort.images.{image}."
            )
        return PetMeasures(image=image, measures=tuple(dict.fromkeys(self.measures)))

    def describe(self) -> str:
        measures = listing(self.measures, len(PET_MEASURES))
        return f"the metabolic measures of {listing(self.image_names)} ({measures})"
