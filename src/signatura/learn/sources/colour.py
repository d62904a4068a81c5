"""What ultrasound pictures say in colour."""

from signatura.learn.sources.images import ImageSource
from signatura.learn.steps import Schema
from signatura.measure.colour import ColourFeatures, ColourSpec
from signatura.measure.measurement import Measurement
from signatura.problems import InputError, listing
from signatura.study.images import Modality


class Colour(ImageSource, ColourSpec):
    def measurement(
        self, image: str, modality: Modality, dimensions: int, schema: Schema
    ) -> Measurement:
        if (modality, dimensions) != ("us", 2):
            raise InputError(f"'{image}' is no 2D ultrasound picture, so it has no colours.")
        if "stiffness" in self.measures and schema.cohort.spec.images[image].colour_bar is None:
            raise InputError(f"stiffness needs a `colour_bar` under cohort.images.{image}.")
        settings = ColourSpec.model_validate(self.model_dump(exclude={"image_names"}))
        return ColourFeatures(image=image, settings=settings)

    def describe(self) -> str:
        return f"{' and '.join(self.measures)} from the colours of {listing(self.image_names)}"
