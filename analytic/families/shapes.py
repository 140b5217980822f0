"""The conjugate families of shape parameters, whose normalisers need quadrature."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import scipy

from bayeszoo.analytic.core import angles
from bayeszoo.analytic.core.special import (
    deviance,
    digamma_gap,
    factorial_remainder,
    gamma_remainder,
    log_quotient,
)
from bayeszoo.analytic.core.types import Array, Real
from bayeszoo.analytic.families.kernel import PairKernel, SmoothKernel
from bayeszoo.analytic.numerical.curves import Curve
from bayeszoo.analytic.numerical.integration import positive_root
from bayeszoo.analytic.numerical.links import FRACTION, Link

# The logarithm of an observation has tails like a power, which this stretch of the nodes suits.
_HEAVY_TAILS = 1.5


def _log_gamma_line(z: Real, shape: Real, log_ratio: Real) -> Real:
    """Return the log density of z = log x for a gamma variable whose mean is exp(-log_ratio)."""
    w = z + log_ratio
    return -shape * (np.expm1(w) - w) - gamma_remainder(shape)


@dataclass(frozen=True)
class ShapeKernel(SmoothKernel):
    """p(shape) ∝ exp(shape · Σ z) / Γ(shape)^count, where z = log(rate · x)."""

    sum_log: Real
    rate: Real
    names = ("shape",)

    @property
    def sum_z(self) -> Real:
        """The sum of log(rate · x)."""
        return self.sum_log + self.count * np.log(self.rate)

    def requirements(self) -> Iterator[tuple[Real, str]]:
        """Yield the condition for being proper."""
        yield np.greater(self.count, 0), "shape needs one observation"

    def log_kernel(self, *unknowns: Real) -> Real:
        """Return the log kernel."""
        (shape,) = unknowns
        return shape * self.sum_z - self.count * scipy.special.gammaln(shape)

    def slopes(self, *unknowns: Real) -> tuple[Real, ...]:
        """Return its derivative."""
        return (self.sum_z - self.count * scipy.special.digamma(*unknowns),)

    def locate(self) -> tuple[Real, ...]:
        """Return the mode, where ψ(shape) is the mean of z."""
        mean = self.sum_z / self.count
        return (positive_root(lambda shape: mean - scipy.special.digamma(shape), np.shape(mean)),)

    def after(self, z: Real) -> Self:
        """Return the family after one more observation."""
        return self.of(self.count + 1, self.sum_log + z - np.log(self.rate), self.rate)

    def log_likelihood(self, z: Real, *unknowns: Real) -> Real:
        """Return the log density of z."""
        (shape,) = unknowns
        return _log_gamma_line(z, shape, -np.log(shape))

    def _predictive_curve(self) -> Curve:
        link = Link(0.0, np.inf, 1 / self.rate)
        return Curve(self.log_predictive, link, float(np.log1p(*self.anchor)), _HEAVY_TAILS, costly=True)


@dataclass(frozen=True)
class ShapeRateKernel(PairKernel):
    """The gamma likelihood of values with this mean, and gap = Σ log(mean/x). Here z = log(x/mean)."""

    mean: Real
    gap: Real
    names = ("shape", "rate")
    together = 2048

    def requirements(self) -> Iterator[tuple[Real, str]]:
        """Yield the condition for being proper."""
        # Equal values leave a gap of the square of their mean's rounding error.
        yield self.gap > self.count * 1e-28, "shape and rate need two observations that differ"

    def log_kernel(self, *unknowns: Real) -> Real:
        """Return the log kernel."""
        shape, rate = unknowns
        return -self.count * (deviance(shape, rate * self.mean) + gamma_remainder(shape)) - shape * self.gap

    def slopes(self, *unknowns: Real) -> tuple[Real, ...]:
        """Return its derivatives. They share `excess`, so that its rounding cancels along the ridge."""
        shape, rate = unknowns
        excess = rate * self.mean / shape - 1
        by_shape = self.count * (np.log1p(excess) + digamma_gap(shape)) - self.gap
        return by_shape, -self.count * shape * excess / rate

    def locate(self) -> tuple[Real, ...]:
        """Return the mode, where log(shape) - ψ(shape) is the mean gap."""
        target = np.where(self.proper(), self.gap / self.count, 0.0)
        shape = positive_root(lambda shape: digamma_gap(shape) - target, target.shape)
        return shape, shape / self.mean

    def after(self, z: Real) -> Self:
        """Return the family after one more observation."""
        # The new mean is the old one times exp(growth).
        growth = np.log1p(np.expm1(z) / (self.count + 1))
        between = self.count * (np.expm1(-growth) + growth) + np.expm1(z - growth) - (z - growth)
        return self.of(self.count + 1, self.mean * np.exp(growth), self.gap + between)

    def log_likelihood(self, z: Real, *unknowns: Real) -> Real:
        """Return the log density of z."""
        shape, rate = unknowns
        return _log_gamma_line(z, shape, np.log(rate * self.mean / shape))

    def _log_marginal(self, axis: int, u: Array) -> Real:
        if axis == 1:
            return super()._log_marginal(axis, u)
        # Given the shape, the rate is Gamma(count · shape + 1, count · mean).
        shape = np.exp(u)
        of_rate = factorial_remainder(self.count * shape) - np.log(self.count * self.mean)
        return self.relative(shape, shape / self.mean) + of_rate + u

    def _draw_rest(self, first: Array, rng: "np.random.Generator") -> tuple[Array, ...]:
        return (rng.standard_gamma(self.count * first + 1) / (self.count * self.mean),)

    def _predictive_curve(self) -> Curve:
        # Shapes below 1/count always have some chance, and under them E[1/rate²] diverges.
        link, moments = Link(0.0, np.inf, self.mean), (float(self.mean), np.inf)
        return Curve(self.log_predictive, link, 0.0, _HEAVY_TAILS, costly=True, moments=moments)


def _trigamma_excess(x: Real) -> Real:
    """Return ψ'(x) - 1/x, to about eight digits."""
    return np.where(x < 1e3, scipy.special.zeta(2, x) - 1 / x, (1 / 2 + 1 / (6 * x)) / x**2)


