"""Turning whatever a user passes into finite float64 arrays, or saying what is wrong with it."""

import math
import numbers
from collections.abc import Hashable
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np

from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.types import Array, Real

type Names = tuple[Hashable, ...]

# BLAS shares a longer dot product among threads, which then spin and take cores from the work that follows.
_UNTHREADED_CELLS = 8192


class Named(NamedTuple):
    """An array, with the names of its columns if it came with any."""

    values: Array
    names: Names | None = None


def unwrap(values: Any) -> Any:
    """Return a narwhals frame or series for a dataframe library's object, and anything else as it is."""
    if isinstance(values, np.ndarray | list | tuple | range | numbers.Number):
        return values
    import narwhals

    return narwhals.from_native(values, pass_through=True, eager_only=True, allow_series=True)


def as_array(argument: str, values: Any) -> Named:
    """Return values as an array of any dtype, refusing masked cells and ragged rows."""
    values, names = unwrap(values), None
    if hasattr(values, "to_native"):
        found = tuple(values.columns) if hasattr(values, "columns") else (values.name,)
        # pandas numbers unnamed columns, and unnamed series are called None or "".
        if found not in (tuple(range(len(found))), (None,), ("",)):
            names = tuple(str(name) for name in found)
        values = values.to_numpy()
    if isinstance(values, np.ma.MaskedArray):
        require(argument, ~np.ma.getmaskarray(values), np.full(values.shape, "masked"), "a value", names)
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"{argument}: the rows have different lengths") from None
    # NumPy turns a list of numbers and strings into strings alone, which would hide the bad one.
    is_coerced = array.dtype.kind in "US" and not isinstance(values, np.ndarray)
    return Named(np.asarray(values, dtype=object) if is_coerced else array, names)


def as_numbers(argument: str, values: Any) -> Named:
    """Return values as finite float64, without a copy where they already are."""
    array, names = as_array(argument, values)
    if array.dtype.kind not in "biuf":
        real_types = (numbers.Real, Decimal, np.bool_)
        is_real = np.array([isinstance(cell, real_types) for cell in array.flat], dtype=bool)
        require(argument, is_real.reshape(array.shape) & (array.dtype.kind == "O"), array, "a number", names)
    may_be_infinite = array.dtype.kind not in "biu"
    try:
        array = array.astype(np.float64, copy=False)
    except OverflowError:
        raise InputError(f"{argument}: a value is too large for float64") from None
    if may_be_infinite and not has_finite_squares(array):
        require(argument, np.isfinite(array), array, "a finite number", names)
    return Named(array, names)


def sum_of_squares(values: Array) -> Real:
    """Return the sum of the squares of all cells, in the calling thread."""
    flat = values.ravel(order="K")
    if len(flat) <= _UNTHREADED_CELLS:
        return np.vdot(flat, flat)
    pieces = flat[len(flat) % _UNTHREADED_CELLS :].reshape(-1, _UNTHREADED_CELLS)
    return np.vecdot(pieces, pieces).sum() + sum_of_squares(flat[: len(flat) % _UNTHREADED_CELLS])


def has_finite_squares(values: Array) -> bool:
    """Say whether the sum of squares is finite: one quick pass that clears nearly all data of NaN and inf."""
    with np.errstate(all="ignore"):
        return math.isfinite(sum_of_squares(values))


def index_names(values: Any) -> Names | None:
    """Return the index of a pandas series or frame, unless it only numbers the rows in order."""
    names = tuple(values.index.tolist()) if hasattr(values, "iloc") else ()
    return None if names == tuple(range(len(names))) else names


def order_of(argument: str, names: Names | None, wanted: Names | None, what: str = "names") -> Any:
    """Return the index that puts named things in the wanted order; without both names, their own order."""
    if not (names and wanted):
        return slice(None)
    place, texts = {str(name): k for k, name in enumerate(names)}, [str(name) for name in wanted]
    if len(names) != len(texts) or place.keys() != set(texts):
        raise InputError(f"{argument} has the {what} {list(names)!s:.300}; the model has {texts!s:.300}")
    return slice(None) if list(place) == texts else [place[text] for text in texts]


def require(argument: str, holds: Real, values: Real, expected: str, names: Names | None = None) -> None:
    """Raise an `InputError` at the first place where `holds` is false."""
    if np.all(holds):
        return
    place = np.unravel_index(np.argmin(holds), np.shape(holds))
    value = np.broadcast_to(values, np.shape(holds))[place]
    shown = f"{value:.15g}" if isinstance(value, float) else f"{value!s:.60}"
    if isinstance(value, str) and not isinstance(value, np.str_):
        shown = repr(shown)
    where = f"{argument}: row {place[0]}" if place else argument
    if len(place) > 1:
        where += f", column {names[place[1]]!r}" if names else f", column {place[1]}"
    error = InputError(f"{where} is {shown}; expected {expected}")
    error.argument, error.place = argument, tuple(map(int, place))
    error.problem = f"is {shown}; expected {expected}"
    raise error


def require_counts(argument: str, values: Array, names: Names | None = None, least: int = 0) -> None:
    """Raise an `InputError` unless every value is a whole number, `least` or more."""
    whole = (values >= least) & (values == np.floor(values))
    require(argument, whole, values, f"a whole number, {least} or more", names)
