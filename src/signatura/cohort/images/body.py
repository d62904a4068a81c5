"""A patient's weight and height, and the measures of a body by which uptake is normalised."""

import math
from typing import NamedTuple

from signatura.cohort.numbers import Notation, read_numbers
from signatura.problems import InputError
from signatura.study.images import SuvFacts
from signatura.text import is_missing

PLAUSIBLE = {"weight_kg": (2, 400), "height_cm": (40, 250), "dose_mbq": (1, 5000)}


class Body(NamedTuple):
    weight_kg: float | None = None
    height_cm: float | None = None

    def or_else(self, other: "Body") -> "Body":
        return Body(self.weight_kg or other.weight_kg, self.height_cm or other.height_cm)


def supplied(facts: SuvFacts, key: str) -> str | None:
    text: str | None = getattr(facts, key)
    return None if text is None or is_missing(text) else text


def supplied_number(facts: SuvFacts, key: str) -> float | None:
    if (text := supplied(facts, key)) is None:
        return None
    number = read_numbers([text], Notation()).values.get(text, math.nan)
    if not (found := plausible(key, number)):
        low, high = PLAUSIBLE[key]
        raise InputError(f"`{key}` is '{text}'. Give a plain number from {low} to {high}.")
    return found


def supplied_body(facts: SuvFacts) -> Body:
    return Body(supplied_number(facts, "weight_kg"), supplied_number(facts, "height_cm"))


def plausible(key: str, number: float) -> float | None:
    """Returns the number if a patient could have it, else None. A height in m becomes cm."""
    low, high = PLAUSIBLE[key]
    readings = (number, number * 100) if key == "height_cm" else (number,)
    return next((each for each in readings if low <= each <= high), None)


def normaliser(kind: str, weight: float, height: float) -> tuple[float, float] | None:
    """Returns the measure that a DICOM SUV type uses in place of weight, for (man, woman).

    `weight` is in kg and `height` in cm. Lean body mass (kg) is James's, with 120 or 128, or
    Janmahasatian's. Ideal body weight (kg) is Sugawara's. Body surface is Du Bois's, in thousands
    of cm².
    """
    ratio, bmi = (weight / height) ** 2, weight / (height / 100) ** 2
    du_bois_cm2 = 71.84 * weight**0.425 * height**0.725
    return {
        "LBM": (1.10 * weight - 120 * ratio, 1.07 * weight - 148 * ratio),
        "LBMJAMES128": (1.10 * weight - 128 * ratio, 1.07 * weight - 148 * ratio),
        "LBMJANMA": (9270 * weight / (6680 + 216 * bmi), 9270 * weight / (8780 + 244 * bmi)),
        "IBW": (48.0 + 1.06 * (height - 152), 45.5 + 0.91 * (height - 152)),
        "BSA": (du_bois_cm2 / 1000, du_bois_cm2 / 1000),
    }.get(kind)
