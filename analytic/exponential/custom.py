"""A conjugate model for any one-parameter exponential family, from its four pieces."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from bayeszoo.analytic import laws
from bayeszoo.analytic.conjugate.shapes import PseudoObserved
from bayeszoo.analytic.core.data import Data, single_column
from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.numbers import require
from bayeszoo.analytic.core.parameters import positive, real
from bayeszoo.analytic.core.pools import Pool
from bayeszoo.analytic.core.search import least_where
from bayeszoo.analytic.core.statistics import Sums
from bayeszoo.analytic.core.types import Array, Law, Real, Values
from bayeszoo.analytic.exponential.form import Form, one_parameter
from bayeszoo.analytic.families.kernel import Kernel
from bayeszoo.analytic.numerical.curves import Curve
from bayeszoo.analytic.numerical.integration import evaluate, find_peak
from bayeszoo.analytic.numerical.links import Link


@dataclass(frozen=True)
class _PiecesKernel(Kernel):
    """The kernel of a user's family. Here z is x itself."""

    total: Real
    pieces: ClassVar[type["OneParameterFamily"]]

    def requirements(self) -> Iterator[tuple[Real, str]]:
        yield (
            self.rule.converges,
            f"the density of {self.names[0]} has no finite integral, which takes more data",
        )

    def log_kernel(self, *unknowns: Real) -> Real:
        eta = self.pieces.natural(*unknowns)
        return self.total * eta - self.count * self.pieces.log_normaliser(eta)

    def locate(self) -> tuple[Real, ...]:
        peak = find_peak(lambda u: self._on_line(u) + self.link.log_slope(u), np.zeros(np.shape(self.count)))
        return (self.link.from_line(peak.centre),)

    def mode(self) -> dict[str, Real]:
        centre, step, _, top = find_peak(self._on_line, self._start(0))
        sides = evaluate(self._on_line, np.stack([centre - step, centre + step]))
        # A kernel that rises until it levels off or overflows is highest at the end that it climbed towards.
        at_end = ((sides >= top) | (sides == -np.inf)).any(axis=0)
        climbed = centre - self._start(0)
        end = np.select([climbed < 0, climbed > 0], [self.link.low, self.link.high], np.nan)
        for _ in range(12):
            grid = centre + np.multiply.outer(np.linspace(-1, 1, 17), step)
            centre = np.take_along_axis(grid, evaluate(self._on_line, grid).argmax(axis=0)[None], 0)[0]
            step = step / 8
        return {self.names[0]: np.where(at_end, end, self.link.from_line(centre))}

    def after(self, z: Real) -> Self:
        return self.of(self.count + 1, self.total + self.pieces.statistic(z))

    def log_likelihood(self, z: Real, *unknowns: Real) -> Real:
        eta = self.pieces.natural(*unknowns)
        return self.pieces.log_base(z) + eta * self.pieces.statistic(z) - self.pieces.log_normaliser(eta)

    def require_meaningful(self, values: Values) -> None:
        # On an edge eta may be infinite, and the pieces do not say what the limit is.
        (name,), low, high = self.names, self.link.low, self.link.high
        inside = (values[name] > low) & (values[name] < high)
        require(name, inside, values[name], f"a number strictly between {low:g} and {high:g}")

    def _on_line(self, u: Array) -> Real:
        return self.log_kernel(self.link.from_line(u))

    def _predictive_curve(self) -> Curve:
        link = Link(*self.pieces.support)
        return Curve(
            lambda u: self.log_predictive(link.from_line(u)) + link.log_slope(u), link, 0.0, 1.5, True
        )


