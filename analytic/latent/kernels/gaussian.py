"""One pass over the data for any mixture of Gaussians, by EM or by variational Bayes.

Component k gives row x the score `constants[k] - |roots[k] @ (x - means[k])|² / 2`. `roots` is K by D by D,
any matrices whose W'W are the precisions (leading and trailing zeros are skipped, so triangular ones cost
half), or K by D for diagonal precisions. All arrays are C-ordered float64.
"""

import functools
import math
from typing import NamedTuple

import numpy as np

from bayeszoo.analytic.core.launch import helper, in_parts, kernel, reads, writes
from bayeszoo.analytic.core.types import Array
from bayeszoo.analytic.latent.kernels.blocks import (
    BLOCK,
    TILE,
    add_products,
    combine,
    copy_out,
    fill_block,
    fill_weights,
    new_block,
    normalise,
    padded,
    row_total,
)
from bayeszoo.analytic.latent.kernels.lanes import WIDTH, load, repeat, sqrt, store, total

_NO_SCORES = np.empty((0, 0))


class Moments(NamedTuple):
    """The weighted sum of each row's log-sum-exp, and each component's count, mean and centred scatter."""

    log_total: float
    counts: Array
    means: Array
    scatters: Array


def gaussian_pass(
    X: Array, means: Array, roots: Array, constants: Array, weights: Array | None = None
) -> Moments:
    """Return the moments of X under the responsibilities that the scores give, keeping no N by K array."""
    row_weights = np.ones(len(X)) if weights is None else weights
    parts = _sweep_in_parts(X, means, roots, constants, row_weights, _NO_SCORES)
    return functools.reduce(_merged, parts)


def gaussian_scores(X: Array, means: Array, roots: Array, constants: Array) -> Array:
    """Return the N by K scores."""
    X, means, roots, constants = (np.ascontiguousarray(a, dtype=float) for a in (X, means, roots, constants))
    scores = np.empty((len(X), len(means)))
    _sweep_in_parts(X, means, roots, constants, np.empty(len(X)), scores)
    return scores


def labelled_moments(
    X: Array, labels: Array, n_components: int, weights: Array, diagonal: bool = False
) -> Moments:
    """Return the moments of rows whose components are known."""
    members = (labels == k for k in range(n_components))
    parts = [_one_group(np.ascontiguousarray(X[rows]), weights[rows], diagonal)[1:] for rows in members]
    return Moments(0.0, *(np.concatenate(column) for column in zip(*parts, strict=True)))


def overall_moments(X: Array, weights: Array, diagonal: bool = False) -> tuple[Array, Array]:
    """Return the weighted mean and covariance of all the rows."""
    _, counts, means, scatters = _one_group(X, weights, diagonal)
    return means[0], scatters[0] / counts[0]


def _one_group(X: Array, weights: Array, diagonal: bool) -> Moments:
    D = X.shape[1]
    return gaussian_pass(
        X, np.zeros((1, D)), np.zeros((1, D) if diagonal else (1, D, D)), np.zeros(1), weights
    )


def _sweep_in_parts(
    X: Array, means: Array, roots: Array, constants: Array, weights: Array, scores: Array
) -> list[Moments]:
    K, D = means.shape
    # The kernel checks no bounds.
    if X.shape != (len(weights), D) or roots.shape not in ((K, D), (K, D, D)) or len(constants) != K:
        raise ValueError("the shapes of the data, weights, means, roots and constants do not agree")
    matrices = roots if roots.ndim == 3 else roots[:, None]

    def sweep(rows: slice) -> Moments:
        out = np.zeros(K), np.zeros((K, D)), np.zeros(roots.shape)
        scatters = out[2] if roots.ndim == 3 else out[2][:, None]
        log_total = _sweep(
            X[rows], weights[rows], means, matrices, constants, scores[rows], out[0], out[1], scatters
        )
        return Moments(log_total, *out)

    return in_parts(sweep, len(X), len(X) * (roots.size + 40 * K))


def _merged(a: Moments, b: Moments) -> Moments:
    counts = a.counts + b.counts
    share = np.divide(b.counts, counts, out=np.zeros_like(counts), where=counts > 0)[:, None]
    gap = b.means - a.means
    pull = a.counts[:, None] * share * gap
    between = pull * gap if a.scatters.ndim == 2 else pull[:, :, None] * gap[:, None, :]
    return Moments(
        a.log_total + b.log_total, counts, a.means + share * gap, a.scatters + b.scatters + between
    )


