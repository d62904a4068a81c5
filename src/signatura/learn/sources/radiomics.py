"""Radiomic features of each image's region."""

from dataclasses import replace
from statistics import mode
from typing import Self

from pydantic import PrivateAttr

from signatura.folders import inside
from signatura.learn.sources.images import ImageSource
from signatura.learn.steps import Schema
from signatura.measure.measurement import Measurement
from signatura.measure.radiomic_features import RadiomicFeatures
from signatura.measure.radiomics import RadiomicsSettings
from signatura.measure.radiomics.request import Geometry, Request
from signatura.problems import InputError, listing, locating
from signatura.study.images import Modality


class Radiomics(ImageSource, RadiomicsSettings):
    params: str | None = None
    """A PyRadiomics parameter file, in place of any other setting."""
    _remarks: tuple[str, ...] = PrivateAttr(())

    @property
    def remarks(self) -> tuple[str, ...]:
        return self._remarks

    def bind(self, schema: Schema) -> Self:
        bound = super().bind(schema)
        bound._remarks = tuple(
            f"radiomics of '{image}': {remark}"
            for image in self.image_names
            for remark in self._resolved(image, schema)[1]
        )
        return bound

    def measurement(
        self, image: str, modality: Modality, dimensions: int, schema: Schema
    ) -> Measurement:
        settings = self._resolved(image, schema)[0]
        if settings.dimensions == dimensions:
            return RadiomicFeatures(image=image, settings=settings)
        stated = [scan.inspection.thickness for scan in schema.scans[image, "mask"] if scan]
        return RadiomicFeatures(
            image=image, settings=settings, thickness=mode(filter(None, stated))
        )

    def _resolved(self, image: str, schema: Schema) -> tuple[RadiomicsSettings, tuple[str, ...]]:
        request, spec = self._request(schema), schema.cohort.spec.images[image]
        if (label := request.settings.label) not in (None, spec.label or 1):
            raise InputError(
                f"the settings ask for label {label}. In a study, the image says which "
                f"label is read: add `label: {label}` under cohort.images.{image}.",
                heading="",
                image=image,
            )
        seen = [scan.inspection for scan in schema.scans[image, "mask"] if scan]
        in_pixels = spec.spacing == "pixels"
        found = [
            Geometry(i.dimensions, i.one_slice, i.spacing_known, i.converted, in_pixels)
            for i in seen
        ]
        usual = mode(found)
        with locating(image=image):
            settings, remarks = request.resolved(spec.modality, usual)
        if request.from_file and replace(usual, one_slice=not usual.one_slice) in found:
            remarks += (
                "Some files are 2D pictures and some are volumes of one slice, for which "
                f"PyRadiomics gives other columns. All are measured in {settings.dimensions}D.",
            )
        return settings, remarks

    def _request(self, schema: Schema) -> Request:
        given = self.model_fields_set & set(RadiomicsSettings.model_fields)
        if self.params is None:
            return Request(RadiomicsSettings.model_validate({k: getattr(self, k) for k in given}))
        if given:
            raise InputError(f"`params` gives every setting: move {listing(given)} into that file.")
        return Request.of_file(inside(schema.folder / self.params))

    def describe(self) -> str:
        return f"radiomic features of {listing(self.image_names)}"
