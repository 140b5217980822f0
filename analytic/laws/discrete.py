"""Discrete predictive distributions, right in the far tails and for huge parameters."""

from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import Any

import numpy as np
from scipy import special, stats

from bayeszoo.analytic.core.numbers import Names
from bayeszoo.analytic.core.quadrature import integrate_unit, summed_counts
from bayeszoo.analytic.core.special import (
    dirichlet_log_ratio,
    draw_failures,
    factorial_remainder,
    multinomial_peak,
    negative_binomial_peak,
    poisson_log_ratio,
)
from bayeszoo.analytic.core.types import Array, Law, Real
from bayeszoo.analytic.laws.continuous import beta

# Tails of up to this many terms are summed; longer ones are integrated.
_LONGEST_SUM = 20_000
_LARGEST = 1e300
_OF_NUMBERS = {
    *("mean", "var", "std", "median", "moment", "stats", "expect", "support"),
    *("cdf", "sf", "logcdf", "logsf", "ppf", "isf", "interval"),
}


def _beta_below(first: tuple[float, float], second: tuple[float, float]) -> float:
    """Return P(A < B) for two beta variables, integrating over the narrower, where the other is smooth."""
    a, b = beta(*first), beta(*second)
    if a.var() < b.var():
        return float(integrate_unit(lambda u: b.sf(a.ppf(u))))
    return float(integrate_unit(lambda u: a.cdf(b.ppf(u))))


def first_count(reached: Callable[[Array], Array], shape: tuple[int, ...]) -> Array:
    """Return the least count, 0 or more, from which a condition holds; infinity if it never does."""
    low, high = np.full(shape, -1.0), np.zeros(shape)
    while np.any(short := ~reached(np.minimum(high, _LARGEST)) & (high < np.inf)):
        grown = np.where(high < 1e150, np.minimum(high, 1e150) ** 2 + 3, _LARGEST)
        low, high = (
            np.where(short, high, low),
            np.where(short, np.where(high < _LARGEST, grown, np.inf), high),
        )
    while True:
        top = np.minimum(high, _LARGEST)
        middle = np.floor(np.where(top > 8 * (low + 2), np.sqrt(low + 2) * np.sqrt(top), low / 2 + top / 2))
        if not np.any(unsettled := (middle > low) & (middle < high)):
            return high
        holds = reached(np.maximum(middle, 0))
        low, high = np.where(unsettled & ~holds, middle, low), np.where(unsettled & holds, middle, high)


@lru_cache(maxsize=64)
def _running_sums(law: "_Counts", length: int, *shapes: float) -> Array:
    return np.asarray(np.minimum(law._pmf(np.arange(length), *shapes).cumsum(), 1.0))


class _Counts(stats.rv_discrete):  # type: ignore[misc]
    """Counts from 0. SciPy would find upper quantiles from 1 - q, and end an entropy after 1000 terms."""

    def _pmf(self, x: Real, *shapes: Real) -> Real:
        return np.exp(self._logpmf(x, *shapes))

    def _ppf(self, q: Real, *shapes: Real) -> Real:
        return first_count(lambda x: self._cdf(x, *shapes) >= q, np.broadcast(q, *shapes).shape)

    def _isf(self, q: Real, *shapes: Real) -> Real:
        return first_count(lambda x: self._sf(x, *shapes) <= q, np.broadcast(q, *shapes).shape)

    def _summed_to(self, x: float, *shapes: float) -> float:
        """Add up the probabilities to x. A table's length is a power of two, so that nearby x share it."""
        length = min(1 << int(x).bit_length(), self._get_support(*shapes)[1] + 1)
        return float(_running_sums(self, int(length), *shapes)[int(x)])

    @np.errstate(all="ignore")
    def _entropy(self, *shapes: Real) -> Real:
        top = np.minimum(self._isf(1e-18, *shapes), _LARGEST)
        mean, variance, *_ = self._stats(*shapes)
        counts, widths = summed_counts(top, mean, np.sqrt(variance))
        log_masses = self._logpmf(counts, *shapes)
        weights = np.exp(log_masses + np.log(widths))
        return -(weights @ log_masses) / weights.sum()


