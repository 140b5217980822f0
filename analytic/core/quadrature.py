"""A fixed rule for integrals over probabilities."""

from collections.abc import Callable

import numpy as np

from bayeszoo.analytic.core.linalg import lift
from bayeszoo.analytic.core.types import Array, Real

# Tanh-sinh nodes crowd towards both ends, so they resolve singularities and sharp steps there.
_STEP = 1 / 12
_GRID = np.arange(-37, 38) * _STEP
_NODES = 1 / (1 + np.exp(-np.pi * np.sinh(_GRID)))
_WEIGHTS = _STEP * np.pi * np.cosh(_GRID) * _NODES * _NODES[::-1]


def integrate_unit(integrand: Callable[[Array], Array], split: Real = 0.5) -> Real:
    """Integrate over (0, 1) in two pieces, which meet where the integrand changes fastest.

    The integrand gets its nodes along a last axis, after the axes of `split`.
    """
    left = lift(split)
    nodes = np.concatenate([left * _NODES, left + (1 - left) * _NODES], axis=-1)
    weights = np.concatenate([left * _WEIGHTS, (1 - left) * _WEIGHTS], axis=-1)
    inside = np.clip(nodes, np.finfo(float).tiny, 1 - np.finfo(float).epsneg)
    return (weights * integrand(inside)).sum(axis=-1)
