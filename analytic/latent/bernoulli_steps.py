"""The E and M steps of a mixture of independent bits."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import betaln

from bayeszoo.analytic.core.types import Array
from bayeszoo.analytic.latent.em import Coordinates
from bayeszoo.analytic.latent.kernels.linear import linear_pass, pack_bits
from bayeszoo.analytic.latent.mixture_estimator import WeightPrior
from bayeszoo.analytic.latent.starts import partitions

# Rows are bytes: 0, 1 or this.
MISSING = 2
# Probabilities stay this far inside (0, 1): EM could never leave an exact 0 or 1, nor take its log.
_EDGE = 1e-15


class Bernoullis(NamedTuple):
    """A mixture's parameters: `means[k, d]` is the probability of a 1 in column d of component k."""

    weights: Array
    means: Array


def inside(probabilities: Array) -> Array:
    """Return probabilities moved off exactly 0 and 1."""
    return np.minimum(np.maximum(probabilities, _EDGE), 1 - _EDGE)


def indicators(rows: Array) -> tuple[Array, Array]:
    """Return "is 1" for every column then "is missing" for the columns with gaps, and those columns."""
    gaps = np.flatnonzero(rows.max(axis=0) == MISSING)
    return (np.hstack([rows == 1, rows[:, gaps] == MISSING]) if len(gaps) else rows), gaps


def linear_form(parameters: Bernoullis, gaps: Array) -> tuple[Array, Array]:
    """Return the slopes and constants that make log(πₖ p(x | k)) linear in the `indicators`."""
    log_zero = np.log1p(-parameters.means)
    slopes = np.log(parameters.means) - log_zero
    # The constant counts every column as a 0, so a missing answer takes its share back.
    slopes = np.hstack([slopes, -log_zero[:, gaps]]) if len(gaps) else slopes
    return np.ascontiguousarray(slopes), np.log(parameters.weights) + log_zero.sum(axis=1)


@dataclass(frozen=True)
class BernoulliSteps:
    """EM for bits on weighted rows. `prior` is the (a, b) of a beta prior on each column."""

    rows: Array
    weights: Array
    n_components: int
    prior: tuple[Array, Array] | None
    weight_prior: WeightPrior
    init: str
    accelerate: bool
    given_weights: Array | None

    progress = None

    @cached_property
    def _packed(self) -> tuple[Array, Array]:
        bits, gaps = indicators(self.rows)
        return pack_bits(bits), gaps

    def e_step(self, parameters: Bernoullis) -> tuple[float, tuple[float, Array, Array]]:
        """Return the objective, and the sums under responsibilities rₙₖ ∝ πₖ Π μₖ^x (1 - μₖ)^(1 - x)."""
        blocks, gaps = self._packed
        statistics = linear_pass(blocks, self.weights, *linear_form(parameters, gaps))
        objective = statistics[0] + self.weight_prior.log_density(parameters.weights)
        if self.prior is not None:
            (a, b), p = self.prior, parameters.means
            objective += float(((a - 1) * np.log(p) + (b - 1) * np.log1p(-p) - betaln(a, b)).sum())
        return objective, statistics

    def m_step(self, statistics: tuple[float, Array, Array]) -> Bernoullis:
        """Return πₖ = Nₖ / N and μₖ = ones / answers, with the prior's a - 1 ones and b - 1 zeros added."""
        _, counts, sums = statistics
        D, gaps = self.rows.shape[1], self._packed[1]
        ones, answers = sums[:, :D], counts[:, None]
        if len(gaps):
            answers = np.repeat(answers, D, axis=1)
            answers[:, gaps] -= sums[:, D:]
        if self.prior is not None:
            a, b = self.prior
            ones, answers = ones + (a - 1), answers + (a + b - 2)
        # Where a component saw no answer, every probability is as good as any other.
        means = np.divide(ones, answers, out=np.full(ones.shape, 0.5), where=answers > 0)
        return Bernoullis(np.maximum(self.weight_prior.mode(counts), _EDGE), inside(means))

    @property
    def coordinates(self) -> Coordinates | None:
        """Root weights and angles, so that a leap past 0 or 1 is reflected and does not stick there."""
        K = self.n_components

        def to_vector(parameters: Bernoullis) -> Array:
            return np.concatenate([np.sqrt(parameters.weights), np.arcsin(np.sqrt(parameters.means.ravel()))])

        def from_vector(vector: Array) -> Bernoullis:
            weights = np.maximum(vector[:K] ** 2, _EDGE)
            return Bernoullis(weights / weights.sum(), inside(np.sin(vector[K:]) ** 2).reshape(K, -1))

        return (to_vector, from_vector) if self.accelerate else None

    def starts(self, count: int, rng: np.random.Generator) -> Iterator[Bernoullis]:
        """Yield starts with equal weights, and probabilities between the overall ones and random ones."""
        K = self.n_components
        weights = np.full(K, 1 / K) if self.given_weights is None else self.given_weights
        if self.init == "random":
            overall = (self.rows == 1).mean(axis=0)
            for _ in range(count):
                yield Bernoullis(weights, inside((overall + rng.random((K, len(overall)))) / 2))
            return
        filled = np.where(self.rows == MISSING, 0.5, self.rows)
        for labels in partitions(filled, self.weights, K, count, rng, self.init):
            members = (labels == np.arange(K)[:, None]) * self.weights / self.weights.min()
            yield Bernoullis(weights, (members @ filled + 1) / (members.sum(axis=1, keepdims=True) + 2))

    def on(self, rows: Array, weights: Array) -> "BernoulliSteps":
        """Return the same steps on other rows."""
        return replace(self, rows=rows, weights=weights)
