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
from scipy import special
from scipy.optimize import elementwise

from bayeszoo.analytic.core.linalg import lift
from bayeszoo.analytic.core.quadrature import integrate_unit
from bayeszoo.analytic.core.types import Array, Law, Real
from bayeszoo.analytic.laws.continuous import gamma, inverse_gamma, normal, student_t
from bayeszoo.analytic.laws.scaled import Scaled

# With many degrees of freedom and a moderate correlation, the integrand is smooth in c's normal score.
# Evenly spaced scores then do, and all elements share their values of c.
_LEAST_SMOOTH_DF, _MOST_SMOOTH_RHO = 30, 0.8
_SCORES = np.arange(-42, 43) / 5
_WEIGHTS = special.softmax(-(_SCORES**2) / 2)
# A quantile more than exp(this) widths from the centre counts as infinite.
_FARTHEST = 690


class _WishartElement(Scaled):
    # The diagonal element is c to this power.
    power: ClassVar[int] = 1

    def _diagonal(self, df: Real) -> Law:
        return gamma(df / 2, 0.5)

    def _noise(self, df: Real) -> Law:
        return normal(0.0, 1.0)

    def _spread(self, c: Real, df: Real, rho: Real) -> Real:
        return np.sqrt((1 - rho**2) * c)

    def _reaching(self, x: Real, df: Real, rho: Real) -> Real:
        """Return the c at which the element's centre or spread is as large as x."""
        return np.fmin(np.abs(x / rho), x**2 / (1 - rho**2))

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

    def _given(self, c: Array, method: str, x: Array, df: Array, rho: Array) -> Real:
        """Return the "cdf" or "pdf" at x, given each c along a last axis."""
        c = np.maximum(c, np.finfo(float).tiny)  # with df near 0, much of the mass underflows
        spread = self._spread(c, lift(df), lift(rho))
        value = getattr(self._noise(lift(df)), method)((lift(x) - lift(rho) * c**self.power) / spread)
        return np.nan_to_num(value / spread if method == "pdf" else value, posinf=0.0)

    def _over_scores(self, method: str, x: Array, df: Array, rho: Array) -> Real:
        distinct, place = np.unique(df, return_inverse=True)
        half, tail = lift(distinct) / 2, special.ndtr(-np.abs(_SCORES))
        c = 2 * np.where(_SCORES < 0, special.gammaincinv(half, tail), special.gammainccinv(half, tail))
        return self._given(c[place], method, x, df, rho) @ _WEIGHTS

    def _over_probabilities(self, method: str, x: Array, df: Array, rho: Array) -> Real:
        # With a strong correlation or a heavy tail, the integrand steps sharply where c brings x in reach.
        step = special.gammainc(df / 2, self._reaching(x, df, rho) / 2)
        return integrate_unit(
            lambda u: self._given(2 * special.gammaincinv(lift(df) / 2, u), method, x, df, rho), step
        )

    @np.errstate(all="ignore")
    def _averaged(self, method: str, x: Real, df: Real, rho: Real) -> Real:
        """Average the "cdf" or "pdf" at x, given c, over c."""
        x, df, rho = np.broadcast_arrays(x, df, rho)
        result, smooth = np.empty(x.shape), (df >= _LEAST_SMOOTH_DF) & (np.abs(rho) <= _MOST_SMOOTH_RHO)
        for part, average in ((smooth, self._over_scores), (~smooth, self._over_probabilities)):
            if part.any():
                result[part] = average(method, x[part], df[part], rho[part])
        return result

    def _by_position(self, method: str, off_diagonal: Callable[..., Real], *arguments: Real) -> Real:
        x, df, rho = np.broadcast_arrays(*arguments)
        result, off = np.array(getattr(self._diagonal(df), method)(x)), rho < 1
        if off.any():
            # A symmetric matrix has each element twice.
            distinct, place = np.unique([x[off], df[off], rho[off]], axis=1, return_inverse=True)
            result[off] = off_diagonal(*distinct)[place.ravel()]
        return result

    def _cdf(self, x: Real, df: Real, rho: Real) -> Real:
        return self._by_position("cdf", lambda *at: self._averaged("cdf", *at), x, df, rho)

    def _sf(self, x: Real, df: Real, rho: Real) -> Real:
        return self._by_position("sf", lambda x, df, rho: self._averaged("cdf", -x, df, -rho), x, df, rho)

    def _pdf(self, x: Real, df: Real, rho: Real) -> Real:
        return self._by_position("pdf", lambda *at: self._averaged("pdf", *at), x, df, rho)

    def _ppf(self, q: Real, df: Real, rho: Real) -> Real:
        return self._by_position("ppf", self._solve_for_quantile, q, df, rho)

    def _isf(self, q: Real, df: Real, rho: Real) -> Real:
        return self._by_position("isf", lambda q, df, rho: -self._solve_for_quantile(q, df, -rho), q, df, rho)

    def _solve_for_quantile(self, q: Real, df: Real, rho: Real) -> Real:
        def element(t: Real, df: Real, rho: Real) -> Real:
            """Spread t out exponentially, so that a few steps cross the heaviest tail."""
            width = self._spread(df, df, rho) + np.abs(rho) * df ** (self.power - 0.5)
            return rho * df**self.power + width * np.sinh(np.clip(t, -_FARTHEST, _FARTHEST))

        def excess(t: Real, q: Real, df: Real, rho: Real) -> Real:
            return self._averaged("cdf", element(t, df, rho), df, rho) - q

        guess, arguments = np.arcsinh(special.ndtri(q)), (q, df, rho)
        search = elementwise.bracket_root(excess, guess - 0.5, guess + 0.5, args=arguments, maxiter=12)
        tolerances = {"xatol": 1e-11, "xrtol": 0.0}
        root = elementwise.find_root(excess, search.bracket, args=arguments, tolerances=tolerances).x
        return np.where(search.success, element(root, df, rho), np.copysign(np.inf, -search.f_bracket[0]))


