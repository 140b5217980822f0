"""Uniform data with an unknown upper end."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from bayeszoo.analytic import laws
from bayeszoo.analytic.core.data import Data, single_column
from bayeszoo.analytic.core.model import Conjugate
from bayeszoo.analytic.core.numbers import require
from bayeszoo.analytic.core.parameters import positive, real, whole
from bayeszoo.analytic.core.pools import Pool
from bayeszoo.analytic.core.special import log_quotient
from bayeszoo.analytic.core.statistics import Statistic
from bayeszoo.analytic.core.types import Array, Law, Real, Values
from bayeszoo.analytic.families.pareto import Pareto


@dataclass(frozen=True)
class Largest(Statistic):
    """The largest of values that are 0 or more."""

    maximum: Real

    def __add__(self, other: Self) -> Self:
        maximum = np.maximum(self.maximum, other.maximum)
        return type(self)(self.count + other.count, self.log_base + other.log_base, maximum)


class ParetoUniform(Conjugate[Largest]):
    """Values spread evenly from 0 to an unknown limit.

        upper ~ Pareto(shape, minimum scale)        x ~ Uniform(0, upper)

        shape' = shape + n                          scale' = max(scale, max x)

    `update(n=5, maximum=60)` takes the number of values and the largest. Rows cannot be weighted, since
    the least weight would move the limit as far as the greatest.

    >>> ParetoUniform(shape=1, scale=10).update([19, 60, 42])
    ParetoUniform(shape=4, scale=60)
    """

    shape: float
    scale: float
    _dims = {"upper": ()}
    weighted_rows = False

    def __init__(self, shape: float, scale: float) -> None:
        self._store(shape=positive("shape", shape), scale=positive("scale", scale))

    @classmethod
    def _noninformative(cls, flat: bool) -> Self:
        return cls._unchecked(shape=-1.0 if flat else 0.0, scale=0.0)

    def predictive(self) -> Law:
        """Return the distribution that is level up to `scale`, and has a Pareto tail beyond it."""
        self._require_proper("predictive")
        return laws.pareto_uniform(self.shape, self.scale)

    def _family(self) -> Pareto:
        return Pareto("upper", self.shape, self.scale)

    def _read(self, x: Any) -> Data:
        data = single_column(x)
        require("x", data["x"] >= 0, data["x"], "a number, 0 or more")
        return data

    def _statistic(self, data: Data, pool: Pool) -> Largest:
        return Largest(pool.count, pool.log_base(None), pool.maximum(data["x"]))

    def _summarised(self, *, n: int, maximum: float) -> Largest:
        largest = np.float64(real("maximum", maximum))
        require("maximum", largest >= 0, largest, "a number, 0 or more")
        return Largest(np.float64(whole("n", n)), 0.0, largest)

    def _update(self, s: Largest) -> Self:
        return self._with(shape=self.shape + s.count, scale=np.maximum(self.scale, s.maximum))

    def _log_evidence(self, s: Largest) -> Real:
        limit = np.maximum(self.scale, s.maximum)
        log_chance_above = -self.shape * log_quotient(limit, self.scale)
        return log_chance_above - np.log1p(s.count / self.shape) - s.count * np.log(limit)

    def _log_predictive(self, data: Data) -> Real:
        return self._log_evidence(Largest(1.0, 0.0, data["x"]))

    def _log_likelihood(self, data: Data, values: Values) -> Real:
        possible = (data["x"] <= values["upper"]) & (values["upper"] > 0)
        return -np.log(np.where(possible, values["upper"], np.inf))

    def _simulate(self, data: Data, values: Values, rng: "np.random.Generator") -> dict[str, Array]:
        return {"x": rng.uniform(0, values["upper"] + np.zeros_like(data["x"]))}

    def _mle(self, s: Largest) -> dict[str, Real]:
        return {"upper": np.where(s.maximum > 0, s.maximum, np.nan)}
