"""Unknown shape parameters. These priors are conjugate, but their normalisers need quadrature.

Each prior is the normalised likelihood of `count` pseudo-observations with the given sums, so an update adds
the data's own. `flat()` is no pseudo-observations at all.
"""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import scipy

from bayeszoo.analytic.core.data import Data, positive_column, single_column
from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.model import Conjugate
from bayeszoo.analytic.core.numbers import require
from bayeszoo.analytic.core.parameters import positive, real
from bayeszoo.analytic.core.pools import Pool
from bayeszoo.analytic.core.special import (
    dirichlet_log_density,
    gamma_log_density,
    log_quotient,
    share,
    weighted_mean,
)
from bayeszoo.analytic.core.statistics import Statistic, Sums
from bayeszoo.analytic.core.types import Array, Law, Real, Values
from bayeszoo.analytic.families.dirichlet import pair
from bayeszoo.analytic.families.kernel import Kernel
from bayeszoo.analytic.families.shapes import BetaKernel, ShapeKernel, ShapeRateKernel
from bayeszoo.analytic.numerical.links import FRACTION, POSITIVE


class PseudoObserved[S: Statistic](Conjugate[S]):
    """A row whose prior is a `Kernel`."""

    count: float

    @abstractmethod
    def _family(self) -> Kernel: ...

    @abstractmethod
    def _kernel_of(self, s: S) -> Kernel:
        """Return the kernel of the data alone."""

    @abstractmethod
    def _position(self, x: Array) -> tuple[Real, Real]:
        """Return the kernel's z, and log dz/dx."""

    @classmethod
    def _without_observations(cls, flat: bool, **constants: float) -> Self:
        if not flat:
            raise InputError(
                f"Jeffreys' prior is not in the family of {cls.__name__}; use flat(), or give one"
            )
        return cls._unchecked(None, **dict.fromkeys(cls._state_names(), 0.0), **constants)

    def predictive(self) -> Law:
        """Return the distribution of one new observation, computed by quadrature."""
        self._require_proper("predictive")
        return self._family().predictive()

    def _require_in_range(self) -> None:
        """Refuse a prior that is proper on paper, but whose unknowns would overflow."""
        if not all(np.all(x < 1e150) for x in self._family().anchor):
            raise InputError(
                f"{self!r} puts its unknowns above 1e150; expected a count more in line with its sums"
            )

    def _log_evidence(self, s: S) -> Real:
        with np.errstate(all="ignore"):
            evidence = self._family().log_ratio(self._update(s)._family(), self._kernel_of(s).log_kernel)
        return np.where(s.count > 0, evidence, 0.0)

    def _log_predictive(self, data: Data) -> Real:
        if not self._batch:
            return self._log_predictive_alone(data["x"])
        z, log_slope = self._position(data["x"])
        return self._family().log_predictive(z) + log_slope

    def _log_predictive_alone(self, x: Array) -> Real:
        return self._family().curve(None).logpdf(x, once=True)

    def _mle(self, s: S) -> dict[str, Real]:
        kernel = self._kernel_of(s)
        return {name: np.where(kernel.proper(), x, np.nan) for name, x in kernel.mode().items()}


