"""Says how a study's models and validation differ from those of the recipe that it follows."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import yaml

from signatura.learn.plan import Plan
from signatura.learn.selectors import SELECTORS
from signatura.learn.sources import SOURCES
from signatura.learn.sources.network import Network
from signatura.prose import series
from signatura.study.file import StudyLoader
from signatura.study.papers import PAPERS
from signatura.study.recipes import is_overnight, recipe_text
from signatura.study.signatures import SignatureSpec
from signatura.study.study import Study
from signatura.study.suv_threshold import SuvThreshold

Steps = list[tuple[str, object]]

_OF_THE_COHORT = "columns"
"""The source that only names a cohort's own data."""
_WORDS = {
    **{f"{kind}.images": "the input" for kind in SOURCES},
    **dict.fromkeys(["scores.signatures", "selected.signatures"], "the choice of models"),
    "pet.measures": "the choice of PET measures",
    "radiomics.resample": "the resampling",
    "radiomics.filters": "the choice of filters",
    "habitats.k": "the number of clusters to try",
    "habitats.clustering": "the method of clustering",
    "habitats.resample": "the side of a voxel in mm",
    "habitats.interpolator": "the interpolation",
    "habitats.window": "the side of a window in voxels",
    "habitats.local_features": "the choice of local features",
    "habitats.radiomics": "the extraction of radiomic features",
    "network.backbone": "the choice of backbone",
    "network.backbones": "the number of backbones",
    "network.size": "the network's input size",
    "network.margin": "the margin around the lesion",
    "network.separately": "the use of a network for each image",
    "network.output": "the network's output",
    "network.epochs": "the largest number of epochs",
    "network.cycle": "the number of epochs in a cycle of the learning rate",
    "network.patience": "the patience of early stopping",
    "network.batch_size": "the batch size",
    "network.learning_rate": "the learning rate",
    "network.momentum": "the momentum",
    "network.weight_decay": "the weight decay",
    "network.gradient_limit": "the limit on the norm of gradients",
    "network.dropout": "the dropout rate",
    "network.augment": "the use of random flips and crops",
    "network.drop_early": "the early dropping of backbones",
    "sources": "the kind of input",
    "prepare": "the preparation of features",
    "select": "the selection of features",
    "learner": "the choice of learner",
    "risk_groups": "the rule for risk groups",
    "threshold": "the threshold for classification",
}
_RANGES = ("habitats.k",)
_UNORDERED = {"signatures", "measures"}
_OFF = {"network.patience": None, "network.gradient_limit": None, "radiomics.resample": (0,)}


def departures(study: Study) -> tuple[str, ...]:
    """Returns sentences for the Methods, or none if the study names no recipe."""
    if study.recipe is None:
        return ()
    recipe = Study.model_validate(yaml.load(recipe_text(study.recipe), StudyLoader))
    own, found = study.signatures, []
    for name, theirs in recipe.signatures.items():
        if name not in own:
            found.append(f"The model “{theirs.label or name}” was left out.")
        elif changes := list(_changes(_settings(own[name], study), _settings(theirs, recipe))):
            found.append(f"For “{own[name].label or name}”, {'; '.join(changes)}.")
    if added := [f"“{own[name].label or name}”" for name in own if name not in recipe.signatures]:
        found.append(f"We added {series(added)}.")
    if (papers := _thresholds(recipe)) and _thresholds(study) - papers:
        found.append("The threshold for lesions on PET differed.")
    if study.validation.model_dump() != recipe.validation.model_dump():
        found.append("The design of the validation differed.")
    return (
        f"The models were adapted from those of “{PAPERS[study.recipe].title}”. Signatura's recipe "
        f"{study.recipe} holds that paper's method, with the departures that its manual lists.",
        _opening(study, differs=bool(found)),
        *found,
    )


def _opening(study: Study, *, differs: bool) -> str:
    if not differs:
        return "This study kept the recipe's settings for the models and the validation."
    if is_overnight(study.model_dump()):
        return "This study started from the smaller settings for a computer with no GPU."
    return "This study differed from the recipe."


def _thresholds(study: Study) -> set[SuvThreshold]:
    """A finished mask has none, since the study does not say how it was made."""
    images = study.cohort.images.values()
    return {SuvThreshold.parse(each.threshold) for each in images if each.threshold}


def _settings(spec: SignatureSpec, study: Study) -> dict[str, Any]:
    """Returns a signature's settings by their paths, with each default filled in."""
    plan = Plan.parse("", spec, tuple(study.outcomes))
    found = spec.model_dump(exclude={"label", "outcomes", *spec.sources})
    lists = {"prepare": plan.preparers, "select": plan.selectors, "learner": plan.learners}
    found |= {key: [(k, step.model_dump()) for k, step in steps] for key, steps in lists.items()}
    found["sources"] = set(spec.sources)
    for kind, source in plan.sources:
        settings = {} if kind == _OF_THE_COHORT else source.model_dump(by_alias=True)
        if isinstance(source, Network):
            used = {"size": source.shape[::-1], "cycle": source.schedule.cycle}
            settings = {"backbones": len(source.backbone)} | settings | used
        settings |= {key: set(settings[key]) for key in _UNORDERED & settings.keys()}
        found |= {f"{kind}.{key}": value for key, value in settings.items()}
    return found


def _changes(own: Mapping[str, Any], theirs: Mapping[str, Any]) -> Iterator[str]:
    for path in (path for path in theirs if path in own):
        what = _WORDS.get(path, f"the setting “{path.rpartition('.')[2].replace('_', ' ')}”")
        new, old = _written(own[path], path), _written(theirs[path], path)
        if new and old:
            if new.casefold() != old.casefold():
                yield f"{what} was {new} instead of {old}"
        elif path == "select" and (absent := _absent_steps(own[path], theirs[path])):
            yield f"{what} differed, and left out {series(absent)}"
        elif own[path] != theirs[path]:
            # A text may be a path on the user's computer. The Methods name what was used anyway.
            yield f"{what} differed"


def _absent_steps(own: Steps, theirs: Steps) -> list[str]:
    return [f"the step “{SELECTORS[k].title}”" for k in dict(theirs) if k not in dict(own)]


def _written(value: Any, path: str) -> str:
    """Writes images in their order, a switch, or numbers. Anything else gives nothing."""
    if path.endswith(".images"):
        return series(value)
    if path in _OFF and value == _OFF[path]:
        return "off"
    if isinstance(value, bool):
        return "on" if value else "off"
    values = value if isinstance(value, tuple | list) else [value]
    if not all(type(each) in (int, float) for each in values):
        return ""
    between = " to " if path in _RANGES else " × "
    return between.join(np.format_float_positional(each, trim="-") for each in values)
