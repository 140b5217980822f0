"""Variational Bayes for Gaussian components, on the compiled pass that EM uses."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bayeszoo.analytic.core.launch import helper, kernel, reads, writes
from bayeszoo.analytic.core.special import LOG_2PI, share
from bayeszoo.analytic.core.types import Array
from bayeszoo.analytic.latent.em import CollapseError, Coordinates
from bayeszoo.analytic.latent.kernels.gaussian import (
    Moments,
    gaussian_pass,
    labelled_moments,
    overall_moments,
)
from bayeszoo.analytic.latent.mixture.forms import Gaussians, as_gaussians, from_gaussians
from bayeszoo.analytic.latent.mixture.mean_field import MeanField
from bayeszoo.analytic.latent.mixture.model import Row

# A scatter matrix squares the condition number. Squared pivots below this share of their entry are refused.
_LEAST_PIVOT = 1e-8


@dataclass(frozen=True)
class GaussianField(MeanField):
    """`MeanField` for components that `as_gaussians` knows. The parameters are the pass's `Moments`."""

    def labelled(self, labels: Array) -> Moments:
        """Return the moments of a labelling."""
        return labelled_moments(self.rows, labels, self.mix.n_components, self.weights)

    def factors(self, statistics: Moments) -> tuple[Array, Row]:
        """Return q(weights) and the batch of q(θ[k])."""
        counts, (loc, root, *_) = statistics.counts, self._updated(statistics)
        updated = Gaussians(loc, self._form.kappa + counts, self._form.df + counts, root)
        return self.mix.weights + counts, from_gaussians(self.mix._stack, updated)

    def e_step(self, statistics: Moments, /) -> tuple[float, Moments]:
        """Return the bound at the best responsibilities, and the moments that they give."""
        loc, _, whitening, constants, divergence = self._updated(statistics)
        moments = gaussian_pass(self.rows, loc, whitening, constants, self.weights)
        return moments.log_total - divergence, moments

    def bound(self, objective: float, statistics: Moments) -> float:
        """Swap the compiled divergence, whose log gammas cancel under a huge prior, for the stable one."""
        return objective + self._updated(statistics)[-1] - self.divergence(*self.factors(statistics))

    @cached_property
    def coordinates(self) -> Coordinates:
        """The root of each count's share, and each mean and covariance in units of the data's spread."""
        centre, variances = overall_moments(self.rows, self.weights, diagonal=True)
        spread, total = np.sqrt(np.where(variances > 0, variances, 1.0)), self.weights.sum()
        area, (K, D) = np.outer(spread, spread), self._form.loc.shape

        def to_vector(s: Moments) -> Array:
            means = np.where(s.counts[:, None] > 0, (s.means - centre) / spread, 0.0)
            covariances = share(s.scatters, s.counts[:, None, None]) / area
            return np.concatenate([np.sqrt(s.counts / total), means.ravel(), covariances.ravel()])

        def from_vector(vector: Array) -> Moments:
            counts, means = total * vector[:K] ** 2, centre + spread * vector[K : K + K * D].reshape(K, D)
            return Moments(
                0.0, counts, means, counts[:, None, None] * area * vector[K + K * D :].reshape(K, D, D)
            )

        return to_vector, from_vector

    @cached_property
    def _form(self) -> Any:
        form = as_gaussians(self.mix._stack)
        assert form is not None
        return Gaussians(*map(np.ascontiguousarray, form))

    def _updated(self, s: Moments) -> tuple[Array, Array, Array, Array, float]:
        shape = self._form.root.shape
        out = np.empty(shape[:2]), np.zeros(shape), np.zeros(shape), np.empty(shape[0])
        divergence = _update(*self._form, self.mix.weights, s.counts, s.means, s.scatters, *out)
        if math.isnan(divergence):
            raise CollapseError("a component's scatter matrix is singular but for rounding")
        return (*out, divergence)


