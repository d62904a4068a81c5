"""Reads a PyRadiomics parameter file as our settings."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml

from signatura.cohort.files import decode
from signatura.measure.radiomics.settings import RadiomicsSettings
from signatura.problems import Findings, InputError, Problem, did_you_mean
from signatura.study.file import read_settings_bytes, refuse_excess

_SETTINGS = {
    "binWidth": "bin_width",
    "binCount": "bin_count",
    "label": "label",
    "normalize": "normalize",
    "normalizeScale": "normalize_scale",
    "removeOutliers": "remove_outliers",
    "resampledPixelSpacing": "resample",
    "interpolator": "interpolator",
    "preCrop": "pre_crop",
    "padDistance": "pad_distance",
    "resegmentRange": "resegment",
    "resegmentMode": "resegment_mode",
    "resegmentShape": "resegment_shape",
    "force2D": "force_2d",
    "force2Ddimension": "force_2d_axis",
    "distances": "distances",
    "weightingNorm": "weighting",
    "gldm_a": "dependence_tolerance",
    "voxelArrayShift": "intensity_shift",
    "minimumROISize": "min_voxels",
    "minimumROIDimensions": "min_dimensions",
}
_FILTERS: dict[str, tuple[str, dict[str, str]]] = {
    "Original": ("original", {}),
    "LoG": ("log", {"sigma": "sigma"}),
    "Wavelet": ("wavelet", {key: key for key in ("wavelet", "level", "start_level")}),
    **{name: (name.lower(), {}) for name in ("Square", "SquareRoot", "Logarithm", "Exponential")},
    "Gradient": ("gradient", {"gradientUseSpacing": "use_spacing"}),
    "LBP2D": (
        "lbp_2d",
        {"lbp2DRadius": "radius", "lbp2DSamples": "samples", "lbp2DMethod": "method"},
    ),
    "LBP3D": (
        "lbp_3d",
        {
            "lbp3DLevels": "levels",
            "lbp3DIcosphereRadius": "radius",
            "lbp3DIcosphereSubdivision": "subdivision",
        },
    ),
}
_FILTER_OPTIONS = {theirs: ours for _, keys in _FILTERS.values() for theirs, ours in keys.items()}
_INTERPOLATORS = {
    **dict.fromkeys(("sitkNearestNeighbor", "1"), "nearest"),
    **dict.fromkeys(("sitkLinear", "2"), "linear"),
    **dict.fromkeys(("sitkBSpline", "3"), "bspline"),
}
_ONLY_VALUE = {"symmetricalGLCM": True, "label_channel": 0}
# These change no feature's value: masks are always aligned by physical position.
_WITHOUT_EFFECT = ("additionalInfo", "correctMask", "geometryTolerance")
_KNOWN = (*_SETTINGS, *_FILTER_OPTIONS, *_ONLY_VALUE, *_WITHOUT_EFFECT)
_SECTION_OF = {"features": "featureClass", "filters": "imageType"}
_SECTIONS = ("setting", "imageType", "featureClass", "voxelSetting")
_VOXEL_SETTINGS = ("kernelRadius", "maskedKernel", "initValue", "voxelBatch")
_PYRADIOMICS_KEYS = {ours: key for key, ours in _SETTINGS.items()} | {
    name: image_type for image_type, (name, _) in _FILTERS.items()
}


def read_parameter_file(path: Path | str) -> RadiomicsSettings:
    """Reads a PyRadiomics parameter file.

    Args:
        path: The file, in YAML or JSON.

    Returns:
        Its settings, with PyRadiomics' defaults for all that it omits. Call `resolved` on them
        before measuring.

    Raises:
        InputError: If the file cannot be read, or has an unknown or unsupported setting.

    Example:
        >>> import pathlib, tempfile
        >>> from signatura.measure.radiomics import read_parameter_file
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     path = pathlib.Path(folder, "params.yaml")
        ...     _ = path.write_text("setting: {binWidth: 10}")
        ...     read_parameter_file(path).bin_width
        10.0
    """
    return read_with_remarks(Path(path))[0]


def read_with_remarks(path: Path) -> tuple[RadiomicsSettings, tuple[str, ...]]:
    """Returns the file's settings, and a sentence for each entry that has no effect."""
    try:
        # JSON may be indented with tabs, which YAML forbids.
        text = decode("this", read_settings_bytes(path))[0].expandtabs()
        refuse_excess(text)
        _refuse_repeated_keys(yaml.compose(text, yaml.SafeLoader))
        content = _mapping(yaml.safe_load(text), "the file")
        settings = _translated(content)
        return settings, tuple(f"{what} has no effect: {why}." for what, why in _unused(content))
    except (OSError, yaml.YAMLError) as error:
        raise InputError(f"{path}: this parameter file cannot be read. {error}") from None
    except InputError as error:
        raise InputError(*error.problems, file=str(path)) from None


