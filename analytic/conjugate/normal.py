"""Normal data in one dimension, with an unknown mean or an unknown spread.

Below, n is the number of observations and x̄ their mean. Each row here also takes a
published summary, `update(n=9, mean=1.8, sd=0.13)`, where sd has the usual n - 1 in its denominator.
"""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from bayeszoo.analytic import laws
from bayeszoo.analytic.core import parameters
from bayeszoo.analytic.core.data import Data, single_column
from bayeszoo.analytic.core.model import Conjugate
from bayeszoo.analytic.core.numbers import Names, as_array, require
from bayeszoo.analytic.core.parameters import positive, real
from bayeszoo.analytic.core.pools import Pool
from bayeszoo.analytic.core.special import (
    LOG_2PI,
    digamma_gap,
    gamma_log_ratio,
    normal_log_density,
    student_log_density,
    weighted_mean,
)
from bayeszoo.analytic.core.statistics import Moments
from bayeszoo.analytic.core.streams import is_stream
from bayeszoo.analytic.core.types import Array, Law, Real, Values
from bayeszoo.analytic.families.gamma import Gamma, InverseGamma
from bayeszoo.analytic.families.normal import Normal


class NormalData(Conjugate[Moments]):
    """A row whose observation is one normal number."""

    @abstractmethod
    def _mean_and_sd(self, values: Values) -> tuple[Real, Real]:
        """Return the mean and standard deviation of an observation, given the unknowns."""

    def _read(self, x: Any) -> Data:
        return single_column(x)

    def _gather(
        self, data: tuple[Any, ...], known: Mapping[str, Any], *, scored: bool
    ) -> tuple[Moments | None, Mapping[str, Names]]:
        # Any value that is not finite spoils the moments. So finite moments vouch for a column of floats,
        # which saves a pass over memory; otherwise the usual route finds the bad row.
        is_lone = len(data) == 1 and not known and not is_stream(data, known)
        if is_lone and type(self)._read is NormalData._read and hasattr(data[0], "dtype"):
            x, names = as_array("x", data[0])
            if x.dtype == np.float64 and x.ndim == 1 and len(x):
                rows = Data.of({"column": names}, x=x)
                if np.isfinite((moments := self._pooled(rows, scored=scored)).scatter):
                    return moments, rows.labels
        return super()._gather(data, known, scored=scored)

    def _statistic(self, data: Data, pool: Pool) -> Moments:
        return Moments.of(pool, data["x"])

    def _summarised(self, *, n: int, mean: float, sd: float) -> Moments:
        count, spread = np.float64(parameters.whole("n", n)), np.float64(real("sd", sd))
        require("sd", spread >= 0, spread, "a number, 0 or more")
        return Moments(count, 0.0, np.float64(real("mean", mean)), (count - 1) * spread**2)

    def _log_likelihood(self, data: Data, values: Values) -> Real:
        return normal_log_density(data["x"], *self._mean_and_sd(values))

    def _simulate(self, data: Data, values: Values, rng: "np.random.Generator") -> dict[str, Array]:
        mean, sd = self._mean_and_sd(values)
        return {"x": rng.normal(mean + np.zeros_like(data["x"]), sd)}


class NormalMean(NormalData):
    """An unknown mean, with known noise.

        mu ~ N(loc, scale²)        x ~ N(mu, sigma²)

        1/scale'² = 1/scale² + n/sigma²
        loc'      = scale'² (loc/scale² + n x̄/sigma²)

    >>> NormalMean(loc=0, scale=1, sigma=1).update([1, 2, 3])
    NormalMean(loc=1.5, scale=0.5, sigma=1)
    """

    loc: float
    scale: float
    sigma: float
    _dims = {"mu": ()}

    def __init__(self, loc: float, scale: float, *, sigma: float) -> None:
        self._store(loc=real("loc", loc), scale=positive("scale", scale), sigma=positive("sigma", sigma))

    @classmethod
    def _noninformative(cls, flat: bool, *, sigma: float) -> Self:
        return cls._unchecked(loc=0.0, scale=np.inf, sigma=positive("sigma", sigma))

    def predictive(self) -> Law:
        """Return N(loc, scale² + sigma²)."""
        self._require_proper("predictive")
        return laws.normal(self.loc, np.hypot(self.scale, self.sigma))

    def _family(self) -> Normal:
        return Normal("mu", self.loc, self.scale)

    def _mean_and_sd(self, values: Values) -> tuple[Real, Real]:
        return values["mu"], self.sigma

    def _update(self, s: Moments) -> Self:
        kappa = (self.sigma / self.scale) ** 2  # how many observations the prior is worth
        with np.errstate(divide="ignore"):
            scale = self.sigma / np.sqrt(kappa + s.count)
        return self._with(loc=weighted_mean(self.loc, kappa, s.mean, s.count), scale=scale)

    def _log_evidence(self, s: Moments) -> Real:
        gain = s.count * (self.scale / self.sigma) ** 2
        misfit = (s.scatter + s.count / (1 + gain) * (s.mean - self.loc) ** 2) / self.sigma**2
        return -(misfit + np.log1p(gain) + s.count * LOG_2PI) / 2 - s.count * np.log(self.sigma)

    def _log_predictive(self, data: Data) -> Real:
        return normal_log_density(data["x"], self.loc, np.hypot(self.scale, self.sigma))

    def _expected_log_likelihood(self, data: Data) -> Real:
        return normal_log_density(data["x"], self.loc, self.sigma) - (self.scale / self.sigma) ** 2 / 2

    def _mle(self, s: Moments) -> dict[str, Real]:
        return {"mu": s.mean}


