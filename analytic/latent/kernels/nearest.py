"""Nearest centres and k-means++ seeding. Distances come from differences, so offsets cost no digits."""

import math
from typing import NamedTuple

import numpy as np

from bayeszoo.analytic.core.launch import helper, in_parts, kernel, reads, writes
from bayeszoo.analytic.core.types import Array
from bayeszoo.analytic.latent.kernels.blocks import (
    BLOCK,
    TILE,
    aligned_zeros,
    fill_block,
    fill_weights,
    new_block,
    padded,
    row_total,
)
from bayeszoo.analytic.latent.kernels.lanes import WIDTH, if_less, load, prefetch, repeat, store, total

# Up to this many centres times columns, it is quicker to sum every row for every centre than to sort them.
_MASKED_CELLS = 96
_CELLS_PER_LINE = 8


class Assignment(NamedTuple):
    """Each row's nearest centre, and each centre's total weight and weighted sum of (row - centre)."""

    inertia: float
    labels: Array
    centres: Array
    counts: Array
    pulls: Array


def assign(X: Array, weights: Array, centres: Array) -> Assignment:
    """Assign each row to its nearest centre."""
    if X.shape != (len(weights), centres.shape[1]):
        raise ValueError("the shapes of the data, weights and centres do not agree")
    labels = np.empty(len(X), np.int32)

    def sweep(rows: slice) -> tuple[float, Array, Array]:
        counts, pulls = np.zeros(len(centres)), np.zeros(centres.shape)
        return _assign(X[rows], weights[rows], centres, labels[rows], counts, pulls), counts, pulls

    (inertia, counts, pulls), *others = in_parts(sweep, len(X), _work(X, centres))
    for part in others:
        inertia, counts, pulls = inertia + part[0], counts + part[1], pulls + part[2]
    return Assignment(inertia, labels, centres, counts, pulls)


def nearest(X: Array, centres: Array) -> tuple[float, Array]:
    """Return the unweighted inertia, and the index of each row's nearest centre."""
    if X.shape[1] != centres.shape[1]:
        raise ValueError("the data and the centres have different numbers of columns")
    labels, none = np.empty(len(X), np.int32), np.empty((1, 0))

    def sweep(rows: slice) -> float:
        return float(_assign(X[rows], none[0], centres, labels[rows], none[0], none))

    return sum(in_parts(sweep, len(X), _work(X, centres))), labels


def _work(X: Array, centres: Array) -> int:
    return 2 * len(X) * (centres.size + 20) + 8 * X.size


def spread_seeds(
    X: Array, weights: Array, count: int, rng: np.random.Generator, *, greedy: bool, starts: int = 1
) -> list[Array]:
    """Return, for each start, `count` rows chosen by k-means++; if `greedy`, each the best of a few draws."""
    uniforms = rng.random((starts, count, 2 + int(math.log(count)) if greedy else 1))
    parts = in_parts(
        lambda some: [_spread_seeds(X, weights, own) for own in uniforms[some]],
        starts,
        X.size * uniforms.size,
    )
    return [seeds for part in parts for seeds in part]


@helper
def _nearest(X: Array, start: int, block: Array, size: int, centres: Array, found: Array) -> None:
    """Set `found[0]` to the least squared distance of each row, and `found[1]` to that centre's index."""
    K, D = centres.shape
    for n in range(0, size, WIDTH):
        # The next block's rows arrive from memory while this one's are worked on.
        for cell in range(0, WIDTH * D, _CELLS_PER_LINE):
            prefetch(X, (start + BLOCK + n, cell))
        least, label = repeat(np.inf), repeat(0.0)
        for k in range(0, K, TILE):
            # A short last tile repeats the last centre, which cannot beat itself.
            k0, k1 = np.uint64(k), np.uint64(min(k + 1, K - 1))
            k2, k3 = np.uint64(min(k + 2, K - 1)), np.uint64(min(k + 3, K - 1))
            a = b = c = d = repeat(0.0)
            for j in range(D):
                x = load(block, (j, n))
                p, q, r, s = x - centres[k0, j], x - centres[k1, j], x - centres[k2, j], x - centres[k3, j]
                a, b, c, d = a + p * p, b + q * q, c + r * r, d + s * s
            least, label = if_less(a, least, a, least), if_less(a, least, k0, label)
            least, label = if_less(b, least, b, least), if_less(b, least, k1, label)
            least, label = if_less(c, least, c, least), if_less(c, least, k2, label)
            least, label = if_less(d, least, d, least), if_less(d, least, k3, label)
        store(found, (0, n), least)
        store(found, (1, n), label)


@helper
def _add_by_masks(
    block: Array, size: int, found: Array, weights: Array, origins: Array, counts: Array, sums: Array, D: int
) -> None:
    """Sum the whole block for each centre, with no weight on the rows of other centres."""
    for k in range(len(counts)):
        for n in range(0, size, WIDTH):
            gap = load(found, (1, n)) - k
            store(weights, (1, n), if_less(gap * gap, 0.5, load(weights, (0, n)), 0.0))
        counts[k] += row_total(weights, 1, size)
        for j in range(0, D, TILE):
            a = b = c = d = repeat(0.0)
            for n in range(0, size, WIDTH):
                weight = load(weights, (1, n))
                a += weight * (load(block, (j, n)) - origins[k, j])
                b += weight * (load(block, (j + 1, n)) - origins[k, j + 1])
                c += weight * (load(block, (j + 2, n)) - origins[k, j + 2])
                d += weight * (load(block, (j + 3, n)) - origins[k, j + 3])
            for i, column in enumerate((total(a), total(b), total(c), total(d))):
                sums[k, j + i] += column


