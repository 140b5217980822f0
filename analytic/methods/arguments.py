"""Checks of the arguments that the methods share: options, probabilities and class labels."""

import inspect
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.numbers import as_numbers, require
from bayeszoo.analytic.core.parameters import real
from bayeszoo.analytic.core.types import Array
from bayeszoo.analytic.latent.options import check_choice

# Loose enough for probabilities that were computed in single precision.
SUM_TOLERANCE = 1e-6


def option(name: str, value: Any, choices: Collection[str]) -> str:
    """Return `value`, which must be one of `choices`."""
    check_choice(name, value, choices)
    return str(value)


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


def labels_of(values: Any) -> list[Any] | None:
    """Return the labels along the first axis of a mapping, or of a pandas object with an index of its own."""
    if isinstance(values, Mapping):
        return list(values)
    return (
        values.index.tolist()
        if hasattr(values, "iloc") and type(values.index).__name__ != "RangeIndex"
        else None
    )


def distribution(name: str, values: Any, order: list[Any] | None = None) -> Array:
    """Return a table of probabilities, given as such or as whole counts, and in `order` if labelled."""
    labels = labels_of(values)
    values = list(values.values()) if isinstance(values, Mapping) else values
    table = np.atleast_1d(numbers(name, values, non_negative=True))
    total = table.sum()
    if total == 0 or (abs(total - 1) > SUM_TOLERANCE and (table != np.round(table)).any()):
        raise InputError(f"{name} sums to {total:.9g}; expected probabilities that sum to 1, or whole counts")
    return np.asarray(table[places(name, labels, order)] / total)


def column_labels(values: Any) -> list[Any] | None:
    """Return the names of a data frame's columns, or the labels of a series, if it has any of its own."""
    if not hasattr(values, "columns"):
        return labels_of(values)
    return None if type(values.columns).__name__ == "RangeIndex" else list(values.columns)


def places(name: str, labels: list[Any] | None, order: list[Any] | None) -> list[int] | slice:
    """Return the index that puts things with these labels in `order`. Unlabelled things stay as they are."""
    if labels is None or order is None:
        return slice(None)
    found = {label: at for at, label in enumerate(labels)}
    if len(labels) != len(order) or found.keys() != set(order):
        raise InputError(f"{name} has the labels {labels!s:.200}; expected {order!s:.200}")
    return [found[label] for label in order]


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


def accepted(method: Any, known: Mapping[str, Any]) -> dict[str, Any]:
    """Return those of the keywords that a method takes."""
    return {name: value for name, value in known.items() if name in inspect.signature(method).parameters}


def loss_matrix(loss: Any, n_classes: int, classes: list[Any] | None = None) -> Array:
    """Return the loss of each action (column) for each true class (row); by default 1 for any mistake.

    Labelled rows are put in the order of `classes`.
    """
    if loss is None:
        return 1 - np.eye(n_classes)
    matrix = numbers("loss", loss)
    if matrix.ndim != 2 or len(matrix) != n_classes:
        raise InputError(
            f"loss has shape {matrix.shape}; expected a row for each of {n_classes} true classes"
        )
    return matrix[places("loss", labels_of(loss), classes)]
