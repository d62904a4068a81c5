"""The settings of an extraction, as a paragraph for a report's Methods."""

from signatura.measure.radiomics.filter_settings import Filter, LaplacianOfGaussian
from signatura.measure.radiomics.names import FAMILY
from signatura.measure.radiomics.settings import RadiomicsSettings
from signatura.measure.scan_format import ScanFormat
from signatura.prose import series


def describe_extraction(image: str, settings: RadiomicsSettings, kind: ScanFormat) -> str:
    """Returns the sentences that say how the features of this image were computed."""
    unit = "mm" if kind.spacing_known else "pixels"
    spacing = " × ".join(f"{each:g}" if each else "unchanged" for each in settings.resample or ())
    steps = [
        "normalised" if settings.normalize else "not normalised",
        f"resampled to {spacing} {unit} ({settings.interpolator})"
        if any(settings.resample or ())
        else "not resampled",
    ]
    bins = f"{settings.bin_count} bins" if settings.bin_count else f"bins of {settings.bin_width:g}"
    if settings.resegment:
        bounds = " to ".join(f"{each:g}" for each in settings.resegment)
        steps.append(f"resegmented ({settings.resegment_mode}, {bounds})")
    if settings.resegment_outliers:
        steps.append(f"cleared of voxels beyond {settings.resegment_outliers:g} SD of the mean")
    regions = ["the mask"] if settings.lesion else []
    regions += [f"a ring of {settings.ring:g} {unit}"] if settings.ring else []
    families = dict.fromkeys(FAMILY[name] for name in settings.features or ())
    filters = series(_image_type(each, unit) for each in settings.filters or ())
    one_slice = ", as a volume of one slice," if kind.dimensions != settings.dimensions else ""
    return (
        f"Radiomic features of {image} were computed in {settings.dimensions}D"
        f"{one_slice} within "
        f"{series(regions)}, by the definitions of "
        f"{'the IBSI' if settings.ibsi else 'PyRadiomics'}. Images were {series(steps)}. "
        f"Grey levels were discretised into {bins}. "
        f"Image types were {filters}; feature classes were {series(families)}."
        + ("" if kind.spacing_known else f" {_in_pixels(settings)}")
    )


def _image_type(chosen: Filter, unit: str) -> str:
    if isinstance(chosen, LaplacianOfGaussian):
        return f"log (sigma {series(f'{each:g}' for each in chosen.sigma)} {unit})"
    return chosen.name


def _in_pixels(settings: RadiomicsSettings) -> str:
    text = "No pixel size was used, so every length and area is in pixels"
    if any(isinstance(each, LaplacianOfGaussian) for each in settings.filters or ()):
        return f"{text}, including the sigma in a feature's name, which is spelt as by PyRadiomics."
    return f"{text}."
