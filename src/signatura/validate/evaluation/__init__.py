"""From a table of predictions to tables of numbers."""

from signatura.outcomes.curves import KaplanMeierTables
from signatura.validate.evaluation.evaluate import evaluate, headline
from signatura.validate.evaluation.result import Evaluation
from signatura.validate.evaluation.stratify import kaplan_meier

__all__ = [
    "Evaluation",
    "KaplanMeierTables",
    "evaluate",
    "headline",
    "kaplan_meier",
]
