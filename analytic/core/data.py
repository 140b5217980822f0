"""Validated data: the one form in which both the closed form and its twin receive observations."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.numbers import Named, Names, as_numbers, index_names, order_of, require
from bayeszoo.analytic.core.types import Array

# Blocks of about this many cells stay in cache while a statistic makes several passes over them.
_BLOCK_CELLS = 1 << 17
_LEAST_BLOCK_ROWS = 4096


@dataclass(frozen=True)
class Data:
    """Float64 arrays with one row for each observation, by the name of the argument that gave them.

    `labels` has the names along each dimension; those of a single column are under "column".
    """

    arrays: Mapping[str, Array]
    labels: Mapping[str, Names] = field(default_factory=dict)
    weights: Array | None = None

    @classmethod
    def of(cls, labels: Mapping[str, Names | None] | None = None, **arrays: Array) -> Self:
        """Gather arrays, leaving out dimensions that have no names."""
        return cls(arrays, {dim: names for dim, names in (labels or {}).items() if names})

    def __getitem__(self, name: str) -> Array:
        return self.arrays[name]

    def __len__(self) -> int:
        return len(next(iter(self.arrays.values())))

    def take(self, rows: slice | Array) -> Self:
        """Return some of the rows."""
        weights = None if self.weights is None else self.weights[rows]
        return replace(
            self, arrays={name: array[rows] for name, array in self.arrays.items()}, weights=weights
        )

    def blocks(self) -> Iterator[Self]:
        """Yield the rows in cache-sized blocks; no rows make one empty block."""
        width = sum(int(np.prod(array.shape[1:])) for array in self.arrays.values())
        size = max(_BLOCK_CELLS // width, _LEAST_BLOCK_ROWS)
        for start in range(0, max(len(self), 1), size):
            yield self.take(slice(start, start + size))


def flatten_column(argument: str, array: Array) -> Array:
    """Return one value, a vector or a one-column table as a vector."""
    if array.ndim > 2 or (array.ndim == 2 and array.shape[1] != 1):
        raise InputError(f"{argument} has shape {array.shape}; expected one column")
    return array.reshape(-1)


def column(argument: str, values: Any) -> Named:
    """Return one number for each observation."""
    array, names = as_numbers(argument, values)
    return Named(flatten_column(argument, array), names)


def single_column(x: Any) -> Data:
    """Return the data of a model whose observation is one number."""
    values, names = column("x", x)
    return Data.of({"column": names}, x=values)


def positive_column(x: Any) -> Data:
    """Return the data of a model whose observation is one number above 0."""
    data = single_column(x)
    require("x", data["x"] > 0, data["x"], "a number above 0")
    return data


def per_row(argument: str, values: Any, count: int) -> Array:
    """Return one number for each of `count` observations, from one number or one for each."""
    array = as_numbers(argument, values).values
    if array.ndim > 0 and len(array := flatten_column(argument, array)) != count:
        raise InputError(f"{argument} has {len(array)} values; expected one number, or {count}: one a row")
    return np.broadcast_to(array, (count,))


def table(argument: str, values: Any, width: int, known: Names | None, *, lone_row: bool = False) -> Named:
    """Return rows of `width` numbers, matching columns by name if they and the model both have names.

    A flat list could be one column or one row, so it is taken as a row only with `lone_row`.
    """
    array, names = as_numbers(argument, values)
    if array.ndim < 2 and (width == 1 or array.size == 0):
        array = array.reshape(-1, width)
    elif array.ndim == 1 and lone_row and len(array) == width:
        return table(argument, as_row(values), width, known)
    if array.ndim != 2 or array.shape[1] != width:
        hint = ", as in [[…]] for a single row" if array.shape == (width,) else ""
        raise InputError(f"{argument} has shape {array.shape}; expected rows of {width} columns{hint}")
    return Named(array[:, order_of(argument, names, known, "columns")], known or names)


def is_flat(values: Any, width: int) -> bool:
    """Say whether these are `width` numbers in a list, array or series."""
    if isinstance(values, list | tuple):
        return len(values) == width and all(map(np.isscalar, values))
    return getattr(values, "shape", None) == (width,)


def as_row(values: Any) -> Any:
    """Return a vector as a table of one row, whose columns keep the names of a pandas series."""
    if not (names := index_names(values)):
        return np.asanyarray(values)[None]
    # Counts of codes, as `value_counts` gives them, are indexed by position in any order.
    return (values.sort_index() if set(names) == set(range(len(names))) else values).to_frame().T
