"""The forms for models and comparisons write what a person would, and nothing else."""

import html
import json
import os
import re
from pathlib import Path
from random import Random

import pytest
import yaml
from app_forms import Form, submit
from random_studies import Writer

from signatura.learn.learners import LEARNERS
from signatura.learn.learners.regression import PlainRegression
from signatura.learn.plan import Plan
from signatura.study.file import read_study, read_yaml
from signatura.study.papers import PAPERS
from signatura.study.recipes import RECIPES, recipe_text, recipe_with
from signatura.study.revision import Revision

pytestmark = pytest.mark.slow

EXAMPLES = sorted((Path(__file__).parents[2] / "examples").glob("*.yaml"))
STUDY = """\
cohort:
  sheet: patients.csv
  id: Case
  images:
    before: {modality: pet, image: "{Case}/1.nii", mask: "{Case}/1m.nii"}
    after: {modality: pet, image: "{Case}/2.nii", mask: "{Case}/2m.nii"}
outcomes:
  pfs: {time: Follow-up, unit: months, event: Status, positive: Progressed, horizons: [6]}
  status: {label: Status, positive: Progressed}
signatures:
  clinical:   # agreed on Monday
    # Known before treatment.
    columns: &clinical [Age, Shape]
  texture:
    outcomes: [pfs]
    radiomics: {images: [before, after], bin_width: 0.5}
    select:
      - correlation: 0.9   # as in the paper
      - vote: {of: [{lasso: {folds: 5}}, rfe], at_least: 2}
    learner: {random_forest: {trees: 100, search: 5}}
  combined: {outcomes: [pfs], scores: [clinical, texture], always: [clinical score]}
yardsticks: [LDH]
report:
  primary: {outcome: pfs, signature: combined, against: clinical}   # the question
  describe: *clinical
"""
COMPARISONS = "/cohort/comparisons"


@pytest.fixture
def file(folder):
    (folder / "study.yaml").write_text(STUDY, encoding="utf-8")
    return folder / "study.yaml"


@pytest.fixture
def edit(client, file):
    """Saves a model's page, and returns the study's text."""

    def save(name, *changes):
        changes = {key: value for each in changes for key, value in each.items()}
        answer = submit(client, file, changes, "/cohort/model", **({"name": name} if name else {}))
        assert answer.status_code == 302, answer.text
        return file.read_text(encoding="utf-8")

    return save


def at(model, *keys):
    return json.dumps(["signatures", model, *keys])


def ticks(model):
    return str(("signatures", model, "columns"))


def rows(field, *listed):
    """Each row is its position in the study or a new name, and then any changed texts."""
    texts = {f"{field}:{row[0]}:{n}": text for row in listed for n, text in enumerate(row[1:])}
    return {field: [str(row[0]) for row in listed], **texts}


def page_of(client, file, name):
    return client.get("/cohort/model", query_string={"study": file, "name": name}).text


def offered(page, field, outcomes):
    menu = html.unescape(page).partition(f'name="{field}:new:0"')[2].partition("</select>")[0]
    options = re.findall(r"""<option value="(\w+)"(?: data-unsuited='(.+?)')?>(.+?)<""", menu)
    return {
        key: words for key, bad, words in options if outcomes.isdisjoint(json.loads(bad or "[]"))
    }


def save_every_form(client, file, names):
    before = file.read_bytes()
    for path, query in [(COMPARISONS, {}), *(("/cohort/model", {"name": n}) for n in names)]:
        answer = submit(client, file, path=path, **query)
        assert answer.status_code == 302, answer.text.partition("<h1>")[2]
        assert file.read_bytes() == before, query


def with_our_sheet(text):
    study = Revision(text)
    for key, value in {"sheet": "patients.csv", "id": "Case", "rename": None, "keep": None}.items():
        study.set(["cohort", key], value)
    return study.text()


def test_no_recipe_or_example_changes_when_its_forms_are_saved(client, file):
    for source in (*RECIPES.values(), *EXAMPLES):
        file.write_text(with_our_sheet(source.read_text(encoding="utf-8")), encoding="utf-8")
        save_every_form(client, file, read_yaml(file)["signatures"])


