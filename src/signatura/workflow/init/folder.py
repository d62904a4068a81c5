"""Drafts a sheet, and the images of a study, from class folders of pictures."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

import pandas as pd
from PIL import Image

from signatura.cohort.names import words
from signatura.folders import inside
from signatura.problems import InputError
from signatura.study.undecided import MARK
from signatura.text import is_missing, meaning, natural_order, normalise
from signatura.workflow.init.files import (
    PICTURE,
    VOLUME,
    files_under,
    is_labelme,
    path_from,
)
from signatura.workflow.init.locating import image_keys
from signatura.workflow.init.pictures import (
    SITE,
    VIEW,
    Picture,
    class_level,
    count_at,
    pair,
    patients_in_names,
)

MOST_PICTURES = 20_000
"""The most files that are accepted, counting pictures and masks."""
MOST_VIEWS = 6


@dataclass
class Drafted:
    sheet: pd.DataFrame
    cohort: dict[str, Any]
    """The keys of the study's `cohort` that follow from the folders."""
    unused: list[str] = field(default_factory=list)
    """The pictures outside the class folders, and the masks that match no picture."""

    @property
    def validation(self) -> dict[str, Any] | None:
        """The study's `validation` keys, if the folders hold a test set."""
        sets = set(self.sheet.get("Set", ()))
        tests = sorted(name for name in sets if re.search("test|测试", words(name)))
        held_out = tests or sorted(name for name in sets if re.search("val|验证", words(name)))
        return {"column": "Set", "test": held_out} if 0 < len(held_out) < len(sets) else None


def draft_from(folder: Path, origin: Path) -> Drafted:
    """Drafts a sheet and cohort from `folder`, with paths that start at the folder `origin`."""
    files = _files(folder)
    pictures, unused = pair(files)
    level = class_level(pictures) if pictures else None
    if level is None:
        raise InputError(
            f"{folder} has no folders of pictures that could be classes, such as benign and "
            "malignant. Give the folder that holds those, or give a sheet."
        )
    unused += [each.path for each in pictures if len(each.groups) <= level]
    pictures = [each for each in pictures if len(each.groups) > level]
    start = path_from(origin, folder.resolve() / "x").removesuffix("x")
    table = _describe(pictures, level)
    sheet, views = _by_views(table, pictures) or _by_pictures(table, pictures)
    cohort: dict[str, Any] = {"patient": _patient(sheet), "keep": _keep(table, pictures, folder)}
    cohort["centre"] = "Centre" if "Centre" in sheet else None
    cohort["images"] = {}
    for view, own in views.items():
        by_case = dict(zip(sheet["Case"], own, strict=True))
        spec, columns = image_keys(view, by_case, files, start, origin)
        default = "ultrasound" if spec["modality"] == "us" else "scan"
        cohort["images"][view or default] = spec
        sheet = sheet.assign(**columns)
    return Drafted(sheet, cohort, unused)


def free_name(folder: Path) -> Path:
    """Returns a path for the sheet that does not exist yet: `cases.csv`, `cases-2.csv`, ..."""
    names = (folder / (f"cases-{n}.csv" if n > 1 else "cases.csv") for n in count(1))
    return next(name for name in names if not (name.exists() or name.is_symlink()))


def _files(folder: Path) -> list[str]:
    found = files_under(folder.resolve(), folder)
    found = [f for f in found if PICTURE.search(f) or VOLUME.search(f) or is_labelme(folder / f)]
    if len(found) > MOST_PICTURES:
        raise InputError(
            f"{folder} holds over {MOST_PICTURES:,} pictures and masks. Give a folder with fewer, "
            "or give a sheet."
        )
    return sorted(found, key=natural_order)


def _describe(pictures: Sequence[Picture], level: int) -> pd.DataFrame:
    """A row for each picture, with what its folders and its name say."""
    table = pd.DataFrame({"Class": [each.groups[level] for each in pictures]})
    # `Benign` under `train` is `benign` under `test`.
    table["Class"] = table["Class"].groupby(table["Class"].map(normalise)).transform("first")
    if len(sets := {each.split for each in pictures}) > 1 and all(sets):
        table["Set"] = [each.split for each in pictures]
    owners, stems = None, [each.stem for each in pictures]
    for at in range(max(len(each.groups) for each in pictures)):
        names = ["".join(each.groups[at : at + 1]) for each in pictures]
        folders = set(zip(table["Class"], names, strict=True))
        if at == level or len(counts := count_at(pictures, at)) < 2:
            continue
        if all(names) and all(SITE.search(words(name)) for name in counts):
            table["Centre"] = names
        elif all(VIEW.search(words(name)) for name in names):
            table["View"] = names
        elif owners is None and len(folders) >= 6 and len(counts) > MOST_VIEWS / 2:
            owners = [name or each.stem for name, each in zip(names, pictures, strict=True)]
        else:
            table[f"Folder {at + 1}"] = names
    owners = owners or patients_in_names(stems)
    if owners := owners or (stems if "View" in table else None):
        table["Patient"] = _apart(owners, table["Class"].tolist())
    return table


