"""A weighted sum of distributions, with the methods of a frozen SciPy distribution."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy import special

from bayeszoo.analytic import laws
from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.linalg import lift
from bayeszoo.analytic.core.search import least_where
from bayeszoo.analytic.core.types import Array, Law, Real


def is_discrete(law: Law) -> bool:
    """Say whether a distribution has masses, where others have a density."""
    return hasattr(getattr(law, "dist", None), "pmf")


def is_circular(law: Law) -> bool:
    """Say whether a distribution is over angles."""
    return getattr(getattr(law, "dist", None), "circular", False)


class MixedLaw:
    """A mixture of distributions of one number; their parameters may be arrays of one shape."""

    def __init__(self, components: Sequence[Law], log_weights: Array) -> None:
        self.components, self.log_weights = tuple(components), log_weights
        self.weights = np.exp(log_weights)
        self.dist = getattr(components[0], "dist", None)

    def logpdf(self, x: Any) -> Real:
        """Return the log density, or the log probability of a count."""
        logs = self._each("logpmf" if is_discrete(self) else "logpdf", x)
        return special.logsumexp(logs + self.log_weights, axis=-1)

    def pdf(self, x: Any) -> Real:
        """Return the density, or the probability of a count."""
        return np.exp(self.logpdf(x))

    logpmf, pmf = logpdf, pdf

    def cdf(self, x: Any) -> Real:
        """Return P(X ≤ x)."""
        return np.minimum(self._average(self._each("cdf", x)), 1.0)

    def sf(self, x: Any) -> Real:
        """Return P(X > x)."""
        return np.minimum(self._average(self._each("sf", x)), 1.0)

    def ppf(self, q: Any) -> Real:
        """Return the quantile, which lies between the components' own."""
        return self._between(self._each("ppf", q), lambda x: self.cdf(x) >= q)

    def isf(self, q: Any) -> Real:
        """Return the value that is exceeded with this probability."""
        return self._between(self._each("isf", q), lambda x: self.sf(x) <= q)

    def median(self) -> Real:
        """Return the median."""
        return self.ppf(0.5)

    def interval(self, confidence: float) -> tuple[Real, Real]:
        """Return the equal-tailed interval."""
        return self.ppf((1 - confidence) / 2), self.ppf((1 + confidence) / 2)

    def support(self) -> tuple[Real, Real]:
        """Return the least and greatest possible values."""
        low, high = zip(*(law.support() for law in self.components), strict=True)
        return np.min(low, axis=0), np.max(high, axis=0)

    def mean(self) -> Real:
        """Return the mean."""
        return self._average(self._each("mean"))

    def var(self) -> Real:
        """Return the variance within the components plus that between them."""
        within = self._each("var")
        with np.errstate(invalid="ignore"):
            total = self._average(within + (self._each("mean") - lift(self.mean())) ** 2)
        return np.where(np.isposinf(within).any(axis=-1), np.inf, total)[()]

    def std(self) -> Real:
        """Return the standard deviation."""
        return np.sqrt(self.var())

    def rvs(self, size: int | tuple[int, ...] | None = None, random_state: Any = None) -> Real:
        """Return draws."""
        rng = np.random.default_rng(random_state)
        draws = np.array([law.rvs(size=size, random_state=rng) for law in self.components])
        picks = rng.choice(len(draws), draws.shape[1:], p=self.weights)
        return np.take_along_axis(draws, picks[None], axis=0)[0]

    def __repr__(self) -> str:
        return f"MixedLaw(weights={self.weights.round(6).tolist()})"

    def _each(self, method: str, *arguments: Any) -> Array:
        if is_circular(self) and method != "logpdf":
            raise InputError("a mixture of angles has a density and draws, but no one centre to measure from")
        return np.stack([getattr(law, method)(*arguments) for law in self.components], axis=-1)

    def _average(self, values: Array) -> Real:
        # An infinite moment stays infinite, however small its weight has become.
        return (values * np.where(np.isinf(values), 1.0, self.weights)).sum(axis=-1)

    def _between(self, ends: Array, holds: Callable[[Array], Real]) -> Real:
        low, high = ends.min(axis=-1), ends.max(axis=-1)
        found = least_where(holds, np.nan_to_num(low), np.nan_to_num(high))
        return np.where(low < high, np.floor(found) if is_discrete(self) else found, low)[()]


def mixed_law(components: Sequence[Law], log_weights: Array) -> Law:
    """Return the mixture of distributions of one kind: of numbers, of labels, or of vectors or matrices."""
    first, weights = components[0], np.exp(log_weights)
    if isinstance(first, laws.Labelled):
        chances = weights @ [list(law.probabilities.values()) for law in components]
        return laws.Labelled(tuple(first.probabilities), chances)
    if not isinstance(first, laws.Joint):
        return MixedLaw(components, log_weights)
    elements = MixedLaw([law.elements for law in components], log_weights)

    def log_density(x: Array) -> Real:
        return special.logsumexp(np.stack([law.logpdf(x) for law in components], -1) + log_weights, axis=-1)

    def draw(size: tuple[int, ...], rng: np.random.Generator) -> Array:
        draws = np.array([law.draw(size, rng) for law in components])
        picks = lift(rng.choice(len(draws), size, p=weights), draws.ndim - 1 - len(size))
        return np.asarray(np.take_along_axis(draws, picks[None], axis=0)[0])

    def covariance() -> Array:
        shifts = [law.mean() - elements.mean() for law in components]
        spreads = [law.cov() + lift(d) * d[..., None, :] for law, d in zip(components, shifts, strict=True)]
        return np.tensordot(weights, spreads, axes=1)

    return laws.Joint(elements, log_density, draw, first.covariance and covariance)
