"""Heavy-tailed distributions of positive numbers. A moment that diverges is reported as infinite."""

from typing import Any

import numpy as np
from scipy import special, stats

from bayeszoo.analytic.core.special import (
    gamma_remainder,
    log_rising,
    poisson_log_ratio,
    student_log_density,
)
from bayeszoo.analytic.core.types import Law, Real
from bayeszoo.analytic.laws.continuous import beta
from bayeszoo.analytic.laws.scaled import Scaled


class _BetaPrime(Scaled, type(stats.betaprime)):  # type: ignore[misc]
    def _logpdf(self, x: Real, a: Real, b: Real) -> Real:
        return poisson_log_ratio(b, 1.0, a, x) - gamma_remainder(a) - np.log(x)

    def _ppf(self, q: Real, a: Real, b: Real) -> Real:
        return beta(a, b).ppf(q) / beta(b, a).isf(q)

    def _isf(self, q: Real, a: Real, b: Real) -> Real:
        return 1 / self._ppf(q, b, a)

    def _stats(self, a: Real, b: Real) -> tuple[Real, ...]:
        with np.errstate(divide="ignore"):
            mean = a / np.maximum(b - 1, 0)
            return mean, mean * (mean + 1) / np.maximum(b - 2, 0), None, None


class _Burr(Scaled, type(stats.burr12)):  # type: ignore[misc]
    def _munp(self, n: int, c: Real, d: Real) -> Real:
        finite = d > n / c
        log_moment = special.gammaln(1 + n / c) - log_rising(np.where(finite, d - n / c, 1.0), n / c)
        return np.where(finite, np.exp(log_moment), np.inf)

    def _stats(self, c: Real, d: Real) -> tuple[Real, ...]:
        mean, square = self._munp(1, c, d), self._munp(2, c, d)
        return mean, square - np.where(np.isfinite(square), mean, 0.0) ** 2, None, None

    def _isf(self, q: Real, c: Real, d: Real) -> Real:
        return np.expm1(-np.log(q) / d) ** (1 / c)


class _Pareto(Scaled, type(stats.pareto)):  # type: ignore[misc]
    def _logpdf(self, x: Real, b: Real) -> Real:
        return np.log(b) - (b + 1) * np.log(x)


class _Lomax(Scaled, type(stats.lomax)):  # type: ignore[misc]
    pass


class _FromLogs(Scaled):
    """A distribution given by its log density, none of whose moments is finite unless it says so."""

    def _pdf(self, x: Real, *shapes: Real) -> Real:
        return np.exp(self._logpdf(x, *shapes))

    def _stats(self, *shapes: Real) -> tuple[Real, ...]:
        return np.inf, np.inf, np.nan, np.nan

    def _munp(self, n: int, *shapes: Real) -> Real:
        return np.inf


class _LogLomax(_FromLogs):
    def _logsf(self, x: Real, alpha: Real, rate: Real) -> Real:
        return -alpha * np.log1p(np.log(x) / rate)

    def _logpdf(self, x: Real, alpha: Real, rate: Real) -> Real:
        return np.log(alpha / (rate + np.log(x))) - np.log(x) + self._logsf(x, alpha, rate)

    def _sf(self, x: Real, alpha: Real, rate: Real) -> Real:
        return np.exp(self._logsf(x, alpha, rate))

    def _cdf(self, x: Real, alpha: Real, rate: Real) -> Real:
        return -np.expm1(self._logsf(x, alpha, rate))

    def _ppf(self, q: Real, alpha: Real, rate: Real) -> Real:
        return np.exp(rate * np.expm1(-np.log1p(-q) / alpha))

    def _isf(self, q: Real, alpha: Real, rate: Real) -> Real:
        return np.exp(rate * np.expm1(-np.log(q) / alpha))


