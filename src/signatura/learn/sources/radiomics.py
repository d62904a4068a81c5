"""Radiomic features of each image's region."""

from signatura.folders import inside
from signatura.learn.sources.images import ImageSource
from signatura.learn.steps import Scene
from signatura.measure.measurement import Measurement
from signatura.measure.radiomic_features import RadiomicFeatures
from signatura.measure.radiomics import RadiomicsSettings, read_parameter_file
from signatura.problems import InputError, listing
from signatura.study.images import Modality


class Radiomics(ImageSource, RadiomicsSettings):
    params: str | None = None
    """A PyRadiomics parameter file, in place of any other setting."""

    def measurement(
        self, image: str, modality: Modality, dimensions: int, scene: Scene
    ) -> Measurement:
        given = self.model_fields_set & set(RadiomicsSettings.model_fields)
        if self.params is None:
            settings = RadiomicsSettings.model_validate({key: getattr(self, key) for key in given})
        elif given:
            raise InputError(f"`params` gives every setting: move {listing(given)} into that file.")
        else:
            settings = read_parameter_file(inside(scene.folder / self.params))
        if settings.label not in (None, scene.cohort.spec.images[image].label or 1):
            raise InputError(
                f"the settings ask for label {settings.label}. In a study, the image says which "
                f"label is read: add `label: {settings.label}` under cohort.images.{image}."
            )
        return RadiomicFeatures(image=image, settings=settings.resolved(modality, dimensions))

    def describe(self) -> str:
        return f"radiomic features of {listing(self.image_names)}"
