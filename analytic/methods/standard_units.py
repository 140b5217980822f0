"""Standardised inputs for the learners whose steps would otherwise depend on the data's units."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bayeszoo.analytic.core.types import Array


def _average(values: Array, weights: Array | None) -> Array:
    # NumPy adds rows of a few columns slowly; BLAS does not.
    return np.asarray(
        np.ones(len(values)) @ values / len(values) if weights is None else weights @ values / weights.sum()
    )


def centred(X: Array, weights: Array | None = None) -> tuple[Array, Array]:
    """Return each column's mean and the deviations from it, which for a constant column are exact."""
    gaps = X - X[0]
    mean = _average(gaps, weights)
    gaps -= mean
    return X[0] + mean, gaps


def mean_and_variance(X: Array, weights: Array | None = None) -> tuple[Array, Array]:
    """Return each column's mean and variance."""
    mean, gaps = centred(X, weights)
    return mean, _average(np.square(gaps, out=gaps), weights)


@dataclass(frozen=True)
class StandardUnits:
    """The map z = (x - centre) / scale."""

    centre: Array
    scale: Array

    @classmethod
    def of(cls, X: Array, weights: Array | None = None) -> Self:
        """Return the map that gives each feature mean 0, and variance 1 unless it is constant."""
        mean, variance = mean_and_variance(X, weights)
        return cls(mean, np.where(variance > 0, np.sqrt(variance), 1))

    def augmented(self, X: Array) -> Array:
        """Return the rows (z, 1), whose last weight is the bias."""
        rows = np.empty((len(X), X.shape[1] + 1))
        np.subtract(X, self.centre, out=rows[:, :-1])
        rows[:, -1] = 1
        if (self.scale != 1).any():
            rows /= np.append(self.scale, 1)
        return rows

    def in_data_units(self, weights: Array) -> Array:
        """Turn weights on (z, 1), along the last axis, into weights on (x, 1)."""
        slopes = weights[..., :-1] / self.scale
        return np.concatenate([slopes, (weights[..., -1] - slopes @ self.centre)[..., None]], axis=-1)
