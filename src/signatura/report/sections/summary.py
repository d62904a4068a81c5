"""The answer in plain words, and all that should temper it."""

from collections.abc import Iterator
from functools import partial
from math import isnan
from typing import Any

from signatura.report import words
from signatura.report.figures.forest import Mark, forest
from signatura.report.outline import INDENT, Block, Figure, Table, Text
from signatura.report.sections import sample_size
from signatura.report.sections.external import external_cautions
from signatura.report.subject import StudySubject, Subject, grouped, records
from signatura.stats.estimate import FEWEST
from signatura.study.study import APPARENT

_FEW_TESTED, _FEW_EXTERNAL = 10, 100


def summary(subject: Subject) -> Iterator[Block]:
    for name in subject.result.signatures:
        yield Text(_answer(subject, name), "answer", lead=subject.label(name))
    yield headline_table(subject)
    yield from cautions(subject)
    if len(subject.headlines):
        yield _headline_figure(subject)


def _answer(subject: Subject, signature: str) -> str:
    sentences: list[str] = []
    for name in subject.tested_sets:
        where = subject.where(name)
        who = "It " if sentences else ""
        row = _headline(subject, name, signature)
        if row is None or isnan(row.value):
            sentences.append(f"{who}could not be evaluated {where}.")
            continue
        article = "an" if subject.metric == "AUC" else "a"
        chance = ", which chance alone could give" if row.low <= 0.5 <= row.high else ""
        sentences.append(
            f"{who}has {article} {subject.metric} of {_with_interval(row.value, row)} "
            f"{where}{chance}."
        )
        sentences += _verdicts(subject, name, signature)
    return " ".join(sentences)


def headline_table(subject: Subject) -> Table:
    lines, fewer = [], False
    for signature, series in subject.series.items():
        line = {
            "Signature": series.label + (" (yardstick)" if signature in subject.yardsticks else "")
        }
        for name, title in subject.sets.items():
            row = _headline(subject, name, signature)
            line[title] = words.estimate(row.value, row.low, row.high) if row else "not scorable"
            found = subject.result.sets[name]
            if row and (scored := found.scored[signature]).patients < found.size.patients:
                line[title] += f" in {words.with_events(scored.patients, scored.events)}"
                fewer = True
        lines.append(line)
    lines.append({"Signature": words.PATIENTS})
    for name, title in subject.sets.items():
        size = subject.result.sets[name].size
        lines[-1][title] = words.with_events(size.patients, size.events)
    notes = [f"{subject.metric} with its 95% interval: 0.5 is chance and 1 is perfect."]
    if APPARENT in subject.sets:
        notes.append(
            "The apparent figure comes from the patients that the model was fitted to. It flatters "
            "the model, and is no result."
        )
    if fewer:
        notes.append("Where not every patient has the score, the cell gives those who do (events).")
    title, muted = f"{subject.metric} for {subject.name}", [subject.sets.get(APPARENT, "")]
    return Table.of(title, lines, notes, subject.headlines, muted=muted)


def cautions(subject: Subject) -> Iterator[Text]:
    topics = [_few_tested(subject)]
    if isinstance(subject, StudySubject):
        topics = [sample_size.cautions(subject), *topics, _failures(subject)]
    for sentences in (*topics, _gaps(subject), external_cautions(subject)):
        if text := " ".join(sentences):
            yield Text(text, "warning")


def _headline(subject: Subject, name: str, signature: str) -> Any:
    rows = records(subject.headlines)
    return next((row for row in rows if (row.set, row.signature) == (name, signature)), None)


def _with_interval(value: float, row: Any) -> str:
    return f"{words.number(value)} (95% CI {words.number(row.low)} to {words.number(row.high)})"


def _verdicts(subject: Subject, name: str, signature: str) -> Iterator[str]:
    for row in records(subject.result.sets[name].evaluation.comparisons):
        wanted = (row.signature, row.metric) == (signature, subject.outcome_type.headline_metric)
        if not wanted or row.reference not in subject.yardsticks:
            continue
        if isnan(row.difference):
            yield f"It cannot be compared with {row.reference} there."
            continue
        if isnan(row.low):
            yield (
                f"No comparison with {row.reference} can be made on the "
                f"{words.count(row.n, 'patient')} with both scores: that needs {FEWEST} with the "
                f"event and {FEWEST} without it."
            )
            continue
        verdict, doubt = "is not shown to differ from", ""
        if row.low > 0 or row.high < 0:
            verdict = "beats" if row.low > 0 else "is worse than"
            if row.p_adjusted >= 0.05:
                doubt = ", though not once the number of comparisons is allowed for"
        yield (
            f"It {verdict} {row.reference} on the same {words.count(row.n, 'patient')}"
            f"{doubt}: {words.number(row.value)} against "
            f"{words.number(row.reference_value)}, a difference of "
            f"{_with_interval(row.difference, row)}."
        )


def _few_tested(subject: Subject) -> Iterator[str]:
    for name in subject.tested_sets:
        size = subject.result.sets[name].limiting
        side = "with" if size == subject.result.sets[name].size.events else "without"
        who = f"{words.count(size, 'patient')} {side} the event"
        results = f"The results {subject.where(name)} rest on"
        if 0 < size < _FEW_TESTED:
            yield f"{results} only {who}, which is too few to judge a model."
        elif 0 < size < _FEW_EXTERNAL and name in subject.result.external:
            yield f"{results} {who}, so their intervals are wide."


def _failures(subject: StudySubject) -> Iterator[str]:
    for name, fit in subject.fitted.items():
        label, total = subject.label(name), fit.validation.count
        if not subject.signatures[name].pipeline.names:
            yield f"The locked model of {label} is empty: every patient gets the same score."
        if empty := fit.validation.empty:
            yield f"{empty} of {total} validation fits of {label} kept no feature."
        for reason, times in fit.validation.failures.items():
            yield f"{times} of {total} validation fits of {label} failed and are left out: {reason}"
        if failed := fit.failed_learners:
            yield f"For {label}, {words.series(failed)} failed and could not be chosen."


def _gaps(subject: Subject) -> Iterator[str]:
    for name in subject.tested_sets:
        each, title = subject.result.sets[name], subject.sets[name]
        for signature, lacking in each.not_scorable.items():
            label = subject.label(signature)
            yield f"“{label}” is not scorable in {name}, which lacks {lacking}."
        for horizon, reason in each.not_estimable:
            yield f"{title}: figures at {subject.time(horizon)} are not estimable ({reason})."
    for name, locked in subject.result.signatures.items():
        if lost := [subject.risk_labels[key].lower() for key in locked.lacking_risks]:
            yield (
                f"The locked model of {subject.label(name)} gives no {words.series(lost, 'or')}: "
                "training has no event before that time, or no follow-up as long."
            )


def _headline_figure(subject: Subject) -> Figure:
    marks = []
    for (name,), part in grouped(subject.headlines, "set"):
        marks.append(Mark(subject.sets[name]))
        for row in records(part):
            each = subject.series[row.signature]
            marks.append(Mark.estimate(INDENT + each.label, row, each.colour, name == APPARENT))
    return Figure(
        f"{subject.metric} for {subject.name}",
        "Lines are 95% intervals, and the dotted line is chance."
        + (" Hollow marks are apparent." if APPARENT in subject.sets else ""),
        partial(forest, {"": marks}, subject.metric, ratios=False),
    )
