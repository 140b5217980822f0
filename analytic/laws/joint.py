"""The distribution of a vector or matrix."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.types import Array, Law, Real


@dataclass(frozen=True, repr=False)
class Joint:
    """A vector or matrix with the methods of a frozen SciPy distribution.

    The density, the draws and `cov` are joint. `mean`, `var`, `std`, `median`, `interval` and `ppf`
    describe each element alone, as does `elements`.
    """

    elements: Law
    log_density: Callable[[Array], Real]
    draw: Callable[[tuple[int, ...], np.random.Generator], Array]
    covariance: Callable[[], Array] | None = None

    def logpdf(self, x: Any) -> Real:
        """Return the joint log density (or log probability, for counts)."""
        return np.asarray(self.log_density(np.asarray(x, dtype=float)))[()]

    def pdf(self, x: Any) -> Real:
        """Return the joint density (or probability, for counts)."""
        return np.exp(self.logpdf(x))

    logpmf, pmf = logpdf, pdf

    def rvs(self, size: int | tuple[int, ...] | None = None, random_state: Any = None) -> Array:
        """Return joint draws."""
        shape = () if size is None else tuple(np.atleast_1d(size).tolist())
        return self.draw(shape, np.random.default_rng(random_state))

    def cov(self) -> Array:
        """Return the covariance matrix of a vector."""
        if self.covariance is None:
            raise InputError("a matrix has no covariance matrix; var() gives each element's variance")
        return self.covariance()

    def mean(self) -> Real:
        """Return each element's mean."""
        return self.elements.mean()

    def var(self) -> Real:
        """Return each element's variance."""
        return self.elements.var()

    def std(self) -> Real:
        """Return each element's standard deviation."""
        return self.elements.std()

    def median(self) -> Real:
        """Return each element's median."""
        return self.elements.median()

    def ppf(self, q: Real) -> Real:
        """Return each element's quantile."""
        return self.elements.ppf(q)

    def interval(self, confidence: float) -> Real:
        """Return each element's equal-tailed interval."""
        return self.elements.interval(confidence)

    def __repr__(self) -> str:
        return f"Joint(mean={self.mean()!r})"
