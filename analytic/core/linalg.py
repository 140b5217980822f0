"""Linear algebra on roots: an upper-triangular R stands for the symmetric matrix R'R.

Working with R squares no condition number, and a singular R can hold a flat prior.
Leading axes are batch axes.
"""

from typing import NamedTuple

import numpy as np

from bayeszoo.analytic.core.special import LOG_2PI, log_rising
from bayeszoo.analytic.core.types import Array, Real

# Columns of unit length that leave a singular value below this are dependent but for rounding.
_RANK_TOLERANCE = 2e-13
# The Gram matrix squares the condition number; up to this one that costs under four digits.
_GRAM_CONDITION_LIMIT = 50.0
_GRAM_PAYS_FROM_ROWS = 1024


def lift(values: Real, axes: int = 1) -> Array:
    """Append axes of length one, so that a batch of numbers broadcasts against vectors or matrices."""
    return np.reshape(values, np.shape(values) + (1,) * axes)


def diagonal(matrix: Array) -> Array:
    """Return the diagonal of each matrix."""
    return np.diagonal(matrix, axis1=-2, axis2=-1)


def entry(values: Real, index: tuple[int, ...]) -> Real:
    """Return one element of each vector or matrix of a batch; for a lone one, a number."""
    return values[..., *index][()]


def log_determinant(root: Array) -> Real:
    """Return log det R, which is half of log det R'R."""
    return np.log(np.abs(diagonal(root))).sum(axis=-1)


def squared_norm(matrix: Array) -> Real:
    """Return the sum of the squares of each matrix's entries."""
    return np.square(matrix).sum(axis=(-2, -1))


def gram(root: Array) -> Array:
    """Return R'R, exactly symmetric."""
    product: Array = root.mT @ root
    return np.asarray((product + product.mT) / 2)


def inverse_gram(root: Array) -> Array:
    """Return (R'R)⁻¹."""
    return gram(np.linalg.inv(root).mT)


def root_of(matrix: Array) -> Array:
    """Return the root of a positive-definite matrix."""
    return np.linalg.cholesky(matrix, upper=True)


def root_of_inverse(matrix: Array) -> Array:
    """Return the root of a positive-definite matrix's inverse, without forming that inverse."""
    return np.linalg.inv(np.linalg.cholesky(matrix[..., ::-1, ::-1])[..., ::-1, ::-1])


def stack_rows(*blocks: Array) -> Array:
    """Put blocks of rows one below another, broadcasting their batch axes."""
    batch = np.broadcast_shapes(*(block.shape[:-2] for block in blocks))
    return np.concatenate([np.broadcast_to(block, batch + block.shape[-2:]) for block in blocks], axis=-2)


def triangular_root(rows: Array) -> Array:
    """Return the square root R with R'R = rows'rows, as accurately as a QR decomposition gives it."""
    count, width = rows.shape[-2:]
    if rows.ndim == 2 and count >= max(_GRAM_PAYS_FROM_ROWS, 2 * width):
        products = rows.T @ rows
        lengths = np.sqrt(np.diagonal(products))
        if np.isfinite(lengths).all() and lengths.all():
            spectrum = np.linalg.eigvalsh(products / np.outer(lengths, lengths))
            if spectrum[0] * _GRAM_CONDITION_LIMIT**2 > spectrum[-1]:
                return root_of(products)
    if count < width:
        rows = stack_rows(rows, np.zeros((width - count, width)))
    root: Array = np.linalg.qr(rows, mode="r")
    return root * lift(np.where(diagonal(root) < 0, -1.0, 1.0))


class Absorbed(NamedTuple):
    """A root after rows were added, and the log of the factor by which det R'R grew."""

    root: Array
    log_growth: Real


