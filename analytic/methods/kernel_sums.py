"""Exact sums of kernels over all pairs of queries and points, a cache-sized block at a time."""

from collections.abc import Callable

import numpy as np
from scipy.spatial.distance import cdist

from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.types import Array

_BLOCK = 1 << 15
_WIDTH = 2048
# Expanding |q - x|² loses about 1e-16 |q|² of each term, so beyond this |q|² differences are taken.
_NEAR = 4000.0
# A smaller sum may consist of terms that have lost digits to underflow.
_SMALLEST_SUM = 1e-280


def log_gaussian_sums(queries: Array, points: Array, *, leave_out: bool = False) -> Array:
    """Return log Σ_n exp(-|q - x_n|² / 2) for each query; with `leave_out`, query n skips point n."""
    sums = np.zeros(len(queries))
    lengths = np.einsum("ij,ij->i", queries, queries)
    near = np.argsort(lengths)[: np.count_nonzero(lengths < _NEAR)]
    sums[near] = _sums_by_products(queries[near], points, near if leave_out else None)
    careful = np.flatnonzero(sums < _SMALLEST_SUM)
    sums[careful] = 1
    logs = np.log(sums)
    rows = max(1, _BLOCK // len(points))
    for start in range(0, len(careful), rows):
        block = careful[start : start + rows]
        squares = cdist(queries[block], points, "sqeuclidean")
        if leave_out:
            squares[np.arange(len(block)), block] = np.inf
        # Measured from the nearest point, the sum is at least 1 however far the query lies.
        least = squares.min(axis=1)
        squares -= np.where(np.isfinite(least), least, 0)[:, None]
        squares *= -0.5
        logs[block] = np.log(_exp_in_place(squares).sum(axis=1)) - least / 2
    return np.asarray(logs)


def _exp_in_place(exponents: Array) -> Array:
    # Results that underflow take NumPy many times longer, and are too small to count.
    return np.asarray(np.exp(np.maximum(exponents, -700.0, out=exponents), out=exponents))


def _sums_by_products(queries: Array, points: Array, skipped: Array | None) -> Array:
    """Get a block's exponents from one matrix product: (q, -|q|²/2, 1) · (x, 1, -|x|²/2)."""
    query_squares, point_squares = (np.einsum("ij,ij->i", a, a) for a in (queries, points))
    # With the points shortest first too, few blocks need the guard against underflow.
    order = np.argsort(point_squares)
    points, point_squares = points[order], point_squares[order]
    skipped = None if skipped is None else np.argsort(order)[skipped]
    left = np.column_stack([queries, -query_squares / 2, np.ones(len(queries))])
    sums = np.zeros(len(queries))
    for first in range(0, len(points), _WIDTH):
        columns = slice(first, first + _WIDTH)
        ones = np.ones(len(point_squares[columns]))
        right = np.vstack([points[columns].T, ones, -point_squares[columns] / 2])
        # The queries come shortest first, and those before this one are too near for any term to underflow.
        first_far = np.searchsorted(
            np.sqrt(query_squares), np.sqrt(1400) - np.sqrt(point_squares[columns].max())
        )
        buffer = np.empty((_BLOCK // len(ones), len(ones)))
        for start in range(0, len(queries), len(buffer)):
            rows = slice(start, start + len(buffer))
            block = np.matmul(left[rows], right, out=buffer[: len(sums[rows])])
            _exp_in_place(block) if rows.stop > first_far else np.exp(block, out=block)
            if skipped is not None:
                own = np.flatnonzero((skipped[rows] >= first) & (skipped[rows] < first + _WIDTH))
                block[own, skipped[rows][own] - first] = 0
            sums[rows] += block @ ones
    return sums


def log_kernel_sums(
    kernel: Callable[[Array], Array], queries: Array, points: Array, widths: Array, *, leave_out: bool = False
) -> Array:
    """Return log Σ_n k((q - x_n) / widths) for each query; with `leave_out`, query n skips point n."""
    sums = np.empty(len(queries))
    rows = max(1, _BLOCK // points.size)
    for start in range(0, len(queries), rows):
        u = ((queries[start : start + rows, None] - points) / widths).reshape(-1, points.shape[1])
        values = np.array(kernel(u), dtype=float)
        if values.shape not in ((len(u),), (len(u), 1)) or not (np.isfinite(values) & (values >= 0)).all():
            raise InputError(
                "kernel: expected one finite density, not negative, for each row of its argument"
            )
        values = values.reshape(-1, len(points))
        if leave_out:
            np.fill_diagonal(values[:, start:], 0)
        sums[start : start + rows] = values.sum(axis=1)
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(sums))
