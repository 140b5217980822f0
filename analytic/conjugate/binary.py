"""Successes and failures, with a beta prior on the chance of success."""

from typing import Any, Self

import numpy as np

from bayeszoo.analytic import laws
from bayeszoo.analytic.core import parameters
from bayeszoo.analytic.core.data import Data, column, per_row, single_column, table
from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.linalg import lift
from bayeszoo.analytic.core.model import Conjugate
from bayeszoo.analytic.core.numbers import as_numbers, require, require_counts
from bayeszoo.analytic.core.pools import Pool, Together
from bayeszoo.analytic.core.special import dirichlet_log_ratio, multinomial_deviance, multinomial_peak
from bayeszoo.analytic.core.statistics import Tally
from bayeszoo.analytic.core.types import Array, Law, Real, Values
from bayeszoo.analytic.families.dirichlet import Beta, pair


class BetaPrior(Conjugate[Tally]):
    """A row whose likelihood is proportional to p^successes (1 - p)^failures."""

    a: Real
    b: Real
    _dims = {"p": ()}

    def __init__(self, a: float, b: float) -> None:
        self._store(a=parameters.positive("a", a), b=parameters.positive("b", b))

    def _family(self) -> Beta:
        return Beta(self.a, self.b)

    def _update(self, s: Tally) -> Self:
        successes, failures = s.counts[..., 0], s.counts[..., 1]
        return self._with(a=self.a + successes, b=self.b + failures)

    def _log_evidence(self, s: Tally) -> Real:
        return self._family().total(dirichlet_log_ratio(pair(self.a, self.b), s.counts))

    def _mle(self, s: Tally) -> dict[str, Real]:
        return {"p": s.counts[..., 0] / s.counts.sum(axis=-1)}


class BetaBernoulli(BetaPrior):
    """Bits with an unknown chance of being 1.

        p ~ Beta(a, b)        x ~ Bernoulli(p)

        a' = a + Σ x          b' = b + Σ (1 - x)

    Vectors a and b make a model of rows of independent bits. `update(successes=7, trials=10)` stands
    for any one sequence with those totals.

    >>> BetaBernoulli(a=2, b=2).update([1, 1, 0, 1])
    BetaBernoulli(a=5, b=3)
    """

    def __init__(self, a: Any, b: Any) -> None:
        is_one = [np.isscalar(value) or getattr(value, "ndim", 1) == 0 for value in (a, b)]
        if all(is_one):
            super().__init__(a, b)
            return
        if is_one[0]:
            a = np.full(len(parameters.vector("b", b).values), parameters.positive("a", a))
        if is_one[1]:
            b = np.full(len(parameters.vector("a", a).values), parameters.positive("b", b))
        a, names = parameters.vector("a", a)
        b, names = parameters.vector("b", b, names)
        if a.shape != b.shape:
            raise InputError("a and b differ in length; expected one of each for every bit")
        require("a", a > 0, a, "a number above 0")
        require("b", b > 0, b, "a number above 0")
        self._store({"feature": names}, a=a, b=b)

    @classmethod
    def _noninformative(cls, flat: bool, *, n_features: int | None = None) -> Self:
        shape = () if n_features is None else parameters.whole("n_features", n_features, 1)
        count = np.full(shape, 1.0 if flat else 0.5)
        return cls(count, count)

    @property
    def unknowns(self) -> dict[str, tuple[str, ...]]:
        """The name of the unknown, with its dimension if there is one p for each bit."""
        return {"p": ("feature",) if self._is_vector else ()}

    def predictive(self) -> Law:
        """Return Bernoulli(a / (a + b)), for each bit."""
        return laws.bernoulli(self.a / (self.a + self.b))

    @property
    def _is_vector(self) -> bool:
        return np.ndim(self.a) > len(self._batch)

    def _sizes(self) -> dict[str, int]:
        return {"feature": self.a.shape[-1]} if self._is_vector else {}

    def _family(self) -> Beta:
        return Beta(self.a, self.b, self._is_vector)

    def _read(self, x: Any) -> Data:
        if self._is_vector:
            bits, names = table("x", x, self.a.shape[-1], self._labels.get("feature"))
            data = Data.of({"feature": names}, x=bits)
        else:
            data = single_column(x)
        require("x", (data["x"] == 0) | (data["x"] == 1), data["x"], "0 or 1", data.labels.get("feature"))
        return data

    def _statistic(self, data: Data, pool: Pool) -> Tally:
        successes = pool.sum(data["x"])
        if data.weights is not None:
            return Tally.of_single_trials(pool, pair(successes, pool.sum(1 - data["x"])))
        return Tally.of_single_trials(pool, pair(successes, lift(pool.count, self._is_vector) - successes))

    def _summarised(self, *, successes: Any, trials: int) -> Tally:
        if self._is_vector:
            successes = parameters.vector("successes", successes, self._labels.get("feature")).values
        count, ones = parameters.whole("trials", trials), as_numbers("successes", successes).values
        if ones.shape != np.shape(self.a):
            raise InputError(f"successes has shape {ones.shape}; expected {np.shape(self.a)}, as a has")
        require_counts("successes", ones)
        require("successes", ones <= count, ones, f"no more than the {count} trials")
        return Tally.of_single_trials(Together(count, None, scored=True), pair(ones, count - ones))

    def _score(self, data: Data, of_one: Real, of_zero: Real) -> Real:
        return self._family().total(np.where(data["x"] == 1, of_one, of_zero))

    def _log_predictive(self, data: Data) -> Real:
        return self._score(data, -np.log1p(self.b / self.a), -np.log1p(self.a / self.b))

    def _log_likelihood(self, data: Data, values: Values) -> Real:
        with np.errstate(divide="ignore"):
            return self._score(data, np.log(values["p"]), np.log1p(-values["p"]))

    def _expected_log_likelihood(self, data: Data) -> Real:
        logs = self._family().dirichlet.expected_log()
        return self._score(data, logs[..., 0], logs[..., 1])

    def _simulate(self, data: Data, values: Values, rng: "np.random.Generator") -> dict[str, Array]:
        return {"x": rng.binomial(1, values["p"] + np.zeros_like(data["x"])).astype(float)}


