"""Maps from the real line onto an interval."""

from dataclasses import dataclass

import numpy as np
import scipy

from bayeszoo.analytic.core.special import log_quotient
from bayeszoo.analytic.core.types import Real


@dataclass(frozen=True)
class Link:
    """The identity, an exponential or a logistic curve, as the interval has no end, one or two."""

    low: float
    high: float
    # Where there is one end, the distance from it at u = 0.
    unit: float = 1.0

    @np.errstate(over="ignore")
    def from_line(self, u: Real) -> Real:
        """Return the point of the interval."""
        if np.isinf(self.low):
            return u if np.isinf(self.high) else self.high - self.unit * np.exp(-u)
        if np.isinf(self.high):
            return self.low + self.unit * np.exp(u)
        if self.low == -self.high:
            return self.high * np.tanh(u / 2)  # the same curve, keeping its digits near the middle
        return self.low + (self.high - self.low) * scipy.special.expit(u)

    def to_line(self, x: Real) -> Real:
        """Return u. An end of the interval counts as the nearest point inside it."""
        x = self.inside(x)
        if np.isinf(self.low):
            return x if np.isinf(self.high) else -log_quotient(self.high - x, self.unit)
        if np.isinf(self.high):
            return log_quotient(x - self.low, self.unit)
        if self.low == -self.high:
            return 2 * np.arctanh(x / self.high)
        return log_quotient(x - self.low, self.high - x)

    def inside(self, x: Real) -> Real:
        """Return the nearest point that is strictly inside the interval."""
        return np.clip(x, np.nextafter(self.low, self.high), np.nextafter(self.high, self.low))

    def log_slope(self, u: Real) -> Real:
        """Return log dx/du."""
        if np.isinf(self.low):
            return np.zeros_like(u) if np.isinf(self.high) else np.log(self.unit) - u
        if np.isinf(self.high):
            return np.log(self.unit) + u
        return np.log(self.high - self.low) - np.abs(u) - 2 * np.log1p(np.exp(-np.abs(u)))


POSITIVE = Link(0.0, np.inf)
FRACTION = Link(0.0, 1.0)
TURN = Link(-np.pi, np.pi)