@pytest.mark.parametrize("seed", range(int(os.environ.get("SIGNATURA_RANDOM_STUDIES", 3))))
def test_a_model_in_any_layout_changes_only_where_it_is_edited(client, file, edit, seed):
    rng = Random(seed)
    choices = {
        "columns": ["Age", ["age", "'LD*'", "Misspelt"], {"names": ["Age"]}],
        "pet": ["before", {"images": ["after", "before"], "change": "true", "measures": "mtv"}],
        "genes": ["all", "true", {"probes": "mean"}],
        "terms": [{"Age": "log", "LDH": {"spline": ["1", "2.50", "3"]}}, {"Age": "cubed"}],
        "interactions": [[["Age", "Shape"]], ["Age"]],
        "select": ["lasso", [{"univariable": "0.10"}, {"rfe": ["5", "10"]}, "unknown"]],
        "learner": [{"mlp": ["4", "4"]}, ["cox", {"svm": {"kernel": "odd", "c": "1"}}]],
        "risk_groups": ["median", {"risks": "0.10", "at": "6"}, "thirds"],
    }
    study = {
        "outcomes": {"status": {"label": "Status", "positive": "Progressed"}},
        "signatures": {n: {key: rng.choice(some) for key, some in choices.items()} for n in "ab"},
        "yardsticks": rng.choice(["LDH", [{"IPI": "LDH"}, {"Age": {"positive_from": "'060'"}}]]),
    }
    text = Writer(rng).document(study) + "\ncohort: {sheet: patients.csv, id: Case}\n"
    file.write_bytes(text.encode())
    save_every_form(client, file, "ab")
    expected = read_yaml(file)
    models = dict(expected["signatures"])
    models["c"] = models.pop("a") | {"label": "New"}
    expected["signatures"] = models
    edit("a", {"name": "c", at("a", "label"): "New"})
    assert read_yaml(file) == expected


def test_a_new_model_is_written_as_a_person_would(edit, file):
    new = "model 4"
    text = edit(
        None,
        {"name": "response", ticks(new): ["Age", "LDH"], at(new, "outcomes"): "pfs"},
        {at(new, "pet"): ["before", "after"], at(new, "pet", "change"): '["after", "before"]'},
        rows(at(new, "terms"), ("x", "Age", "spline"), ("y", "LDH", "linear_spline at", "1.5")),
        rows(at(new, "interactions"), ("x", "Age", "LDH")),
        rows(at(new, "select"), ("x", "correlation", "0,8"), ("y", "stepwise")),
        rows(at(new, "learner"), ("x", "cox")),
        {at(new, "risk_groups"): "stated", at(new, "risk_groups", "risks"): "0.1, 0.3"},
    )
    by_hand = """\
  response:
    outcomes: [pfs]
    columns: [Age, LDH]
    pet: {images: [after, before], change: true}
    terms:
      Age: {spline: 4}
      LDH: {linear_spline: [1.5]}
    interactions: [[Age, LDH]]
    select: [{correlation: 0.8}, stepwise]
    learner: cox
    risk_groups: {risks: [0.1, 0.3]}
"""
    assert text == STUDY.replace("yardsticks", f"{by_hand}yardsticks")
    Plan.parse("response", read_study(file)[0].signatures["response"], ("pfs",))


def test_settings_without_a_control_stay_with_their_step(edit, file):
    select, learner = at("texture", "select"), at("texture", "learner")
    text = edit(
        "texture",
        {at("texture", "radiomics"): "after", f"{learner}:0:1": "300", f"{select}:0:1": "0.7"},
    )
    changes = {"[before, after]": "[after]", "trees: 100": "trees: 300", "0.9 ": "0.7 "}
    assert text == re.sub("|".join(map(re.escape, changes)), lambda old: changes[old[0]], STUDY)
    text = edit("texture", rows(select, (1, "vote", "lasso, rfe, mrmr"), (0,)), rows(learner))
    model = read_yaml(file)["signatures"]["texture"]
    vote = {"of": [{"lasso": {"folds": 5}}, "rfe", "mrmr"], "at_least": 2}
    assert model["select"] == [{"vote": vote}, {"correlation": 0.7}]
    assert "learner" not in model
    assert "# as in the paper" in text


def test_a_model_that_changes_its_only_input_keeps_its_place(edit, file):
    edit("clinical", {ticks("clinical"): [], at("clinical", "embedding"): "before"})
    assert next(iter(read_yaml(file)["signatures"].items())) == (
        "clinical",
        {"embedding": ["before"]},
    )
    edit("clinical", {ticks("clinical"): "LDH", at("clinical", "embedding"): []})
    assert next(iter(read_yaml(file)["signatures"].items())) == ("clinical", {"columns": ["LDH"]})


def test_a_renamed_model_is_renamed_wherever_it_is_named(client, edit, file):
    assert edit("clinical", {"name": "bedside"}) == re.sub("(?<![&*])clinical", "bedside", STUDY)
    submit(client, file, path="/cohort/model", name="bedside")
    version = Form(page_of(client, file, "bedside")).data["version"]
    client.post("/cohort/undo", query_string={"study": file}, data={"version": version})
    assert file.read_text(encoding="utf-8") == STUDY


def test_a_recipe_stays_valid_without_either_model_of_its_primary_comparison(client, file):
    for recipe in ("gene-survival", "pet-habitats"):
        text = with_our_sheet(recipe_text(recipe))
        for name in Revision(text).get(["report", "primary"]).values():
            file.write_text(text, encoding="utf-8")
            submit(client, file, {"action": f"remove-signatures:{name}"})
            models = read_study(file)[0].signatures
            assert name not in models
            for each in models.values():
                assert set(Plan.parse("", each, ()).upstream) <= set(models)


