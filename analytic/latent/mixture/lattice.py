"""The sum over labellings of counted data, with those that share their statistics merged.

A *state* is the statistics of all components but the last, packed into one key. A labelling's weight depends
on its state alone, so it is enough to count the labellings of each state, adding one row at a time.
The states are points of a lattice, and their number grows like a power of N.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import scipy

from bayeszoo.analytic.core.special import deviance, log_rising, multinomial_deviance, proportions, share
from bayeszoo.analytic.core.statistics import Events
from bayeszoo.analytic.core.types import Array
from bayeszoo.analytic.latent.mixture.arrays import choose, label_type, log_sum, spans
from bayeszoo.analytic.latent.mixture.fit import Terms
from bayeszoo.analytic.latent.mixture.forms import concentrations
from bayeszoo.analytic.latent.mixture.lattice_kernels import TIER, merge, step_back
from bayeszoo.analytic.latent.mixture.model import Mixture, Row
from bayeszoo.analytic.latent.mixture.packing import Packing

_BLOCK = 1 << 14
# Co-clustering leaves out states less probable than this.
_NEGLIGIBLE = 1e-30


class Layer(NamedTuple):
    """The states after some kinds of row, and the log of the number of labellings that reach each."""

    keys: Array
    log_counts: Array


class Lattice:
    """Every state of many counted rows, among two or more components."""

    def __init__(self, mix: Mixture, packing: Packing) -> None:
        self._mix, self._packing, self._size = mix, packing, len(packing.kinds)
        # What a key is multiplied by when its row joins each component.
        self._places = np.array([*(packing.width**k for k in range(mix.n_components - 1)), 0])
        self._layers = list(self._forward())
        # The statistics that one component can have are the states in which the middle ones are empty.
        keys, log_weights = self._layers[-1].keys, self._layers[-1].log_counts.copy()
        self._own = keys[: np.searchsorted(keys, packing.width)]
        for prior, members in mix._alike:
            ratios = np.concatenate([_log_ratio(prior, s, packing.pooled) for _, s in self._blocks()])
            sizes = self._own % packing.radices[0]
            for k in members:
                own = ratios + log_rising(mix.weights[k], np.arange(self._size + 1))[sizes]
                log_weights += own[self._positions(k)]
        log_total = log_sum(log_weights)
        self._log_chances = log_weights - log_total
        self.log_evidence = float(
            packing.pooled.log_base + log_total - log_rising(mix.weights.sum(), self._size)
        )

    def terms(self) -> Terms:
        """Yield each statistic's posterior, with the chance that the next row joins a component with it."""
        mix = self._mix
        for prior, members in mix._alike:
            for span, statistic in self._blocks():
                joins = [self._marginals[k][span] + np.log(mix.weights[k] + statistic.count) for k in members]
                total = np.log(mix.weights.sum() + self._size)
                yield log_sum(np.stack(joins)) - total, prior._posterior(statistic)

    def together(self) -> Array:
        """Return the co-clustering, from the expected products of a component's counts of each kind."""
        repeats, K = self._packing.repeats, self._mix.n_components
        pairs = np.zeros((len(repeats), len(repeats)))
        carried = np.exp(self._log_chances)[:, None]
        for kind in reversed(range(len(repeats))):
            live = carried[:, 0] > _NEGLIGIBLE
            later, earlier = Layer(*(part[live] for part in self._layers[kind + 1])), self._layers[kind]
            splits, shifts, log_ways = self._splits(kind)
            incoming, carried = carried[live], np.zeros((len(earlier.keys), carried.shape[1] + K))
            by_split = np.zeros((len(splits), incoming.shape[1]))
            step_back(*later, incoming, *earlier, shifts, log_ways, splits.astype(float), carried, by_split)
            across = np.einsum("sk,svk->v", splits, by_split[:, 1:].reshape(len(splits), -1, K))[::-1]
            pairs[kind, kind + 1 :] = pairs[kind + 1 :, kind] = across
            pairs[kind, kind] = by_split[:, 0] @ (splits * (splits - 1)).sum(axis=1)
        chances = share(pairs, np.outer(repeats, repeats) - np.diag(repeats))
        return np.asarray(chances[np.ix_(self._packing.kinds, self._packing.kinds)])

    def sample_labels(self, n: int, rng: "np.random.Generator") -> Array:
        """Draw a last state, and walk back through the kinds of row, drawing how each was split."""
        labels = np.empty((n, self._size), label_type(self._mix.n_components))
        keys = self._layers[-1].keys[choose(self._log_chances, rng, n)]
        for kind in reversed(range(len(self._packing.repeats))):
            earlier, rows = self._layers[kind], np.flatnonzero(self._packing.kinds == kind)
            splits, shifts, log_ways = self._splits(kind)
            for span in spans(n, 64 * _BLOCK // len(splits)):
                wanted = keys[span, None] - shifts
                found = np.searchsorted(earlier.keys[:-1], wanted)
                logs = np.where(earlier.keys[found] == wanted, earlier.log_counts[found] + log_ways, -np.inf)
                chosen = choose(logs, rng)
                keys[span] -= shifts[chosen]
                ordered = (splits[chosen].cumsum(axis=1)[:, :, None] <= np.arange(len(rows))).sum(axis=1)
                labels[span, rows] = rng.permuted(ordered, axis=1)
        return labels

    def _forward(self) -> Iterator[Layer]:
        """Yield the one state of no rows, and the states after each kind of row."""
        packing = self._packing
        room = int(packing.most_states(self._mix.n_components)[-1] * 1.001) + 2
        # One buffer holds the states before a row, one their union so far, and one the next union.
        buffers = [(np.zeros(room, np.int64), np.empty((room, 2))) for _ in range(3)]
        buffers[0][1][0], current, length = (1.0, 0.0), 0, 1
        yield Layer(np.zeros(1, np.int64), np.zeros(1))
        for key, repeats in zip(packing.keys, packing.repeats, strict=True):
            for _ in range(repeats):
                source, before = current, [part[:length] for part in buffers[current]]
                for shift in key * self._places[:-1, None]:
                    target = min({0, 1, 2} - {source, current})
                    so_far = (part[:length] for part in buffers[current])
                    current, length = target, merge(*so_far, *before, shift, *buffers[target])
            keys, counts = (part[:length] for part in buffers[current])
            yield Layer(keys.copy(), np.log(counts[:, 0]) + counts[:, 1] * np.log(TIER))

    def _positions(self, k: int) -> Array:
        """Return where component k's statistic is among `_own`, for each last state."""
        keys, width = self._layers[-1].keys, self._packing.width
        if place := self._places[k]:
            own = keys // place % width
        else:
            own = width - 1 - sum(keys // place % width for place in self._places[:-1])
        return np.asarray(np.searchsorted(self._own, own))

    def _blocks(self) -> Iterator[tuple[slice, Any]]:
        return ((span, self._packing.unpack(self._own[span])) for span in spans(len(self._own), _BLOCK))

    @cached_property
    def _marginals(self) -> list[Array]:
        """The log probability that component k has each statistic."""
        marginals = []
        for k in range(self._mix.n_components):
            positions, top = self._positions(k), np.full(len(self._own), -np.inf)
            np.maximum.at(top, positions, self._log_chances)
            marginals.append(top + np.log(np.bincount(positions, np.exp(self._log_chances - top[positions]))))
        return marginals

    def _splits(self, kind: int) -> tuple[Array, Array, Array]:
        """Return each way to split a kind's rows among the components, its key, and its log multiplicity."""
        repeats = self._packing.repeats[kind]
        splits = np.array([[repeats]])
        for _ in range(self._mix.n_components - 1):
            options = splits[:, -1] + 1
            splits = splits.repeat(options, axis=0)
            moved = np.arange(len(splits)) - (options.cumsum() - options).repeat(options)
            splits = np.column_stack([splits[:, :-1], moved, splits[:, -1] - moved])
        log_ways = scipy.special.gammaln(repeats + 1) - scipy.special.gammaln(splits + 1).sum(axis=1)
        return splits, self._packing.keys[kind] * (splits @ self._places), log_ways


def _log_ratio(prior: Row, s: Any, pooled: Any) -> Any:
    """Return the evidence of some rows, relative to their likelihood at the estimate from all the rows."""
    if isinstance(s, Events):
        return prior._log_evidence(s) + deviance(s.events, s.exposure * share(pooled.events, pooled.exposure))
    p, alpha = proportions(pooled.counts), concentrations(prior)
    if (
        alpha is None
        or (most := pooled.counts.sum(axis=-1).max()) >= len(s.count)
        or not _are_whole(s.counts)
    ):
        return prior._log_evidence(s) + s.event_sum(multinomial_deviance(s.counts, p))
    # Small counts recur, so each term of log B(alpha + counts) is looked up, at a tenth of the cost.
    counts, steps = s.counts.astype(np.intp).reshape(-1, *alpha.shape), np.arange(most + 1)
    outcomes = log_rising(alpha[..., None], steps) - scipy.special.xlogy(steps, p.reshape(*alpha.shape, 1))
    totals = log_rising(alpha.sum(axis=-1, keepdims=True), steps)
    ratio = np.zeros(len(counts))
    for element, columns in enumerate(np.moveaxis(counts, 0, -1)):
        ratio += sum(map(np.take, outcomes[element], columns)) - totals[element][sum(columns)]
    return ratio


def _are_whole(counts: Array) -> bool:
    return np.array_equal(counts, np.rint(counts))
