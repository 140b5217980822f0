"""A tape of scalar arithmetic, and the numbers that write on it.

Compiling a PyMC model takes seconds, or a minute with matrices, and sampling a small one a few
milliseconds. So a small model is run once on `Number`s, and the arithmetic they record is played back.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from bayeszoo.analytic.core.types import Array
from bayeszoo.checks.engine import playback
from bayeszoo.checks.engine.playback import Code

# A `Number`, or a constant.
type Scalar = Any
type Gradient = Callable[[Array], tuple[float, Array]]


class UnrecordableError(Exception):
    """The graph is too long for a tape, or holds an operation that has no instruction."""


class Recorder:
    """Collects instructions, each distinct one once. The first places hold the inputs."""

    def __init__(self, inputs: int, longest: int) -> None:
        self.longest = longest
        self.inputs = np.array([Number(self, place) for place in range(inputs)], dtype=object)
        self.values: list[float] = [0.0] * inputs
        self.results: dict[tuple[int, int, int], Number] = {}
        self._constants: dict[float, int] = {}

    def place(self, x: Scalar) -> int:
        """Return where the value of x is kept."""
        if isinstance(x, Number):
            return x.place
        if x not in self._constants:
            self._constants[x] = len(self.values)
            self.values.append(float(x))
        return self._constants[x]

    def write(self, code: Code, x: Scalar, y: Scalar = 0.0) -> "Number":
        """Return the result of an instruction."""
        key = (code, self.place(x), self.place(y))
        if code in (Code.ADD, Code.MUL) and key[1] > key[2]:
            key = (code, key[2], key[1])
        if key not in self.results:
            if len(self.results) >= self.longest:
                raise UnrecordableError("too long")
            self.results[key] = Number(self, len(self.values))
            self.values.append(0.0)
        return self.results[key]


class Number:
    """A number that is not known yet. Arithmetic on it is recorded, except with 0 or 1 where that is idle."""

    __slots__ = ("place", "recorder")

    def __init__(self, recorder: Recorder, place: int) -> None:
        self.recorder, self.place = recorder, place

    def __add__(self, other: Scalar) -> Scalar:
        return self if other == 0 else self.recorder.write(Code.ADD, self, other)

    def __sub__(self, other: Scalar) -> Scalar:
        return self if other == 0 else self.recorder.write(Code.SUB, self, other)

    def __rsub__(self, other: Scalar) -> Scalar:
        return self.recorder.write(Code.SUB, other, self)

    def __mul__(self, other: Scalar) -> Scalar:
        if other == 0:
            return other
        return self if other == 1 else self.recorder.write(Code.MUL, self, other)

    def __truediv__(self, other: Scalar) -> Scalar:
        return self if other == 1 else self.recorder.write(Code.DIV, self, other)

    def __rtruediv__(self, other: Scalar) -> Scalar:
        return other if other == 0 else self.recorder.write(Code.DIV, other, self)

    def __pow__(self, other: Scalar) -> Scalar:
        if other == 2:
            return self * self
        if other in (0.5, -0.5):
            root = self.recorder.write(Code.SQRT, self)
            return root if other > 0 else 1.0 / root
        return self.recorder.write(Code.POW, self, other)

    def __rpow__(self, other: Scalar) -> Scalar:
        return self.recorder.write(Code.POW, other, self)

    __radd__ = __add__
    __rmul__ = __mul__


class Tape:
    """The instructions that `outputs` need, ready to be played."""

    def __init__(self, recorder: Recorder, outputs: list[Scalar]) -> None:
        self._outputs = np.array([recorder.place(output) for output in outputs], dtype=np.int64)
        needed, kept = set(self._outputs.tolist()), []
        for (code, x, y), result in reversed(recorder.results.items()):
            if result.place in needed:
                needed.update((x, y))
                kept.append((code, result.place, x, y))
        self._instructions = np.array(kept[::-1], dtype=np.uint32).reshape(-1, 4)
        self._scratch = np.array(recorder.values), np.empty((len(kept), 2))

    def values(self, points: Array) -> Array:
        """Return the outputs at each row of `points`."""
        points = np.ascontiguousarray(points, dtype=float)
        values: Array = playback.values_at(self._instructions, self._outputs, *self._scratch, points)
        return values

    def gradient(self, centre: Array, basis: Array | None) -> Gradient:
        """Return z ↦ (the first output at centre + basis @ z, its gradient in z); None is the identity."""
        basis = np.empty((0, 0)) if basis is None else np.ascontiguousarray(basis)
        arguments = (self._instructions, int(self._outputs[0]), *self._scratch, centre, basis)
        return partial(playback.value_and_gradient, *arguments)
