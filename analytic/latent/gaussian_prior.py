"""The conjugate prior of one Gaussian component, in the form that a MAP M step needs."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import multigammaln

from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.types import Array
from bayeszoo.analytic.latent.em import CollapseError
from bayeszoo.analytic.latent.options import check_choice


@dataclass(frozen=True)
class GaussianPrior:
    """A density proportional to |Λ|^(exponent / 2) exp(-tr Λ(scatter + kappa (μ - loc)(μ - loc)') / 2).

    Λ is the precision. A mode depends on whether the density is over Λ or its inverse, and `exponent`
    follows the unknowns of the prior that the user gave.
    """

    loc: Array
    kappa: float
    df: float
    scatter: Array
    exponent: float

    def combine(self, counts: Array, means: Array, scatters: Array) -> tuple[Array, Array, Array]:
        """Return the posterior's mean and scatter, and the count that divides the scatter at the mode."""
        gap = means - self.loc
        pull = (counts / (counts + self.kappa))[:, None] * gap
        if scatters.ndim == 2:
            scatters = scatters + np.diag(self.scatter) + self.kappa * pull * gap
        else:
            scatters = scatters + self.scatter + self.kappa * pull[:, :, None] * gap[:, None, :]
        if (counts + self.exponent <= 0).any():
            raise CollapseError("a component has too few rows for this prior to have a mode; raise its df")
        return self.loc + pull, scatters, counts + self.exponent

    def log_density(self, means: Array, roots: Array) -> float:
        """Return the log density, summed over components whose precisions are root' root."""
        gap = means - self.loc
        if roots.ndim == 2:
            pivots, offsets, trace = roots, roots * gap, (np.square(roots) @ np.diag(self.scatter)).sum()
        else:
            pivots, offsets = np.diagonal(roots, axis1=1, axis2=2), roots @ gap[:, :, None]
            trace = (roots @ self.scatter * roots).sum()
        penalty = (trace + self.kappa * np.square(offsets).sum()) / 2
        return float(len(means) * self._log_constant + self.exponent * np.log(pivots).sum() - penalty)

    @cached_property
    def _log_constant(self) -> float:
        D = len(self.loc)
        wishart = self.df / 2 * np.linalg.slogdet(self.scatter / 2)[1] - multigammaln(self.df / 2, D)
        return float(wishart + D / 2 * math.log(self.kappa / (2 * math.pi)))


def gaussian_prior(prior: Any, mean: Array, spreads: Array, n_components: int) -> GaussianPrior:
    """Return the estimator's `prior` argument for data with this mean and these standard deviations."""
    D = len(mean)
    if isinstance(prior, str):
        check_choice("prior", prior, ["auto"])
        # Worth a hundredth of a row for the mean; K components of this size would share the data's volume.
        return GaussianPrior(mean, 0.01, D + 2, np.diag(spreads**2) / n_components ** (2 / D), 2 * D + 4)
    if not getattr(prior, "is_proper", True):
        raise InputError("prior is improper; expected a proper prior, or None for maximum likelihood")
    # Matched by name, so that subclasses which model something else, such as logarithms, are refused.
    match type(prior).__name__:
        case "NormalGamma":
            df, scatter, over_precision = 2 * prior.shape, 2 * prior.rate, True
        case "NormalInverseGamma":
            df, scatter, over_precision = 2 * prior.shape, 2 * prior.scale, False
        case "NormalWishart":
            df, scatter, over_precision = prior.df, np.linalg.inv(prior.scale), True
        case "NormalInverseWishart":
            df, scatter, over_precision = prior.df, prior.scale, False
        case other:
            raise InputError(
                f'prior is a {other}; expected None, "auto", or a NormalWishart, NormalInverseWishart, '
                "NormalGamma or NormalInverseGamma"
            )
    loc, scatter = np.atleast_1d(prior.loc), np.atleast_2d(scatter)
    if len(loc) != D:
        raise InputError(f"prior describes {len(loc)} column(s); expected {D}, as in X")
    return GaussianPrior(loc, prior.kappa, df, scatter, df - D if over_precision else df + D + 2)
