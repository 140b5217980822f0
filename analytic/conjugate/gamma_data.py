"""Positive data that some function turns into gamma variables with an unknown rate.

In every row here, y = f(x) ~ Gamma(k, t) for a known k, and t ~ Gamma(shape, rate). So

    shape' = shape + Σ k        rate' = rate + Σ y
"""

from abc import abstractmethod
from typing import Any, ClassVar, Self

import numpy as np

from bayeszoo.analytic import laws
from bayeszoo.analytic.core.data import Data, positive_column
from bayeszoo.analytic.core.model import Conjugate
from bayeszoo.analytic.core.parameters import positive
from bayeszoo.analytic.core.pools import Pool
from bayeszoo.analytic.core.special import deviance, digamma_gap, gamma_remainder, poisson_log_ratio
from bayeszoo.analytic.core.statistics import Events
from bayeszoo.analytic.core.types import Array, Law, Real, Values
from bayeszoo.analytic.families.gamma import Gamma


class GammaPrior(Conjugate[Events]):
    """A row whose likelihood is proportional to t^events exp(-exposure t), with t ~ Gamma(shape, rate)."""

    shape: float
    rate: float
    _state = ("shape", "rate")
    # The shape at which the density of the unknown is constant.
    _flat_shape: ClassVar[float] = 1.0

    @classmethod
    def _limit(cls, flat: bool, **constants: float) -> Self:
        checked = {name: positive(name, value) for name, value in constants.items()}
        return cls._unchecked(None, shape=cls._flat_shape if flat else 0.0, rate=0.0, **checked)

    def _validate(self, shape: float, rate: float, **constants: float) -> None:
        values = {"shape": shape, "rate": rate, **constants}
        self._store(None, **{name: positive(name, value) for name, value in values.items()})

    def _family(self) -> Gamma:
        return Gamma(next(iter(self._dims)), self.shape, self.rate)

    def _t(self, values: Values) -> Real:
        """Return the rate of y, given the unknown."""
        family = self._family()
        return family.gamma_variable(values[family.name])

    def _update(self, s: Events) -> Self:
        return self._with(shape=self.shape + s.events, rate=self.rate + s.exposure)

    def _mle(self, s: Events) -> dict[str, Real]:
        return self._family().estimate(s.events, s.exposure)


class KnownShape(GammaPrior):
    """A row in which x or 1/x is Gamma(known_shape, t).

    That density is k/x times the chance of k Poisson events in the exposure y, a form that suits any k.
    """

    known_shape: float

    def __init__(self, shape: float, rate: float, *, known_shape: float) -> None:
        self._validate(shape, rate, known_shape=known_shape)

    @classmethod
    def _noninformative(cls, flat: bool, *, known_shape: float) -> Self:
        return cls._limit(flat, known_shape=known_shape)

    @abstractmethod
    def _transformed(self, x: Array) -> Array:
        """Return y from x, or x from y."""

    def _read(self, x: Any) -> Data:
        return positive_column(x)

    def _peak(self, data: Data) -> Real:
        """Return each row's log likelihood at its own best rate."""
        return -gamma_remainder(self.known_shape) - np.log(data["x"])

    def _statistic(self, data: Data, pool: Pool) -> Events:
        y = self._transformed(data["x"])
        events, exposure = self.known_shape * pool.count, pool.sum(y)

        def at_observed_rate() -> Real:
            with np.errstate(invalid="ignore"):
                return self._peak(data) - deviance(self.known_shape, y * pool.spread(events / exposure))

        return Events(pool.count, pool.log_base(at_observed_rate), events, exposure)

    def _log_evidence(self, s: Events) -> Real:
        return poisson_log_ratio(self.shape, self.rate, s.events, s.exposure)

    def _log_predictive(self, data: Data) -> Real:
        y = self._transformed(data["x"])
        return self._peak(data) + poisson_log_ratio(self.shape, self.rate, self.known_shape, y)

    def _log_likelihood(self, data: Data, values: Values) -> Real:
        return self._peak(data) - deviance(self.known_shape, self._t(values) * self._transformed(data["x"]))

    def _expected_log_likelihood(self, data: Data) -> Real:
        at_mean = self._log_likelihood(data, dict.fromkeys(self._dims, self.shape / self.rate))
        return at_mean - self.known_shape * digamma_gap(self.shape)

    def _simulate(self, data: Data, values: Values, rng: "np.random.Generator") -> dict[str, Array]:
        y = rng.gamma(self.known_shape, 1 / self._t(values) + np.zeros_like(data["x"]))
        return {"x": self._transformed(np.maximum(y, np.finfo(float).tiny))}


class GammaRate(KnownShape):
    """Gamma data with a known shape and an unknown rate.

        lam ~ Gamma(shape, rate)              x ~ Gamma(known_shape, rate lam)

        shape' = shape + n · known_shape      rate' = rate + Σ x

    >>> GammaRate(shape=2, rate=1, known_shape=3).update([1.5, 2.5])
    GammaRate(shape=8, rate=5, known_shape=3)
    """

    _dims = {"lam": ()}

    def predictive(self) -> Law:
        """Return the compound gamma distribution: x/rate is BetaPrime(known_shape, shape)."""
        self._require_proper("predictive")
        return laws.beta_prime(self.known_shape, self.shape, self.rate)

    def _transformed(self, x: Array) -> Array:
        return x


class InverseGammaScale(KnownShape):
    """Inverse gamma data with a known shape and an unknown scale.

        beta ~ Gamma(shape, rate)             x ~ InvGamma(known_shape, scale beta)

        shape' = shape + n · known_shape      rate' = rate + Σ 1/x

    >>> InverseGammaScale(shape=2, rate=1, known_shape=3).update([0.5, 2])
    InverseGammaScale(shape=8, rate=3.5, known_shape=3)
    """

    _dims = {"beta": ()}

    def predictive(self) -> Law:
        """Return the distribution in which x · rate is BetaPrime(shape, known_shape)."""
        self._require_proper("predictive")
        return laws.beta_prime(self.shape, self.known_shape, 1 / self.rate)

    def _transformed(self, x: Array) -> Array:
        return 1 / x
