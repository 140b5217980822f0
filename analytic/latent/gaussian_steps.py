"""The E and M steps of a mixture of Gaussians."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh

from bayeszoo.analytic.core.types import Array
from bayeszoo.analytic.latent.em import CollapseError, Coordinates
from bayeszoo.analytic.latent.gaussian_prior import GaussianPrior
from bayeszoo.analytic.latent.kernels.factor import factor_components
from bayeszoo.analytic.latent.kernels.gaussian import Moments, gaussian_pass, labelled_moments
from bayeszoo.analytic.latent.mixture_estimator import WeightPrior
from bayeszoo.analytic.latent.starts import partitions

# A component of few rows is spurious if, in some direction, it has under this share of the pooled variance.
_SLIVER = 1e-3


class Gaussians(NamedTuple):
    """A mixture's parameters. `covariances` is K by D by D, or K by D variances where they are diagonal."""

    weights: Array
    means: Array
    covariances: Array


class Shape(NamedTuple):
    """A restriction on the covariances: diagonal, equal for all components, equal for all columns."""

    diagonal: bool = False
    tied: bool = False
    spherical: bool = False

    def estimate(self, scatters: Array, counts: Array) -> Array:
        """Return the best covariances of this shape: scatter / count, pooled over whatever must be equal."""
        if self.tied:
            return np.repeat(scatters.sum(axis=0, keepdims=True) / counts.sum(), len(counts), axis=0)
        if self.spherical:
            scatters = np.repeat(scatters.mean(axis=1, keepdims=True), scatters.shape[1], axis=1)
        return scatters / (counts[:, None] if self.diagonal else counts[:, None, None])

    def compact(self, values: Array) -> Array:
        """Drop the repeats from per-component values, which gives scikit-learn's layout."""
        return values[0] if self.tied else values[:, 0] if self.spherical else values

    def expand(self, values: Array, K: int, D: int) -> Array:
        """Undo `compact`."""
        values = values[:, None] if self.spherical else values
        return np.array(np.broadcast_to(values, (K, D) if self.diagonal else (K, D, D)), order="C")


SHAPES = {
    "full": Shape(),
    "tied": Shape(tied=True),
    "diag": Shape(diagonal=True),
    "spherical": Shape(diagonal=True, spherical=True),
}


def factor(parameters: Gaussians, spreads: Array) -> tuple[Array, Array]:
    """Return the roots and constants that the kernel needs, or raise if a covariance is singular."""
    weights, means, covariances = parameters
    roots, constants = np.zeros(covariances.shape), np.empty(len(weights))
    stacks = (covariances, roots) if roots.ndim == 3 else (covariances[:, None], roots[:, None])
    if factor_components(weights, means, stacks[0], spreads, stacks[1], constants) >= 0:
        raise CollapseError(
            "a component shrank onto a point, line or plane, where the likelihood is unbounded"
        )
    return roots, constants


