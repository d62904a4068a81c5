"""Turns a table of predictions into metrics, curves and comparisons."""

from signatura.results.evaluation import Evaluation
from signatura.validate.evaluation.evaluate import evaluate, headline

__all__ = ["Evaluation", "evaluate", "headline"]
