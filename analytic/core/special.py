"""Stable forms of the special functions that evidences and densities are made of.

The textbook forms subtract log-gamma values that grow like z log z, so at z = 1e9 they keep six digits.
Here the large parts cancel on paper, and only deviances and Stirling remainders are computed
(Loader's saddle-point method). Every function broadcasts.
"""

import math

import numpy as np
import scipy

from bayeszoo.analytic.core.types import Real

LOG_2PI = math.log(2 * math.pi)
# From here up, five terms of the asymptotic series are exact to rounding.
_SERIES_FROM = 16.0


def gamma_remainder(z: Real) -> Real:
    """Return log Γ(z) - z log z + z, which grows only like log z."""
    small, large = np.minimum(z, _SERIES_FROM), np.maximum(z, _SERIES_FROM)
    w = large**-2.0
    series = (1 / 12 - w * (1 / 360 - w * (1 / 1260 - w * (1 / 1680 - w / 1188)))) / large
    direct = scipy.special.gammaln(small) - scipy.special.xlogy(small, small) + small
    return np.where(z < _SERIES_FROM, direct, (LOG_2PI - np.log(large)) / 2 + series)


def factorial_remainder(n: Real) -> Real:
    """Return log n! - n log n + n, which is 0 at n = 0."""
    positive = np.where(n > 0, n, 1.0)
    return np.where(n > 0, gamma_remainder(positive) + np.log(positive), 0.0)


def digamma_gap(z: Real) -> Real:
    """Return log z - ψ(z), which is about 1/(2z)."""
    large = np.maximum(z, _SERIES_FROM)
    w = large**-2.0
    series = 0.5 / large + w * (1 / 12 - w * (1 / 120 - w * (1 / 252 - w * (1 / 240 - w / 132))))
    return np.where(z < _SERIES_FROM, np.log(z) - scipy.special.digamma(z), series)


def deviance(x: Real, mean: Real) -> Real:
    """Return x log(x/mean) + mean - x, without cancellation where x is near the mean."""
    with np.errstate(all="ignore"):
        excess = np.divide(mean - x, x)
        near = x * (excess - np.log1p(excess))
        far = x * (np.log(x) - np.log(mean)) + (mean - x)
    return np.where(x > 0, np.where(np.abs(excess) < 0.5, near, far), mean)


def log_rising(a: Real, k: Real) -> Real:
    """Return log Γ(a + k) - log Γ(a)."""
    return gamma_remainder(a + k) - gamma_remainder(a) + a * np.log1p(k / a) + k * (np.log(a + k) - 1)


def log_quotient(x: Real, y: Real) -> Real:
    """Return log(x/y) for positive x and y, keeping its digits where they are close."""
    with np.errstate(over="ignore"):
        excess = (x - y) / y
    usable = (excess > -0.5) & (excess < np.inf)
    if np.all(usable):
        return np.log1p(excess)
    return np.where(usable, np.log1p(np.maximum(excess, -0.5)), np.log(x) - np.log(y))


def share(part: Real, whole: Real) -> Real:
    """Return part/whole, taking a share of nothing to be 0."""
    return part / np.where(whole > 0, whole, 1.0)


def weighted_mean(first: Real, first_weight: Real, second: Real, second_weight: Real) -> Real:
    """Return the weighted mean of two values, stepping from the heavier so that its digits survive."""
    step = (second - first) / np.where(first_weight + second_weight > 0, first_weight + second_weight, 1.0)
    return np.where(first_weight >= second_weight, first + second_weight * step, second - first_weight * step)


def proportions(counts: Real) -> Real:
    """Return counts divided by their sum along the last axis; all zeros stay zeros."""
    return share(counts, counts.sum(axis=-1, keepdims=True))


def multinomial_deviance(counts: Real, p: Real) -> Real:
    """Return Σ counts log(observed proportions / p) along the last axis."""
    return deviance(counts, counts.sum(axis=-1, keepdims=True) * p).sum(axis=-1)


def multinomial_peak(counts: Real) -> Real:
    """Return the multinomial log probability of counts at their own proportions."""
    return factorial_remainder(counts.sum(axis=-1)) - factorial_remainder(counts).sum(axis=-1)


def negative_binomial_peak(counts: Real) -> Real:
    """Return `multinomial_peak` for (successes, failures) whose last trial is a success."""
    return multinomial_peak(counts) - np.log1p(counts[..., 1] / counts[..., 0])


def draw_failures(successes: Real, p: Real, rng: "np.random.Generator") -> Real:
    """Return negative binomial draws as floats, even where they pass the largest integer."""
    with np.errstate(divide="ignore", over="ignore"):
        mean = np.minimum(rng.standard_gamma(successes, np.shape(p)) * (1 - p) / p, np.finfo(float).max)
    # NumPy's Poisson stops near 9e18, where its own spread is a billionth of the mean.
    return np.where(mean < 1e18, rng.poisson(np.minimum(mean, 1e18)), mean)


