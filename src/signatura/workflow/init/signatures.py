"""Fills a recipe's signatures with the columns and images that were found."""

from textwrap import wrap
from typing import Any

from signatura.cohort.names import words
from signatura.problems import listing
from signatura.study.revision import Revision
from signatura.study.undecided import MARK, is_undecided
from signatura.workflow.init.columns import Roles
from signatura.workflow.init.vocabulary import DESCRIPTOR


def fill_signatures(
    study: Revision, roles: Roles, images: dict[str, Any], outcomes: dict[str, Any]
) -> None:
    _set_yardsticks(study, roles.yardsticks)
    if images and not (roles.predictors or roles.doubts):
        _drop_columns(study)
    _fill_lists(study, roles, images, outcomes)
    study.comment(["signatures"], _left_out(roles))


def _drop_columns(study: Revision) -> None:
    """Removes the signatures that need clinical columns, and the report's tables of them."""
    gone: set[str] = set()
    for name, each in list(study.settings["signatures"].items()):
        parts = {*each.get("scores", ()), *each.get("selected", ())}
        if "columns" in each or (parts and len(parts - gone) < 2):
            gone.add(name)
            _discard(study, "signatures", name)
        elif parts & gone:
            for key in each.keys() & {"scores", "selected"}:
                study.set(
                    ["signatures", name, key], [n for n in each[key] if n not in gone] or None
                )
    if study.get(["report"]):
        _discard(study, "report")
    study.uncomment(["signatures", next(iter(study.settings["signatures"]))])


def _discard(study: Revision, *place: str) -> None:
    study.uncomment(place)
    study.remove(place)


def _set_yardsticks(study: Revision, names: list[str]) -> None:
    had_some = study.get(["yardsticks"])
    if names:
        study.remove(["yardsticks"])
        later = {
            key: study.settings.pop(key) for key in ("validation", "report") if study.get([key])
        }
        study.settings |= {"yardsticks": names, **later}
        study.comment(["yardsticks"], [] if had_some else [""])
    elif had_some:
        _discard(study, "yardsticks")


def _fill_lists(
    study: Revision, roles: Roles, images: dict[str, Any], outcomes: dict[str, Any]
) -> None:
    predictors = roles.predictors

    def like_the_recipes(anchor: str) -> list[str]:
        theirs = [set(words(name).split()) for name in study.anchored_list(anchor) or ()]
        return [name for name in predictors if any(t <= set(words(name).split()) for t in theirs)]

    def or_ask(names: list[str], what: str) -> list[str]:
        known = f" There are {listing(predictors)}." if predictors else ""
        return names or [f"{MARK}which columns are {what}?{known}"]

    described = study.anchored_list("descriptors")
    seen = [name for name in predictors if described and DESCRIPTOR.search(words(name))]
    clinical = [name for name in predictors if name not in seen] + _ask_about(roles.doubts)
    if clinical and all(is_undecided(each.get("label")) for each in outcomes.values()):
        clinical.append(
            f"{MARK}which of these are known at the time when the model would be used? No outcome "
            "was found, so it may be among them. Remove the others, and this question."
        )
    filled = {
        "clinical": or_ask(clinical, "clinical data"),
        "descriptors": or_ask(seen, "the sonographer's findings"),
        "core": or_ask(like_the_recipes("core"), "to enter beside the genes"),
        "named": or_ask([], "the predictors chosen before anyone saw these outcomes"),
        "forced": like_the_recipes("forced"),
        "markers": like_the_recipes("markers"),
        "images": list(images),
        "labels": [name for name, each in outcomes.items() if "by" in each],
    }
    for anchor, names in filled.items():
        if (shared := study.anchored_list(anchor)) is not None:
            shared[:] = names

    signatures = study.settings["signatures"]
    drop_image_signatures(study)
    if not any({"second_mask", "repeat_mask"} & each.keys() for each in images.values()):
        for steps in (each.get("select", []) for each in signatures.values()):
            if steps and "icc" in steps[0]:
                del steps[0]


def _ask_about(doubts: dict[str, str]) -> list[str]:
    if not doubts:
        return []
    columns = listing((f"{name} ({why})" for name, why in doubts.items()), 30)
    return [
        f"{MARK}which of these are known at the time when the model would be used: {columns}? "
        "Put those in place of this question, or remove it."
    ]


def drop_image_signatures(study: Revision) -> None:
    """Removes the basic recipe's radiomics and combined signatures, if it has no images."""
    if study.get(["signatures", "radiomics", "radiomics"]) == []:
        study.set(["signatures", "radiomics"], None)
        if study.get(["signatures", "combined", "scores"]) == ["clinical", "radiomics"]:
            study.set(["signatures", "combined"], None)


def _left_out(roles: Roles) -> list[str]:
    lines = [
        f"# {line}"
        for reason, names in roles.left_out.items()
        for line in wrap(
            f"Not proposed as predictors ({reason}): {listing(names, 30)}.",
            98,
            break_on_hyphens=False,
        )
    ]
    return ["".join(filter(str.isprintable, line)) for line in lines]
