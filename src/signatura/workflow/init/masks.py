"""Tells which masks belong to which image, by the words that set their files apart."""

from collections.abc import Mapping, Sequence

from signatura.workflow.init.files import Pattern
from signatura.workflow.init.vocabulary import MASKS, mode_of


def match_masks(
    modalities: Mapping[Pattern, str],
    roles: Mapping[Pattern, str],
    own_words: Mapping[Pattern, Sequence[str]],
) -> dict[Pattern, dict[str, Pattern]]:
    """Returns each image's masks by their roles. An image gets none where that is in doubt."""
    # With its mode, `Doppler_mask` belongs to `CDFI`.
    said = {each: {*own, mode_of(own)} - {""} for each, own in own_words.items()}
    found: dict[Pattern, dict[str, Pattern]] = {image: {} for image in modalities}
    for role in sorted(MASKS, key=lambda role: role != "mask"):
        masks = [mask for mask in roles if roles[mask] == role]
        for image, mask in _matches(modalities, masks, said).items():
            found[image][role] = mask
    return found


def _matches(
    modalities: Mapping[Pattern, str], masks: Sequence[Pattern], said: Mapping[Pattern, set[str]]
) -> dict[Pattern, Pattern]:
    images = list(modalities)
    if len(images) == 1:
        return dict(zip(images, masks, strict=False))
    telling = {word for image in images for word in said[image]}
    named, wholes = {}, [said[image] for image in images]
    for image in images:
        fitting = [mask for mask in masks if _names(said[mask] & telling, said[image], wholes)]
        if fitting:
            named[image] = max(fitting, key=lambda mask: len(said[mask] & said[image]))
    general = [mask for mask in masks if not said[mask] & telling]
    # A CT takes its masks from the PET.
    rest = [image for image in images if image not in named and modalities[image] != "ct"]
    if named and rest[1:]:  # Where images have masks of their own, one mask is not for several.
        rest = [image for image in rest if not said[image]]
    return named | (dict.fromkeys(rest, general[0]) if len(general) == 1 else {})


def _names(mask: set[str], image: set[str], images: Sequence[set[str]]) -> bool:
    """A part of an image's name is enough, unless it is another's whole name, as `Doppler` is."""
    return bool(mask) and (mask == image or (mask < image and mask not in images))