class _BetaBinomial(_Counts, type(stats.betabinom)):  # type: ignore[misc]
    def _logpmf(self, x: Real, n: Real, a: Real, b: Real) -> Real:
        x, n, a, b = np.broadcast_arrays(x, n, a, b)
        counts = np.stack([x, n - x], -1).astype(float)
        return multinomial_peak(counts) + dirichlet_log_ratio(np.stack([a, b], -1), counts)

    def _lower_tail(self, x: float, n: float, a: float, b: float) -> float:
        if not 0 <= x < n:
            return float(x >= n)
        if x < _LONGEST_SUM:
            return self._summed_to(x, n, a, b)
        # At most x successes means that p lies below the (x + 1)th smallest of n uniform draws.
        return _beta_below((a, b), (x + 1, n - x))

    def _cdf(self, x: Real, n: Real, a: Real, b: Real) -> Real:
        return np.vectorize(self._lower_tail, otypes=[float])(np.floor(x), n, a, b)

    def _sf(self, x: Real, n: Real, a: Real, b: Real) -> Real:
        return self._cdf(n - np.floor(x) - 1, n, b, a)

    def _rvs(self, n: Real, a: Real, b: Real, size: Any = None, random_state: Any = None) -> Real:
        return random_state.binomial(np.asarray(n, dtype=np.int64), random_state.beta(a, b, size), size)


class _GammaPoisson(_Counts):
    """The negative binomial, by the gamma's own parameters: SciPy's p = rate/(rate + 1) rounds to 1."""

    def _logpmf(self, x: Real, alpha: Real, rate: Real) -> Real:
        return poisson_log_ratio(alpha, rate, x, 1.0) - factorial_remainder(x)

    def _cdf(self, x: Real, alpha: Real, rate: Real) -> Real:
        k = np.floor(x) + 1
        return np.where(
            rate < 1, special.betainc(alpha, k, rate / (1 + rate)), special.betaincc(k, alpha, 1 / (1 + rate))
        )

    def _sf(self, x: Real, alpha: Real, rate: Real) -> Real:
        k = np.floor(x) + 1
        return np.where(
            rate < 1, special.betaincc(alpha, k, rate / (1 + rate)), special.betainc(k, alpha, 1 / (1 + rate))
        )

    def _stats(self, alpha: Real, rate: Real) -> tuple[Real, ...]:
        variance = alpha * (1 + rate) / rate**2
        return alpha / rate, variance, (2 + rate) / np.sqrt(alpha * (1 + rate)), 6 / alpha + 1 / variance

    def _rvs(self, alpha: Real, rate: Real, size: Any = None, random_state: Any = None) -> Real:
        return random_state.poisson(random_state.gamma(alpha, 1 / rate, size))


class _BetaNegativeBinomial(_Counts):
    """SciPy's takes only a whole number of successes, and finds its upper tail by subtraction."""

    def _logpmf(self, x: Real, r: Real, a: Real, b: Real) -> Real:
        x, r, a, b = np.broadcast_arrays(x, r, a, b)
        counts = np.stack([r, x], -1).astype(float)
        return negative_binomial_peak(counts) + dirichlet_log_ratio(np.stack([a, b], -1), counts)

    def _tails(self, x: float, r: float, a: float, b: float) -> tuple[float, float]:
        """Return P(X <= x) and P(X > x), each with its own digits."""
        if r % 1 == 0 and r < _LONGEST_SUM:
            # More than x failures means fewer than r successes in the first x + r trials.
            above = _beta_binomial._lower_tail(r - 1, x + r, a, b)
        else:
            above = _beta_below((a, b), (r, x + 1))
        if above < 0.5:
            return 1 - above, above
        if x < _LONGEST_SUM:
            return self._summed_to(x, r, a, b), above
        return _beta_below((r, x + 1), (a, b)), above

    def _cdf(self, x: Real, r: Real, a: Real, b: Real) -> Real:
        return np.vectorize(self._tails, otypes=[float, float])(np.floor(x), r, a, b)[0]

    def _sf(self, x: Real, r: Real, a: Real, b: Real) -> Real:
        return np.vectorize(self._tails, otypes=[float, float])(np.floor(x), r, a, b)[1]

    @np.errstate(divide="ignore")
    def _stats(self, r: Real, a: Real, b: Real) -> tuple[Real, ...]:
        mean = r * b / np.maximum(a - 1, 0)
        return mean, (mean + r) * (mean + b) / np.maximum(a - 2, 0), None, None

    @np.errstate(divide="ignore")
    def _munp(self, order: int, r: Real, a: Real, b: Real) -> Real:
        moment, factorial_moment = 0.0, 1.0
        for k in range(1, order + 1):
            factorial_moment = factorial_moment * (r + k - 1) * (b + k - 1) / np.maximum(a - k, 0)
            moment = moment + special.stirling2(order, k) * factorial_moment
        return moment

    def rvs(
        self, r: Real, a: Real, b: Real, loc: Real = 0, size: Any = None, random_state: Any = None
    ) -> Real:
        """Draw whole numbers as floats, since the tail can pass the largest integer."""
        rng = np.random.default_rng(random_state)
        return (loc + draw_failures(r, rng.beta(a, b, size), rng))[()]


