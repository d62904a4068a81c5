"""Under Cohort: a page for each model, and one for the comparisons."""

from itertools import count

from flask import Blueprint, abort, flash, render_template, request, url_for
from flask.typing import ResponseReturnValue

from signatura.app.models.comparisons import primary_section, score_rows, write_comparisons
from signatura.app.models.form import ModelForm
from signatura.app.models.references import primary_in_words, source_items
from signatura.app.models.rows import names_in
from signatura.app.models.steps import title_of
from signatura.app.saving import saved
from signatura.app.study import Draft, as_list, as_text
from signatura.learn.fit import MOST_UNPENALISED
from signatura.learn.learners import LEARNERS
from signatura.prose import count as counted
from signatura.prose import series
from signatura.report.words import capital
from signatura.study.recipes import is_overnight

pages = Blueprint("models", __name__)

SOURCES = {
    "columns": "the ticked columns",
    "radiomics": "radiomics of {}",
    "habitats": "tumour habitats of {}",
    "colour": "colour measures of {}",
    "pet": "PET measures of {}",
    "embedding": "a frozen network's embedding of {}",
    "network": "a network trained on {}",
    "genes": "genes",
    "scores": "the scores of {}",
    "selected": "the features kept by {}",
}


@pages.route("/cohort/model", methods=["GET", "POST"])
def page() -> ResponseReturnValue:
    """The page of the named model, or with no name that of a new one."""
    draft = Draft()
    names = draft.keys("signatures")
    unused = (each for n in count(len(names) + 1) if (each := f"model {n}") not in names)
    name = request.args.get("name", next(unused))
    if "name" in request.args and name not in names:
        abort(404)
    form = ModelForm(draft, name)
    if request.method == "GET":
        return render_template("model.html", draft=draft, form=form, most=MOST_UNPENALISED)
    with draft.editing() as revision:
        name = form.write(revision)
    return _saved(draft, url_for(".page", name=name))


@pages.route("/cohort/comparisons", methods=["GET", "POST"])
def comparisons() -> ResponseReturnValue:
    draft = Draft()
    if request.method == "GET":
        scores, primary = score_rows(draft), primary_section(draft)
        return render_template("comparisons.html", draft=draft, scores=scores, primary=primary)
    with draft.editing() as revision:
        write_comparisons(draft, revision)
    return _saved(draft, url_for(".comparisons"))


@pages.app_template_global()
def model_in_words(draft: Draft, name: str) -> str:
    """A model's line on the Cohort screen."""
    place = ("signatures", name)
    model, label = draft.get(*place), draft.get(*place, "label")
    sources = [
        SOURCES[key].format(series(map(as_text, source_items(model, key))))
        for key in draft.keys(*place)
        if key in SOURCES
    ]
    text = f"{capital(as_text(label))}: from" if label else "From"
    text += f" {', and '.join(sources) or 'no input yet'}."
    if steps := len(as_list(draft.get(*place, "select"))):
        text += f" Selection in {counted(steps, 'step')}."
    learners = names_in(draft.get(*place, "learner"))
    if learners[1:]:
        return f"{text} The best of {len(learners)} learners."
    return " ".join([text, *(f"{capital(title_of(each, LEARNERS))}." for each in learners)])


pages.add_app_template_global(is_overnight)
pages.add_app_template_global(primary_in_words)


def _saved(draft: Draft, here: str) -> ResponseReturnValue:
    if "check" in request.form:
        return saved(url_for("check.page"))
    flash(f"Saved to {draft.file.name}.")
    return saved(here)
