"""A change to a study file leaves the rest of its text as it was."""

import json
import re
from random import Random

import pytest
import yaml
from random_studies import Writer, random_value

from signatura.study.file import StudyLoader
from signatura.study.revision import Revision, retyped


def load(text):
    """With no two places sharing a value, and every key as text."""
    return json.loads(json.dumps(yaml.load(text, StudyLoader)))


def places_in(settings, place=()):
    for key, value in settings.items():
        yield (*place, key), settings
        if isinstance(value, dict):
            yield from places_in(value, (*place, key))


@pytest.mark.parametrize("seed", range(2))
def test_any_change_to_any_layout_gives_that_value_and_keeps_every_comment(seed):
    rng = Random(seed)
    for _ in range(50):
        text = Writer(rng).document({key: random_value(rng, 3) for key in "xyz"})
        revision, expected = Revision(text), load(text)
        place, parent = rng.choice(list(places_in(expected)))
        old, new = parent[place[-1]], rng.choice(["2016_4", "a: b", 1.5, [], {"k": {"l": ["no"]}}])
        if isinstance(old, list):
            new = [each for each in revision.get(place) if rng.random() < 0.6]
            new.insert(rng.randrange(len(new) + 1), "new")
        elif isinstance(old, dict) and rng.random() < 0.7:
            place, parent = (*place, "more"), old
        parent[place[-1]] = json.loads(json.dumps(new))
        if len(parent) > 1 and rng.random() < 0.4:
            new = None
            del parent[place[-1]]
        revision.set(place, new)
        changed = revision.text()
        assert load(changed) == expected, text
        assert re.findall("# note [^\r\n]*", changed) == re.findall("# note [^\r\n]*", text), text
        assert not re.search("(?<!\r)\n" if "\r" in text else "\r", changed)
        if "*a" not in text:  # The other top-level keys keep their very characters.
            theirs = [
                each.rstrip()
                for each in re.split(r"(?m)^(?=[xyz]:)", text)
                if not each.startswith(place[0])
            ]
            assert all(each in changed for each in theirs), text


@pytest.mark.parametrize(
    ("before", "place", "value", "after"),
    [
        ("a:   old   # why\r\nb: 007", "a", "new", "a:   new   # why\r\nb: 007"),
        ("a: 1 # why", "b", "2016_4", 'a: 1 # why\nb: "2016_4"'),
        ("a: { x: 'y' }\n", "a.z", 1.5, "a: { x: 'y', z: 1.5 }\n"),
        ("a: [p, 'q', r]\n", "a", ["q", "r", "s"], "a: ['q', r, s]\n"),
        ("a: [ 6 ]\n", "a", [1.5, 2.5], "a: [ 1.5, 2.5 ]\n"),
        ("a: [p, q,\n    r]\n", "a", ["p", "r"], "a: [p,\n    r]\n"),
        ("a:\n- p # 1\n# 2\n- q # 3\n", "a", ["q", "s"], "a:\n# 1\n# 2\n- q # 3\n- s\n"),
        ("a: &l\n  - p # 1\nb: 1\n", "a", [], "a: &l []\n  # 1\nb: 1\n"),
        ("a: &h [1, 2]\nb: *h\n", "a", [1], "a: &h [1]\nb: [1, 2]\n"),
        ("a: &h [1, 2]\nb: *h\nc: *h\n", "a", None, "b: &h [1, 2]\nc: *h\n"),
        ("a: &m {x: 1}\nb: {<<: *m}\n", "b.x", 2, "a: &m {x: 1}\nb: {<<: *m, x: 2}\n"),
        (
            "a:\n    x: 1\n",
            "a.y.z",
            {"k": {"l": 1}},
            "a:\n    x: 1\n    y:\n      z:\n        k: {l: 1}\n",
        ),
    ],
)
def test_only_the_changed_characters_differ(before, place, value, after):
    revision = Revision(before)
    revision.set(place.split("."), value)
    assert revision.text() == after


def test_retyped_lines_keep_their_own_ends():
    assert retyped("a\r\nb\nc", "a\r\nnew\r\nb\r\nc") == "a\r\nnew\r\nb\nc"


def test_a_list_that_grows_is_wrapped_and_a_new_key_takes_its_place_in_the_order():
    revision = Revision("a:\n  b: [x]   # mine\n  d: 1\n")
    names = ["x", *(f"column {number}" for number in range(30))]
    revision.set(["a"], {"b": names, "c": 2, "d": 1})
    *listed, c, d = revision.text().splitlines()
    assert (c, d) == ("  c: 2", "  d: 1")
    assert listed[-1].endswith("column 29]   # mine")
    assert max(map(len, listed[:-1])) <= 100
