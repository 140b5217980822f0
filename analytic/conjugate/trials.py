"""Trials that go on until a set number of successes."""

from abc import abstractmethod
from typing import Any, ClassVar, Self

import numpy as np

from bayeszoo.analytic import laws
from bayeszoo.analytic.conjugate.binary import BetaPrior
from bayeszoo.analytic.core.data import Data, single_column
from bayeszoo.analytic.core.numbers import require_counts
from bayeszoo.analytic.core.parameters import positive
from bayeszoo.analytic.core.pools import Pool
from bayeszoo.analytic.core.special import (
    dirichlet_log_ratio,
    draw_failures,
    multinomial_deviance,
    multinomial_peak,
    negative_binomial_peak,
    proportions,
)
from bayeszoo.analytic.core.statistics import Tally
from bayeszoo.analytic.core.types import Array, Law, Real, Values
from bayeszoo.analytic.families.dirichlet import pair


class UntilSuccess(BetaPrior):
    """A row whose observation is `_least` plus the failures before the last success."""

    _least: ClassVar[int]

    @property
    @abstractmethod
    def _successes(self) -> float: ...

    def predictive(self) -> Law:
        """Return the beta negative binomial distribution of a new x. Its mean is finite only if a > 1."""
        self._require_proper("predictive")
        return laws.beta_negative_binomial(self._successes, self.a, self.b, self._least)

    def _read(self, x: Any) -> Data:
        data = single_column(x)
        require_counts("x", data["x"], least=self._least)
        return data

    def _counts(self, data: Data) -> Array:
        return pair(self._successes, data["x"] - self._least)

    def _statistic(self, data: Data, pool: Pool) -> Tally:
        totals = pair(self._successes * pool.count, pool.sum(data["x"] - self._least))
        return Tally(
            pool.count, pool.log_base(lambda: self._score(data, pool.spread(proportions(totals)))), totals
        )

    def _score(self, data: Data, chances: Array) -> Real:
        counts = self._counts(data)
        return negative_binomial_peak(counts) - multinomial_deviance(counts, chances)

    def _log_predictive(self, data: Data) -> Real:
        counts = self._counts(data)
        return negative_binomial_peak(counts) + dirichlet_log_ratio(pair(self.a, self.b), counts)

    def _log_likelihood(self, data: Data, values: Values) -> Real:
        return self._score(data, pair(values["p"], 1 - values["p"]))

    def _expected_log_likelihood(self, data: Data) -> Real:
        counts = self._counts(data)
        ordering = negative_binomial_peak(counts) - multinomial_peak(counts)
        return ordering + self._family().dirichlet.expected_multinomial(counts)

    def _simulate(self, data: Data, values: Values, rng: "np.random.Generator") -> dict[str, Array]:
        p = values["p"] + np.zeros_like(data["x"])
        return {"x": draw_failures(self._successes, p, rng) + self._least}


class BetaGeometric(UntilSuccess):
    """The number of trials up to and including the first success: 1, 2, …

        p ~ Beta(a, b)        x ~ Geometric(p)

        a' = a + n            b' = b + Σ (x - 1)

    >>> BetaGeometric(a=1, b=1).update([3, 1, 4])
    BetaGeometric(a=4, b=6)
    """

    _least = 1

    @classmethod
    def _noninformative(cls, flat: bool) -> Self:
        return cls(1, 1) if flat else cls._unchecked(a=0.0, b=0.5)

    @property
    def _successes(self) -> float:
        return 1.0


class BetaNegativeBinomial(UntilSuccess):
    """The number of failures before a known number of successes, which need not be whole.

        p ~ Beta(a, b)                x ~ NegativeBinomial(successes, p)

        a' = a + n · successes        b' = b + Σ x

    >>> BetaNegativeBinomial(a=1, b=1, successes=3).update([2, 0, 5])
    BetaNegativeBinomial(a=10, b=8, successes=3)
    """

    successes: float
    _least = 0

    def __init__(self, a: float, b: float, *, successes: float) -> None:
        self._store(a=positive("a", a), b=positive("b", b), successes=positive("successes", successes))

    @classmethod
    def _noninformative(cls, flat: bool, *, successes: float) -> Self:
        if flat:
            return cls(1, 1, successes=successes)
        return cls._unchecked(a=0.0, b=0.5, successes=positive("successes", successes))

    @property
    def _successes(self) -> float:
        return self.successes
