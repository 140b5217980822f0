"""Fixed rules for integrals over probabilities, and for long sums over counts."""

from collections.abc import Callable

import numpy as np

from bayeszoo.analytic.core.linalg import lift
from bayeszoo.analytic.core.types import Array, Real

# Tanh-sinh nodes crowd towards both ends, so they resolve singularities and sharp steps there.
_STEP = 1 / 12
_GRID = np.arange(-37, 38) * _STEP
_NODES = 1 / (1 + np.exp(-np.pi * np.sinh(_GRID)))
_WEIGHTS = _STEP * np.pi * np.cosh(_GRID) * _NODES * _NODES[::-1]
# A sum over more counts than this visits a selection of them, and joins those by the trapezoidal rule.
_MOST_TERMS = 200_000


def summed_counts(top: Real, mean: Real, sd: Real) -> tuple[Array, Array]:
    """Return counts from 0 to `top` along a first axis, and how many counts each stands for in a sum.

    They are all the counts, or if those are too many, mostly the ones near the mean and at the ends.
    """
    top, mean, sd = np.broadcast_arrays(np.asarray(top, dtype=float), mean, sd)
    if top.max() <= _MOST_TERMS:
        counts = np.minimum.outer(np.arange(top.max() + 1), top)
    else:
        bulk = np.linspace(np.fmax(mean - 12 * sd, 0), np.fmin(mean + 12 * sd, top), _MOST_TERMS)
        from_end = np.geomspace(1.0, top + 1, _MOST_TERMS // 2) - 1
        counts = np.sort(np.concatenate([from_end, bulk, top - from_end]).round(), axis=0)
    padded = np.concatenate([counts[:1] - 1, counts, counts[-1:] + 1])
    return counts, (padded[2:] - padded[:-2]) / 2


def integrate_unit(integrand: Callable[[Array], Array], split: Real = 0.5) -> Real:
    """Integrate over (0, 1) in two pieces, which meet where the integrand changes fastest.

    The integrand gets its nodes along a last axis, after the axes of `split`.
    """
    left = lift(split)
    nodes = np.concatenate([left * _NODES, left + (1 - left) * _NODES], axis=-1)
    weights = np.concatenate([left * _WEIGHTS, (1 - left) * _WEIGHTS], axis=-1)
    inside = np.clip(nodes, np.finfo(float).tiny, 1 - np.finfo(float).epsneg)
    return (weights * integrand(inside)).sum(axis=-1)
