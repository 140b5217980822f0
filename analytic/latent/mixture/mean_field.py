"""The two steps of variational Bayes, for any component. The parameters are the components' statistics."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from bayeszoo.analytic.core.data import Data
from bayeszoo.analytic.core.special import share
from bayeszoo.analytic.core.statistics import stack
from bayeszoo.analytic.core.types import Array
from bayeszoo.analytic.families.dirichlet import Dirichlet
from bayeszoo.analytic.latent.em import CollapseError, Coordinates
from bayeszoo.analytic.latent.mixture.arrays import log_sum
from bayeszoo.analytic.latent.mixture.family import MixtureFamily
from bayeszoo.analytic.latent.mixture.model import Mixture, Row
from bayeszoo.analytic.latent.mixture.starts import first_labels

# Fields of statistics that cannot be negative. Leaps are taken in their square roots, so they stay valid.
_POSITIVE = {"count", "counts", "events", "exposure", "scatter"}


def expected_log_joint(weights: Array, components: Row, rows: Data) -> Array:
    """Return E[log weights[k] + log p(row | θ[k])] by component and row, for a batch of K components."""
    expected = components._at((slice(None), None))._expected_log_likelihood(rows)
    return np.asarray(Dirichlet(weights).expected_log()[:, None] + expected)


@dataclass(frozen=True)
class MeanField:
    """Steps for the EM driver. `rows` has each row's numbers side by side, in the `shapes` of its arrays."""

    mix: Mixture
    shapes: dict[str, tuple[int, ...]]
    rows: Array
    weights: Array
    progress = None

    def on(self, rows: Array, weights: Array) -> Self:
        """Return the same steps on other rows."""
        return replace(self, rows=rows, weights=weights)

    def starts(self, count: int, rng: np.random.Generator) -> Iterator[Any]:
        """Yield the statistics of some labellings; first, for unlike priors, of the one that they suggest."""
        if not self.mix._shared:
            yield self.labelled(self.mix._log_joint(self._data).argmax(axis=0))
        # The bound often prefers to leave components empty, which a start that fills them all may not find.
        K = self.mix.n_components
        fewer = sorted({1, K // 2, K - 1} - {0, K})[: count // 2]
        for groups, tries in [(K, count - len(fewer)), *((groups, 1) for groups in fewer)]:
            yield from map(self.labelled, first_labels(self.mix, groups, self.rows, self.weights, tries, rng))

    def labelled(self, labels: Array) -> Any:
        """Return the statistics of a labelling."""
        return self.mix._row._grouped(self._data, labels, self.mix.n_components, scored=False)

    def factors(self, statistics: Any) -> tuple[Array, Row]:
        """Return q(weights) and the batch of q(θ[k]): the priors, updated with the softly labelled rows."""
        return self.mix.weights + statistics.count, self.mix._stack._posterior(statistics)

    def divergence(self, weights: Array, components: Row) -> float:
        """Return the divergence of the factors from the prior."""
        return float(MixtureFamily(Dirichlet(weights), components._family()).kl_divergence(self._prior))

    def e_step(self, statistics: Any, /) -> tuple[float, Any]:
        """Return the bound at the best responsibilities, and the statistics that they give."""
        total, parts = 0.0, []
        with np.errstate(all="ignore"):
            factors = self.factors(statistics)
            for block in self._data.blocks():
                scores = expected_log_joint(*factors, block)
                of_rows = log_sum(scores)
                if not np.isfinite(of_rows).all():
                    raise CollapseError("some row has no finite density under any component")
                total += of_rows @ block.weights
                shares = np.exp(scores - of_rows) * block.weights
                parts.append(
                    stack(
                        [self.mix._row._pooled(replace(block, weights=own), scored=False) for own in shares]
                    )
                )
            return total - self.divergence(*factors), stack(parts).total_of_batch()

    def m_step(self, statistics: Any, /) -> Any:
        """Return the statistics, which are the parameters."""
        return statistics

    def bound(self, objective: float, statistics: Any) -> float:
        """Return the bound to full precision, given the E step's."""
        return objective

    @cached_property
    def coordinates(self) -> Coordinates:
        """Each field of the statistics, in units of its size for all the rows together."""
        whole = self.mix._row._pooled(self._data, scored=False)
        units = {name: np.abs(field).max() for name, field in vars(whole).items() if name != "log_base"}
        K = self.mix.n_components

        def to_vector(statistics: Any) -> Array:
            scaled = {name: share(getattr(statistics, name), unit).ravel() for name, unit in units.items()}
            return np.concatenate([np.sqrt(x) if name in _POSITIVE else x for name, x in scaled.items()])

        def from_vector(vector: Array) -> Any:
            fields = {"log_base": np.zeros(K)}
            for name, unit in units.items():
                shape = (K, *np.shape(getattr(whole, name)))
                part, vector = np.split(vector, [math.prod(shape)])
                fields[name] = (part**2 if name in _POSITIVE else part).reshape(shape) * (unit or 1.0)
            return type(whole)(**fields)

        return to_vector, from_vector

    @cached_property
    def _prior(self) -> MixtureFamily:
        return self.mix._family()

    @cached_property
    def _data(self) -> Data:
        ends = np.cumsum([math.prod(shape) for shape in self.shapes.values()])
        parts = zip(self.shapes.items(), np.split(self.rows, ends[:-1], axis=1), strict=True)
        return Data({name: part.reshape(-1, *shape) for (name, shape), part in parts}, weights=self.weights)