def absorb(root: Array, rows: Array) -> Absorbed:
    """Return the root of R'R + rows'rows, by one Householder reflection for each column.

    Unlike a QR decomposition of the stack, this sees how much each diagonal entry grows, so the
    ratio of determinants keeps its digits even when a strong prior barely moves.
    """
    width = root.shape[-1]
    work = stack_rows(root, rows)
    root, rows = work[..., :width, :], work[..., width:, :]
    log_growth: Real = 0.0
    for j in range(width):
        column, old = rows[..., j], root[..., j, j:].copy()
        products = np.vecmat(column, rows[..., j:])
        pivot, added = old[..., :1], products[..., :1]
        length = np.sqrt(pivot**2 + added)
        with np.errstate(divide="ignore", invalid="ignore"):
            log_growth = log_growth + np.log1p(added / pivot**2)[..., 0]
            new = np.where(added > 0, (pivot * old + products) / length, old)
            reflected = np.where(added > 0, (old + new) / (pivot + length), 0.0)
        root[..., j, j:] = new
        rows[..., j + 1 :] -= column[..., None] * reflected[..., None, 1:]
    return Absorbed(root.copy(), log_growth)


def _unit_columns(root: Array) -> tuple[Array, Array]:
    lengths = np.linalg.norm(root, axis=-2, keepdims=True)
    lengths = np.where(lengths > 0, lengths, 1.0)
    return root / lengths, lengths


def has_full_rank(root: Array) -> Real:
    """Say whether the columns are independent, judged after scaling them so that units do not matter."""
    spectrum = np.linalg.svdvals(_unit_columns(root)[0])
    return spectrum[..., -1] > _RANK_TOLERANCE * spectrum[..., 0]


def least_squares(root: Array, target: Array) -> Array:
    """Solve R w = target; where R is singular, take the shortest w that fits best."""
    full_rank = lift(has_full_rank(root), 2)
    solution = np.linalg.solve(np.where(full_rank, root, np.eye(root.shape[-1])), target)
    if full_rank.all():
        return solution
    scaled, lengths = _unit_columns(root)
    return np.where(full_rank, solution, np.linalg.pinv(scaled, rtol=_RANK_TOLERANCE) @ target / lengths.mT)


class Conditioned(NamedTuple):
    """A Gaussian over weights after a linear observation.

    `misfit` has rows whose Gram matrix is the residual scatter of data and prior together.
    """

    loc: Array
    root: Array
    misfit: Array
    log_growth: Real


def condition(loc: Array, root: Array, inputs: Array, residuals: Array, *, proper: bool) -> Conditioned:
    """Condition weights ~ N(loc, (R'R)⁻¹) on `residuals` = inputs (weights - loc) + unit noise.

        precision' = precision + inputs'inputs
        loc'       = loc + precision'⁻¹ inputs'residuals

    `loc` is features by outputs. With `proper` false the result may still be singular.
    """
    features, outputs = loc.shape[-2:]
    padded = np.zeros((*root.shape[:-2], features + outputs, features + outputs))
    padded[..., :features, :features] = root
    rows = stack_rows(inputs.mT, residuals.mT).mT
    joint = absorb(padded, rows).root
    new_root, target = joint[..., :features, :features], joint[..., :features, features:]
    step = np.linalg.solve(new_root, target) if proper else least_squares(new_root, target)
    # Evaluated at the optimum, the misfit feels errors in the step only to second order.
    misfit = stack_rows(residuals - inputs @ step, root @ step)
    with np.errstate(divide="ignore", invalid="ignore"):
        log_growth = 2 * (log_determinant(new_root) - log_determinant(root))
    return Conditioned(loc + step, new_root, misfit, log_growth)


def wishart_log_ratio(df: Real, root: Array, count: Real, rows: Array) -> Real:
    """Return the log density of `count` centred normal vectors with scatter rows'rows.

    Their precision is integrated over Wishart(df, (R'R)⁻¹).
    """
    width = root.shape[-1]
    updated = absorb(root, rows)
    gammas = log_rising((lift(df) - np.arange(width)) / 2, lift(count) / 2).sum(axis=-1)
    determinants = df / 2 * updated.log_growth + count * log_determinant(updated.root)
    return gammas - determinants - count * width / 2 * np.log(np.pi)


def mvnormal_log_density(deviation: Array, root: Array) -> Real:
    """Return the log density of N(0, (R'R)⁻¹) at `deviation`. R may be upper or lower triangular."""
    distance = np.square(np.matvec(root, deviation)).sum(axis=-1)
    return log_determinant(root) - (distance + root.shape[-1] * LOG_2PI) / 2
