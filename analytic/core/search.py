"""Bisection over the floats themselves, which needs no scale and no tolerance."""

from collections.abc import Callable

import numpy as np

from bayeszoo.analytic.core.types import Array, Real


def _ranks(x: Array) -> Array:
    """Map floats to integers in the same order, and those integers' bits back."""
    bits = np.ascontiguousarray(x).view(np.int64).reshape(np.shape(x))
    return np.where(bits < 0, np.iinfo(np.int64).min - bits, bits)


def least_where(holds: Callable[[Array], Real], low: Real, high: Real) -> Array:
    """Return the least float from `low` to `high` at which a condition holds that then stays true.

    Halving the count of floats between the ends takes at most 64 steps, at any scale.
    """
    below, above = (
        _ranks(end) for end in np.broadcast_arrays(np.asarray(low, float), np.asarray(high, float))
    )
    below = below - 1
    while np.any(below + 1 < above):
        middle = (below >> 1) + (above >> 1) + ((below | above) & 1)
        with np.errstate(over="ignore"):  # a search across 0 visits the tiniest floats
            is_above = holds(_ranks(middle).view(float))
        below, above = np.where(is_above, below, middle), np.where(is_above, middle, above)
    return _ranks(above).view(float)
