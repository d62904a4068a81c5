import json
import pickle

import pytest

from signatura.problems import Findings, InputError, Problem, locating


def test_context_is_added_as_data_and_named_in_the_message():
    findings = Findings()
    with findings.collecting(patient="P: 1", image="b'mode"), locating(file="a.png"):
        raise InputError(Problem("It is empty.", "Draw it again."), "It is flat.")
    first, second = findings.errors
    assert first == "P: 1, image 'b'mode': a.png: It is empty. Draw it again."
    assert (first.cause, first.remedy) == ("It is empty.", "Draw it again.")
    assert (second.patient, second.image, second.file) == ("P: 1", "b'mode", "a.png")
    assert (second.cause, second.place, second.column) == ("It is flat.", (), "")


def test_the_innermost_place_is_kept():
    with pytest.raises(InputError) as raised, locating("outcome 'os'", place=("outcomes", "os")):
        raise InputError("it is empty.", place=("validation", "test"))
    [problem] = raised.value.problems
    assert problem == "outcome 'os': validation.test: it is empty."
    assert problem.place == ("validation", "test")


def test_a_problem_is_a_string_that_reaches_another_process_whole():
    error = InputError(Problem("Too few.", "Add more."), place=("outcomes", "a.b"))
    [problem] = pickle.loads(pickle.dumps(error)).problems
    assert vars(problem) == vars(error.problems[0])
    assert json.dumps([problem]) == '["outcomes.a.b: Too few. Add more."]'
