"""What the families of precisions and covariances share, whether scalar or matrix."""

from abc import abstractmethod
from typing import Self

import numpy as np
import scipy

from bayeszoo.analytic.core.family import Family
from bayeszoo.analytic.core.linalg import lift, log_determinant
from bayeszoo.analytic.core.types import Array, Real


class Noise(Family):
    """A family under which a precision is Wishart(df, (R'R)⁻¹); a gamma is the 1 by 1 case."""

    name: str

    @abstractmethod
    def as_wishart(self) -> tuple[Real, Array]:
        """Return df and the root R."""

    @abstractmethod
    def precision_root(self, value: Real) -> Array:
        """Return the root of the precision that a value of the unknown stands for."""

    @abstractmethod
    def sample_with_factor(self, size: tuple[int, ...], rng: "np.random.Generator") -> tuple[Real, Array]:
        """Return draws, each with an M such that M'M is its covariance."""

    @abstractmethod
    def with_more_df(self, extra: int) -> Self:
        """Return the family whose density is this one's times det(precision)^(extra/2)."""

    def expected_log_determinant(self) -> Real:
        """Return E[log det precision]."""
        df, root = self.as_wishart()
        halves = (lift(df) - np.arange(root.shape[-1])) / 2
        return (scipy.special.digamma(halves) + np.log(2)).sum(axis=-1) - 2 * log_determinant(root)
