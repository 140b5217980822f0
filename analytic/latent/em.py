"""The one loop behind every EM fit: restarts, stopping and history."""

import math
import numbers
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.types import Array
from bayeszoo.analytic.latent.iteration import (
    CollapseError as CollapseError,
    Coordinates as Coordinates,
    EStep,
    MStep,
    Path,
    Step as Step,
    accelerated_path,
    plain_path,
)

# A relative change of the objective that rounding alone can explain, and one that it cannot.
_ROUNDING = 4 * float(np.finfo(float).eps)
_REAL_FALL = 1e-6
# However loose the tolerance, a run that ends this much higher wins.
_WIDEST_TIE = 1e-4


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

    `coordinates=(to_vector, from_vector)` turns on acceleration, which extrapolates from recent steps and
    keeps the result only if the objective has not fallen. The vector should be free of units, and
    `from_vector` must return valid parameters or raise `CollapseError`.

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
            path = plain_path(e_step, m_step, start)
        else:
            path = accelerated_path(e_step, m_step, start, coordinates)
        record = -math.inf if best is None else best[0][-1].objective
        try:
            run = _follow(path, tol, max_iter, progress, record)
        except CollapseError as collapse:
            collapses.append(str(collapse))
            continue
        ends.append(run[0][-1])
        # Runs that reach one optimum differ by their stopping error, which should not pick the winner.
        margin = min(100 * tol, _WIDEST_TIE) if progress is None else 0
        if best is None or ends[-1].objective > record + margin + 100 * _ROUNDING * abs(record):
            best = run
    if best is None:
        if not collapses:
            raise InputError("starts is empty; expected at least one set of parameters")
        raise CollapseError(f"every start collapsed: {collapses[0]}")
    result = EMResult(*best, ends, len(collapses))
    if warn and tol > 0 and not result.converged:
        warn_unconverged(result, max_iter)
    return result


def check_count(name: str, value: Any, minimum: int = 1) -> None:
    """Refuse an option that is not a whole number of at least `minimum`."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < minimum:
        raise InputError(f"{name} is {value!r}; expected a whole number of at least {minimum}")


def check_number(name: str, value: Any, minimum: float) -> None:
    """Refuse an option that is not a finite number of at least `minimum`."""
    if not isinstance(value, numbers.Real) or not minimum <= float(value) < math.inf:
        raise InputError(f"{name} is {value!r}; expected a finite number of at least {minimum}")


def _follow(
    path: Path, tol: float, max_iter: int, progress: Callable[[Step, Step], float] | None, record: float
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


def warn_unconverged(result: EMResult, max_iter: int) -> None:
    """Say why a run did not converge."""
    from sklearn.exceptions import ConvergenceWarning

    if result.n_iter < max_iter:
        message = f"the objective fell at iteration {result.n_iter}, which exact E and M steps cannot cause"
    else:
        message = f"the best run did not converge in max_iter={max_iter} iterations; raise max_iter"
    warnings.warn(message, ConvergenceWarning, stacklevel=3)
