"""The mean-field approximation to a mixture's posterior."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from bayeszoo.analytic.core.data import Data
from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.record import read_only
from bayeszoo.analytic.core.special import proportions
from bayeszoo.analytic.core.summary import Interval
from bayeszoo.analytic.core.types import Array
from bayeszoo.analytic.latent.em import CollapseError, EMResult, check_count, check_number
from bayeszoo.analytic.latent.mixture.arrays import log_sum
from bayeszoo.analytic.latent.mixture.fit import Fit, Terms
from bayeszoo.analytic.latent.mixture.forms import as_gaussians
from bayeszoo.analytic.latent.mixture.gaussian_field import GaussianField
from bayeszoo.analytic.latent.mixture.mean_field import MeanField, expected_log_joint
from bayeszoo.analytic.latent.mixture.model import Mixture
from bayeszoo.analytic.latent.mixture.starts import as_matrix
from bayeszoo.analytic.latent.starts import climb, search

if TYPE_CHECKING:
    import pandas as pd


class VariationalFit(Fit):
    """The product q(z) q(weights) Π q(θ[k]) that is nearest the posterior, found by alternating

        responsibilities[i, k] ∝ exp E[log weights[k] + log p(x[i] | θ[k])]
        posterior = the prior, updated with each row counted responsibilities[i, k] times in component k

    `elbo` = log evidence - KL(q ‖ posterior), with every constant, and `history` has it at each iteration.
    `posterior` is a `Mixture`. It covers one naming of the components, so where they are well apart the
    bound is about log K! below the evidence.

    >>> import bayeszoo as bz
    >>> mix = bz.Mixture(bz.NormalGamma(loc=0, kappa=0.1, shape=2, rate=1), weights=[1, 1])
    >>> x = [-3, -2, -1, 4, 5, 7]
    >>> round(mix.variational(x).elbo, 2), round(mix.exact(x).log_evidence, 2)
    (-19.66, -18.94)
    """

    def __init__(
        self, prior: Mixture, rows: Data, posterior: Mixture, history: Array, converged: bool
    ) -> None:
        super().__init__(prior, rows)
        self.posterior, self.history, self.converged = posterior, read_only(history), converged
        self.elbo, self.n_iter = float(history[-1]), len(history) - 1

    @cached_property
    def responsibilities(self) -> Array:
        """Each row's probability of each component, under q."""
        q = self.posterior
        scores = np.concatenate(
            [expected_log_joint(q.weights, q._stack, b) for b in self._rows.blocks()], axis=1
        )
        return np.asarray(read_only(np.exp(scores - log_sum(scores)).T))

    def summary(self, prob: float = 0.95, kind: Interval = "equal-tailed") -> "pd.DataFrame":
        """Return the mean, sd, median and interval of each unknown under q, which tends to be too narrow."""
        return self.posterior.summary(prob, kind)

    def _terms(self) -> Terms:
        yield np.log(proportions(self.posterior.weights)), self.posterior._stack

    def _together(self) -> Array:
        return np.asarray(self.responsibilities @ self.responsibilities.T)

    def _sample(self, n: int, rng: "np.random.Generator") -> dict[str, Array]:
        return self.posterior.sample(n, rng)

    def __repr__(self) -> str:
        return f"VariationalFit({self.posterior!r}, elbo={self.elbo:.6g}, converged={self.converged})"


def fit_variational(
    mix: Mixture,
    rows: Data,
    start: Array | None,
    n_init: int,
    tol: float,
    max_iter: int,
    rng: np.random.Generator,
) -> VariationalFit:
    """Climb the bound from `start`, or else from the best of `n_init` labellings."""
    check_number("tol", tol, minimum=0)
    check_count("max_iter", max_iter, minimum=0)
    if not mix._row.weighted_rows:
        raise InputError(f"the rows of {type(mix._row).__name__} cannot be shared out; use exact or gibbs")
    matrix, weights = as_matrix(rows), np.ones(len(rows)) if rows.weights is None else rows.weights
    if not (counted := weights > 0).all():
        matrix, weights, start = matrix[counted], weights[counted], None if start is None else start[counted]
    if not len(matrix):
        return VariationalFit(mix, rows, mix, np.zeros(1), converged=True)
    shapes = {name: array.shape[1:] for name, array in rows.arrays.items()}

    def run(kind: type[MeanField]) -> tuple[MeanField, EMResult]:
        steps = kind(mix, shapes, matrix, np.ascontiguousarray(weights))
        if start is not None:
            return steps, climb(steps, [steps.labelled(start)], tol, max_iter)
        sample_size = max(4000, 20 * mix.n_components * matrix.shape[1])
        return steps, search(steps, n_init, sample_size, rng, tol, max_iter)

    try:
        steps, result = run(MeanField if as_gaussians(mix._stack) is None else GaussianField)
        if result.n_collapsed and isinstance(steps, GaussianField):
            steps, result = run(MeanField)
    except CollapseError:
        # Under a proper prior nothing collapses: a scatter matrix lost its digits.
        steps, result = run(MeanField)
    alpha, components = steps.factors(result.parameters)
    posterior = mix._with(components=tuple(map(components._at, range(len(alpha)))), weights=alpha)._settle()
    history = result.objectives + (steps.bound(result.objective, result.parameters) - result.objective)
    return VariationalFit(mix, rows, posterior, history, result.converged)
