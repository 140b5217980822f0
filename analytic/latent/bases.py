"""Design matrices of basis functions of one input, for any of the regressions."""

from typing import Any

import numpy as np
from scipy.special import expit

from bayeszoo.analytic.core import parameters
from bayeszoo.analytic.core.data import column
from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.numbers import as_numbers, require
from bayeszoo.analytic.core.types import Array


def polynomial_basis(x: Any, degree: int, *, constant: bool = True) -> Array:
    """Return the columns 1, x, x², …, x^degree; without `constant`, from x.

    >>> import bayeszoo as bz
    >>> bz.polynomial_basis([2, 3], 2).tolist()
    [[1.0, 2.0, 4.0], [1.0, 3.0, 9.0]]
    """
    inputs = column("x", x).values
    with np.errstate(over="ignore"):
        powers = np.vander(inputs, parameters.whole("degree", degree) + 1, increasing=True)
    require("x", np.isfinite(powers[:, -1]), inputs, f"a number whose power {degree} fits in float64")
    return powers if constant else powers[:, 1:]


def gaussian_basis(x: Any, centers: Any, width: Any, *, constant: bool = True) -> Array:
    """Return a column of ones, then exp(-(x - c)² / (2 width²)) for each centre c.

    `width` is one number or one for each centre.

    >>> import bayeszoo as bz
    >>> bz.gaussian_basis([0], centers=[0, 1], width=1).round(3).tolist()
    [[1.0, 1.0, 0.607]]
    """
    return _design(np.exp(-np.square(_offsets(x, centers, width)) / 2), constant)


def sigmoid_basis(x: Any, centers: Any, width: Any, *, constant: bool = True) -> Array:
    """Return a column of ones, then 1 / (1 + exp(-(x - c) / width)) for each centre c.

    >>> import bayeszoo as bz
    >>> bz.sigmoid_basis([0], centers=[0, 1], width=1, constant=False).round(3).tolist()
    [[0.5, 0.269]]
    """
    return _design(expit(_offsets(x, centers, width)), constant)


def _offsets(x: Any, centers: Any, width: Any) -> Array:
    places, widths = parameters.vector("centers", centers).values, as_numbers("width", width).values
    if widths.shape not in ((), places.shape):
        raise InputError(
            f"width has shape {widths.shape}; expected one number, or {len(places)} as in centers"
        )
    require("width", widths > 0, widths, "a number above 0")
    offsets: Array = (column("x", x).values[:, None] - places) / widths
    return offsets


def _design(columns: Array, constant: bool) -> Array:
    return np.column_stack([np.ones(len(columns)), columns]) if constant else columns
