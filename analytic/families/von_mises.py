"""The von Mises family, over a direction."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np

from bayeszoo.analytic import laws
from bayeszoo.analytic.core import angles
from bayeszoo.analytic.core.family import Family
from bayeszoo.analytic.core.types import Law, Real, Values
from bayeszoo.analytic.numerical.curves import Curve


@lru_cache(maxsize=256)
def _deviation(kappa: float) -> Curve:
    return Curve.of_angle(lambda angle: angles.von_mises_log_density(angle, kappa))


@lru_cache(maxsize=256)
def _blurred_deviation(kappa: float, concentration: float) -> Curve:
    return Curve.of_angle(lambda angle: angles.von_mises_predictive_log_density(angle, kappa, concentration))


@dataclass(frozen=True)
class VonMises(Family):
    """An angle with density proportional to exp(kappa cos(angle - loc)); kappa = 0 is uniform."""

    name: str
    loc: Real
    kappa: Real

    def requirements(self) -> Iterator[tuple[Real, str]]:
        """Yield the condition for being proper, which always holds."""
        yield np.greater_equal(self.kappa, 0), "kappa must be 0 or more"

    def log_density(self, values: Values) -> Real:
        """Return the log density."""
        return angles.von_mises_log_density(values[self.name] - self.loc, self.kappa)

    def sample(self, size: tuple[int, ...], rng: "np.random.Generator") -> dict[str, Real]:
        """Return draws in (-π, π]."""
        return {self.name: angles.wrap(self.loc + rng.vonmises(0, self.kappa, size + np.shape(self.loc)))}

    def elements(self, name: str) -> Law:
        """Return the von Mises distribution."""
        return laws.circular(_deviation, self.loc, self.kappa)

    def blurred(self, concentration: float) -> Law:
        """Return the distribution of this angle plus von Mises noise."""
        return laws.circular(_blurred_deviation, self.loc, self.kappa, concentration)

    def mode(self) -> dict[str, Real]:
        """Return the centre, or NaN if the angle is uniform."""
        return {self.name: np.where(self.kappa > 0, self.loc, np.nan)}

    def expected_versine(self, angle: Real) -> Real:
        """Return the mean of 1 - cos of the distance to an angle."""
        shift = angles.mean_cosine(self.kappa) * angles.versine(angle - self.loc)
        return angles.circular_variance(self.kappa) + shift

    def entropy(self) -> Real:
        """Return the entropy."""
        return self.kappa * angles.circular_variance(self.kappa) - angles.log_peak(self.kappa)

    def kl_divergence(self, other: Self) -> Real:
        """Return KL(self ‖ other)."""
        return other.kappa * self.expected_versine(other.loc) - angles.log_peak(other.kappa) - self.entropy()
