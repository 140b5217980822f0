"""Nearest centres and k-means++ seeding. Distances are sums of squared differences, so offsets cost nothing."""

import math
from typing import NamedTuple

import numpy as np

from bayeszoo.analytic.core.types import Array
from bayeszoo.analytic.latent.kernels.blocks import BLOCK, TILE, fill_block, new_block
from bayeszoo.analytic.latent.kernels.lanes import WIDTH, if_less, load, repeat, store
from bayeszoo.analytic.latent.kernels.launch import FLAG, helper, in_parts, kernel, reads, writes


class Assignment(NamedTuple):
    """Each row's nearest centre, and each centre's weight of rows and their weighted sum of (row - centre)."""

    inertia: float
    labels: Array
    centres: Array
    counts: Array
    pulls: Array


def assign(X: Array, weights: Array, centres: Array, *, gather: bool = True) -> Assignment:
    """Assign each row to its nearest centre. Without `gather`, the counts and pulls are left at zero."""
    if X.shape != (len(weights), centres.shape[1]):
        raise ValueError("the shapes of the data, weights and centres do not agree")
    labels = np.empty(len(X), np.int32)

    def sweep(rows: slice) -> tuple[float, Array, Array]:
        counts, pulls = np.zeros(len(centres)), np.zeros(centres.shape)
        return _assign(X[rows], weights[rows], centres, gather, labels[rows], counts, pulls), counts, pulls

    (inertia, counts, pulls), *others = in_parts(sweep, len(X), X.size * (len(centres) + 16))
    for part in others:
        inertia, counts, pulls = inertia + part[0], counts + part[1], pulls + part[2]
    return Assignment(inertia, labels, centres, counts, pulls)


def spread_seeds(X: Array, weights: Array, count: int, rng: np.random.Generator, *, greedy: bool) -> Array:
    """Return rows chosen by k-means++; if `greedy`, each is the best of a few draws."""
    trials = 2 + int(math.log(count)) if greedy else 1
    seeds: Array = _spread_seeds(X, weights, rng.random((count, trials)))
    return seeds


@helper
def _nearest(block: Array, size: int, centres: Array, found: Array) -> None:
    """Set `found[0]` to the least squared distance of each row, and `found[1]` to that centre's index."""
    K, D = centres.shape
    for n in range(0, size, WIDTH):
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


@kernel(reads(2), reads(1), reads(2), FLAG, writes(1, "int32"), writes(1), writes(2))
def _assign(
    X: Array, weights: Array, centres: Array, gather: bool, labels: Array, counts: Array, pulls: Array
) -> float:
    D = X.shape[1]
    whole = D - D % WIDTH
    block, found = new_block(D), new_block(2)
    inertia = 0.0
    for start in range(0, len(X), BLOCK):
        size = fill_block(block, X, start)
        _nearest(block, size, centres, found)
        block_inertia = 0.0
        for n in range(size):
            row, k = np.uint64(start + n), np.uint64(np.int64(found[1, n]))
            weight = weights[row]
            labels[row] = k
            block_inertia += weight * found[0, n]
            if gather:
                counts[k] += weight
                for j in range(0, whole, WIDTH):
                    pull = (load(X, (row, j)) - load(centres, (k, j))) * weight
                    store(pulls, (k, j), load(pulls, (k, j)) + pull)
                for j in range(np.uint64(whole), np.uint64(D)):
                    pulls[k, j] += weight * (X[row, j] - centres[k, j])
        inertia += block_inertia
    return inertia


@kernel(reads(2), reads(1), reads(2))
def _spread_seeds(X: Array, weights: Array, uniforms: Array) -> Array:
    N, D = X.shape
    seeds = np.zeros((len(uniforms), D))
    # Each row's weight times its squared distance to the nearest seed so far.
    cost, trial, best = weights.copy(), np.zeros(N), np.zeros(N)
    potential = 0.0
    for n in range(N):
        potential += cost[n]
    for k in range(len(uniforms)):
        least = np.inf
        for t in range(uniforms.shape[1] if k else 1):
            pick, left = 0, uniforms[k, t] * potential - cost[0]
            while left >= 0 and pick < N - 1:
                pick += 1
                left -= cost[pick]
            running = 0.0
            for n in range(N):
                distance = 0.0
                for j in range(D):
                    distance += (X[n, j] - X[pick, j]) * (X[n, j] - X[pick, j])
                trial[n] = min(cost[n], weights[n] * distance) if k else weights[n] * distance
                running += trial[n]
            if running < least:
                least, trial, best = running, best, trial
                for j in range(D):
                    seeds[k, j] = X[pick, j]
        potential, cost, best = least, best, cost
    return seeds
