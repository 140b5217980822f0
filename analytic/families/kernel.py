"""A family known only by its kernel: the likelihood of pseudo-observations, normalised by quadrature."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cached_property, lru_cache, partial
from typing import ClassVar, Self

import numpy as np

from bayeszoo.analytic import laws
from bayeszoo.analytic.core.family import Family
from bayeszoo.analytic.core.numbers import require
from bayeszoo.analytic.core.types import Array, Law, Real, Values
from bayeszoo.analytic.numerical.curves import Curve
from bayeszoo.analytic.numerical.integration import Rule, evaluate, integrate
from bayeszoo.analytic.numerical.links import POSITIVE, Link
from bayeszoo.analytic.numerical.rejection import draw_log_concave

# The three-point Gauss-Legendre rule on (0, 1), which is exact to rounding over a step of 1% or less.
_GAUSS = ((0.5 - 0.15**0.5, 5 / 18), (0.5, 8 / 18), (0.5 + 0.15**0.5, 5 / 18))
# A density this far below its peak, in logarithms, is 0 in float64.
_UNDERFLOW = -1000.0


@dataclass(frozen=True)
class Kernel(Family):
    """A density over one unknown. Every field is a hyperparameter, and may carry the batch's axes."""

    count: Real

    names: ClassVar[tuple[str, ...]]
    link: ClassVar[Link] = POSITIVE
    # How many members of a batch are integrated together, which bounds the memory used.
    together: ClassVar[int] = 2048

    @abstractmethod
    def log_kernel(self, *unknowns: Real) -> Real:
        """Return the log likelihood of the pseudo-observations, less terms that are free of the unknowns."""

    @abstractmethod
    def locate(self) -> tuple[Real, ...]:
        """Return the mode, or failing that a point in the bulk."""

    @abstractmethod
    def after(self, z: Real) -> Self:
        """Return the family after one more observation, whose position on the real line is z."""

    @abstractmethod
    def log_likelihood(self, z: Real, *unknowns: Real) -> Real:
        """Return the log density of z, given the unknowns."""

    @abstractmethod
    def _predictive_curve(self) -> Curve:
        """Return the distribution of a new observation, whose line is that of z."""

    @classmethod
    def of(cls, *values: Real) -> Self:
        """Return the family. Equal unbatched ones are one object, so they share their integrals."""
        if any(np.ndim(value) for value in values):
            return cls(*np.broadcast_arrays(*values))
        return _shared(cls, *map(float, values))  # type: ignore[return-value]

    @classmethod
    def curve_of(cls, axis: int | None, *values: float) -> Curve:
        """Return the marginal distribution of one unknown, or for no axis the predictive."""
        return cls.of(*values).curve(axis)

    @property
    def values(self) -> tuple[Real, ...]:
        """The hyperparameters."""
        return tuple(getattr(self, field.name) for field in fields(self))

    @cached_property
    def anchor(self) -> tuple[Real, ...]:
        """The point at which `relative` is 0."""
        with np.errstate(all="ignore"):
            return self.locate()

    @cached_property
    def log_integral(self) -> Real:
        """The log of the integral of exp(`relative`)."""
        if np.size(self.count) <= self.together:
            return self.rule.log_integral if np.size(self.count) else np.zeros_like(self.count)
        flat = [np.ravel(value) for value in self.values]
        starts = range(0, len(flat[0]), self.together)
        parts = [self.of(*(v[k : k + self.together] for v in flat)).log_integral for k in starts]
        return np.concatenate(parts).reshape(np.shape(self.count))

    @cached_property
    def rule(self) -> Rule:
        """The integral over the first unknown's line."""
        return integrate(partial(self._log_marginal, 0), self._start(0), floor=_UNDERFLOW)

    def relative(self, *unknowns: Real) -> Real:
        """Return the log kernel, less its value at the anchor."""
        return self.log_kernel(*unknowns) - self._at_anchor

    def curve(self, axis: int | None) -> Curve:
        """Return the marginal distribution of one unknown, or for no axis the predictive."""
        curves: dict[int | None, Curve] = vars(self).setdefault("_curves", {})
        if axis not in curves:
            curves[axis] = self._predictive_curve() if axis is None else self._marginal_curve(axis)
        return curves[axis]

    def log_density(self, values: Values) -> Real:
        """Return the log density."""
        unknowns = [np.asarray(values[name], dtype=float) for name in self.names]
        outside = [(x < self.link.low) | (x > self.link.high) for x in np.broadcast_arrays(*unknowns)]
        inside = evaluate(lambda _: self.relative(*unknowns), unknowns[0]) - self.log_integral
        return np.where(np.any(outside, axis=0), -np.inf, inside)

    def require_meaningful(self, values: Values) -> None:
        """Refuse a value outside the unknown's range."""
        low, high = self.link.low, self.link.high
        for name in self.names:
            inside = (values[name] >= low) & (values[name] <= high)
            require(name, inside, values[name], f"a number from {low:g} to {high:g}")

    def log_ratio(self, posterior: Self, log_likelihood: Callable[..., Real]) -> Real:
        """Return the log evidence as likelihood × prior / posterior, at the posterior's anchor.

        A difference of two log normalisers would lose a digit for each tenfold rise in `count`.
        """
        at = posterior.anchor
        return log_likelihood(*at) + self.relative(*at) - self.log_integral + posterior.log_integral

    def log_predictive(self, z: Real) -> Real:
        """Return the log predictive density of z."""
        with np.errstate(all="ignore"):
            return self.log_ratio(self.after(z), partial(self.log_likelihood, z))

    def predictive(self) -> Law:
        """Return the distribution of a new observation."""
        link = self.curve(None).link
        return laws.tabulated(partial(self.curve_of, None), link.low, link.high, *self.values)

    def elements(self, name: str) -> Law:
        """Return the marginal distribution."""
        curve = partial(self.curve_of, self.names.index(name))
        return laws.tabulated(curve, self.link.low, self.link.high, *self.values)

    def sample(self, size: tuple[int, ...], rng: "np.random.Generator") -> dict[str, Real]:
        """Return draws; those of the first unknown invert its distribution function."""
        draws = np.empty((len(self.names), int(np.prod(size)), *np.shape(self.count)))
        for index in np.ndindex(np.shape(self.count)):
            member = self.of(*(np.asarray(value)[index] for value in self.values))
            first = self.link.inside(member.curve(0).ppf(rng.random(draws.shape[1])))
            draws[:, :, *index] = first, *member._draw_rest(first, rng)
        return {name: x.reshape(size + x.shape[1:]) for name, x in zip(self.names, draws, strict=True)}

    def mode(self) -> dict[str, Real]:
        """Return the mode."""
        return dict(zip(self.names, self.anchor, strict=True))

    def entropy(self) -> Real:
        """Return the entropy."""
        return self._expectation(lambda values: -self.log_density(values))

    def kl_divergence(self, other: Self) -> Real:
        """Return KL(self ‖ other)."""
        shape = np.broadcast_shapes(np.shape(self.count), np.shape(other.count))
        own = self.of(*(np.broadcast_to(value, shape) for value in self.values))
        return own._expectation(lambda values: own.log_density(values) - other.log_density(values))

    @cached_property
    def _at_anchor(self) -> Real:
        return self.log_kernel(*self.anchor)

    def _start(self, axis: int) -> Real:
        return self.link.to_line(self.anchor[axis])

    def _log_marginal(self, axis: int, u: Array) -> Real:
        """Return the log of the unnormalised density of one unknown's position on the line."""
        return self.relative(self.link.from_line(u)) + self.link.log_slope(u)

    def _marginal_curve(self, axis: int) -> Curve:
        def log_density(u: Array) -> Real:
            return self._log_marginal(axis, u) - self.log_integral

        return Curve(log_density, self.link, float(self._start(axis)), costly=len(self.names) > 1)

    def _draw_rest(self, first: Array, rng: "np.random.Generator") -> tuple[Array, ...]:
        return ()

    def _nodes(self) -> tuple[Values, Array]:
        """Return points along a first axis, and their weights."""
        return {self.names[0]: self.link.from_line(self.rule.nodes)}, self.rule.weights

    @np.errstate(all="ignore")
    def _expectation(self, function: Callable[[Values], Real]) -> Real:
        values, weights = self._nodes()
        return np.where(weights > 0, weights * function(values), 0.0).sum(axis=0)


