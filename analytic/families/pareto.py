"""The Pareto family."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from bayeszoo.analytic import laws
from bayeszoo.analytic.core.family import Family
from bayeszoo.analytic.core.numbers import require
from bayeszoo.analytic.core.special import deviance, log_quotient
from bayeszoo.analytic.core.types import Law, Real, Values


@dataclass(frozen=True)
class Pareto(Family):
    """t ~ Pareto(shape, scale), with density proportional to t^(-shape - 1) from `scale` up."""

    name: str
    shape: Real
    scale: Real

    def requirements(self) -> Iterator[tuple[Real, str]]:
        """Yield the conditions for being proper."""
        yield np.greater(self.shape, 0), f"the shape for {self.name} must be above 0, which takes more data"
        yield np.greater(self.scale, 0), f"{self.name} has no scale yet, which takes a value above 0"

    def log_density(self, values: Values) -> Real:
        """Return the log density."""
        t = np.maximum(values[self.name], self.scale)
        inside = np.log(self.shape) - np.log(t) - self.shape * log_quotient(t, self.scale)
        return np.where(values[self.name] >= self.scale, inside, -np.inf)

    def require_meaningful(self, values: Values) -> None:
        """Refuse a bound that leaves no room for data."""
        require(self.name, values[self.name] > 0, values[self.name], "a number above 0")

    def sample(self, size: tuple[int, ...], rng: "np.random.Generator") -> dict[str, Real]:
        """Return draws. A tiny shape gives draws beyond float64's range; its largest value stands in."""
        with np.errstate(over="ignore"):
            t = self.scale * np.exp(rng.exponential(size=size + np.shape(self.shape)) / self.shape)
        return {self.name: np.minimum(t, np.finfo(float).max)}

    def elements(self, name: str) -> Law:
        """Return the Pareto distribution."""
        return laws.pareto(self.shape, self.scale)

    def mode(self) -> dict[str, Real]:
        """Return the least possible value."""
        return {self.name: self.scale}

    def entropy(self) -> Real:
        """Return the entropy."""
        return np.log(self.scale / self.shape) + 1 / self.shape + 1

    def kl_divergence(self, other: Self) -> Real:
        """Return KL(self ‖ other), which is infinite if `other` starts higher."""
        inside = deviance(1.0, other.shape / self.shape) + other.shape * log_quotient(self.scale, other.scale)
        return np.where(self.scale >= other.scale, inside, np.inf)
