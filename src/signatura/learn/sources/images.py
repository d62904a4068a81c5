"""What the sources that measure images have in common."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Annotated, ClassVar, Self

from pydantic import Field, PrivateAttr

from signatura.learn.record import Fit
from signatura.learn.steps import Offer, Schema, Source
from signatura.learn.training import Training
from signatura.measure.blocks import ImageBlock
from signatura.measure.measurement import Measurement
from signatura.measure.needs import Needs
from signatura.model.inputs import ImageFeatures
from signatura.problems import InputError, did_you_mean
from signatura.study.images import Modality
from signatura.study.spec import OneOrMany, Text


class ImageSource(Source):
    """Offers the values of one measurement of each of its images."""

    shorthand: ClassVar[str] = "images"

    image_names: Annotated[OneOrMany[Text], Field(alias="images", min_length=1)]
    _measurements: tuple[Measurement, ...] = PrivateAttr(())

    @abstractmethod
    def measurement(
        self, image: str, modality: Modality, dimensions: int, schema: Schema
    ) -> Measurement:
        """With every setting resolved for this kind of image."""

    @property
    def needs(self) -> Needs:
        return Needs.of(ImageBlock, self.image_names, self._measurements)

    def bind(self, schema: Schema) -> Self:
        bound = self.model_copy()
        bound._measurements = tuple(
            self.measurement(image, *image_kind(image, schema), schema)
            for image in self.image_names
        )
        return bound

    def fit(self, training: Training, upstream: Mapping[str, Fit]) -> list[Offer]:
        inputs = [ImageFeatures.all_of(each, training.patients) for each in self._measurements]
        return [Offer(each, each.features(training.patients)) for each in inputs]


def in_pixels(image: str, schema: Schema) -> bool:
    return any(scan and not scan.inspection.spacing_known for scan in schema.scans[image, "mask"])


def image_kind(image: str, schema: Schema) -> tuple[Modality, int]:
    """The modality and dimensions of an image that some patient has."""
    defined = schema.cohort.spec.images
    if image not in defined:
        raise InputError(f"`cohort.images` has no image '{image}'. {did_you_mean(image, defined)}")
    scan = next(filter(None, schema.scans.get((image, "mask"), ())), None)
    if scan is None:
        raise InputError(f"no patient has a readable image '{image}'.")
    return defined[image].modality, scan.inspection.dimensions
