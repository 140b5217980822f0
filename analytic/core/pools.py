"""Ways to pool rows into a statistic: all together, each alone, or by group.

A row of the catalogue writes its statistic once, against `Pool`, and gets all three, weighted or not.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayeszoo.analytic.core.linalg import lift, triangular_root
from bayeszoo.analytic.core.numbers import sum_of_squares
from bayeszoo.analytic.core.special import share
from bayeszoo.analytic.core.types import Array, Real


@dataclass(frozen=True)
class Pool(ABC):
    """Reduces arrays whose first axis is the rows. `scored` says that the evidence will be wanted."""

    rows: int
    weights: Array | None
    scored: bool

    @cached_property
    def count(self) -> Real:
        """The weighted number of rows."""
        return self.sum(np.ones(self.rows))

    def sum(self, values: Array) -> Real:
        """Return the weighted sum."""
        return self._add(self._weighted(values, 1))

    def root(self, rows: Array) -> Array:
        """Return the triangular root of the weighted sum of the rows' outer products."""
        return self._root(self._weighted(rows, 0.5))

    def log_base(self, of_each_row: Callable[[], Array] | None) -> Real:
        """Return the sum of a costly term that only the evidence needs, or NaN if that is not wanted."""
        if self.scored and of_each_row is not None:
            return self.sum(of_each_row())
        return np.full(np.shape(self.count), 0.0 if self.scored else np.nan)

    def rough_mean(self, values: Array) -> Real:
        """Return a centre that is near enough to the mean for deviations from it to keep their digits."""
        return share(self.sum(values), lift(self.count, values.ndim - 1))

    def moments(self, x: Array) -> tuple[Real, Real]:
        """Return the mean of a column and its sum of squared deviations (the corrected two-pass method)."""
        centre = self.rough_mean(x)
        total, squares = self._deviations(x, centre)
        correction = share(total, self.count)
        scatter = squares - self.count * correction**2
        return centre + correction, np.maximum(scatter, 0.0)

    def tally(self, codes: Array, size: int) -> Array:
        """Return the weighted number of rows with each of `size` integer codes."""
        batch = np.shape(self.count)
        cells = self.spread(np.arange(np.prod(batch, dtype=int)).reshape(batch)) * size + codes
        counts = np.bincount(cells, self.weights, minlength=np.prod(batch, dtype=int) * size)
        return counts.reshape(*batch, size).astype(float)

    @abstractmethod
    def spread(self, pooled: Real) -> Real:
        """Return, for each row, the value of the pool that it belongs to."""

    @abstractmethod
    def maximum(self, values: Array) -> Real:
        """Return the largest of values that are 0 or more, and 0 for no rows. Weights play no part."""

    @abstractmethod
    def _add(self, values: Array) -> Real: ...

    @abstractmethod
    def _root(self, rows: Array) -> Array: ...

    def _deviations(self, x: Array, centre: Real) -> tuple[Real, Real]:
        """Return the weighted sums of the deviations from a centre, and of their squares."""
        deviation = x - self.spread(centre)
        return self.sum(deviation), self.sum(deviation * deviation)

    def _weighted(self, values: Array, power: float) -> Array:
        return values if self.weights is None else values * lift(self.weights**power, values.ndim - 1)


