"""The marginal distribution of one element of a Wishart or inverse Wishart matrix.

Scale the element so that its two diagonal scale entries are 1, and let rho be the one between them.
With c chi-squared, the 2 by 2 Bartlett decomposition gives

    Wishart:          rho c + sqrt((1 - rho²) c) Z,               Z standard normal
    inverse Wishart:  (rho + sqrt((1 - rho²)/(df + 1)) T) / c,    T Student's t with df + 1 degrees

so each function of the element is one integral over c. On the diagonal, rho = 1 and none is needed.
"""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from scipy import special, stats
from scipy.optimize import elementwise

from bayeszoo.analytic.core.linalg import lift
from bayeszoo.analytic.core.quadrature import integrate_unit
from bayeszoo.analytic.core.types import Law, Real


class _WishartElement(stats.rv_continuous):  # type: ignore[misc]
    # The diagonal element is c to this power.
    power: ClassVar[int] = 1

    def _diagonal(self, df: Real) -> Law:
        return stats.gamma(df / 2, scale=2)

    def _noise(self, df: Real) -> Law:
        return stats.norm

    def _spread(self, c: Real, df: Real, rho: Real) -> Real:
        return np.sqrt((1 - rho**2) * c)

    def _stats(self, df: Real, rho: Real) -> tuple[Real, ...]:
        # The element is ((1 + rho) c - (1 - rho) c')/2 for independent c and c', so cumulants add.
        variance = df * (1 + rho**2)
        third, fourth = 2 * df * rho * (3 + rho**2), 6 * df * (1 + 6 * rho**2 + rho**4)
        return df * rho, variance, third / variance**1.5, fourth / variance**2

    def _argcheck(self, df: Real, rho: Real) -> Real:
        return (df > 0) & (np.abs(rho) <= 1)

    def _get_support(self, df: Real, rho: Real) -> tuple[Real, Real]:
        return np.where(rho == 1, 0.0, -np.inf), np.inf

    def _rvs(self, df: Real, rho: Real, size: Any = None, random_state: Any = None) -> Real:
        c = random_state.chisquare(df, size)
        return rho * c**self.power + self._spread(c, df, rho) * self._noise(df).rvs(
            size=size, random_state=random_state
        )

    def _averaged(self, method: str, x: Real, df: Real, rho: Real) -> Real:
        """Average the "cdf" or "pdf" at x, given c, over c."""

        def given_c(u: Real) -> Real:
            c = 2 * special.gammaincinv(lift(df) / 2, u)
            spread = self._spread(c, lift(df), lift(rho))
            value = getattr(self._noise(lift(df)), method)((lift(x) - lift(rho) * c**self.power) / spread)
            return np.nan_to_num(value / spread if method == "pdf" else value, posinf=0.0)

        with np.errstate(all="ignore"):
            # With a strong correlation, the integrand steps sharply where the centre passes x.
            step = np.where(x * rho > 0, special.gammainc(df / 2, (x / rho) ** self.power / 2), 0.5)
            return integrate_unit(given_c, step)

    def _by_position(self, method: str, off_diagonal: Callable[..., Real], *arguments: Real) -> Real:
        x, df, rho = np.broadcast_arrays(*arguments)
        result, off = np.array(getattr(self._diagonal(df), method)(x)), rho < 1
        if off.any():
            result[off] = off_diagonal(x[off], df[off], rho[off])
        return result

    def _cdf(self, x: Real, df: Real, rho: Real) -> Real:
        return self._by_position("cdf", lambda *at: self._averaged("cdf", *at), x, df, rho)

    def _sf(self, x: Real, df: Real, rho: Real) -> Real:
        return self._by_position("sf", lambda x, df, rho: self._averaged("cdf", -x, df, -rho), x, df, rho)

    def _pdf(self, x: Real, df: Real, rho: Real) -> Real:
        return self._by_position("pdf", lambda *at: self._averaged("pdf", *at), x, df, rho)

    def _ppf(self, q: Real, df: Real, rho: Real) -> Real:
        return self._by_position("ppf", self._solve_for_quantile, q, df, rho)

    def _solve_for_quantile(self, q: Real, df: Real, rho: Real) -> Real:
        width = self._spread(df, df, rho) + np.abs(rho) * df ** (self.power - 0.5)

        def excess(z: Real, q: Real, df: Real, rho: Real, width: Real) -> Real:
            return self._averaged("cdf", rho * df**self.power + width * z, df, rho) - q

        guess, arguments = special.ndtri(q), (q, df, rho, width)
        bracket = elementwise.bracket_root(excess, guess - 1, guess + 1, args=arguments).bracket
        tolerances = {"xatol": 1e-11, "xrtol": 1e-11}
        return (
            rho * df**self.power
            + width * elementwise.find_root(excess, bracket, args=arguments, tolerances=tolerances).x
        )


class _InverseWishartElement(_WishartElement):
    power = -1

    def _diagonal(self, df: Real) -> Law:
        return stats.invgamma(df / 2, scale=0.5)

    def _noise(self, df: Real) -> Law:
        return stats.t(df + 1)

    def _spread(self, c: Real, df: Real, rho: Real) -> Real:
        return np.sqrt((1 - rho**2) / (df + 1)) / c

    def _stats(self, df: Real, rho: Real) -> tuple[Real, ...]:
        with np.errstate(all="ignore"):
            mean = np.where(df > 2, rho / (df - 2), np.where(rho == 1, np.inf, np.nan))
            variance = np.where(
                df > 4, (df * rho**2 + df - 2) / ((df - 1) * (df - 2) ** 2 * (df - 4)), np.inf
            )
        return mean, variance, None, None

    @np.errstate(all="ignore")
    def _munp(self, order: int, df: Real, rho: Real) -> Real:
        of_numerator, of_noise = 0.0, 1.0
        for k in range(0, order + 1, 2):
            of_numerator = of_numerator + special.comb(order, k) * rho ** (order - k) * of_noise
            of_noise = of_noise * (1 - rho**2) * (k + 1) / (df - 1 - k)
        moment = of_numerator / (2**order * special.poch(df / 2 - order, order))
        return np.where(df > 2 * order, moment, np.where((order % 2 == 0) | (rho == 1), np.inf, np.nan))


_wishart = _WishartElement(name="wishart_element", shapes="df, rho")
_inverse_wishart = _InverseWishartElement(name="invwishart_element", shapes="df, rho")


def _frozen(element: Any, df: Real, scale: Real) -> Law:
    lengths = np.sqrt(np.diagonal(scale, axis1=-2, axis2=-1))
    unit = lengths[..., :, None] * lengths[..., None, :]
    nearly_one = np.nextafter(1, 0)
    rho = np.where(np.eye(scale.shape[-1], dtype=bool), 1.0, np.clip(scale / unit, -nearly_one, nearly_one))
    return element(lift(df, 2), rho, 0.0, unit)


def wishart_element(df: Real, scale: Real) -> Law:
    """Return the law of each element of a Wishart(df, scale) matrix."""
    return _frozen(_wishart, df, scale)


def inverse_wishart_element(df: Real, scale: Real) -> Law:
    """Return the law of each element of an InvWishart(df, scale) matrix."""
    return _frozen(_inverse_wishart, df - scale.shape[-1] + 1, scale)
