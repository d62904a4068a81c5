"""The learners of one signature side by side; and learners or signatures fold by fold."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial

import pandas as pd

from signatura.report import words
from signatura.report.figures.canvas import Series
from signatura.report.figures.curves import curves, variation
from signatura.report.outline import Block, Figure, Table, Text
from signatura.report.sections.performance import curve_rows
from signatura.report.subject import Subject, grouped, parts, records
from signatura.study.study import VALIDATION
from signatura.validate.by_fold import ByFold
from signatura.validate.learners import LearnerComparison, compare_learners

_CALLS = ("accuracy", "sensitivity", "specificity", "ppv", "npv", "f1")
_CELLS = ("true_positive", "false_positive", "false_negative", "true_negative")
_SHORT_FORMS = {"svm": "SVM", "lda": "LDA", "knn": "k-NN", "mlp": "MLP", "bayes": "Bayes"}
_SHORT_FORMS |= {"lightgbm": "LightGBM", "adaboost": "AdaBoost"}
_T_TEST = "Nadeau and Bengio's corrected resampled t-test, which allows for the folds' overlap."


def learners(subject: Subject, name: str) -> Iterator[Block]:
    compared = compare_learners(subject.result, name)
    if compared is None:
        return
    of, evaluation = (
        f"the learners of {subject.label(name)} for {subject.name}",
        compared.evaluation,
    )
    yield Text(
        "Every fit chose its learner by inner cross-validation, so the figure to report is that of "
        "the whole procedure. The best learner's is picked on the validation patients, and is "
        "optimistic."
    )
    yield _side_by_side(subject, name, compared, of)
    series = {
        each: Series.numbered(place, _label(each))
        for place, each in enumerate(evaluation.metrics["signature"].unique())
    }
    yield from _curves(subject, compared, series, of)
    if compared.by_fold:
        legend = "Boxes span the quartiles of the folds, which are the dots."
        draw = partial(variation, evaluation.by_fold, {}, series, subject.metric, "")
        yield Figure(f"{subject.metric} in each fold, of {of}", legend, draw)
        yield _means(compared.by_fold, of, "Learner", _label, folded=False)
    if len(evaluation.confusion):
        yield _calls(compared, of)
    paired = "A paired z-test on the same patients." if subject.has_time else "DeLong's test."
    test = _T_TEST if compared.by_fold else paired
    if len(compared.tests):
        yield _tests(compared.tests, of, "Learner", _label, test, folded=len(series) > 6)


def signatures_by_fold(subject: Subject) -> Iterator[Table]:
    validation, of = subject.result.sets[VALIDATION], f"the signatures for {subject.name}"
    if validation.scheme == "cross_validation" and len(subject.result.fits) > 1:
        by_fold = ByFold.of(validation.predictions, validation.truth)
        yield _means(by_fold, of, "Signature", subject.label, folded=True)
        yield _tests(by_fold.tests(), of, "Signature", subject.label, _T_TEST, folded=True)


def search(subject: Subject, of: str, tables: Mapping[str, pd.DataFrame]) -> Block:
    table = tables["search"].sort_values("concordance", ascending=False, kind="stable")
    settings = table.drop(columns=["concordance", "chosen"])
    rows = [
        [*map(str, values), words.number(figure)]
        for values, figure in zip(records(settings), table["concordance"], strict=True)
    ]
    header = [*(words.capital(each.replace("_", " ")) for each in settings.columns), subject.metric]
    note = "The first row was chosen. These figures of inner folds served to tune, and are no test."
    return Table(f"Random search {of}", header, rows, [note], table, 0, folded=True)


def _label(learner: str) -> str:
    parts = [_SHORT_FORMS.get(part, part) for part in learner.replace("_", " ").split()]
    return " ".join(parts) if learner.startswith("knn") else words.capital(" ".join(parts))


def _cell(metrics: pd.DataFrame, name: str, metric: str, decimals: int = 3) -> str:
    found = metrics[(metrics["signature"] == name) & (metrics["metric"] == metric)]
    cells = (words.estimate(row.value, row.low, row.high, decimals) for row in records(found))
    return next(cells, "–")


def _side_by_side(subject: Subject, name: str, compared: LearnerComparison, of: str) -> Table:
    headline, metrics = subject.outcome.headline_metric, compared.evaluation.metrics
    whole = subject.result.sets[VALIDATION].evaluation.metrics
    locked, choices = subject.result.fits[name].record.learner, compared.choices.reset_index()
    failures = bool(choices["failed"].any())
    rows = [["The whole procedure", _cell(whole, name, headline), *"–" * (3 + failures)]]
    rows += [
        [
            _label(row.signature) + " (locked)" * (row.signature == locked),
            _cell(metrics, row.signature, headline),
            f"{row.chosen} of {row.fits}",
            *[str(row.failed)] * failures,
            words.number(row.inner),
            words.number(row.apparent),
        ]
        for row in records(choices)
    ]
    header = ["Learner", f"Validated {subject.metric} (95% CI)", "Chosen", *["Failed"] * failures]
    header += ["In inner folds", "Apparent"]
    notes = [f"The last two columns are the {subject.metric} within the training patients."]
    notes += ["A learner's figures leave out the fits in which it failed."] * failures
    listed = subject.results.plans[name].learners
    kinds = [kind for kind, _ in listed]
    notes += [
        f"{_label(unique)}: {learner.describe()}."
        for unique, (kind, learner) in zip(choices["signature"], listed, strict=True)
        if kinds.count(kind) > 1
    ]
    numbers = choices.merge(metrics, how="left").rename(columns={"signature": "learner"})
    muted = [len(header) - 2, len(header) - 1]
    return Table(f"Results of {of}", header, rows, notes, numbers, muted=muted)


def _curves(
    subject: Subject, compared: LearnerComparison, series: Mapping[str, Series], of: str
) -> Iterator[Figure]:
    legend = "On the validation patients. The curves of several folds or repeats are averaged."
    for suffix, some in parts(curve_rows(subject, compared.evaluation), 3):
        title = f"ROC, calibration and decision curves of {of}{suffix}"
        yield Figure(title, legend, partial(curves, some, series))


def _calls(compared: LearnerComparison, of: str) -> Table:
    confusion, metrics = compared.evaluation.confusion, compared.evaluation.metrics
    shown = () if compared.by_fold else _CALLS
    rows = [
        [
            _label(row.signature),
            *(f"{round(getattr(row, cell), 1):g}" for cell in _CELLS),
            *(_cell(metrics, row.signature, metric, 2) for metric in shown),
        ]
        for row in records(confusion)
    ]
    header = ["Learner", "TP", "FP", "FN", "TN", *(words.METRICS[each] for each in shown)]
    note = (
        "True and false positives and negatives, at Youden's threshold of the training patients. "
        "Where validation has several repeats, counts are their means."
    )
    return Table(f"Confusion matrices of {of}", header, rows, [note], confusion)


def _means(by_fold: ByFold, of: str, noun: str, label: Callable[[str], str], folded: bool) -> Table:
    summary = by_fold.summary()
    most = len(by_fold.figures) // summary["signature"].nunique()
    rows = [
        [label(name)]
        + [
            f"{words.number(row.mean)} ({words.number(row.sd)})"
            + f" [{row.folds}]" * (row.folds < most)
            for row in records(part)
        ]
        for (name,), part in grouped(summary, "signature")
    ]
    header = [noun, *(words.METRICS[each] for each in by_fold.figures.columns)]
    notes = [f"Mean (SD) of {most} folds. The SD is no standard error: the folds overlap."]
    if (summary["folds"] < most).any():
        notes.append("In brackets: the number of folds that have the figure, where some do not.")
    return Table(f"Means over the folds, of {of}", header, rows, notes, summary, folded=folded)


def _tests(
    tests: pd.DataFrame, of: str, noun: str, label: Callable[[str], str], test: str, folded: bool
) -> Table:
    first, *others = tests["metric"].unique()
    rows = [
        [
            *map(label, pair),
            words.estimate(row.difference, row.low, row.high),
            *map(words.p_value, (row.p, row.p_bonferroni)),
        ]
        for pair, part in grouped(tests, "signature", "reference")
        for row in records(part.head(1))
    ]
    difference = f"Difference in {words.METRICS[first]} (95% CI)"
    header = [noun, "Against", difference, "p", "Bonferroni's p"]
    notes = [test, *["The workbook has the tests of the other metrics too."] * bool(others)]
    return Table(f"Pairwise tests of {of}", header, rows, notes, tests, 2, folded=folded)
