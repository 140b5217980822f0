"""First labellings for the variational fit and for Gibbs chains."""

from collections.abc import Iterator

import numpy as np

from bayeszoo.analytic.core.data import Data
from bayeszoo.analytic.core.types import Array
from bayeszoo.analytic.latent.mixture.model import Mixture
from bayeszoo.analytic.latent.starts import partitions


def as_matrix(rows: Data) -> Array:
    """Return all of each row's numbers side by side."""
    columns = [array.reshape(len(array), int(np.prod(array.shape[1:]))) for array in rows.arrays.values()]
    return np.ascontiguousarray(columns[0]) if len(columns) == 1 else np.concatenate(columns, axis=1)


def first_labels(
    mix: Mixture, groups: int, matrix: Array, weights: Array, count: int, rng: np.random.Generator
) -> Iterator[Array]:
    """Yield at most `count` groupings by K-means, with the larger groups in the heavier components."""
    K = mix.n_components
    if groups == 1 or len(matrix) <= groups:
        groupings = iter([np.arange(len(matrix)) % groups])
    else:
        groupings = partitions(matrix, weights, groups, count, rng)
    for labels in groupings:
        yield np.argsort(mix.weights)[np.argsort(np.argsort(np.bincount(labels, weights, K)))][labels]
