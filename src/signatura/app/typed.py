"""Reads numbers and lists as people type them, with a decimal point or a decimal comma."""

import re

import yaml

from signatura.problems import InputError
from signatura.study.file import StudyLoader
from signatura.text import PLAIN_NUMBER

_BRACKETED = re.compile(r"\[([^][]*[,;][^][]*)\]")  # A message writes a range as [0, 100].
_PLAIN = re.compile(r"-?\d+(\.\d+)?|null", re.ASCII)
_WITH_COMMA = re.compile(r"-?\d+,\d+", re.ASCII)
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}(,\d{3})+", re.ASCII)
_WIDE = str.maketrans("，；、", ",;,")


def shown_list(items: list[str]) -> str:
    """The items as one text, which `list_items` reads back."""
    if any("," in item.translate(_WIDE) for item in items):
        return "; ".join(items) if items[1:] else f"{items[0]};"
    return ", ".join(items)


def list_items(text: str) -> list[str]:
    """The items of a typed list. If it has semicolons, its commas belong to the items."""
    text = found[1] if (found := _BRACKETED.fullmatch(text.strip())) else text
    items = re.split("[;；]" if ";" in text.translate(_WIDE) else "[,，、]", text)
    return list(filter(None, map(str.strip, items)))


def number_items(text: str) -> list[str]:
    """The numbers of a typed list, with decimal points. An ambiguous comma is refused."""
    if ";" not in text.translate(_WIDE):
        for word in (each.strip("[],") for each in text.split()):
            if _WITH_COMMA.fullmatch(word) or re.search(r"\d,0\d", word):
                raise InputError(
                    f"Is '{word}' one number or more? Put semicolons between the numbers, as in "
                    "1,5; 2,5 or 12; 24. Write one number alone with a point, as 1.5."
                )
    return [with_point(word) for item in list_items(text) for word in _numbers_in(item)]


def with_point(text: str) -> str:
    if _THOUSANDS.fullmatch(text):
        raise InputError(
            f"Does the comma in '{text}' mark thousands or decimals? Write "
            f"{text.replace(',', '')}, or use a decimal point."
        )
    return text.replace(",", ".") if _WITH_COMMA.fullmatch(text) else text


def is_number(cell: str) -> bool:
    """Whether a sheet's cell is a plain number, with a point or a comma."""
    return bool(PLAIN_NUMBER.fullmatch(cell.replace(",", ".")))


def value_of(text: str) -> object:
    """The text as a number, if the study file would read it as one. 007 stays text."""
    return yaml.load(text, StudyLoader) if _PLAIN.fullmatch(text) else text


def _numbers_in(item: str) -> list[str]:
    """Splits `12 24 36` into three numbers. `20 000` is left whole, and Check reports it."""
    words = item.rstrip(",").split()
    apart = all(_PLAIN.fullmatch(word) and not re.fullmatch(r"\d{3}", word) for word in words[1:])
    return words if apart else [item]
