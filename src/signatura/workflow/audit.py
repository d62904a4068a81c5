"""Asks of a study whether its result could be chance, leakage or a confounder."""

import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from operator import call
from pathlib import Path

import pandas as pd

from signatura.cache import keeping_nothing
from signatura.parallel import count_workers, map_tasks
from signatura.problems import InputError, did_you_mean
from signatura.report.audit import audit_outline
from signatura.report.csv import write_csv
from signatura.report.render import write_outline
from signatura.report.subject import stacked
from signatura.report.words import count
from signatura.study.file import StudyLike
from signatura.validate.audit.confounders import Confounded, find_confounders
from signatura.validate.audit.learning import STEPS, curve_point
from signatura.validate.audit.procedure import Procedure
from signatura.validate.audit.result import Audit
from signatura.validate.audit.shuffles import (
    SHUFFLES_WITH_SHORTCUTS,
    against_chance,
    run_trial,
    shortcut_table,
)
from signatura.validate.resample import SplitResult
from signatura.validate.splits import Split
from signatura.workflow.carry_out import fit_splits, measure_everyone
from signatura.workflow.lock import lock_model
from signatura.workflow.output import writing_to
from signatura.workflow.prepare import prepare
from signatura.workflow.prepared import Prepared

_QUICK = 20
"""Seconds. A first fit as short as this may have been mostly the loading of libraries."""


def audit(
    study: StudyLike,
    out: str | Path | None = None,
    *,
    shuffles: int = 99,
    repeats: int | None = None,
    confounders: Sequence[str] = (),
    jobs: int | None = None,
    announce: Callable[[str], object] | None = None,
) -> Audit:
    """Validates the study on its real outcomes and on `shuffles` shuffles, and reports to `out`.

    `repeats` replaces the study's repeats of cross-validation, for both alike. `confounders` are
    further columns to test as such. `announce` is told the cost before the long work.
    """
    if min(shuffles, repeats or 1) < 1:
        raise InputError("An audit needs at least one shuffle and one repeat.")
    prepared = prepare(study, jobs)
    named = _headers(prepared, confounders)
    prepared.findings.raise_errors()
    spec = prepared.study.validation
    if repeats and spec.design == "folds":
        spec = spec.model_copy(update={"repeats": repeats})
    procedures = {
        name: Procedure(prepared.plans_for(name), prepared.trainings[name], spec, each).under(spec)
        for name, each in prepared.designs.items()
    }
    with ExitStack() as stack:
        folder = out and stack.enter_context(writing_to(Path(out), ["report.html"], "audit"))
        if announce:
            splits = count(sum(len(each.splits) for each in procedures.values()), "split")
            announce(f"{count(shuffles, 'shuffle')} of {splits}. Measuring, and timing one split.")
        measure_everyone(prepared, jobs)
        if announce:
            _announce_cost(list(procedures.values()), shuffles, jobs, announce)
        found = _audited(prepared, procedures, shuffles, named, jobs)
        if folder:
            write_outline(audit_outline(found), folder, jobs)
            for name, table in found.tables.items():
                write_csv(table, folder / f"{name}.csv")
    return found


def _headers(prepared: Prepared, names: Sequence[str]) -> list[str]:
    cohort = prepared.cohort
    for name in names:
        if not cohort.matching(name):
            hint = did_you_mean(name, cohort.columns)
            prepared.findings.error(f"there is no column '{name}' to test as a confounder. {hint}")
    return [header for name in names for header in cohort.matching(name)]


def _announce_cost(
    procedures: list[Procedure], shuffles: int, jobs: int | None, announce: Callable[[str], object]
) -> None:
    # The real outcomes with their confounders, the learning curve, and the shortcuts at half price.
    passes = shuffles + 2 + STEPS / 2 + (1 + min(shuffles, SHUFFLES_WITH_SHORTCUTS)) / 2
    seconds = 0.0
    for procedure in procedures:
        once = _seconds(procedure.shuffled(1))
        once = min(once, _seconds(procedure.shuffled(2))) if once < _QUICK else once
        seconds += once * len(procedure.splits) * passes
    workers = min(count_workers(jobs), shuffles + 1)
    minutes = max(seconds / workers / 60, 1)
    span = count(minutes, "minute") if minutes < 120 else count(minutes / 60, "hour")
    announce(
        f"The audit will take about {span} with {count(workers, 'job')}. Fewer --shuffles or "
        "--repeats take less, and an audit that is stopped goes on from its last shuffle."
    )


def _seconds(procedure: Procedure) -> float:
    start = time.perf_counter()
    map_tasks(partial(_unkept, procedure), procedure.splits[:1], jobs=1, title="Timing")
    return time.perf_counter() - start


def _audited(
    prepared: Prepared,
    procedures: dict[str, Procedure],
    shuffles: int,
    named: Sequence[str],
    jobs: int | None,
) -> Audit:
    # The real fits are a run's own: it finds them in the cache, or has left them there.
    designs = {name: each.design for name, each in procedures.items()}
    fitted = fit_splits(replace(prepared, designs=designs), jobs)
    model = lock_model(prepared, {name: splits[0].fits for name, splits in fitted.items()})
    suspects = find_confounders(prepared.cohort, prepared.patients, prepared.needs, named, jobs)
    tables = {name: _tables(each, shuffles, suspects, jobs) for name, each in procedures.items()}
    return Audit(
        prepared.study.name,
        prepared.study.seed,
        model.fingerprint,
        next(iter(procedures.values())).spec,
        {name: each.everyone.outcome.headline_metric for name, each in procedures.items()},
        {name: plan.label for name, plan in prepared.plans.items()},
        *(
            stacked(dict(zip(tables, each, strict=True)), "outcome")
            for each in zip(*tables.values(), strict=True)
        ),
    )


def _tables(
    procedure: Procedure, shuffles: int, suspects: dict[str, pd.DataFrame], jobs: int | None
) -> tuple[pd.DataFrame, ...]:
    """One outcome's part of each table, in the order of `Audit`."""
    trials = [
        partial(run_trial, procedure, number, shortcuts=number <= SHUFFLES_WITH_SHORTCUTS)
        for number in range(shuffles + 1)
    ]
    real, *shuffled = map_tasks(call, trials, jobs=jobs, title="Shuffling")
    null = [(n, *row) for n, each in enumerate(shuffled, 1) for row in each.figures.items()]

    confounded = Confounded.of(procedure, suspects)
    work = partial(_unkept, confounded.procedure)
    beside = map_tasks(work, procedure.splits, jobs=jobs, title="Confounders")
    steps = range(1, STEPS + 1)
    curve = map_tasks(partial(curve_point, procedure), steps, jobs=jobs, title="Learning curve")
    return (
        against_chance(real, shuffled),
        pd.DataFrame(null, columns=["shuffle", "signature", "value"]),
        shortcut_table(real, shuffled),
        confounded.table(beside),
        pd.concat(curve, ignore_index=True),
    )


def _unkept(procedure: Procedure, split: Split) -> SplitResult:
    with keeping_nothing():
        return procedure.run(split)