def beta_remainder(alpha: Real) -> Real:
    """Return log B(alpha) - Σ alpha log(alpha / Σ alpha) along the last axis."""
    return gamma_remainder(alpha).sum(axis=-1) - gamma_remainder(alpha.sum(axis=-1))


def dirichlet_log_ratio(alpha: Real, counts: Real) -> Real:
    """Return log B(alpha + counts) - log B(alpha), less Σ counts log(counts / Σ counts).

    That is the evidence of the counts relative to their largest likelihood.
    """
    updated = alpha + counts
    p = proportions(updated)
    conflict = multinomial_deviance(alpha, p) + multinomial_deviance(counts, p)
    return beta_remainder(updated) - beta_remainder(alpha) - conflict


def gamma_log_ratio(shape: Real, rate: Real, power: Real, decay: Real) -> Real:
    """Return log E[t^power exp(-decay t)] for t ~ Gamma(shape, rate)."""
    return log_rising(shape, power) - shape * np.log1p(decay / rate) - power * np.log(rate + decay)


def poisson_log_ratio(shape: Real, rate: Real, events: Real, exposure: Real) -> Real:
    """Return `gamma_log_ratio` relative to the largest value of t^events exp(-exposure t)."""
    mean = (shape + events) / (rate + exposure)
    conflict = deviance(shape, rate * mean) + deviance(events, exposure * mean)
    return gamma_remainder(shape + events) - gamma_remainder(shape) - conflict


def gamma_log_density(x: Real, shape: Real, rate: Real) -> Real:
    """Return the log density of Gamma(shape, rate), -inf outside its support."""
    with np.errstate(all="ignore"):
        inside = -deviance(shape, rate * x) - gamma_remainder(shape) - np.log(x)
        at_zero = scipy.special.xlogy(shape - 1, 0.0) + np.log(rate)
    return np.where((x < 0) | (x == np.inf), -np.inf, np.where(x == 0, at_zero, inside))


def gamma_tail(shape: Real, x: Real, *, upper: bool) -> Real:
    """Return the mass of Gamma(shape, 1) below x, or above it.

    Far below a large mean, SciPy cuts its series short and loses most of the mass. Two terms of Temme's
    uniform expansion are exact there.
    """
    tail = (scipy.special.gammaincc if upper else scipy.special.gammainc)(shape, x)
    if not np.any(far := (shape > 1e5) & (x > 0) & (x < shape - 4 * np.sqrt(shape))):
        return tail
    with np.errstate(all="ignore"):
        exponent, d = deviance(shape, x), (x - shape) / shape
        eta = -np.sqrt(2 * exponent / shape)
        series = 1 / d - 1 / eta + (eta**-3 - d**-3 - d**-2 - 1 / (12 * d)) / shape
        scaled = scipy.special.erfcx(np.sqrt(exponent)) / 2 - series / np.sqrt(2 * np.pi * shape)
        below = np.exp(-exponent) * scaled
    return np.where(far, 1 - below if upper else below, tail)


def dirichlet_log_density(p: Real, alpha: Real) -> Real:
    """Return the log density of Dirichlet(alpha) along the last axis, -inf off the simplex."""
    special = scipy.special
    with np.errstate(all="ignore"):
        inside = -multinomial_deviance(alpha, p) - beta_remainder(alpha) - np.log(p).sum(axis=-1)
        on_edge = (special.xlogy(alpha - 1, p) - special.gammaln(alpha)).sum(axis=-1)
        on_edge = on_edge + special.gammaln(alpha.sum(axis=-1))
    off_simplex = (p < 0).any(axis=-1) | (np.abs(p.sum(axis=-1) - 1) > 1e-9)
    return np.where(off_simplex, -np.inf, np.where((p == 0).any(axis=-1), on_edge, inside))


def normal_log_density(x: Real, loc: Real, scale: Real) -> Real:
    """Return the log density of a normal with this mean and standard deviation."""
    return -(((x - loc) / scale) ** 2 + LOG_2PI) / 2 - np.log(scale)


def student_log_density(x: Real, df: Real, loc: Real, scale: Real) -> Real:
    """Return the log density of Student's t."""
    normaliser = log_rising(df / 2, 0.5) - np.log(df * np.pi) / 2 - np.log(scale)
    with np.errstate(over="ignore", divide="ignore"):
        decay = np.log1p(((x - loc) / scale) ** 2 / df)
        if np.isinf(decay).any():  # the tails reach far beyond where the square overflows
            far = 2 * (np.log(np.abs(x - loc)) - np.log(scale)) - np.log(df)
            decay = np.where(np.isinf(decay), far, decay)
    return normaliser - (df + 1) / 2 * decay