class _LogStudentT(_FromLogs):
    _support_mask = stats.rv_continuous._open_support_mask

    def _argcheck(self, df: Real, centre: Real, spread: Real) -> Real:
        return (df > 0) & np.isfinite(centre) & (spread > 0)

    def _logpdf(self, x: Real, df: Real, centre: Real, spread: Real) -> Real:
        return student_log_density(np.log(x), df, centre, spread) - np.log(x)

    def _cdf(self, x: Real, df: Real, centre: Real, spread: Real) -> Real:
        return special.stdtr(df, (np.log(x) - centre) / spread)

    def _sf(self, x: Real, df: Real, centre: Real, spread: Real) -> Real:
        return special.stdtr(df, (centre - np.log(x)) / spread)

    def _ppf(self, q: Real, df: Real, centre: Real, spread: Real) -> Real:
        return np.exp(centre + spread * special.stdtrit(df, q))

    def _isf(self, q: Real, df: Real, centre: Real, spread: Real) -> Real:
        return np.exp(centre - spread * special.stdtrit(df, q))


class _ParetoUniform(_FromLogs):
    """A uniform fraction of a Pareto variable whose minimum is 1."""

    def _logpdf(self, x: Real, alpha: Real) -> Real:
        return -np.log1p(1 / alpha) - (alpha + 1) * np.log(np.maximum(x, 1))

    def _cdf(self, x: Real, alpha: Real) -> Real:
        return (alpha * np.minimum(x, 1) - np.expm1(-alpha * np.log(np.maximum(x, 1)))) / (alpha + 1)

    def _sf(self, x: Real, alpha: Real) -> Real:
        return (alpha * np.maximum(1 - x, 0) + np.maximum(x, 1) ** -alpha) / (alpha + 1)

    def _ppf(self, q: Real, alpha: Real) -> Real:
        return np.where(q < alpha / (alpha + 1), q * (1 + 1 / alpha), self._isf(1 - q, alpha))

    def _isf(self, q: Real, alpha: Real) -> Real:
        return np.where(q * (alpha + 1) < 1, (q * (alpha + 1)) ** (-1 / alpha), (1 - q) * (1 + 1 / alpha))

    @np.errstate(divide="ignore")
    def _munp(self, n: int, alpha: Real) -> Real:
        return alpha / np.maximum(alpha - n, 0) / (n + 1)

    def _stats(self, alpha: Real) -> tuple[Any, ...]:
        mean = self._munp(1, alpha)
        return mean, self._munp(2, alpha) - np.where(alpha > 2, mean, 0.0) ** 2, None, None


_beta_prime = _BetaPrime(a=0.0, name="betaprime")
_burr = _Burr(a=0.0, name="burr12")
_lomax = _Lomax(a=0.0, name="lomax")
_pareto = _Pareto(a=1.0, name="pareto")
_log_lomax = _LogLomax(a=1.0, name="log_lomax", shapes="alpha, rate")
_log_student_t = _LogStudentT(a=0.0, name="log_t", shapes="df, centre, spread")
_pareto_uniform = _ParetoUniform(a=0.0, name="pareto_uniform", shapes="alpha")


def beta_prime(a: Real, b: Real, scale: Real) -> Law:
    """Return `scale` times the ratio of Gamma(a, 1) to Gamma(b, 1)."""
    return _beta_prime(a, b, 0.0, scale)


def burr(power: Real, shape: Real, scale: Real) -> Law:
    """Return the distribution with P(X > x) = (1 + (x/scale)^power)^-shape."""
    return _burr(power, shape, 0.0, scale)


def lomax(shape: Real, scale: Real) -> Law:
    """Return the distribution with P(X > x) = (1 + x/scale)^-shape."""
    return _lomax(shape, 0.0, scale)


def pareto(shape: Real, minimum: Real) -> Law:
    """Return the distribution with P(X > x) = (x/minimum)^-shape."""
    return _pareto(shape, 0.0, minimum)


def log_lomax(shape: Real, scale: Real, minimum: Real) -> Law:
    """Return the distribution in which log(X/minimum) is Lomax(shape, scale)."""
    return _log_lomax(shape, scale, 0.0, minimum)


def log_student_t(df: Real, loc: Real, scale: Real) -> Law:
    """Return the distribution whose logarithm is Student's t."""
    return _log_student_t(df, loc, scale)


def pareto_uniform(shape: Real, scale: Real) -> Law:
    """Return Uniform(0, upper), with upper ~ Pareto(shape, scale)."""
    return _pareto_uniform(shape, 0.0, scale)
