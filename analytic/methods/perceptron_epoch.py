"""The perceptron's pass over the data. Each step depends on the last, so it is compiled."""

import numpy as np
from numba import njit

from bayeszoo.analytic.core.types import Array

# A lead this small a part of one step is a tie that rounding has tipped.
TIE = 1e-9


_compiled = njit(cache=True, fastmath={"reassoc", "contract"})


@njit(inline="always")  # type: ignore[untyped-decorator]
def _closest_rival(rows: Array, n: int, own: int, weights: Array) -> tuple[int, float]:
    """Return the best wrong class for row n, and the true class's lead over it."""
    if len(weights) == 2:
        # The two vectors are each other's negatives.
        lead = 0.0
        for d in range(rows.shape[1]):
            lead += weights[own, d] * rows[n, d]
        return 1 - own, 2 * lead
    rival, least = 0, np.inf
    for k in range(len(weights)):
        lead = 0.0
        for d in range(rows.shape[1]):
            lead += (weights[own, d] - weights[k, d]) * rows[n, d]
        if k != own and lead < least:
            rival, least = k, lead
    return rival, least


@_compiled  # type: ignore[untyped-decorator]
def run_epoch(
    rows: Array, codes: Array, weights: Array, average: Array, rate: float, relax: bool
) -> tuple[Array, Array, Array]:
    """Correct `weights` (one vector for each class) in place; return each mistake's row, rival and step.

    `average` comes in as a copy of the weights, and leaves as their mean over the epoch.
    """
    wrong, rivals, steps = np.empty(len(rows), np.int32), np.empty(len(rows), np.int32), np.empty(len(rows))
    mistakes = 0
    for n in range(len(rows)):
        own = codes[n]
        rival, lead = _closest_rival(rows, n, own, weights)
        if lead > TIE * rate:
            continue
        step = rate / 2
        if relax:
            square = 0.0
            for d in range(rows.shape[1]):
                square += rows[n, d] ** 2
            step *= (1 - lead) / square
        lasting = 1 - n / len(rows)
        for d in range(rows.shape[1]):
            move = step * rows[n, d]
            weights[own, d] += move
            weights[rival, d] -= move
            average[own, d] += lasting * move
            average[rival, d] -= lasting * move
        wrong[mistakes], rivals[mistakes], steps[mistakes] = n, rival, step
        mistakes += 1
    return wrong[:mistakes].copy(), rivals[:mistakes].copy(), steps[:mistakes].copy()


@_compiled  # type: ignore[untyped-decorator]
def closest_rivals(rows: Array, codes: Array, weights: Array) -> tuple[Array, Array]:
    """Return, for each row, the best wrong class and the true class's lead over it."""
    rivals, leads = np.empty(len(rows), np.int32), np.empty(len(rows))
    for n in range(len(rows)):
        rivals[n], leads[n] = _closest_rival(rows, n, codes[n], weights)
    return rivals, leads
