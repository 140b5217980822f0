"""Density and class probabilities from the K nearest neighbours, found on a k-d tree."""

from typing import Any, Self

import numpy as np
from scipy.special import gammaln
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.estimator import queries, validated
from bayeszoo.analytic.core.numbers import require
from bayeszoo.analytic.core.parameters import generator, whole
from bayeszoo.analytic.core.types import Array, Seed
from bayeszoo.analytic.methods.arguments import encode_classes
from bayeszoo.analytic.methods.density import Density
from bayeszoo.analytic.methods.kd_tree import Tree


class _Neighbors:
    n_neighbors: int

    def _plant(self, X: Array, order: Array) -> None:
        """Build the tree on the rows taken in this order."""
        self._k = whole("n_neighbors", self.n_neighbors, 1)
        if self._k > len(X):
            raise InputError(
                f"n_neighbors is {self._k}; expected at most the number of rows, n_samples={len(X)}"
            )
        self._tree = Tree.of(X, order)
        self.n_samples_fit_ = len(X)

    def _search(self, X: Array, k: int) -> tuple[Array, Array]:
        squares, found = self._tree.nearest(X, k)
        if (too_far := np.isinf(squares[:, 0])).any():
            raise InputError(f"X: row {too_far.argmax()} is too far away for its distance to be held")
        return squares, found

    def kneighbors(self, X: Any = None, n_neighbors: int | None = None, return_distance: bool = True) -> Any:
        """Return the Euclidean distances to each row's neighbours, nearest first, and their row numbers.

        Without X the rows are those of the fit, and none is its own neighbour.
        """
        check_is_fitted(self)
        k, spare = self._k if n_neighbors is None else whole("n_neighbors", n_neighbors, 1), int(X is None)
        require("n_neighbors", k + spare <= self.n_samples_fit_, k, f"at most {self.n_samples_fit_ - spare}")
        rows = self._tree.points[np.argsort(self._tree.rows)] if X is None else queries(self, X)
        squares, found = self._search(rows, k + spare)
        if X is None:
            squares[found == np.arange(len(rows))[:, None]] = np.inf
        nearest = np.arange(len(rows))[:, None], np.argsort(squares, axis=1)[:, :k]
        return (np.sqrt(squares[nearest]), found[nearest]) if return_distance else found[nearest]


class NeighborsDensity(_Neighbors, Density):
    """p(x) = K / (N V), where V is the volume of the smallest ball about x that holds K rows.

    Its tails fall only as 1/|x|^D, so its integral is infinite, and `score` rewards small K unduly.
    It is infinite at a point where K rows coincide.

    >>> import bayeszoo as bz
    >>> import numpy as np
    >>> np.exp(bz.NeighborsDensity(2).fit([[1], [2], [4], [8]]).score_samples([[3]])).round(3).tolist()
    [0.25]
    """

    def __init__(self, n_neighbors: int = 5) -> None:
        self.n_neighbors = n_neighbors

    def fit(self, X: Any, y: Any = None) -> Self:
        """Build the tree."""
        X = validated(self, X)
        self._plant(X, np.arange(len(X)))
        return self

    def _log_density(self, X: Array) -> Array:
        d = X.shape[1]
        radii = np.sqrt(self._search(X, self._k)[0][:, 0])
        with np.errstate(divide="ignore"):
            log_volume = d * np.log(np.sqrt(np.pi) * radii) - gammaln(d / 2 + 1)
        return np.asarray(np.log(self._k / self.n_samples_fit_) - log_volume)


class NeighborsClassifier(_Neighbors, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """p(k | x) = K_k / K, the share of class k among the K rows nearest to x.

    Ties are broken at random: `random_state` ranks the training rows, and of the tied classes the one
    with the best-ranked neighbour wins. So a query always gets the same answer, alone or among others.

    >>> import bayeszoo as bz
    >>> model = bz.NeighborsClassifier(3).fit([[0], [1], [2], [9]], ["a", "a", "b", "b"])
    >>> model.predict_proba([[0.5]]).round(3).tolist(), model.predict([[0.5]]).tolist()
    ([[0.667, 0.333]], ['a'])
    """

    def __init__(self, n_neighbors: int = 5, *, random_state: Seed = 0) -> None:
        self.n_neighbors = n_neighbors
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Build the tree."""
        X, y = validated(self, X, y)
        self.classes_, self._codes = encode_classes(np.array(y))
        rng = generator(self.random_state)
        # Shuffled, so that among rows at equal distances those listed first have no advantage.
        self._plant(X, rng.permutation(len(X)))
        self._ranks = rng.permutation(len(X))
        return self

    def _vote(self, X: Any) -> tuple[Array, Array]:
        """Return the votes for each class, and the winner."""
        X = queries(self, X)
        found = self._search(X, self._k)[1]
        codes, rows, n_classes = self._codes.take(found), np.arange(len(found)), len(self.classes_)
        cells = rows[:, None] * n_classes + codes
        votes = np.bincount(cells.ravel(), minlength=len(rows) * n_classes)
        merit = votes.take(cells) * self.n_samples_fit_ + self._ranks.take(found)
        return votes.reshape(-1, n_classes), codes[rows, merit.argmax(axis=1)]

    def predict(self, X: Any) -> Array:
        """Return the class with most votes."""
        winners = self._vote(X)[1]
        return np.asarray(self.classes_[winners])

    def predict_proba(self, X: Any) -> Array:
        """Return K_k / K. A tie's losers are lower by one last digit, so the largest is `predict`'s."""
        votes, winners = self._vote(X)
        shares, rows = votes / self._k, np.arange(len(votes))
        lost = votes == votes[rows, winners][:, None]
        lost[rows, winners] = False
        shares[lost] = np.nextafter(shares[lost], 0)
        return np.asarray(shares)
