"""One factor of a class density: a conjugate model of some columns, with a posterior for each class."""

from collections.abc import Mapping
from dataclasses import replace
from functools import reduce
from operator import add
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from bayeszoo.analytic.conjugate.binary import BetaBernoulli
from bayeszoo.analytic.conjugate.categorical import DirichletCategorical, DirichletMultinomial
from bayeszoo.analytic.core.data import Data
from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.model import Conjugate
from bayeszoo.analytic.core.numbers import Names
from bayeszoo.analytic.core.special import proportions
from bayeszoo.analytic.core.types import Array, Values
from bayeszoo.analytic.exponential.view import exponential_family
from bayeszoo.analytic.families.dirichlet import Beta, Dirichlet
from bayeszoo.analytic.methods.arguments import accepted
from bayeszoo.analytic.methods.expectation import draws

_BLOCK_CELLS = 1 << 16


def row_names(prior: Conjugate[Any]) -> Names | None:
    """Return the name or position of each column in one observation, or None if that is one number."""
    coords = prior.coords
    if prior.observed == "y":
        return (*coords["feature"], *coords.get("output", (0,)))
    return coords.get("category" if isinstance(prior, DirichletMultinomial) else "feature")


class ClassFactor:
    """A model of rows takes its columns together. A model of one number is copied for each column.

    All the posteriors form one batch, with the axes (class, copy, 1); the last meets the rows.
    """

    def __init__(self, prior: Conjugate[Any], columns: Array, known: Mapping[str, Any]) -> None:
        if isinstance(prior, BetaBernoulli) and row_names(prior) is None and len(columns) > 1:
            # The same model as a copy for each column, and several times quicker.
            prior = BetaBernoulli(np.full(len(columns), prior.a), np.full(len(columns), prior.b))
        # A copy, since a model caches what it works out and an estimator may not change its parameters.
        self.prior, self.columns, self.known = prior._with(), columns, dict(known)
        self.is_scalar = row_names(prior) is None
        self.copies = len(columns) if self.is_scalar else 1
        self.values: Values | None = None
        self._given = accepted(prior._read, known)
        in_order = (np.diff(columns) == 1).all()
        self._taken = slice(columns[0], columns[-1] + 1) if in_order else columns

    def _arguments(self, X: Array) -> list[Array]:
        """Return the columns as the model's `update` takes them. The copies of one row lie together."""
        cells = X[:, self._taken]
        if self.prior.observed == "y":
            return np.split(cells, [len(self.prior.coords["feature"])], axis=1)
        return [cells.ravel() if self.is_scalar else cells]

    def _read(self, X: Array) -> Data:
        return self.prior._data(*self._arguments(X), **self._given)

    def check(self, X: Array) -> None:
        """Refuse the first cell that the model cannot take, by its place in X."""
        try:
            self._read(X)
        except InputError as error:
            if not error.place or error.argument not in ("x", "X", "y"):
                raise
            row, column = (
                divmod(error.place[0], self.copies) if self.is_scalar else (error.place[0], error.place[-1])
            )
            raise InputError(f"X: row {row}, column {self.columns[column]} {error.problem}") from None

    def fit(self, X: Array, codes: Array, n_classes: int, plug_in: str | None) -> None:
        """Update the prior with each class's rows, and take point estimates if asked."""
        size, copies = max(256, 4 * n_classes, _BLOCK_CELLS // len(self.columns)), np.arange(self.copies)
        parts = (
            self.prior._grouped(
                self._read(X[start : start + size]),
                (codes[start : start + size, None] * self.copies + copies).ravel(),
                n_classes * self.copies,
                scored=False,
            )
            for start in range(0, len(X), size)
        )
        statistic = reduce(add, parts).map(lambda f: f.reshape(n_classes, self.copies, 1, *f.shape[1:]))
        self.posterior: Any
        self.posterior = posterior = self.prior._posterior(statistic)
        if plug_in != "mle":
            posterior._require_proper("predictive for some class")
        # The predictive of one trial is the likelihood at the posterior mean.
        if plug_in is None and isinstance(self.prior, BetaBernoulli | DirichletCategorical):
            plug_in = "mean"
        if plug_in is not None:
            with np.errstate(all="ignore"):
                self.values = self.prior._mle(statistic) if plug_in == "mle" else self.estimate(plug_in)
            if not all(np.isfinite(value).all() for value in self.values.values()):
                raise InputError(f"plug_in is {plug_in!r}, but some class's data have no such estimate")
        self._products = self._as_products()

    def _as_products(self) -> tuple[Array, Array] | None:
        """Return weights and offsets that score counts of outcomes by one matrix product, if that is safe."""
        if self.values is None or not isinstance(
            self.prior, BetaBernoulli | DirichletCategorical | DirichletMultinomial
        ):
            return None
        p = self.values["p"].reshape(len(self.values["p"]), -1)
        if not ((p > 0) & (p < 1)).all():
            return None  # an infinite weight times a count of 0 is no number
        of_zero = np.log1p(-p) if isinstance(self.prior, BetaBernoulli) else np.zeros_like(p)
        return np.log(p) - of_zero, of_zero.sum(axis=1, keepdims=True)

    def scores(self, X: Array) -> Array:
        """Return the log of this factor up to a constant for each x, with a row for each class."""
        if self._products is None:
            return self.log_densities(X)
        (weights, offsets), x = self._products, self._read(X)["x"]
        counts: Any = x.reshape(len(X), -1)
        if isinstance(self.prior, DirichletCategorical):
            places = counts.astype(np.int32) + np.arange(
                0, weights.shape[1], weights.shape[1] // self.copies, dtype=np.int32
            )
            starts = np.arange(0, x.size + 1, self.copies, dtype=np.int32)
            counts = csr_array((np.ones(x.size), places.ravel(), starts), (len(X), weights.shape[1]))
        return np.asarray(np.add((counts @ weights.T).T, offsets, order="C"))

    def estimate(self, kind: str) -> Values:
        """Return the posterior mode or mean of the unknowns."""
        family = self.posterior._family()
        if kind == "mode":
            return dict(family.mode())
        # Freezing a SciPy law of many elements would take longer than all the rest of a naive Bayes fit.
        if isinstance(family, Beta):
            return {"p": self.posterior.a / (self.posterior.a + self.posterior.b)}
        if isinstance(family, Dirichlet):
            return {"p": proportions(self.posterior.alpha)}
        return {name: family.elements(name).mean() for name in self.prior.unknowns}

    def rows(self, X: Array) -> Data:
        """Return the validated columns, with the axes (copy, row)."""
        data = self._read(X)
        shaped = {
            name: np.ascontiguousarray(a.reshape(len(X), self.copies, *a.shape[1:]).swapaxes(0, 1))
            for name, a in data.arrays.items()
        }
        return replace(data, arrays=shaped)

    def log_densities(self, X: Array) -> Array:
        """Return the log of this factor, with a row for each class."""
        data = self.rows(X)
        logs = (
            self.posterior._log_predictive(data)
            if self.values is None
            else self.prior._log_likelihood(data, self.values)
        )
        return np.asarray(logs.sum(axis=1))

    def natural_parameters(self) -> Array | None:
        """Return each class's weights on `statistics`, or None if this factor's log is not linear in them."""
        if self.values is None or self.prior.observed == "y":
            return None
        if isinstance(self.prior, DirichletMultinomial):
            # The rows' totals differ, so every count is needed; the minimal form leaves out the last.
            return None if self._products is None else self._in_column_order(self._products[0])
        try:
            with np.errstate(all="ignore"):
                eta = exponential_family(self.prior).natural(self.values)
        except InputError:  # not an exponential family, or an estimate on the edge of one
            return None
        return self._in_column_order(eta.reshape(len(eta), -1)) if np.isfinite(eta).all() else None

    def statistics(self, X: Array) -> Array:
        """Return the sufficient statistics of each row, copy by copy."""
        if isinstance(self.prior, DirichletMultinomial):
            return self._in_column_order(self._read(X)["x"])
        u = exponential_family(self.prior).statistic(*self._arguments(X), **self._given)
        return self._in_column_order(u.reshape(len(X), -1))

    def _in_column_order(self, terms: Array) -> Array:
        """Undo the matching of columns by name, where there is one term for each column."""
        return terms[:, np.argsort(self.columns)] if terms.shape[1] == len(self.columns) else terms

    def posteriors(self, k: int) -> list[Conjugate[Any]]:
        """Return class k's posterior for each copy."""
        return [self.posterior._at((k, copy, 0)) for copy in range(self.copies)]

    def draw(self, k: int, count: int, rng: np.random.Generator) -> Array:
        """Return `count` rows of these columns from class k."""
        if self.prior.observed == "y":
            raise InputError("a regression is no model of its inputs, so it cannot draw them")
        columns = []
        for copy, posterior in enumerate(self.posteriors(k)):
            x = draws(posterior.predictive(**accepted(posterior.predictive, self.known)), count, rng)
            if self.values is not None:
                # The predictive's draws are rows of the right form, which the likelihood draws anew.
                values = {name: value[k, copy] for name, value in self.values.items()}
                x = self.prior._simulate(self.prior._data(x, **self._given), values, rng)["x"].reshape(
                    count, -1
                )
                if self.is_scalar and (labels := self.prior.labels.get("category")):
                    x = np.fromiter(labels, dtype=object)[x.astype(int)]
            columns.append(x)
        return np.hstack(columns)
