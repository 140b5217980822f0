"""The Wishart and inverse Wishart families, held by a triangular root."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import scipy

from bayeszoo.analytic import laws
from bayeszoo.analytic.core import linalg
from bayeszoo.analytic.core.linalg import lift, log_determinant, squared_norm
from bayeszoo.analytic.core.numbers import require
from bayeszoo.analytic.core.special import LOG_2PI, log_rising
from bayeszoo.analytic.core.types import Array, Law, Real, Values
from bayeszoo.analytic.families.noise import Noise


@dataclass(frozen=True)
class Wishart(Noise):
    """P ~ Wishart(df, (R'R)⁻¹), with density proportional to det(P)^((df - D - 1)/2) exp(-tr(R'R P)/2)."""

    name: str
    df: Real
    root: Array

    @property
    def size(self) -> int:
        """The number of rows and of columns, D."""
        return int(self.root.shape[-1])

    def requirements(self) -> Iterator[tuple[Real, str]]:
        """Yield the conditions for being proper."""
        yield np.greater(self.df, self.size - 1), f"df must be above {self.size - 1}, which takes more rows"
        yield (
            linalg.has_full_rank(self.root),
            f"{self.name} needs data that vary in all {self.size} directions",
        )

    def log_density(self, values: Values) -> Real:
        """Return the log density, which is -inf at a matrix that is not positive definite."""
        inside, value = self.positive_definite(values[self.name])
        precision_root = self.precision_root(value)
        power = self._determinant_power() * 2 * log_determinant(precision_root)
        density = power - squared_norm(precision_root @ self.root.mT) / 2 - self._log_normaliser()
        return np.where(inside, density, -np.inf)

    def require_meaningful(self, values: Values) -> None:
        """Refuse a matrix that is not positive definite."""
        inside, _ = self.positive_definite(values[self.name])
        require(
            self.name, inside, np.array("asymmetric, singular or indefinite"), "a positive-definite matrix"
        )

    def positive_definite(self, value: Array) -> tuple[Real, Array]:
        """Say which matrices are symmetric positive definite, and put the identity in place of the others."""
        lengths = np.sqrt(np.abs(linalg.diagonal(value)))
        lengths = np.where(lengths > 0, lengths, 1.0)
        scaled = value / lift(lengths) / lengths[..., None, :]
        # The inverse of an ill-conditioned matrix is only roughly symmetric.
        symmetric = np.abs(scaled - scaled.mT).max(axis=(-2, -1)) < 1e-4
        inside = symmetric & (np.linalg.eigvalsh((scaled + scaled.mT) / 2)[..., 0] > 1e-15)
        return inside, np.where(lift(inside, 2), value / 2 + value.mT / 2, np.eye(self.size))

    def sample(self, size: tuple[int, ...], rng: "np.random.Generator") -> dict[str, Real]:
        """Return draws."""
        return {self.name: self.sample_with_factor(size, rng)[0]}

    def elements(self, name: str) -> Law:
        """Return the law of each element."""
        return laws.wishart_element(self.df, linalg.inverse_gram(self.root))

    def element(self, name: str, index: tuple[int, ...]) -> Law:
        """Return the law of one element, which is a gamma on the diagonal."""
        if index[0] != index[1]:
            return super().element(name, index)
        return laws.gamma(self.df / 2, 0.5 / linalg.entry(linalg.inverse_gram(self.root), index))

    def marginal(self, name: str) -> Law:
        """Return the distribution of the whole matrix."""
        return self.joint(name)

    def mode(self) -> dict[str, Real]:
        """Return the mode, which exists for df of D + 1 or more."""
        excess = np.subtract(self.df, self.size + 1)
        excess = np.maximum(excess, 0) if self.size == 1 else np.where(excess >= 0, excess, np.nan)
        return {self.name: lift(excess, 2) * linalg.inverse_gram(self.root)}

    def estimate(self, count: Real, scatter_root: Array) -> dict[str, Real]:
        """Return the unknown at which the covariance is scatter/count, or NaN if that is singular."""
        regular = lift(linalg.has_full_rank(scatter_root), 2)
        factor = np.where(regular, scatter_root / lift(np.sqrt(count), 2), np.eye(self.size))
        return {self.name: np.where(regular, self._from_factors(np.linalg.inv(factor).mT, factor), np.nan)}

    def log_predictive(self, deviation: Array, inflation: Real) -> Real:
        """Return the log density of N(0, inflation · covariance) averaged over this family: a t."""
        normaliser = log_rising((self.df + 1 - self.size) / 2, self.size / 2) - log_determinant(self.root)
        tail = (self.df + 1) / 2 * np.log1p(self._distance(deviation) / inflation)
        return normaliser - tail - self.size / 2 * np.log(np.pi * inflation)

    def expected_log_normal(self, deviation: Array) -> Real:
        """Return E[log N(deviation | 0, covariance)] under this family."""
        return (
            self.expected_log_determinant() - self.df * self._distance(deviation) - self.size * LOG_2PI
        ) / 2

    def entropy(self) -> Real:
        """Return the entropy."""
        power = self._determinant_power() * self.expected_log_determinant()
        return self._log_normaliser() - power + self.df * self.size / 2

    def kl_divergence(self, other: Self) -> Real:
        """Return KL(self ‖ other)."""
        ratio = other.root @ np.linalg.inv(self.root)
        step = lift(other.df - self.df) / 2
        gammas = log_rising(self._halves(), step) - step * scipy.special.digamma(self._halves())
        return (
            gammas.sum(axis=-1)
            - other.df * log_determinant(ratio)
            + self.df / 2 * (squared_norm(ratio) - self.size)
        )

    def as_wishart(self) -> tuple[Real, Array]:
        """Return df and the root."""
        return self.df, self.root

    def precision_root(self, value: Real) -> Array:
        """Return the root of the precision."""
        return linalg.root_of(value)

    def sample_with_factor(self, size: tuple[int, ...], rng: "np.random.Generator") -> tuple[Real, Array]:
        """Return draws by Bartlett's decomposition: P = R⁻¹ B'B R⁻ᵀ for a random triangular B."""
        shape = size + self.root.shape
        # With df barely above D - 1 the last square underflows. Its inverse must leave room for the scale.
        squares = np.maximum(rng.chisquare(2 * self._halves(), shape[:-1]), np.finfo(float).tiny ** 0.5)
        bartlett = np.triu(rng.standard_normal(shape), 1) + lift(np.sqrt(squares)) * np.eye(self.size)
        factor = np.linalg.inv(bartlett).mT @ self.root
        with np.errstate(over="ignore"):  # with df near D - 1, a covariance can pass the largest float
            draws = self._from_factors(bartlett @ np.linalg.inv(self.root).mT, factor)
        # Such draws also round to singular matrices, unless the diagonal is rounded up by a few last places.
        return draws * (1 + 8 * self.size * np.finfo(float).eps * np.eye(self.size)), factor

    def with_more_df(self, extra: int) -> Self:
        """Return the family with `extra` more degrees of freedom."""
        return replace(self, df=self.df + extra)

    def _from_factors(self, of_precision: Array, of_covariance: Array) -> Array:
        return linalg.gram(of_precision)

    def _distance(self, deviation: Array) -> Real:
        return np.square(np.vecmat(deviation, np.linalg.inv(self.root))).sum(axis=-1)

    def _halves(self) -> Real:
        return (lift(self.df) - np.arange(self.size)) / 2

    def _determinant_power(self) -> Real:
        return (self.df - self.size - 1) / 2

    def _log_normaliser(self) -> Real:
        volume = self.size * np.log(2) / 2 - log_determinant(self.root)
        return self.df * volume + scipy.special.multigammaln(np.divide(self.df, 2), self.size)


class InverseWishart(Wishart):
    """C ~ InvWishart(df, R'R), which is to say that C⁻¹ ~ Wishart(df, (R'R)⁻¹)."""

    def elements(self, name: str) -> Law:
        """Return the law of each element."""
        return laws.inverse_wishart_element(self.df, linalg.gram(self.root))

    def element(self, name: str, index: tuple[int, ...]) -> Law:
        """Return the law of one element, which is an inverse gamma on the diagonal."""
        if index[0] != index[1]:
            return super().element(name, index)
        return laws.inverse_gamma(
            (self.df - self.size + 1) / 2, linalg.entry(linalg.gram(self.root), index) / 2
        )

    def mode(self) -> dict[str, Real]:
        """Return the mode."""
        return {self.name: linalg.gram(self.root) / lift(self.df + self.size + 1, 2)}

    def precision_root(self, value: Real) -> Array:
        """Return the root of the covariance's inverse."""
        return linalg.root_of_inverse(value)

    def _from_factors(self, of_precision: Array, of_covariance: Array) -> Array:
        return linalg.gram(of_covariance)

    def _determinant_power(self) -> Real:
        return (self.df + self.size + 1) / 2
