"""One face for the distributions of SciPy (frozen or new-style), PreliZ and bayeszoo."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayeszoo.analytic.core.distribution import Distribution
from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.types import Array, Law


class Marginal:
    """The distribution claimed for one variable: of each element alone, or of all of them together."""

    def __init__(self, name: str, claim: Any, shape: tuple[int, ...], dtype: str) -> None:
        if isinstance(claim, Distribution):
            claim = claim.marginal(name if len(claim.unknowns) > 1 else None)
        self._law, self._shape = claim, shape
        try:
            one = np.asarray(self._sample(None, np.random.default_rng(0)))
            # SciPy's Dirichlet adds an axis to a single draw.
            one = one[0] if shape and one.shape == (1, *shape) else one
            density = self._log_density(np.broadcast_to(one, shape))
        except (AttributeError, TypeError, ValueError) as error:
            raise InputError(
                f"the claim for {name} is {claim!r:.80}; expected a distribution with its parameters "
                f"given, such as scipy.stats.beta(5, 3), over values of shape {shape} ({error})"
            ) from error
        if one.dtype.kind == "f" and np.dtype(dtype).kind != "f" and np.any(one != np.round(one)):
            raise InputError(f"{name} is discrete, but the claim for it is continuous")
        # SciPy's multivariate laws of one dimension look scalar, but have no quantiles.
        has_quantiles = hasattr(claim, "ppf") or hasattr(claim, "icdf")
        self._elementwise = np.shape(density) == shape and has_quantiles
        if not self._elementwise and one.size != np.prod(shape):
            raise InputError(f"the claim for {name} draws values of shape {one.shape}; expected {shape}")
        # A multivariate law, or the law of a single number, is the variable's whole distribution.
        self.joint = not self._elementwise or int(np.prod(shape)) == 1

    def draw(self, n: int, rng: np.random.Generator) -> Array:
        """Return n draws along a first axis."""
        size = (n, *self._shape) if self._elementwise else n
        return np.reshape(self._sample(size, rng), (n, *self._shape))

    def log_density(self, value: Array) -> float:
        """Return the log density at one value."""
        try:
            return float(np.sum(self._log_density(value)))
        except ValueError:  # SciPy's multivariate laws raise this outside their support.
            return -np.inf

    def law_of(self, index: tuple[int, ...]) -> Law:
        """Return the law of one element, or None if only draws can give it."""
        return _Element(self._law, self._shape, index) if self._elementwise else None

    def centre(self) -> Array:
        """Return the median of each element."""
        return np.asarray(self._law.median())

    def _sample(self, size: Any, rng: np.random.Generator) -> Any:
        if hasattr(self._law, "rvs"):
            return self._law.rvs(**({} if size is None else {"size": size}), random_state=rng)
        # A new-style SciPy law puts the shape of its parameters after the one it is given.
        own = np.ndim(self._law.median())
        return self._law.sample(() if size is None else size[: len(size) - own], rng=rng)

    def _log_density(self, value: Array) -> Any:
        return log_density_of(self._law, value)


def is_law(claim: Any) -> bool:
    """Say whether this is a distribution of SciPy's or PreliZ's kind."""
    return hasattr(claim, "logpdf") or hasattr(claim, "logpmf")


def log_density_of(law: Law, value: Array) -> Any:
    """Return a law's log density, or its log mass if it is discrete."""
    discrete = hasattr(getattr(law, "dist", law), "logpmf")
    # New-style laws have both methods, and only the right one is finite.
    if discrete and not (hasattr(law, "icdf") and np.isfinite(law.logpdf(law.median())).all()):
        return law.logpmf(value)
    return law.logpdf(value)


@dataclass(frozen=True)
class _Element:
    """One element of a law whose parameters broadcast to `shape`."""

    law: Law
    shape: tuple[int, ...]
    index: tuple[int, ...]

    def cdf(self, x: Any) -> Array:
        return self._pick(self.law.cdf, x)

    def pdf(self, x: Any) -> Array:
        return self._pick(self.law.pdf, x)

    def ppf(self, q: Any) -> Array:
        return self._pick(getattr(self.law, "ppf", None) or self.law.icdf, q)

    def mean(self) -> Any:
        return np.broadcast_to(self.law.mean(), self.shape)[self.index]

    def std(self) -> Any:
        std = getattr(self.law, "std", None) or self.law.standard_deviation
        return np.broadcast_to(std(), self.shape)[self.index]

    def _pick(self, method: Callable[[Array], Array], x: Any) -> Array:
        values = method(np.reshape(x, np.shape(x) + (1,) * len(self.shape)))
        every: Any = np.broadcast_to(values, np.shape(x) + self.shape)
        return np.asarray(every[..., *self.index])
