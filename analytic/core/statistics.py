"""Sufficient statistics that merge with `+`, so data can arrive in any order and any pieces.

Every field may carry the same leading batch axes, and `+` broadcasts over them.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from bayeszoo.analytic.core.linalg import lift, stack_rows, triangular_root
from bayeszoo.analytic.core.pools import Pool
from bayeszoo.analytic.core.special import (
    deviance,
    factorial_remainder,
    multinomial_deviance,
    proportions,
    share,
    weighted_mean,
)
from bayeszoo.analytic.core.types import Array, Real

type RowTerm = Callable[[], Array]


@dataclass(frozen=True)
class Statistic(ABC):
    """What a model keeps of its data.

    `count` is the weighted number of rows. `log_base` is a part of their log likelihood that is free of
    the unknowns; the evidence is `log_base` plus a function of the other fields.
    """

    count: Real
    log_base: Real

    @abstractmethod
    def __add__(self, other: Self) -> Self: ...

    def __getitem__(self, index: Any) -> Self:
        return self.map(lambda field: np.asarray(field)[index])

    def map(self, function: Callable[..., Real], *others: Self) -> Self:
        """Apply a function to each field of this statistic and of others like it."""
        return type(self)(
            **{name: function(*(vars(s)[name] for s in (self, *others))) for name in vars(self)}
        )

    def empty(self) -> Self:
        """Return the statistic of no data, in the shape of this one."""
        return self.map(np.zeros_like)

    def event_sum(self, values: Real) -> Real:
        """Sum values over the axes that follow this statistic's batch axes."""
        return np.sum(values, axis=tuple(range(np.ndim(self.count), np.ndim(values))))

    def total_of_batch(self) -> Self:
        """Merge along the first batch axis, pairwise."""
        size = len(self.count)
        if size == 1:
            return self[0]
        pairs = (self[0 : size - 1 : 2] + self[1::2]).total_of_batch()
        return pairs + self[-1] if size % 2 else pairs

    def cumulative(self) -> Self:
        """Return the running totals along the first batch axis, in linear time and without subtracting."""
        size = len(self.count)
        if size < 2:
            return self
        odd = (self[0 : size - 1 : 2] + self[1::2]).cumulative()
        even = odd[: (size - 1) // 2] + self[2::2]

        def interleave(own: Array, odd_totals: Array, even_totals: Array) -> Array:
            totals = np.array(own, dtype=float)
            totals[1::2], totals[2::2] = odd_totals, even_totals
            return totals

        return self.map(interleave, odd, even)


def stack[S: Statistic](statistics: Sequence[S]) -> S:
    """Return statistics of one shape along a new first batch axis."""
    return statistics[0].map(lambda *fields: np.stack(fields), *statistics[1:])


def concatenate[S: Statistic](statistics: Sequence[S]) -> S:
    """Join batches of statistics along their first axis."""
    return statistics[0].map(lambda *fields: np.concatenate(fields), *statistics[1:])


@dataclass(frozen=True)
class Sums(Statistic):
    """The sum over rows of a number or a vector."""

    total: Real

    @classmethod
    def of(cls, pool: Pool, values: Array, log_base: RowTerm | None = None) -> Self:
        """Pool values."""
        return cls(pool.count, pool.log_base(log_base), pool.sum(values))

    def __add__(self, other: Self) -> Self:
        return self.map(np.add, other)


@dataclass(frozen=True)
class Moments(Statistic):
    """A mean and the sum of squared deviations from it; raw sums of squares fail at a large offset."""

    mean: Real
    scatter: Real

    @classmethod
    def of(cls, pool: Pool, x: Array, log_base: RowTerm | None = None) -> Self:
        """Pool a column."""
        mean, scatter = pool.moments(x)  # first, since a pool may find its count on the way
        return cls(pool.count, pool.log_base(log_base), mean, scatter)

    def __add__(self, other: Self) -> Self:
        count = self.count + other.count
        between = share(self.count * other.count, count) * (self.mean - other.mean) ** 2
        mean = weighted_mean(self.mean, self.count, other.mean, other.count)
        return type(self)(count, self.log_base + other.log_base, mean, self.scatter + other.scatter + between)


@dataclass(frozen=True)
class Products(Statistic):
    """The sum of the rows' outer products, as its triangular root."""

    root: Array

    @classmethod
    def of(cls, pool: Pool, rows: Array) -> Self:
        """Pool rows."""
        return cls(pool.count, pool.log_base(None), pool.root(rows))

    def __add__(self, other: Self) -> Self:
        root = triangular_root(stack_rows(self.root, other.root))
        return type(self)(self.count + other.count, self.log_base + other.log_base, root)


@dataclass(frozen=True)
class VectorMoments(Statistic):
    """A mean vector, and the scatter matrix about it as its triangular root."""

    mean: Array
    root: Array

    @classmethod
    def of(cls, pool: Pool, rows: Array) -> Self:
        """Pool rows."""
        centre = pool.rough_mean(rows)
        deviation = rows - pool.spread(centre)
        correction = share(pool.sum(deviation), lift(pool.count))
        deviation -= pool.spread(correction)
        return cls(pool.count, pool.log_base(None), centre + correction, pool.root(deviation))

    def __add__(self, other: Self) -> Self:
        count = self.count + other.count
        between = lift(np.sqrt(share(self.count * other.count, count))) * (self.mean - other.mean)
        mean = weighted_mean(self.mean, lift(self.count), other.mean, lift(other.count))
        root = triangular_root(stack_rows(self.root, other.root, between[..., None, :]))
        return type(self)(count, self.log_base + other.log_base, mean, root)


@dataclass(frozen=True)
class Tally(Statistic):
    """Counts of outcomes along a last axis, for a likelihood proportional to Π p^counts.

    `log_base` is the log likelihood at the observed proportions. That is to counts what centring is to
    moments: a sum of log binomial coefficients would be huge, and cancel against the evidence's other terms.
    """

    counts: Array

    @classmethod
    def of(cls, pool: Pool, counts: Array, peak: RowTerm) -> Self:
        """Pool rows of counts; `peak` gives each row's log likelihood at its own proportions."""
        totals = pool.sum(counts)
        log_base = pool.log_base(
            lambda: peak() - multinomial_deviance(counts, pool.spread(proportions(totals)))
        )
        return cls(pool.count, log_base, totals)

    @classmethod
    def of_single_trials(cls, pool: Pool, totals: Array) -> Self:
        """Return the tally of rows that are one trial each, from their pooled counts."""
        terms = totals * np.log(np.where(totals > 0, proportions(totals), 1.0))
        return cls(pool.count, terms.sum(axis=tuple(range(np.ndim(pool.count), totals.ndim))), totals)

    def __add__(self, other: Self) -> Self:
        counts = self.counts + other.counts
        p = proportions(counts)
        merged = type(self)(self.count + other.count, self.log_base + other.log_base, counts)
        between = merged.event_sum(
            multinomial_deviance(self.counts, p) + multinomial_deviance(other.counts, p)
        )
        return type(self)(merged.count, merged.log_base - between, counts)


@dataclass(frozen=True)
class Events(Statistic):
    """Poisson events and their exposure. `log_base` is the log likelihood at the observed rate."""

    events: Real
    exposure: Real

    @classmethod
    def of(cls, pool: Pool, events: Array, exposure: Array) -> Self:
        """Pool counts of events."""
        total, exposed = pool.sum(events), pool.sum(exposure)

        def at_observed_rate() -> Array:
            expected = exposure * pool.spread(share(total, exposed))
            return np.asarray(-deviance(events, expected) - factorial_remainder(events))

        return cls(pool.count, pool.log_base(at_observed_rate), total, exposed)

    def __add__(self, other: Self) -> Self:
        events, exposure = self.events + other.events, self.exposure + other.exposure
        rate = share(events, exposure)
        between = deviance(self.events, self.exposure * rate) + deviance(other.events, other.exposure * rate)
        return type(self)(
            self.count + other.count, self.log_base + other.log_base - between, events, exposure
        )
