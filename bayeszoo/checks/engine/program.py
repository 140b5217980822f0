"""A fast function of a model's free variables: from a tape if it fits on one, else compiled by PyTensor."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.pytensorf import rewrite_pregrad
from pytensor.graph.replace import graph_replace

from bayeszoo.analytic.core.types import Array
from bayeszoo.checks.engine.graph import Graph, Variable
from bayeszoo.checks.engine.recording import Recording
from bayeszoo.checks.engine.tape import Gradient, Recorder, Tape, UnrecordableError

type Shape = tuple[int, ...]

# Past this many instructions, playing back costs more than the compiler saves. Matrices compile far slower.
LONGEST = 12_000


def split(flat: Any, shapes: Sequence[Shape]) -> list[Any]:
    """Cut the last axis into pieces of these shapes."""
    ends = np.cumsum([0, *map(math.prod, shapes)])
    batch = tuple(flat.shape)[:-1]
    return [flat[..., ends[i] : ends[i + 1]].reshape(batch + shape) for i, shape in enumerate(shapes)]


def program(
    inputs: Sequence[Variable], at: Sequence[Array], outputs: Sequence[Variable]
) -> tuple["Tape | Compiled", list[Shape]]:
    """Return the flattened outputs as a function of the flattened inputs, and the shape of each output.

    `at` is any valid value for each input.
    """
    graph, shapes = Graph(inputs, outputs), [np.shape(value) for value in at]
    expected = graph(*at)
    output_shapes = [np.shape(value) for value in expected]
    recorder = Recorder(sum(map(math.prod, shapes)), LONGEST * (5 if graph.has_matrix_algebra else 1))
    try:
        recorded = graph(*split(recorder.inputs, shapes), rule=Recording(recorder))
    except UnrecordableError:
        return Compiled(inputs, shapes, outputs), output_shapes
    return Tape(recorder, [entry for array in recorded for entry in np.ravel(array)]), output_shapes


class Compiled:
    """What `Tape` offers, through PyTensor's compiler."""

    def __init__(self, inputs: Sequence[Variable], shapes: Sequence[Shape], outputs: Sequence[Variable]):
        self._point = pt.vector("point", shape=(sum(map(math.prod, shapes)),))
        pieces = zip(inputs, split(self._point, shapes), strict=True)
        replacements = {
            variable: variable.type.filter_variable(piece.astype(variable.dtype))
            for variable, piece in pieces
        }
        self._outputs = graph_replace(list(outputs), replacements, strict=False)

    def values(self, points: Array) -> Array:
        """Return the outputs at each row of `points`."""
        function = self._compile([pt.concatenate([output.ravel() for output in self._outputs])])
        return np.array([function(point)[0] for point in points])

    def gradient(self, centre: Array, basis: Array | None) -> Gradient:
        """Return z ↦ (the first output at centre + basis @ z, its gradient in z); None is the identity."""
        function = self._value_and_gradient

        def evaluate(z: Array) -> tuple[float, Array]:
            try:
                value, gradient = function(centre + (z if basis is None else basis @ z))
            except np.linalg.LinAlgError:  # nutpie would abort; this makes the step a divergence.
                return -np.inf, np.zeros_like(z)
            return float(value), gradient if basis is None else gradient @ basis

        return evaluate

    @cached_property
    def _value_and_gradient(self) -> Any:
        value = rewrite_pregrad(self._outputs[0])
        return self._compile([value, pt.grad(value, self._point)])

    def _compile(self, outputs: list[Variable]) -> Any:
        return pm.compile([self._point], outputs, trust_input=True, on_unused_input="ignore")
