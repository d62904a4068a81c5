"""R's answers and their inputs; `reference/README.md` gives the conventions."""

import json
from functools import cache
from pathlib import Path

import pandas as pd

FOLDER = Path(__file__).parent / "reference"


@cache
def answers(topic):
    return json.loads((FOLDER / f"{topic}.json").read_text(encoding="utf-8"))


def dataset(name):
    return pd.read_csv(FOLDER / f"{name}.csv")
