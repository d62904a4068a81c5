"""Computes what the report says of a model's development."""

from signatura.results.development import Development
from signatura.validate.results import Results


def describe_development(results: Results) -> Development:
    return Development(seed=results.study.seed)
