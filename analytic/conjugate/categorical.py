"""Outcomes in K categories, with a Dirichlet prior on their chances."""

from collections.abc import Hashable, Iterable, Mapping
from itertools import repeat
from typing import Any, Self

import numpy as np

from bayeszoo.analytic import laws
from bayeszoo.analytic.core import parameters
from bayeszoo.analytic.core.data import Data, flatten_column, single_column, table
from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.model import Conjugate
from bayeszoo.analytic.core.numbers import as_array, require, require_counts
from bayeszoo.analytic.core.pools import Pool, Together
from bayeszoo.analytic.core.special import (
    dirichlet_log_ratio,
    multinomial_deviance,
    multinomial_peak,
    proportions,
)
from bayeszoo.analytic.core.statistics import Tally
from bayeszoo.analytic.core.types import Array, Law, Real, Values
from bayeszoo.analytic.families.dirichlet import Dirichlet


class DirichletPrior(Conjugate[Tally]):
    """A row whose likelihood is proportional to Π p^counts."""

    _alpha: Array
    _state = ("_alpha",)
    _dims = {"p": ("category",)}

    def __init__(self, alpha: Any) -> None:
        values, labels = parameters.vector("alpha", alpha)
        require("alpha", values > 0, values, "a number above 0")
        if len(values) < 2:
            raise InputError("alpha has one value; expected one for each of two or more categories")
        self._store({"category": labels}, _alpha=values)

    @classmethod
    def _noninformative(
        cls, flat: bool, *, n_categories: int | None = None, categories: Iterable[Hashable] | None = None
    ) -> Self:
        count = 1.0 if flat else 0.5
        if (categories is None) == (n_categories is None):
            raise InputError(f"{cls.__name__} needs either n_categories or a list of categories")
        if categories is not None:
            return cls(dict.fromkeys(categories, count))
        return cls(np.full(parameters.whole("n_categories", n_categories, 2), count))

    @property
    def alpha(self) -> Any:
        """The concentrations."""
        return self._alpha

    def _sizes(self) -> dict[str, int]:
        return {"category": self._alpha.shape[-1]}

    def _family(self) -> Dirichlet:
        return Dirichlet(self._alpha)

    def _update(self, s: Tally) -> Self:
        return self._with(_alpha=self._alpha + s.counts)

    def _log_evidence(self, s: Tally) -> Real:
        return dirichlet_log_ratio(self._alpha, s.counts)

    def _mle(self, s: Tally) -> dict[str, Real]:
        return {"p": s.counts / s.counts.sum(axis=-1, keepdims=True)}


