"""The one loop behind every EM fit: restarts, acceleration, stopping and history."""

import math
import numbers
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.types import Array

type EStep = Callable[[Any], tuple[float, Any]]
type MStep = Callable[[Any], Any]
type Coordinates = tuple[Callable[[Any], Array], Callable[[Array], Any]]

# A relative change of the objective that rounding alone can explain, and one that it cannot.
_ROUNDING = 4 * float(np.finfo(float).eps)
_REAL_FALL = 1e-6


class CollapseError(InputError):
    """EM ran to a point where the likelihood is unbounded or undefined, so there is no fit to return."""


class Step(NamedTuple):
    """The parameters after one iteration, and the objective at those parameters."""

    objective: float
    parameters: Any


@dataclass(frozen=True)
class EMResult:
    """The best run of `run_em`.

    `history` holds its start and every iteration, and `statistics` its last E step. `ends` holds the last
    step of each start that did not collapse.
    """

    history: list[Step] = field(repr=False)
    statistics: Any = field(repr=False)
    converged: bool
    ends: list[Step] = field(repr=False)
    n_collapsed: int

    @property
    def parameters(self) -> Any:
        """The parameters at the end of the run."""
        return self.history[-1].parameters

    @property
    def objective(self) -> float:
        """The objective at `parameters`."""
        return self.history[-1].objective

    @property
    def objectives(self) -> Array:
        """The objective at the start and after each iteration."""
        return np.array([step.objective for step in self.history])

    @property
    def n_iter(self) -> int:
        """The number of iterations."""
        return len(self.history) - 1


def run_em(
    e_step: EStep,
    m_step: MStep,
    starts: Iterable[Any],
    *,
    tol: float = 1e-10,
    max_iter: int = 1000,
    coordinates: Coordinates | None = None,
    progress: Callable[[Step, Step], float] | None = None,
    warn: bool = True,
) -> EMResult:
    """Run EM from each start and return the run that ends highest.

    `e_step(parameters)` returns the objective at those parameters and the expected statistics, and
    `m_step(statistics)` returns new parameters. Neither may change its argument. A start is discarded if
    either raises `CollapseError` or the objective is not finite.

    A run stops when the gain still to come, gain / (1 - rate) for gains that shrink at that rate, is below
    `tol`. A small gain that is not shrinking is a plateau, and does not stop it. `progress(before, after)`
    replaces the gain by another measure. With `tol=0` every run takes exactly `max_iter` plain steps.

    `coordinates=(to_vector, from_vector)` turns on SQUAREM (Varadhan and Roland, 2008), which extrapolates
    along two steps and keeps the result only if the objective has not fallen. The vector should be free of
    units, and `from_vector` must return valid parameters or raise `CollapseError`.

    The genetic linkage model of Dempster, Laird and Rubin, where 125 animals hide two classes:

    >>> import bayeszoo as bz
    >>> from math import log
    >>> def e_step(t):
    ...     return 125 * log(2 + t) + 38 * log(1 - t) + 34 * log(t), 125 * t / (2 + t)
    >>> def m_step(hidden):
    ...     return (hidden + 34) / (hidden + 34 + 38)
    >>> round(bz.run_em(e_step, m_step, starts=[0.1, 0.9]).parameters, 5)
    0.62682
    """
    check_count("max_iter", max_iter, minimum=0)
    check_number("tol", tol, minimum=0)
    best: tuple[list[Step], Any, bool] | None = None
    ends: list[Step] = []
    collapses: list[str] = []
    for start in starts:
        if coordinates is None or tol == 0:
            path = _plain(e_step, m_step, start)
        else:
            path = _accelerated(e_step, m_step, start, coordinates)
        record = -math.inf if best is None else best[0][-1].objective
        try:
            run = _follow(path, tol, max_iter, progress, record)
        except CollapseError as collapse:
            collapses.append(str(collapse))
            continue
        ends.append(run[0][-1])
        # Runs that reach one optimum differ by their stopping error, which must not pick the winner.
        margin = 100 * tol if progress is None else 0
        if best is None or ends[-1].objective > record + margin + 100 * _ROUNDING * abs(record):
            best = run
    if best is None:
        if not collapses:
            raise InputError("starts is empty; expected at least one set of parameters")
        raise CollapseError(f"every start collapsed: {collapses[0]}")
    result = EMResult(*best, ends, len(collapses))
    if warn and tol > 0 and not result.converged:
        _warn_unconverged(result, max_iter)
    return result


