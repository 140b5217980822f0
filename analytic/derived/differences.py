"""The distribution of the difference between two independent unknowns."""

from functools import cache
from typing import Any

import numpy as np
import scipy

from bayeszoo.analytic.core import parameters
from bayeszoo.analytic.core.types import Array, Law, Real
from bayeszoo.analytic.derived.axes import Axis, Placed, panel_nodes

# Beyond this, a quantile counts as infinite.
_HUGE = 1e250


class Difference:
    """The law of B - A, with the methods of a frozen SciPy distribution.

    P(B - A ≤ d) = ∫ f_A(x) F_B(x + d) dx
    """

    def __init__(self, b: Law, a: Law, axis: Axis, placed_b: Placed, placed_a: Placed) -> None:
        self._b, self._a, self._axis, self._placed_b, self._placed_a = b, a, axis, placed_b, placed_a

    def cdf(self, d: Any) -> Real:
        """Return P(B - A ≤ d)."""
        return self._map(lambda value: min(self._integrals(value)[0], 1.0), d)

    def sf(self, d: Any) -> Real:
        """Return P(B - A > d)."""
        return self._map(lambda value: min(self._integrals(value)[1], 1.0), d)

    def pdf(self, d: Any) -> Real:
        """Return the density."""
        return self._map(lambda value: self._integrals(value)[2], d)

    def logpdf(self, d: Any) -> Real:
        """Return the log density."""
        with np.errstate(divide="ignore"):
            return np.log(self.pdf(d))

    def ppf(self, q: Any) -> Real:
        """Return the quantile."""
        return self._map(self._quantile, q)

    def isf(self, q: Any) -> Real:
        """Return the value that is exceeded with this probability."""
        return -Difference(self._a, self._b, self._axis, self._placed_a, self._placed_b).ppf(q)

    def median(self) -> Real:
        """Return the median."""
        return self.ppf(0.5)

    def interval(self, confidence: float) -> tuple[Real, Real]:
        """Return the equal-tailed interval."""
        tail = (1 - parameters.probability("confidence", confidence)) / 2
        return self.ppf(tail), self.ppf(1 - tail)

    def support(self) -> tuple[float, float]:
        """Return the least and greatest possible values."""
        (b_low, b_high), (a_low, a_high) = self._b.support(), self._a.support()
        return float(b_low - a_high), float(b_high - a_low)

    def mean(self) -> float:
        """Return the mean."""
        return float(self._b.mean()) - float(self._a.mean())

    def var(self) -> float:
        """Return the variance."""
        return float(self._b.var() + self._a.var())

    def std(self) -> float:
        """Return the standard deviation."""
        return float(np.sqrt(self.var()))

    def rvs(self, size: int | tuple[int, ...] | None = None, random_state: Any = None) -> Real:
        """Return draws."""
        rng = parameters.generator(random_state)
        return self._b.rvs(size=size, random_state=rng) - self._a.rvs(size=size, random_state=rng)

    def __repr__(self) -> str:
        return f"Difference(mean={self.mean():.6g}, sd={self.std():.6g})"

    @staticmethod
    def _map(function: Any, values: Any) -> Real:
        return np.vectorize(function, otypes=[float])(values)[()]

    def _moved(self, z: Array, d: float) -> Real:
        """Return the places of x + d."""
        axis = self._axis
        if d == 0:
            return z
        if axis.kind == "logit":
            return np.where(z > 0, -axis.z(axis.x(-z) - d), axis.z(axis.x(z) + d))
        return Axis(axis.kind, 0.0, axis.scale).z(axis.offset(z) + d)

    def _integrals(self, d: float) -> tuple[float, float, float]:
        """Return the mass below d, the mass above it, and the density there."""
        if not np.isfinite(d):
            return (np.nan,) * 3 if np.isnan(d) else (float(d > 0), float(d < 0), 0.0)
        a, b, axis = self._placed_a, self._placed_b, self._axis
        edges = np.unique(np.concatenate([a.edges, self._moved(b.edges, -d).clip(*a.edges[[0, -1]])]))
        z, dz = (array.ravel() for array in panel_nodes(edges))
        mass, moved = a.profile(z).density * dz, self._moved(z, d)
        under, over = moved < b.edges[0], moved > b.edges[-1]
        inside = ~(under | over)
        below, above, density = b.profile(moved[inside])
        return (
            mass[inside] @ below + mass[over].sum(),
            mass[inside] @ above + mass[under].sum(),
            mass[inside] @ (density / axis.slope(moved[inside])),
        )

    def _quantile(self, q: float) -> float:
        if not 0 < q < 1:
            return self.support()[int(q)] if q in (0, 1) else np.nan
        tail, sign = min(q, 1 - q), 1.0 if q <= 0.5 else -1.0
        with np.errstate(all="ignore"):
            # If each unknown is inside its own quantiles, so is their difference inside these.
            b = np.clip(self._b.ppf([q / 2, (1 + q) / 2]), -_HUGE, _HUGE)
            a = np.clip(self._a.ppf([1 - q / 2, (1 - q) / 2]), -_HUGE, _HUGE)
        bracket = b - a + 4 * np.spacing(np.maximum(abs(a), abs(b))) * [-1, 1]
        # The search is relative to the answer's size, since a vague arm's bracket spans many powers of ten.
        search = Axis(
            "asinh", scale=max(min(b[1] - b[0], a[0] - a[1]), np.abs(bracket).max() / _HUGE, 1 / _HUGE)
        )

        @cache
        def excess(z: float) -> float:
            # In normal scores the curve is nearly a line, which takes few steps.
            mass = np.clip(self._integrals(search.x(z))[q > 0.5], 1e-300, 1 - 1e-16)
            return float(sign * (scipy.special.ndtri(mass) - scipy.special.ndtri(tail)))

        low, high = search.z(bracket).tolist()
        if excess(low) > 0 or excess(high) < 0:
            end = bracket[int(excess(high) < 0)]
            return float(end if abs(end) < _HUGE / 2 else np.copysign(np.inf, end))
        return float(search.x(scipy.optimize.brentq(excess, low, high, xtol=1e-14)))


