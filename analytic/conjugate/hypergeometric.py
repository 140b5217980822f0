"""Draws without replacement from a finite population."""

from typing import Any, Self

import numpy as np

from bayeszoo.analytic import laws
from bayeszoo.analytic.core import parameters
from bayeszoo.analytic.core.data import Data, column, per_row
from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.model import Conjugate
from bayeszoo.analytic.core.numbers import require, require_counts
from bayeszoo.analytic.core.parameters import positive, whole
from bayeszoo.analytic.core.pools import Pool
from bayeszoo.analytic.core.special import (
    dirichlet_log_ratio,
    multinomial_deviance,
    multinomial_peak,
    proportions,
)
from bayeszoo.analytic.core.statistics import Tally
from bayeszoo.analytic.core.types import Array, Law, Real, Values
from bayeszoo.analytic.families.beta_binomial import ShiftedBetaBinomial
from bayeszoo.analytic.families.dirichlet import pair

# Above this, float64 cannot tell neighbouring counts apart.
_LARGEST_COUNT = 2**53
# NumPy draws hypergeometric variables only from fewer marked, and fewer unmarked, items than this.
_LARGEST_URN = 10**9


class Hypergeometric(Conjugate[Tally]):
    """The number of marked items in a population, from samples that are never put back.

        marked - found ~ BetaBinomial(population, a, b)        x of the `draws` are marked

        a' = a + Σ x                    b' = b + Σ (draws - x)
        found' = found + Σ x            population' = population - Σ draws

    `population` is the items not yet drawn, and `marked` counts those already `found` too. The rows are
    not independent: `log_likelihood` gives each row's probability after the rows before it.

    >>> Hypergeometric(a=1, b=1, population=50).update(7, draws=10)
    Hypergeometric(a=8, b=4, population=40, found=7)
    """

    a: float
    b: float
    population: float
    found: float
    _dims = {"marked": ()}
    independent_rows = False
    weighted_rows = False

    def __init__(self, a: float, b: float, population: int, found: int = 0) -> None:
        population, found = whole("population", population), whole("found", found)
        require("population", population + found < _LARGEST_COUNT, population, "under 2**53 items in all")
        self._store(a=positive("a", a), b=positive("b", b), population=population, found=found)

    @classmethod
    def _noninformative(cls, flat: bool, *, population: int) -> Self:
        return cls(1, 1, population) if flat else cls(0.5, 0.5, population)

    def predictive(self, draws: Any = None) -> Law:
        """Return the beta-binomial distribution of the marked items in this many further draws."""
        count = parameters.counts("draws", draws)
        require("draws", count <= self.population, count, self._room())
        return laws.beta_binomial(count, self.a, self.b)

    def _room(self) -> str:
        return f"no more than the {np.min(self.population):.0f} items left in the population"

    def _family(self) -> ShiftedBetaBinomial:
        return ShiftedBetaBinomial("marked", self.population, self.a, self.b, self.found)

    def _read(self, x: Any, *, draws: Any) -> Data:
        marked, names = column("x", x)
        draws = per_row("draws", draws, len(marked))
        require_counts("x", marked)
        require_counts("draws", draws)
        require("x", marked <= draws, marked, "no more marked items than draws")
        require("draws", draws <= np.min(self.population), draws, self._room())
        return Data.of({"column": names}, x=marked, draws=draws)

    def _counts(self, data: Data) -> Array:
        return pair(data["x"], data["draws"] - data["x"])

    def _statistic(self, data: Data, pool: Pool) -> Tally:
        counts = self._counts(data)
        return Tally.of(pool, counts, lambda: multinomial_peak(counts))

    def _left_after(self, drawn: Real) -> Real:
        if np.any(drawn > self.population):
            raise InputError(f"draws add up to {np.max(drawn):.0f}; expected {self._room()}")
        return self.population - drawn

    def _update(self, s: Tally) -> Self:
        marked, unmarked = s.counts[..., 0], s.counts[..., 1]
        left = self._left_after(marked + unmarked)
        return self._with(a=self.a + marked, b=self.b + unmarked, population=left, found=self.found + marked)

    def _settle(self) -> Self:
        vars(self).update(population=int(self.population), found=int(self.found))
        return super()._settle()

    def _log_evidence(self, s: Tally) -> Real:
        self._left_after(s.counts.sum(axis=-1))
        return dirichlet_log_ratio(pair(self.a, self.b), s.counts)

    def _log_predictive(self, data: Data) -> Real:
        counts = self._counts(data)
        possible = data["draws"] <= self.population
        return np.where(
            possible, multinomial_peak(counts) + dirichlet_log_ratio(pair(self.a, self.b), counts), -np.inf
        )

    def _urn(self, data: Data, values: Values) -> Array:
        """Return the marked and unmarked items that are there before the first row."""
        self._left_after(data["draws"].sum())
        hidden = values["marked"] - self.found
        return pair(hidden, self.population - hidden)

    def _log_likelihood(self, data: Data, values: Values) -> Real:
        drawn = self._counts(data)
        left = self._urn(data, values) - drawn.cumsum(axis=0)
        possible = ((left >= 0) & (left == np.floor(left))).all(axis=-1)
        # Each kind of item splits into drawn and left. The chance is that of both splits, given their sum.
        splits = pair(drawn, np.maximum(left, 0))
        both = splits.sum(axis=-2)
        of_kinds = multinomial_peak(splits) - multinomial_deviance(splits, proportions(both)[..., None, :])
        return np.where(possible, of_kinds.sum(axis=-1) - multinomial_peak(both), -np.inf)

    def _simulate(self, data: Data, values: Values, rng: "np.random.Generator") -> dict[str, Array]:
        urn = np.broadcast_arrays(self._urn(data, values), self._counts(data))[0].astype(np.int64)
        if urn.max(initial=0) >= _LARGEST_URN:
            raise InputError("draws can be simulated only from under a billion items of each kind")
        x, gone = np.zeros(urn.shape[:-1]), np.zeros(2, dtype=np.int64)
        for row, draws in enumerate(data["draws"].astype(np.int64)):
            left = urn[..., row, :] - gone
            marked = rng.hypergeometric(left[..., 0], left[..., 1], draws)
            x[..., row], gone = marked, gone + pair(marked, draws - marked)
        return {"x": x}

    def _mle(self, s: Tally) -> dict[str, Real]:
        drawn = s.counts.sum(axis=-1)
        self._left_after(drawn)
        hidden = np.floor(s.counts[..., 0] * (self.population + 1) / drawn)
        return {"marked": self.found + np.minimum(hidden, self.population)}