def test_removals_take_their_references_with_them(client, file):
    submit(client, file, {"action": "remove-signatures:clinical"})
    assert "is now &#39;combined&#39; against &#39;LDH&#39;" in page_of(client, file, "combined")
    assert read_yaml(file)["signatures"]["combined"] == {"outcomes": ["pfs"], "scores": ["texture"]}
    submit(client, file, {'["report", "primary", "against"]': "LDH"}, COMPARISONS)
    submit(client, file, {"('yardsticks',)": []})
    submit(client, file, {"action": "remove-outcomes:pfs"})
    submit(client, file, {"action": "remove-images:before"})
    study, _ = read_study(file)
    assert study.report.primary.model_dump(exclude_none=True) == {"signature": "combined"}
    assert study.signatures["texture"].outcomes == ()
    assert study.signatures["texture"].sources["radiomics"]["images"] == ["after"]


def test_a_score_gets_its_cut_and_becomes_the_comparator(client, file):
    scores = rows('["yardsticks"]', (0, "LDH", "", "1,5"), ("x", "Age", "true"))
    submit(client, file, scores, COMPARISONS)
    submit(client, file, {'["report", "primary", "against"]': "Age"}, COMPARISONS)
    listed = "[{LDH: {positive_from: 1.5}}, {Age: {higher_is_better: true}}]"
    expected = STUDY.replace("[LDH]", listed).replace("against: clinical", "against: Age")
    assert file.read_text(encoding="utf-8") == expected
    answer = submit(client, file, {'["report", "primary", "against"]': "combined"}, COMPARISONS)
    assert "cannot be compared with itself" in answer.text


def test_the_steps_offered_are_those_of_the_tables_that_suit(client, file, monkeypatch):
    monkeypatch.setitem(LEARNERS, "novel", type("Novel", (PlainRegression,), {}))
    menu = page_of(client, file, "clinical"), at("clinical", "learner")
    both, timed = offered(*menu, set(read_yaml(file)["outcomes"])), offered(*menu, {"pfs"})
    assert both["novel"] == "Regression without a penalty"
    assert timed.keys() - both.keys() == {"cox", "survival_svm"}
    assert not {"logistic", "fine_gray", "svm"} & timed.keys()


def test_a_wrong_entry_is_refused_with_its_cause(client, file):
    name = "clinical"
    for changes, cause in [
        ({"name": "LDH"}, "already"),
        ({ticks(name): []}, "at least one input"),
        (rows(at(name, "select"), ("x", "correlation", "90")), "below 1"),
        (rows(at(name, "select"), ("x", "vote")), "Fill in"),
        (rows(at(name, "terms"), ("x", "Age", "spline", "2")), "3 to 7 knots"),
        (rows(at(name, "terms"), ("x", "LDH", "log")), "Tick 'LDH'"),
        (rows(at(name, "interactions"), ("x", "Age", "Age")), "two different"),
        ({at(name, "risk_groups"): "stated"}, "State the risks"),
        ({at(name, "risk_groups"): "stated", at(name, "risk_groups", "risks"): "10"}, "0 and 1"),
        ({at(name, "network", "epochs"): "5"}, "Tick its images"),
    ]:
        answer = submit(client, file, changes, "/cohort/model", name=name)
        assert answer.status_code == 400
        assert cause in html.unescape(answer.text), cause
    assert file.read_text(encoding="utf-8") == STUDY


@pytest.mark.parametrize("recipe", PAPERS)
def test_the_list_of_models_tells_of_the_overnight_settings(client, file, recipe):
    for changes in (PAPERS[recipe].overnight, {}):
        file.write_text(with_our_sheet(recipe_with(recipe, changes)), encoding="utf-8")
        page = client.get("/cohort", query_string={"study": file}).text
        assert ("finish overnight" in page) == bool(changes)


def test_a_problem_leads_to_its_control(client, findings, file):
    for model, rest, control in [
        ({"learner": "logistic"}, {}, "Learner"),
        ({"select": [{"correlation": 2}]}, {}, "Selection"),
        ({"terms": {"Shape": "log"}}, {}, "Shapes"),
        ({"risk_groups": {"risks": 0.1, "at": 99}}, {}, "Risk groups"),
        ({}, {"yardsticks": [{"LDH": {"positive_from": 1}}]}, "Positive from"),
        ({}, {"report": {"primary": {"against": "gone"}}}, "primary comparison"),
    ]:
        study = yaml.safe_load(STUDY[: STUDY.index("  images")])
        study["outcomes"] = {"pfs": yaml.safe_load(STUDY)["outcomes"]["pfs"]}
        study["signatures"] = {"one": {"columns": ["Age", "Shape"]} | model}
        file.write_text(json.dumps(study | rest), encoding="utf-8")
        links = {text: url for url, text in re.findall(r'<a href="(.+?)">(.+?)<', findings(file))}
        page, _, anchor = html.unescape(links[control]).partition("#")
        assert f'id="{anchor}"' in client.get(page).text
