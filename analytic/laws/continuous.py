"""SciPy's continuous distributions, with densities that stay right for parameters past 1e9."""

import numpy as np
from scipy import stats

from bayeszoo.analytic.core.special import dirichlet_log_density, gamma_log_density
from bayeszoo.analytic.core.types import Law, Real


class _Beta(type(stats.beta)):  # type: ignore[misc]
    def _logpdf(self, x: Real, a: Real, b: Real) -> Real:
        return dirichlet_log_density(np.stack([x, 1 - x], -1), np.stack(np.broadcast_arrays(a, b), -1))


class _Gamma(type(stats.gamma)):  # type: ignore[misc]
    def _logpdf(self, x: Real, a: Real) -> Real:
        return gamma_log_density(x, a, 1.0)


class _InverseGamma(type(stats.invgamma)):  # type: ignore[misc]
    def _logpdf(self, x: Real, a: Real) -> Real:
        return gamma_log_density(1 / x, a, 1.0) - 2 * np.log(x)


class _StudentT(type(stats.t)):  # type: ignore[misc]
    def _stats(self, df: Real) -> tuple[Real, ...]:
        # SciPy reports +inf for a mean that does not exist.
        mean, *higher = super()._stats(df)
        return np.where(df > 1, mean, np.nan), *higher


_beta = _Beta(a=0.0, b=1.0, name="beta")
_gamma = _Gamma(a=0.0, name="gamma")
_inverse_gamma = _InverseGamma(a=0.0, name="invgamma")
_student_t = _StudentT(name="t")


def beta(a: Real, b: Real) -> Law:
    """Return Beta(a, b)."""
    return _beta(a, b)


def gamma(shape: Real, rate: Real) -> Law:
    """Return the gamma distribution with mean shape/rate."""
    return _gamma(shape, 0.0, 1 / rate)


def inverse_gamma(shape: Real, scale: Real) -> Law:
    """Return the inverse gamma distribution with mean scale/(shape - 1)."""
    return _inverse_gamma(shape, 0.0, scale)


def normal(loc: Real, scale: Real) -> Law:
    """Return the normal distribution with this mean and standard deviation."""
    return stats.norm(loc, scale)


def student_t(df: Real, loc: Real, scale: Real) -> Law:
    """Return Student's t."""
    return _student_t(df, loc, scale)