class _InverseWishartElement(_WishartElement):
    power = -1

    def _diagonal(self, df: Real) -> Law:
        return inverse_gamma(df / 2, 0.5)

    def _noise(self, df: Real) -> Law:
        return student_t(df + 1, 0.0, 1.0)

    def _spread(self, c: Real, df: Real, rho: Real) -> Real:
        return np.sqrt((1 - rho**2) / (df + 1)) / c

    def _reaching(self, x: Real, df: Real, rho: Real) -> Real:
        return np.maximum(np.abs(rho), self._spread(1.0, df, rho)) / np.abs(x)

    def _stats(self, df: Real, rho: Real) -> tuple[Real, ...]:
        with np.errstate(all="ignore"):
            mean = np.where(df > 2, rho / (df - 2), np.where(rho == 1, np.inf, np.nan))
            variance = np.where(
                df > 4, (df * rho**2 + df - 2) / ((df - 1) * (df - 2) ** 2 * (df - 4)), np.inf
            )
            # Central moments of 1/c, in units of its mean, and those of the numerator's noise.
            y2 = 2 / (df - 4)
            y3, y4 = 8 * y2 / (df - 6), 6 * y2 * (df + 10) / (df - 6) / (df - 8)
            n2 = (1 - rho**2) / (df - 1)
            n4 = 3 * n2 * (1 - rho**2) / (df - 3)
            second, third = variance * (df - 2) ** 2, rho**3 * y3 + 3 * rho * n2 * (2 * y2 + y3)
            fourth = rho**4 * y4 + 6 * rho**2 * n2 * (y2 + 2 * y3 + y4) + n4 * (1 + 6 * y2 + 4 * y3 + y4)
            skewness = np.where(df > 6, third / second**1.5, np.nan)
            return mean, variance, skewness, np.where(df > 8, fourth / second**2 - 3, np.inf)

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