class DirichletCategorical(DirichletPrior):
    """Single outcomes, such as rolls of a die.

        p ~ Dirichlet(alpha)        x ~ Categorical(p)

        alpha'[k] = alpha[k] + the number of x that equal k

    Outcomes are 0 to K - 1, or labels if alpha is a mapping. `update(counts=…)` takes their totals.

    >>> DirichletCategorical({"red": 1, "blue": 1}).update(["blue", "red", "blue"])
    DirichletCategorical(alpha={'red': 2, 'blue': 3})
    """

    @property
    def alpha(self) -> Any:
        """The concentrations: a vector, or a mapping if the categories have labels."""
        labels = self._labels.get("category")
        return (
            dict(zip(labels, self._alpha.tolist(), strict=True))
            if labels and not self._batch
            else self._alpha
        )

    def predictive(self) -> Law:
        """Return the distribution of the next outcome, whose probabilities are alpha / Σ alpha."""
        labels, p = self._labels.get("category"), proportions(self._alpha)
        return laws.Labelled(labels, p) if labels else laws.categorical(p)

    def _read(self, x: Any) -> Data:
        labels, size = self._labels.get("category"), self._alpha.shape[-1]
        if not labels:
            data = single_column(x)
            codes = data["x"]
            valid = (codes >= 0) & (codes < size) & (codes == np.floor(codes))
            require("x", valid, codes, f"a whole number from 0 to {size - 1}")
            return data
        places: Any = slice(None)
        if hasattr(x, "factorize") and x.ndim == 1 and x.dtype != object:
            # pandas finds a column's distinct values without making a Python object for each row.
            places, distinct = x.factorize(use_na_sentinel=False)
            outcomes, names = np.asarray(distinct, dtype=object), as_array("x", x[:0]).names
        else:
            outcomes, names = as_array("x", x)
            outcomes = flatten_column("x", outcomes).astype(object, copy=False)
        position = {label: float(k) for k, label in enumerate(labels)}
        try:
            codes = np.fromiter(map(position.get, outcomes, repeat(-1.0)), float, len(outcomes))[places]
        except TypeError:
            raise InputError("x holds lists or the like; expected one label for each row") from None
        if (codes < 0).any():
            require("x", codes >= 0, outcomes[places], f"one of {list(labels)!s:.200}")
        return Data.of({"column": names, "category": labels}, x=codes)

    def _statistic(self, data: Data, pool: Pool) -> Tally:
        return Tally.of_single_trials(pool, pool.tally(data["x"].astype(np.intp), self._alpha.shape[-1]))

    def _summarised(self, *, counts: Any) -> Tally:
        (totals, names), categories = parameters.vector("counts", counts), self.coords["category"]
        if names:
            by_name: Mapping[Hashable, float] = dict(zip(names, totals, strict=True))
            for name in names:
                self._positions("p", (name,))
            totals = np.array([by_name.get(category, 0.0) for category in categories])
        if len(totals) != len(categories):
            raise InputError(f"counts has {len(totals)} values; expected {len(categories)}, one a category")
        require_counts("counts", totals)
        return Tally.of_single_trials(Together(int(totals.sum()), None, scored=True), totals)

    def _pick(self, data: Data, by_category: Array) -> Real:
        shape = np.broadcast_shapes(by_category.shape[:-1], data["x"].shape)
        codes = np.broadcast_to(data["x"].astype(np.intp), shape)[..., None]
        return np.take_along_axis(np.broadcast_to(by_category, shape + by_category.shape[-1:]), codes, -1)[
            ..., 0
        ]

    def _log_predictive(self, data: Data) -> Real:
        return self._pick(data, np.log(proportions(self._alpha)))

    def _log_likelihood(self, data: Data, values: Values) -> Real:
        with np.errstate(divide="ignore"):
            return self._pick(data, np.log(values["p"]))

    def _expected_log_likelihood(self, data: Data) -> Real:
        return self._pick(data, self._family().expected_log())

    def _simulate(self, data: Data, values: Values, rng: "np.random.Generator") -> dict[str, Array]:
        edges = values["p"].cumsum(axis=-1)[..., :-1]
        uniform = rng.random(np.broadcast_shapes(edges.shape[:-1], data["x"].shape))
        return {"x": (uniform[..., None] >= edges).sum(axis=-1).astype(float)}


class DirichletMultinomial(DirichletPrior):
    """Rows of counts, one for each category.

        p ~ Dirichlet(alpha)        row ~ Multinomial(its sum, p)

        alpha' = alpha + Σ rows

    >>> DirichletMultinomial([1, 1, 1]).update([[2, 0, 3], [1, 1, 0]])
    DirichletMultinomial(alpha=[4, 2, 4])
    """

    def predictive(self, trials: int | None = None) -> Law:
        """Return the Dirichlet-multinomial distribution of the counts in this many new trials."""
        total, family = parameters.whole("trials", trials), self._family()

        def log_probability(counts: Array) -> Real:
            valid = ((counts >= 0) & (counts == np.floor(counts))).all(axis=-1) & (
                counts.sum(axis=-1) == total
            )
            return np.where(valid, self._log_predictive(Data.of(x=np.abs(counts))), -np.inf)

        return laws.Joint(
            laws.beta_binomial(total, self._alpha, family.others()),
            log_probability,
            lambda size, rng: rng.multinomial(total, family.sample(size, rng)["p"]),
            lambda: total * (total + self._alpha.sum()) * family.covariance(),
        )

    def _read(self, x: Any) -> Data:
        counts, names = table("x", x, self._alpha.shape[-1], self._labels.get("category"), lone_row=True)
        require_counts("x", counts, names)
        return Data.of({"category": names}, x=counts)

    def _statistic(self, data: Data, pool: Pool) -> Tally:
        return Tally.of(pool, data["x"], lambda: multinomial_peak(data["x"]))

    def _log_predictive(self, data: Data) -> Real:
        return multinomial_peak(data["x"]) + dirichlet_log_ratio(self._alpha, data["x"])

    def _log_likelihood(self, data: Data, values: Values) -> Real:
        return multinomial_peak(data["x"]) - multinomial_deviance(data["x"], values["p"])

    def _expected_log_likelihood(self, data: Data) -> Real:
        return self._family().expected_multinomial(data["x"])

    def _simulate(self, data: Data, values: Values, rng: "np.random.Generator") -> dict[str, Array]:
        return {"x": rng.multinomial(data["x"].sum(axis=-1).astype(np.int64), values["p"]).astype(float)}