def check_count(name: str, value: Any, minimum: int = 1) -> None:
    """Refuse an option that is not a whole number of at least `minimum`."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < minimum:
        raise InputError(f"{name} is {value!r}; expected a whole number of at least {minimum}")


def check_number(name: str, value: Any, minimum: float) -> None:
    """Refuse an option that is not a finite number of at least `minimum`."""
    if not isinstance(value, numbers.Real) or not minimum <= float(value) < math.inf:
        raise InputError(f"{name} is {value!r}; expected a finite number of at least {minimum}")


# A path yields each accepted step, its statistics, and whether the stopping rule should look at it.
type _Path = Iterator[tuple[Step, Any, bool]]


def _evaluate(e_step: EStep, parameters: Any) -> tuple[Step, Any]:
    objective, statistics = e_step(parameters)
    if not math.isfinite(objective):
        raise CollapseError(f"the objective became {objective}")
    return Step(objective, parameters), statistics


def _plain(e_step: EStep, m_step: MStep, parameters: Any) -> _Path:
    while True:
        step, statistics = _evaluate(e_step, parameters)
        yield step, statistics, True
        parameters = m_step(statistics)


def _accelerated(e_step: EStep, m_step: MStep, start: Any, coordinates: Coordinates) -> _Path:
    to_vector, from_vector = coordinates
    step, statistics = _evaluate(e_step, start)
    # Leaps start short, so that a run stays in the basin where it began.
    longest = 1.0
    while True:
        yield step, statistics, True
        origin = to_vector(step.parameters)
        step, statistics = _evaluate(e_step, m_step(statistics))
        yield step, statistics, False
        second = m_step(statistics)
        velocity = to_vector(step.parameters) - origin
        bend = to_vector(second) - origin - 2 * velocity
        curvature = float(bend @ bend)
        length = min(math.sqrt(float(velocity @ velocity) / curvature), longest) if curvature else 1.0
        if length == longest:
            longest *= 4
        if length > 1:
            try:
                leap = from_vector(origin + 2 * length * velocity + length**2 * bend)
                landing = _evaluate(e_step, m_step(_evaluate(e_step, leap)[1]))
            except CollapseError:
                landing = None
            if landing is not None and landing[0].objective >= step.objective:
                step, statistics = landing
                continue
            longest = max(1.0, length / 4)
        step, statistics = _evaluate(e_step, second)


def _follow(
    path: _Path, tol: float, max_iter: int, progress: Callable[[Step, Step], float] | None, record: float
) -> tuple[list[Step], Any, bool]:
    """Follow one path until it converges, runs out of iterations, or can no longer beat `record`."""
    checked, statistics, _ = next(path)
    history = [checked]
    earlier = math.inf
    for remaining in reversed(range(max_iter)):
        step, statistics, check = next(path)
        history.append(step)
        if tol == 0 or not check:
            continue
        rise = step.objective - checked.objective
        if progress is None and rise <= _ROUNDING * abs(step.objective):
            return history, statistics, not _fell(checked, step)
        gain = rise if progress is None else progress(checked, step)
        if gain == 0:
            return history, statistics, True
        if gain < earlier < math.inf:
            # One small gain may be a rejected leap, so the gain before it must be small too.
            if earlier <= 100 * tol and gain <= tol * (1 - gain / earlier):
                return history, statistics, True
            if len(history) > 10 and step.objective + rise * remaining < record:
                break
        checked, earlier = step, gain
    return history, statistics, False


def _fell(before: Step, after: Step) -> bool:
    return before.objective - after.objective > _REAL_FALL * max(1, abs(before.objective))


def _warn_unconverged(result: EMResult, max_iter: int) -> None:
    from sklearn.exceptions import ConvergenceWarning

    if result.n_iter < max_iter:
        message = f"the objective fell at iteration {result.n_iter}, which exact E and M steps cannot cause"
    else:
        message = f"the best run did not converge in max_iter={max_iter} iterations; raise max_iter"
    warnings.warn(message, ConvergenceWarning, stacklevel=3)
