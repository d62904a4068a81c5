"""The `expression` part of a cohort."""

from typing import Literal, Self, TypeAlias

from pydantic import model_validator

from signatura.study.spec import Spec, Text

Scale: TypeAlias = Literal["log", "linear", "counts"]


class ExpressionSpec(Spec):
    file: Text | None = None
    """A matrix, a GEO series matrix or accession, or a CEL file or a folder of them."""
    sample: Text | None = None
    """The column that names each row's sample, if the ID does not."""
    annotation: Text | None = None
    """A table of probes and gene symbols, or a GEO platform's accession."""
    cdf: Text | None = None
    scale: Scale | None = None
    """The scale of the file's values. By default it is inferred from them."""

    @model_validator(mode="before")
    @classmethod
    def _from_file_alone(cls, given: object) -> object:
        return {"file": given} if isinstance(given, str) else given

    def at(self, file: str | None) -> Self:
        return self.model_copy(update={"file": file})

    def for_new_cohorts(self) -> Self:
        """A copy without the settings that apply only to the development cohort's file."""
        return type(self)(file=self.file, sample=self.sample)
