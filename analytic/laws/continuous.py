"""The five laws of most marginals, with densities and tails that stay right for parameters past 1e9."""

import numpy as np
from scipy import special

from bayeszoo.analytic.core.special import (
    dirichlet_log_density,
    gamma_log_density,
    gamma_tail,
    normal_log_density,
    student_log_density,
)
from bayeszoo.analytic.core.types import Law, Real
from bayeszoo.analytic.laws.standard import Standard


class _Beta(Standard):
    name, ends, shape_count = "beta", (0.0, 1.0), 2

    def _logpdf(self, z: Real, a: Real, b: Real) -> Real:
        return dirichlet_log_density(np.stack([z, 1 - z], -1), np.stack(np.broadcast_arrays(a, b), -1))

    def _cdf(self, z: Real, a: Real, b: Real) -> Real:
        return special.betainc(a, b, z)

    def _sf(self, z: Real, a: Real, b: Real) -> Real:
        return special.betaincc(a, b, z)

    def _ppf(self, q: Real, a: Real, b: Real) -> Real:
        return special.betaincinv(a, b, q)

    def _isf(self, q: Real, a: Real, b: Real) -> Real:
        return special.betainccinv(a, b, q)

    def _moments(self, a: Real, b: Real) -> tuple[Real, Real]:
        return a / (a + b), a / (a + b) * (b / (a + b)) / (a + b + 1)


class _Gamma(Standard):
    name, ends, shape_count = "gamma", (0.0, np.inf), 1

    def _logpdf(self, z: Real, a: Real) -> Real:
        return gamma_log_density(z, a, 1.0)

    def _cdf(self, z: Real, a: Real) -> Real:
        return gamma_tail(a, z, upper=False)

    def _sf(self, z: Real, a: Real) -> Real:
        return gamma_tail(a, z, upper=True)

    def _ppf(self, q: Real, a: Real) -> Real:
        return special.gammaincinv(a, q)

    def _isf(self, q: Real, a: Real) -> Real:
        return special.gammainccinv(a, q)

    def _moments(self, a: Real) -> tuple[Real, Real]:
        return a, a


class _InverseGamma(Standard):
    name, ends, shape_count = "invgamma", (0.0, np.inf), 1

    def _logpdf(self, z: Real, a: Real) -> Real:
        return np.where((z > 0) & (z < np.inf), gamma_log_density(1 / z, a, 1.0) - 2 * np.log(z), -np.inf)

    def _cdf(self, z: Real, a: Real) -> Real:
        return gamma_tail(a, 1 / np.abs(z), upper=True)

    def _sf(self, z: Real, a: Real) -> Real:
        return gamma_tail(a, 1 / np.abs(z), upper=False)

    def _ppf(self, q: Real, a: Real) -> Real:
        return 1 / special.gammainccinv(a, q)

    def _isf(self, q: Real, a: Real) -> Real:
        return 1 / special.gammaincinv(a, q)

    def _moments(self, a: Real) -> tuple[Real, Real]:
        mean = 1 / np.maximum(a - 1, 0)
        return mean, mean**2 / np.maximum(a - 2, 0)


class _Symmetric(Standard):
    ends = (-np.inf, np.inf)

    def _sf(self, z: Real, *shapes: Real) -> Real:
        return self._cdf(-z, *shapes)

    def _isf(self, q: Real, *shapes: Real) -> Real:
        return -self._ppf(q, *shapes)


class _Normal(_Symmetric):
    name, shape_count = "norm", 0

    def logcdf(self, x: Real) -> Real:
        return self._inside(special.log_ndtr, x, -np.inf, 0.0)

    def logsf(self, x: Real) -> Real:
        return self._inside(lambda z: special.log_ndtr(-z), x, 0.0, -np.inf)

    def _logpdf(self, z: Real) -> Real:
        return normal_log_density(z, 0.0, 1.0)

    def _cdf(self, z: Real) -> Real:
        return special.ndtr(z)

    def _ppf(self, q: Real) -> Real:
        return special.ndtri(q)

    def _moments(self) -> tuple[Real, Real]:
        return 0.0, 1.0


class _StudentT(_Symmetric):
    name, shape_count = "t", 1

    def _logpdf(self, z: Real, df: Real) -> Real:
        return student_log_density(z, df, 0.0, 1.0)

    def _cdf(self, z: Real, df: Real) -> Real:
        # SciPy's tail drops to 0 where z² overflows. By then it is a power of z.
        reach = np.maximum(np.abs(z) / 1e150, 1.0)
        far = special.stdtr(df, -1e150) * reach**-df if np.any(reach > 1) else 0.0
        return np.where(reach > 1, np.where(z < 0, far, 1 - far), special.stdtr(df, z))

    def _ppf(self, q: Real, df: Real) -> Real:
        return special.stdtrit(df, q)

    def _moments(self, df: Real) -> tuple[Real, Real]:
        # With one degree of freedom or less, the mean is not infinite: there is none.
        return np.where(df > 1, 0.0, np.nan), np.where(df > 1, df / np.maximum(df - 2, 0), np.nan)


def beta(a: Real, b: Real) -> Law:
    """Return Beta(a, b)."""
    return _Beta(a, b)


def gamma(shape: Real, rate: Real) -> Law:
    """Return the gamma distribution with mean shape/rate."""
    return _Gamma(shape, 0.0, 1 / rate)


def inverse_gamma(shape: Real, scale: Real) -> Law:
    """Return the inverse gamma distribution with mean scale/(shape - 1)."""
    return _InverseGamma(shape, 0.0, scale)


def normal(loc: Real, scale: Real) -> Law:
    """Return the normal distribution with this mean and standard deviation."""
    return _Normal(loc, scale)


def student_t(df: Real, loc: Real, scale: Real) -> Law:
    """Return Student's t."""
    return _StudentT(df, loc, scale)