def discrete_difference(b: tuple[int, Array], a: tuple[int, Array]) -> Law:
    """Return the law of B - A for whole numbers, each given by its first value and its masses."""
    (b_low, b_masses), (a_low, a_masses) = b, a
    masses = np.maximum(scipy.signal.convolve(b_masses, a_masses[::-1]), 0.0)
    return _Table(b_low - a_low - len(a_masses) + 1, masses / masses.sum())


class _Table:
    """Consecutive whole numbers with these masses. SciPy's own table takes quadratic memory."""

    def __init__(self, low: int, masses: Array) -> None:
        self._values, self._masses = low + np.arange(len(masses)), masses
        self._below = np.append(0.0, np.cumsum(masses)).clip(max=1.0)
        self._above = np.append(np.cumsum(masses[::-1])[::-1], 0.0).clip(max=1.0)

    def cdf(self, d: Any) -> Real:
        return self._below[np.searchsorted(self._values, d, side="right")]

    def sf(self, d: Any) -> Real:
        return self._above[np.searchsorted(self._values, d, side="right")]

    def pmf(self, d: Any) -> Real:
        place = np.searchsorted(self._values[:-1], d)
        return np.where(self._values[place] == d, self._masses[place], 0.0)[()]

    def ppf(self, q: Any) -> Real:
        return self._values[np.searchsorted(self._below[1:-1], q)]

    def median(self) -> Real:
        return self.ppf(0.5)

    def interval(self, confidence: float) -> tuple[Real, Real]:
        return self.ppf((1 - confidence) / 2), self.ppf((1 + confidence) / 2)

    def mean(self) -> float:
        return float(self._values @ self._masses)

    def var(self) -> float:
        return float((self._values - self.mean()) ** 2 @ self._masses)

    def std(self) -> float:
        return float(np.sqrt(self.var()))

    def rvs(self, size: int | tuple[int, ...] | None = None, random_state: Any = None) -> Real:
        return self.ppf(parameters.generator(random_state).random(size))
