"""Checks of the arguments that the methods share: options, probabilities and class labels."""

from collections.abc import Collection
from typing import Any

import numpy as np

from bayeszoo.analytic.core.errors import InputError, unknown_name
from bayeszoo.analytic.core.numbers import as_numbers, require
from bayeszoo.analytic.core.parameters import real
from bayeszoo.analytic.core.types import Array

# Loose enough for probabilities that were computed in single precision.
SUM_TOLERANCE = 1e-6


def option(name: str, value: Any, choices: Collection[str]) -> str:
    """Return `value`, which must be one of `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise unknown_name(name, value, choices)
    return value


def number(name: str, value: Any, low: float = 0, high: float = np.inf) -> float:
    """Return `value`, which must be one finite number from `low` to `high`, ends included."""
    found = real(name, value)
    require(name, low <= found <= high, found, f"a number from {low:g} to {high:g}")
    return found


def numbers(name: str, values: Any, *, non_negative: bool = False) -> Array:
    """Return `values` as a non-empty array of finite floats."""
    array = as_numbers(name, values).values
    if array.size == 0:
        raise InputError(f"{name} is empty; expected at least one number")
    if non_negative:
        require(name, array >= 0, array, "a number, 0 or more")
    return array


def distribution(name: str, values: Any) -> Array:
    """Return a table of probabilities, given as such or as whole counts."""
    table = np.atleast_1d(numbers(name, values, non_negative=True))
    total = table.sum()
    if total == 0 or (abs(total - 1) > SUM_TOLERANCE and (table != np.round(table)).any()):
        raise InputError(f"{name} sums to {total:.9g}; expected probabilities that sum to 1, or whole counts")
    return np.asarray(table / total)


def weights_for(name: str, values: Any, count: int) -> Array:
    """Return `count` weights, which are all 1 if none are given."""
    if values is None:
        return np.ones(count)
    weights = numbers(name, values, non_negative=True)
    if weights.shape != (count,):
        raise InputError(f"{name} has shape {weights.shape}; expected {count} weights")
    if not weights.any():
        raise InputError(f"{name}: every weight is zero; expected at least one above zero")
    return weights


def encode_classes(y: Array, minimum: int = 1) -> tuple[Array, Array]:
    """Return the sorted class labels, and the index of each row's label among them."""
    from sklearn.utils.multiclass import type_of_target

    if y.dtype.kind in "iu" and y.min() >= 0 and y.max() < len(y):
        # Small whole numbers need no sorting.
        codes = y.astype(np.intp, copy=False)
        present = np.bincount(codes) > 0
        classes = np.flatnonzero(present).astype(y.dtype)
        if not present.all():
            codes = (np.cumsum(present) - 1)[codes]
    else:
        try:
            kind = type_of_target(y, input_name="y")
            classes = np.unique(y)
        except (TypeError, ValueError) as error:
            raise InputError(f"y: expected class labels of one type ({error})") from error
        if kind not in ("binary", "multiclass"):
            raise InputError(f"y: Unknown label type: {kind}; expected class labels")
        codes = np.searchsorted(classes, y)
    if len(classes) < minimum:
        raise InputError(f"y holds only one class, {classes.tolist()[0]!r}; expected at least {minimum}")
    return classes, codes


def loss_matrix(loss: Any, n_classes: int) -> Array:
    """Return the loss of each action (column) for each true class (row); by default 1 for any mistake."""
    if loss is None:
        return 1 - np.eye(n_classes)
    matrix = numbers("loss", loss)
    if matrix.ndim != 2 or len(matrix) != n_classes:
        raise InputError(
            f"loss has shape {matrix.shape}; expected a row for each of {n_classes} true classes"
        )
    return matrix
