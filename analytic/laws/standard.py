"""A frozen distribution that needs only `scipy.special`, since `scipy.stats` is slow to import and call."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import scipy

from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.search import least_where
from bayeszoo.analytic.core.types import Law, Real

# What is left to SciPy, which is imported when one of these is first wanted.
_OF_FROZEN = {"a", "b", "entropy", "expect", "moment", "random_state", "rvs", "stats"}
_OF_GENERATOR = _OF_FROZEN | {
    *("cdf", "sf", "ppf", "isf", "pdf", "logpdf", "logcdf", "logsf", "interval", "support"),
    *("mean", "median", "var", "std", "fit", "numargs", "shapes"),
}
# A quantile whose tail is off by a larger share than this is searched for.
_TAIL_TOLERANCE = 1e-8


@dataclass(frozen=True)
class _Generator:
    """What a frozen SciPy distribution has as `dist`: its name, and a call that freezes another."""

    name: str
    law: "type[Standard]"

    def __call__(self, *args: Real, **kwds: Real) -> Law:
        return self.law(*args, **kwds)

    def __getattr__(self, attribute: str) -> Any:
        if attribute not in _OF_GENERATOR:
            raise AttributeError(attribute)
        return getattr(getattr(scipy.stats, self.name), attribute)


class Standard(ABC):
    """The law of loc + scale · Z, with the arguments and methods of SciPy's distribution of this `name`.

    A subclass describes Z, by functions of a value inside `ends` and then of the shapes.
    """

    name: ClassVar[str]
    ends: ClassVar[tuple[float, float]]
    shape_count: ClassVar[int]

    _logpdf: Callable[..., Real]
    _cdf: Callable[..., Real]
    _sf: Callable[..., Real]
    _ppf: Callable[..., Real]
    _isf: Callable[..., Real]

    def __init__(self, *args: Real, **kwds: Real) -> None:
        self.args, self.kwds = args, kwds
        self._shapes = [np.asarray(shape, dtype=float) for shape in args[: self.shape_count]]
        self._loc, self._scale = _placement(*args[self.shape_count :], **kwds)
        self._valid = (self._scale > 0) & ~np.isnan(self._loc)
        for shape in self._shapes:
            self._valid = self._valid & (shape > 0)

    @abstractmethod
    def _moments(self, *shapes: Any) -> tuple[Real, Real]:
        """Return the mean and variance of Z."""

    @property
    def dist(self) -> Any:
        """The family that this belongs to."""
        return _Generator(self.name, type(self))

    def logpdf(self, x: Any) -> Real:
        """Return the log density."""
        with np.errstate(all="ignore"):
            return self._inside(self._logpdf, x, -np.inf, -np.inf) - np.log(self._scale)

    def pdf(self, x: Any) -> Real:
        """Return the density."""
        with np.errstate(over="ignore"):
            return np.exp(self.logpdf(x))

    def cdf(self, x: Any) -> Real:
        """Return P(X ≤ x)."""
        return self._inside(self._cdf, x, 0.0, 1.0)

    def sf(self, x: Any) -> Real:
        """Return P(X > x)."""
        return self._inside(self._sf, x, 1.0, 0.0)

    def logcdf(self, x: Any) -> Real:
        """Return log P(X ≤ x)."""
        return _log_tail(self.cdf(x), self.sf(x))

    def logsf(self, x: Any) -> Real:
        """Return log P(X > x)."""
        return _log_tail(self.sf(x), self.cdf(x))

    def ppf(self, q: Any) -> Real:
        """Return the quantile."""
        return self._quantile(q, self._ppf, self._cdf, 1)

    def isf(self, q: Any) -> Real:
        """Return the value that is exceeded with this probability."""
        return self._quantile(q, self._isf, self._sf, -1)

    def median(self) -> Real:
        """Return the median."""
        return self.ppf(0.5)

    def interval(self, confidence: Any) -> tuple[Real, Real]:
        """Return the equal-tailed interval."""
        mass = np.asarray(confidence, dtype=float)
        if np.any((mass < 0) | (mass > 1)):
            raise InputError(f"confidence is {confidence!r:.60}; expected a probability from 0 to 1")
        return self.ppf((1 - mass) / 2), self.ppf((1 + mass) / 2)

    def support(self) -> tuple[Real, Real]:
        """Return the least and greatest possible values."""
        return self._placed(self.ends[0]), self._placed(self.ends[1])

    def mean(self) -> Real:
        """Return the mean."""
        with np.errstate(all="ignore"):
            return self._placed(self._moments(*self._shapes)[0])

    def std(self) -> Real:
        """Return the standard deviation."""
        with np.errstate(all="ignore"):
            return self._if_valid(self._scale * np.sqrt(self._moments(*self._shapes)[1]))

    def var(self) -> Real:
        """Return the variance."""
        with np.errstate(all="ignore"):
            return self._if_valid(self._moments(*self._shapes)[1] * self._scale * self._scale)

    def __getattr__(self, attribute: str) -> Any:
        if attribute not in _OF_FROZEN:
            raise AttributeError(f"a {self.name} distribution has no {attribute}")
        return getattr(self._frozen, attribute)

    def __repr__(self) -> str:
        shown = [*map(str, self.args), *(f"{key}={value}" for key, value in self.kwds.items())]
        return f"{self.name}({', '.join(shown)})"

    @cached_property
    def _frozen(self) -> Law:
        return getattr(scipy.stats, self.name)(*self.args, **self.kwds)

    def _if_valid(self, values: Real) -> Real:
        return np.where(self._valid, values, np.nan)[()]

    def _placed(self, z: Real) -> Real:
        with np.errstate(all="ignore"):
            return self._if_valid(self._loc + self._scale * z)

    def _inside(self, function: Callable[..., Real], x: Any, below: float, above: float) -> Real:
        with np.errstate(all="ignore"):
            z, (low, high) = (np.asarray(x, dtype=float) - self._loc) / self._scale, self.ends
            values = np.where(z < low, below, np.where(z > high, above, function(z, *self._shapes)))
        return self._if_valid(np.where(np.isnan(z), np.nan, values))

    def _quantile(self, q: Any, inverse: Callable[..., Real], tail: Callable[..., Real], sign: int) -> Real:
        """Invert a tail that rises or falls, by `sign`.

        SciPy's inverses can be far off without a warning: for Beta(1000, 1e9), every quantile is. So each
        is put back through the tail, and found by bisection if it fails.
        """
        q, *shapes = np.broadcast_arrays(np.asarray(q, dtype=float), *self._shapes)
        with np.errstate(all="ignore"):
            z = np.array(inverse(q, *shapes))
            allowed = _TAIL_TOLERANCE * np.minimum(q, 1 - q) + 4 * np.spacing(q)
            if (wrong := (q > 0) & (q < 1) & ~(np.abs(tail(z, *shapes) - q) <= allowed)).any():
                wanted, own = q[wrong], [shape[wrong] for shape in shapes]
                low, high = (np.full(len(wanted), end) for end in self.ends)
                found = least_where(lambda at: sign * (tail(at, *own) - wanted) >= 0, low, high)
                # A quantile nearer to the lower end than any float is that end, as at the upper one.
                z[wrong] = np.where(found == np.nextafter(low, high), low, found)
        first, last = self.ends[::sign]
        return self._placed(np.where(q == 0, first, np.where(q == 1, last, z)))


def _placement(loc: Real = 0.0, scale: Real = 1.0) -> tuple[Real, Real]:
    return np.asarray(loc, dtype=float), np.asarray(scale, dtype=float)


def _log_tail(tail: Real, rest: Real) -> Real:
    with np.errstate(divide="ignore"):
        return np.where(tail < 0.5, np.log(tail), np.log1p(-rest))[()]
