"""What the exact, variational and Gibbs posteriors of a mixture have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from bayeszoo.analytic.core import parameters
from bayeszoo.analytic.core.data import Data
from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.record import read_only
from bayeszoo.analytic.core.types import Array, Seed
from bayeszoo.analytic.latent.mixture.arrays import log_sum, spans
from bayeszoo.analytic.latent.mixture.model import Mixture, Row, cells

# Log weights, and a batch of as many conjugate posteriors. Over all terms the weights sum to 1.
type Terms = Iterator[tuple[Array, Row]]

MOST_CO_CLUSTERED = 15_000
_CELLS_AT_ONCE = 1 << 20


class TooLargeError(InputError):
    """A job on a mixture would take too much time or memory, and was not begun."""


class Fit(ABC):
    """The posterior of the mixture `prior` after some rows."""

    def __init__(self, prior: Mixture, rows: Data) -> None:
        self.prior = prior
        # Some results are worked out on first use, by when the caller may have changed the arrays.
        self._rows = rows.take(np.arange(len(rows)))

    @abstractmethod
    def _terms(self) -> Terms:
        """Yield the distribution of the unknowns of the next row's component, as a weighted sum."""

    @abstractmethod
    def _together(self) -> Array:
        """Return the co-clustering matrix, with any diagonal."""

    @abstractmethod
    def _sample(self, n: int, rng: "np.random.Generator") -> dict[str, Array]: ...

    @cached_property
    def co_clustering(self) -> Array:
        """For each pair of rows, the probability that they come from the same component."""
        if (size := len(self._rows)) > MOST_CO_CLUSTERED:
            raise TooLargeError(
                f"co_clustering of {size:,} rows would take {size**2 * 8e-9:,.1f} GB; "
                f"the limit is {MOST_CO_CLUSTERED:,} rows"
            )
        together = self._together()
        np.fill_diagonal(together, 1.0)
        return np.asarray(read_only(np.minimum(together, 1.0, out=together)))

    def log_predictive(self, *data: Any, **known: Any) -> Array:
        """Return log p(new row | data) for each new row taken alone. It is a normalised density."""
        return self._log_predictive(self.prior._row._unweighted("log_predictive", data, known))

    def sample(self, n: int = 1000, seed: Seed = None) -> dict[str, Array]:
        """Return n draws of `weights` and of the component's unknowns, by draw and then by component."""
        return self._sample(parameters.whole("n", n), parameters.generator(seed))

    def _log_predictive(self, new: Data) -> Array:
        total = np.full(len(new), -np.inf)
        for log_weights, posteriors in self._terms() if len(new) else ():
            column = posteriors._at((slice(None), None))
            for span in spans(len(new), _CELLS_AT_ONCE * len(new) // (len(log_weights) * cells(new))):
                part = log_sum(log_weights[:, None] + column._log_predictive(new.take(span)))
                total[span] = np.logaddexp(total[span], part)
        return total
