"""Density and class probabilities from the K nearest neighbours, found on a k-d tree."""

from typing import Any, Self

import numpy as np
from scipy.spatial import KDTree
from scipy.special import gammaln
from sklearn.base import BaseEstimator, ClassifierMixin

from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.parameters import generator, whole
from bayeszoo.analytic.core.types import Array, Seed
from bayeszoo.analytic.methods.arguments import encode_classes
from bayeszoo.analytic.methods.density import Density
from bayeszoo.analytic.methods.inputs import labelled, queries, unlabelled


class _Neighbors:
    n_neighbors: int

    def _plant(self, X: Array, order: Array) -> None:
        """Build the tree on the rows taken in this order."""
        self._k = whole("n_neighbors", self.n_neighbors, 1)
        if self._k > len(X):
            raise InputError(
                f"n_neighbors is {self._k}; expected at most the number of rows, n_samples={len(X)}"
            )
        # The search runs through memory in order if each leaf's rows lie together.
        self._rows = order[_tree(X[order]).indices]
        self._tree = _tree(X[self._rows])
        self.n_samples_fit_ = len(X)

    def _search(self, X: Array) -> tuple[Array, Array]:
        # Queries that lie together visit the same leaves, which are then still in the cache.
        order = _tree(X).indices if len(X) > 500 else slice(None)
        distances, found = np.empty((len(X), self._k)), np.empty((len(X), self._k), dtype=np.intp)
        distances[order], found[order] = self._tree.query(X[order], k=np.arange(1, self._k + 1))
        if not np.isfinite(distances).all():
            raise InputError(
                f"X: row {np.isinf(distances[:, -1]).argmax()} is too far away for its distance to be held"
            )
        return distances, self._rows[found]

    def kneighbors(self, X: Any) -> tuple[Array, Array]:
        """Return the Euclidean distances to each row's neighbours, nearest first, and their row numbers."""
        return self._search(queries(self, X))


def _tree(X: Array) -> KDTree:
    return KDTree(X, leafsize=24, balanced_tree=False, compact_nodes=False)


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
        X = unlabelled(self, X)
        self._plant(X, np.arange(len(X)))
        return self

    def _log_density(self, X: Array) -> Array:
        d = X.shape[1]
        with np.errstate(divide="ignore"):
            log_volume = d * np.log(np.sqrt(np.pi) * self._search(X)[0][:, -1]) - gammaln(d / 2 + 1)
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
        X, y = labelled(self, X, y)
        self.classes_, self._codes = encode_classes(np.array(y))
        rng = generator(self.random_state)
        self._ranks = rng.permutation(len(X))
        # Shuffled, so that among rows at equal distances those listed first have no advantage.
        self._plant(X, rng.permutation(len(X)))
        return self

    def _vote(self, X: Any) -> tuple[Array, Array]:
        """Return the votes for each class, and the winner."""
        neighbors = self.kneighbors(X)[1]
        codes, rows, n_classes = self._codes[neighbors], np.arange(len(neighbors)), len(self.classes_)
        cells = rows[:, None] * n_classes + codes
        votes = np.bincount(cells.ravel(), minlength=len(rows) * n_classes)
        merit = votes[cells] * self.n_samples_fit_ + self._ranks[neighbors]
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
