"""The two steps of K-means."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from bayeszoo.analytic.core.types import Array
from bayeszoo.analytic.latent.em import Step
from bayeszoo.analytic.latent.kernels.nearest import Assignment, assign, spread_seeds


@dataclass(frozen=True)
class LloydSteps:
    """K-means on weighted rows. The parameters are the centres, and the objective is minus the inertia."""

    rows: Array
    weights: Array
    n_clusters: int
    init: str = "k-means++"

    coordinates = None

    def e_step(self, centres: Array) -> tuple[float, Assignment]:
        """Give each row to its nearest centre."""
        assignment = assign(self.rows, self.weights, centres)
        return -assignment.inertia, assignment

    def m_step(self, assignment: Assignment) -> Array:
        """Move each centre to the mean of its rows; one with no rows moves to a row that is badly served."""
        _, labels, centres, counts, pulls = assignment
        if counts.all():
            return centres + pulls / counts[:, None]
        empty = counts == 0
        centres = centres + pulls / np.where(empty, 1, counts)[:, None]
        cost = self.weights * np.square(self.rows - centres[labels]).sum(axis=1)
        centres[empty] = self.rows[np.resize(np.argsort(-cost), empty.sum())]
        return centres

    def progress(self, before: Step, after: Step) -> float:
        """Return the share by which the inertia fell, which has no units."""
        return max(0.0, 1 - after.objective / before.objective) if before.objective else 0.0

    def starts(self, count: int, rng: np.random.Generator) -> Iterator[Array]:
        """Yield starting centres."""
        if self.init == "random":
            yield from (self.rows[random_rows(self.weights, self.n_clusters, rng)] for _ in range(count))
        else:
            yield from spread_seeds(self.rows, self.weights, self.n_clusters, rng, greedy=True, starts=count)

    def on(self, rows: Array, weights: Array) -> "LloydSteps":
        """Return the same steps on other rows."""
        return replace(self, rows=rows, weights=weights)


def random_rows(weights: Array, count: int, rng: np.random.Generator) -> Array:
    """Return indices drawn in proportion to weight, without repeats where there are enough rows."""
    return rng.choice(len(weights), count, replace=count > len(weights), p=weights / weights.sum())
