"""One pass over rows of bits for a mixture whose scores are linear: `constants[k] + slopes[k] @ row`."""

import numpy as np

from bayeszoo.analytic.core.launch import in_parts, kernel, reads, writes
from bayeszoo.analytic.core.types import Array
from bayeszoo.analytic.latent.kernels.blocks import (
    BLOCK,
    TILE,
    add_products,
    combine,
    fill_weights,
    new_block,
    normalise,
    padded,
    row_total,
)
from bayeszoo.analytic.latent.kernels.lanes import WIDTH, store


def pack_bits(bits: Array) -> Array:
    """Return rows of bits as blocks of bytes, padded with zeros to whole blocks and tiles."""
    N, D = bits.shape
    blocks = np.zeros((-(-N // BLOCK), D + -D % TILE, BLOCK), np.uint8)
    whole = N // BLOCK
    blocks[:whole, :D] = bits[: whole * BLOCK].reshape(whole, BLOCK, D).transpose(0, 2, 1)
    blocks[whole:, :D, : N % BLOCK] = bits[whole * BLOCK :].T
    return blocks


def linear_pass(blocks: Array, weights: Array, slopes: Array, constants: Array) -> tuple[float, Array, Array]:
    """Return the weighted sum of log-sum-exp, and each component's count and weighted sum of rows."""
    K, D = slopes.shape
    if blocks.shape != (-(-len(weights) // BLOCK), D + -D % TILE, BLOCK) or len(constants) != K:
        raise ValueError("the shapes of the blocks, weights, slopes and constants do not agree")

    def sweep(part: slice) -> tuple[float, Array, Array]:
        first, last, _ = part.indices(len(blocks))
        counts, sums = np.zeros(K), np.zeros((blocks.shape[1], K + K % 2))
        log_total = _sweep(
            blocks[part], weights[first * BLOCK : last * BLOCK], slopes, constants, counts, sums
        )
        return log_total, counts, sums

    (log_total, counts, sums), *others = in_parts(sweep, len(blocks), 2 * len(weights) * K * (D + 20))
    for other in others:
        log_total, counts, sums = log_total + other[0], counts + other[1], sums + other[2]
    return log_total, counts, sums[:D, :K].T


@kernel(reads(3, "uint8"), reads(1), reads(2), reads(1), writes(1), writes(2))
def _sweep(
    blocks: Array, weights: Array, slopes: Array, constants: Array, counts: Array, sums: Array
) -> float:
    K, D = slopes.shape
    height = padded(K, TILE)
    matrix, offsets = np.zeros((height, D)), np.zeros(height)
    for k in range(K):
        offsets[k] = constants[k]
        for j in range(D):
            matrix[k, j] = slopes[k, j]
    scores, block_weights = new_block(height), new_block(1)
    log_total = 0.0
    for index in range(len(blocks)):
        block, size = blocks[index], min(BLOCK, len(weights) - index * BLOCK)
        for n in range(0, size, WIDTH):
            for k in range(0, K, TILE):
                a, b, c, d = combine(matrix, k, 0, D, block, n)
                store(scores, (k, n), a + offsets[k])
                store(scores, (k + 1, n), b + offsets[k + 1])
                store(scores, (k + 2, n), c + offsets[k + 2])
                store(scores, (k + 3, n), d + offsets[k + 3])
        fill_weights(block_weights, weights, index * BLOCK)
        log_total += normalise(scores, K, block_weights, size)
        for k in range(K):
            counts[k] += row_total(scores, k, size)
        for j in range(0, D, TILE):
            for k in range(0, K, 2):
                add_products(sums, block, j, scores, k, size)
    return log_total
