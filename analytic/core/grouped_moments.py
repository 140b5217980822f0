"""The moments of many groups in one compiled pass, for inputs large enough to repay loading Numba."""

import numpy as np

from bayeszoo.analytic.core.launch import in_parts, kernel, reads, writes
from bayeszoo.analytic.core.special import share, weighted_mean
from bayeszoo.analytic.core.types import Array


@kernel(reads(1), reads(1, "intp"), writes(2))
def _accumulate(x: Array, codes: Array, table: Array) -> None:
    # Welford's recurrence, on deviations from the group's first value so that an offset costs no digits.
    for row in range(len(x)):
        group = np.uintp(codes[row])
        if table[group, 0] == 0:
            table[group, 1] = x[row]
        count = table[group, 0] + 1
        deviation = x[row] - table[group, 1] - table[group, 2]
        step = deviation / count
        table[group, 0] = count
        table[group, 2] += step
        table[group, 3] += deviation * (deviation - step)


def grouped_moments(x: Array, codes: Array, groups: int) -> tuple[Array, Array, Array]:
    """Return each group's count, mean and sum of squared deviations."""
    x, codes = np.ascontiguousarray(x), np.ascontiguousarray(codes, dtype=np.intp)

    def of_rows(rows: slice) -> Array:
        table = np.zeros((groups, 4))
        _accumulate(x[rows], codes[rows], table)
        return table.T

    (count, origin, mean, scatter), *others = in_parts(of_rows, len(x), work=len(x) - 8 * groups)
    for other_count, other_origin, other_mean, other_scatter in others:
        origin = np.where(count > 0, origin, other_origin)
        other_mean = other_mean + (other_origin - origin)
        between = share(count * other_count, count + other_count) * (mean - other_mean) ** 2
        mean, scatter = weighted_mean(mean, count, other_mean, other_count), scatter + other_scatter + between
        count = count + other_count
    return count, origin + mean, scatter
