"""The exact posterior of a mixture, and the choice of how to sum it."""

import math
from typing import Protocol

import numpy as np

from bayeszoo.analytic.core import parameters
from bayeszoo.analytic.core.data import Data
from bayeszoo.analytic.core.types import Array, Real, Seed, Values
from bayeszoo.analytic.latent.mixture.fit import Fit, Terms, TooLargeError
from bayeszoo.analytic.latent.mixture.model import Mixture
from bayeszoo.analytic.latent.mixture.packing import Packing
from bayeszoo.analytic.latent.mixture.subsets import Subsets

# Each limit keeps the evidence and a few predictions to about a minute and 4 GB.
MOST_SUBSET_CELLS = 2**27
MOST_SPLITS = 5e8
MOST_STATES = 2.5e7
MOST_KEPT_STATES = 1e8
MOST_MERGES = 5e9
# Up to this share of their limit, subsets take less time than loading the compiled loops.
_QUICK = 1 / 500
_TRIAL_ROWS = 256


class Sum(Protocol):
    """A way to sum over all labellings."""

    log_evidence: float

    def terms(self) -> Terms:
        """As in `Fit`."""

    def together(self) -> Array:
        """As in `Fit`."""

    def sample_labels(self, n: int, rng: "np.random.Generator") -> Array:
        """Return independent labellings."""


class ExactFit(Fit):
    """The posterior as a sum over labellings z, in each of which n[k] rows fall in component k.

        p(x, z) = B(weights + n) / B(weights) · Π p(rows labelled k)        log_evidence = log Σ p(x, z)
        p(θ | x) = Σ p(z | x) p(θ | x, z)

    Labellings that differ only in the components' names all count; there is no division by K!.
    Continuous data reach 24 or 25 rows at K = 2, and 17 at K = 3. Labellings of counts that share their
    statistics are merged, which reaches about 85 rows of 4 bits, or 2,200 Poisson counts near 3, at K = 2.

    >>> import bayeszoo as bz
    >>> fit = bz.Mixture(bz.GammaPoisson(shape=2, rate=0.5), weights=[1, 1]).exact([0, 1, 0, 8, 7])
    >>> round(fit.log_evidence, 4)
    -13.181
    >>> fit.sample(100, seed=0)["lam"].shape
    (100, 2)
    """

    def __init__(self, prior: Mixture, rows: Data) -> None:
        self._sum = _cheapest_sum(prior, rows)
        super().__init__(prior, rows)
        self.log_evidence = self._sum.log_evidence

    def sample_labels(self, n: int = 1000, seed: Seed = None) -> Array:
        """Return n independent draws of every row's component, by draw and row."""
        return self._sum.sample_labels(parameters.whole("n", n), parameters.generator(seed))

    def log_density(self, values: Values | None = None, /, **by_name: Real) -> Real:
        """Return the joint posterior log density of the unknowns, given by name; leading axes broadcast."""
        checked = self.prior._checked_values({**(values or {}), **by_name})
        prior = np.asarray(self.prior.log_density(checked))
        with np.errstate(invalid="ignore"):
            likelihood = self.prior._log_likelihood(self._rows, checked).sum(axis=-1)
        return np.where(prior > -np.inf, prior + likelihood - self.log_evidence, -np.inf)[()]

    def _terms(self) -> Terms:
        return self._sum.terms()

    def _together(self) -> Array:
        return self._sum.together()

    def _sample(self, n: int, rng: "np.random.Generator") -> dict[str, Array]:
        return self.prior._draw_given(self.prior._statistics(self._rows, self.sample_labels(n, rng)), rng)

    def __repr__(self) -> str:
        return f"ExactFit({self.prior!r}, rows={len(self._rows)}, log_evidence={self.log_evidence:.6g})"


class OneComponent:
    """The one labelling of a mixture with K = 1."""

    def __init__(self, mix: Mixture, rows: Data) -> None:
        statistic, self._size = mix._row._pooled(rows), len(rows)
        self._posterior = mix._stack._posterior(statistic[None])
        self.log_evidence = float(mix._row._evidence(statistic))

    def terms(self) -> Terms:
        """Yield the conjugate posterior."""
        yield np.zeros(1), self._posterior

    def together(self) -> Array:
        """Return ones."""
        return np.ones((self._size, self._size))

    def sample_labels(self, n: int, rng: "np.random.Generator") -> Array:
        """Return zeros."""
        return np.zeros((n, self._size), np.int8)


def subset_load(mix: Mixture, rows: Data) -> float:
    """Return the work of summing over subsets, as a share of the most that is allowed."""
    size, K = min(len(rows), 200), mix.n_components
    cells = sum(map(np.size, vars(mix._row._pooled(rows.take(slice(1)))).values()))
    return float(
        max(2**size * len(mix._alike) * cells / MOST_SUBSET_CELLS, 3**size * 3 * (K - 2) / MOST_SPLITS)
    )


def lattice_load(packing: Packing | None, n_components: int) -> float:
    """Return the work or memory of merging labellings, as a share of the most that is allowed."""
    if packing is None:
        return math.inf
    states = packing.most_states(n_components)
    merges = states @ packing.repeats * (n_components - 1)
    return float(max(states[-1] / MOST_STATES, states.sum() / MOST_KEPT_STATES, merges / MOST_MERGES))


def _cheapest_sum(mix: Mixture, rows: Data) -> Sum:
    N, K = len(rows), mix.n_components
    if K == 1:
        return OneComponent(mix, rows)
    by_subsets = subset_load(mix, rows)
    if by_subsets > _QUICK and N**2 <= MOST_MERGES:
        # Where the first rows alone are too many, the rest need not be read.
        for part in (rows.take(slice(_TRIAL_ROWS)), rows):
            packing = Packing.of(mix._row, part, K - 1)
            if packing is None or lattice_load(packing, K) > min(by_subsets, 1):
                break
        else:
            from bayeszoo.analytic.latent.mixture.lattice import Lattice

            assert packing is not None
            return Lattice(mix, packing)
    if by_subsets > 1:
        raise TooLargeError(
            f"the exact posterior of {N:,} rows in {K} components is a sum over {K}^{N} labellings "
            f"(about 1e{N * math.log10(K):.0f}), too many even where equal ones are merged; "
            "use variational(…) or gibbs(…)"
        )
    return Subsets(mix, rows)
