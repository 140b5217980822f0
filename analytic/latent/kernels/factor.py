"""Cholesky factors of a stack of covariances, in one call that also tells when one is singular."""

import math

import numpy as np

from bayeszoo.analytic.core.launch import kernel, reads, writes
from bayeszoo.analytic.core.types import Array

# A column is a linear function of the earlier ones if they leave less than this share of its variance.
_COLLINEAR = 1e-13
# A column is constant if its spread is below this share of its size: a few units in the last place.
RESOLUTION = 2e-15


@kernel(reads(1), reads(2), reads(3), reads(1), writes(3), writes(1))
def factor_components(
    weights: Array, means: Array, covariances: Array, spreads: Array, roots: Array, constants: Array
) -> int:
    """Fill in the roots and constants of `gaussian_pass`; return the first singular component, or -1.

    `roots` must arrive as zeros. Diagonal covariances have one row. `spreads` is the data's own standard
    deviation, which gives a size to a column whose mean is zero.
    """
    K, D = means.shape
    diagonal = covariances.shape[1] == 1
    row = np.zeros(D)
    for k in range(K):
        if not weights[k] > 0:
            return k
        constants[k] = math.log(weights[k]) - D / 2 * math.log(2 * math.pi)
        for i in range(D):
            at, earlier = (0, 0) if diagonal else (i, i)
            variance = left = covariances[k, at, i]
            # Row i of the Cholesky factor L, from the rows of its inverse that are already known.
            for j in range(earlier):
                entry = 0.0
                for m in range(j + 1):
                    entry += roots[k, j, m] * covariances[k, i, m]
                row[j] = entry
                left -= entry * entry
            least = RESOLUTION * (abs(means[k, i]) + spreads[i])
            if not (left > _COLLINEAR * variance and left > least * least):
                return k
            inverse = 1 / math.sqrt(left)
            for j in range(earlier):
                for m in range(j + 1):
                    roots[k, i, m] -= inverse * row[j] * roots[k, j, m]
            roots[k, at, i] = inverse
            constants[k] += math.log(inverse)
    return -1