@dataclass(frozen=True)
class BetaKernel(PairKernel):
    """p(a, b) ∝ exp(a · sum_log + b · sum_log1m) / B(a, b)^count. Here z = log(x / (1 - x))."""

    sum_log: Real
    sum_log1m: Real
    names = ("a", "b")

    @cached_property
    @np.errstate(all="ignore")
    def _room(self) -> Real:
        """1 less the geometric means of x and of 1 - x, or 0 if that is only rounding."""
        smaller, larger = np.sort(np.divide([self.sum_log, self.sum_log1m], self.count), axis=0)
        room = -np.expm1(larger) - np.exp(smaller)
        return np.where(room > 1e-13 * np.exp(smaller) * (1 + np.abs(smaller)), room, 0.0)

    def requirements(self) -> Iterator[tuple[Real, str]]:
        """Yield the condition for being proper."""
        yield self._room > 0, "a and b need two observations that differ"

    def log_kernel(self, *unknowns: Real) -> Real:
        """Return the log kernel."""
        a, b = unknowns
        plain = a * self.sum_log + b * self.sum_log1m - self.count * scipy.special.betaln(a, b)
        means, room = np.exp(np.divide([self.sum_log, self.sum_log1m], self.count)), self._room
        concentrated = (room < 1e-2) & (means.min(axis=0) > 0)
        if not np.any(concentrated):
            return plain
        # Where the shapes are large, so are those three terms, and they cancel. These do not.
        scaled = (a + b) / means.sum(axis=0)
        misfit = deviance(a, scaled * means[0]) + deviance(b, scaled * means[1])
        remainder = gamma_remainder(a) + gamma_remainder(b) - gamma_remainder(a + b)
        return np.where(concentrated, self.count * ((a + b) * np.log1p(-room) - misfit - remainder), plain)

    def slopes(self, *unknowns: Real) -> tuple[Real, ...]:
        """Return its derivatives."""
        a, b = unknowns
        of_sum = digamma_gap(a + b)
        by_a = self.sum_log + self.count * (np.log1p(b / a) + digamma_gap(a) - of_sum)
        return by_a, self.sum_log1m + self.count * (np.log1p(a / b) + digamma_gap(b) - of_sum)

    def locate(self) -> tuple[Real, ...]:
        """Return the mode, by Newton's method from its limit for large shapes."""
        a, b = (1 + np.exp(np.divide([self.sum_log, self.sum_log1m], self.count)) / self._room) / 2
        for _ in range(50):
            by_a, by_b = self.slopes(a, b)
            total, of_sum = a + b, _trigamma_excess(a + b)
            aa, bb = (
                b / a / total + _trigamma_excess(a) - of_sum,
                a / b / total + _trigamma_excess(b) - of_sum,
            )
            ab = 1 / total + of_sum
            steps = np.stack([(bb * by_a + ab * by_b) / a, (ab * by_a + aa * by_b) / b])
            steps = np.nan_to_num(steps / (self.count * (aa * bb - ab**2)), posinf=0.0, neginf=0.0)
            # A step down is taken in the reciprocal, so that it cannot cross 0.
            a, b = np.stack([a, b]) * (1 + np.abs(steps)) ** np.sign(steps)
            if not np.any(np.abs(steps) > 1e-9):
                break
        return a, b

    def after(self, z: Real) -> Self:
        """Return the family after one more observation."""
        return self.of(
            self.count + 1, self.sum_log - np.logaddexp(0, -z), self.sum_log1m - np.logaddexp(0, z)
        )

    def log_likelihood(self, z: Real, *unknowns: Real) -> Real:
        """Return the log density of z."""
        a, b = unknowns
        return -a * np.logaddexp(0, -z) - b * np.logaddexp(0, z) - scipy.special.betaln(a, b)

    def _predictive_curve(self) -> Curve:
        return Curve(
            self.log_predictive, FRACTION, float(log_quotient(*self.anchor)), _HEAVY_TAILS, costly=True
        )