class BetaBinomial(BetaPrior):
    """Counts of successes in a known number of trials.

        p ~ Beta(a, b)        x ~ Binomial(trials, p)

        a' = a + Σ x          b' = b + Σ (trials - x)

    >>> BetaBinomial(a=1, b=1).update([3, 9], trials=[10, 20])
    BetaBinomial(a=13, b=19)
    """

    @classmethod
    def _noninformative(cls, flat: bool) -> Self:
        return cls(1, 1) if flat else cls(0.5, 0.5)

    def predictive(self, trials: Any = None) -> Law:
        """Return the beta-binomial distribution of the successes in each number of new trials."""
        return laws.beta_binomial(parameters.counts("trials", trials), self.a, self.b)

    def _read(self, x: Any, *, trials: Any) -> Data:
        successes, names = column("x", x)
        trials = per_row("trials", trials, len(successes))
        require_counts("x", successes)
        require_counts("trials", trials)
        require("x", successes <= trials, successes, "no more successes than trials")
        return Data.of({"column": names}, x=successes, trials=trials)

    def _counts(self, data: Data) -> Array:
        return pair(data["x"], data["trials"] - data["x"])

    def _statistic(self, data: Data, pool: Pool) -> Tally:
        counts = self._counts(data)
        return Tally.of(pool, counts, lambda: multinomial_peak(counts))

    def _summarised(self, *, successes: Any, trials: Any) -> Tally:
        return self._pooled(self._read(successes, trials=trials))

    def _log_predictive(self, data: Data) -> Real:
        counts = self._counts(data)
        return multinomial_peak(counts) + dirichlet_log_ratio(pair(self.a, self.b), counts)

    def _log_likelihood(self, data: Data, values: Values) -> Real:
        counts = self._counts(data)
        return multinomial_peak(counts) - multinomial_deviance(counts, pair(values["p"], 1 - values["p"]))

    def _expected_log_likelihood(self, data: Data) -> Real:
        return self._family().dirichlet.expected_multinomial(self._counts(data))

    def _simulate(self, data: Data, values: Values, rng: "np.random.Generator") -> dict[str, Array]:
        return {"x": rng.binomial(data["trials"].astype(np.int64), values["p"]).astype(float)}
