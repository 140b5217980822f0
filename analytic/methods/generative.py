"""What follows from class priors and class densities, whatever the densities are."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.estimator import queries
from bayeszoo.analytic.core.parameters import generator, whole
from bayeszoo.analytic.core.types import Array, Seed
from bayeszoo.analytic.methods.arguments import distribution, encode_classes

_BLOCK_CELLS = 1 << 16


def rows_by_class(codes: Array, counts: Array) -> list[Array]:
    """Return the row numbers of each class."""
    # NumPy sorts narrow integers in linear time.
    order = np.argsort(codes.astype(np.min_scalar_type(len(counts))), kind="stable")
    return np.split(order, np.cumsum(counts)[:-1])


class GenerativeClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """p(k | x) ∝ p(k) p(x | k). A subclass supplies `fit` and the methods that are not implemented here.

    Scores are held with a row for each class, so that sums over classes run along whole vectors.
    """

    priors: Any

    def _log_densities(self, X: Array) -> Array:
        """Return log p(x | k), with a row for each class."""
        raise NotImplementedError

    def _draw(self, k: int, count: int, rng: np.random.Generator) -> Array:
        """Return `count` rows from class k."""
        raise NotImplementedError

    def _queries(self, X: Any) -> Array:
        return queries(self, X)

    def _locate_fault(self, X: Array) -> None:
        """Report a cell that one block refused by its place in the whole of X."""

    def _fit_classes(self, y: Array) -> Array:
        """Set the classes and their probabilities, and return each row's class number."""
        self.classes_, codes = encode_classes(y, minimum=2)
        self.class_count_ = np.bincount(codes)
        self.priors_ = (
            self.class_count_ / len(y)
            if self.priors is None
            else distribution("priors", self.priors, self.classes_.tolist())
        )
        if self.priors_.shape != self.classes_.shape:
            raise InputError(
                f"priors has shape {self.priors_.shape}; expected {len(self.classes_)}, one for each class"
            )
        with np.errstate(divide="ignore"):
            self._log_priors = np.log(self.priors_)
        return codes

    def _log_joint(self, X: Array) -> Array:
        return np.asarray(self._log_densities(X) + self._log_priors[:, None])

    def _scores(self, X: Array) -> Array:
        """Return log p(k | x), up to a constant for each x."""
        raise NotImplementedError

    def _linear_form(self) -> tuple[Array, Array] | None:
        """Return each class's weights and offset, or None if the scores are not linear."""
        raise NotImplementedError

    def _blocks(self, X: Any, score: Callable[[Array], Array]) -> Iterator[tuple[int, Array, Array]]:
        """Yield the first row number, the scores and their maxima for each cache-sized block of rows."""
        X = self._queries(X)
        size = max(256, _BLOCK_CELLS // max(X.shape[1], len(self.classes_)))
        for start in range(0, len(X), size):
            try:
                with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
                    scores = score(X[start : start + size])
            except InputError:
                self._locate_fault(X)
                raise
            yield start, scores, scores.max(axis=0)

    def _relative_scores(self, X: Any) -> Iterator[Array]:
        """Yield blocks of scores in which each x has a best of 0."""
        for start, scores, best in self._blocks(X, self._scores):
            if not np.isfinite(best).all():
                row = start + np.isfinite(best).argmin()
                raise InputError(
                    f"X: row {row} is impossible in every class, so it has no class probabilities"
                )
            scores -= best
            yield scores

    def predict(self, X: Any) -> Array:
        """Return the most probable class."""
        winners = []
        for scores in self._relative_scores(X):
            # The first best class, by vector operations: NumPy's argmax takes the columns one by one.
            countdown = np.arange(len(scores), 0, -1, dtype=np.min_scalar_type(len(scores)))
            winners.append(len(scores) - ((scores == 0) * countdown[:, None]).max(axis=0))
        return np.asarray(self.classes_.take(np.concatenate(winners)))

    def predict_log_proba(self, X: Any) -> Array:
        """Return log p(k | x), with a column for each class."""
        return np.hstack([s - np.log(np.exp(s).sum(axis=0)) for s in self._relative_scores(X)]).T

    def predict_proba(self, X: Any) -> Array:
        """Return p(k | x), with a column for each class."""
        return np.hstack([odds / odds.sum(axis=0) for odds in map(np.exp, self._relative_scores(X))]).T

    def decision_function(self, X: Any) -> Array:
        """Return the log odds of the second of two classes, or else a discriminant for each class."""
        scores = np.hstack([scores for _, scores, _ in self._blocks(X, self._scores)])
        return np.asarray(scores[1] - scores[0] if len(scores) == 2 else scores.T)

    def predict_joint_log_proba(self, X: Any) -> Array:
        """Return log p(k) + log p(x | k), with a column for each class."""
        return np.hstack([scores for _, scores, _ in self._blocks(X, self._log_joint)]).T

    def score_samples(self, X: Any) -> Array:
        """Return log p(x) = log Σ_k p(k) p(x | k). It is low for an outlier, however sure p(k | x) may be."""
        parts = []
        for _, scores, best in self._blocks(X, self._log_joint):
            shift = np.where(np.isfinite(best), best, 0)
            with np.errstate(divide="ignore"):
                parts.append(shift + np.log(np.exp(scores - shift).sum(axis=0)))
        return np.concatenate(parts)

    def sample(self, n_samples: int = 1, random_state: Seed = None) -> tuple[Array, Array]:
        """Return (X, y): draw a class, then a row from it."""
        check_is_fitted(self)
        rng = generator(random_state)
        codes = rng.choice(len(self.classes_), whole("n_samples", n_samples, 1), p=self.priors_)
        by_class = np.concatenate(
            [self._draw(k, count, rng) for k, count in enumerate(np.bincount(codes).tolist()) if count]
        )
        X = np.empty_like(by_class)
        X[np.argsort(codes)] = by_class
        return X, self.classes_[codes]

    def _reported(self, part: int) -> Array:
        check_is_fitted(self)
        if (form := self._linear_form()) is None:
            raise AttributeError("this classifier's discriminants are not linear, so it has no weights")
        return np.diff(form[part], axis=0) if len(self.classes_) == 2 else form[part]

    @property
    def coef_(self) -> Array:
        """W in p(k | x) = softmax(W x + b); with two classes, the one row w in σ(w·x + b)."""
        return self._reported(0)

    @property
    def intercept_(self) -> Array:
        """The offsets b that go with `coef_`."""
        return self._reported(1)
