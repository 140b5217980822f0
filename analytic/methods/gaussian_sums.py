"""Exact sums of Gaussian kernels over all pairs of queries and points."""

import numpy as np

from bayeszoo.analytic.core.launch import in_parts, kernel, reads, writes
from bayeszoo.analytic.core.types import Array
from bayeszoo.analytic.latent.kernels.blocks import BLOCK, exp_of_negative, fill_block, new_block
from bayeszoo.analytic.latent.kernels.lanes import WIDTH, if_less, load, repeat, smallest, total

# Terms below exp(-600) are dropped, and could count in a smaller sum than this.
_SMALLEST_SUM = 1e-200


def log_gaussian_sums(queries: Array, points: Array, *, leave_out: bool = False) -> Array:
    """Return log Σ_n exp(-|q - x_n|² / 2) for each query; with `leave_out`, query n skips point n."""
    points = np.ascontiguousarray(points)
    skipped = np.arange(len(queries)) if leave_out else np.full(len(queries), -1)
    shifts = np.zeros(len(queries))
    sums, least = _sums(queries, points, skipped, shifts)
    # Measured from the nearest point, the sum is at least 1 however far the query lies.
    far = np.flatnonzero((sums < _SMALLEST_SUM) & np.isfinite(least))
    if len(far):
        shifts[far] = least[far]
        sums[far] = _sums(queries[far], points, skipped[far], shifts[far])[0]
    with np.errstate(divide="ignore"):
        return np.where(np.isfinite(least), np.log(sums) - shifts / 2, -np.inf)


def _sums(queries: Array, points: Array, skipped: Array, shifts: Array) -> tuple[Array, Array]:
    """Return Σ_n exp((shift - |q - x_n|²) / 2) and the least |q - x_n|² for each query."""
    queries = np.ascontiguousarray(queries)
    sums, least = np.zeros(len(queries)), np.full(len(queries), np.inf)
    in_parts(
        lambda rows: _add_terms(queries[rows], points, skipped[rows], shifts[rows], sums[rows], least[rows]),
        len(queries),
        work=len(queries) * len(points) * (2 * points.shape[1] + 25),
    )
    return sums, least


@kernel(reads(2), reads(2), reads(1, "intp"), reads(1), writes(1), writes(1))
def _add_terms(
    queries: Array, points: Array, skipped: Array, shifts: Array, sums: Array, least: Array
) -> None:
    block = new_block(points.shape[1])
    for start in range(0, len(points), BLOCK):
        size = fill_block(block, points, start)
        # A spare lane, or a point that is left out, is moved infinitely far away.
        for n in range(size, BLOCK):
            block[0, n] = np.inf
        for q in range(len(queries)):
            is_skipping = start <= skipped[q] < start + size
            if is_skipping:
                block[0, skipped[q] - start] = np.inf
            running, closest = repeat(0.0), repeat(least[q])
            for n in range(0, size, WIDTH):
                square = repeat(0.0)
                for j in range(points.shape[1]):
                    gap = load(block, (j, n)) - queries[q, j]
                    square += gap * gap
                closest = if_less(square, closest, square, closest)
                running += exp_of_negative((shifts[q] - square) * 0.5)
            sums[q] += total(running)
            least[q] = smallest(closest)
            if is_skipping:
                block[0, skipped[q] - start] = points[skipped[q], 0]