class GammaShape(PseudoObserved[Sums]):
    """Gamma data with an unknown shape and a known rate.

        p(shape) ∝ (rate^shape / Γ(shape))^count · exp(shape · sum_log)        x ~ Gamma(shape, rate)

        count' = count + n        sum_log' = sum_log + Σ log x

    >>> GammaShape(count=1, sum_log=0, rate=2).update([1, 2, 4])
    GammaShape(count=4, sum_log=2.07944, rate=2)
    """

    sum_log: float
    rate: float
    _dims = {"shape": ()}

    def __init__(self, count: float, sum_log: float, *, rate: float) -> None:
        self._store(
            count=positive("count", count), sum_log=real("sum_log", sum_log), rate=positive("rate", rate)
        )
        self._require_in_range()

    @classmethod
    def _noninformative(cls, flat: bool, *, rate: float) -> Self:
        return cls._without_observations(flat, rate=positive("rate", rate))

    def _family(self) -> ShapeKernel:
        return ShapeKernel.of(self.count, self.sum_log, self.rate)

    def _kernel_of(self, s: Sums) -> ShapeKernel:
        return ShapeKernel.of(s.count, s.total, self.rate)

    def _position(self, x: Array) -> tuple[Real, Real]:
        return np.log(x) + np.log(self.rate), -np.log(x)

    def _read(self, x: Any) -> Data:
        return positive_column(x)

    def _statistic(self, data: Data, pool: Pool) -> Sums:
        logs = np.log(data["x"])
        return Sums.of(pool, logs, lambda: -logs - self.rate * data["x"])

    def _update(self, s: Sums) -> Self:
        return self._with(count=self.count + s.count, sum_log=self.sum_log + s.total)

    def _log_likelihood(self, data: Data, values: Values) -> Real:
        return gamma_log_density(data["x"], values["shape"], self.rate)

    def _simulate(self, data: Data, values: Values, rng: "np.random.Generator") -> dict[str, Array]:
        return {"x": POSITIVE.inside(rng.gamma(values["shape"] + np.zeros_like(data["x"]), 1 / self.rate))}


def _log_gap(x: Real, mean: Real) -> Real:
    """Return x/mean - 1 - log(x/mean), or 0 for the mean of nothing."""
    present = (x > 0) & (mean > 0)
    x, mean = np.where(present, x, 1.0), np.where(present, mean, 1.0)
    return (x - mean) / mean - log_quotient(x, mean)


@dataclass(frozen=True)
class LogSpread(Statistic):
    """A mean, and gap = Σ log(mean/x). It is to Σ log x what the scatter is to a raw sum of squares."""

    mean: Real
    gap: Real

    def __add__(self, other: Self) -> Self:
        mean = weighted_mean(self.mean, self.count, other.mean, other.count)
        between = self.count * _log_gap(self.mean, mean) + other.count * _log_gap(other.mean, mean)
        count, log_base = self.count + other.count, self.log_base + other.log_base
        return type(self)(count, log_base, mean, self.gap + other.gap + between)


class GammaShapeRate(PseudoObserved[LogSpread]):
    """Gamma data with an unknown shape and rate.

        p(shape, rate) ∝ (rate^shape / Γ(shape))^count · exp(shape · sum_log - rate · total)
        x ~ Gamma(shape, rate)

        count' = count + n        total' = total + Σ x        sum_log' = sum_log + Σ log x

    The pseudo-observations must vary: their geometric mean must lie below total/count.

    >>> GammaShapeRate.flat().update([1, 2, 4])
    GammaShapeRate(count=3, total=7, sum_log=2.07944)
    """

    total: float
    sum_log: float
    _gap: float
    # For data that vary little, the two sums agree in most of their digits. `_gap` keeps their difference.
    _state = ("count", "total", "sum_log", "_gap")
    _dims = {"shape": (), "rate": ()}

    def __init__(self, count: float, total: float, sum_log: float) -> None:
        count, total, sum_log = positive("count", count), positive("total", total), real("sum_log", sum_log)
        limit = count * log_quotient(total, count)
        self._store(count=count, total=total, sum_log=sum_log, _gap=limit - sum_log)
        expected = f"a number below count · log(total/count) = {limit:.6g}, or the normaliser is infinite"
        require("sum_log", self._family().proper(), sum_log, expected)
        self._require_in_range()

    @classmethod
    def _noninformative(cls, flat: bool) -> Self:
        return cls._without_observations(flat)

    def _own(self) -> LogSpread:
        return LogSpread(self.count, 0.0, share(self.total, self.count), self._gap)

    def _family(self) -> ShapeRateKernel:
        return self._kernel_of(self._own())

    def _kernel_of(self, s: LogSpread) -> ShapeRateKernel:
        return ShapeRateKernel.of(s.count, s.mean, s.gap)

    def _position(self, x: Array) -> tuple[Real, Real]:
        return log_quotient(x, self.total / self.count), -np.log(x)

    def _read(self, x: Any) -> Data:
        return positive_column(x)

    def _statistic(self, data: Data, pool: Pool) -> LogSpread:
        x = data["x"]
        mean = share(pool.sum(x), pool.count)
        mean = mean + share(pool.sum(x - pool.spread(mean)), pool.count)
        gap = pool.sum(_log_gap(x, pool.spread(mean)))
        return LogSpread(pool.count, pool.log_base(lambda: -np.log(x)), mean, gap)

    def _update(self, s: LogSpread) -> Self:
        return self._with(
            count=self.count + s.count,
            total=self.total + s.count * s.mean,
            sum_log=self.sum_log + scipy.special.xlogy(s.count, s.mean) - s.gap,
            _gap=(self._own() + s).gap,
        )

    def _log_likelihood(self, data: Data, values: Values) -> Real:
        return gamma_log_density(data["x"], values["shape"], values["rate"])

    def _simulate(self, data: Data, values: Values, rng: "np.random.Generator") -> dict[str, Array]:
        shape = values["shape"] + np.zeros_like(data["x"])
        return {"x": POSITIVE.inside(rng.gamma(shape, 1 / values["rate"]))}


