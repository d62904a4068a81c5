"""Fits the risks of a locked model to the patients of another hospital."""

from collections.abc import Mapping

from signatura.learn.risks_and_cuts import risk_scale, slope_of
from signatura.model.model import Model
from signatura.validate.runs import ScoredSet


def recalibrated(model: Model, results: Mapping[str, ScoredSet]) -> Model:
    """Returns a copy of the model with each risk's slope and baseline fitted to these patients.

    `results` has the patients of each outcome. Scores and cut-offs stay as they are. A signature
    that cannot score these patients is left out.
    """
    outcomes = {}
    for outcome, result in results.items():
        old, truth, signatures = model.outcomes[outcome], result.truth.outcome, {}
        dataset = result.rows.dataset
        for name in result.scorable(old.signatures):
            scores = dataset.per_patient(old.signatures[name].row_scores(dataset))
            known = old.signatures[name].scorable(dataset)
            scored = truth[known], scores[known]
            risk = risk_scale(*scored, slope_of(*scored))
            signatures[name] = old.signatures[name].model_copy(update={"risk": risk})
        inputs = {name: old.inputs[name] for name in signatures}
        outcomes[outcome] = old.model_copy(update={"signatures": signatures, "inputs": inputs})
    return Model(**dict(model) | {"outcomes": outcomes, "recalibrated_from": model.fingerprint})
