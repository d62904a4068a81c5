"""Plain data that a locked model is made of: JSON values and numeric arrays, never code."""

import hashlib
from abc import ABC
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import (
    BaseModel,
    ConfigDict,
    PlainSerializer,
    PlainValidator,
    SerializationInfo,
    SerializerFunctionWrapHandler,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_serializer,
)

Inner = TypeVar("Inner")


@dataclass(frozen=True)
class Stored:
    """What is needed to load parts from JSON: the classes that may be made, and the arrays."""

    kinds: Mapping[str, type["Part"]]
    arrays: Mapping[str, NDArray[Any]]


def name_of(array: NDArray[Any]) -> str:
    """Returns a digest of an array. Stored under it, equal arrays are kept once."""
    content = f"{array.dtype.str}{array.shape}".encode() + array.tobytes()
    return hashlib.sha256(content).hexdigest()[:24]


def _stash_array(array: NDArray[Any], info: SerializationInfo) -> dict[str, str]:
    name = name_of(array)
    if info.context is not None:
        info.context[name] = np.array(array, order="C")
    return {"array": name}


def _fetch_array(given: object, info: ValidationInfo) -> NDArray[Any]:
    if isinstance(given, Mapping) and isinstance(info.context, Stored):
        given = info.context.arrays.get(str(given.get("array")))
    if not isinstance(given, np.ndarray) or given.dtype.kind not in "biuf":
        raise ValueError("a numeric array is missing")
    return given


Array: TypeAlias = Annotated[
    NDArray[Any], PlainValidator(_fetch_array), PlainSerializer(_stash_array, when_used="json")
]


class Part(BaseModel, ABC):
    """A piece of a model. A subclass that sets `kind` is stored with it, and loaded by it."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", ser_json_inf_nan="strings", serialize_by_alias=True
    )

    kind: ClassVar[str] = ""

    @model_serializer(mode="wrap")
    def _with_kind(self, serialise: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return ({"kind": self.kind} if self.kind else {}) | dict(serialise(self))


def parts_within(value: object, kind: type[Inner]) -> Iterator[Inner]:
    """Yields every part of this class that the value holds, at any depth."""
    if isinstance(value, kind):
        yield value
    if isinstance(value, Part):
        value = dict(value)
    if isinstance(value, dict | tuple):
        for each in value.values() if isinstance(value, dict) else value:
            yield from parts_within(each, kind)


def rebuilt(whole: Inner, change: Callable[[Part], Part]) -> Inner:
    """Returns a copy in which every part, at any depth, has gone through `change`."""

    def visit(value: Any) -> Any:
        if isinstance(value, Part):
            return change(value.model_copy(update=visit(dict(value))))
        if type(value) is dict:
            return {key: visit(each) for key, each in value.items()}
        return tuple(map(visit, value)) if type(value) is tuple else value

    copy: Inner = visit(whole)
    return copy


def _load(given: object, validate: ValidatorFunctionWrapHandler, info: ValidationInfo) -> object:
    if isinstance(given, Mapping) and isinstance(info.context, Stored):
        fields = dict(given)
        kind = str(fields.pop("kind", None))
        if kind not in info.context.kinds:
            raise ValueError(f"'{kind}' is no part that this version of Signatura knows")
        given = info.context.kinds[kind].model_validate(fields, context=info.context)
    return validate(given)


def _dump_as_own_kind(part: Part, info: SerializationInfo) -> dict[str, Any]:
    return part.model_dump(mode=info.mode, context=info.context)


AnyKindOf: TypeAlias = Annotated[Inner, WrapValidator(_load), PlainSerializer(_dump_as_own_kind)]
"""A field that holds any subclass of a part."""
