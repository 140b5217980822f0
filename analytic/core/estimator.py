"""scikit-learn's validation for the estimators, raising this library's error."""

from typing import Any

import numpy as np
from sklearn.utils.validation import validate_data

from bayeszoo.analytic.core.errors import InputError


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
        raise InputError(str(error)) from error
