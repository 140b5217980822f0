"""Validation of hyperparameters, known constants and options."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.numbers import (
    Named,
    Names,
    as_numbers,
    index_names,
    order_of,
    require,
    require_counts,
)
from bayeszoo.analytic.core.types import Array, Real, Seed

# A computed inverse is symmetric only to rounding. This is relative to the entries' own scale.
_SYMMETRY_TOLERANCE = 1e-8


def _with_axes(argument: str, value: Any, axes: int, expected: str) -> Array:
    array = as_numbers(argument, value).values
    if array.ndim != axes or array.size == 0:
        raise InputError(f"{argument} has shape {array.shape}; expected {expected}")
    return array.copy()


def real(argument: str, value: Any) -> float:
    """Return one finite number."""
    return float(_with_axes(argument, value, 0, "one number"))


def above(argument: str, value: Any, bound: float) -> float:
    """Return one finite number above a bound."""
    number = real(argument, value)
    require(argument, number > bound, number, f"a number above {bound:g}")
    return number


def positive(argument: str, value: Any) -> float:
    """Return one finite number above 0."""
    return above(argument, value, 0)


def whole(argument: str, value: Any, least: int = 0) -> int:
    """Return one whole number, `least` or more."""
    number = real(argument, value)
    require_counts(argument, np.asarray(number), least=least)
    return int(number)


def counts(argument: str, value: Any) -> Real:
    """Return one whole number, 0 or more, or an array of them."""
    array = as_numbers(argument, value).values
    require_counts(argument, array)
    return array.copy()[()]


def probability(argument: str, value: Any) -> float:
    """Return one number strictly between 0 and 1."""
    number = real(argument, value)
    require(argument, 0 < number < 1, number, "a probability strictly between 0 and 1")
    return number


def vector(argument: str, value: Any, known: Names | None = None) -> Named:
    """Return a vector, named if it came as a mapping or a pandas series with an index of its own.

    Named values are put in the order of the `known` names.
    """
    names = None
    if isinstance(value, Mapping):
        names, value = tuple(value), list(value.values())
    elif hasattr(value, "iloc"):
        names = None if type(value.index).__name__ == "RangeIndex" else tuple(value.index.tolist())
    if names and len(set(names)) < len(names):
        raise InputError(f"{argument} has the same name twice: {list(names)}")
    array = _with_axes(argument, value, 1, "a vector")
    return Named(array[order_of(argument, names, known)], known or names)


def matrix(argument: str, value: Any) -> Array:
    """Return a matrix of finite numbers."""
    return _with_axes(argument, value, 2, "a matrix")


def symmetric(argument: str, value: Any, size: int | None = None) -> Array:
    """Return a symmetric matrix, of this size if one is given."""
    array = matrix(argument, value)
    size = size or len(array)
    if array.shape != (size, size):
        raise InputError(f"{argument} has shape {array.shape}; expected a {size} by {size} matrix")
    lengths = np.sqrt(np.abs(np.diagonal(array)))
    mirrored = np.abs(array - array.T) <= _SYMMETRY_TOLERANCE * np.outer(lengths, lengths)
    require(argument, mirrored, array, "a symmetric matrix")
    return np.asarray((array + array.T) / 2)


def positive_definite(argument: str, value: Any, size: int | None = None) -> Array:
    """Return a symmetric positive-definite matrix, of this size if one is given."""
    array = symmetric(argument, value, size)
    try:
        # Roots are taken from both ends, and a matrix singular but for rounding may pass from only one.
        np.linalg.cholesky(np.stack([array, array[::-1, ::-1]]))
    except np.linalg.LinAlgError:
        smallest = np.linalg.eigvalsh(array)[0]
        raise InputError(
            f"{argument} has an eigenvalue of {smallest:.3g}; expected a positive-definite matrix"
        ) from None
    return array


def named_square(argument: str, value: Any, size: int | None, known: Names | None) -> Named:
    """Return a positive-definite matrix. A frame gives its names, or is put in the order of `known` ones."""
    array, columns = as_numbers(argument, value)
    if columns and array.shape == (len(columns), len(columns)):
        known = known or columns
        rows = order_of(argument, index_names(value) or columns, known, "rows")
        array = array[rows][:, order_of(argument, columns, known, "columns")]
    return Named(positive_definite(argument, array, size), known)


def generator(seed: Seed) -> "np.random.Generator":
    """Return a random generator for a seed, or the generator that was passed."""
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError):
        raise InputError(f"seed is {seed!r}; expected a whole number, 0 or more, or a Generator") from None
