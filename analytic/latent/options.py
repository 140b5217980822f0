"""Validation of the arguments that the latent-variable estimators share."""

from collections.abc import Collection
from typing import Any

import numpy as np

from bayeszoo.analytic.core.errors import InputError, unknown_name
from bayeszoo.analytic.core.numbers import as_numbers, require
from bayeszoo.analytic.core.types import Array
from bayeszoo.analytic.latent.em import check_count


def check_choice(name: str, value: Any, choices: Collection[str]) -> None:
    """Refuse an option that is not one of `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise unknown_name(name, value, choices)


def finite_array(name: str, value: Any, shape: tuple[int, ...]) -> Array:
    """Return a float64 copy of `value`, which must be finite and have this shape."""
    array = as_numbers(name, value).values
    if array.shape != shape:
        raise InputError(f"{name} has shape {array.shape}; expected {shape}")
    return array.copy()


def row_weights(sample_weight: Any, n_rows: int, name: str = "sample_weight") -> Array:
    """Return a weight for each row. A weight of 3 counts as three copies of the row."""
    if sample_weight is None:
        return np.ones(n_rows)
    if np.isscalar(sample_weight):
        sample_weight = np.full(n_rows, sample_weight)
    weights = finite_array(name, sample_weight, (n_rows,))
    require(name, weights >= 0, weights, "zero or more")
    if not weights.any():
        raise InputError(f"{name} is zero throughout; expected at least one positive weight")
    return weights


def weighted_rows(X: Array, sample_weight: Any, name: str, groups: Any) -> tuple[Array, Array]:
    """Return the rows that have weight, and their weights, for a fit with this many groups."""
    check_count(name, groups)
    if len(X) < groups:
        raise InputError(f"X has n_samples={len(X)}; expected at least {name}={groups}")
    weights = row_weights(sample_weight, len(X))
    if sample_weight is None or weights.all():
        return X, weights
    return X[weights > 0], weights[weights > 0]


def count_starts(n_init: Any, automatic: int) -> int:
    """Return `n_init`, or `automatic` if that is "auto"."""
    if isinstance(n_init, str):
        check_choice("n_init", n_init, ["auto"])
        return automatic
    check_count("n_init", n_init)
    return int(n_init)