class UnknownSpread(NormalData):
    """A row with a known mean whose precision is Gamma(shape, rate)."""

    shape: float
    rate: float
    mu: float
    _state = ("shape", "rate")

    @abstractmethod
    def _family(self) -> Gamma: ...

    def predictive(self) -> Law:
        """Return Student's t with 2·shape degrees of freedom, centred on mu."""
        self._require_proper("predictive")
        return laws.student_t(*self._student())

    def _student(self) -> tuple[Real, Real, Real]:
        return 2 * self.shape, self.mu, np.sqrt(self.rate / self.shape)

    def _mean_and_sd(self, values: Values) -> tuple[Real, Real]:
        noise = self._family()
        return self.mu, noise.gamma_variable(values[noise.name]) ** -0.5

    # The moments are those of x - mu, whose mean keeps the digits that x̄ would lose at a large offset.
    def _statistic(self, data: Data, pool: Pool) -> Moments:
        return Moments.of(pool, data["x"] - self.mu)

    def _summarised(self, *, n: int, mean: float, sd: float) -> Moments:
        return super()._summarised(n=n, mean=real("mean", mean) - self.mu, sd=sd)

    def _squares(self, s: Moments) -> Real:
        return s.scatter + s.count * s.mean**2

    def _update(self, s: Moments) -> Self:
        return self._with(shape=self.shape + s.count / 2, rate=self.rate + self._squares(s) / 2)

    def _log_evidence(self, s: Moments) -> Real:
        return (
            gamma_log_ratio(self.shape, self.rate, s.count / 2, self._squares(s) / 2) - s.count * LOG_2PI / 2
        )

    def _log_predictive(self, data: Data) -> Real:
        return student_log_density(data["x"], *self._student())

    def _expected_log_likelihood(self, data: Data) -> Real:
        return normal_log_density(data["x"], *self._student()[1:]) - digamma_gap(self.shape) / 2

    def _mle(self, s: Moments) -> dict[str, Real]:
        return self._family().estimate(s.count, self._squares(s))


class NormalPrecision(UnknownSpread):
    """An unknown precision, with a known mean.

        tau ~ Gamma(shape, rate)        x ~ N(mu, 1/tau)

        shape' = shape + n/2            rate' = rate + Σ (x - mu)² / 2

    >>> NormalPrecision(shape=2, rate=1, mu=0).update([1, -3])
    NormalPrecision(shape=3, rate=6, mu=0)
    """

    _dims = {"tau": ()}

    def __init__(self, shape: float, rate: float, *, mu: float) -> None:
        self._store(shape=positive("shape", shape), rate=positive("rate", rate), mu=real("mu", mu))

    @classmethod
    def _noninformative(cls, flat: bool, *, mu: float) -> Self:
        return cls._unchecked(shape=1.0 if flat else 0.0, rate=0.0, mu=real("mu", mu))

    def _family(self) -> Gamma:
        return Gamma("tau", self.shape, self.rate)


class NormalVariance(UnknownSpread):
    """An unknown variance, with a known mean.

        variance ~ InvGamma(shape, scale)        x ~ N(mu, variance)

        shape' = shape + n/2                     scale' = scale + Σ (x - mu)² / 2

    >>> NormalVariance(shape=2, scale=1, mu=0).update([1, -3])
    NormalVariance(shape=3, scale=6, mu=0)
    """

    _dims = {"variance": ()}

    def __init__(self, shape: float, scale: float, *, mu: float) -> None:
        self._store(shape=positive("shape", shape), rate=positive("scale", scale), mu=real("mu", mu))

    @classmethod
    def _noninformative(cls, flat: bool, *, mu: float) -> Self:
        return cls._unchecked(shape=-1.0 if flat else 0.0, rate=0.0, mu=real("mu", mu))

    @property
    def scale(self) -> float:
        """The scale of the variance, which is the rate of the precision."""
        return self.rate

    def _family(self) -> Gamma:
        return InverseGamma("variance", self.shape, self.rate)
