"""The methods of each signature: its steps as they were set, and what they did in its fits."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from signatura.learn.fit import MOST_UNPENALISED
from signatura.learn.learners.tuned import Tuned
from signatura.learn.plan import Plan
from signatura.learn.training import INNER_FOLDS
from signatura.model.scorers import Linear
from signatura.report import words
from signatura.report.sections.external import left_unharmonised
from signatura.report.subject import Subject
from signatura.validate.batches import harmonisation_of

_DEFAULT_LEARNER = (
    f"plain regression if at most {MOST_UNPENALISED} parameters remained, and else an elastic net"
)


def signature_methods(plan: Plan, subjects: Sequence[Subject]) -> str:
    """A sentence that holds for some outcomes only names them."""
    subjects = [each for each in subjects if plan.name in each.result.fits]
    sources = words.series(step.describe() for _, step in plan.sources)
    sentences = [f"The signature “{plan.label}” took {sources}."]
    for step in (missing_values, _harmonisation, _selection, _learner, _locked, _risk_groups):
        sentences += by_outcome(step, plan, subjects)
    return " ".join(sentences)


def by_outcome(
    step: Callable[[Plan, Subject], str], plan: Plan, subjects: Sequence[Subject]
) -> Iterator[str]:
    outcomes = defaultdict(list)
    for subject in subjects:
        outcomes[step(plan, subject)].append(subject.name)
    for text, names in outcomes.items():
        if text and len(outcomes) == 1:
            yield words.capital(text)
        elif text:
            yield f"For {words.series(names)}, {text}"


def missing_values(plan: Plan, subject: Subject) -> str:
    steps = dict(plan.preparers)
    fill = steps["impute"].describe()
    if not subject.result.fits[plan.name].record.imputed:
        return f"no training value was missing; a gap in another patient is filled with {fill}."
    text = f"missing values were filled with {fill}."
    if marks := steps.get("missing_indicators"):
        text += f" Any variable that was {marks.describe()} also got an indicator of that."
    return text


def cut_off_rule(plan: Plan, subject: Subject) -> str:
    if plan.risk_groups in ("median", "tertiles"):
        # A score that needed a slope of its own was also cut on cross-fitted values.
        own = subject.signatures[plan.name].risk.slope == 1
        return f"the {plan.risk_groups} of {'the' if own else 'cross-fitted'} training scores"
    log_rank = plan.risk_groups == "logrank" and subject.has_time
    index = "the largest log-rank statistic" if log_rank else "Youden's index"
    return f"{index} of cross-fitted training scores"


def in_brief(plan: Plan, subjects: Sequence[Subject]) -> tuple[str, list[str]]:
    """A signature's label, and its inputs, selection and learner in a few words."""
    inputs = words.series(step.describe() for _, step in plan.sources)
    selection = " → ".join(name for name, _ in plan.selectors).replace("_", " ")
    fits = (each.result.fits[plan.name] for each in subjects if plan.name in each.result.fits)
    names = dict(plan.learners) or dict.fromkeys(fit.record.learner for fit in fits)
    label = plan.label if plan.label == plan.name else f"{plan.label} ({plan.name})"
    return label, [inputs, selection or "none", words.series(names, "or").replace("_", " ")]


def _harmonisation(plan: Plan, subject: Subject) -> str:
    if not (locked := harmonisation_of(subject.signatures[plan.name])):
        return ""
    combat = dict(plan.preparers)["combat"]
    moved = ((locked.scale != 1) | (locked.shift != 0)).any(axis=0).sum()
    if len(locked.batches) < 2:
        return f"{combat.describe()} was asked for, but training had one batch, so it did nothing."
    return (
        f"{combat.describe()} was fitted to the training patients, and changed {moved} of the "
        f"locked model's {words.count(len(locked.names), 'feature')}. "
        f"{left_unharmonised(plan.name, subject)}"
    ).strip()


def _selection(plan: Plan, _: Subject) -> str:
    steps = ", then ".join(step.describe() for _, step in plan.selectors)
    sentences = [f"features were selected by {steps}."] if steps else []
    if plan.always:
        sentences.append(
            f"{'No' if steps else 'no'} selection applied to {words.series(plan.always)}."
        )
    return " ".join(sentences)


def _learner(plan: Plan, subject: Subject) -> str:
    if not plan.learners:
        used = {choice.learner for choice in subject.result.choices(plan.name)}
        used.add(subject.result.fits[plan.name].record.learner)
        return f"its learner was {_DEFAULT_LEARNER}." if "elastic_net" in used else ""
    steps = (
        step.for_outcome(subject.outcome) if isinstance(step, Tuned) else step
        for _, step in plan.learners
    )
    learners = [step.describe() for step in steps]
    if len(learners) > 1:
        return f"its learner was the best in {INNER_FOLDS} inner folds of: {'; '.join(learners)}."
    method = subject.result.fits[plan.name].record.method
    return "" if learners == [method] else f"its learner was set to be {learners[0]}."


def _locked(plan: Plan, subject: Subject) -> str:
    fit = subject.result.fits[plan.name]
    record = fit.record
    offered, kept = words.count(record.funnel[0][1], "candidate feature"), record.funnel[-1][1]
    firth = ", with Firth's penalty" if record.used_firth else ""
    text = f"the locked model is {record.method}{firth}, on {kept:,} of {offered}."
    if "scores" in dict(plan.sources) and isinstance(fit.signature.scorer, Linear):
        text += " No score was allowed a negative weight."
    return text


def _risk_groups(plan: Plan, subject: Subject) -> str:
    return f"risk groups were cut at {cut_off_rule(plan, subject)}."
