"""The Dirichlet family, and the beta family, which is a Dirichlet over success and failure."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy

from bayeszoo.analytic import laws
from bayeszoo.analytic.core.family import Family
from bayeszoo.analytic.core.linalg import lift
from bayeszoo.analytic.core.numbers import require
from bayeszoo.analytic.core.special import (
    beta_remainder,
    digamma_gap,
    dirichlet_log_density,
    multinomial_deviance,
    multinomial_peak,
    proportions,
)
from bayeszoo.analytic.core.types import Array, Law, Real, Values


def pair(successes: Real, failures: Real) -> Array:
    """Put successes and failures along a last axis."""
    return np.stack(np.broadcast_arrays(successes, failures), axis=-1)


@dataclass(frozen=True)
class Dirichlet(Family):
    """p ~ Dirichlet(alpha), with density proportional to Π p^(alpha - 1)."""

    alpha: Array

    def requirements(self) -> Iterator[tuple[Real, str]]:
        """Yield the condition for being proper."""
        yield (self.alpha > 0).all(axis=-1), "every alpha must be above 0"

    def log_density(self, values: Values) -> Real:
        """Return the log density of the first K - 1 coordinates."""
        return dirichlet_log_density(values["p"], self.alpha)

    def sample(self, size: tuple[int, ...], rng: "np.random.Generator") -> dict[str, Real]:
        """Return draws. Gamma variables are drawn as logarithms, since a small alpha underflows them."""
        shape = size + self.alpha.shape
        log_gammas = (
            np.log(rng.standard_gamma(self.alpha + 1, shape)) - rng.exponential(size=shape) / self.alpha
        )
        return {"p": scipy.special.softmax(log_gammas, axis=-1)}

    def require_meaningful(self, values: Values) -> None:
        """Refuse anything but probabilities that sum to 1, as nearly as float32 can."""
        p, total = values["p"], values["p"].sum(axis=-1)
        require("p", p >= 0, p, "a probability")
        require("the sum of p", np.abs(total - 1) < 1e-6, total, "1")

    def others(self) -> Array:
        """Return, for each category, the sum of the other alphas, without subtracting a large one."""
        padded = np.pad(self.alpha, [(0, 0)] * (self.alpha.ndim - 1) + [(1, 1)])
        return np.asarray(padded[..., :-2].cumsum(axis=-1) + padded[..., :1:-1].cumsum(axis=-1)[..., ::-1])

    def covariance(self) -> Array:
        """Return the covariance matrix of p."""
        p, total = proportions(self.alpha), self.alpha.sum(axis=-1)
        return np.asarray(lift(p) * (np.eye(p.shape[-1]) - p[..., None, :]) / lift(total + 1, 2))

    def elements(self, name: str) -> Law:
        """Return the beta marginals."""
        return laws.beta(self.alpha, self.others())

    def marginal(self, name: str) -> Law:
        """Return the distribution of the whole vector."""
        return self.joint(name, self.covariance)

    def mode(self) -> dict[str, Real]:
        """Return the mode, which may lie on an edge."""
        excess = np.maximum(self.alpha - 1, 0)
        below_one, at_one = (self.alpha < 1).sum(axis=-1), (self.alpha == 1).sum(axis=-1)
        # A density that is infinite on a whole face has one mode only if that face is a single point.
        corner = lift((below_one == self.alpha.shape[-1] - 1) & (at_one == 1))
        single = lift((below_one == 0) | (below_one == self.alpha.shape[-1] - 1))
        weights = np.where(corner, self.alpha == 1, np.where(single, excess, np.nan))
        return {"p": weights / weights.sum(axis=-1, keepdims=True)}

    def expected_log(self) -> Array:
        """Return E[log p]."""
        return np.asarray(np.log(proportions(self.alpha)) - self._jensen_gap())

    def expected_multinomial(self, counts: Array) -> Real:
        """Return E[log Multinomial(counts | p)]."""
        at_mean = multinomial_peak(counts) - multinomial_deviance(counts, proportions(self.alpha))
        return at_mean - (counts * self._jensen_gap()).sum(axis=-1)

    def entropy(self) -> Real:
        """Return the entropy."""
        return (self.alpha * self._jensen_gap() + self.expected_log()).sum(axis=-1) + beta_remainder(
            self.alpha
        )

    def kl_divergence(self, other: Self) -> Real:
        """Return KL(self ‖ other)."""
        spread = ((other.alpha - self.alpha) * self._jensen_gap()).sum(axis=-1)
        shift = multinomial_deviance(other.alpha, proportions(self.alpha))
        return shift + spread + beta_remainder(other.alpha) - beta_remainder(self.alpha)

    def _jensen_gap(self) -> Real:
        """Return log E[p] - E[log p]."""
        return digamma_gap(self.alpha) - digamma_gap(self.alpha.sum(axis=-1, keepdims=True))


@dataclass(frozen=True)
class Beta(Family):
    """p ~ Beta(a, b), or with `vector`, one independent beta for each element along the last axis."""

    a: Real
    b: Real
    vector: bool = False

    @property
    def dirichlet(self) -> Dirichlet:
        """The same distribution, over (p, 1 - p)."""
        return Dirichlet(pair(self.a, self.b))

    def require_meaningful(self, values: Values) -> None:
        """Refuse anything but a probability."""
        require("p", (values["p"] >= 0) & (values["p"] <= 1), values["p"], "a probability")

    def total(self, of_each_element: Real) -> Real:
        """Sum over the elements of p."""
        return of_each_element.sum(axis=-1) if self.vector else of_each_element

    def requirements(self) -> Iterator[tuple[Real, str]]:
        """Yield the conditions for being proper."""
        yield self.total(np.less_equal(self.a, 0)) == 0, "a must be above 0, which takes a success"
        yield self.total(np.less_equal(self.b, 0)) == 0, "b must be above 0, which takes a failure"

    def log_density(self, values: Values) -> Real:
        """Return the log density."""
        return self.total(self.dirichlet.log_density({"p": pair(values["p"], 1 - values["p"])}))

    def sample(self, size: tuple[int, ...], rng: "np.random.Generator") -> dict[str, Real]:
        """Return draws."""
        return {"p": rng.beta(self.a, self.b, size + np.shape(self.a))}

    def elements(self, name: str) -> Law:
        """Return the beta distribution."""
        return laws.beta(self.a, self.b)

    def mode(self) -> dict[str, Real]:
        """Return the mode, which may be 0 or 1."""
        return {"p": self.dirichlet.mode()["p"][..., 0]}

    def entropy(self) -> Real:
        """Return the entropy."""
        return self.total(self.dirichlet.entropy())

    def kl_divergence(self, other: Self) -> Real:
        """Return KL(self ‖ other)."""
        return self.total(self.dirichlet.kl_divergence(other.dirichlet))
