"""Normal data in one dimension whose mean and spread are both unknown."""

from abc import abstractmethod
from typing import Self

import numpy as np

from bayeszoo.analytic import laws
from bayeszoo.analytic.conjugate.normal import NormalData
from bayeszoo.analytic.core.data import Data
from bayeszoo.analytic.core.linalg import lift
from bayeszoo.analytic.core.parameters import positive, real
from bayeszoo.analytic.core.special import (
    LOG_2PI,
    digamma_gap,
    gamma_log_ratio,
    normal_log_density,
    share,
    student_log_density,
    weighted_mean,
)
from bayeszoo.analytic.core.statistics import Moments
from bayeszoo.analytic.core.types import Law, Real, Values
from bayeszoo.analytic.families.gamma import Gamma, InverseGamma
from bayeszoo.analytic.families.normal_noise import NormalGivenNoise


class UnknownMeanAndSpread(NormalData):
    """A row whose precision is Gamma(shape, rate), and whose mean is worth kappa observations at loc."""

    loc: float
    kappa: float
    shape: float
    rate: float
    _state = ("loc", "kappa", "shape", "rate")

    @abstractmethod
    def _noise(self) -> Gamma: ...

    def predictive(self) -> Law:
        """Return Student's t with 2·shape degrees of freedom, centred on loc."""
        self._require_proper("predictive")
        return laws.student_t(*self._student())

    def _student(self) -> tuple[Real, Real, Real]:
        return 2 * self.shape, self.loc, np.sqrt(self.rate / self.shape * (1 + 1 / self.kappa))

    def _family(self) -> NormalGivenNoise:
        return NormalGivenNoise("mu", "scalar", self.loc, lift(np.sqrt(self.kappa), 2), self._noise())

    def _mean_and_sd(self, values: Values) -> tuple[Real, Real]:
        noise = self._noise()
        return values["mu"], noise.gamma_variable(values[noise.name]) ** -0.5

    def _squares(self, s: Moments) -> Real:
        """Return the scatter of the data, plus that between their mean and the prior's."""
        return s.scatter + share(self.kappa * s.count, self.kappa + s.count) * (s.mean - self.loc) ** 2

    def _update(self, s: Moments) -> Self:
        return self._with(
            loc=weighted_mean(self.loc, self.kappa, s.mean, s.count),
            kappa=self.kappa + s.count,
            shape=self.shape + s.count / 2,
            rate=self.rate + self._squares(s) / 2,
        )

    def _log_evidence(self, s: Moments) -> Real:
        of_precision = gamma_log_ratio(self.shape, self.rate, s.count / 2, self._squares(s) / 2)
        return of_precision - (np.log1p(s.count / self.kappa) + s.count * LOG_2PI) / 2

    def _log_predictive(self, data: Data) -> Real:
        return student_log_density(data["x"], *self._student())

    def _expected_log_likelihood(self, data: Data) -> Real:
        at_means = normal_log_density(data["x"], self.loc, np.sqrt(self.rate / self.shape))
        return at_means - (digamma_gap(self.shape) + 1 / self.kappa) / 2

    def _mle(self, s: Moments) -> dict[str, Real]:
        return {"mu": s.mean, **self._noise().estimate(s.count, s.scatter)}


class UnknownMeanAndPrecision(UnknownMeanAndSpread):
    """A row whose unknowns are mu and the precision tau."""

    _dims = {"mu": (), "tau": ()}

    def __init__(self, loc: float, kappa: float, shape: float, rate: float) -> None:
        self._store(
            loc=real("loc", loc),
            kappa=positive("kappa", kappa),
            shape=positive("shape", shape),
            rate=positive("rate", rate),
        )

    @classmethod
    def _noninformative(cls, flat: bool) -> Self:
        # The density keeps the factor sqrt(tau) of mu's normal, which these shapes allow for.
        return cls._unchecked(loc=0.0, kappa=0.0, shape=0.5 if flat else -0.5, rate=0.0)

    def _noise(self) -> Gamma:
        return Gamma("tau", self.shape, self.rate)


class NormalGamma(UnknownMeanAndPrecision):
    """An unknown mean and precision.

        tau ~ Gamma(shape, rate)      mu ~ N(loc, 1/(kappa tau))      x ~ N(mu, 1/tau)

        kappa' = kappa + n            loc'  = (kappa loc + n x̄) / kappa'
        shape' = shape + n/2          rate' = rate + Σ (x - x̄)²/2 + kappa n (x̄ - loc)² / (2 kappa')

    `update(n=9, mean=1.8, sd=0.13)` takes a published summary, whose sd has the denominator n - 1.

    >>> NormalGamma(loc=0, kappa=1, shape=2, rate=2).update([1, 2, 3])
    NormalGamma(loc=1.5, kappa=4, shape=3.5, rate=4.5)
    """


class NormalInverseGamma(UnknownMeanAndSpread):
    """An unknown mean and variance.

        variance ~ InvGamma(shape, scale)      mu ~ N(loc, variance/kappa)      x ~ N(mu, variance)

        kappa' = kappa + n          loc'   = (kappa loc + n x̄) / kappa'
        shape' = shape + n/2        scale' = scale + Σ (x - x̄)²/2 + kappa n (x̄ - loc)² / (2 kappa')

    >>> NormalInverseGamma(loc=0, kappa=1, shape=2, scale=2).update(n=3, mean=2, sd=1)
    NormalInverseGamma(loc=1.5, kappa=4, shape=3.5, scale=4.5)
    """

    _dims = {"mu": (), "variance": ()}

    def __init__(self, loc: float, kappa: float, shape: float, scale: float) -> None:
        self._store(
            loc=real("loc", loc),
            kappa=positive("kappa", kappa),
            shape=positive("shape", shape),
            rate=positive("scale", scale),
        )

    @classmethod
    def _noninformative(cls, flat: bool) -> Self:
        return cls._unchecked(loc=0.0, kappa=0.0, shape=-1.5 if flat else -0.5, rate=0.0)

    @property
    def scale(self) -> float:
        """The scale of the variance, which is the rate of the precision."""
        return self.rate

    def _noise(self) -> Gamma:
        return InverseGamma("variance", self.shape, self.rate)
