"""Any conjugate model as the class density: naive Bayes and the exponential-family classifiers."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from bayeszoo.analytic.core.errors import InputError, unknown_name
from bayeszoo.analytic.core.estimator import queries, validated
from bayeszoo.analytic.core.model import Conjugate
from bayeszoo.analytic.core.types import Array
from bayeszoo.analytic.methods.arguments import accepted, option
from bayeszoo.analytic.methods.class_factor import ClassFactor, row_names
from bayeszoo.analytic.methods.generative import GenerativeClassifier

type Prior = Conjugate[Any]


class ConjugateClassifier(GenerativeClassifier):
    """p(x | k) = ∫ p(x | θ) p(θ | the rows of class k) dθ, with `prior` as every class's prior.

    - A model of one number is copied for each column, which is naive Bayes.
    - A model of rows, such as `NormalWishart` or `DirichletMultinomial`, takes the columns together. For a
      regression they are the inputs, then the targets.
    - A list of models takes the columns in order, as independent factors.

    `plug_in` replaces the integral by p(x | θ) at the posterior "mean" or "mode", or at the "mle". `known`
    holds what the model needs beside x, the same for all rows, such as {"trials": 10}. `priors` are the class
    probabilities, by default the class frequencies.

    In an exponential family, plugged-in class scores are linear in the sufficient statistics u(x), and so
    are the Bayesian ones for bits. `coef_` and `intercept_` are then the weights on
    `sufficient_statistics(X)`, which for bits, counts and known-variance Gaussians is X itself.

    >>> import bayeszoo as bz
    >>> model = bz.ConjugateClassifier(bz.BetaBernoulli(1, 1)).fit([[1], [1], [1], [1]], [0, 0, 0, 1])
    >>> (14 * model.predict_proba([[0]])).round(9).tolist()
    [[9.0, 5.0]]
    """

    def __init__(
        self,
        prior: Prior | Sequence[Prior],
        *,
        plug_in: str | None = None,
        priors: Any = None,
        known: Mapping[str, Any] | None = None,
    ) -> None:
        self.prior = prior
        self.plug_in = plug_in
        self.priors = priors
        self.known = known

    def fit(self, X: Any, y: Any) -> Self:
        """Update the prior with each class's rows."""
        models: list[Any] = list(self.prior) if isinstance(self.prior, list | tuple) else [self.prior]
        if not models or not all(isinstance(model, Conjugate) for model in models):
            raise InputError(f"prior is {self.prior!r}; expected a conjugate model, or a list of them")
        if self.plug_in is not None:
            option("plug_in", self.plug_in, ("mean", "mode", "mle"))
            if not all(model.independent_rows for model in models):
                raise InputError("plug_in needs a prior whose rows are independent given the unknowns")
        has_labels = any(row_names(model) is None and "category" in model.labels for model in models)
        # Each model checks its own cells, a block at a time while they are in the cache.
        self._reading = {"dtype": object if has_labels else "numeric", "ensure_all_finite": False}
        # The fit scans them all the same, for a value whose square would overflow in a statistic.
        X, y = validated(self, X, y, **self._reading | {"ensure_all_finite": not has_labels})
        codes = self._fit_classes(y)
        known = self._known(models)
        self._factors = [
            ClassFactor(m, columns, known) for m, columns in zip(models, self._columns(models), strict=True)
        ]
        try:
            for factor in self._factors:
                factor.fit(X, codes, len(self.classes_), self.plug_in)
        except InputError:
            self._locate_fault(X)
            raise
        self._first_row = X[:1].copy()
        return self

    def _known(self, models: list[Prior]) -> Mapping[str, Any]:
        known = self.known or {}
        used = {
            name for m in models for method in (m._read, m.predictive) for name in accepted(method, known)
        }
        for name, value in known.items():
            if name not in used - {"x", "X", "y"} or np.ndim(value):
                raise InputError(
                    f"known: {name} is {value!r}; expected one value of a keyword that the prior takes"
                )
        return known

    def _columns(self, models: list[Prior]) -> list[Array]:
        """Share out the columns: by name if X and a model both have names, else in order."""
        names, d = [row_names(model) for model in models], self.n_features_in_
        widths = [d if isinstance(self.prior, Conjugate) and not n else len(n or (0,)) for n in names]
        if sum(widths) != d:
            raise InputError(f"X has {d} columns; expected {sum(widths)}, as prior describes")
        shares = np.split(np.arange(d), np.cumsum(widths)[:-1])
        if hasattr(self, "feature_names_in_"):
            for at, wanted in enumerate(names):
                if wanted and all(isinstance(name, str) for name in wanted):
                    found = dict(zip(self.feature_names_in_[shares[at]], shares[at], strict=True))
                    for name in set(wanted) - found.keys():
                        raise unknown_name("column of X", name, found)
                    shares[at] = np.array([found[name] for name in wanted])
        return shares

    def _locate_fault(self, X: Array) -> None:
        if X.dtype != object:
            validated(self, X, reset=False)
        for factor in self._factors:
            factor.check(X)

    def _queries(self, X: Any) -> Array:
        check_is_fitted(self)
        return queries(self, X, **self._reading)

    def _log_densities(self, X: Array) -> Array:
        return np.asarray(sum(factor.log_densities(X) for factor in self._factors))

    def _scores(self, X: Array) -> Array:
        return np.asarray(sum((factor.scores(X) for factor in self._factors), self._log_priors[:, None]))

    def _linear_form(self) -> tuple[Array, Array] | None:
        parts = [factor.natural_parameters() for factor in self._factors]
        if any(part is None for part in parts):
            return None
        weights = np.hstack([part for part in parts if part is not None])
        # Measured from the classes' mean, and anchored at a real row, nothing large has to cancel.
        weights -= weights.mean(axis=0)
        return weights, self._scores(self._first_row)[:, 0] - weights @ self._statistics(self._first_row)[0]

    def _statistics(self, X: Array) -> Array:
        return np.hstack([factor.statistics(X) for factor in self._factors])

    def sufficient_statistics(self, X: Any) -> Array:
        """Return u(x) for each row: the features on which `coef_` acts."""
        X = self._queries(X)
        self._locate_fault(X)
        return self._statistics(X)

    def _draw(self, k: int, count: int, rng: np.random.Generator) -> Array:
        X = np.empty(
            (count, self.n_features_in_), dtype=object if self._reading["dtype"] is object else float
        )
        for factor in self._factors:
            X[:, factor.columns] = factor.draw(k, count, rng)
        return X

    @property
    def posteriors_(self) -> dict[Any, list[Prior]]:
        """For each class, the posterior of each factor of its density, in the order of the columns."""
        check_is_fitted(self)
        return {
            label: [posterior for factor in self._factors for posterior in factor.posteriors(k)]
            for k, label in enumerate(self.classes_.tolist())
        }
