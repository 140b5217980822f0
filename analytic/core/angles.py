"""Angles in radians, and the Bessel functions of the von Mises density."""

import numpy as np
import scipy

from bayeszoo.analytic.core.special import LOG_2PI, share
from bayeszoo.analytic.core.types import Real


def wrap(angle: Real) -> Real:
    """Return the same direction in (-π, π]."""
    wrapped = np.where(np.abs(angle) <= np.pi, angle, np.remainder(angle + np.pi, 2 * np.pi) - np.pi)
    return np.where(wrapped == -np.pi, np.pi, wrapped)[()]


def versine(angle: Real) -> Real:
    """Return 1 - cos(angle), without cancellation near 0."""
    return 2 * np.sin(angle / 2) ** 2


def shortfall(first: Real, second: Real, angle: Real) -> Real:
    """Return by how much the sum of two vectors, at this angle, is shorter than their two lengths."""
    length = np.hypot(first + second * np.cos(angle), second * np.sin(angle))
    return 2 * first * share(second, first + second + length) * versine(angle)


def log_peak(kappa: Real) -> Real:
    """Return the log of the von Mises density at its centre, kappa - log(2π I₀(kappa))."""
    return -np.log(scipy.special.i0e(kappa)) - LOG_2PI


def log_i0(kappa: Real) -> Real:
    """Return log I₀(kappa), keeping its digits near 0."""
    q = np.minimum(kappa, 0.1) ** 2 / 4
    series = np.log1p(q * (1 + q / 4 * (1 + q / 9 * (1 + q / 16 * (1 + q / 25)))))
    return np.where(kappa < 0.1, series, np.log(scipy.special.i0e(kappa)) + kappa)


def mean_cosine(kappa: Real) -> Real:
    """Return E[cos(x - centre)] under a von Mises, I₁(kappa)/I₀(kappa)."""
    return scipy.special.i1e(kappa) / scipy.special.i0e(kappa)


def circular_variance(kappa: Real) -> Real:
    """Return 1 - `mean_cosine`, which is about 1/(2 kappa)."""
    w = 1 / np.maximum(kappa, 1e3)
    series = w * (1 / 2 + w * (1 / 8 + w * (1 / 8 + w * (25 / 128 + w * 13 / 32))))
    return np.where(kappa < 1e3, 1 - mean_cosine(kappa), series)


def von_mises_log_density(deviation: Real, kappa: Real) -> Real:
    """Return the log density of a von Mises at this angle from its centre."""
    return log_peak(kappa) - kappa * versine(deviation)


def von_mises_predictive_log_density(deviation: Real, kappa: Real, concentration: Real) -> Real:
    """Return the log density of the sum of two von Mises angles, at this angle from its centre."""
    lost = shortfall(kappa, concentration, deviation)
    return log_peak(kappa) + log_peak(concentration) - log_peak(kappa + concentration - lost) - lost
