"""Discrete predictive distributions, right in the far tails and for huge parameters."""

from collections.abc import Hashable
from typing import Any

import numpy as np
from scipy import special, stats

from bayeszoo.analytic.core.numbers import Names
from bayeszoo.analytic.core.quadrature import integrate_unit
from bayeszoo.analytic.core.special import (
    dirichlet_log_ratio,
    factorial_remainder,
    multinomial_peak,
    poisson_log_ratio,
)
from bayeszoo.analytic.core.types import Array, Law, Real

# Tails of up to this many terms are summed; longer ones are integrated.
_LONGEST_SUM = 20_000


def _beta_below(first: tuple[float, float], second: tuple[float, float]) -> float:
    """Return P(A < B) for two beta variables, integrating over the narrower, where the other is smooth."""
    if stats.beta.var(*first) < stats.beta.var(*second):
        return float(integrate_unit(lambda u: special.betaincc(*second, special.betaincinv(*first, u))))
    return float(integrate_unit(lambda u: special.betainc(*first, special.betaincinv(*second, u))))


class _BetaBinomial(type(stats.betabinom)):  # type: ignore[misc]
    def _logpmf(self, x: Real, n: Real, a: Real, b: Real) -> Real:
        x, n, a, b = np.broadcast_arrays(x, n, a, b)
        counts = np.stack([x, n - x], -1).astype(float)
        return multinomial_peak(counts) + dirichlet_log_ratio(np.stack([a, b], -1), counts)

    def _lower_tail(self, x: float, n: float, a: float, b: float) -> float:
        if x < _LONGEST_SUM:
            return float(self._pmf(np.arange(x + 1), n, a, b).sum())
        # At most x successes means that p lies below the (x + 1)th smallest of n uniform draws.
        return _beta_below((a, b), (x + 1, n - x))

    def _cdf(self, x: Real, n: Real, a: Real, b: Real) -> Real:
        return np.vectorize(self._lower_tail, otypes=[float])(np.floor(x), n, a, b)

    def _sf(self, x: Real, n: Real, a: Real, b: Real) -> Real:
        return self._cdf(n - np.floor(x) - 1, n, b, a)

    def _rvs(self, n: Real, a: Real, b: Real, size: Any = None, random_state: Any = None) -> Real:
        return random_state.binomial(np.asarray(n, dtype=np.int64), random_state.beta(a, b, size), size)


class _GammaPoisson(stats.rv_discrete):  # type: ignore[misc]
    """The negative binomial, by the gamma's own parameters: SciPy's p = rate/(rate + 1) rounds to 1."""

    def _logpmf(self, x: Real, alpha: Real, rate: Real) -> Real:
        return poisson_log_ratio(alpha, rate, x, 1.0) - factorial_remainder(x)

    def _pmf(self, x: Real, alpha: Real, rate: Real) -> Real:
        return np.exp(self._logpmf(x, alpha, rate))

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


_beta_binomial = _BetaBinomial(name="betabinom")
_gamma_poisson = _GammaPoisson(name="gamma_poisson", shapes="alpha, rate")


def bernoulli(p: Real) -> Law:
    """Return Bernoulli(p)."""
    return stats.bernoulli(p)


def beta_binomial(trials: Real, a: Real, b: Real) -> Law:
    """Return the number of successes in these trials, with p ~ Beta(a, b)."""
    return _beta_binomial(trials, a, b)


def gamma_poisson(shape: Real, rate: Real) -> Law:
    """Return a Poisson count whose mean is Gamma(shape, rate)."""
    return _gamma_poisson(shape, rate)


def categorical(p: Array) -> Law:
    """Return the distribution over 0, 1, … with these probabilities."""
    return stats.rv_discrete(name="categorical", values=(np.arange(len(p)), p))()


class Labelled:
    """A distribution over labels, with SciPy's `pmf`, `logpmf`, `rvs` and `entropy`."""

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

    def __repr__(self) -> str:
        return f"Labelled({self.probabilities})"