class OneParameterFamily(PseudoObserved[Sums]):
    """The base class for a conjugate model of your own, whose likelihood is

        log p(x | θ) = log_base(x) + eta · statistic(x) - log_normaliser(eta),    eta = natural(θ)

    The prior is the normalised likelihood of `count` pseudo-observations whose statistics sum to `total`:

        p(θ) ∝ exp(total · eta - count · log_normaliser(eta))
        count' = count + n        total' = total + Σ statistic(x)

    Name θ in `unknown`, and give the intervals of θ and x in `bounds` and `support`; set `discrete` if x is a
    whole number. The pieces take and return NumPy arrays. `natural` must rise or fall throughout `bounds`.

    >>> import bayeszoo as bz, numpy as np
    >>> class Rayleigh(bz.OneParameterFamily):
    ...     unknown, bounds, support = "sigma", (0, np.inf), (0, np.inf)
    ...     natural = staticmethod(lambda sigma: -0.5 / sigma**2)
    ...     statistic = staticmethod(np.square)
    ...     log_base = staticmethod(np.log)
    ...     log_normaliser = staticmethod(lambda eta: -np.log(-2 * eta))
    >>> Rayleigh(count=2, total=3).update([1, 2])
    Rayleigh(count=4, total=8)
    """

    unknown: ClassVar[str] = "theta"
    bounds: ClassVar[tuple[float, float]] = (-np.inf, np.inf)
    support: ClassVar[tuple[float, float]] = (-np.inf, np.inf)
    discrete: ClassVar[bool] = False

    total: float
    _kernel: ClassVar[type[_PiecesKernel]]

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        for name in ("bounds", "support"):
            ends = np.asarray(getattr(cls, name))
            if ends.shape != (2,) or ends.dtype.kind not in "iuf" or not ends[0] < ends[1]:
                raise InputError(f"{cls.__name__}.{name} is {getattr(cls, name)!r}; expected (low, high)")
            setattr(cls, name, (float(ends[0]), float(ends[1])))
        if cls.discrete and not cls.support[0].is_integer():
            raise InputError(f"{cls.__name__}.support starts at {cls.support[0]}; expected the least whole x")
        cls._dims = {cls.unknown: ()}
        members = {"pieces": cls, "names": (cls.unknown,), "link": Link(*cls.bounds)}
        cls._kernel = type(f"{cls.__name__}Kernel", (_PiecesKernel,), members)

    def __init__(self, count: float, total: float) -> None:
        self._store(count=positive("count", count), total=real("total", total))
        if not self._family().proper():
            raise InputError(
                f"count is {self.count:.15g} and total is {self.total:.15g}; expected values for which the "
                f"density of {self.unknown} has a finite integral over {self.bounds}, within float64's range"
            )

    @staticmethod
    @abstractmethod
    def natural(theta: Array) -> Real:
        """Return the natural parameter."""

    @staticmethod
    @abstractmethod
    def statistic(x: Array) -> Real:
        """Return the sufficient statistic."""

    @staticmethod
    @abstractmethod
    def log_base(x: Array) -> Real:
        """Return the log of the base measure."""

    @staticmethod
    @abstractmethod
    def log_normaliser(eta: Array) -> Real:
        """Return the log normaliser, as a function of the natural parameter."""

    @staticmethod
    def draw(theta: Array, rng: "np.random.Generator") -> Real:
        """Return one x for each θ. It is optional, and needed only to simulate data."""
        raise InputError("to simulate data, give the family a static method draw(theta, rng)")

    @classmethod
    def _noninformative(cls, flat: bool) -> Self:
        return cls._without_observations(flat)

    def predictive(self) -> Law:
        """Return the distribution of one new observation, computed by quadrature."""
        if not self.discrete:
            return super().predictive()
        self._require_proper("predictive")
        return laws.counted(self._family().log_predictive, *self.support)

    def _family(self) -> _PiecesKernel:
        return self._kernel.of(self.count, self.total)

    def _kernel_of(self, s: Sums) -> _PiecesKernel:
        return self._kernel.of(s.count, s.total)

    def _position(self, x: Array) -> tuple[Real, Real]:
        return x, 0.0

    def _read(self, x: Any) -> Data:
        data, (low, high), pieces = single_column(x), self.support, type(self)
        x, kind = data["x"], "a whole number" if self.discrete else "a number"
        valid = (x >= low) & (x <= high) & (not self.discrete or x == np.floor(x))
        require("x", valid, x, f"{kind} from {low:g} to {high:g}")
        with np.errstate(all="ignore"):
            finite = np.isfinite(np.zeros_like(x) + pieces.statistic(x) + pieces.log_base(x))
        require("x", finite, x, "a value whose statistic and log_base are finite")
        return data

    def _statistic(self, data: Data, pool: Pool) -> Sums:
        x, pieces = data["x"], type(self)
        return Sums.of(
            pool, np.zeros_like(x) + pieces.statistic(x), lambda: np.zeros_like(x) + pieces.log_base(x)
        )

    def _update(self, s: Sums) -> Self:
        return self._with(count=self.count + s.count, total=self.total + s.total)

    def _log_predictive_alone(self, x: Array) -> Real:
        if not self.discrete:
            return super()._log_predictive_alone(x)
        distinct, place = np.unique(x, return_inverse=True)
        return self._family().log_predictive(distinct)[place]

    def _log_likelihood(self, data: Data, values: Values) -> Real:
        return self._family().log_likelihood(data["x"], values[self.unknown])

    def _simulate(self, data: Data, values: Values, rng: "np.random.Generator") -> dict[str, Array]:
        return {"x": np.asarray(type(self).draw(values[self.unknown] + np.zeros_like(data["x"]), rng), float)}

    def _mle(self, s: Sums) -> dict[str, Real]:
        return self._kernel_of(s).mode()


def from_pieces(model: OneParameterFamily) -> Form:
    """The form of a user's family. The way back from eta is found by bisection."""
    pieces, link = type(model), Link(*model.bounds)

    def usual(eta: Array) -> Real:
        ends = pieces.natural(link.from_line(np.array([-1.0, 1.0])))
        sign = np.sign(ends[1] - ends[0])
        low, high = link.inside(np.array(model.bounds))
        theta = least_where(lambda t: sign * (pieces.natural(t) - eta) >= 0, np.full(eta.shape, low), high)
        return np.where((theta > low) & (theta < high), theta, np.nan)

    return one_parameter(
        model.unknown,
        "statistic(x)",
        natural=pieces.natural,
        usual=usual,
        statistic=lambda data: pieces.statistic(data["x"]),
        log_base=lambda data: pieces.log_base(data["x"]),
        log_normaliser=pieces.log_normaliser,
        count=model.count,
        total=model.total,
        hyperparameters=lambda count, total: {"count": count, "total": total},
    )