@dataclass(frozen=True)
class ConcentrationKernel(SmoothKernel):
    """p(k) ∝ exp(k · sum_cos) / I₀(k)^count. Here z = x - mu, and `deficit` is count - sum_cos."""

    sum_cos: Real
    deficit: Real
    names = ("concentration",)

    def requirements(self) -> Iterator[tuple[Real, str]]:
        """Yield the condition for being proper."""
        yield np.greater(self.deficit, 0), "concentration needs an observation that differs from mu"

    def log_kernel(self, *unknowns: Real) -> Real:
        """Return the log kernel, in whichever form cancels less."""
        (k,) = unknowns
        concentrated = -k * self.deficit - self.count * np.log(scipy.special.i0e(k))
        return np.where(k > 1, concentrated, k * self.sum_cos - self.count * angles.log_i0(k))

    def slopes(self, *unknowns: Real) -> tuple[Real, ...]:
        """Return its derivative."""
        (k,) = unknowns
        concentrated = self.count * angles.circular_variance(k) - self.deficit
        return (np.where(k > 1, concentrated, self.sum_cos - self.count * angles.mean_cosine(k)),)

    def locate(self) -> tuple[Real, ...]:
        """Return the mode, which is 0 unless the cosines have a positive sum."""
        return (positive_root(lambda k: self.slopes(k)[0], np.shape(self.count)),)

    def after(self, z: Real) -> Self:
        """Return the family after one more observation."""
        return self.of(self.count + 1, self.sum_cos + np.cos(z), self.deficit + angles.versine(z))

    def log_likelihood(self, z: Real, *unknowns: Real) -> Real:
        """Return the log density of z."""
        return angles.von_mises_log_density(z, *unknowns)

    def _start(self, axis: int) -> Real:
        return np.log(self.anchor[0] + 1 / (np.sqrt(self.count) + np.abs(self.sum_cos)))

    def _predictive_curve(self) -> Curve:
        return Curve.of_angle(self.log_predictive, costly=True)
