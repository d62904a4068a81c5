"""ROC curves, and the accuracy measures of a binary classification."""

import numpy as np

from signatura.arrays import Bools, Floats
from signatura.stats.estimate import Estimate, ExactShare
from signatura.stats.status import Status


def roc_curve(score: Floats, cases: Floats, controls: Floats) -> tuple[Floats, Floats, Floats]:
    """Thresholds, false-positive rates and sensitivities of `score > threshold`, from (0, 0) up.

    Thresholds are pROC's: the midpoints of observed scores, between +inf and -inf.
    """
    counted = cases + controls > 0
    values, place = np.unique(-score[counted], return_inverse=True)
    higher, lower = -values[:-1], -values[1:]
    middle = (higher + lower) / 2
    # Neighbouring floats have no number between them.
    thresholds = np.concatenate([[np.inf], np.where(middle < higher, middle, lower), [-np.inf]])
    false, true = (np.append(0, np.bincount(place, w[counted]).cumsum()) for w in (controls, cases))
    return thresholds, false / false[-1], true / true[-1]


def confusion(status: Status, called: Bools) -> list[float]:
    """True positives, false positives, false negatives and true negatives."""
    classes = status.cases, status.controls
    return [float(weight @ call) for call in (called, ~called) for weight in classes]


def classification(status: Status, called: Bools) -> dict[str, Estimate]:
    """Returns the measures of accuracy when the patients who are `called` are positive."""
    # Each is the weighted share of correct calls. F1 counts the true positives twice.
    denominators = {
        "accuracy": status.weight,
        "sensitivity": status.cases,
        "specificity": status.controls,
        "ppv": status.weight * called,
        "npv": status.weight * ~called,
        "f1": status.cases + status.weight * called,
    }
    right = called == status.case
    found = {name: status.proportion(right, weight) for name, weight in denominators.items()}
    return found | {"balanced_accuracy": _mean(found["sensitivity"], found["specificity"])}


def _mean(first: Estimate, second: Estimate) -> Estimate:
    """Returns the mean of two proportions of different patients.

    Wilson's interval would cover the truth too rarely where one of them rests on few patients.
    """
    if not (first.known and second.known):
        return Estimate.missing(first.note or second.note)
    return ExactShare(
        (first.value + second.value) / 2,
        (first.deviations + second.deviations) / 2,
        size=min(first.size, second.size),
        trials=4 / (1 / first.trials + 1 / second.trials),
    )
