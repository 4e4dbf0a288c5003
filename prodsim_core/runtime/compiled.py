"""Loops that numba compiles once for each installation. Importing this takes a while, so do it only where needed."""

from collections.abc import Callable
from functools import wraps
from typing import Any, NamedTuple, ParamSpec, TypeVar

import numpy as np
from numba import njit

P = ParamSpec("P")
T = TypeVar("T")

_OPTIONS: dict[str, Any] = {"cache": True, "nogil": True, "error_model": "numpy"}
_OPTIONS["fastmath"] = {"reassoc", "contract", "nsz"}
_BORROWING: dict[str, Any] = {"_nrt": False, "forceinline": True}
inner: Callable[..., Any] = njit(**_OPTIONS)
"""For a function that only compiled code calls."""
borrowing: Callable[..., Any] = njit(**_OPTIONS, **_BORROWING)
"""The same for one that makes no array, and returns none to `inner` code. Counting references would double its time."""


class Ragged(NamedTuple):
    """A sparse matrix in compiled code. Row i is `offsets[i]` up to `offsets[i + 1]` of the other two."""

    offsets: np.ndarray
    keys: np.ndarray
    values: np.ndarray


def ragged(matrix: Any) -> Ragged:
    offsets, keys = (each.astype(np.int32, copy=False) for each in (matrix.indptr, matrix.indices))
    return Ragged(offsets, keys, matrix.data)


def compiled(function: Callable[P, T]) -> Callable[P, T]:
    """Its arrays arrive read-only and contiguous, or numba would compile it again for each mapped file or slice."""
    kernel = inner(function)

    @wraps(function)
    def call(*arguments: P.args, **keywords: P.kwargs) -> T:
        result: T = kernel(*map(_uniform, arguments))
        return result

    return call


def _uniform(argument: Any) -> Any:
    if isinstance(argument, tuple):
        return type(argument)(*map(_uniform, argument))
    if isinstance(argument, np.ndarray):
        argument = np.ascontiguousarray(argument).view()
        argument.flags.writeable = False
    return argument
