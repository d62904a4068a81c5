"""Radiomics from arrays, with PyRadiomics' names and values or those of the IBSI standard."""

from signatura.measure.radiomics.extract import (
    Extraction,
    extract_features,
    feature_names,
    grey_levels,
)
from signatura.measure.radiomics.maps import feature_maps
from signatura.measure.radiomics.parameter_file import read_parameter_file
from signatura.measure.radiomics.settings import RadiomicsSettings

__all__ = [
    "Extraction",
    "RadiomicsSettings",
    "extract_features",
    "feature_maps",
    "feature_names",
    "grey_levels",
    "read_parameter_file",
]
