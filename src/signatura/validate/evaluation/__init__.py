"""From a table of predictions to tables of numbers."""

from signatura.validate.evaluation.evaluate import evaluate, headline
from signatura.validate.evaluation.stratify import kaplan_meier

__all__ = ["evaluate", "headline", "kaplan_meier"]
