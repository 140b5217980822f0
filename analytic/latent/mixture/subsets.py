"""The sum over labellings, by way of the 2^N subsets of the rows.

A labelling gives each component a subset S, and has a weight that is a product over components of

    f[k](S) = p(rows in S | they share component k) · Γ(weights[k] + |S|) / Γ(weights[k]).

The sum is therefore the subset convolution of the K tables, at the set of all rows. That takes 2^N terms for
two components and 3^N for each further one, in place of K^N. A table's index has bit i set if S holds row i,
so the table in reverse is that of the complements.
"""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property, reduce
from typing import Any

import numpy as np
import scipy

from bayeszoo.analytic.core.data import Data
from bayeszoo.analytic.core.special import log_rising
from bayeszoo.analytic.core.statistics import concatenate
from bayeszoo.analytic.core.types import Array, Values
from bayeszoo.analytic.latent.mixture.arrays import choose, label_type, log_sum
from bayeszoo.analytic.latent.mixture.fit import Terms
from bayeszoo.analytic.latent.mixture.model import Mixture, Row

# The subsets of this many rows make one block, which stays in cache.
_BLOCK_BITS = 13
_CONVOLUTION_BITS = 9


class Subsets:
    """Every labelling of a few rows, among two or more components."""

    def __init__(self, mix: Mixture, rows: Data) -> None:
        self._mix, self._size = mix, len(rows)
        each, nothing = mix._row._each(rows), mix._row._pooled(rows).empty()[None]
        self._low, self._high = _subsets(each[:_BLOCK_BITS], nothing), _subsets(each[_BLOCK_BITS:], nothing)
        self._counts = np.bitwise_count(np.arange(2**self._size, dtype=np.uint32))
        self._tables: list[Array] = []
        for prior, members in mix._alike:
            evidence = np.concatenate(
                [before + post._evidence(self._low) for before, post in self._heads(prior)]
            )
            for k in members:
                self._tables.append(
                    evidence + log_rising(mix.weights[k], np.arange(len(rows) + 1))[self._counts]
                )
        # _later[k] sums over the ways to share a subset among the components after k.
        self._later = [self._tables[-1]]
        for table in self._tables[-2:0:-1]:
            self._later.insert(0, convolve(table, self._later[0]))
        self._log_total = log_sum(self._tables[0] + self._later[0][::-1])
        self.log_evidence = float(self._log_total - log_rising(mix.weights.sum(), len(rows)))

    def terms(self) -> Terms:
        """Yield each subset's posterior, with the chance that the next row joins exactly that subset."""
        mix, width = self._mix, len(self._low.count)
        for prior, members in mix._alike:
            for block, (_, posterior) in enumerate(self._heads(prior)):
                span = slice(block * width, (block + 1) * width)
                joins = [
                    self._marginals[k][span] + np.log(mix.weights[k] + self._counts[span]) for k in members
                ]
                total = np.log(mix.weights.sum() + self._size)
                yield log_sum(np.stack(joins)) - total, posterior._posterior(self._low)

    def together(self) -> Array:
        """Return Σ P(some component holds exactly S), over the subsets S that hold both rows of a pair."""
        low, high = _bits(self._size // 2), _bits(self._size - self._size // 2)
        chance = reduce(np.add, map(np.exp, self._marginals)).reshape(len(high), len(low))
        across = high.T @ chance @ low
        return np.block(
            [[low.T * chance.sum(axis=0) @ low, across.T], [across, high.T * chance.sum(axis=1) @ high]]
        )

    def sample_labels(self, n: int, rng: "np.random.Generator") -> Array:
        """Let each component in turn draw its subset from the rows that are left."""
        K = self._mix.n_components
        labels = np.full((n, self._size), K - 1, label_type(K))
        left = np.full(n, 2**self._size - 1)
        for k, later in enumerate(self._later):
            taken, order = np.zeros_like(left), np.argsort(left, kind="stable")
            masks, starts = np.unique(left[order], return_index=True)
            for mask, draws in zip(masks, np.split(order, starts[1:]), strict=False):
                options = _submasks(int(mask))
                taken[draws] = options[
                    choose(self._tables[k][options] + later[options[::-1]], rng, len(draws))
                ]
            labels[taken[:, None] >> np.arange(self._size) & 1 == 1] = k
            left -= taken
        return labels

    def log_density(self, values: Values) -> Array:
        """Return Σ P(labelling | data) p(values | labelling, data) for each point along a first axis.

        Bayes' rule would be quicker, but this route lets a check test every subset's update and evidence.
        """
        mix, tables = self._mix, []
        for k, prior in enumerate(mix.components):
            own = {name: values[name][:, k, None] for name in prior.unknowns}
            blocks = [post._posterior(self._low)._family().log_density(own) for _, post in self._heads(prior)]
            alpha = mix.weights[k] + self._counts
            of_weight = (alpha - 1) * np.log(values["weights"][:, k, None]) - scipy.special.gammaln(alpha)
            tables.append(self._tables[k] + np.concatenate(blocks, axis=-1) + of_weight)
        sums = [log_sum(first + reduce(convolve, rest)[::-1]) for first, *rest in zip(*tables, strict=True)]
        return np.asarray(
            np.array(sums) + scipy.special.gammaln(mix.weights.sum() + self._size) - self._log_total
        )

    def _heads(self, prior: Row) -> Iterator[tuple[float, Row]]:
        """Yield the evidence and posterior of each subset of the later rows, which a block then updates."""
        for block, evidence in enumerate(prior._evidence(self._high)):
            yield evidence, prior._posterior(self._high[block]) if block else prior

    @cached_property
    def _marginals(self) -> Sequence[Array]:
        """The log probability that component k holds exactly S."""
        others, earlier = [self._later[0]], self._tables[0]
        for table, later in zip(self._tables[1:-1], self._later[1:], strict=True):
            others.append(convolve(earlier, later))
            earlier = convolve(earlier, table)
        pairs = zip(self._tables, [*others, earlier], strict=True)
        return [table + other[::-1] - self._log_total for table, other in pairs]


def convolve(first: Array, second: Array) -> Array:
    """Return, for each S, log Σ exp(first[A] + second[S - A]) over the subsets A of S."""
    bits = len(first).bit_length() - 1
    low = min(bits, _CONVOLUTION_BITS)
    parts, rests, starts = _splits(low)
    first, second = first.reshape(-1, 2**low), second.reshape(-1, 2**low)
    total = np.full(first.shape, -np.inf)
    for part, rest in zip(*_splits(bits - low)[:2], strict=True):
        terms = first[part][parts] + second[rest][rests]
        top = np.maximum.reduceat(terms, starts)
        top[np.isinf(top)] = 0.0
        with np.errstate(divide="ignore"):
            sums = top + np.log(np.add.reduceat(np.exp(terms - top[parts | rests]), starts))
        total[part | rest] = np.logaddexp(total[part | rest], sums)
    return total.ravel()


@cache
def _splits(bits: int) -> tuple[Array, Array, Array]:
    """Return every pair of disjoint subsets in the order of their union, and where each union begins."""
    groups = [_submasks(mask) for mask in range(2**bits)]
    sizes = np.array([len(group) for group in groups])
    return np.concatenate(groups), np.concatenate([group[::-1] for group in groups]), sizes.cumsum() - sizes


def _submasks(mask: int) -> Array:
    """Return the subsets of a set in rising order, which is their complements' in reverse."""
    found = np.zeros(1, dtype=np.intp)
    for bit in range(mask.bit_length()):
        if mask >> bit & 1:
            found = np.concatenate([found, found + (1 << bit)])
    return found


def _subsets(each: Any, nothing: Any) -> Any:
    """Return the statistic of every subset of some rows."""
    found = nothing
    for i in range(len(each.count)):
        found = concatenate([found, found + each[i : i + 1]])
    return found


def _bits(count: int) -> Array:
    return (np.arange(2**count)[:, None] >> np.arange(count) & 1).astype(float)
