"""Scores new patients with a locked model."""

from pathlib import Path

import pandas as pd

from signatura.model.model import Sheet
from signatura.model.storage import fingerprint, load_model


def predict(
    model: str | Path,
    sheet: Sheet,
    *,
    expression: str | Path | None = None,
    jobs: int | None = None,
) -> pd.DataFrame:
    """`Model.predict` of the model in that folder, with the model's fingerprint in each row."""
    locked = load_model(model)
    return locked.predict(sheet, expression=expression, jobs=jobs).assign(model=fingerprint(locked))
