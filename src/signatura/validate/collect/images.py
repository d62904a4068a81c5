"""Says, for the Methods, how a cohort's images were outlined, cleaned and measured."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

from signatura.measure.blocks import ImageBlock
from signatura.measure.blocks.images import ImageFormat
from signatura.measure.dataset import Dataset
from signatura.measure.needs import Needs
from signatura.measure.radiomic_features import RadiomicFeatures
from signatura.measure.radiomics.description import describe_extraction, standard_of
from signatura.prose import series
from signatura.study.images import ImageSpec
from signatura.validate.collect.masks import (
    PatientScans,
    describe_masks,
    describe_other_readers,
    outlined_images,
    scans_of,
)

Item = TypeVar("Item")


def describe_images(
    specs: Mapping[str, ImageSpec], needs: Needs, datasets: Sequence[Dataset]
) -> Iterator[str]:
    """Yields sentences on the masks and marks of the images that are needed, in these datasets."""
    measured = [name for name in needs[ImageBlock] if name in specs]
    scans = {name: scans_of(datasets, name) for name in measured}
    outlined = outlined_images(specs, measured)

    def masks(name: str, called: str) -> str:
        own = [scan for _, scan in scans[outlined.get(name, name)] if scan]
        # A sentence with counts is of one image, and is shared with no other.
        has_counts = any(scan.origin or scan.outlined.corrected for scan in own)
        return describe_masks(name if has_counts else called, specs[name], own)

    yield from _said_once(dict.fromkeys([*outlined, *measured]), masks)
    yield from describe_other_readers(outlined, datasets)
    for name in measured:
        yield from _united_lesions(specs[name], needs, name)
        yield from _absences(scans[name], name)
    searched = {name: found for name in measured if (found := _marked(specs[name], scans[name]))}
    if found_in := series(f"{counted} of the image {name}" for name, counted in searched.items()):
        yield (
            "An automatic search found callipers, measuring lines or text in or near the lesion "
            f"in {found_in}."
        )
    yield from _said_once(searched, lambda name, called: _removal(specs[name], needs, name, called))


def describe_radiomics(needs: Mapping[str, Needs], stored: ImageFormat | None) -> Iterator[str]:
    """Yields a paragraph on each extraction. `needs` has those of each signature, by its label."""
    if not stored:
        return
    extractions = _extractions(Needs.of_all(needs.values()))
    by_image = Counter(each.image for each in extractions)

    def paragraph(each: RadiomicFeatures, called: str) -> str:
        text = describe_extraction(called, each.settings, stored.images[each.image])
        users = series(f"“{label}”" for label, own in needs.items() if each in own.measurements)
        return f"{text} These settings were for {users}." if by_image[each.image] > 1 else text

    yield from _said_once(extractions, paragraph, lambda each: each.image)


def _said_once(
    items: Iterable[Item], say: Callable[[Item, str], str], image: Callable[[Item], str] = str
) -> Iterator[str]:
    """Yields one text for all the items whose texts differ only in the name of their image."""
    alike = defaultdict(list)
    for each in items:
        alike[say(each, "")].append(each)
    return (say(group[0], series(map(image, group))) for group in alike.values())


def radiomic_standards(needs: Needs) -> tuple[str, ...]:
    return tuple(dict.fromkeys(standard_of(each.settings) for each in _extractions(needs)))


def _extractions(needs: Needs) -> list[RadiomicFeatures]:
    return [each for each in needs.measurements if isinstance(each, RadiomicFeatures)]


def _united_lesions(spec: ImageSpec, needs: Needs, image: str) -> Iterator[str]:
    """Yields a sentence if some features took the whole of a mask whose largest lesion counts."""
    own = (each for each in needs.nested_measurements if image in each.images)
    unites = any(each.unites_lesions for each in own)
    if unites and spec.lesions_measured(spec.modality) == "largest":
        yield f"A PyRadiomics parameter file measured all lesions of {image} as one region."


def _absences(scans: PatientScans, image: str) -> Iterator[str]:
    """Yields sentences that count the patients who lack an image, or have no lesion in it."""
    total = len({patient for patient, _ in scans})
    if lacking := len({patient for patient, scan in scans if not scan}):
        yield f"Of {total} patients, {lacking} lacked the image {image}."
    if gone := len({patient for patient, scan in scans if scan and not scan.inspection.voxels}):
        yield f"Of {total} patients, {gone} had no lesion in {image}."


def _marked(spec: ImageSpec, scans: PatientScans) -> str:
    """Returns how many pictures had marks, or "" if this is no image that is searched for them."""
    pictures = [each.inspection for _, each in scans if each and each.inspection.dimensions == 2]
    if spec.modality != "us" or spec.values != "grey" or spec.mask is None or not pictures:
        return ""
    return f"{sum(each.marked for each in pictures) or 'none'} of the {len(pictures)} pictures"


def _removal(spec: ImageSpec, needs: Needs, image: str, called: str) -> str:
    if not spec.removes_marks(spec.modality):
        return f"Any such marks were left in the pictures of {called}."
    own = (each for each in needs.nested_measurements if image in each.images)
    kept = any(each.keeps_marks for each in own)
    exception = ", except those of a PyRadiomics parameter file" if kept else ""
    return (
        f"Any such marks were removed from {called} by biharmonic inpainting before all "
        f"measurements{exception}."
    )
