"""The estimators' data, validated as scikit-learn would, but raising this library's error."""

import math
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.utils.validation import check_is_fitted, validate_data

from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.numbers import as_array, as_numbers, has_finite_squares, require, unwrap
from bayeszoo.analytic.core.types import Array

_NO_Y: Any = "no_validation"
_SIGNS_OF_A_BAD_CELL = ("NaN", "NAType", "infinity", "could not convert", "inhomogeneous")


class _WrongTypeError(InputError, TypeError):
    """Bad input for which scikit-learn's contract asks for a `TypeError`."""


def validated(estimator: Any, X: Any, y: Any = _NO_Y, **options: Any) -> Any:
    """Return X (and y, if given) as `validate_data` does, with X in float64 unless `dtype` says otherwise."""
    options = {"dtype": np.float64, **options}
    # On a classroom's data scikit-learn's general checks take longer than the method itself.
    if _needs_no_work(estimator, X, y, options):
        estimator.n_features_in_ = X.shape[1]
        data: Any = X if y is _NO_Y else (X, y)
        # An overflow has been seen by now, or is the caller's to see, so a spread of rows stands for all.
        rows = X[:: 1 + len(X) // 64]
    else:
        data = _converted(estimator, X, y, options)
        rows = data if y is _NO_Y else data[0]
    if options.get("reset", True):
        check_magnitude("X", rows)
    return data


def queries(estimator: Any, X: Any, **options: Any) -> Array:
    """Return the rows on which a fitted estimator is to be used."""
    if not hasattr(estimator, "n_features_in_"):
        check_is_fitted(estimator)
    rows: Array = validated(estimator, X, reset=False, **options)
    return rows


def require_finite(X: Array) -> None:
    """Refuse NaN and inf in rows that were not scanned for them, once a result has hinted at them."""
    require("X", np.isfinite(X), X, "a finite number, not NaN or inf")


def check_magnitude(name: str, values: Array) -> None:
    """Refuse data whose squares float64 cannot hold."""
    size = max(values.max(), -values.min()) if values.dtype == np.float64 else 0
    if 1e140 < size < np.inf or 0 < size < 1e-140:
        raise InputError(f"{name} is too {'large' if size > 1 else 'small'} to be squared; rescale it")


def _converted(estimator: Any, X: Any, y: Any, options: dict[str, Any]) -> Any:
    for name, values in (("X", X), ("y", y)):
        if issparse(values):
            raise InputError(f"{name} is sparse; expected dense data, such as {name}.toarray()")
        if isinstance(values, np.ma.MaskedArray):
            as_array(name, values)  # scikit-learn would drop the mask and use the values under it
    if _holds_times(X):
        # scikit-learn would count ticks of whatever unit they have, and read a missing one as -9e18.
        raise InputError("X holds dates or durations; expected numbers, such as days since the first date")
    try:
        return validate_data(estimator, X, y, **options)
    except (TypeError, ValueError) as error:
        # scikit-learn does not say where a bad value is.
        if any(sign in str(error) for sign in _SIGNS_OF_A_BAD_CELL):
            _locate_fault("X", X, options)
            if y is not _NO_Y:
                _locate_fault("y", y, options)
        raise (_WrongTypeError if isinstance(error, TypeError) else InputError)(str(error)) from error


def _needs_no_work(estimator: Any, X: Any, y: Any, options: dict[str, Any]) -> bool:
    """Whether `validate_data` would return these arrays as they are."""
    if type(X) is not np.ndarray or X.ndim != 2 or X.size == 0 or not X.flags.c_contiguous:
        return False
    if hasattr(estimator, "feature_names_in_") or len(X) < options.get("ensure_min_samples", 1):
        return False
    if not options.get("reset", True) and X.shape[1] != getattr(estimator, "n_features_in_", None):
        return False
    dtype = options["dtype"]
    if not (X.dtype.kind in "biuf" if dtype == "numeric" else X.dtype in np.atleast_1d(dtype).tolist()):
        return False
    if y is not _NO_Y and not (type(y) is np.ndarray and y.shape == X.shape[:1] and _is_sound(y)):
        return False
    return options.get("ensure_all_finite") is False or _is_sound(X)


def _is_sound(values: Array) -> bool:
    return values.dtype.kind in "biuU" or (values.dtype.kind == "f" and has_finite_squares(values))


def _holds_times(X: Any) -> bool:
    if hasattr(frame := unwrap(X), "to_native") and hasattr(frame, "schema"):
        return any(dtype.is_temporal() for dtype in frame.schema.values())
    return isinstance(X, np.ndarray) and X.dtype.kind in "mM"


def _locate_fault(name: str, values: Any, options: dict[str, Any]) -> None:
    array, names = as_array(name, values)
    holds_labels = not options.get("y_numeric") if name == "y" else options["dtype"] is object
    if array.dtype.kind == "f":
        if name == "y" or options.get("ensure_all_finite") is not False:
            require(name, np.isfinite(array), array, "a finite number, not NaN or inf", names)
    elif holds_labels:
        is_nan = np.frompyfunc(lambda cell: isinstance(cell, float) and math.isnan(cell), 1, 1)
        require(name, ~is_nan(array).astype(bool), array, "a label, not NaN", names)
    else:
        as_numbers(name, values)
