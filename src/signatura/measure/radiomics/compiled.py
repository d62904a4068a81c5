"""The numba decorators of the radiomics engine. Dividing by zero gives NaN or infinity."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compiles and caches a function that Python calls."""
    return cast(Function, njit(function, cache=True, **_OPTIONS))


def inner(function: Function) -> Function:
    """Compiles a function that only kernels call. It is cached as part of them."""
    options: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True}
    return cast(Function, njit(function, **options))


def hot(function: Function) -> Function:
    """Like `inner`, but without reference counting, so the function must create no array."""
    options: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True, "_nrt": False}
    return cast(Function, njit(function, **options))
