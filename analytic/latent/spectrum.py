"""A regression seen along the singular vectors of its design, where the evidence costs O(D) to evaluate."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bayeszoo.analytic.core.linalg import triangular_root
from bayeszoo.analytic.core.special import LOG_2PI
from bayeszoo.analytic.core.types import Array
from bayeszoo.analytic.latent.em import CollapseError, Step

_EPSILON = float(np.finfo(float).eps)
_BLOCK_ROWS = 4096
_FEW_ROWS = 1000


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
    # A square root of a wide design would be mostly zeros, and take time cubic in its width.
    return triangular_root(rows) if len(rows) > max(_FEW_ROWS, rows.shape[1]) else np.linalg.qr(rows, "r")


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
        rank = np.count_nonzero(singular > _EPSILON * design.shape[1] * singular[0])
        left = left[:, :rank]
        targets = y @ left
        # An exact fit leaves only rounding, which then stands as the noise.
        rest = y - left @ targets
        residual = float(max(rest @ rest, _EPSILON**2 * (y @ y)))
        if count == rank:
            residual = 0.0
        return cls(singular[:rank], right[:rank], targets, residual, count, log_constant)

    @cached_property
    def _squares(self) -> tuple[Array, Array]:
        return self.singular**2, self.targets**2

    @cached_property
    def _spare(self) -> float:
        return self.count - len(self.singular)

    def e_step(self, precisions: Precisions) -> tuple[float, Expectations]:
        """Return the log evidence, and the posterior Σ⁻¹ = αI + βX'X, m = βΣX'y."""
        alpha, beta = precisions
        if not (0 < alpha < math.inf and 0 < beta < math.inf):
            raise CollapseError(f"alpha became {alpha} and beta {beta}")
        signals, powers = self._squares
        ratios = beta / alpha * signals
        shrinkage = 1 / (1 + ratios)
        squares = self.residual + float(shrinkage.dot(powers))
        log_volume = sum(np.log1p(ratios).tolist())
        log_evidence = (self.count * (math.log(beta) - LOG_2PI) - log_volume - beta * squares) / 2
        missed = shrinkage * self.targets
        return log_evidence + self.log_constant, Expectations(
            precisions,
            ratios * missed / self.singular,
            self.residual + float(missed.dot(missed)),
            float(ratios.dot(shrinkage)),
            self._spare + sum(shrinkage.tolist()),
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
        (old_alpha, old_beta), (alpha, beta) = before.parameters, after.parameters
        # The ratio of the variances is monotone in the signal, so it is extreme at one of the ends.
        signals = self._squares[0]
        ends = [*signals[:1].tolist(), 0.0 if self._spare else float(signals[-1])]
        change = max(abs((s / alpha + 1 / beta) / (s / old_alpha + 1 / old_beta) - 1) for s in ends)
        return change if change > 500 * _EPSILON else 0.0

    def scan(self) -> Precisions:
        """Return the best point of a grid over α / β, because the evidence can have several maxima."""
        squares, powers = self._squares
        if not len(squares):
            return Precisions(self.count / self.residual, self.count / self.residual)
        least = squares[-1] * (_EPSILON**2 / self.count if self._spare else _EPSILON)
        if self._spare > 0 and (length := float((powers / squares).sum())):
            # A maximum has α / β = γ misfit / ((N - γ) m'm), and below the least square γ exceeds 1/2.
            least = max(least, min(squares[-1], self.residual / (2 * self.count * length)))
        ridges = squares[0] * np.exp(np.arange(math.log(least / squares[0]), -math.log(_EPSILON), 0.125))
        ratios = squares / ridges[:, None]
        betas = self.count / (self.residual + (1 / (1 + ratios)) @ powers)
        best = np.argmax(self.count * np.log(betas) - np.log1p(ratios).sum(axis=1))
        return Precisions(float(ridges[best] * betas[best]), float(betas[best]))