@dataclass(frozen=True)
class Together(Pool):
    """All rows make one statistic."""

    @cached_property
    def count(self) -> Real:
        """The weighted number of rows."""
        return np.float64(self.rows if self.weights is None else self.weights.sum())

    def moments(self, x: Array) -> tuple[Real, Real]:
        """Return the mean and sum of squared deviations, with few calls since long data make many blocks."""
        if self.weights is not None or self.rows == 0:
            return super().moments(x)
        centre = self.rough_mean(x)
        deviation = x - centre
        # The deviations sum to little, so they can do without the slower, pairwise sum.
        correction = np.einsum("i->", deviation) / self.rows
        return centre + correction, np.maximum(sum_of_squares(deviation) - self.rows * correction**2, 0.0)

    def rough_mean(self, values: Array) -> Real:
        """Return the mean of an evenly spaced sample, which saves a pass."""
        if self.weights is not None or self.rows == 0:
            return super().rough_mean(values)
        sample = values[:: 1 + self.rows // 128]
        return sample.sum(axis=0) / len(sample)

    def spread(self, pooled: Real) -> Real:
        """Return the one value, which broadcasts over the rows."""
        return pooled

    def maximum(self, values: Array) -> Real:
        """Return the largest value."""
        return values.max(initial=0.0)

    def _add(self, values: Array) -> Real:
        # NumPy adds rows of a few columns slowly; BLAS does not.
        return values.sum() if values.ndim == 1 else np.tensordot(np.ones(self.rows), values, axes=1)

    def _deviations(self, x: Array, centre: Real) -> tuple[Real, Real]:
        deviation = x - centre
        weighted = self._weighted(deviation, 1)
        return weighted.sum(), weighted @ deviation

    def _root(self, rows: Array) -> Array:
        return triangular_root(rows)


@dataclass(frozen=True)
class Each(Pool):
    """Every row makes a statistic of its own, along a batch axis."""

    def spread(self, pooled: Real) -> Real:
        """Return the values, which are already one a row."""
        return pooled

    def maximum(self, values: Array) -> Real:
        """Return each row's value."""
        return values

    def _add(self, values: Array) -> Real:
        return values

    def _root(self, rows: Array) -> Array:
        return triangular_root(rows[:, None, :])


@dataclass(frozen=True)
class Grouped(Pool):
    """Rows with the same code, from 0 to `groups` - 1, make one statistic along a batch axis."""

    codes: Array
    groups: int

    @cached_property
    def count(self) -> Real:
        """The weighted number of rows in each group."""
        return np.bincount(self.codes, self.weights, minlength=self.groups).astype(float, copy=False)

    def moments(self, x: Array) -> tuple[Real, Real]:
        """Return each group's mean and sum of squared deviations."""
        if self.weights is not None or self.rows < _COMPILED_FROM_ROWS:
            return super().moments(x)
        from bayeszoo.analytic.core.grouped_moments import grouped_moments

        vars(self)["count"], mean, scatter = grouped_moments(x, self.codes, self.groups)
        return mean, scatter

    def spread(self, pooled: Real) -> Real:
        """Return each row's group's value."""
        return pooled[self.codes]

    def maximum(self, values: Array) -> Real:
        """Return each group's largest value."""
        largest = np.zeros(self.groups)
        np.maximum.at(largest, self.codes, values)
        return largest

    def _add(self, values: Array) -> Real:
        if values.ndim == 1:
            return np.bincount(self.codes, values, minlength=self.groups).astype(float, copy=False)
        import scipy.sparse

        membership = scipy.sparse.csc_array(
            (np.ones(self.rows), self.codes, np.arange(self.rows + 1)), shape=(self.groups, self.rows)
        )
        sums = membership @ values.reshape(self.rows, int(np.prod(values.shape[1:])))
        return sums.reshape(self.groups, *values.shape[1:])

    def _deviations(self, x: Array, centre: Real) -> tuple[Real, Real]:
        # A block at a time, so that the deviations never leave the cache.
        total, squares = np.zeros((2, self.groups))
        for start in range(0, self.rows, _BLOCK_ROWS):
            block = slice(start, start + _BLOCK_ROWS)
            codes = self.codes[block]
            deviation = x[block] - centre.take(codes)
            weighted = deviation if self.weights is None else deviation * self.weights[block]
            np.add.at(total, codes, weighted)
            np.add.at(squares, codes, weighted * deviation)
        return total, squares

    def _root(self, rows: Array) -> Array:
        order = np.argsort(self.codes, kind="stable")
        sizes = np.bincount(self.codes, minlength=self.groups)
        starts = np.cumsum(sizes) - sizes
        roots = np.zeros((self.groups, rows.shape[1], rows.shape[1]))
        for group in np.flatnonzero(sizes >= _LARGE_GROUP):
            roots[group] = triangular_root(rows[order[starts[group] : starts[group] + sizes[group]]])
        # Small groups of like size are padded with zeros and decomposed in one call.
        for height in 2 ** np.arange(_LARGE_GROUP.bit_length()):
            members = np.flatnonzero((sizes > height // 2) & (sizes <= height) & (sizes < _LARGE_GROUP))
            offsets = np.arange(height)
            taken = rows[order[np.minimum(lift(starts[members]) + offsets, self.rows - 1)]]
            roots[members] = triangular_root(taken * lift(offsets < lift(sizes[members])))
        return roots


_BLOCK_ROWS = 1 << 14
_LARGE_GROUP = 1024
_COMPILED_FROM_ROWS = 4_000_000
