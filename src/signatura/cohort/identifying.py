"""Tells whether a column identifies patients, so that no model or report should hold it."""

import re
from collections import Counter
from collections.abc import Callable, Collection

from signatura.cohort.dates import readings
from signatura.cohort.names import any_of, words

FEW_VALUES = 12
FEWEST_SERIALS = 50
CONTACT_DETAILS = "contact details"
BY_NAME = {
    "names": any_of(
        r"^((patient|pt|subject|first|last|given|family|full|middle|maiden|sur|fore) ?)?names?$"
        r"|initials|(doctor|physician|surgeon|mother|father|kin) name"
        r"|\w*(姓名|名字|联系人)\w*"
    ),
    "dates of birth": any_of(
        r"dob|^d o b$|(date|day) of birth|birth ?(date|day|dt)|^born$|brthdtc?"
        r"|生日|出生(日期|年月)\w*"
    ),
    CONTACT_DETAILS: any_of(
        r"(tele|cell)?phone|tel|mobile|fax|e ?mail|address|zip ?(code)?|post(al)? ?code"
        r"|\w*(电话|手机|地址|住址|联系方式)\w*"
    ),
    "ID numbers": any_of(
        r"ssn|mrn|nhs|social security|passport|uuid|barcode|accession"
        r"|(record|chart|hospital|insurance) (number|no|nr)"
        r"|\w*(身份证|[院案诊理查像卡历]号)\w*"
    ),
}
REMARKS = any_of(
    r"remarks?|comments?|notes?|memo|free ?text|narrative|\w*(备注|主诉|现病史|所见)\w*"
)
CONTACT = re.compile(r"\S+@\S+\.\w+|\+\d[\d ()-]{7,}|\(?0?\d{2,4}\)?[ -]\d{3,4}[ -]?\d{4}")
UNSPACED_SENTENCE = re.compile(r"[\u3400-\u9fff，。；]{15}")
NUMBER = re.compile(r"[<>≤≥~+\-−]? ?[\d.,' ]+([eE][+-]?\d+)? ?%?")
MEASURED = re.compile(r"-?\d{1,2}[.,]\d+")


def why_identifying(name: str, cells: Collection[str]) -> str | None:
    """Returns what the column holds, such as `dates of birth`, or None if it identifies nobody.

    `cells` are its texts as the sheet has them, without the missing ones.
    """
    said, counts = words(name), Counter(cells)
    if not counts:
        return None
    numbers = _mostly(counts, NUMBER.fullmatch)
    if not numbers and (REMARKS.search(said) or _is_prose(counts)):
        return "free text"
    if len(counts) <= max(2, min(FEW_VALUES, len(cells) / 2)):
        return None
    named = named_as(name)
    # TEL-AML1 is no telephone, and the size of a mobile mass is none either.
    if named and not (named == CONTACT_DETAILS and _mostly(counts, MEASURED.fullmatch)):
        return named
    # Five digits could be Excel's count of days, but are more often a measurement.
    if _mostly(counts, lambda text: len(text) > 5 and readings(text, numbers=len(text) == 8)):
        return "dates"
    if _mostly(counts, CONTACT.fullmatch):
        return CONTACT_DETAILS
    if _are_codes(counts) or _are_serials(counts):
        return "ID numbers"
    if not numbers and len(counts) > max(FEW_VALUES, 0.9 * len(cells)):
        return "a text of its own for each patient"
    return None


def named_as(name: str) -> str | None:
    """Returns the identifying data that a column of this name would hold, if any."""
    said = words(name)
    return next((what for what, each in BY_NAME.items() if each.search(said)), None)


def _mostly(texts: Collection[str], fits: Callable[[str], object]) -> bool:
    """Whether four in five texts fit. Only 50 are tried, as a sheet may have 20,000 columns."""
    tried = [bool(fits(text)) for text in list(texts)[:50]]
    return sum(tried) >= 0.8 * len(tried)


def _is_prose(counts: Counter[str]) -> bool:
    """Whether the texts are remarks: unlike categories, each has words that no other has."""
    spoken = {text: set(words(text).split()) for text in counts}
    uses = Counter(word for each in spoken.values() for word in each)
    remarks = [
        text
        for text, each in spoken.items()
        if counts[text] == 1
        and (sum(uses[word] == 1 for word in each) >= 3 or UNSPACED_SENTENCE.search(text))
    ]
    return 2 * len(remarks) >= len(counts)


def _are_codes(counts: Counter[str]) -> bool:
    """Whether the texts are long numbers of one length, and not rounded like measurements."""
    if not _mostly(counts, re.compile(r"\d{7,}[xX]?").fullmatch):
        return False
    [(_, usual)] = Counter(map(len, counts)).most_common(1)
    return usual >= 0.85 * len(counts) and not _mostly(counts, lambda text: text.endswith("0"))


def _are_serials(counts: Counter[str]) -> bool:
    """Whether the texts are whole numbers that never repeat, though measurements would."""
    if len(counts) < counts.total() or not all(map(str.isdecimal, counts)):
        return False
    rows, low, high = len(counts), min(map(float, counts)), max(map(float, counts))
    if low <= 1 and high - low + 1 == rows:
        return True
    expected_ties = rows**2 / (2 * (high - low + 1))
    return rows >= FEWEST_SERIALS and expected_ties >= 10
