"""The histogram as a density estimate, and as the posterior of a Dirichlet-categorical model."""

import math
from functools import reduce
from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from bayeszoo.analytic.conjugate.binary import BetaBernoulli
from bayeszoo.analytic.conjugate.categorical import DirichletCategorical
from bayeszoo.analytic.core.errors import ImproperError, InputError
from bayeszoo.analytic.core.estimator import queries, validated
from bayeszoo.analytic.core.numbers import require
from bayeszoo.analytic.core.parameters import generator, probability, whole
from bayeszoo.analytic.core.types import Array, Seed
from bayeszoo.analytic.methods.arguments import number, numbers
from bayeszoo.analytic.methods.density import Density, require_spread

MAX_CELLS = 2**62
MAX_LISTED_CELLS = 10_000_000


class HistogramDensity(Density):
    """p(x) = (n_i + a) / ((N + M a) V_i) in cell i of M, which has volume V_i and holds n_i of the N rows.

    `bins` is a number of equal bins, their edges, the name of one of NumPy's rules, or a list with one of
    those for each feature. Equal bins cover `range`, a (low, high) pair or one for each feature, and by
    default the first data seen. A bin holds its left edge, and the last also its right. The density is 0
    outside them, and a training row there is refused.

    With `prior_count` a = 0 this is the plain histogram. Otherwise it is the predictive density under a
    Dirichlet(a, …, a) prior on the cells' probabilities. Only occupied cells are stored.

    >>> import bayeszoo as bz
    >>> histogram = bz.HistogramDensity([0, 1, 3]).fit([[0.5], [2]]).partial_fit([[1.5], [2.5]])
    >>> histogram.counts_.tolist(), histogram.density_.tolist()
    ([1, 3], [0.25, 0.375])
    """

    def __init__(self, bins: Any = 10, *, range: Any = None, prior_count: float = 0.0) -> None:
        self.bins = bins
        self.range = range
        self.prior_count = prior_count

    def fit(self, X: Any, y: Any = None) -> Self:
        """Lay out the bins and count the rows."""
        X = validated(self, X)
        self._prior_count = number("prior_count", self.prior_count)
        edges = self._edges(X)
        if math.prod(len(axis) - 1 for axis in edges) > MAX_CELLS:
            raise InputError(
                f"bins: {X.shape[1]} features make more than {MAX_CELLS:.1e} cells; expected fewer"
            )
        self._occupied, self._counts = _count(X, edges)
        self.bin_edges_, self.n_samples_seen_ = edges, len(X)
        return self

    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Add rows to the counts. The first call lays out the bins, so give it `range` or edges."""
        if not hasattr(self, "bin_edges_"):
            return self.fit(X)
        X = queries(self, X)
        cells, counts = _count(X, self.bin_edges_)
        self._occupied, places = np.unique(np.concatenate([self._occupied, cells]), return_inverse=True)
        self._counts = np.bincount(places, np.concatenate([self._counts, counts])).astype(np.int64)
        self.n_samples_seen_ += len(X)
        return self

    @property
    def counts_(self) -> Array:
        """The number of rows in each cell, with an axis for each feature."""
        check_is_fitted(self)
        if (size := math.prod(self._shape)) > MAX_LISTED_CELLS:
            raise InputError(f"the histogram has {size:,} cells; at most {MAX_LISTED_CELLS:,} can be listed")
        counts = np.zeros(self._shape, dtype=np.int64)
        counts.flat[self._occupied] = self._counts
        return counts

    @property
    def density_(self) -> Array:
        """The density in each cell, with an axis for each feature."""
        return np.asarray((self.counts_ + self._prior_count) / self._total / self._volumes())

    def posterior(self) -> DirichletCategorical:
        """Return the Dirichlet posterior of the cells' probabilities, in the order of `counts_.ravel()`."""
        counts = self.counts_.ravel()
        if self._prior_count == 0:
            raise ImproperError("prior_count is 0; a posterior needs a prior, such as prior_count=1")
        return DirichletCategorical(np.full(len(counts), self._prior_count)).update(counts=counts)

    def credible_band(self, prob: float = 0.95) -> tuple[Array, Array]:
        """Return the ends of an equal-tailed interval for each cell's mean density, from `posterior()`.

        With `prior_count=0`, each cell is set against all the rest under Jeffreys' Dirichlet(½, ½). That
        prior stays weak however many cells there are, and leaves room for an empty one to be filled.
        """
        tail = (1 - probability("prob", prob)) / 2
        counts, volumes = self.counts_, self._volumes()
        if counts.size == 1:
            return 1 / volumes, 1 / volumes
        if self._prior_count:
            law = self.posterior()._family().elements("p")
        else:
            prior = BetaBernoulli.reference(n_features=counts.size)
            law = prior.update(successes=counts.ravel(), trials=self.n_samples_seen_).marginal("p")
        return law.ppf(tail).reshape(counts.shape) / volumes, law.isf(tail).reshape(counts.shape) / volumes

    def sample(self, n_samples: int = 1, random_state: Seed = None) -> Array:
        """Draw a cell, then a point uniformly within it."""
        check_is_fitted(self)
        rng, count = generator(random_state), whole("n_samples", n_samples, 1)
        seen = rng.choice(self._occupied, count, p=self._counts / self.n_samples_seen_)
        any_cell = rng.integers(math.prod(self._shape), size=count)
        cells = np.where(rng.random(count) * self._total < self.n_samples_seen_, seen, any_cell)
        places = zip(self.bin_edges_, np.unravel_index(cells, self._shape), strict=True)
        return np.column_stack([rng.uniform(edges[bins], edges[bins + 1]) for edges, bins in places])

    @property
    def _shape(self) -> tuple[int, ...]:
        return tuple(len(edges) - 1 for edges in self.bin_edges_)

    @property
    def _total(self) -> float:
        return self.n_samples_seen_ + self._prior_count * math.prod(self._shape)

    def _volumes(self) -> Array:
        return np.asarray(reduce(np.multiply.outer, map(np.diff, self.bin_edges_)))

    def _log_density(self, X: Array) -> Array:
        cells, outside = _cells(X, self.bin_edges_)
        with np.errstate(divide="ignore"):
            if math.prod(self._shape) <= min(len(X), MAX_LISTED_CELLS):
                # In logs, because a product of many widths can overflow.
                log_volumes = reduce(np.add.outer, (np.log(np.diff(edges)) for edges in self.bin_edges_))
                logs = (np.log((self.counts_ + self._prior_count) / self._total) - log_volumes).take(cells)
            else:
                at = np.minimum(np.searchsorted(self._occupied, cells), len(self._occupied) - 1)
                logs = np.log(
                    (self._counts[at] * (self._occupied[at] == cells) + self._prior_count) / self._total
                )
                for edges, bins in zip(self.bin_edges_, np.unravel_index(cells, self._shape), strict=True):
                    logs -= np.log(np.diff(edges))[bins]
        logs[outside] = -np.inf
        return np.asarray(logs)

    def _edges(self, X: Array) -> list[Array]:
        d = X.shape[1]
        bins = (
            list(self.bins) if np.iterable(self.bins) and not isinstance(self.bins, str) else [self.bins] * d
        )
        if np.iterable(self.bins) and (
            len(bins) != d
            or any(isinstance(b, Real) and (float(b) <= 0 or isinstance(b, float)) for b in bins)
        ):
            bins = [self.bins] * d  # one list of edges, for every feature
        ranges: Any = [None] * d if self.range is None else numbers("range", self.range)
        if self.range is not None:
            if ranges.shape not in ((2,), (d, 2)) or (np.diff(ranges) <= 0).any():
                raise InputError(f"range is {self.range!r}; expected (low, high), or {d} such pairs")
            ranges = np.broadcast_to(ranges, (d, 2))
        result = []
        for j, (choice, ends) in enumerate(zip(bins, ranges, strict=True)):
            if np.iterable(choice) and not isinstance(choice, str):
                edges = numbers("bins", choice).copy()
            else:
                if ends is None:
                    ends = X[:, j].min(), X[:, j].max()
                    if ends[0] == ends[1]:
                        require_spread(X, "give range= or the edges of the bins")
                edges = np.linspace(ends[0], ends[1], _how_many(choice, X[:, j], ends) + 1)
            if edges.ndim != 1 or len(edges) < 2 or (np.diff(edges) <= 0).any():
                raise InputError(
                    f"bins: the edges for column {j} are {edges}; expected two or more, increasing"
                )
            result.append(edges)
        return result


