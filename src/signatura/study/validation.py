"""The `validation` part of a study."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from signatura.study.spec import OneOrMany, Spec, Text


class ValidationSpec(Spec):
    """One of `{folds, repeats}`, `{holdout}`, `{column, test}`, `{by}` and `{bootstrap}`."""

    folds: Annotated[int, Field(ge=2, le=50)] = 5
    repeats: Annotated[int, Field(ge=1, le=200)] = 5
    holdout: Annotated[float, Field(gt=0, lt=1)] | None = None
    column: Text | None = None
    test: OneOrMany[Text] = ()
    by: Text | None = None
    bootstrap: Annotated[int, Field(ge=20, le=5000)] | None = None

    @model_validator(mode="after")
    def _one_design(self) -> Self:
        others = ("holdout", "column", "by", "bootstrap")
        design = next((name for name in others if getattr(self, name) is not None), "folds")
        keys = {"folds": {"folds", "repeats"}, "column": {"column", "test"}}
        if stray := self.model_fields_set - keys.get(design, {design}):
            raise ValueError(
                f"'{min(stray)}' does not go with '{design}'. Give one of {{folds, repeats}}, "
                "{holdout}, {column, test}, {by} and {bootstrap}."
            )
        if self.column is not None and not self.test:
            raise ValueError(f"add `test`: the value of '{self.column}' that marks test patients.")
        return self
