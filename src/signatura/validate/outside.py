"""A locked model at another hospital: shifted inputs, subgroups, and recalibration."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from signatura.learn.calibration import risk_scale, slope_of
from signatura.model.identity import SCORE, Feature, FeatureList
from signatura.model.model import Model, OutcomeModel
from signatura.model.summary import InputSummary
from signatura.validate.evaluation import evaluate
from signatura.validate.scored import ScoredSet
from signatura.validate.sets import truth_of

FEWEST_IN_SUBGROUP = 5
"""Patients with the event, and patients without it."""


def scorable(model: OutcomeModel, result: ScoredSet) -> list[str]:
    return [name for name in model.signatures if name not in result.not_scorable]


def input_shift(model: OutcomeModel, result: ScoredSet) -> tuple[FeatureList, pd.DataFrame]:
    """The `inputs` and `shift` of an `ExternalCohort`, for the signatures that it can score."""
    patients, features = result.members.patients, []
    rows: list[tuple[object, ...]] = []
    for name in scorable(model, result):
        signature, then = model.signatures[name], model.inputs[name]
        scores = np.atleast_2d(signature.row_scores(patients).T)
        for (column, trained), here in zip(signature.moments.items(), scores, strict=True):
            features.append(Feature(SCORE, name, level=column))
            rows.append((name, *trained, 0, here.mean(), here.std(), 0))
        now = InputSummary.of(signature.pipeline, patients)
        moments = then.means, then.sds, then.missing, now.means, now.sds, now.missing
        for feature, *own in zip(then.features, *moments, strict=True):
            if feature.source != SCORE or feature.variable not in model.signatures:
                features.append(feature)
                rows.append((name, *own))
    columns = ["signature", "mean", "sd", "missing", "mean_here", "sd_here", "missing_here"]
    table = pd.DataFrame(rows, columns=columns)
    shift = (table["mean_here"] - table["mean"]) / table["sd"].replace(0, np.nan)
    return tuple(features), table.assign(shift=shift)


def by_subgroup(result: ScoredSet, groupings: Mapping[str, pd.Categorical]) -> pd.DataFrame:
    """The metrics in each `level` of each `variable` that has enough patients.

    A grouping has a value for each patient.
    """
    members, predictions, tables = result.members, result.predictions, []
    for variable, grouping in groupings.items() if len(predictions) else ():
        for code, level in enumerate(grouping.categories):
            rows = members[np.repeat(grouping.codes == code, members.patients.row_counts)]
            event = result.truth.outcome.event[grouping.codes == code]
            if min(event.sum(), (~event).sum()) >= FEWEST_IN_SUBGROUP:
                theirs = predictions[predictions["id"].isin(rows.patients.ids)]
                metrics = evaluate(theirs, truth_of(rows), result.scheme).metrics
                named = metrics.assign(variable=variable, level=str(level))
                tables.append(named.assign(n=len(event), events=event.sum()))
    columns = ["variable", "level", "n", "events", *result.evaluation.metrics.columns]
    return pd.concat(tables or [pd.DataFrame()], ignore_index=True).reindex(columns=columns)


def recalibrated(model: Model, results: Mapping[str, ScoredSet]) -> Model:
    """With each risk's slope and baseline fitted to these patients, by outcome.

    Scores and cut-offs stay as they are. A signature that they cannot score is left out.
    """
    outcomes = {}
    for outcome, result in results.items():
        old, truth, signatures = model.outcomes[outcome], result.truth.outcome, {}
        patients = result.members.patients
        for name in scorable(old, result):
            scores = patients.per_patient(old.signatures[name].row_scores(patients))
            known = old.signatures[name].scorable(patients)
            scored = truth[known], scores[known]
            risk = risk_scale(*scored, slope_of(*scored))
            signatures[name] = old.signatures[name].model_copy(update={"risk": risk})
        inputs = {name: old.inputs[name] for name in signatures}
        outcomes[outcome] = old.model_copy(update={"signatures": signatures, "inputs": inputs})
    return Model(**dict(model) | {"outcomes": outcomes, "recalibrated_from": model.fingerprint})
