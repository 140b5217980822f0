"""The beta-binomial family, over a whole number."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from bayeszoo.analytic import laws
from bayeszoo.analytic.core.family import Family
from bayeszoo.analytic.core.numbers import require_counts
from bayeszoo.analytic.core.quadrature import summed_counts
from bayeszoo.analytic.core.special import dirichlet_log_ratio, multinomial_peak
from bayeszoo.analytic.core.types import Law, Real, Values
from bayeszoo.analytic.families.dirichlet import pair


@dataclass(frozen=True)
class ShiftedBetaBinomial(Family):
    """k - least ~ BetaBinomial(size, a, b)."""

    name: str
    size: Real
    a: Real
    b: Real
    least: Real

    def requirements(self) -> Iterator[tuple[Real, str]]:
        """Yield the condition for being proper."""
        yield np.greater(self.a, 0) & np.greater(self.b, 0), "a and b must be above 0"

    def log_density(self, values: Values) -> Real:
        """Return the log probability."""
        k = values[self.name] - self.least
        counts = pair(k, self.size - k).astype(float)
        possible = (counts >= 0).all(axis=-1) & (k == np.floor(k))
        counts = np.maximum(counts, 0)
        log_mass = multinomial_peak(counts) + dirichlet_log_ratio(pair(self.a, self.b), counts)
        return np.where(possible, log_mass, -np.inf)

    def require_meaningful(self, values: Values) -> None:
        """Refuse anything but a count."""
        require_counts(self.name, values[self.name])

    def sample(self, size: tuple[int, ...], rng: "np.random.Generator") -> dict[str, Real]:
        """Return integer draws."""
        p = rng.beta(self.a, self.b, size + np.shape(self.a))
        return {self.name: rng.binomial(np.int64(self.size), p) + np.int64(self.least)}

    def elements(self, name: str) -> Law:
        """Return the beta-binomial distribution."""
        return laws.beta_binomial(self.size, self.a, self.b, self.least)

    def mode(self) -> dict[str, Real]:
        """Return the likeliest count, or NaN if two are equally likely."""
        size, a, b = (np.asarray(value, dtype=float) for value in (self.size, self.a, self.b))
        # For a + b > 2 the probabilities rise up to `turn` and then fall. Otherwise an end is highest.
        turn = (size + 1) * (a - 1) / (a + b - 2)
        peaked = a + b > 2
        best = np.where(peaked, np.clip(np.floor(turn), 0, size), np.where(a > b, size, 0))
        tied = np.where(peaked, (turn == best) & (best > 0), (a == b) & (size > 0))
        return {self.name: np.where(tied, np.nan, best + self.least)}

    def entropy(self) -> Real:
        """Return the entropy."""
        return self._expectation(lambda values: -self.log_density(values))

    def kl_divergence(self, other: Self) -> Real:
        """Return KL(self ‖ other), which is infinite if `other` rules out a count that this allows."""
        covered = (other.least <= self.least) & (other.least + other.size >= self.least + self.size)
        with np.errstate(invalid="ignore"):
            divergence = self._expectation(
                lambda values: self.log_density(values) - other.log_density(values)
            )
        return np.where(covered, divergence, np.inf)

    def _expectation(self, function: Callable[[Values], Real]) -> Real:
        size, p = np.asarray(self.size, dtype=float), self.a / (self.a + self.b)
        variance = size * p * (1 - p) * (self.a + self.b + size) / (self.a + self.b + 1)
        counts, widths = summed_counts(size, size * p, np.sqrt(variance))
        values = {self.name: counts + self.least}
        weights = np.exp(self.log_density(values)) * widths
        return (weights * function(values)).sum(axis=0) / weights.sum(axis=0)
