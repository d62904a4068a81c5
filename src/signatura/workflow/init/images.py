"""Pairs the patterns of files into images and their masks, by the words in their names."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from signatura.cohort.cohort import Cohort
from signatura.cohort.images.dicom import dataset
from signatura.cohort.names import any_of, words
from signatura.problems import InputError, listing
from signatura.study.images import PLACEHOLDER
from signatura.study.undecided import MARK
from signatura.workflow.init.file_words import MASKS, is_later, mask_role, mode_of
from signatura.workflow.init.files import DICOM, PICTURE, VOLUME, Pattern, starred
from signatura.workflow.init.masks import match_masks
from signatura.workflow.init.naming import unused
from signatura.workflow.init.vocabulary import SPACING

MODALITIES = {"pet": "pet|pt|suv", "ct": "ct", "mr": "mri?|adc|dwi|flair", "us": "us"}
FILLER = any_of(
    r"images?\w{0,2}|img|scans?|files?|filename|name|paths?|data|case|patient|png|jpe?g|nii|gz|dcm"
)
ASK_MASK = (
    f"{MARK}where are the outlines? Write a pattern such as masks/{{ID}}.png, or draw them on the "
    "app's Outline screen."
)


def propose_images(
    cohort: Cohort, patterns: Sequence[Pattern], recipe: Mapping[str, Any], needed: bool
) -> dict[str, Any]:
    """Proposes the study's images. Those of the `recipe` give their names and their order."""
    plain = [each for each in patterns if not _role(each)]
    plain = [each for each in plain if len(each.files) >= len(set(cohort.patients)) / 2]
    own = {each: _own_words(each, plain, cohort.spec.id) for each in patterns}
    plain.sort(key=lambda each: is_later(" ".join(own[each])))  # The first PET is called `pet`.
    # No words mean grey, as for `P1.png` beside `P1_doppler.png`.
    modes = [mode_of(own[each] or ["grey"]) for each in plain]
    kinds = {each: modality_of(each, cohort.folder) for each in plain}
    masks = match_masks(kinds, {each: role for each in patterns if (role := _role(each))}, own)
    images: dict[str, Any] = {}
    named_modes = {}
    for pattern, mode in zip(plain, modes, strict=True):
        modality = kinds[pattern]
        name = "_".join(own[pattern]) or ("ultrasound" if modality == "us" else "scan")
        name = modality if modality in ("pet", "ct") and modality not in images else name
        if modality == "us" and mode in recipe and 1 == modes.count(mode) < len(plain):
            name = mode
        name = unused(images, name)
        spec = {"modality": modality, "image": pattern.text, "mask": ASK_MASK}
        spec |= {role: _mask_key(role, fitting) for role, fitting in masks[pattern].items()}
        if modality == "us" and mode == "microvascular":
            spec["marks"] = "keep"  # Fine vessels in grey would be taken for callipers.
        images[name] = spec | _spacing(cohort, pattern)
        named_modes[name] = mode if modality == "us" else ""
    if needed:
        wanted = [name for name in recipe if name == "pet"] or ([] if images else list(recipe)[:1])
        for name in set(wanted) - images.keys():
            where = f"{MARK}where are the images? Write a pattern such as scans/{{ID}}.png."
            images[name] = {"modality": recipe[name]["modality"], "image": where, "mask": ASK_MASK}
    if "pet" in images and images.get("ct", {}).get("mask") == ASK_MASK:
        images["ct"]["mask"] = dict(recipe["ct"]["mask"]) if "ct" in recipe else {"from": "pet"}
    if "pet" in recipe:
        images["pet"]["threshold"] = (
            f"{MARK}are the masks rough regions? Then write 40%, or else remove this key."
        )
    listed = sorted(images)
    first = [name for each in recipe for name in listed if each in (name, named_modes.get(name))]
    return {name: images[name] for name in (*first, *listed)}


def _mask_key(role: str, fitting: Sequence[Pattern]) -> str:
    if fitting[1:]:
        texts = listing([each.text for each in fitting])
        return f"{MARK}which files are meant? There are {texts}. A * in a pattern takes several."
    # With a * in its pattern, a patient may lack the file.
    some = role == "exclude" and not fitting[0].text.endswith("}")
    return starred(fitting[0].text) if some else fitting[0].text


def propose_expression(files: Sequence[str], sheet: str) -> dict[str, str]:
    """Proposes the expression keys from the `files` beside the sheet, or the sheet itself."""
    if "series_matrix" in sheet:
        return {"file": sheet}
    annotations = [name for name in files if re.search("annot|^gpl", name, re.IGNORECASE)]
    tables = [name for name in files if name not in annotations]
    tables = [name for name in tables if re.search("expr|matrix|counts|tpm|fpkm", name.lower())]
    question = f"{MARK}which file or folder holds the expression? {listing(tables)}".strip()
    found = {"file": tables[0] if len(tables) == 1 else question}
    return found | ({"annotation": annotations[0]} if len(annotations) == 1 else {})


def _shared_words(pattern: Pattern) -> str:
    """Returns the words in the pattern, and those that the names of all its files share."""
    shared = set.intersection(*(set(words(file).split()) for file in pattern.files))
    return words(" ".join([pattern.text, *sorted(shared)]))


def _role(pattern: Pattern) -> str | None:
    return mask_role(_shared_words(pattern))


def _own_words(pattern: Pattern, images: Sequence[Pattern], key: str) -> list[str]:
    """Returns the words of a pattern that tell its image from the other images."""
    text = PLACEHOLDER.sub(lambda found: " " if found[1] == key else f" {found[1]} ", pattern.text)
    text = re.sub(r"(?i)(?<=reader)[ _-]?[a-z\d](?![^\W_])", "", text)  # `reader2` is not T2's.
    said = re.sub(r"\B(?=masks?\b)", " ", words(text))  # `CDFImask` names its image.
    for named in (FILLER, *MASKS.values()):
        said = named.sub("", said)
    shared = [w for w in said.split() if all(w in words(each.text).split() for each in images)]
    numbers = re.findall(r"\d+", text) * (len(images) > 1)
    return [word for word in said.split() if len(images) == 1 or word not in shared] + numbers


def modality_of(pattern: Pattern, folder: Path) -> str:
    example, said = min(pattern.files), _shared_words(pattern)
    if not (PICTURE.search(example) or VOLUME.search(example)):
        path = folder / example
        with suppress(InputError, ValueError):
            first = (
                min(f for f in path.iterdir() if DICOM.search(f.name)) if path.is_dir() else path
            )
            with dataset.opened(first) as content:
                said = dataset.text(content, "Modality").lower()
    stated = [name for name, spellings in MODALITIES.items() if any_of(spellings).search(said)]
    if len(stated) == 1:
        return stated[0]
    return "us" if PICTURE.search(example) else f"{MARK}is this us, ct, pet or mr?"


def _spacing(cohort: Cohort, pattern: Pattern) -> dict[str, Any]:
    numbers = [name for name, each in cohort.columns.items() if each.kind == "number"]
    columns = [name for name in numbers if SPACING.search(words(name))]
    if not (columns and PICTURE.search(min(pattern.files))):
        return {}
    column = columns[0] if len(columns) == 1 else f"{MARK}which of {listing(columns)}?"
    stated = any_of("mm|cm").search(words(columns[0])) if len(columns) == 1 else None
    unit = stated[0] if stated else f"{MARK}is the pixel size in mm or cm?"
    return {"spacing": {"column": column, "unit": unit}}
