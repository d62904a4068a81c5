"""The ranges of settings that several steps have."""

from typing import Annotated, TypeAlias

from pydantic import Field

TreeCount: TypeAlias = Annotated[int, Field(ge=1, le=10_000)]
Depth: TypeAlias = Annotated[int, Field(ge=1, le=30)]
LeafSize: TypeAlias = Annotated[int, Field(ge=1)]
UnitFraction: TypeAlias = Annotated[float, Field(gt=0, le=1)]
