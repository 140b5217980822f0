"""Exact sums of a user's kernel over all pairs of queries and points, a cache-sized block at a time."""

from collections.abc import Callable

import numpy as np

from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.types import Array

_BLOCK = 1 << 15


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
