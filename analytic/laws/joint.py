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

    The density, the draws, `entropy` and `cov` are joint. The moments, quantiles and `support` describe
    each element alone, as does `elements`.
    """

    elements: Law
    log_density: Callable[[Array], Real]
    draw: Callable[[tuple[int, ...], np.random.Generator], Array]
    covariance: Callable[[], Array] | None = None
    joint_entropy: Callable[[], Real] | None = None

    def logpdf(self, x: Any) -> Real:
        """Return the joint log density (or log probability, for counts)."""
        points, shape = np.asarray(x, dtype=float), np.shape(self.mean())
        if points.shape[-1:] != shape[-1:] or points.ndim < min(len(shape), 1 + (self.covariance is None)):
            raise InputError(f"x has shape {points.shape}; expected points like the mean, of shape {shape}")
        return np.asarray(self.log_density(points))[()]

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

    def entropy(self) -> Real:
        """Return the joint entropy in nats."""
        if self.joint_entropy is None:
            raise InputError("this distribution's entropy has no closed form; average -logpdf over its draws")
        return self.joint_entropy()

    def cdf(self, x: Any) -> Real:
        """Refuse, since each element's area could be mistaken for the joint one."""
        raise InputError(
            "a joint tail area has no closed form; use elements.cdf for each element alone, or count draws"
        )

    sf = logcdf = logsf = cdf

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

    def isf(self, q: Real) -> Real:
        """Return the value that each element exceeds with this probability."""
        return self.elements.isf(q)

    def support(self) -> Real:
        """Return each element's least and greatest possible values."""
        return self.elements.support()

    def stats(self, moments: str = "mv") -> Real:
        """Return each element's mean, variance, skewness or kurtosis, by their initials."""
        return self.elements.stats(moments=moments)

    def moment(self, order: int) -> Real:
        """Return each element's moment about 0."""
        return self.elements.moment(order)

    def __repr__(self) -> str:
        return f"Joint(mean={self.mean()!r})"