@helper
def _add_by_rows(
    X: Array, start: int, stop: int, labels: Array, weights: Array, origins: Array, counts: Array, sums: Array
) -> None:
    """Add each row to its own centre, in whole lanes: what lies past its end lands in spare columns."""
    D = X.shape[1]
    for row in range(np.uint64(start), np.uint64(stop)):
        k, weight = np.uint32(labels[row]), weights[row]
        counts[k] += weight
        if np.int64(row) + WIDTH < len(X):
            for j in range(0, D, WIDTH):
                store(sums, (k, j), load(sums, (k, j)) + (load(X, (row, j)) - load(origins, (k, j))) * weight)
        else:
            for j in range(D):
                sums[k, j] += (X[row, j] - origins[k, j]) * weight


@kernel(reads(2), reads(1), reads(2), writes(1, "int32"), writes(1), writes(2))
def _assign(X: Array, weights: Array, centres: Array, labels: Array, counts: Array, pulls: Array) -> float:
    """Return the inertia. With no weights, rows count once and only the labels are written."""
    K, D = centres.shape
    block, found, block_weights = new_block(D), new_block(2), new_block(2)
    origins, sums = aligned_zeros(K, padded(D, WIDTH)), aligned_zeros(K, padded(D, WIDTH))
    for k in range(K):
        for j in range(D):
            origins[k, j] = centres[k, j]
    inertia = 0.0
    for start in range(0, len(X), BLOCK):
        size = fill_block(block, X, start)
        _nearest(X, start, block, size, centres, found)
        for n in range(size):
            labels[np.uint64(start + n)] = np.int32(found[1, n])
        if not len(weights):
            for n in range(size, padded(size, WIDTH)):
                found[0, n] = 0.0
            inertia += row_total(found, 0, size)
            continue
        fill_weights(block_weights, weights, start)
        running = repeat(0.0)
        for n in range(0, size, WIDTH):
            running += load(block_weights, (0, n)) * load(found, (0, n))
        inertia += total(running)
        if K * D <= _MASKED_CELLS:
            _add_by_masks(block, size, found, block_weights, origins, counts, sums, D)
        else:
            _add_by_rows(X, start, start + size, labels, weights, origins, counts, sums)
    for k in range(len(counts)):
        for j in range(D):
            pulls[k, j] = sums[k, j]
    return inertia


@helper
def _drawn_row(costs: Array, totals: Array, share: float, N: int) -> int:
    """Return the row at which the running sum of the costs passes this share of their total."""
    left = 0.0
    for total_of_block in totals:
        left += share * total_of_block
    index = 0
    while index < len(totals) - 1 and left >= totals[index]:
        left -= totals[index]
        index += 1
    row, last = index * BLOCK, min(N, (index + 1) * BLOCK) - 1
    while row < last and left >= costs[row]:
        left -= costs[row]
        row += 1
    return row


@kernel(reads(2), reads(1), reads(2))
def _spread_seeds(X: Array, weights: Array, uniforms: Array) -> Array:
    (N, D), (K, trials) = X.shape, uniforms.shape
    seeds, picks = np.zeros((K, D)), np.zeros(trials, np.int64)
    block, block_weights, n_blocks = new_block(D), new_block(1), padded(N, BLOCK) // BLOCK
    # For each trial and for the seeds so far: each row's weight times its squared distance to the nearest.
    costs, totals = aligned_zeros(trials + 1, n_blocks * BLOCK), np.zeros((trials + 1, n_blocks))
    for n in range(N):
        costs[0, n] = weights[n]
        totals[0, n // BLOCK] += weights[n]
    now = 0
    for k in range(K):
        tried = trials if k else 1
        for t in range(tried):
            picks[t] = _drawn_row(costs[now], totals[now], uniforms[k, t], N)
        # All trials share one pass over the rows, and each writes to a place that is not in use.
        potentials = np.zeros(tried)
        for index in range(n_blocks):
            size = fill_block(block, X, index * BLOCK)
            fill_weights(block_weights, weights, index * BLOCK)
            for t in range(tried):
                place, pick, running = (now + 1 + t) % (trials + 1), np.uint64(picks[t]), repeat(0.0)
                for n in range(0, size, WIDTH):
                    cost = repeat(0.0)
                    for j in range(D):
                        gap = load(block, (j, n)) - X[pick, j]
                        cost += gap * gap
                    cost = cost * load(block_weights, (0, n))
                    if k:
                        before = load(costs, (now, index * BLOCK + n))
                        cost = if_less(cost, before, cost, before)
                    store(costs, (place, index * BLOCK + n), cost)
                    running += cost
                totals[place, index] = total(running)
                potentials[t] += totals[place, index]
        best = 0
        for t in range(tried):
            best = t if potentials[t] < potentials[best] else best
        now = (now + 1 + best) % (trials + 1)
        for j in range(D):
            seeds[k, j] = X[picks[best], j]
    return seeds
