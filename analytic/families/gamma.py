"""The gamma and inverse gamma families."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bayeszoo.analytic import laws
from bayeszoo.analytic.core.linalg import lift
from bayeszoo.analytic.core.numbers import require
from bayeszoo.analytic.core.special import deviance, digamma_gap, gamma_log_density, gamma_remainder
from bayeszoo.analytic.core.types import Array, Law, Real, Values
from bayeszoo.analytic.families.noise import Noise


@dataclass(frozen=True)
class Gamma(Noise):
    """t ~ Gamma(shape, rate), with density proportional to t^(shape - 1) exp(-rate t)."""

    name: str
    shape: Real
    rate: Real

    def requirements(self) -> Iterator[tuple[Real, str]]:
        """Yield the conditions for being proper."""
        yield np.greater(self.shape, 0), f"the shape for {self.name} must be above 0, which takes more data"
        yield np.greater(self.rate, 0), f"{self.name} has no scale yet, which takes data that vary"

    def gamma_variable(self, value: Real) -> Real:
        """Map the unknown to the variable that is gamma distributed, or back."""
        return value

    def log_density(self, values: Values) -> Real:
        """Return the log density."""
        return gamma_log_density(values[self.name], self.shape, self.rate)

    def require_meaningful(self, values: Values) -> None:
        """Refuse a negative value."""
        require(self.name, values[self.name] >= 0, values[self.name], "a number, 0 or more")

    def sample(self, size: tuple[int, ...], rng: "np.random.Generator") -> dict[str, Real]:
        """Return draws."""
        return {self.name: self.sample_with_factor(size, rng)[0]}

    def elements(self, name: str) -> Law:
        """Return the gamma distribution."""
        return laws.gamma(self.shape, self.rate)

    def mode(self) -> dict[str, Real]:
        """Return the mode, which is 0 for a shape of 1 or less."""
        return {self.name: np.maximum(self.shape - 1, 0) / self.rate}

    def estimate(self, count: Real, squares: Real) -> dict[str, Real]:
        """Return the unknown at which the precision is count/squares, or NaN if there is no spread."""
        return {self.name: self.gamma_variable(count / np.where(squares > 0, squares, np.nan))}

    def expected_log(self) -> Real:
        """Return E[log t] for the variable t that is gamma distributed."""
        return np.log(self.shape / self.rate) - digamma_gap(self.shape)

    def entropy(self) -> Real:
        """Return the entropy."""
        return self.shape * digamma_gap(self.shape) + gamma_remainder(self.shape) + self.expected_log()

    def kl_divergence(self, other: Self) -> Real:
        """Return KL(self ‖ other)."""
        shift = deviance(other.shape, other.rate * self.shape / self.rate)
        spread = (other.shape - self.shape) * digamma_gap(self.shape)
        return shift + spread + gamma_remainder(other.shape) - gamma_remainder(self.shape)

    def as_wishart(self) -> tuple[Real, Array]:
        """Return the df and root of the same distribution as a 1 by 1 Wishart."""
        return 2 * self.shape, lift(np.sqrt(2 * self.rate), 2)

    def precision_root(self, value: Real) -> Array:
        """Return the square root of the precision, as a matrix."""
        return lift(np.sqrt(self.gamma_variable(value)), 2)

    def sample_with_factor(self, size: tuple[int, ...], rng: "np.random.Generator") -> tuple[Real, Array]:
        """Return draws, and their standard deviations as matrices."""
        # A tiny shape gives draws below float64's range; the nearest value inside the support stands in.
        t = rng.standard_gamma(self.shape, size + np.shape(self.shape)) / self.rate
        t = np.maximum(t, np.finfo(float).tiny)
        return self.gamma_variable(t), lift(t**-0.5, 2)

    def with_more_df(self, extra: int) -> Self:
        """Return the family with half of `extra` added to its shape."""
        return replace(self, shape=self.shape + extra / 2)


class InverseGamma(Gamma):
    """1/v ~ Gamma(shape, rate); that rate is called the scale of v."""

    def gamma_variable(self, value: Real) -> Real:
        """Return the reciprocal."""
        with np.errstate(divide="ignore"):
            return np.divide(1.0, value)

    def log_density(self, values: Values) -> Real:
        """Return the log density."""
        v = values[self.name]
        safe = np.where(v > 0, v, 1.0)
        return np.where(v > 0, gamma_log_density(1 / safe, self.shape, self.rate) - 2 * np.log(safe), -np.inf)

    def elements(self, name: str) -> Law:
        """Return the inverse gamma distribution."""
        return laws.inverse_gamma(self.shape, self.rate)

    def mode(self) -> dict[str, Real]:
        """Return the mode."""
        return {self.name: self.rate / (self.shape + 1)}

    def entropy(self) -> Real:
        """Return the entropy."""
        return super().entropy() - 2 * self.expected_log()
