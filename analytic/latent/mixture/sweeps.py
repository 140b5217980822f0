"""Compiled Gibbs sweeps. Each rebuilds the components from the labels first, so rounding never builds up."""

import math

import numba
import numpy as np

from bayeszoo.analytic.core.launch import helper, kernel, reads, writes
from bayeszoo.analytic.core.types import Array

_LABELS = writes(2, "int64")
# Taking out a row that leaves less than this share of a squared pivot would lose too many digits.
_LEAST_REMAINDER = 1e-4


@helper
def _draw(scores: Array, uniform: float) -> int:
    top, total = -math.inf, 0.0
    for score in scores:
        top = max(top, score)
    for k in range(len(scores)):
        total += math.exp(scores[k] - top)
        scores[k] = total
    chosen = 0
    while chosen < len(scores) - 1 and scores[chosen] <= uniform * total:
        chosen += 1
    return chosen


@helper
def _rank_one(x: Array, sign: int, kappa: float, k: int, loc: Array, root: Array, v: Array) -> bool:
    """Put a row into a normal-Wishart, or with sign -1 take it out; say whether that kept its digits.

    `kappa` is the value without the row.
    """
    size = len(x)
    now, then = (kappa, kappa + 1) if sign > 0 else (kappa + 1, kappa)
    for j in range(size):
        v[j] = (x[j] - loc[k, j]) * math.sqrt(now / then)
        loc[k, j] += sign * (x[j] - loc[k, j]) / then
    for j in range(size):
        slope = v[j] / root[k, j, j]
        squared = 1 + sign * slope**2
        if squared < _LEAST_REMAINDER:
            return False
        growth = math.sqrt(squared)
        root[k, j, j] *= growth
        for m in range(j + 1, size):
            old = root[k, j, m]
            root[k, j, m] = (old + sign * slope * v[m]) / growth
            v[m] = (v[m] - slope * old) / growth
    return True


@kernel(reads(2), reads(2), reads(1), reads(1), reads(3), reads(2), _LABELS, reads(2))
def gaussian(
    X: Array,
    loc0: Array,
    kappa0: Array,
    df0: Array,
    root0: Array,
    peaks: Array,
    labels: Array,
    uniforms: Array,
) -> None:
    """Sweep normal-Wishart components. `peaks[k, n]` is the part of a score that n rows alone determine."""
    K, size = loc0.shape
    loc, root, counts = np.empty((K, size)), np.empty((K, size, size)), np.zeros(K, np.int64)
    scores, v, stale = np.empty(K), np.empty(size), np.empty(K, np.bool_)
    for chain in range(len(labels)):
        z = labels[chain]
        stale[:] = True
        for i in range(len(X)):
            own = z[i]
            if not stale[own]:
                counts[own] -= 1
                kappa = kappa0[own] + counts[own]
                stale[own] = counts[own] == 0 or not _rank_one(X[i], -1, kappa, own, loc, root, v)
            for k in range(K):
                if stale[k]:
                    counts[k], stale[k] = 0, False
                    for j in range(size):
                        loc[k, j] = loc0[k, j]
                        for m in range(size):
                            root[k, j, m] = root0[k, j, m]
                    for other in range(len(X)):
                        if z[other] == k and other != i:
                            _rank_one(X[other], 1, kappa0[k] + counts[k], k, loc, root, v)
                            counts[k] += 1
                distance, score = 0.0, peaks[k, counts[k]]
                for j in range(size):
                    v[j] = X[i, j] - loc[k, j]
                for j in range(size):
                    solved = v[j] / root[k, j, j]
                    for m in range(j + 1, size):
                        v[m] -= solved * root[k, j, m]
                    distance, score = distance + solved**2, score - math.log(root[k, j, j])
                inflation = 1 + 1 / (kappa0[k] + counts[k])
                scores[k] = score - (df0[k] + counts[k] + 1) / 2 * math.log1p(distance / inflation)
            own = z[i] = _draw(scores, uniforms[chain, i])
            _rank_one(X[i], 1, kappa0[own] + counts[own], own, loc, root, v)
            counts[own] += 1


@helper
def _log_rising(a: float, x: float) -> float:
    if x == 0:
        return 0.0
    if x == 1:
        return math.log(a)
    if a > 1e6:  # Stirling's series, where a difference of log gammas would cancel.
        return (a - 0.5) * math.log1p(x / a) + x * (math.log(a + x) - 1) - x / (12 * a * (a + x))
    return math.lgamma(a + x) - math.lgamma(a)


@helper
def _tally(rows: Array, i: int, sign: int, k: int, sums: Array, sizes: Array) -> None:
    sizes[k] += sign
    for g in range(rows.shape[1]):
        for c in range(rows.shape[2]):
            sums[k, g, c] = max(sums[k, g, c] + sign * rows[i, g, c], 0.0) if sizes[k] else 0.0


@kernel(reads(3), reads(3), numba.boolean, reads(1), _LABELS, reads(2))
def counted(
    rows: Array, priors: Array, poisson: bool, weights: Array, labels: Array, uniforms: Array
) -> None:
    """Sweep Dirichlet components, by element and outcome; or gamma ones, by events and exposure."""
    K, elements, outcomes = priors.shape
    scores = np.empty(K)
    for chain in range(len(labels)):
        z, sums, sizes = labels[chain], np.zeros(priors.shape), np.zeros(K)
        for i in range(len(rows)):
            _tally(rows, i, 1, z[i], sums, sizes)
        for i in range(len(rows)):
            _tally(rows, i, -1, z[i], sums, sizes)
            for k in range(K):
                score = math.log(weights[k] + sizes[k])
                if poisson:
                    shape, rate = priors[k, 0, 0] + sums[k, 0, 0], priors[k, 0, 1] + sums[k, 0, 1]
                    events, exposure = rows[i, 0, 0], rows[i, 0, 1]
                    score += _log_rising(shape, events) - shape * math.log1p(exposure / rate)
                    score -= events * math.log(rate + exposure)
                for g in range(0 if poisson else elements):
                    total = trials = 0.0
                    for c in range(outcomes):
                        alpha = priors[k, g, c] + sums[k, g, c]
                        score += _log_rising(alpha, rows[i, g, c])
                        total, trials = total + alpha, trials + rows[i, g, c]
                    score -= _log_rising(total, trials)
                scores[k] = score
            z[i] = _draw(scores, uniforms[chain, i])
            _tally(rows, i, 1, z[i], sums, sizes)
