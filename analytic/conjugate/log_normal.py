"""Positive data whose logarithms are normal."""

from dataclasses import replace
from typing import Any

import numpy as np

from bayeszoo.analytic import laws
from bayeszoo.analytic.conjugate.normal_gamma import UnknownMeanAndPrecision
from bayeszoo.analytic.core.data import Data, positive_column
from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.pools import Pool
from bayeszoo.analytic.core.statistics import Moments
from bayeszoo.analytic.core.types import Array, Law, Real, Values


class LogNormal(UnknownMeanAndPrecision):
    """An unknown mean and precision of y = log x. Densities and the evidence are those of x itself.

        tau ~ Gamma(shape, rate)      mu ~ N(loc, 1/(kappa tau))      log x ~ N(mu, 1/tau)

        kappa' = kappa + n            loc'  = (kappa loc + n ȳ) / kappa'
        shape' = shape + n/2          rate' = rate + Σ (y - ȳ)²/2 + kappa n (ȳ - loc)² / (2 kappa')

    >>> LogNormal(loc=0, kappa=1, shape=2, rate=2).update(np.exp([1, 2, 3]))
    LogNormal(loc=1.5, kappa=4, shape=3.5, rate=4.5)
    """

    def predictive(self) -> Law:
        """Return the distribution whose logarithm is Student's t. Its mean is infinite; use the median."""
        self._require_proper("predictive")
        return laws.log_student_t(*self._student())

    def _read(self, x: Any) -> Data:
        return positive_column(x)

    def _statistic(self, data: Data, pool: Pool) -> Moments:
        logs = np.log(data["x"])
        return Moments.of(pool, logs, lambda: -logs)

    def _summarised(self, **summaries: Any) -> Moments:
        raise InputError("LogNormal needs its data, x: the mean and sd of x do not determine those of log x")

    def _log_predictive(self, data: Data) -> Real:
        return super()._log_predictive(logs := _logarithms(data)) - logs["x"]

    def _log_likelihood(self, data: Data, values: Values) -> Real:
        return super()._log_likelihood(logs := _logarithms(data), values) - logs["x"]

    def _expected_log_likelihood(self, data: Data) -> Real:
        return super()._expected_log_likelihood(logs := _logarithms(data)) - logs["x"]

    def _simulate(self, data: Data, values: Values, rng: "np.random.Generator") -> dict[str, Array]:
        with np.errstate(over="ignore"):
            x = np.exp(super()._simulate(data, values, rng)["x"])
        return {"x": np.clip(x, np.finfo(float).tiny, np.finfo(float).max)}


def _logarithms(data: Data) -> Data:
    return replace(data, arrays={"x": np.log(data["x"])})
