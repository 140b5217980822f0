"""Small dense linear algebra by elementwise arithmetic, so it broadcasts and runs on recorded numbers."""

import numpy as np

from bayeszoo.analytic.core.types import Array


def cholesky(matrix: Array) -> Array:
    """Return the lower factor of each matrix in the last two axes."""
    root = np.zeros_like(matrix)
    for j in range(matrix.shape[-1]):
        column = matrix[..., j:, j] - (root[..., j:, :j] * root[..., j : j + 1, :j]).sum(axis=-1)
        root[..., j : j + 1, j] = column[..., :1] ** 0.5
        root[..., j + 1 :, j] = column[..., 1:] / root[..., j : j + 1, j]
    return root


def solve_triangular(matrix: Array, right: Array, *, lower: bool) -> Array:
    """Solve matrix @ x = right by substitution; `right` has a column for each system."""
    if not lower:
        return solve_triangular(matrix[..., ::-1, ::-1], right[..., ::-1, :], lower=True)[..., ::-1, :]
    batch = np.broadcast_shapes(matrix.shape[:-2], right.shape[:-2])
    solution = np.empty(batch + right.shape[-2:], dtype=np.result_type(matrix, right, float))
    for i in range(matrix.shape[-1]):
        known = (matrix[..., i, :i, None] * solution[..., :i, :]).sum(axis=-2)
        solution[..., i, :] = (right[..., i, :] - known) / matrix[..., i, i, None]
    return solution


def inverse(matrix: Array) -> Array:
    """Invert each positive definite matrix in the last two axes."""
    half = solve_triangular(cholesky(matrix), np.eye(matrix.shape[-1]), lower=True)
    product: Array = (half[..., :, :, None] * half[..., :, None, :]).sum(axis=-3)
    return product
