"""A frozen SciPy distribution of whole numbers, from its probabilities alone."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special, stats

from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.types import Array, Law, Real

# The most probabilities that are ever added up.
_MOST_TERMS = 1 << 18


class _Counted(stats.rv_discrete):  # type: ignore[misc]
    """Areas, quantiles and moments come from a table of probabilities, which doubles as it is needed."""

    def __new__(cls, log_mass: Callable[[Array], Real] | None = None, **options: Any) -> Any:
        return super().__new__(cls, **options)

    def __init__(self, log_mass: Callable[[Array], Real], **options: Any) -> None:
        self.log_mass, self.masses = log_mass, np.zeros(0)
        super().__init__(**options)

    def _updated_ctor_param(self) -> dict[str, Any]:
        return {**super()._updated_ctor_param(), "log_mass": self.log_mass}

    def _logpmf(self, x: Real) -> Real:
        return self.log_mass(np.asarray(x, dtype=float))

    def _pmf(self, x: Real) -> Real:
        return np.exp(self._logpmf(x))

    def _grow(self, enough: Callable[[], Any]) -> bool:
        """Lengthen the table until it is enough or whole, and say whether that could be done."""
        while not len(self.masses) or not (enough() or self.a + len(self.masses) > self.b):
            if len(self.masses) >= _MOST_TERMS:
                return False
            counts = self.a + np.arange(len(self.masses), max(2 * len(self.masses), 64))
            self.masses = np.append(self.masses, self._pmf(counts[counts <= self.b]))
        return True

    def _areas(self, enough: Callable[[], Any]) -> Array:
        if not self._grow(lambda: enough() or self.masses.sum() > 1 - 1e-12):
            raise InputError(
                f"that takes a sum of more than {_MOST_TERMS} probabilities; pmf has no such limit"
            )
        return np.asarray(np.minimum(self.masses.cumsum(), 1.0))

    def _cdf(self, x: Real) -> Real:
        areas = self._areas(lambda: self.a + len(self.masses) > np.max(x))
        return areas[np.minimum(np.floor(x) - self.a, len(areas) - 1).astype(int)]

    def _sf(self, x: Real) -> Real:
        below = self._cdf(x)

        def beyond(count: Real) -> Real:
            sums = np.append(self.masses[::-1].cumsum()[::-1], 0.0)
            return sums[np.minimum(np.floor(count) + 1 - self.a, len(self.masses)).astype(int)]

        def settled() -> Any:
            middle = self.a + len(self.masses) // 2
            return middle > np.max(x) and beyond(middle) <= 1e-12 * beyond(np.max(x))

        # A tail that dies out within the table is added up, which keeps the digits that 1 - cdf loses.
        is_far = below > 0.999
        return np.where(is_far, beyond(x), 1 - below) if is_far.any() and self._grow(settled) else 1 - below

    def _entropy(self) -> Real:
        self._areas(lambda: False)
        return special.entr(self.masses).sum()

    def _ppf(self, q: Real) -> Real:
        areas = self._areas(lambda: self.masses.sum() >= np.max(q, initial=0.0))
        return self.a + np.minimum(np.searchsorted(areas, q), len(areas) - 1)

    def _moment(self, power: int, about: float) -> float:
        def terms() -> Array:
            return np.asarray(self.masses * (self.a + np.arange(len(self.masses)) - about) ** power)

        def settled() -> Any:
            return self.masses.sum() > 0.5 and terms()[len(self.masses) // 2 :].sum() < 1e-12 * terms().sum()

        if self._grow(settled):
            return float(terms().sum())
        # In a tail like a power, each doubling of the table adds a fixed fraction of what the last one did.
        _, before, last = (part.sum() for part in np.split(terms(), [_MOST_TERMS // 4, _MOST_TERMS // 2]))
        self._areas(lambda: self.masses.sum() > 0.9)
        return float(terms().sum() + last**2 / (before - last)) if last < 0.99 * before else np.inf

    def _stats(self) -> tuple[Real, ...]:
        mean = self.a + self._moment(1, self.a)
        return mean, self._moment(2, mean) if np.isfinite(mean) else np.inf, None, None


def counted(log_mass: Callable[[Array], Real], low: float, high: float) -> Law:
    """Return the distribution with these log probabilities on the whole numbers from `low` to `high`."""
    return _Counted(log_mass, a=int(low), b=high if np.isinf(high) else int(high), name="counted")()
