"""The sequence of steps that EM takes from one start, plain or accelerated."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.types import Array

type EStep = Callable[[Any], tuple[float, Any]]
type MStep = Callable[[Any], Any]
type Coordinates = tuple[Callable[[Any], Array], Callable[[Array], Any]]

# Anderson's method fits a linear map to this many recent EM steps, and takes at most so many steps in a row.
_MEMORY, _ANDERSON_STEPS = 10, 5
# It costs more than it saves in a run that ends within this many E steps.
_PATIENCE = 24


class CollapseError(InputError):
    """EM ran to a point where the likelihood is unbounded or undefined, so there is no fit to return."""


class Step(NamedTuple):
    """The parameters after one iteration, and the objective at those parameters."""

    objective: float
    parameters: Any


# Each accepted step, its statistics, and whether the stopping rule should look at it.
type Path = Iterator[tuple[Step, Any, bool]]


def _evaluate(e_step: EStep, parameters: Any) -> tuple[Step, Any]:
    objective, statistics = e_step(parameters)
    if not math.isfinite(objective):
        raise CollapseError(f"the objective became {objective}")
    return Step(objective, parameters), statistics


def plain_path(e_step: EStep, m_step: MStep, parameters: Any) -> Path:
    """Alternate the two steps for ever."""
    while True:
        step, statistics = _evaluate(e_step, parameters)
        yield step, statistics, True
        parameters = m_step(statistics)


def accelerated_path(e_step: EStep, m_step: MStep, start: Any, coordinates: Coordinates) -> Path:
    """Alternate a SQUAREM cycle with a few Anderson steps, keeping no leap that lowers the objective.

    SQUAREM crosses a plateau along its one slowest direction; Anderson's method handles many at once.
    """
    walk = _Walk(e_step, m_step, coordinates)
    here = walk.visit(start)
    while True:
        yield here.step, here.statistics, True
        for _ in range(_ANDERSON_STEPS if walk.visits > _PATIENCE else 0):
            if (there := walk.anderson(here)) is None:
                break
            here = there
            yield here.step, here.statistics, False
        after = walk.follow(here)
        yield after.step, after.statistics, False
        here = walk.squarem(here, after) or walk.follow(after)


class _Point(NamedTuple):
    """A visited point, and the point to which one EM step moves it."""

    step: Step
    statistics: Any
    vector: Array
    successor: Any
    target: Array


class _Walk:
    """The memory of one accelerated run."""

    def __init__(self, e_step: EStep, m_step: MStep, coordinates: Coordinates) -> None:
        self.e_step, self.m_step = e_step, m_step
        self.to_vector, self.from_vector = coordinates
        self.recent: deque[tuple[Array, Array]] = deque(maxlen=_MEMORY)
        self.visits = 0
        # Leaps start short, so that a run stays in the basin where it began.
        self.longest, self.trust = 1.0, 1.0

    def visit(self, parameters: Any, vector: Array | None = None) -> _Point:
        step, statistics = _evaluate(self.e_step, parameters)
        successor = self.m_step(statistics)
        vector, target = self.to_vector(parameters) if vector is None else vector, self.to_vector(successor)
        self.visits += 1
        self.recent.append((vector, target))
        return _Point(step, statistics, vector, successor, target)

    def follow(self, point: _Point) -> _Point:
        return self.visit(point.successor, point.target)

    def leap(self, vector: Array, rival: _Point, *, settle: bool) -> _Point | None:
        """Return the point at `vector`, after one EM step if `settle`, unless it is lower than its rival."""
        try:
            point = self.visit(self.from_vector(vector))
            point = self.follow(point) if settle else point
        except CollapseError:
            return None
        return point if point.step.objective >= rival.step.objective else None

    def squarem(self, first: _Point, second: _Point) -> _Point | None:
        """Extrapolate two EM steps to where they would end if each were a fixed share of the last."""
        velocity = second.vector - first.vector
        bend = second.target - second.vector - velocity
        curvature = float(bend @ bend)
        length = min(math.sqrt(float(velocity @ velocity) / curvature), self.longest) if curvature else 1.0
        if length == self.longest:
            self.longest *= 4
        if length <= 1:
            return None
        point = self.leap(first.vector + 2 * length * velocity + length**2 * bend, second, settle=True)
        if point is None:
            self.longest = max(1.0, length / 4)
        return point

    def anderson(self, here: _Point) -> _Point | None:
        """Head for the fixed point of the linear map that best explains the recent EM steps."""
        vectors, targets = np.array(self.recent).transpose(1, 0, 2)
        move = here.target - here.vector
        changes = targets - vectors - move
        products = changes @ changes.T
        # A relative ridge, since recent steps are nearly parallel. An unchanged step gets no weight.
        squares = products.diagonal()
        np.fill_diagonal(products, np.where(squares > 0, squares * (1 + 1e-10), 1.0))
        offset = np.linalg.solve(products, changes @ move) @ (here.target - targets)
        # A fixed point that EM is leaving is a saddle, so the way up is directly away from it.
        reach = self.trust if offset @ move >= 0 else -self.trust
        point = self.leap(here.target + reach * offset, here, settle=False)
        self.trust = self.trust / 4 if point is None else min(1.0, 2 * self.trust)
        return point
