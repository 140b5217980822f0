"""Validation of the arguments that the latent-variable estimators share."""

from collections.abc import Collection
from typing import Any

import numpy as np

from bayeszoo.analytic.core.errors import InputError, unknown_name
from bayeszoo.analytic.core.types import Array
from bayeszoo.analytic.latent.em import check_count


def check_choice(name: str, value: Any, choices: Collection[str]) -> None:
    """Refuse an option that is not one of `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise unknown_name(name, value, choices)


def require(name: str, values: Array, good: Array, expected: str) -> None:
    """Refuse `values` unless `good` holds everywhere, naming the first row where it does not."""
    if not good.all():
        index = tuple(np.argwhere(~good)[0])
        raise InputError(f"{name}: row {index[0]} holds {values[index]}; expected {expected}")


def finite_array(name: str, value: Any, shape: tuple[int, ...] | None = None) -> Array:
    """Return a float64 copy of `value`, which must be finite and have this shape."""
    if np.ma.is_masked(value):
        require(name, value, ~np.ma.getmaskarray(value), "a number")
    try:
        array = np.array(value, dtype=float, order="C", copy=True)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name}: {error}; expected numbers") from error
    if shape is not None and array.shape != shape:
        raise InputError(f"{name} has shape {array.shape}; expected {shape}")
    require(name, np.atleast_1d(array), np.isfinite(np.atleast_1d(array)), "a finite number, not NaN or inf")
    return array


def row_weights(sample_weight: Any, n_rows: int) -> Array:
    """Return a weight for each row. A weight of 3 counts as three copies of the row."""
    if sample_weight is None:
        return np.ones(n_rows)
    if np.isscalar(sample_weight):
        sample_weight = np.full(n_rows, sample_weight)
    weights = finite_array("sample_weight", sample_weight, (n_rows,))
    require("sample_weight", weights, weights >= 0, "zero or more")
    if not weights.any():
        raise InputError("sample_weight is zero for every row; expected at least one positive weight")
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


def generator(random_state: Any) -> np.random.Generator:
    """Return a generator for a seed, a `Generator`, a `RandomState` or None."""
    try:
        return np.random.default_rng(random_state)
    except (TypeError, ValueError) as error:
        raise InputError(f"random_state is {random_state!r}; expected a seed or a generator") from error
