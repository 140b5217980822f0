"""scikit-learn's validation for the estimators, raising this library's error."""

from typing import Any

import numpy as np
from sklearn.utils.validation import validate_data

from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.numbers import as_array, require


def validated(estimator: object, X: Any, y: Any = "no_validation", **options: Any) -> Any:
    """Return X (and y, if given) as `validate_data` does, with X in float64."""
    for name, values in (("X", X), ("y", y)):
        # scikit-learn would drop the mask and use the values under it.
        if isinstance(values, np.ma.MaskedArray) and np.ma.getmaskarray(values).any():
            row = np.argwhere(np.ma.getmaskarray(values))[0, 0]
            raise InputError(f"{name}: row {row} is masked; expected a number")
    try:
        return validate_data(estimator, X, y, **{"dtype": np.float64, **options})
    except ValueError as error:
        if "NaN" not in str(error) and "infinity" not in str(error):
            raise InputError(str(error)) from error
        # scikit-learn does not say where the value is.
        for name, values in (("X", X), ("y", y)):
            array, names = as_array(name, values)
            if array.dtype.kind == "f":
                allowed = np.isnan(array) & (name == "X" and options.get("ensure_all_finite") == "allow-nan")
                require(name, np.isfinite(array) | allowed, array, "a finite number, not NaN or inf", names)
        raise InputError(str(error)) from error
