"""Waiting times and sizes that some function turns into exponential variables with an unknown rate."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from bayeszoo.analytic import laws
from bayeszoo.analytic.conjugate.gamma_data import GammaPrior
from bayeszoo.analytic.core.data import Data, column, per_row, positive_column, single_column
from bayeszoo.analytic.core.numbers import require
from bayeszoo.analytic.core.parameters import positive, real, whole
from bayeszoo.analytic.core.pools import Pool
from bayeszoo.analytic.core.special import gamma_log_ratio, log_quotient
from bayeszoo.analytic.core.statistics import Events
from bayeszoo.analytic.core.types import Array, Law, Real, Values
from bayeszoo.analytic.families.gamma import Gamma, InverseGamma


@dataclass(frozen=True)
class Waits(Events):
    """Events and the time spent waiting for them. `log_base` is a plain sum here, since a wait may be 0."""

    def __add__(self, other: Self) -> Self:
        return self.map(np.add, other)


class ExponentialData(GammaPrior):
    """A row in which the wait y = f(x) is Exponential(rate t)."""

    @abstractmethod
    def _waits(self, x: Array) -> Array:
        """Return y."""

    @abstractmethod
    def _log_slope(self, x: Array) -> Array:
        """Return log dy/dx."""

    def _events(self, data: Data) -> Real:
        """Return 1 for each wait that was seen to end, and 0 for the others."""
        return 1.0

    def _draw_waits(self, data: Data, values: Values, rng: "np.random.Generator") -> Array:
        return np.asarray(rng.exponential(1 / self._t(values) + np.zeros_like(data["x"])))

    def _statistic(self, data: Data, pool: Pool) -> Waits:
        events, log_base = self._events(data), pool.log_base(lambda: self._log_slope(data["x"]))
        total = pool.sum(events) if np.ndim(events) else pool.count * events
        return Waits(pool.count, log_base, total, pool.sum(self._waits(data["x"])))

    def _log_evidence(self, s: Events) -> Real:
        return gamma_log_ratio(self.shape, self.rate, s.events, s.exposure)

    def _log_predictive(self, data: Data) -> Real:
        y = self._waits(data["x"])
        log_hazard = np.log(self.shape / (self.rate + y)) + self._log_slope(data["x"])
        return self._events(data) * log_hazard - self.shape * np.log1p(y / self.rate)

    def _score(self, data: Data, t: Real, log_t: Real) -> Real:
        log_hazard = np.where(self._events(data), log_t + self._log_slope(data["x"]), 0.0)
        return log_hazard - t * self._waits(data["x"])

    def _log_likelihood(self, data: Data, values: Values) -> Real:
        with np.errstate(divide="ignore"):
            return self._score(data, self._t(values), np.log(self._t(values)))

    def _expected_log_likelihood(self, data: Data) -> Real:
        return self._score(data, self.shape / self.rate, self._family().expected_log())


class GammaExponential(ExponentialData):
    """Waiting times with a constant, unknown hazard.

        lam ~ Gamma(shape, rate)                              x ~ Exponential(rate lam)

        shape' = shape + the number of x not censored         rate' = rate + Σ x

    `censored=` marks the rows that were still waiting at time x; they contribute P(time > x).
    `update(events=5, exposure=100)` stands for any data with that many ended waits and that total time.

    >>> GammaExponential(shape=2, rate=1).update([3, 8, 10], censored=[False, False, True])
    GammaExponential(shape=4, rate=22)
    """

    _dims = {"lam": ()}

    def __init__(self, shape: float, rate: float) -> None:
        self._validate(shape, rate)

    @classmethod
    def _noninformative(cls, flat: bool) -> Self:
        return cls._limit(flat)

    def predictive(self) -> Law:
        """Return the Lomax distribution of a new wait, with P(time > x) = (1 + x/rate)^-shape."""
        self._require_proper("predictive")
        return laws.lomax(self.shape, self.rate)

    def _read(self, x: Any, *, censored: Any = False) -> Data:
        times, names = column("x", x)
        require("x", times >= 0, times, "a number, 0 or more")
        censored = per_row("censored", censored, len(times))
        marks = _distinct(censored)
        require("censored", (marks == 0) | (marks == 1), marks, "true or false (1 or 0)")
        return Data.of({"column": names}, x=times, censored=censored)

    def _summarised(self, *, events: int, exposure: float) -> Waits:
        ended, time = np.float64(whole("events", events)), np.float64(real("exposure", exposure))
        require("exposure", time >= 0, time, "a number, 0 or more")
        return Waits(np.maximum(ended, time > 0), 0.0, ended, time)

    def _waits(self, x: Array) -> Array:
        return x

    def _log_slope(self, x: Array) -> Array:
        return np.zeros_like(x)

    def _events(self, data: Data) -> Real:
        marks = _distinct(data["censored"])
        return 1 - (marks[0] if len(marks) == 1 else marks)

    def _simulate(self, data: Data, values: Values, rng: "np.random.Generator") -> dict[str, Array]:
        # A censored row tells when its watch ended; the others are watched for as long as it takes.
        waits, limit = self._draw_waits(data, values, rng), np.where(data["censored"], data["x"], np.inf)
        return {"x": np.minimum(waits, limit), "censored": (waits > limit).astype(float)}


def _distinct(values: Array) -> Array:
    """Return one value in place of a column that only repeats it, which saves a pass over the rows."""
    return values[:1] if values.strides == (0,) else values


class GammaPareto(ExponentialData):
    """Power-law sizes above a known minimum, with an unknown tail index.

        index ~ Gamma(shape, rate)        x ~ Pareto(index, minimum)

        shape' = shape + n                rate' = rate + Σ log(x / minimum)

    >>> GammaPareto(shape=2, rate=1, minimum=10).update([10, 20, 50])
    GammaPareto(shape=5, rate=3.30259, minimum=10)
    """

    minimum: float
    _dims = {"index": ()}

    def __init__(self, shape: float, rate: float, *, minimum: float) -> None:
        self._validate(shape, rate, minimum=minimum)

    @classmethod
    def _noninformative(cls, flat: bool, *, minimum: float) -> Self:
        return cls._limit(flat, minimum=minimum)

    def predictive(self) -> Law:
        """Return the distribution in which log(x / minimum) is Lomax(shape, rate). Its mean is infinite."""
        self._require_proper("predictive")
        return laws.log_lomax(self.shape, self.rate, self.minimum)

    def _read(self, x: Any) -> Data:
        data = single_column(x)
        require("x", data["x"] >= self.minimum, data["x"], f"the minimum, {self.minimum:.15g}, or more")
        return data

    def _waits(self, x: Array) -> Array:
        return np.asarray(log_quotient(x, self.minimum))

    def _log_slope(self, x: Array) -> Array:
        return -np.log(x)

    def _simulate(self, data: Data, values: Values, rng: "np.random.Generator") -> dict[str, Array]:
        with np.errstate(over="ignore"):
            sizes = self.minimum * np.exp(self._draw_waits(data, values, rng))
        return {"x": np.minimum(sizes, np.finfo(float).max)}


class WeibullScale(ExponentialData):
    """Weibull lifetimes with a known shape k. The usual Weibull scale is theta^(1/k).

        theta ~ InvGamma(shape, scale)        p(x) = (k/theta) x^(k-1) exp(-x^k / theta)

        shape' = shape + n                    scale' = scale + Σ x^k

    >>> WeibullScale(shape=2, scale=1, known_shape=2).update([1, 3])
    WeibullScale(shape=4, scale=11, known_shape=2)
    """

    known_shape: float
    _dims = {"theta": ()}
    _flat_shape = -1.0

    def __init__(self, shape: float, scale: float, *, known_shape: float) -> None:
        self._validate(shape, positive("scale", scale), known_shape=known_shape)

    @classmethod
    def _noninformative(cls, flat: bool, *, known_shape: float) -> Self:
        return cls._limit(flat, known_shape=known_shape)

    @property
    def scale(self) -> float:
        """The scale of theta, which is the rate of 1/theta."""
        return self.rate

    def predictive(self) -> Law:
        """Return the Burr distribution, with P(time > x) = (1 + x^k/scale)^-shape."""
        self._require_proper("predictive")
        return laws.burr(self.known_shape, self.shape, self.rate ** (1 / self.known_shape))

    def _family(self) -> Gamma:
        return InverseGamma("theta", self.shape, self.rate)

    def _read(self, x: Any) -> Data:
        return positive_column(x)

    def _waits(self, x: Array) -> Array:
        return x**self.known_shape

    def _log_slope(self, x: Array) -> Array:
        return np.asarray(np.log(self.known_shape) + (self.known_shape - 1) * np.log(x))

    def _simulate(self, data: Data, values: Values, rng: "np.random.Generator") -> dict[str, Array]:
        return {"x": self._draw_waits(data, values, rng) ** (1 / self.known_shape)}
