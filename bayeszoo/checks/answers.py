"""Calls a user's formula as it was written, and reads its answer in whatever form it came."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.record import Record
from bayeszoo.analytic.core.types import Array


def call(function: Callable[..., Any], prior: Any, data: Sequence[Any], known: Mapping[str, Any]) -> Any:
    """Return function(prior, *data, **known), on copies, so that the function cannot change them.

    Known data go by position if the function has its own names for them, such as n for trials. The data
    are arrays, or lists for a function that takes only those.
    """
    signature = inspect.signature(function)
    try:
        signature.bind(prior, *data, **known)
    except TypeError:
        with suppress(TypeError):
            signature.bind(prior, *data, *known.values())
            data, known = (*data, *known.values()), {}

    def given(form: Callable[[Any], Any]) -> Any:
        return function(prior, *map(form, data), **{name: form(x) for name, x in known.items()})

    try:
        return given(np.copy)
    except (AttributeError, TypeError, ValueError):
        with suppress(Exception):
            return given(lambda x: np.asarray(x).tolist())
        raise


def natural_dtype(name: str, array: Array) -> Array:
    """Return simulated data as a formula would expect them: flags as booleans, and counts as integers."""
    if name == "censored":
        return array.astype(bool)
    # A formula may square its data, which must not overflow.
    is_whole = np.array_equal(array, array.round()) and (np.abs(array) < 2**24).all()
    return array.astype(np.int64) if is_whole and name not in ("X", "y") else array


def hyperparameters(prior: Any, result: Any) -> Mapping[str, Any]:
    """Return the hyperparameters in a model, a mapping or a sequence, by the prior's names for them."""
    names = prior.hyperparameter_names
    if isinstance(result, Record) and result.hyperparameter_names == names:
        return result.hyperparameters
    if isinstance(result, Mapping):
        for name in (name for name in names if name not in result):
            raise InputError(f"it has no {name}")
        return {name: result[name] for name in names}
    if len(names) == 1 and isinstance(result, list | np.ndarray) and np.shape(result)[:1] != (1,):
        return {names[0]: result}
    if isinstance(result, tuple | list | np.ndarray) and np.iterable(result) and len(result) == len(names):
        return dict(zip(names, result, strict=True))
    raise InputError(f"{result!r:.60} is not a {type(prior).__name__}, or a dict of {', '.join(names)}")


def as_model(prior: Any, result: Any) -> Any:
    """Return a model of the prior's class if `result` holds its hyperparameters, and otherwise `result`."""
    named = isinstance(result, Mapping) and result.keys() >= set(prior.hyperparameter_names)
    if named or isinstance(result, tuple | list | np.ndarray):
        return type(prior)(**hyperparameters(prior, result), **prior.constants)
    return result