class BetaShapes(PseudoObserved[Sums]):
    """Proportions from a beta distribution with both shapes unknown.

        p(a, b) ∝ exp(a · sum_log + b · sum_log1m) / B(a, b)^count        x ~ Beta(a, b)

        count' = count + n        sum_log' = sum_log + Σ log x        sum_log1m' = sum_log1m + Σ log(1 - x)

    The pseudo-observations must vary: exp(sum_log/count) + exp(sum_log1m/count) must be below 1.

    >>> BetaShapes.flat().update([0.2, 0.5])
    BetaShapes(count=2, sum_log=-2.30259, sum_log1m=-0.916291)
    """

    sum_log: float
    sum_log1m: float
    _dims = {"a": (), "b": ()}

    def __init__(self, count: float, sum_log: float, sum_log1m: float) -> None:
        sum_log, sum_log1m = real("sum_log", sum_log), real("sum_log1m", sum_log1m)
        self._store(count=positive("count", count), sum_log=sum_log, sum_log1m=sum_log1m)
        if not self._family().proper():
            raise InputError(
                f"sum_log is {sum_log:.15g} and sum_log1m is {sum_log1m:.15g}; expected "
                "exp(sum_log/count) + exp(sum_log1m/count) below 1, or the normaliser is infinite"
            )
        self._require_in_range()

    @classmethod
    def _noninformative(cls, flat: bool) -> Self:
        return cls._without_observations(flat)

    def _family(self) -> BetaKernel:
        return BetaKernel.of(self.count, self.sum_log, self.sum_log1m)

    def _kernel_of(self, s: Sums) -> BetaKernel:
        return BetaKernel.of(s.count, s.total[..., 0], s.total[..., 1])

    def _position(self, x: Array) -> tuple[Real, Real]:
        return FRACTION.to_line(x), -np.log(x) - np.log1p(-x)

    def _read(self, x: Any) -> Data:
        data = single_column(x)
        require("x", (data["x"] > 0) & (data["x"] < 1), data["x"], "a number strictly between 0 and 1")
        return data

    def _statistic(self, data: Data, pool: Pool) -> Sums:
        logs, logs1m = np.log(data["x"]), np.log1p(-data["x"])
        return Sums(pool.count, pool.log_base(lambda: -logs - logs1m), pair(pool.sum(logs), pool.sum(logs1m)))

    def _update(self, s: Sums) -> Self:
        return self._with(
            count=self.count + s.count,
            sum_log=self.sum_log + s.total[..., 0],
            sum_log1m=self.sum_log1m + s.total[..., 1],
        )

    def _log_likelihood(self, data: Data, values: Values) -> Real:
        return dirichlet_log_density(pair(data["x"], 1 - data["x"]), pair(values["a"], values["b"]))

    def _simulate(self, data: Data, values: Values, rng: "np.random.Generator") -> dict[str, Array]:
        return {"x": FRACTION.inside(rng.beta(values["a"] + np.zeros_like(data["x"]), values["b"]))}
