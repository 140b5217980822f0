"""Counts of events."""

from typing import Any, Self

import numpy as np

from bayeszoo.analytic import laws
from bayeszoo.analytic.core import parameters
from bayeszoo.analytic.core.data import Data, column, per_row
from bayeszoo.analytic.core.model import Conjugate
from bayeszoo.analytic.core.numbers import as_numbers, require, require_counts
from bayeszoo.analytic.core.pools import Pool
from bayeszoo.analytic.core.special import deviance, digamma_gap, factorial_remainder, poisson_log_ratio
from bayeszoo.analytic.core.statistics import Events
from bayeszoo.analytic.core.types import Array, Law, Real, Values
from bayeszoo.analytic.families.gamma import Gamma


class GammaPoisson(Conjugate[Events]):
    """Counts of events that occur at an unknown rate.

        lam ~ Gamma(shape, rate)        x ~ Poisson(lam · exposure)

        shape' = shape + Σ x            rate' = rate + Σ exposure

    >>> GammaPoisson(shape=2, rate=1).update([3, 0, 4], exposure=[2, 1, 2])
    GammaPoisson(shape=9, rate=6)
    """

    shape: float
    rate: float
    _dims = {"lam": ()}

    def __init__(self, shape: float, rate: float) -> None:
        self._store(shape=parameters.positive("shape", shape), rate=parameters.positive("rate", rate))

    @classmethod
    def _noninformative(cls, flat: bool) -> Self:
        return cls._unchecked(shape=1.0 if flat else 0.5, rate=0.0)

    def predictive(self, exposure: Any = 1.0) -> Law:
        """Return the negative binomial distribution of the count in each new exposure."""
        self._require_proper("predictive")
        sizes = as_numbers("exposure", exposure).values
        require("exposure", sizes > 0, sizes, "a number above 0")
        return laws.gamma_poisson(self.shape, self.rate / sizes)

    def _family(self) -> Gamma:
        return Gamma("lam", self.shape, self.rate)

    def _read(self, x: Any, *, exposure: Any = 1.0) -> Data:
        events, names = column("x", x)
        exposure = per_row("exposure", exposure, len(events))
        require_counts("x", events)
        require("exposure", exposure > 0, exposure, "a number above 0")
        return Data.of({"column": names}, x=events, exposure=exposure)

    def _statistic(self, data: Data, pool: Pool) -> Events:
        return Events.of(pool, data["x"], data["exposure"])

    def _summarised(self, *, events: int, exposure: float) -> Events:
        return self._pooled(self._read(events, exposure=exposure))

    def _update(self, s: Events) -> Self:
        return self._with(shape=self.shape + s.events, rate=self.rate + s.exposure)

    def _log_evidence(self, s: Events) -> Real:
        return poisson_log_ratio(self.shape, self.rate, s.events, s.exposure)

    def _log_predictive(self, data: Data) -> Real:
        return poisson_log_ratio(self.shape, self.rate, data["x"], data["exposure"]) - factorial_remainder(
            data["x"]
        )

    def _log_likelihood(self, data: Data, values: Values) -> Real:
        return -deviance(data["x"], values["lam"] * data["exposure"]) - factorial_remainder(data["x"])

    def _expected_log_likelihood(self, data: Data) -> Real:
        return self._log_likelihood(data, {"lam": self.shape / self.rate}) - data["x"] * digamma_gap(
            self.shape
        )

    def _simulate(self, data: Data, values: Values, rng: "np.random.Generator") -> dict[str, Array]:
        return {"x": rng.poisson(values["lam"] * data["exposure"]).astype(float)}

    def _mle(self, s: Events) -> dict[str, Real]:
        return {"lam": s.events / s.exposure}
