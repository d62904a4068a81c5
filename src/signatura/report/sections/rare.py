"""Says what the names of rare levels stand for."""

from collections.abc import Iterator

from signatura.report.outline import Text
from signatura.results.results import Results


def rare_values(results: Results) -> Iterator[Text]:
    if results.rare_below:
        yield Text(
            f"A level that fewer than {results.rare_below} training patients hold is called “rare "
            "value”, with a number, since its text could tell who they are. It is fitted like any "
            "other, and the model recognises it. Levels that the study declares are always named.",
            "note",
        )
