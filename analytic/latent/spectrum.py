"""A regression seen along the singular vectors of its design, where the evidence costs O(D) to evaluate."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bayeszoo.analytic.core.linalg import triangular_root
from bayeszoo.analytic.core.special import LOG_2PI
from bayeszoo.analytic.core.types import Array
from bayeszoo.analytic.latent.em import CollapseError, Step

_EPSILON = float(np.finfo(float).eps)
_BLOCK_ROWS = 4096


class Precisions(NamedTuple):
    """The precision of the weights' prior, and that of the noise."""

    alpha: float
    beta: float


class Expectations(NamedTuple):
    """What the posterior of the weights, N(m, Σ), says at given precisions."""

    precisions: Precisions
    # m along the right singular vectors.
    mean: Array
    # |y - Xm|².
    misfit: float
    # γ = D - α tr Σ, and N - γ, found without a subtraction.
    effective: float
    leftover: float


def reduce_rows(X: Array, y: Array, weights: Array, centre: bool) -> tuple[Array, Array]:
    """Return the means of [X y] (zeros unless `centre`), and a few rows with the same scatter about them."""
    D = X.shape[1]
    step = max(_BLOCK_ROWS, 4 * D)
    shift = np.zeros(D + 1)
    if centre:
        # About a row of the data, a constant column is exactly zero.
        head = np.column_stack([X[:step], y[:step]])
        shift = head[0] + (head - head[0]).mean(axis=0)
    pilot = np.zeros(D)
    weighted = (weights != 1).any()
    roots = []
    for start in range(0, len(X), step):
        rows = slice(start, start + step)
        block = np.empty((len(y[rows]), D + 2))
        block[:, 0] = 1
        np.subtract(X[rows], shift[:D], out=block[:, 1:-1])
        block[:, -1] = y[rows] - shift[D]
        if start == 0 and len(X) > step:
            # A close fit makes [X y] ill conditioned, and its root slow to find; [X residuals] is not.
            products = block.T @ block
            pilot = np.linalg.lstsq(products[1:-1, 1:-1], products[1:-1, -1], rcond=1e-6)[0]
        block[:, -1] -= block[:, 1:-1] @ pilot
        if weighted:
            block *= np.sqrt(weights[rows])[:, None]
        roots.append(_root(block if centre else block[:, 1:]))
    root = roots[0] if len(roots) == 1 else _root(np.vstack(roots))
    root[:, -1] += root[:, -1 - D : -1] @ pilot
    return (shift + root[0, 1:] / root[0, 0], root[1:, 1:]) if centre else (shift, root)


def _root(rows: Array) -> Array:
    # Rows past the rank are zeros, and would only slow the decomposition of a wide design.
    return triangular_root(rows)[: len(rows)]


@dataclass(frozen=True)
class Spectrum:
    """X = U diag(singular) V', with `targets` = U'y and `residual` the squared length of the rest of y.

    Under the model, targetᵢ ~ N(0, singularᵢ² / α + 1 / β), and each of the other `count - rank` directions
    of y is N(0, 1 / β). `log_constant` is the part of the evidence that depends on neither precision.
    """

    singular: Array
    directions: Array
    targets: Array
    residual: float
    count: float
    log_constant: float

    @classmethod
    def of(cls, root: Array, count: float, log_constant: float) -> "Spectrum":
        """Return the spectrum of the rows [X y]."""
        design, y = root[:, :-1], root[:, -1]
        left, singular, right = np.linalg.svd(design, full_matrices=False)
        real = singular > _EPSILON * design.shape[1] * singular[0]
        targets = y @ left[:, real]
        # An exact fit leaves only rounding, which then stands as the noise.
        residual = max(np.square(y - left[:, real] @ targets).sum(), _EPSILON**2 * (y @ y))
        if count == real.sum():
            residual = 0.0
        return cls(singular[real], right[real], targets, residual, count, log_constant)

    @property
    def _spare(self) -> float:
        return self.count - len(self.singular)

    def e_step(self, precisions: Precisions) -> tuple[float, Expectations]:
        """Return the log evidence, and the posterior Σ⁻¹ = αI + βX'X, m = βΣX'y."""
        alpha, beta = precisions
        if not (0 < alpha < math.inf and 0 < beta < math.inf):
            raise CollapseError(f"alpha became {alpha} and beta {beta}")
        ratios = beta / alpha * self.singular**2
        shrinkage = 1 / (1 + ratios)
        squares = self.residual + shrinkage @ self.targets**2
        log_evidence = (self.count * (math.log(beta) - LOG_2PI) - np.log1p(ratios).sum() - beta * squares) / 2
        return float(log_evidence + self.log_constant), Expectations(
            precisions,
            ratios * shrinkage * self.targets / self.singular,
            float(self.residual + np.square(shrinkage * self.targets).sum()),
            float(ratios @ shrinkage),
            float(self._spare + shrinkage.sum()),
        )

    def em_step(self, posterior: Expectations) -> Precisions:
        """Return α = D / (m'm + tr Σ) and β = N / (|y - Xm|² + tr XΣX')."""
        (alpha, beta), mean, misfit, effective, _ = posterior
        D = self.directions.shape[1]
        return Precisions(
            D / (float(mean @ mean) + (D - effective) / alpha), self.count / (misfit + effective / beta)
        )

    def fixed_point_step(self, posterior: Expectations) -> Precisions:
        """Return α = γ / m'm and β = (N - γ) / |y - Xm|²."""
        (alpha, beta), mean, misfit, effective, leftover = posterior
        length = float(mean @ mean)
        # A precision on its way to infinity stays where it has stopped mattering.
        return Precisions(
            effective / length if effective > _EPSILON and length else alpha,
            leftover / misfit if leftover > _EPSILON and misfit else beta,
        )

    def progress(self, before: Step, after: Step) -> float:
        """Return the largest relative change in a variance of y, which settles even if α or β diverges."""
        squares = np.append(self.singular**2, 0) if self._spare else self.singular**2
        old, new = (squares / alpha + 1 / beta for alpha, beta in (before.parameters, after.parameters))
        change = float(np.abs(new / old - 1).max())
        return change if change > 500 * _EPSILON else 0.0

    def scan(self) -> Precisions:
        """Return the best point of a grid over α / β, because the evidence can have several maxima."""
        squares = self.singular**2
        if not len(squares):
            return Precisions(self.count / self.residual, self.count / self.residual)
        least = squares[-1] * (_EPSILON**2 / self.count if self._spare else _EPSILON)
        ridges = squares[0] * np.exp(np.arange(math.log(least / squares[0]), -math.log(_EPSILON), 0.125))
        ratios = squares / ridges[:, None]
        betas = self.count / (self.residual + (1 / (1 + ratios)) @ self.targets**2)
        best = np.argmax(self.count * np.log(betas) - np.log1p(ratios).sum(axis=1))
        return Precisions(float(ridges[best] * betas[best]), float(betas[best]))
