"""The patients behind one outcome's results: who they are, and whether they are enough."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd

from signatura.cohort.cohort import Cohort, Column
from signatura.learn.training import Training
from signatura.model.inputs import Needs
from signatura.model.scorers import Linear
from signatura.model.signature import Signature
from signatura.outcomes import Outcome
from signatura.stats.sample_size import ASSUMED_R2
from signatura.study.outcomes import OutcomeSpec
from signatura.study.report import SelectionSpec
from signatura.study.study import APPARENT
from signatura.validate.describe import RegressionTables, TableOne, regression_tables, table_one
from signatura.validate.describe.markers import Markers, cut_markers
from signatura.validate.describe.sample_size import is_plain_regression, sample_sizes
from signatura.validate.describe.variables import read_variables
from signatura.validate.evaluation import KaplanMeierTables, kaplan_meier
from signatura.validate.explain.features import Coefficients, coefficients
from signatura.validate.flow import Flow
from signatura.validate.measures import measure_columns
from signatura.validate.results import OutcomeResult, Results

MOST_DEFAULT_COLUMNS = 36
MOST_CURVES = 8


@dataclass(frozen=True)
class Overview:
    """Of the development cohort; or of the new one, for a model validated from its folder."""

    results: Results
    name: str
    """The outcome's."""

    @property
    def result(self) -> OutcomeResult:
        return self.results.outcomes[self.name]

    @property
    def spec(self) -> OutcomeSpec:
        """As the report may print it."""
        spec = self._spec_in(next(iter(self.result.exclusions)))
        positive = self.results.cohort.outcomes[self.name].positive
        return spec.model_copy(update={"positive": positive})

    @property
    def signatures(self) -> dict[str, Signature]:
        return self.results.model.outcomes[self.name].signatures

    @cached_property
    def outcome(self) -> Outcome:
        """With one value for each patient."""
        return self.result.everyone.patient_outcome

    @cached_property
    def described(self) -> Outcome:
        """For regression tables and curves: a label's survival, where every patient counts."""
        return self.outcome.survival or self.outcome

    @cached_property
    def markers(self) -> Markers:
        names = self._headers(self.results.study.report.youden)
        return cut_markers(self.table, self.results.cohort.columns, self.outcome, names)

    @cached_property
    def table(self) -> pd.DataFrame:
        return _first_rows(self.results.cohort, self.result.everyone)

    @cached_property
    def signature_columns(self) -> list[str]:
        """Those of the smallest signature first, since a large one holds measured features."""
        plans = self.results.plans
        needs = [(plans.get(name) or each.pipeline).needs for name, each in self.signatures.items()]
        needed = [[*each.columns, *measure_columns(each)] for each in needs]
        return self._headers(name for columns in sorted(needed, key=len) for name in columns)

    def flows(self) -> dict[str | None, Flow]:
        """Of development (None) and each external cohort."""
        flows = {}
        for name, exclusions in self.result.exclusions.items():
            own = self.result.sets[name or APPARENT]
            outcome = own.truth.outcome if name else self.outcome
            flows[name] = Flow.of(outcome, exclusions)
        return flows

    def by_outcome(self, without: str, with_event: str) -> TableOne:
        groups = _fates(self.outcome, without, with_event)
        return table_one(self.table, self.results.cohort.columns, self._described(), groups)

    def by_set(self) -> TableOne | None:
        """Training and test set, or each centre, or the development cohort; then the external
        ones. It takes the columns that two or more of them have."""
        result, cohort = self.result, self.results.cohort
        centres = [each.split for each in result.resamples if each.split.label]
        parts = {centre.label: (cohort, result.everyone[centre.tested]) for centre in centres}
        for each in result.sets.values():
            if heading := each.scheme.description.patients:
                parts[heading] = each.cohort, each.members
        if len(parts) < 2:
            return None
        event = Column(f"Event of {self.name}", "category", f"Event of {self.name}", "")
        columns = {name: cohort.columns[name] for name in self._described()}
        tables = [
            _comparable(each, rows, columns).assign(
                **{event.name: _fates(rows.patient_outcome, "no", "yes").astype(str)}
            )
            for each, rows in parts.values()
        ]
        columns = {k: each for k, each in columns.items() if sum(k in t for t in tables) > 1}
        table = pd.concat(tables, ignore_index=True)[[*columns, event.name]]
        for name, column in columns.items():
            if column.kind in ("ordinal", "category"):
                levels = dict.fromkeys([*cohort.table[name].cat.categories, *table[name].dropna()])
                table[name] = pd.Categorical(table[name].astype(object), list(levels))
        codes = np.repeat(np.arange(len(parts)), [len(each) for each in tables])
        groups = pd.Categorical.from_codes(codes, pd.Index(list(parts)))
        return table_one(table, columns | {event.name: event}, table.columns, groups)

    @cached_property
    def regressions(self) -> RegressionTables:
        spec = self.results.study.report.regression
        keys = ("always", "strata", "time_interactions")
        named = {key: tuple(self._headers(getattr(spec, key))) for key in keys}
        columns, together, notes = self._or_default(spec.columns), None, []
        if not spec.columns and spec.select == SelectionSpec():
            label, together = self._default_model() or ("", [])
            columns = list(dict.fromkeys([*columns, *together]))
            notes.append(
                f"The multivariable model takes the columns of the signature {label}, but is "
                "fitted apart from it: other patients, gaps or selection give other ratios. "
                "`report.regression.columns` can name others."
                if label
                else "No signature has only columns and PET measures. To specify a multivariable "
                "model, name its columns under `report.regression.columns`."
            )
        spec = spec.model_copy(update={**named, "columns": tuple(columns)})
        cut, seed = self.markers, self.results.study.seed
        tables = regression_tables(cut.table, cut.columns, self.described, spec, seed, together)
        return replace(tables, notes=(*notes, *tables.notes))

    def survival_by_variable(self, notes: list[str]) -> dict[str, KaplanMeierTables]:
        found = self.groupings(self.results.study.report.kaplan_meier_by, notes)
        return {label: kaplan_meier(self.described, groups) for label, groups in found.items()}

    def groupings(self, names: Iterable[str], notes: list[str]) -> "dict[str, pd.Categorical[Any]]":
        """By label. A number with many values is cut at its median."""
        found, names = {}, self._headers(names)
        for variable in read_variables(self.markers.table, self.markers.columns, names, notes):
            if len((coded := variable.as_levels()).levels) <= MOST_CURVES:
                levels, codes = list(coded.levels), np.nan_to_num(coded.values).argmax(axis=1)
            elif variable.levels:
                notes.append(f"{variable.label} is left out: it has over {MOST_CURVES} levels.")
                continue
            else:
                median = np.nanmedian(variable.values)
                levels, codes = [f"≤ {median:g}", f"> {median:g}"], variable.values[:, 0] > median
            found[variable.label] = pd.Categorical.from_codes(
                np.where(variable.known, codes, -1), pd.Index(levels)
            )
        return found

    @cached_property
    def sample_sizes(self) -> pd.DataFrame:
        """See `sample_sizes`. It has no row for a signature that Riley's criteria are not for."""
        r2 = self.results.study.report.r2_of(self.name) or ASSUMED_R2
        result = self.result  # A model that is validated from its folder has no fits.
        training = result.sets[APPARENT].members if result.fits else result.everyone
        return sample_sizes(result.fits, self.results.plans, training, r2)

    @cached_property
    def coefficients(self) -> dict[str, Coefficients]:
        """By signature whose locked model is linear in one or more features."""
        study, training = self.results.study, self.result.sets[APPARENT].members
        copies = study.report.regression.imputations
        return {
            name: coefficients(fit, scorer, training, copies, study.seed)
            for name, fit in self.result.fits.items()
            if isinstance(scorer := fit.signature.scorer, Linear) and fit.signature.pipeline.names
        }

    def _spec_in(self, external: str | None) -> OutcomeSpec:
        study = self.results.study
        return (study.external_outcomes(external) if external else study.outcomes)[self.name]

    def _default_model(self) -> tuple[str, list[str]] | None:
        """The label and columns of the largest signature of columns and PET measures alone.

        One that is a plain regression on all of them comes first.
        """
        models = []
        for name, fit in self.result.fits.items():
            plan = self.results.plans[name]
            needs = Needs.of_all(source.needs for _, source in plan.sources)
            columns = self._headers([*needs.columns, *measure_columns(needs)])
            tabular = dict(plan.sources).keys() <= {"columns", "pet"}
            if tabular and len(columns) <= MOST_DEFAULT_COLUMNS:
                as_written = is_plain_regression(plan, fit) and not plan.selectors
                models.append(((as_written, len(columns)), (plan.label, columns)))
        return max(models, key=itemgetter(0))[1] if models else None

    def _described(self) -> list[str]:
        return self._or_default(self.results.study.report.describe)

    def _or_default(self, names: tuple[str, ...]) -> list[str]:
        return self._headers(names) if names else self.signature_columns[:MOST_DEFAULT_COLUMNS]

    def _headers(self, names: Iterable[str]) -> list[str]:
        """Never the columns of IDs, whose values would become a table's rows."""
        cohort = self.results.cohort
        return [header for header in cohort.matching_any(names) if not cohort.identifies(header)]


def _fates(outcome: Outcome, without: str, with_event: str) -> "pd.Categorical[Any]":
    codes = np.where(outcome.weight > 0, outcome.event, 2)
    return pd.Categorical.from_codes(codes, pd.Index([without, with_event, "Censored earlier"]))


def _first_rows(cohort: Cohort, rows: Training) -> pd.DataFrame:
    patients = rows.patients
    return cohort.table.iloc[patients.rows[patients.first_rows]].reset_index(drop=True)


def _comparable(cohort: Cohort, rows: Training, columns: Mapping[str, Column]) -> pd.DataFrame:
    """Those of `columns` that this cohort has, and reads in the same way."""
    table = _first_rows(cohort, rows)
    headers = {name: cohort.header(name) for name in columns if cohort.matching(name)}
    alike = {k: h for k, h in headers.items() if cohort.columns[h].kind == columns[k].kind}
    return pd.DataFrame({name: table[header] for name, header in alike.items()}, index=table.index)