def with_pyradiomics_keys(message: str) -> str:
    """Replaces each `key` in a message by PyRadiomics' name for it."""
    return re.sub(r"(?<=`)\w+(?=`)", lambda key: _PYRADIOMICS_KEYS.get(key[0], key[0]), message)


def _refuse_repeated_keys(node: yaml.Node | None) -> None:
    if isinstance(node, yaml.MappingNode):
        seen = []
        for key, value in node.value:
            if key.value in seen:
                line = key.start_mark.line + 1
                raise InputError(f"line {line}: '{key.value}' is given twice. Remove one.")
            seen.append(key.value)
            _refuse_repeated_keys(value)


def _unused(content: dict[str, Any]) -> Iterator[tuple[str, str]]:
    shared = _mapping(content.get("setting"), "setting")
    stated = {key for key, value in shared.items() if value is not None}
    types = _mapping(content.get("imageType"), "imageType")
    owns = [_mapping(own, image_type) for image_type, own in types.items()]
    if any("binWidth" in own and (shared | own).get("binCount") for own in (shared, *owns)):
        yield "`binWidth`", "`binCount` takes its place"
    if "resampledPixelSpacing" in stated and shared.get("interpolator", "") is None:
        yield "`resampledPixelSpacing`", "`interpolator` is empty"
    if "LoG" in types and not (shared | _mapping(types["LoG"], "LoG")).get("sigma"):
        yield "`LoG`", "it has no `sigma`"
    for image_type, (_, keys) in _FILTERS.items():
        if image_type not in types:
            why = f"`{image_type}` is not under `imageType`"
            yield from ((f"`{key}`", why) for key in keys if key in stated)
    if shared.get("additionalInfo"):
        yield "`additionalInfo`", "there are no `diagnostics_` columns"
    if "geometryTolerance" in stated:
        yield "`geometryTolerance`", "a mask is always aligned by its physical position"
    if content.get("voxelSetting"):
        yield "`voxelSetting`", "it is for maps, and a whole region is measured"


def _translated(content: dict[str, Any]) -> RadiomicsSettings:
    findings = Findings()
    for section in content:
        if section not in _SECTIONS:
            findings.error(f"unknown section '{section}'. {did_you_mean(section, _SECTIONS)}")
    for key in _mapping(content.get("voxelSetting"), "voxelSetting"):
        if key not in _VOXEL_SETTINGS:
            hint = "Move it under setting." if key in _KNOWN else did_you_mean(key, _VOXEL_SETTINGS)
            findings.error(f"voxelSetting: unknown setting '{key}'. {hint}")
    shared = _mapping(content.get("setting"), "setting")
    ours = {"label": 1, "normalize": False, "resample": False, **_settings(shared, findings)}
    image_types = _mapping(content.get("imageType"), "imageType") or {"Original": None}
    ours["filters"] = []
    for image_type, own in image_types.items():
        with findings.collecting("imageType"):
            chosen = _filter(image_type, _mapping(own, image_type), shared)
            if image_type != "LoG" or chosen.get("sigma"):  # PyRadiomics has no default sigma
                ours["filters"].append(chosen)
    features = []
    classes = _mapping(content.get("featureClass"), "featureClass")
    # Wherever they stand, PyRadiomics gives the 3D shape before the 2D one.
    for family, names in sorted(classes.items(), key=lambda each: each[0] != "shape"):
        listed = names if isinstance(names, list) else [names]
        features += [f"{family}_{name}" for name in listed] if names else [family]
    try:
        settings = RadiomicsSettings.parse(ours | {"features": features or None})
    except InputError as error:
        raise InputError(*findings.errors, *map(_placed_in_file, error.problems)) from None
    findings.raise_errors()
    return settings


