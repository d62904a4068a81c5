"""Chooses between a paper's settings and those that finish overnight without a GPU."""

from importlib.util import find_spec
from textwrap import wrap

from signatura.nets.settings import Layout, dimensions_of
from signatura.problems import InputError, did_you_mean
from signatura.prose import series
from signatura.study.papers import PAPERS
from signatura.study.revision import Revision

SETTINGS = ("paper", "overnight")


def choose_settings(study: Revision, recipe: str, settings: str | None) -> None:
    """Writes the overnight settings into the recipe, if they are asked for or there is no GPU."""
    if settings not in (None, *SETTINGS):
        raise InputError(f"There are no settings '{settings}'. {did_you_mean(settings, SETTINGS)}")
    if recipe not in PAPERS:
        if settings:
            raise InputError(
                f"The recipe {recipe} needs no GPU, and has one set of settings. Only "
                f"{series(PAPERS)} have a choice."
            )
        return
    if settings == "paper" or (settings is None and _trains_on_gpu(study)):
        return
    remark = [
        "# These settings were made smaller, to finish overnight without a GPU.",
        "# With a GPU, put back the values below, or use `signatura init --settings paper`.",
    ]
    for path, value in PAPERS[recipe].overnight.items():
        place = path.split(".")
        papers = f"{'.'.join(place[1:])}: {study.get(place)}".replace("'", "")
        remark += wrap(papers, 100, initial_indent="#   ", subsequent_indent="#     ")
        study.set(place, value)
    study.comment(["recipe"], remark)


def _trains_on_gpu(study: Revision) -> bool:
    """Asks PyTorch, since a card is of no use to a PyTorch that was built without CUDA."""
    if find_spec("torch") is None:
        return False
    from signatura.nets.devices import device_for

    given = study.get(["signatures", "deep", "network", "backbone"])
    backbone = given if isinstance(given, str) else given[0]
    return device_for(Layout(backbone, 1, (1,) * dimensions_of(backbone))) != "cpu"
