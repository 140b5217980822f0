"""Integrals of functions with one peak, many at once, wherever the peak is and however narrow.

A function is given by its logarithm. It takes points along a first axis, in front of the batch's axes.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from bayeszoo.analytic.core.linalg import lift
from bayeszoo.analytic.core.search import least_where
from bayeszoo.analytic.core.types import Array, Real

type LogFunction = Callable[[Array], Array]

# Terms this far below the largest, in logarithms, change no digit of a sum.
NEGLIGIBLE = 42.0
# Halving the step squares the trapezoidal rule's error, so this agreement means about twelve digits.
_AGREEMENT = 1e-6
_FIRST_STEP = 0.5
# The farthest node, in widths of the peak.
_REACH = 1e13


class Peak(NamedTuple):
    """A point no lower than those a `step` to each side, and the standard deviation that the three imply."""

    centre: Array
    step: Array
    width: Array
    top: Array


def evaluate(function: LogFunction, points: Array) -> Array:
    """Return a log function at points, taking it to be 0 where it overflows or is undefined."""
    with np.errstate(all="ignore"):
        values = function(points)
    return np.where(np.isfinite(values), values, -np.inf)


@np.errstate(all="ignore")
def find_peak(function: LogFunction, start: Real, floor: float = -np.inf) -> Peak:
    """Climb from `start`, fitting parabolas. Peaks lower than `floor` are located only roughly."""
    top = evaluate(function, np.asarray(start, dtype=float)[None])[0]
    centre, step = np.broadcast_to(start, top.shape), np.ones(top.shape)
    for attempt in range(400):
        left, right = evaluate(function, np.stack([centre - step, centre + step]))
        highest, drop = (top >= left) & (top >= right), 2 * top - left - right
        # Beside a cliff no step gives a drop in range, so in the end any small drop will do.
        done = highest & (drop < 3) & ((drop > 0.2) | (attempt > 100))
        done |= (top < floor) & (highest & ~(drop > -1e-6 * top) | (attempt > 30))
        done |= (top == -np.inf) & (attempt > 8)
        if done.all():
            break
        shift = np.where(highest, np.nan_to_num((right - left) / (2 * drop)), np.where(right > left, 1, -1))
        trial = centre + step * shift
        value = evaluate(function, trial[None])[0]
        better = (value > top) & ~done
        centre, top = np.where(better, trial, centre), np.where(better, value, top)
        growth = np.where(highest, np.clip(np.nan_to_num(drop**-0.5, nan=4), 1 / 16, 4), 2)
        step = np.where(done, step, step * growth)
    return Peak(centre, step, step / np.sqrt(np.clip(np.nan_to_num(drop), 0.2, 3)), top)


@dataclass(frozen=True)
class Rule:
    """The trapezoidal rule in t, where u = centre + width · stretch · sinh(t / stretch).

    Its nodes are evenly spaced across the peak, and spread out exponentially along the tails.
    `log_terms` is the log of the integrand over t.
    """

    centre: Array
    width: Array
    stretch: float
    t: Array
    log_terms: Array

    @property
    def step(self) -> float:
        """The spacing of t."""
        return float(self.t[1] - self.t[0])

    @property
    def nodes(self) -> Array:
        """The points u, along a first axis."""
        return np.asarray(self.position(lift(self.t, self.centre.ndim)))

    @cached_property
    def top(self) -> Array:
        """The largest log term, or 0 if all terms are 0."""
        return np.asarray(np.nan_to_num(self.log_terms.max(axis=0), neginf=0.0))

    @cached_property
    def terms(self) -> Array:
        """The terms, relative to the largest."""
        return np.asarray(np.exp(self.log_terms - self.top))

    @property
    def weights(self) -> Array:
        """Each node's share of the integral."""
        return np.asarray(self.terms / np.maximum(self.terms.sum(axis=0), 1.0))

    @property
    @np.errstate(divide="ignore")
    def log_integral(self) -> Array:
        """The log of the integral."""
        return np.asarray(self.top + np.log(self.step * self.terms.sum(axis=0)))

    @property
    def converges(self) -> Array:
        """Whether the integrand dies away on both sides before it overflows or the nodes end."""
        finite = np.isfinite(self.log_terms)
        ends = np.stack([finite.argmax(axis=0), len(finite) - 1 - finite[::-1].argmax(axis=0)])
        return np.asarray(finite.any(axis=0) & (np.take_along_axis(self.terms, ends, 0) < 1e-7).all(axis=0))

    def position(self, t: Real) -> Real:
        """Return u."""
        return self.centre + self.width * self.stretch * np.sinh(t / self.stretch)

    def coordinate(self, u: Real) -> Real:
        """Return t."""
        return self.stretch * np.arcsinh((u - self.centre) / (self.width * self.stretch))

    def log_slope(self, t: Real) -> Real:
        """Return log du/dt."""
        return np.log(self.width) + np.log(np.cosh(t / self.stretch))

    def with_nodes(self, function: LogFunction, t: Array) -> Self:
        """Return the rule with more nodes."""
        column = lift(t, self.centre.ndim)
        added = evaluate(function, self.position(column)) + self.log_slope(column)
        order = np.argsort(merged := np.concatenate([self.t, t]))
        return replace(self, t=merged[order], log_terms=np.concatenate([self.log_terms, added])[order])

    def halved(self, function: LogFunction) -> Self:
        """Return the rule with half the step."""
        return self.with_nodes(function, self.t[:-1] + self.step / 2)


def integrate(
    function: LogFunction,
    start: Real,
    *,
    stretch: float = 3.0,
    most_halvings: int = 7,
    floor: float = -np.inf,
) -> Rule:
    """Integrate over the real line, adding nodes until every member of the batch has converged.

    A smaller `stretch` suits heavier tails. Members lower than `floor` are not waited for.
    """
    centre, _, width, top = find_peak(function, start, floor)
    wanted = top > floor
    rule = Rule(centre, width, stretch, np.zeros(0), np.zeros((0, *top.shape)))
    half = np.ceil(2.4 * stretch / _FIRST_STEP)
    rule = rule.with_nodes(function, np.arange(-half, half + 1) * _FIRST_STEP)

    def matters(rule: Rule) -> Array:
        by_member = (rule.log_terms > rule.top - NEGLIGIBLE) & wanted
        return np.asarray(by_member.reshape(len(by_member), -1).any(axis=1))

    outwards, limit = np.arange(1, 7) * _FIRST_STEP, stretch * np.arcsinh(_REACH)
    while ends := [t for t in rule.t[[0, -1]][matters(rule)[[0, -1]]] if abs(t) < limit]:
        rule = rule.with_nodes(function, np.concatenate([t + np.sign(t) * outwards for t in ends]))
    kept = np.flatnonzero(matters(rule) | (np.abs(rule.t) <= 1))
    span = slice(max(kept[0] - 1, 0), kept[-1] + 2)
    rule = replace(rule, t=rule.t[span], log_terms=rule.log_terms[span])
    for _ in range(most_halvings):
        even, odd = rule.terms[::2].sum(axis=0), rule.terms[1::2].sum(axis=0)
        if not np.any(wanted & (np.abs(even - odd) > _AGREEMENT * (even + odd))):
            break
        rule = rule.halved(function)
    return rule


def positive_root(falling: Callable[[Array], Array], shape: tuple[int, ...]) -> Array:
    """Return where a falling function of a positive number crosses 0; 0 or infinity if it does not."""
    root = least_where(lambda x: falling(x) <= 0, np.full(shape, 1e-300), 1e300)
    return np.where(root == 1e-300, 0.0, np.where(root == 1e300, np.inf, root))