@helper
def _tiled(roots: Array) -> tuple[Array, Array]:
    """Return the roots stacked and padded to whole tiles, and the span of non-zero columns of each tile."""
    K, rows, D = roots.shape
    height = padded(rows, TILE)
    stacked = np.zeros((K * height, D))
    spans = np.zeros((K * height // TILE, 2))
    for k in range(K):
        for i in range(rows):
            row = k * height + i
            for j in range(D):
                if roots[k, i, j] != 0:
                    stacked[row, j] = roots[k, i, j]
                    # Counted from each end, so that an empty tile needs no special value.
                    spans[row // TILE, 0] = max(spans[row // TILE, 0], D - j)
                    spans[row // TILE, 1] = max(spans[row // TILE, 1], j + 1)
    return stacked, spans


@kernel(reads(2), reads(1), reads(2), reads(3), reads(1), writes(2), writes(1), writes(2), writes(3))
def _sweep(
    X: Array,
    weights: Array,
    means: Array,
    roots: Array,
    constants: Array,
    out: Array,
    counts: Array,
    centres: Array,
    scatters: Array,
) -> float:
    """Write the scores to `out` if it has rows; otherwise gather the moments. Diagonal roots have one row."""
    K, D = means.shape
    diagonal = roots.shape[1] == 1
    height = padded(roots.shape[1], TILE)
    stacked, spans = _tiled(roots)
    block, centred = new_block(D), new_block(D)
    scores, block_weights = new_block(K), new_block(1)
    sums, gap = np.zeros((K, height, padded(D, TILE))), np.zeros(D)
    log_total = 0.0
    for start in range(0, len(X), BLOCK):
        size = fill_block(block, X, start)
        for n in range(0, size, WIDTH):
            for k in range(K):
                distance = repeat(0.0)
                if diagonal:
                    for j in range(D):
                        z = (load(block, (j, n)) - means[k, j]) * roots[k, 0, j]
                        distance += z * z
                else:
                    for j in range(D):
                        store(centred, (j, 0), load(block, (j, n)) - means[k, j])
                    for i in range(k * height, (k + 1) * height, TILE):
                        first, last = D - int(spans[i // TILE, 0]), int(spans[i // TILE, 1])
                        a, b, c, d = combine(stacked, i, first, last, centred, 0)
                        distance += (a * a + b * b) + (c * c + d * d)
                store(scores, (k, n), constants[k] - 0.5 * distance)
        if len(out):
            copy_out(scores, out, start)
            continue
        fill_weights(block_weights, weights, start)
        log_total += normalise(scores, K, block_weights, size)
        for k in range(K):
            count = row_total(scores, k, size)
            if count > 0:
                _centre(block, scores, k, count, size, block_weights, centred, gap)
                _add_moments(centred, size, count, gap, counts, centres, k, sums[k], diagonal)
    for k in range(K):
        for i in range(scatters.shape[1]):
            for j in range(D):
                scatters[k, i, j] = sums[k, 0, j] if diagonal else sums[k, max(i, j), min(i, j)]
    return log_total


@helper
def _centre(
    block: Array, shares: Array, k: int, count: float, size: int, spare: Array, centred: Array, mean: Array
) -> None:
    """Find the block's own mean under component k, and its rows less that mean, times sqrt(share)."""
    for n in range(0, size, WIDTH):
        store(spare, (0, n), sqrt(load(shares, (k, n))))
    for j in range(len(mean)):
        running = repeat(0.0)
        for n in range(0, size, WIDTH):
            running += load(shares, (k, n)) * load(block, (j, n))
        mean[j] = total(running) / count
    for j in range(len(mean)):
        centre = mean[j]
        for n in range(0, size, WIDTH):
            store(centred, (j, n), (load(block, (j, n)) - centre) * load(spare, (0, n)))


@helper
def _add_moments(
    centred: Array,
    size: int,
    count: float,
    gap: Array,
    counts: Array,
    centres: Array,
    k: int,
    scatter: Array,
    diagonal: bool,
) -> None:
    """Merge a centred block into component k's moments. `gap` arrives holding the block's mean."""
    D = len(gap)
    share = count / (counts[k] + count)
    root = math.sqrt(counts[k] * share)
    counts[k] += count
    for j in range(D):
        step = gap[j] - centres[k, j]
        centres[k, j] += share * step
        gap[j] = root * step
    if diagonal:
        for j in range(D):
            running = repeat(0.0)
            for n in range(0, size, WIDTH):
                z = load(centred, (j, n))
                running += z * z
            scatter[0, j] += total(running) + gap[j] * gap[j]
        return
    for i in range(0, D, TILE):
        for j in range(0, min(i + TILE, D), 2):
            add_products(scatter, centred, i, centred, j, size)
    for i in range(D):
        for j in range(i + 1):
            scatter[i, j] += gap[i] * gap[j]