def _how_many(choice: Any, x: Array, ends: Any) -> int:
    if choice == "fd":
        # One outlier can make this rule ask for billions of bins, which NumPy would try to allocate.
        width = 2 * np.ptp(np.percentile(x, [25, 75])) / np.cbrt(len(x))
        choice = np.ceil((ends[1] - ends[0]) / width) if width else 1
    elif isinstance(choice, str):
        try:
            choice = len(np.histogram_bin_edges(x, choice, tuple(ends))) - 1
        except ValueError as error:
            raise InputError(f"bins: {error}") from error
    count = whole("bins", choice, 1)
    require("bins", count <= MAX_LISTED_CELLS, count, f"at most {MAX_LISTED_CELLS:,}")
    return count


def _cells(X: Array, bin_edges: list[Array]) -> tuple[Array, Array]:
    """Return the number of the cell nearest to each row, and whether the row lies outside all cells."""
    cells, outside = np.zeros(len(X), dtype=np.int64), np.zeros(len(X), dtype=bool)
    size = 1 << 15
    for start in range(0, len(X), size):
        rows = slice(start, start + size)
        for x, edges in zip(np.ascontiguousarray(X[rows].T), bin_edges, strict=True):
            last = len(edges) - 2
            # Guess as though the bins were equal, and search only where the guess is wrong.
            with np.errstate(over="ignore"):
                bins = np.clip((x - edges[0]) * ((last + 1) / (edges[-1] - edges[0])), 0, last).astype(
                    np.intp
                )
            wrong = np.flatnonzero((x < edges.take(bins)) | (x >= edges[1:].take(bins)))
            bins[wrong] = np.searchsorted(edges[1:-1], x[wrong], side="right")
            outside[start + wrong] |= (x[wrong] < edges[0]) | (x[wrong] > edges[-1])
            cells[rows] *= last + 1
            cells[rows] += bins
    return cells, outside


def _count(X: Array, bin_edges: list[Array]) -> tuple[Array, Array]:
    """Return the occupied cells, in order, and the number of rows in each."""
    cells, outside = _cells(X, bin_edges)
    if outside.any():
        low, high = np.array([edges[[0, -1]] for edges in bin_edges]).T
        require("X", (low <= X) & (high >= X), X, "a value inside the bins; widen range= or the edges")
    if math.prod(len(edges) - 1 for edges in bin_edges) > len(X):
        return np.unique(cells, return_counts=True)
    counts = np.bincount(cells)
    return np.flatnonzero(counts), counts[counts > 0]
