"""A distribution on an interval, from its density alone."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import scipy

from bayeszoo.analytic.core.types import Array, Real
from bayeszoo.analytic.numerical.integration import NEGLIGIBLE, LogFunction, Rule, evaluate, integrate
from bayeszoo.analytic.numerical.links import TURN, Link

# A spline costs about as much as this many direct evaluations.
_MOST_DIRECT = 500


class _Tail(NamedTuple):
    """The mass below each t of a fine grid, as a spline. The upper tail is the lower tail of -t."""

    grid: Array
    density: Any
    mass: Any

    @classmethod
    def of(cls, grid: Array, density: Array) -> Self:
        spline = scipy.interpolate.make_interp_spline(grid, density, k=7)
        return cls(grid, spline, spline.antiderivative())

    def below(self, t: Array) -> Array:
        return np.asarray(np.clip(self.mass(np.clip(t, self.grid[0], self.grid[-1])), 0, 1))

    def quantile(self, q: Array) -> Array:
        """Return t for q up to 1/2: a guess from the grid, and then Newton's steps."""
        masses = np.maximum.accumulate(np.maximum(self.mass(self.grid[1:]), np.finfo(float).tiny))
        t = np.interp(np.log(np.maximum(q, masses[0])), np.log(masses), self.grid[1:])
        spacing = self.grid[1] - self.grid[0]
        for _ in range(3):
            t = np.maximum(t - np.clip((self.mass(t) - q) / self.density(t), -spacing, spacing), self.grid[0])
        return np.asarray(t)


@dataclass(frozen=True)
class Curve:
    """The distribution of x = link(u), where u has a normalised log density with one peak, near `start`.

    Quantiles and tail areas come from splines through the nodes of its integral. They are good to about
    ten digits, and reach out to tails of about 1e-18. `moments` gives a mean and variance known otherwise.
    """

    log_density: LogFunction
    link: Link
    start: float = 0.0
    stretch: float = 3.0
    costly: bool = False
    moments: tuple[float, float] | None = None

    @classmethod
    def of_angle(cls, log_density: LogFunction, *, costly: bool = False) -> Self:
        """Return the curve of an angle whose log density is even."""
        return cls(lambda u: log_density(TURN.from_line(u)) + TURN.log_slope(u), TURN, 0.0, 1.5, costly)

    def logpdf(self, x: Array, *, once: bool = False) -> Array:
        """Return the log density of x, which must lie in the interval.

        A costly density is read from its spline wherever that reaches, unless it is wanted just `once`, at
        too few points to repay making the spline.
        """
        u = np.ravel(self.link.to_line(x))
        values, direct = np.empty(u.shape), np.ones(u.shape, dtype=bool)
        if self.costly and not (once and len(u) <= _MOST_DIRECT):
            t = self._rule.coordinate(u)
            # A spline is least accurate near its ends.
            direct = (t < self._spline.t[14]) | (t > self._spline.t[-15])
            values[~direct] = self._spline(t[~direct]) - self._rule.log_slope(t[~direct])
        if direct.any():
            distinct, place = np.unique(u[direct], return_inverse=True)
            values[direct] = evaluate(self.log_density, distinct)[place]
        return np.reshape(values - self.link.log_slope(u), np.shape(x))

    def cdf(self, x: Array) -> Array:
        """Return the mass below x."""
        return self._tails[0].below(self._rule.coordinate(self.link.to_line(x)))

    def sf(self, x: Array) -> Array:
        """Return the mass above x."""
        return self._tails[1].below(-self._rule.coordinate(self.link.to_line(x)))

    def ppf(self, q: Array) -> Array:
        """Return the x with this much mass below it."""
        return self._between(q, 1 - q)

    def isf(self, q: Array) -> Array:
        """Return the x with this much mass above it."""
        return self._between(1 - q, q)

    @cached_property
    def mean(self) -> float:
        """The mean: infinite if one tail is too heavy, and NaN if the interval has no end."""
        if self.moments or self.link is TURN:
            return self.moments[0] if self.moments else 0.0
        middle = float(self.link.from_line(self._rule.centre))
        if np.isfinite(offset := self._moment(1, middle)):
            return middle + offset
        return self.link.low + self.link.high

    @cached_property
    def variance(self) -> float:
        """The variance, which may be infinite."""
        if self.moments:
            return self.moments[1]
        return self._moment(2, self.mean) if np.isfinite(self.mean) else np.inf

    def moment(self, order: int, about: float = 0.0) -> float:
        """Return a moment about a point."""
        return np.inf if order > 1 and np.isinf(self.variance) else self._moment(order, about)

    @property
    def entropy(self) -> float:
        """The entropy of x."""
        rule, used = self._rule, self._rule.weights > 0
        log_density = rule.log_terms - rule.log_slope(rule.t) - self.link.log_slope(rule.nodes)
        return float(-rule.weights[used] @ log_density[used])

    @cached_property
    def _rule(self) -> Rule:
        return integrate(self.log_density, self.start, stretch=self.stretch).halved(self.log_density)

    @cached_property
    def _spline(self) -> Any:
        """The log density of the rule's t."""
        rule = self._rule
        kept = rule.log_terms > rule.top - 1.5 * NEGLIGIBLE
        return scipy.interpolate.make_interp_spline(
            rule.t[kept], rule.log_terms[kept] - rule.log_integral, k=9
        )

    @cached_property
    def _tails(self) -> tuple[_Tail, _Tail]:
        knots = self._spline.t
        grid = np.linspace(knots[0], knots[-1], 8 * len(knots))
        density = np.exp(self._spline(grid))
        return _Tail.of(grid, density), _Tail.of(-grid[::-1], density[::-1])

    def _between(self, below: Array, above: Array) -> Array:
        t, lower = np.empty(np.shape(below)), below <= 0.5
        t[lower], t[~lower] = self._tails[0].quantile(below[lower]), -self._tails[1].quantile(above[~lower])
        return np.asarray(self.link.from_line(self._rule.position(t)))

    @np.errstate(all="ignore")
    def _moment(self, power: int, about: float) -> float:
        rule = self._rule
        used = rule.weights > 0
        terms = rule.weights[used] * (self.link.from_line(rule.nodes[used]) - about) ** power
        if np.abs(terms[[0, -1]]).max() < 1e-13 * np.abs(terms).sum() < np.inf:
            return float(terms.sum())
        # The moment lies farther out than the mass does, so it needs nodes of its own.
        spread = np.ptp(self.ppf(np.array([0.25, 0.75])))

        def size(u: Array) -> Real:
            return np.hypot(spread, self.link.from_line(u) - about)

        rule = integrate(lambda u: self.log_density(u) + power * np.log(size(u)), rule.centre)
        u = rule.nodes[used := rule.weights > 0]
        signed = rule.weights[used] @ ((self.link.from_line(u) - about) / size(u)) ** power
        return float(signed * np.exp(rule.log_integral)) if rule.converges else np.inf
