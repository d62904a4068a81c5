"""What the words in the names of image files suggest."""

from collections.abc import Iterable

from signatura.cohort.names import any_of
from signatura.workflow.init.vocabulary import BEFORE, FOLLOW_UP, LATER, TREATMENT

MODES = {
    "microvascular": any_of(
        r"micro ?(v|vasc\w*|flow)|(b|mv) ?flow|smi|mvi|mvfi?|mfi|angio\w*|\w*微血\w*"
    ),
    "elastography": any_of(r"elast\w*|swe|s[st]e|rte|arfi|ue|strain|shear|\w*弹性\w*"),
    "doppler": any_of(r"\w*doppler|cdfi?|cf[im]|[cp]d(us|i)|colou?r|\w*(多普勒|彩[色超])\w*"),
    "contrast": any_of(r"ce ?us|contrast|\w*造影\w*"),
    # A file's numbers follow its words, so `2D` is `d 2`.
    "bmode": any_of(r"b|bmode|bm?us|gr[ae]y(scale)?|us|d( \d+)* 2$|灰阶\w*|二维\w*"),
}
"""The modes of ultrasound. The first that fits a name counts, as `US_Doppler` fits two."""

LESION = any_of(
    r"tumou?rs?|lesions?|nodules?|mass|gtv|lymphoma|primary|binary|manual|final|肿瘤|病灶|结节"
)

MASKS = {
    "exclude": any_of(r"exclu\w*"),
    "second_mask": any_of("second|reader"),
    "repeat_mask": any_of("repeat|retest"),
    "mask": any_of(
        r"\w*masks?|seg(?!mental)\w*|rois?|vois?|labels?\w{0,2}|rough|outlines?|contours?"
        r"|rtstruct|gt|ground ?truths?|annotations?|json|masken?|掩[膜码模]|标注|勾画"
    ),
}


def is_later(said: str) -> bool:
    """Whether an image's words, such as `interim` or `post`, put it after the baseline."""
    later = any(each.search(said) for each in (LATER, TREATMENT, FOLLOW_UP))
    return later and not BEFORE.search(said)


def mode_of(said: Iterable[str]) -> str:
    """Returns the mode of ultrasound that a file's words name, or an empty text."""
    text = " ".join(said)
    return next((mode for mode, named in MODES.items() if named.search(text)), "")


def mask_role(said: str) -> str | None:
    """Returns the study key for a mask file with these words, or None if they name no mask."""
    return next((role for role, named in MASKS.items() if named.search(said)), None)