@lru_cache(maxsize=256)
def _shared(cls: type[Kernel], *values: float) -> Kernel:
    return cls(*map(np.float64, values))


class SmoothKernel(Kernel):
    """A kernel with known derivatives, which keep its density accurate for any count."""

    @abstractmethod
    def slopes(self, *unknowns: Real) -> tuple[Real, ...]:
        """Return the derivatives of the log kernel."""

    def relative(self, *unknowns: Real) -> Real:
        """Return the log kernel, less its value at the anchor.

        For a large count, two nearby values are huge and almost equal. The slope between them is integrated
        instead, and its rounding errors shrink with the distance.
        """
        direct = super().relative(*unknowns)
        if not np.any(self.count * (1 + sum(self.anchor)) > 1e4):
            return direct
        steps = [x - start for x, start in zip(unknowns, self.anchor, strict=True)]
        along, near = 0.0, True
        for fraction, weight in _GAUSS:
            slopes = self.slopes(*(x + fraction * step for x, step in zip(self.anchor, steps, strict=True)))
            along = along + weight * sum(slope * step for slope, step in zip(slopes, steps, strict=True))
        for start, step in zip(self.anchor, steps, strict=True):
            near = near & (np.abs(step) < 0.01 * start)
        return np.where(near, along, direct)


class PairKernel(SmoothKernel):
    """A log-concave density over two positive unknowns, integrated over one inside the other."""

    together = 32

    def _other_start(self, axis: int, u: Array) -> Array:
        """Guess the other unknown's logarithm: the two tend to grow in proportion."""
        return np.asarray(self._start(1 - axis) + np.maximum(u - self._start(axis), -2.0))

    def _across(self, axis: int, u: Array) -> Rule:
        """Integrate over the other unknown's logarithm, for each logarithm u of this one."""

        def log_kernel(v: Array) -> Real:
            return self.relative(*(np.exp(u), np.exp(v))[:: 1 - 2 * axis]) + v

        return integrate(log_kernel, self._other_start(axis, u), most_halvings=3, floor=_UNDERFLOW)

    def _log_marginal(self, axis: int, u: Array) -> Real:
        return self._across(axis, u).log_integral + u

    def _draw_rest(self, first: Array, rng: "np.random.Generator") -> tuple[Array, ...]:
        start = self._other_start(0, np.log(first))
        return (draw_log_concave(lambda x, members: self.relative(first[members], x), start, rng),)

    def _nodes(self) -> tuple[Values, Array]:
        across = self._across(0, self.rule.nodes)
        grids = np.broadcast_arrays(
            np.exp(self.rule.nodes), np.exp(across.nodes), across.weights * self.rule.weights
        )
        *unknowns, weights = (grid.reshape(-1, *np.shape(self.count)) for grid in grids)
        return dict(zip(self.names, unknowns, strict=True)), weights