_beta_binomial = _BetaBinomial(name="betabinom")
_beta_negative_binomial = _BetaNegativeBinomial(name="beta_negative_binomial", shapes="r, a, b")
_gamma_poisson = _GammaPoisson(name="gamma_poisson", shapes="alpha, rate")


def bernoulli(p: Real) -> Law:
    """Return Bernoulli(p)."""
    return stats.bernoulli(p)


def beta_binomial(trials: Real, a: Real, b: Real, least: Real = 0) -> Law:
    """Return `least` plus the number of successes in these trials, with p ~ Beta(a, b)."""
    return _beta_binomial(trials, a, b, least)


def beta_negative_binomial(successes: Real, a: Real, b: Real, least: int = 0) -> Law:
    """Return `least` plus the number of failures before these successes, with p ~ Beta(a, b)."""
    return _beta_negative_binomial(successes, a, b, least)


def gamma_poisson(shape: Real, rate: Real) -> Law:
    """Return a Poisson count whose mean is Gamma(shape, rate)."""
    return _gamma_poisson(shape, rate)


def categorical(p: Array) -> Law:
    """Return the distribution over 0, 1, … with these probabilities."""
    return stats.rv_discrete(name="categorical", values=(np.arange(len(p)), p))()


class Labelled:
    """A distribution over labels, with SciPy's `pmf`, `logpmf`, `rvs` and `entropy`.

    Labels that are whole numbers, such as the faces of a die, also have moments, areas and quantiles.
    """

    def __init__(self, labels: Names, p: Array) -> None:
        self.probabilities: dict[Hashable, float] = dict(zip(labels, p.tolist(), strict=True))

    def pmf(self, labels: Any) -> Real:
        """Return the probability of each label, which is 0 for an unknown one."""
        look_up = np.vectorize(lambda label: self.probabilities.get(label, 0.0), otypes=[float])
        return look_up(np.asarray(labels, dtype=object))[()]

    def logpmf(self, labels: Any) -> Real:
        """Return the log probability of each label."""
        with np.errstate(divide="ignore"):
            return np.log(self.pmf(labels))

    def rvs(self, size: int | tuple[int, ...] | None = None, random_state: Any = None) -> Any:
        """Draw labels."""
        labels = np.fromiter(self.probabilities, dtype=object)
        return np.random.default_rng(random_state).choice(labels, size, p=list(self.probabilities.values()))

    def entropy(self) -> float:
        """Return the entropy in nats."""
        return float(stats.entropy(list(self.probabilities.values())))

    def __getattr__(self, attribute: str) -> Any:
        if attribute not in _OF_NUMBERS:
            raise AttributeError(attribute)
        labels, p = zip(*self.probabilities.items(), strict=True)
        if not all(isinstance(label, int | np.integer) for label in labels):
            raise AttributeError(f"labels that are not whole numbers have no {attribute}")
        return getattr(stats.rv_discrete(values=(np.array(labels, dtype=int), p))(), attribute)

    def __repr__(self) -> str:
        return f"Labelled({self.probabilities})"