def _settings(shared: dict[str, Any], findings: Findings) -> dict[str, Any]:
    ours: dict[str, Any] = {"bin_width": 25}
    for key, value in shared.items():
        if key not in _KNOWN:
            findings.error(f"unknown setting '{key}'. {did_you_mean(key, _KNOWN)}")
        elif value is None:
            continue
        elif value != _ONLY_VALUE.get(key, value):
            findings.error(f"{key}: {value} is not supported. Remove it.")
        elif key == "interpolator":
            if str(value) in _INTERPOLATORS:
                ours[key] = _INTERPOLATORS[str(value)]
            else:
                findings.error(
                    f"interpolator: {value} is not supported. "
                    "Use sitkBSpline, sitkLinear or sitkNearestNeighbor."
                )
        elif key == "minimumROISize" and isinstance(value, int):
            ours["min_voxels"] = max(value + 1, 3)
        elif key in _SETTINGS:
            ours[_SETTINGS[key]] = "equal" if value == "no_weighting" else value
    if "bin_count" in ours:
        del ours["bin_width"]
    if isinstance(ours.get("resample"), list) and not any(ours["resample"]):
        ours["pre_crop"] = True  # as PyRadiomics does when the spacing stays
    if "interpolator" in shared and shared["interpolator"] is None:
        ours["resample"] = False
    return ours


def _filter(image_type: str, own: dict[str, Any], shared: dict[str, Any]) -> dict[str, Any]:
    if image_type not in _FILTERS:
        raise InputError(f"unknown type '{image_type}'. {did_you_mean(image_type, _FILTERS)}")
    name, keys = _FILTERS[image_type]
    allowed = (*keys, "binWidth", "binCount")
    if refused := [key for key in own if key not in allowed and own[key] != shared.get(key)]:
        raise InputError(
            *(f"{image_type}: {key} is not supported for one image type alone. "
              f"{'Move it under setting.' if key in _KNOWN else did_you_mean(key, allowed)}"
              for key in refused)
        )  # fmt: skip
    merged = shared | own
    options = {ours: merged[key] for key, ours in keys.items() if merged.get(key) is not None}
    if "binWidth" in own or "binCount" in own:
        count = merged.get("binCount")
        options |= {"bin_count": count} if count else {"bin_width": merged.get("binWidth", 25)}
    return {"name": name, **options}


def _mapping(given: object, place: str) -> dict[str, Any]:
    if not isinstance(given, Mapping | None):
        raise InputError(f"{place} should hold `name: value` lines, not {given!r:.60}.")
    return {str(key): value for key, value in (given or {}).items()}


def _placed_in_file(problem: Problem) -> str:
    """Restates a problem with our settings, so that it names the file's own key."""
    theirs = _PYRADIOMICS_KEYS | _SECTION_OF
    match problem.place:
        case ("filters", _, kind, key, *_):
            image_type, keys = next((t, k) for t, (name, k) in _FILTERS.items() if name == kind)
            theirs |= {ours: name for name, ours in keys.items()}
            return f"{image_type}: {theirs.get(key, key)}: {problem.cause}"
        case (key, *_) if key in theirs:
            return f"{theirs[key]}: {problem.cause}"
    return problem
