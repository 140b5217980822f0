"""K-means."""

import math
import warnings
from typing import Any, Self

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning

from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.estimator import queries, require_finite, validated
from bayeszoo.analytic.core.parameters import generator
from bayeszoo.analytic.core.types import Array
from bayeszoo.analytic.latent.em import CollapseError, check_number
from bayeszoo.analytic.latent.kernels.nearest import assign, nearest
from bayeszoo.analytic.latent.lloyd import LloydSteps
from bayeszoo.analytic.latent.options import (
    check_choice,
    count_starts,
    finite_array,
    row_weights,
    weighted_rows,
)
from bayeszoo.analytic.latent.starts import climb, search

_OVERFLOW = "X is too large: its squared distances overflow; rescale it"


class KMeans(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """K-means: the centres that minimise the inertia J = Σₙ minₖ |xₙ - μₖ|².

    It is EM for Gaussians that share a variance, as that variance goes to zero. The E step gives each row
    to its nearest centre, and the M step moves each centre to the mean of its rows.

    `init` is "k-means++", "random" or the centres. `n_init="auto"` tries ten starts, on samples if the data
    are large. A run stops when the share of the inertia still to lose is below `tol`; `tol=0` runs exactly
    `max_iter` steps. `history_` holds `Step(-inertia, centres)` for the start and each iteration.

    >>> import bayeszoo as bz
    >>> fit = bz.KMeans(2, random_state=0).fit([[0], [1], [10], [12]])
    >>> sorted(fit.cluster_centers_.ravel().tolist()), fit.inertia_
    ([0.5, 11.0], 2.5)
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "k-means++",
        n_init: int | str = "auto",
        max_iter: int = 1000,
        tol: float = 1e-6,
        random_state: Any = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Find the centres. `y` is ignored."""
        X = validated(self, X, order="C")
        rows, weights = weighted_rows(X, sample_weight, "n_clusters", self.n_clusters)
        check_number("tol", self.tol, minimum=0)
        n_starts = count_starts(self.n_init, 10)
        try:
            if isinstance(self.init, str):
                check_choice("init", self.init, ["k-means++", "random"])
                steps = LloydSteps(rows, weights, self.n_clusters, self.init)
                size = max(2000, 100 * self.n_clusters) if self.n_init == "auto" else None
                result = search(steps, n_starts, size, generator(self.random_state), self.tol, self.max_iter)
            else:
                start = finite_array("init", self.init, (self.n_clusters, X.shape[1]))
                result = climb(LloydSteps(rows, weights, self.n_clusters), [start], self.tol, self.max_iter)
        except CollapseError as error:
            raise InputError(_OVERFLOW) from error
        self.cluster_centers_ = result.parameters
        self.inertia_ = 0.0 - result.objective
        self.n_iter_, self.converged_, self.history_ = result.n_iter, result.converged, result.history
        self._n_features_out = self.n_clusters
        # A search may have sorted the rows, and rows without weight have no label yet.
        in_order = rows is X and not isinstance(self.init, str)
        self.labels_ = result.statistics.labels if in_order else nearest(X, result.parameters)[1]
        if result.converged and (found := np.count_nonzero(result.statistics.counts)) < self.n_clusters:
            message = (
                f"only {found} of n_clusters={self.n_clusters} hold rows; X may have too few distinct rows"
            )
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    def predict(self, X: Any) -> Array:
        """Return the index of each row's nearest centre."""
        # A scan for NaN would take as long as the assignment, whose inertia shows any NaN.
        X = queries(self, X, order="C", ensure_all_finite=False)
        inertia, labels = nearest(X, self._centres())
        if not math.isfinite(inertia):
            require_finite(X)
            raise InputError(_OVERFLOW)
        return labels

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Return minus the inertia of X."""
        X = queries(self, X, order="C")
        return -assign(X, row_weights(sample_weight, len(X)), self._centres()).inertia

    def transform(self, X: Any) -> Array:
        """Return each row's distance to each centre."""
        distances: Array = cdist(queries(self, X), self._centres())
        return distances

    def _centres(self) -> Array:
        return np.ascontiguousarray(self.cluster_centers_, dtype=float)
