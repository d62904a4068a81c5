"""Infers each picture's class, patient and masks from the paths in class folders."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from statistics import median

from signatura.cohort.names import any_of, words
from signatura.text import normalise
from signatura.workflow.init.file_words import MASKS, mask_role
from signatura.workflow.init.vocabulary import DIAGNOSIS_TEXT, MOST_CLASSES, RESPONSE_TEXT

SUFFIX = re.compile(r"(\.nii)?\.\w+$", re.IGNORECASE)
PICTURES = re.compile(r"images?|imgs?|pictures?|scans?|originals?|raw|frames?|bilder|图[像片]|原图")
SPLIT = re.compile(
    r"((in|ex)ternal ?)?(train|test|val|valid|validation)(ing)?( ?(set|data|cohort))?"
    r"|([内外]部)?(训练|测试|验证)集?"
)
SITE = re.compile(r"hospital|cent(re|er)|site|clinic|klinik|scanner|(in|ex)ternal|医院|中心")
VIEW = any_of(
    r"b ?mode|b?us|gr[ae]y\w*|doppler|cdfi|ceus|swe|elasto\w*|long\w*|trans(v\w*)?|sag\w*"
    r"|ax(ial)?|pre|post|before|after|ct|pet|dwi|adc|arterial|venous"
    r"|\w*(灰阶|多普勒|弹性|造影|[横纵]切)\w*"
)
_TOKEN = re.compile(r"\d+|[^\W\d_]+")


@dataclass
class Picture:
    path: str
    """The path from the folder that the user gave."""
    outlines: dict[str, list[str]] = field(default_factory=dict)
    """The paths of its masks, keyed as in a study (`mask`, `second_mask`, ...)."""

    @property
    def stem(self) -> str:
        return SUFFIX.sub("", self.path.rpartition("/")[2])

    @property
    def split(self) -> str:
        return next((each for each in _folders(self.path) if SPLIT.fullmatch(words(each))), "")

    @property
    def groups(self) -> list[str]:
        """Its folders, without those that name a split such as `train`."""
        return [each for each in _folders(self.path) if not SPLIT.fullmatch(words(each))]


def pair(paths: Sequence[str]) -> tuple[list[Picture], list[str]]:
    """Returns the pictures with their masks, and the masks that match no single picture."""
    roles = {path: _role(path) for path in paths}
    pictures = [Picture(path) for path in paths if not roles[path]]
    masks = {path: role for path, role in roles.items() if role}
    # `bus_07` has the mask `mask_07`: a word that all pictures have tells none from another.
    tokens = [_tokens(picture.stem) for picture in pictures]
    shared = set.intersection(*map(set, tokens)) if tokens else set()
    shared = set(filter(str.isalpha, shared))
    named: dict[tuple[str, ...], list[Picture]] = {}
    for picture, own in zip(pictures, tokens, strict=True):
        named.setdefault(_key(own, shared), []).append(picture)
    strays = []
    for path, role in masks.items():
        own, place = _tokens(Picture(path).stem), set(map(normalise, _folders(path)))
        # `07_mask_2` and `07_tumour` are of `07`, but `07_2` is another picture's.
        cuts = [len(own), *(at for at in reversed(range(len(own))) if own[at].isalpha())]
        owners = (
            [
                picture
                for picture in named.get(_key(own[:at], shared), ())
                if place <= set(map(normalise, _folders(picture.path)))
            ]
            for at in cuts
        )
        if len(found := next(filter(None, owners), [])) == 1:
            found[0].outlines.setdefault(role, []).append(path)
        else:
            strays.append(path)
    return pictures, strays


def class_level(pictures: Sequence[Picture]) -> int | None:
    """Returns the index in the pictures' `groups` that holds the class, or None."""
    levels = [count_at(pictures, at) for at in range(max(len(each.groups) for each in pictures))]
    fitting = [
        at
        for at, counts in enumerate(levels)
        if 2 <= len(counts) <= MOST_CLASSES
        and 2 * counts.total() > len(pictures)
        and median(counts.values()) >= 2
    ]

    def preference(at: int) -> tuple[bool, bool, int]:
        """Prefers names of diagnoses, then names that are no site or view, then fewer folders."""
        said = list(map(words, levels[at]))
        verdicts = any(DIAGNOSIS_TEXT.search(each) or RESPONSE_TEXT.search(each) for each in said)
        others = any(SITE.search(each) or VIEW.search(each) for each in said)
        return verdicts, not others, -len(said)

    return max(reversed(fitting), key=preference, default=None)


def count_at(pictures: Sequence[Picture], level: int) -> Counter[str]:
    return Counter(name for each in pictures for name in each.groups[level : level + 1])


def patients_in_names(stems: Sequence[str]) -> list[str] | None:
    """Returns each picture's patient (`P07` for `P07_long`), or None if each has its own."""
    for cut in (r"(?<=[\d)])[^\d)].*$", r"[ _.-]*\(?\d+\)?$", r"[ _.-]+[^ _.-]+$"):
        owners = [re.sub(cut, "", stem) or stem for stem in stems]
        groups = len(set(map(normalise, owners)))
        # Fewer groups are classes, years or scanners.
        if max(MOST_CLASSES // 2, len(stems) / 100) <= groups < len(set(map(normalise, stems))):
            return owners
    return None


def _role(path: str) -> str | None:
    """Returns a mask's key, or None for a picture. `second` alone does not make a mask."""
    said = words(path)
    if not any(MASKS[role].search(said) for role in ("mask", "exclude")):
        return None
    return mask_role(said)


def _is_filler(word: str) -> bool:
    return bool(PICTURES.fullmatch(word) or any(each.fullmatch(word) for each in MASKS.values()))


def _folders(path: str) -> list[str]:
    """Returns a path's folders without words such as `masks`: `benign_masks` gives `benign`."""
    bare = (
        re.sub(r"[^\W\d_]+", lambda word: "" if _is_filler(words(word[0])) else word[0], folder)
        for folder in path.split("/")[:-1]
    )
    return [name for folder in bare if (name := folder.strip(" _-."))]


def _tokens(stem: str) -> list[str]:
    return _TOKEN.findall(normalise(stem))


def _key(tokens: Sequence[str], shared: Collection[str]) -> tuple[str, ...]:
    return tuple(each for each in tokens if each not in shared and not _is_filler(each))
