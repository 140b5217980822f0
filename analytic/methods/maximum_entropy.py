"""The distribution of greatest entropy that has given moments."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import logsumexp, roots_legendre

from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.types import Array
from bayeszoo.analytic.methods.arguments import numbers

type Constraint = tuple[Callable[[Array], Array], float]


@dataclass(frozen=True)
class MaximumEntropy:
    """The solution p(x) ∝ exp(Σ λ_k f_k(x)) at the points `x`.

    `p` holds probabilities, or if `is_density` densities over an interval;
    `multipliers` is λ; `entropy` is in nats.
    """

    x: Array
    p: Array
    multipliers: Array
    entropy: float
    is_density: bool


def maximum_entropy(
    constraints: Sequence[Constraint] = (), *, values: Any = None, interval: Any = None
) -> MaximumEntropy:
    """Maximise entropy over a set of `values` or a finite `interval`, given pairs (f, E f(x)).

    The multipliers minimise the convex function log Σ_x exp(Σ λ_k (f_k(x) - E f_k)), by Newton's method.
    An interval is covered by 4096 Gauss-Legendre points, so it should not be more than about a
    hundred times as wide as the answer.

    >>> import bayeszoo as bz
    >>> die = bz.information.maximum_entropy([(lambda x: x, 4.5)], values=range(1, 7))
    >>> die.p.round(3).tolist()
    [0.054, 0.079, 0.114, 0.165, 0.24, 0.347]
    """
    x, cell = _points(values, interval)
    gaps = np.empty((len(x), len(constraints)))
    for k, (f, moment) in enumerate(constraints):
        feature = numbers(f"constraint {k}", f(x))
        if feature.shape != cell.shape or np.ndim(moment):
            raise InputError(f"constraint {k}: expected a function with one value for each x, and one number")
        gaps[:, k] = feature - numbers(f"the moment of constraint {k}", moment)
    multipliers, mass = _solve(gaps, np.log(cell))
    if interval is not None and mass.max() > 0.05:
        raise InputError("interval is too wide to resolve the answer; expected a narrower one")
    return MaximumEntropy(
        x, mass / cell, multipliers, float(logsumexp(gaps @ multipliers, b=cell)), interval is not None
    )


def _points(values: Any, interval: Any) -> tuple[Array, Array]:
    """Return the points and the length that each stands for."""
    if (values is None) == (interval is None):
        raise InputError("expected either values= or interval=")
    if interval is None:
        x = np.atleast_1d(numbers("values", values))
        return x, np.ones(len(x))
    ends = numbers("interval", interval)
    if ends.shape != (2,) or ends[0] >= ends[1]:
        raise InputError(f"interval is {interval!r}; expected (low, high) with low < high")
    nodes, weights = roots_legendre(16)
    panels = 256
    width = (ends[1] - ends[0]) / panels
    x = ends[0] + width * (np.arange(panels)[:, None] + (nodes + 1) / 2)
    return x.ravel(), np.tile(weights * width / 2, panels)


def _solve(gaps: Array, log_cell: Array) -> tuple[Array, Array]:
    """Return the multipliers and the masses under which every column of `gaps` has mean zero."""
    multipliers = np.zeros(gaps.shape[1])
    for _ in range(200):
        log_mass = log_cell + gaps @ multipliers
        log_mass -= logsumexp(log_mass)
        mass = np.exp(log_mass)
        gradient = mass @ gaps
        size = np.sqrt(mass @ gaps**2)
        if (np.abs(gradient) <= 1e-11 * size).all():
            return multipliers, mass
        size[size == 0] = 1
        centred = (gaps - gradient) / size
        step = -np.linalg.lstsq(centred.T * mass @ centred, gradient / size)[0] / size
        for _ in range(60):
            # The allowance lets the last steps through, whose gain is lost in rounding.
            if logsumexp(log_mass + gaps @ step) <= 1e-4 * (gradient @ step) + 1e-14:
                break
            step /= 2
        multipliers = multipliers + step
        if (gaps @ multipliers).max() < 0:
            break  # This combination of the gaps is negative everywhere, so its mean cannot be zero.
    raise InputError("constraints: no distribution on this support has these moments")
