"""Pieces that the kernels share. A block holds up to `BLOCK` rows of data, stored feature by feature."""

import math
from typing import Any

import numpy as np

from bayeszoo.analytic.core.launch import helper
from bayeszoo.analytic.core.types import Array
from bayeszoo.analytic.latent.kernels.lanes import (
    WIDTH,
    exponent,
    if_less,
    load,
    load_columns,
    nearest_integer,
    power_of_two,
    repeat,
    store,
    total,
)

# Small enough to stay in cache, and no power of two, so that features do not compete for cache sets.
BLOCK = 15 * WIDTH
# Matrix products are done this many rows at a time, and their operands are padded with zeros to match.
TILE = 4

_LOG_2 = math.log(2)
# log 2 in two parts, the first short enough that its product with a whole number is exact.
_LOG_2_HIGH, _LOG_2_LOW = 0.6931471803691238, 1.9082149292705877e-10
_EXP_SERIES = tuple(1 / math.factorial(n) for n in reversed(range(14)))
_ATANH_SERIES = tuple(2 / n for n in reversed(range(1, 23, 2)))
# Smaller responsibilities are zero: their products would be subnormal, which is slow.
_LEAST_LOG = -600.0


@helper
def padded(count: int, multiple: int) -> int:
    """Round up to a multiple."""
    return (count + multiple - 1) // multiple * multiple


@helper
def aligned_zeros(rows: int, columns: int) -> Array:
    """Return a matrix of zeros that starts on a cache line."""
    memory = np.zeros(rows * columns + 8)
    start = (64 - np.int64(memory.ctypes.data) % 64) % 64 // 8
    return memory[start : start + rows * columns].reshape((rows, columns))


@helper
def new_block(features: int) -> Array:
    """Return a block of zeros, with room for whole tiles."""
    block: Array = aligned_zeros(padded(features, TILE), BLOCK)
    return block


@helper
def fill_block(block: Array, X: Array, start: int) -> int:
    """Copy rows of X from `start` into the block and return how many. The last fills any spare lanes."""
    size, D = min(BLOCK, len(X) - start), X.shape[1]
    for n in range(0, size, WIDTH):
        # A whole tile reads up to three values past a row's end, so the last rows go one by one.
        if start + n + WIDTH + TILE <= len(X):
            for j in range(0, D, TILE):
                a, b, c, d = load_columns(X, (start + n, j))
                store(block, (j, n), a)
                store(block, (j + 1, n), b)
                store(block, (j + 2, n), c)
                store(block, (j + 3, n), d)
        else:
            for lane in range(n, n + WIDTH):
                for j in range(D):
                    block[j, lane] = X[start + min(lane, size - 1), j]
    return size


@helper
def fill_weights(block: Array, weights: Array, start: int) -> None:
    """Copy weights from `start` into the first feature of a block, with zero for spare lanes."""
    for n in range(0, BLOCK, WIDTH):
        if start + n + WIDTH <= len(weights):
            store(block, (0, n), load(weights, (start + n,)))
        else:
            for lane in range(n, n + WIDTH):
                block[0, lane] = weights[start + lane] if start + lane < len(weights) else 0.0


@helper
def exp_of_negative(x: Any) -> Any:
    """Return exp(x) for x <= 0, as 2 ** n exp(r) with |r| <= log(2) / 2."""
    n = nearest_integer(x * (1 / _LOG_2))
    r = x - n * _LOG_2_HIGH - n * _LOG_2_LOW
    series = repeat(0.0)
    for coefficient in _EXP_SERIES:
        series = series * r + coefficient
    return if_less(x, _LEAST_LOG, 0.0, series * power_of_two(n))


@helper
def _log(x: Any) -> Any:
    """Return log(x) for x >= 1, as n log 2 + 2 atanh((m - 1) / (m + 1)) with m = x / 2 ** n near 1."""
    n = exponent(x * math.sqrt(2.0))
    m = x * power_of_two(0.0 - n)
    z = (m - 1.0) / (m + 1.0)
    series = repeat(0.0)
    for coefficient in _ATANH_SERIES:
        series = series * (z * z) + coefficient
    return n * _LOG_2 + z * series


@helper
def normalise(scores: Array, components: int, weights: Array, size: int) -> Any:
    """Turn log scores into weighted responsibilities in place; return the weighted sum of log-sum-exp."""
    log_total = repeat(0.0)
    for n in range(0, size, WIDTH):
        top = load(scores, (0, n))
        for k in range(1, components):
            score = load(scores, (k, n))
            top = if_less(top, score, score, top)
        mass = repeat(0.0)
        for k in range(components):
            share = exp_of_negative(load(scores, (k, n)) - top)
            store(scores, (k, n), share)
            mass += share
        weight = load(weights, (0, n))
        log_total += weight * (top + _log(mass))
        scale = weight / mass
        for k in range(components):
            store(scores, (k, n), load(scores, (k, n)) * scale)
    return total(log_total)


@helper
def combine(matrix: Array, i: int, first: int, last: int, block: Array, n: int) -> Any:
    """Return the four rows of `matrix[i : i + 4, first:last] @ block[first:last, n : n + WIDTH]`."""
    a = b = c = d = repeat(0.0)
    row = np.uint64(i)
    for j in range(np.uint64(first), np.uint64(last)):
        x = load(block, (j, n))
        a += x * matrix[row, j]
        b += x * matrix[row + np.uint64(1), j]
        c += x * matrix[row + np.uint64(2), j]
        d += x * matrix[row + np.uint64(3), j]
    return a, b, c, d


@helper
def add_products(out: Array, left: Array, i: int, right: Array, j: int, size: int) -> None:
    """Add `left[i : i + 4] @ right[j : j + 2].T` to `out[i : i + 4, j : j + 2]`."""
    a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = repeat(0.0)
    for n in range(0, size, WIDTH):
        a, b = load(right, (j, n)), load(right, (j + 1, n))
        x0, x1 = load(left, (i, n)), load(left, (i + 1, n))
        x2, x3 = load(left, (i + 2, n)), load(left, (i + 3, n))
        a0, a1, a2, a3 = a0 + a * x0, a1 + a * x1, a2 + a * x2, a3 + a * x3
        b0, b1, b2, b3 = b0 + b * x0, b1 + b * x1, b2 + b * x2, b3 + b * x3
    out[i, j] += total(a0)
    out[i, j + 1] += total(b0)
    out[i + 1, j] += total(a1)
    out[i + 1, j + 1] += total(b1)
    out[i + 2, j] += total(a2)
    out[i + 2, j + 1] += total(b2)
    out[i + 3, j] += total(a3)
    out[i + 3, j + 1] += total(b3)


@helper
def row_total(block: Array, i: int, size: int) -> Any:
    """Return the sum of one feature."""
    running = repeat(0.0)
    for n in range(0, size, WIDTH):
        running += load(block, (i, n))
    return total(running)


@helper
def copy_out(block: Array, out: Array, start: int) -> None:
    """Copy a block into the rows of `out` from `start`: the reverse of `fill_block`."""
    for n in range(min(BLOCK, len(out) - start)):
        for k in range(out.shape[1]):
            out[start + n, k] = block[k, n]
