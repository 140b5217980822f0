"""Array helpers that the ways of fitting a mixture share."""

from collections.abc import Iterator

import numpy as np

from bayeszoo.analytic.core.types import Array, Real


def log_sum(logs: Array, axis: int = 0) -> Real:
    """Return log Σ exp along an axis. SciPy's `logsumexp` takes several times as long."""
    top = logs.max(axis=axis, keepdims=True)
    top[~np.isfinite(top)] = 0.0
    with np.errstate(divide="ignore"):
        return np.log(np.exp(logs - top).sum(axis=axis)) + top.squeeze(axis)


def choose(log_weights: Array, rng: "np.random.Generator", size: int | None = None) -> Array:
    """Draw a position along the last axis for each row of weights, or `size` of them from one row."""
    return quantile(log_weights, rng.random(log_weights.shape[:-1] if size is None else size))


def quantile(log_weights: Array, levels: Array) -> Array:
    """Return the position along the last axis at which the weights add up to each level of their total."""
    edges = np.exp(log_weights - log_weights.max(axis=-1, keepdims=True)).cumsum(axis=-1)
    if edges.ndim == 1:
        return np.asarray(np.searchsorted(edges[:-1], edges[-1] * levels, side="right"))
    return np.asarray((edges[..., :-1] <= edges[..., -1:] * levels[..., None]).sum(axis=-1))


def spans(length: int, size: int) -> Iterator[slice]:
    """Yield slices of at most `size`, and at least 1, that cover `length`; for 0, one empty slice."""
    size = max(size, 1)
    return (slice(start, min(start + size, length)) for start in range(0, max(length, 1), size))


def label_type(n_components: int) -> np.dtype[np.signedinteger]:
    """Return the smallest signed type that holds the labels."""
    return np.min_scalar_type(-n_components)