@dataclass(frozen=True)
class GaussianSteps:
    """EM for Gaussians on weighted rows. `spreads` is the standard deviation of each column."""

    rows: Array
    weights: Array
    spreads: Array
    n_components: int
    shape: Shape
    prior: GaussianPrior | None
    weight_prior: WeightPrior
    ridge: float
    init: str
    accelerate: bool
    # Starting values that the user gave, by field name, in place of those of a partition.
    given: dict[str, Array]
    rejects_slivers: bool

    progress = None

    def e_step(self, parameters: Gaussians) -> tuple[float, Moments]:
        """Return the objective, and the moments under responsibilities rₙₖ ∝ πₖ N(xₙ | μₖ, Σₖ)."""
        roots, constants = factor(parameters, self.spreads)
        if self.ridge:
            # With this penalty, adding the ridge is the exact M step, so the objective still never falls.
            constants -= self.ridge / 2 * np.square(roots).reshape(len(roots), -1).sum(axis=1)
        moments = gaussian_pass(self.rows, parameters.means, roots, constants, self.weights)
        objective = moments.log_total + self.weight_prior.log_density(parameters.weights)
        if self.prior is not None:
            objective += self.prior.log_density(parameters.means, roots)
        return objective, moments

    def m_step(self, moments: Moments) -> Gaussians:
        """Return πₖ = Nₖ / N, μₖ = the weighted mean and Σₖ = scatter / Nₖ, with the prior's rows added."""
        _, counts, means, scatters = moments
        fewest = min(counts.tolist())
        if fewest == 0 and (self.prior is None or self.prior.exponent <= 0):
            raise CollapseError("a component was left with no rows")
        if self.ridge:
            identity = np.ones(means.shape[1]) if self.shape.diagonal else np.eye(means.shape[1])
            scatters = scatters + np.multiply.outer(self.ridge * counts, identity)
        divisors = counts
        if self.prior is not None:
            means, scatters, divisors = self.prior.combine(counts, means, scatters)
        # A prior can hold a component that has no rows; the least positive weight keeps its log finite.
        weights = self.weight_prior.mode(counts if fewest else np.maximum(counts, 1e-100 * counts.sum()))
        parameters = Gaussians(weights, means, self.shape.estimate(scatters, divisors))
        if self.rejects_slivers and fewest < self._few:
            self._reject_slivers(parameters, counts)
        return parameters

    @cached_property
    def _few(self) -> float:
        needed = 2 if self.shape.diagonal else self.rows.shape[1] + 1
        return 2 * needed * float(self.weights.min())

    def _reject_slivers(self, parameters: Gaussians, counts: Array) -> None:
        """Refuse a few rows that happen to lie near a plane: such maxima are high, and mean nothing."""
        factor(parameters, self.spreads)
        pooled = np.tensordot(parameters.weights, parameters.covariances, 1)
        for covariance in parameters.covariances[counts < self._few]:
            shares = (
                covariance / pooled if self.shape.diagonal else eigh(covariance, pooled, eigvals_only=True)
            )
            if shares.min() < _SLIVER:
                raise CollapseError("a component shrank onto a few rows near a point, line or plane")

    @property
    def coordinates(self) -> Coordinates | None:
        """Root weights, and means and covariances in units of the data's spread."""
        if not self.accelerate:
            return None
        K, D = self.n_components, len(self.spreads)
        squares = self.spreads**2 if self.shape.diagonal else np.outer(self.spreads, self.spreads)
        units = np.concatenate([np.ones(K), np.tile(self.spreads, K), np.tile(squares.ravel(), K)])

        def to_vector(parameters: Gaussians) -> Array:
            weights, means, covariances = parameters
            vector: Array = np.concatenate([np.sqrt(weights), means.ravel(), covariances.ravel()]) / units
            return vector

        def from_vector(vector: Array) -> Gaussians:
            vector = vector * units
            weights, means, covariances = vector[:K] ** 2, vector[K : K + K * D], vector[K + K * D :]
            return Gaussians(
                weights / weights.sum(), means.reshape(K, D), covariances.reshape(K, *squares.shape)
            )

        return to_vector, from_vector

    def starts(self, count: int, rng: np.random.Generator) -> Iterator[Gaussians]:
        """Yield a start for each distinct partition of the rows."""
        if self.n_components == 1:
            yield self.start_from(np.zeros(len(self.rows), int))
            return
        for labels in partitions(self.rows, self.weights, self.n_components, count, rng, self.init):
            yield self.start_from(labels)

    def start_from(self, labels: Array) -> Gaussians:
        """Return the groups' own moments, each with one more row's worth of the pooled covariance."""
        K, diagonal = self.n_components, self.shape.diagonal
        _, counts, means, scatters = labelled_moments(self.rows, labels, K, self.weights, diagonal)
        means[counts == 0] = self.rows[0]
        # A group of too few rows would otherwise collapse before EM had seen it.
        one_row = float(self.weights.min())
        overall = self.spreads**2 if diagonal else np.diag(self.spreads**2)
        pooled = (scatters.sum(axis=0) + 1e-6 * one_row * overall) / counts.sum()
        covariances = self.shape.estimate(scatters + one_row * pooled, counts + one_row)
        weights = (counts + one_row) / (counts.sum() + K * one_row)
        return Gaussians(weights, means, covariances)._replace(**self.given)

    def on(self, rows: Array, weights: Array) -> "GaussianSteps":
        """Return the same steps on other rows."""
        return replace(self, rows=rows, weights=weights)
