"""How numba compiles the engine. Dividing by zero gives NaN or infinity, as in NumPy."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """For a function that Python calls."""
    return cast(Function, njit(function, cache=True, **_OPTIONS))


def inner(function: Function) -> Function:
    """For one that only kernels call. It is cached as part of them, and compiles faster."""
    options: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True}
    return cast(Function, njit(function, **options))


def hot(function: Function) -> Function:
    """For an inner one that is called often and makes no array. It counts no references."""
    options: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True, "_nrt": False}
    return cast(Function, njit(function, **options))
