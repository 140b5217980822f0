"""The perceptron, with a record of every correction and a verdict on data that it cannot learn."""

import warnings
from typing import Any, Self

import numpy as np
from scipy.optimize import linprog
from scipy.sparse import csr_array, vstack
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.estimator import queries, validated
from bayeszoo.analytic.core.numbers import require
from bayeszoo.analytic.core.parameters import generator, positive, whole
from bayeszoo.analytic.core.types import Array, Seed
from bayeszoo.analytic.methods.arguments import encode_classes, option
from bayeszoo.analytic.methods.standard_units import StandardUnits

MAX_HISTORY = 50_000_000
_ROWS_PER_WEIGHT = 50
_BLOCK_CELLS = 1 << 15


class Perceptron(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A linear discriminant that is corrected after each mistake.

    With targets t = ±1 and x ending in a constant 1, a row with t w·x ≤ 0 changes the weights by

    - `rule="relaxation"`: w ← w + η (1 - t w·x) t x / |x|², which for η = 1 lands on t w·x = 1;
    - `rule="fixed"`: w ← w + η t x.

    If a plane separates the classes with margin γ and |x| ≤ R, there are at most (R/γ)² mistakes, divided
    by η(2 - η) under relaxation. With more classes, the true class and its best rival share the step.
    The rule sees standardised features unless `standardize=False`; weights are reported in the data's units.

    `outcome_` is "separated", "inseparable" (proved by a linear programme, once `n_iter_no_change` epochs
    have brought no gain) or "unfinished" (`max_iter` ran out). The last two warn, and leave the best
    epoch's mean weights. `mistakes_` counts the corrections in each epoch, and `history()` replays them.

    >>> import bayeszoo as bz
    >>> X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> model = bz.Perceptron().fit(X, [0, 0, 0, 1])
    >>> model.outcome_, model.predict(X).tolist()
    ('separated', [0, 0, 0, 1])
    """

    def __init__(
        self,
        *,
        rule: str = "relaxation",
        eta0: float = 1.0,
        max_iter: int = 1000,
        n_iter_no_change: int = 20,
        standardize: bool = True,
        shuffle: bool = True,
        random_state: Seed = 0,
    ) -> None:
        self.rule = rule
        self.eta0 = eta0
        self.max_iter = max_iter
        self.n_iter_no_change = n_iter_no_change
        self.standardize = standardize
        self.shuffle = shuffle
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Cycle through the rows, starting from zero weights, until an epoch has no mistake."""
        from bayeszoo.analytic.methods.perceptron_epoch import TIE, closest_rivals, run_epoch

        relax = option("rule", self.rule, ("relaxation", "fixed")) == "relaxation"
        rate = positive("eta0", self.eta0)
        require("eta0", rate < 2 or not relax, rate, "a number below 2, or relaxation overshoots")
        epochs = whole("max_iter", self.max_iter, 1)
        patience = whole("n_iter_no_change", self.n_iter_no_change, 1)
        X, y = validated(self, X, y)
        self.classes_, codes = encode_classes(y, minimum=2)
        n, d = X.shape
        self._units = StandardUnits.of(X) if self.standardize else StandardUnits(np.zeros(d), np.ones(d))
        self._order = generator(self.random_state).permutation(n) if self.shuffle else np.arange(n)
        X = X.take(self._order, axis=0) if self.shuffle else X
        self._rows, self._codes = rows, codes = self._units.augmented(X), codes[self._order]

        def errors_of(candidate: Array) -> int:
            return int(np.count_nonzero(closest_rivals(rows, codes, candidate)[1] <= TIE * rate))

        weights = np.zeros((len(self.classes_), d + 1))
        self._corrections = []
        fewest, best_epoch, separable = n + 1, 0, None
        for epoch in range(1, epochs + 1):
            average = weights.copy()
            self._corrections.append(run_epoch(rows, codes, weights, average, rate, relax))
            if len(self._corrections[-1][0]) == 0 or (epoch == epochs and errors_of(weights) == 0):
                self._weights, fewest = weights, 0
                break
            # Where the classes overlap the weights jump about, and their average is far better.
            if (errors := errors_of(average)) < fewest:
                self._weights, fewest, best_epoch = average, errors, epoch
            if separable is None and fewest and (epoch - best_epoch >= patience or epoch == epochs):
                # Classes that overlap in some of the rows overlap in all, and some are quicker to ask.
                strides = sorted({1 + n // (_ROWS_PER_WEIGHT * weights.size), 1}, reverse=True)
                separable = all(_separable(X[::step], codes[::step], len(weights)) for step in strides)
                if not separable:
                    break

        self.mistakes_ = np.array([len(wrong) for wrong, _, _ in self._corrections])
        self.n_iter_, self.converged_ = len(self.mistakes_), bool(fewest == 0)
        self.outcome_ = "separated" if self.converged_ else "unfinished" if separable else "inseparable"
        reported = self._units.in_data_units(self._discriminants(self._weights))
        self.coef_, self.intercept_ = reported[:, :-1], reported[:, -1]
        if not self.converged_:
            cause = f"max_iter={epochs} ran out" if separable else "the classes are not linearly separable"
            warnings.warn(f"{cause}; the best weights get {fewest} of {n} rows wrong", ConvergenceWarning, 2)
        return self

    def decision_function(self, X: Any) -> Array:
        """Return w·x: one value for each row with two classes, else a column for each class."""
        X = queries(self, X)
        weights = self._discriminants(self._weights)
        slopes, blocks = (
            (weights[:, :-1] / self._units.scale).T,
            np.array_split(X, 1 + X.size // _BLOCK_CELLS),
        )
        scores = np.concatenate([(block - self._units.centre) @ slopes for block in blocks]) + weights[:, -1]
        return np.asarray(scores[:, 0] if len(weights) == 1 else scores)

    def predict(self, X: Any) -> Array:
        """Return the class with the highest score."""
        scores = self.decision_function(X)
        return np.asarray(
            self.classes_[(scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)]
        )

    def history(self) -> tuple[Array, Array, Array]:
        """Return, for each correction, the row that caused it and then `coef_` and `intercept_` after it."""
        check_is_fitted(self)
        wrong, rivals, steps = (np.concatenate(part) for part in zip(*self._corrections, strict=True))
        if len(wrong) * self._weights.size > MAX_HISTORY:
            raise InputError(
                f"the history holds {len(wrong) * self._weights.size:,} weights; the limit is {MAX_HISTORY:,}"
            )
        changes, at = np.zeros((len(wrong), *self._weights.shape)), np.arange(len(wrong))
        changes[at, self._codes[wrong]] = moves = steps[:, None] * self._rows[wrong]
        changes[at, rivals] = -moves
        path = self._units.in_data_units(self._discriminants(changes.cumsum(axis=0)))
        return self._order[wrong], path[..., :-1], path[..., -1]

    def _discriminants(self, weights: Array) -> Array:
        """Two classes need only the difference of their weight vectors."""
        return np.diff(weights, axis=-2) if len(self.classes_) == 2 else weights


def _separable(X: Array, codes: Array, n_classes: int) -> bool:
    """Whether some weights give every row a lead of 1.

    The programme starts empty and takes in the rows that its solution gets most wrong, so it stays small.
    """
    from bayeszoo.analytic.methods.perceptron_epoch import closest_rivals

    rows, codes = StandardUnits.of(X).augmented(X), np.ascontiguousarray(codes)
    width = rows.shape[1]
    weights, constraints = np.zeros((n_classes, width)), []
    while True:
        rivals, leads = closest_rivals(rows, codes, weights)
        taken = min(3 * weights.size, len(leads))
        worst = np.argpartition(leads, taken - 1)[:taken]
        worst = worst[leads[worst] < 0.5]
        if len(worst) == 0:
            return True
        columns = np.stack([codes[worst], rivals[worst]], axis=1)[..., None] * width + np.arange(width)
        entries = np.hstack([-rows[worst], rows[worst]])
        starts = 2 * width * np.arange(len(worst) + 1)
        constraints.append(csr_array((entries.ravel(), columns.ravel(), starts), (len(worst), weights.size)))
        matrix = vstack(constraints)
        solution = linprog(np.zeros(weights.size), matrix, -np.ones(matrix.shape[0]), bounds=(None, None))
        if not solution.success:
            return False
        weights = solution.x.reshape(weights.shape)
        weights -= weights.mean(axis=0)  # leads are unchanged, and the kernels count on a sum of zero
