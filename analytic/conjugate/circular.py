"""Directions, in radians. Any turn is accepted, and angles are returned in (-π, π]."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np

from bayeszoo.analytic import laws
from bayeszoo.analytic.conjugate.shapes import PseudoObserved
from bayeszoo.analytic.core.angles import (
    log_peak,
    shortfall,
    versine,
    von_mises_log_density,
    von_mises_predictive_log_density,
    wrap,
)
from bayeszoo.analytic.core.data import Data, single_column
from bayeszoo.analytic.core.model import Conjugate
from bayeszoo.analytic.core.numbers import require
from bayeszoo.analytic.core.parameters import positive, real
from bayeszoo.analytic.core.pools import Pool
from bayeszoo.analytic.core.special import LOG_2PI
from bayeszoo.analytic.core.statistics import Statistic, Sums
from bayeszoo.analytic.core.types import Array, Law, Real, Values
from bayeszoo.analytic.families.dirichlet import pair
from bayeszoo.analytic.families.shapes import ConcentrationKernel
from bayeszoo.analytic.families.von_mises import VonMises


@dataclass(frozen=True)
class Resultant(Statistic):
    """The sum (x, y) of unit vectors, and `spread`, their count less its length, for the evidence."""

    x: Real
    y: Real
    spread: Real

    @property
    def length(self) -> Real:
        """The length of the sum."""
        return np.hypot(self.x, self.y)

    @property
    def direction(self) -> Real:
        """The angle of the sum."""
        return np.arctan2(self.y, self.x)

    def __add__(self, other: Self) -> Self:
        total = self.map(np.add, other)
        between = shortfall(self.length, other.length, self.direction - other.direction)
        return type(self)(total.count, total.log_base, total.x, total.y, total.spread + between)


class VonMisesMean(Conjugate[Resultant]):
    """An unknown mean direction, with a known concentration.

        mu ~ VonMises(loc, kappa)        x ~ VonMises(mu, concentration)

        kappa' exp(i loc') = kappa exp(i loc) + concentration Σ exp(i x)

    kappa = 0 is the uniform prior. An interval that crosses π has its lower end above its upper end.

    >>> VonMisesMean(loc=0, kappa=3, concentration=4).update([np.pi / 2])
    VonMisesMean(loc=0.927295, kappa=5, concentration=4)
    """

    loc: float
    kappa: float
    concentration: float
    _dims = {"mu": ()}

    def __init__(self, loc: float, kappa: float, *, concentration: float) -> None:
        kappa = real("kappa", kappa)
        require("kappa", kappa >= 0, kappa, "a number, 0 or more")
        self._store(
            loc=wrap(real("loc", loc)), kappa=kappa, concentration=positive("concentration", concentration)
        )

    @classmethod
    def _noninformative(cls, flat: bool, *, concentration: float) -> Self:
        return cls(0, 0, concentration=concentration)

    def predictive(self) -> Law:
        """Return the distribution of a new angle, which is the sum of two von Mises angles."""
        return self._family().blurred(self.concentration)

    def _family(self) -> VonMises:
        return VonMises("mu", self.loc, self.kappa)

    def _read(self, x: Any) -> Data:
        return single_column(x)

    def _statistic(self, data: Data, pool: Pool) -> Resultant:
        x, y = pool.sum(np.cos(data["x"])), pool.sum(np.sin(data["x"]))
        spread = pool.sum(versine(data["x"] - pool.spread(np.arctan2(y, x)))) if pool.scored else 0 * x
        return Resultant(pool.count, pool.log_base(None), x, y, spread)

    def _update(self, s: Resultant) -> Self:
        x = self.kappa * np.cos(self.loc) + self.concentration * s.x
        y = self.kappa * np.sin(self.loc) + self.concentration * s.y
        return self._with(loc=wrap(np.arctan2(y, x)), kappa=np.hypot(x, y))

    def _log_evidence(self, s: Resultant) -> Real:
        pull = self.concentration * s.length
        conflict = shortfall(self.kappa, pull, s.direction - self.loc)
        peaks = (
            s.count * log_peak(self.concentration) + log_peak(self.kappa) - log_peak(self._update(s).kappa)
        )
        return peaks - conflict - self.concentration * s.spread

    def _log_predictive(self, data: Data) -> Real:
        return von_mises_predictive_log_density(data["x"] - self.loc, self.kappa, self.concentration)

    def _log_likelihood(self, data: Data, values: Values) -> Real:
        return von_mises_log_density(data["x"] - values["mu"], self.concentration)

    def _expected_log_likelihood(self, data: Data) -> Real:
        return log_peak(self.concentration) - self.concentration * self._family().expected_versine(data["x"])

    def _simulate(self, data: Data, values: Values, rng: "np.random.Generator") -> dict[str, Array]:
        return {"x": wrap(rng.vonmises(values["mu"] + np.zeros_like(data["x"]), self.concentration))}

    def _mle(self, s: Resultant) -> dict[str, Real]:
        # Directions that cancel leave only rounding, which points nowhere.
        return {"mu": np.where(s.length > 1e-14 * s.count, wrap(s.direction), np.nan)}


class VonMisesConcentration(PseudoObserved[Sums]):
    """An unknown concentration, about a known direction.

        p(concentration) ∝ exp(concentration · sum_cos) / I₀(concentration)^count
        x ~ VonMises(mu, concentration)

        count' = count + n        sum_cos' = sum_cos + Σ cos(x - mu)

    The normaliser, found by quadrature, is finite only if sum_cos is below count.

    >>> VonMisesConcentration(count=1, sum_cos=0.5, mu=0).update([0, np.pi / 3])
    VonMisesConcentration(count=3, sum_cos=2, mu=0)
    """

    sum_cos: float
    mu: float
    _deficit: float
    # For concentrated data, sum_cos and count agree in most of their digits. `_deficit` keeps the difference.
    _state = ("count", "sum_cos", "_deficit")
    _dims = {"concentration": ()}

    def __init__(self, count: float, sum_cos: float, *, mu: float) -> None:
        count, sum_cos = positive("count", count), real("sum_cos", sum_cos)
        expected = f"a number below the count, {count:.15g}, or the normaliser is infinite"
        require("sum_cos", sum_cos < count, sum_cos, expected)
        self._store(count=count, sum_cos=sum_cos, _deficit=count - sum_cos, mu=wrap(real("mu", mu)))

    @classmethod
    def _noninformative(cls, flat: bool, *, mu: float) -> Self:
        return cls._without_observations(flat, mu=wrap(real("mu", mu)))

    def predictive(self) -> Law:
        """Return the distribution of a new angle, computed by quadrature."""
        self._require_proper("predictive")
        return laws.circular(partial(ConcentrationKernel.curve_of, None), self.mu, *self._family().values)

    def _family(self) -> ConcentrationKernel:
        return ConcentrationKernel.of(self.count, self.sum_cos, self._deficit)

    def _kernel_of(self, s: Sums) -> ConcentrationKernel:
        return ConcentrationKernel.of(s.count, s.total[..., 0], s.total[..., 1])

    def _position(self, x: Array) -> tuple[Real, Real]:
        return x - self.mu, 0.0

    def _read(self, x: Any) -> Data:
        return single_column(x)

    def _statistic(self, data: Data, pool: Pool) -> Sums:
        deficit = pool.sum(versine(data["x"] - self.mu))
        return Sums(pool.count, -LOG_2PI * pool.count, pair(pool.count - deficit, deficit))

    def _update(self, s: Sums) -> Self:
        return self._with(
            count=self.count + s.count,
            sum_cos=self.sum_cos + s.total[..., 0],
            _deficit=self._deficit + s.total[..., 1],
        )

    def _log_predictive_alone(self, x: Array) -> Real:
        return super()._log_predictive_alone(wrap(x - self.mu))

    def _log_likelihood(self, data: Data, values: Values) -> Real:
        return von_mises_log_density(data["x"] - self.mu, values["concentration"])

    def _simulate(self, data: Data, values: Values, rng: "np.random.Generator") -> dict[str, Array]:
        return {"x": wrap(rng.vonmises(self.mu + np.zeros_like(data["x"]), values["concentration"]))}
