"""The estimators' data, validated as scikit-learn would, but at once for a plain array that is in order."""

from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from bayeszoo.analytic.core.estimator import validated
from bayeszoo.analytic.core.types import Array


def _is_ready(estimator: object, X: Any) -> bool:
    # On a classroom's data the general checks take longer than the method itself.
    is_plain = type(X) is np.ndarray and X.dtype == np.float64 and X.ndim == 2 and X.size > 0
    if not is_plain or not X.flags.c_contiguous or hasattr(estimator, "feature_names_in_"):
        return False
    return bool(np.isfinite(np.vdot(X, X)))


def unlabelled(estimator: Any, X: Any) -> Array:
    """Return the rows to fit."""
    if not _is_ready(estimator, X):
        return np.asarray(validated(estimator, X))
    estimator.n_features_in_ = X.shape[1]
    return np.asarray(X)


def labelled(estimator: Any, X: Any, y: Any) -> tuple[Array, Array]:
    """Return the rows to fit and their labels."""
    if (
        type(y) is np.ndarray
        and y.dtype.kind in "biuU"
        and _is_ready(estimator, X)
        and y.shape == X.shape[:1]
    ):
        estimator.n_features_in_ = X.shape[1]
    else:
        X, y = validated(estimator, X, y)
    return X, y


def queries(estimator: Any, X: Any) -> Array:
    """Return the rows on which a fitted estimator is to be used."""
    if _is_ready(estimator, X) and X.shape[1] == getattr(estimator, "n_features_in_", None):
        return np.asarray(X)
    check_is_fitted(estimator)
    return np.asarray(validated(estimator, X, reset=False))
