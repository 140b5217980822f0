"""What the density estimators share."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, DensityMixin

from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.estimator import queries
from bayeszoo.analytic.core.types import Array


def require_spread(X: Array, remedy: str) -> None:
    """Refuse a feature that does not vary, and so suggests no scale."""
    for column in np.flatnonzero(X[0] == X[-1]):
        if (X[:, column] == X[0, column]).all():
            raise InputError(
                f"X: column {column} is {X[0, column]:g} in all of n_samples={len(X)} rows; {remedy}"
            )


class Density(DensityMixin, BaseEstimator):  # type: ignore[misc]
    """An estimate of p(x). A subclass supplies `fit` and `_log_density`."""

    def _log_density(self, X: Array) -> Array:
        raise NotImplementedError

    def score_samples(self, X: Any) -> Array:
        """Return log p(x) for each row."""
        return self._log_density(queries(self, X))

    def score(self, X: Any, y: Any = None) -> float:
        """Return the log likelihood of all the rows."""
        return float(self.score_samples(X).sum())
