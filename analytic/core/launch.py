"""Compiling a kernel once, and sharing its rows among threads."""

import functools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numba

type Function = Callable[..., Any]

# Multiply-adds below which waking another thread costs more than it saves.
_WORK_PER_THREAD = 3_000_000


def reads(ndim: int, dtype: str = "float64") -> Any:
    """Return the type of a C-ordered argument that is only read, so read-only arrays need no second build."""
    return numba.types.Array(getattr(numba, dtype), ndim, "C", readonly=True)


def writes(ndim: int, dtype: str = "float64") -> Any:
    """Return the type of a C-ordered argument that is written."""
    return numba.types.Array(getattr(numba, dtype), ndim, "C")


def kernel(*arguments: Any) -> Callable[[Function], Function]:
    """Compile a function for these argument types alone, at its first call, and cache it on disk."""

    def decorate(function: Function) -> Function:
        @functools.cache
        def compiled() -> Any:
            return numba.njit(arguments, cache=True, nogil=True, error_model="numpy")(function)

        return functools.wraps(function)(lambda *values: compiled()(*values))

    return decorate


def helper(function: Function) -> Function:
    """Compile a function that only kernels call."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": True}
    compiled: Function = numba.njit(error_model="numpy", **options)(function)
    return compiled


@functools.cache
def _pool(process: int) -> ThreadPoolExecutor:
    # One for each process id, because a forked child inherits the pool without its threads.
    return ThreadPoolExecutor(thread_name_prefix="bayeszoo")


def _allowed_threads() -> int:
    # joblib sets NUMBA_NUM_THREADS in its workers; people set OMP_NUM_THREADS.
    cores, limit = int(numba.config.NUMBA_NUM_THREADS), os.environ.get("OMP_NUM_THREADS", "")
    return min(cores, int(limit)) if limit.isdigit() else cores


def in_parts[T](call: Callable[[slice], T], length: int, work: int) -> list[T]:
    """Return `call(part)` for slices that cover `range(length)`, one to a thread if `work` repays it."""
    if work < 2 * _WORK_PER_THREAD:
        return [call(slice(None))]
    count = max(1, min(_allowed_threads(), length, work // _WORK_PER_THREAD))
    first, *rest = (slice(length * i // count, length * (i + 1) // count) for i in range(count))
    futures = [_pool(os.getpid()).submit(call, part) for part in rest]
    return [call(first), *(future.result() for future in futures)]
