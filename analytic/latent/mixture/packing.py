"""Packs the statistic of counted rows into one integer, so that adding rows is adding keys."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import scipy

from bayeszoo.analytic.core.data import Data
from bayeszoo.analytic.core.statistics import Events, Tally
from bayeszoo.analytic.core.types import Array
from bayeszoo.analytic.latent.mixture.model import Row

_LARGEST_KEY = 2**62


@dataclass(frozen=True)
class Packing:
    """A key's digits, in the mixed `radices`, are sums of whole numbers that determine a statistic.

    Rows of one *kind* have the same `digits` and key. `kinds` has each row's kind, and `repeats` their sizes.
    """

    pooled: Any
    radices: Array
    digits: Array
    kinds: Array
    repeats: Array
    # The statistic's fields, side by side, are the digits times this matrix.
    expansion: Array

    @classmethod
    def of(cls, row: Row, rows: Data, copies: int) -> Self | None:
        """Return the packing, or None if the data are not counts or `copies` keys cannot share an int64."""
        pooled = row._pooled(rows)
        if not isinstance(pooled, Tally | Events):
            return None
        each = row._each(rows, scored=False)
        fields = np.column_stack([getattr(each, name).reshape(len(rows), -1) for name in _fields(pooled)])
        digits, width = np.ones((len(rows), 1)), len(rows) + 1
        for column in fields.T:
            if _expansion(digits, column[:, None]) is None and (whole := _whole(column)) is not None:
                digits, width = np.column_stack([digits, whole]), width * (int(whole.sum()) + 1)
            if width**copies > _LARGEST_KEY:
                return None
        if (expansion := _expansion(digits, fields)) is None:
            return None
        digits = digits.astype(np.int64)
        radices = digits.sum(axis=0) + 1
        keys = digits @ (radices.cumprod() // radices)
        _, first, kinds, repeats = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
        # Common kinds go first, while the states are still few.
        order = np.argsort(-repeats, kind="stable")
        return cls(pooled, radices, digits[first[order]], np.argsort(order)[kinds], repeats[order], expansion)

    @property
    def keys(self) -> Array:
        """The key of one row of each kind."""
        return np.asarray(self.digits @ (self.radices.cumprod() // self.radices))

    @property
    def width(self) -> int:
        """One more than the key of all the rows."""
        return math.prod(self.radices.tolist())

    def unpack(self, keys: Array) -> Any:
        """Return the batch of statistics that keys stand for, with a `log_base` of 0."""
        digits = np.empty((len(self.radices), len(keys)))
        for digit, radix in zip(digits, self.radices.tolist(), strict=True):
            keys, lower = keys // radix, keys
            digit[:] = lower - keys * radix
        shapes = {name: np.shape(getattr(self.pooled, name)) for name in _fields(self.pooled)}
        ends = np.cumsum([math.prod(shape) for shape in shapes.values()])
        parts = np.split(np.maximum(digits.T @ self.expansion, 0), ends[:-1], axis=1)
        fields = {name: part.reshape(-1, *shapes[name]) for name, part in zip(shapes, parts, strict=True)}
        return type(self.pooled)(log_base=np.zeros(len(keys)), **fields)

    def most_states(self, n_components: int) -> Array:
        """Return an upper bound on the number of distinct states after each kind of row.

        The subset sums of vectors V lie in a zonotope, whose lattice points number at most the sum of the
        absolute minors of V (Stanley). By Cauchy-Binet, their squares sum to det(I + V'V).
        """
        size, counts = len(self.radices), self.repeats.cumsum()
        weighted = self.digits * self.repeats[:, None].astype(float)
        gram = (weighted[:, :, None] * self.digits[:, None, :]).cumsum(axis=0)
        squares = np.linalg.slogdet(np.eye(size) + gram)[1]
        # There are C(rows + size, size) minors, so Cauchy-Schwarz helps where some are large.
        spread = (squares + _log_choose(counts + size, size)) / 2
        box = np.log1p(weighted.cumsum(axis=0)).sum(axis=1)
        one = np.minimum(np.minimum(squares, spread), box)
        ways = _log_choose(self.repeats + n_components - 1, n_components - 1).cumsum()
        return np.asarray(np.exp(np.minimum((n_components - 1) * one, ways)))


def _fields(statistic: Any) -> list[str]:
    return [name for name in vars(statistic) if name != "log_base"]


def _whole(column: Array) -> Array | None:
    """Return a column as the smallest whole numbers that keep its differences, such as 0.5, 2 → 0, 1."""
    for scale in (1, 10, 100, 1000):
        rounded = np.rint(column * scale)
        if rounded.max() < 2**53 and np.array_equal(rounded / scale, column):
            steps = (rounded - rounded.min()).astype(np.int64)
            return np.asarray(steps // max(np.gcd.reduce(steps), 1), dtype=float)
    return None


def _expansion(digits: Array, fields: Array) -> Array | None:
    """Return the matrix that turns the digits into the fields, or None if there is none."""
    solution = np.linalg.lstsq(digits, fields)[0]
    scale = np.abs(fields).max(axis=0)
    for candidate in (solution.round(3), solution):
        if (np.abs(digits @ candidate - fields) <= 1e-14 * scale).all():
            return np.asarray(candidate)
    return None


def _log_choose(n: Any, k: Any) -> Any:
    return -np.log1p(n) - scipy.special.betaln(n - k + 1, k + 1)
