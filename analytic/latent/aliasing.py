"""Columns that are constant, or linear functions of earlier ones, and so have no density of their own."""

from dataclasses import dataclass

import numpy as np

from bayeszoo.analytic.core.linalg import triangular_root
from bayeszoo.analytic.core.types import Array
from bayeszoo.analytic.latent.gaussian_steps import Gaussians
from bayeszoo.analytic.latent.kernels.factor import RESOLUTION


def varying(mean: Array, spreads: Array) -> Array:
    """Return which columns vary by more than their rounding."""
    return spreads > RESOLUTION * np.abs(mean)


def free_columns(rows: Array, mean: Array, spreads: Array, covariance: Array) -> Array:
    """Return which columns the earlier ones do not determine. A diagonal covariance sees only constants."""
    free = varying(mean, spreads)
    if covariance.ndim == 1:
        return free
    correlation = covariance[free][:, free] / np.outer(spreads[free], spreads[free])
    if np.linalg.eigvalsh(correlation)[0] > 1e-9:
        return free
    # The covariance has too few digits to tell a line from tight clusters that lie far apart along one.
    centred = rows - rows.mean(axis=0)
    left = triangular_root(centred - centred.mean(axis=0)) / np.sqrt(len(rows))
    for j in np.flatnonzero(free):
        length = np.linalg.norm(left[:, j])
        free[j] = length > 1e-12 * spreads[j] + RESOLUTION * abs(mean[j])
        if free[j]:
            direction = left[:, j] / length
            left[:, j:] -= np.outer(direction, direction @ left[:, j:])
    return free


@dataclass(frozen=True)
class Aliasing:
    """Which columns are free, and the data's overall moments, which give the others in terms of those."""

    free: Array
    mean: Array
    covariance: Array

    def restore(self, fits: list[Gaussians]) -> list[Gaussians]:
        """Return fits to the free columns as fits to all columns, with singular covariances."""
        slopes = np.eye(len(self.free))[self.free]
        if self.covariance.ndim == 2:
            block = self.covariance[self.free]
            slopes[:, ~self.free] = np.linalg.solve(block[:, self.free], block[:, ~self.free])
        return [
            Gaussians(
                weights,
                self.mean + (means - self.mean[self.free]) @ slopes,
                covariances @ slopes if covariances.ndim == 2 else slopes.T @ covariances @ slopes,
            )
            for weights, means, covariances in fits
        ]


def select(values: Array, free: Array) -> Array:
    """Return the free columns of per-component vectors or matrices."""
    if free.all():
        return values
    return np.ascontiguousarray(values[:, free] if values.ndim == 2 else values[:, free][:, :, free])