def _apart(names: Sequence[str], classes: Sequence[str]) -> list[str]:
    """Prefixes the patients' names with their class, if each class reuses the same names."""
    within = {each: set[str]() for each in classes}
    for name, each in zip(names, classes, strict=True):
        within[each].add(normalise(name))
    smallest = min(within.values(), key=len)
    uses = Counter(name for own in within.values() for name in own)
    if sum(uses[name] > 1 for name in smallest) <= 0.8 * len(smallest):
        return list(names)
    return [f"{each} {name}" for name, each in zip(names, classes, strict=True)]


def _by_views(
    table: pd.DataFrame, pictures: Sequence[Picture]
) -> tuple[pd.DataFrame, dict[str, list[Picture]]] | None:
    """A row for each patient, if all have the same few pictures, such as `long` and `trans`."""
    if "Patient" not in table:
        return None
    views: dict[str, list[Picture]] = {}
    patients: dict[str, list[str]] = {}
    folders = table.get("View", [""] * len(table))
    for picture, patient, folder in zip(pictures, table["Patient"], folders, strict=True):
        own, said = words(patient).split(), words(f"{folder} {picture.stem}").split()
        view = "_".join(word for word in dict.fromkeys(said) if word not in own)
        views.setdefault(view, []).append(picture)
        patients.setdefault(view, []).append(patient)
    sheet = table.drop(columns="View", errors="ignore").drop_duplicates()
    sheet = sheet.rename(columns={"Patient": "Case"})
    cases = sheet["Case"].tolist()
    complete = all(own == cases for own in patients.values()) and len(set(cases)) == len(cases)
    if not complete or len(views) > MOST_VIEWS or not _are_ids(cases):
        return None
    sheet = sheet[["Case", *sheet.columns.drop("Case")]].reset_index(drop=True)
    return sheet, views if len(views) > 1 else {"": list(pictures)}


def _by_pictures(
    table: pd.DataFrame, pictures: Sequence[Picture]
) -> tuple[pd.DataFrame, dict[str, list[Picture]]]:
    stems = [each.stem for each in pictures]
    if _are_ids(stems):
        return table.assign(Case=stems)[["Case", *table]], {"": list(pictures)}
    if "Patient" not in table:
        # The same name elsewhere is the same patient, unless each folder counts from 1.
        places = ["/".join([each.split, *each.groups]).strip("/") for each in pictures]
        if len(set(owners := _apart(stems, places))) < len(owners):
            table = table.assign(Patient=owners)
    cases = [f"C{number:0{len(str(len(stems)))}}" for number in range(1, len(stems) + 1)]
    return table.assign(Case=cases)[["Case", *table]], {"": list(pictures)}


def _are_ids(names: Sequence[str]) -> bool:
    """Whether the names can be IDs: all differ, and none looks missing or like a formula."""
    odd = any(is_missing(name) or name != name.strip() or name[0] in "=+-@" for name in names)
    return not odd and len(set(map(meaning, names))) == len(names)


def _patient(sheet: pd.DataFrame) -> str | None:
    if "Patient" not in sheet:
        return None
    by_patient = sheet.groupby(sheet["Patient"].map(normalise))
    if mixed := int((by_patient["Class"].nunique() > 1).sum()):
        return (
            f"{MARK}{mixed} of the names in the sheet's column Patient are in several classes, "
            "and a patient has one outcome. Give different patients different names there, or "
            "remove the rows that do not count. Then write Patient."
        )
    return "Patient"


def _keep(table: pd.DataFrame, pictures: Sequence[Picture], folder: Path) -> dict[str, Any]:
    """Returns a `keep` rule that leaves out any class with only empty masks, such as `normal`."""
    outlined: set[str] = set()
    for picture, name in zip(pictures, table["Class"], strict=True):
        masks = picture.outlines.get("mask", ())
        if name not in outlined and not all(_is_blank(folder / mask) for mask in masks):
            outlined.add(name)
    empty = sorted(set(table["Class"]) - outlined)
    return {"Class": {"except": empty}} if empty and len(outlined) > 1 else {}


def _is_blank(mask: Path) -> bool:
    with suppress(OSError, Image.DecompressionBombError), Image.open(inside(mask)) as picture:
        return picture.convert("RGB").getbbox() is None
    return False  # `check` reads the other formats, and words what is wrong with a file.
