"""Runs a PyTensor graph node by node, through each operation's own NumPy implementation."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from pymc.logprob.utils import CheckParameterValue
from pytensor.compile.builders import OpFromGraph
from pytensor.compile.sharedvalue import SharedVariable
from pytensor.graph.fg import FunctionGraph
from pytensor.graph.rewriting.utils import rewrite_graph
from pytensor.graph.traversal import toposort
from pytensor.tensor.blockwise import Blockwise
from pytensor.tensor.elemwise import Elemwise
from pytensor.tensor.linalg.solvers.triangular import SolveTriangular

from bayeszoo.analytic.core.types import Array
from bayeszoo.checks.engine import linalg

type Node = Any
type Variable = Any
type Rule = Callable[[Node, list[Any]], Sequence[Any]]


class Step(NamedTuple):
    """A node, with the places in a list of values that it reads and writes."""

    node: Node
    reads: list[int]
    writes: list[int]


def perform(node: Node, inputs: list[Any]) -> Sequence[Any]:
    """Return the outputs of one node."""
    op = node.op
    if isinstance(op, CheckParameterValue):  # As in a compiled model, invalid parameters mean zero density.
        return [inputs[0] if all(inputs[1:]) else np.full(np.shape(inputs[0]), -np.inf)]
    if isinstance(op, Blockwise):
        core = op.core_op
        if isinstance(core, SolveTriangular) and not core.unit_diagonal:  # SciPy would loop over the rows.
            matrix, right = inputs
            if core.b_ndim == 1:
                return [linalg.solve_triangular(matrix, right[..., None], lower=core.lower)[..., 0]]
            return [linalg.solve_triangular(matrix, right, lower=core.lower)]
        if not hasattr(node.tag, "gufunc"):
            op.prepare_node(node, None, None, impl="py")
    elif isinstance(op, Elemwise) and not hasattr(node.tag, "fake_node") and not _is_real(inputs[0]):
        op.prepare_node(node, None, None, impl="py")  # Without this, the reciprocal of the integer 2 is 0.
    storage: list[list[Any]] = [[None] for _ in node.outputs]
    op.perform(node, inputs, storage)
    return [cell[0] for cell in storage]


class Graph:
    """The steps from `inputs` to `outputs`. What depends on no input is worked out once."""

    def __init__(self, inputs: Sequence[Variable], outputs: Sequence[Variable]) -> None:
        if any(type(node.op).__module__.startswith("pytensor.xtensor") for node in toposort(outputs)):
            # Operations on named dimensions, from `pymc.dims`, have no code until they are made positional.
            copy = FunctionGraph(outputs=outputs, clone=True, copy_inputs=False, copy_orphans=False)
            outputs = rewrite_graph(copy, include=("lower_xtensor",)).outputs
        self._values: list[Any] = [None] * len(inputs)
        self._steps: list[Step] = []
        self._outputs = self._lay_out({variable: i for i, variable in enumerate(inputs)}, outputs)
        varying = set(range(len(inputs)))
        self._varying_steps: list[Step] = []
        fixed_steps = []
        for step in self._steps:
            if varying.isdisjoint(step.reads):
                fixed_steps.append(step)
            else:
                varying.update(step.writes)
                self._varying_steps.append(step)
        _run(fixed_steps, self._values, perform)

    @property
    def has_matrix_algebra(self) -> bool:
        """Whether a matrix that depends on an input is factorised or solved with."""
        ops = (getattr(node.op, "core_op", node.op) for node, _, _ in self._varying_steps)
        return any(type(op).__module__.startswith("pytensor.tensor.linalg") for op in ops)

    def __call__(self, *inputs: Any, rule: Rule = perform) -> list[Any]:
        """Return the outputs, working out each node by `rule`."""
        values = self._all_values(inputs, rule)
        return [values[place] for place in self._outputs]

    def rounding_errors(self, *inputs: Any, rng: np.random.Generator, repeats: int) -> tuple[Any, Array]:
        """Return the first output, and how far it moves when each number on the way is rounded at random."""
        exact = self._all_values(inputs, perform)
        errors = []
        for _ in range(repeats):
            values = [jostled(value, rng) for value in exact]
            with np.errstate(all="ignore"):
                for node, reads, writes in self._steps:
                    # Comparisons and indices keep their values, so that both runs take the same branches.
                    if _is_real(exact[writes[0]]):
                        for place, value in zip(
                            writes, perform(node, [values[i] for i in reads]), strict=True
                        ):
                            values[place] = jostled(value, rng)
                errors.append(values[self._outputs[0]] - exact[self._outputs[0]])
        return exact[self._outputs[0]], np.array(errors)

    def _all_values(self, inputs: Sequence[Any], rule: Rule) -> list[Any]:
        values = [*inputs, *self._values[len(inputs) :]]
        _run(self._varying_steps, values, rule)
        return values

    def _lay_out(self, places: dict[Variable, int], outputs: Sequence[Variable]) -> list[int]:
        def place(variable: Variable) -> int:
            if variable not in places:
                places[variable] = len(self._values)
                shared = isinstance(variable, SharedVariable)
                self._values.append(variable.get_value() if shared else getattr(variable, "data", None))
            return places[variable]

        for node in toposort(outputs, blockers=list(places)):
            reads = [place(variable) for variable in node.inputs]
            if isinstance(node.op, OpFromGraph):  # Left whole, it would compile itself.
                inner = self._lay_out(
                    dict(zip(node.op.inner_inputs, reads, strict=True)), node.op.inner_outputs
                )
                places.update(zip(node.outputs, inner, strict=True))
            else:
                self._steps.append(Step(node, reads, [place(variable) for variable in node.outputs]))
        return [place(variable) for variable in outputs]


def jostled(value: Any, rng: np.random.Generator) -> Any:
    """Return real numbers moved by about one rounding error each, and anything else unchanged."""
    if not _is_real(value):
        return value
    eps = np.finfo(value.dtype).eps
    # Whole numbers are exact, and some must stay so: a negative number has no power 2 + eps.
    whole = (value == np.round(value)) & (np.abs(value) < 1 / eps)
    return np.asarray(value * np.where(whole, 1, 1 + rng.normal(0, eps, value.shape)), value.dtype)


def _is_real(value: Any) -> bool:
    return isinstance(value, np.ndarray | np.generic) and value.dtype.kind == "f"


def _run(steps: list[Step], values: list[Any], rule: Rule) -> None:
    with np.errstate(all="ignore"):
        for node, reads, writes in steps:
            for place, value in zip(writes, rule(node, [values[i] for i in reads]), strict=True):
                values[place] = value