@helper
def _digamma(z: float) -> float:
    shift = 0.0
    while z < 16:
        shift, z = shift - 1 / z, z + 1
    w = 1 / z**2
    return (
        shift + math.log(z) - 0.5 / z - w * (1 / 12 - w * (1 / 120 - w * (1 / 252 - w * (1 / 240 - w / 132))))
    )


@helper
def _gamma_divergence(shape: float, prior_shape: float) -> float:
    """Return KL(Gamma(shape, 1) ‖ Gamma(prior_shape, 1)), of which Dirichlet's and Wishart's are made."""
    return (shape - prior_shape) * float(_digamma(shape)) - math.lgamma(shape) + math.lgamma(prior_shape)


@kernel(
    *(reads(2), reads(1), reads(1), reads(3), reads(1)),
    *(reads(1), reads(2), reads(3)),
    *(writes(2), writes(3), writes(3), writes(1)),
)
def _update(
    loc0: Array,
    kappa0: Array,
    df0: Array,
    root0: Array,
    alpha0: Array,
    counts: Array,
    means: Array,
    scatters: Array,
    loc: Array,
    root: Array,
    whitening: Array,
    constants: Array,
) -> float:
    """Write each normal-Wishart posterior, and the roots and constants of its expected log density.

    Return their divergence from the priors, the weights' included, or NaN if a root cannot be trusted.
    """
    K, D = loc0.shape
    alpha_total = prior_total = 0.0
    for k in range(K):
        alpha_total, prior_total = alpha_total + alpha0[k] + counts[k], prior_total + alpha0[k]
    divergence: float = -_gamma_divergence(alpha_total, prior_total)
    for k in range(K):
        R, W, R0 = root[k], whitening[k], root0[k]
        kappa, df, alpha = kappa0[k] + counts[k], df0[k] + counts[k], alpha0[k] + counts[k]
        pull = kappa0[k] * counts[k] / kappa
        expected_log_det = D * math.log(2)
        for i in range(D):
            gap = means[k, i] - loc0[k, i]
            near_data = counts[k] > kappa0[k]
            loc[k, i] = (
                means[k, i] - gap * kappa0[k] / kappa if near_data else loc0[k, i] + gap * counts[k] / kappa
            )
            # Row i of the Cholesky root of R0'R0 + scatter + pull · gap gap', and of W = R⁻ᵀ.
            for j in range(i, D):
                R[i, j] = scatters[k, i, j] + pull * gap * (means[k, j] - loc0[k, j])
            for m in range(i + 1):
                for j in range(i, D):
                    R[i, j] += R0[m, i] * R0[m, j]
            entry, W[i, i] = R[i, i], 1.0
            for m in range(i):
                above = R[m, i]
                for j in range(i, D):
                    R[i, j] -= above * R[m, j]
                for j in range(m + 1):
                    W[i, j] -= above * W[m, j]
            if not R[i, i] > _LEAST_PIVOT * abs(entry):
                return math.nan
            pivot = math.sqrt(R[i, i])
            for j in range(D):
                R[i, j], W[i, j] = R[i, j] / pivot, W[i, j] / pivot
            expected_log_det += _digamma((df - i) / 2) - 2 * math.log(pivot)
            divergence += _gamma_divergence((df - i) / 2, (df0[k] - i) / 2) + df0[k] * math.log(
                pivot / R0[i, i]
            )
        squares = 0.0
        for i in range(D):
            shift = 0.0
            for m in range(i + 1):
                product = 0.0
                for j in range(m, i + 1):
                    product += W[i, j] * R0[m, j]
                squares, shift = squares + product**2, shift + W[i, m] * (loc[k, m] - loc0[k, m])
            squares += kappa0[k] * shift**2
            for j in range(i + 1):
                W[i, j] *= math.sqrt(df)
        of_mean = D * (math.log1p(counts[k] / kappa0[k]) - counts[k] / kappa)
        divergence += (df * (squares - D) + of_mean) / 2 + _gamma_divergence(alpha, alpha0[k])
        constants[k] = (
            _digamma(alpha) - _digamma(alpha_total) + (expected_log_det - D * (LOG_2PI + 1 / kappa)) / 2
        )
    return divergence
