"""Tells which masks belong to which image, by the words that set their files apart."""

from collections.abc import Mapping, Sequence

from signatura.workflow.init.file_words import LESION, MASKS, MODES, mode_of
from signatura.workflow.init.files import Pattern


def match_masks(
    modalities: Mapping[Pattern, str],
    roles: Mapping[Pattern, str],
    own_words: Mapping[Pattern, Sequence[str]],
) -> dict[Pattern, dict[str, list[Pattern]]]:
    """Returns each image's mask for each role, or several if their names leave that open."""
    # With its mode, `Doppler_mask` belongs to `CDFI`.
    said = {each: {*own, mode_of(own)} - {""} for each, own in own_words.items()}
    of_images = [said[image] for image in modalities]
    common = set.intersection(*of_images) if of_images else set()
    said = {each: own - common for each, own in said.items()}
    found: dict[Pattern, dict[str, list[Pattern]]] = {image: {} for image in modalities}
    for role in MASKS:
        masks = [mask for mask in roles if roles[mask] == role]
        for image, own in _matches(modalities, masks, said).items():
            found[image][role] = own
    return found


def _matches(
    modalities: Mapping[Pattern, str], masks: Sequence[Pattern], said: Mapping[Pattern, set[str]]
) -> dict[Pattern, list[Pattern]]:
    images = [said[image] for image in modalities]
    telling = set().union(*images)
    # Any further word may name another structure, as in `PET_liver_roi`.
    plain = [mask for mask in masks if all(map(_is_plain, said[mask] - telling))]
    general = [mask for mask in masks if not said[mask] & telling]
    named = {
        image: [mask for mask in masks if _names(said[mask] & telling, said[image], images)]
        for image in modalities
    }
    # A CT takes its masks from the PET.
    sharing = [image for image, kind in modalities.items() if kind != "ct" or len(images) == 1]
    if any(mask in plain for own in named.values() for mask in own):
        # Where images have masks of their own, one mask is not for several.
        general = [mask for mask in general if mask in plain]
        rest = [image for image in sharing if not named[image]]
        sharing = [image for image in rest if not (rest[1:] and said[image])]
    found = {}
    for image, own in named.items():
        fitting = own + general if image in sharing else own
        sure = sorted((m for m in fitting if m in plain), key=lambda m: -len(said[m] & said[image]))
        found[image] = sure[:1] or fitting
    return {image: own for image, own in found.items() if own}


def _is_plain(word: str) -> bool:
    return bool(word.isdecimal() or LESION.search(word) or word in MODES or mode_of([word]))


def _names(mask: set[str], image: set[str], images: Sequence[set[str]]) -> bool:
    """A part of an image's name is enough, unless it is another's whole name, as `Doppler` is."""
    return bool(mask) and (mask == image or (mask < image and mask not in images))
