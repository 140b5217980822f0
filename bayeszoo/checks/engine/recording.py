"""Runs a PyTensor graph on arrays of recorded numbers."""

import operator
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np
from pymc.logprob.utils import CheckParameterValue
from pytensor.compile.ops import TypeCastingOp
from pytensor.tensor.blockwise import Blockwise
from pytensor.tensor.elemwise import CAReduce, Elemwise

from bayeszoo.analytic.core.types import Array
from bayeszoo.checks.engine import linalg
from bayeszoo.checks.engine.graph import Node, perform
from bayeszoo.checks.engine.playback import Code
from bayeszoo.checks.engine.tape import Number, Recorder, Scalar, UnrecordableError

# Operations whose own code only moves the entries of its first so many inputs, whatever their type.
MOVERS = {
    **dict.fromkeys(["DimShuffle", "Subtensor", "AdvancedSubtensor", "ExtractDiag", "Reshape", "Shape"], 1),
    **dict.fromkeys(["Shape_i", "SpecifyShape", "Split", "Repeat", "JoinDims", "SplitDims"], 1),
    **dict.fromkeys(["IncSubtensor", "AdvancedIncSubtensor"], 2),
}


class Recording:
    """The rule, for `Graph`, that records each node on a tape. Truth values are recorded as 0 and 1."""

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._scalar_rules = _scalar_rules(recorder)

    def __call__(self, node: Node, inputs: list[Any]) -> Sequence[Any]:
        """Return the outputs of one node."""
        if not any(map(_is_recorded, inputs)):  # It depended on the shape of an unknown only.
            return perform(node, inputs)
        size = np.broadcast(*inputs).size if isinstance(node.op, Elemwise) else max(map(np.size, inputs))
        if size > self._recorder.longest:
            raise UnrecordableError("too long")
        name = type(node.op).__name__
        if name not in MOVERS:
            return [_objects(self._arithmetic(node, [_objects(value) for value in inputs], inputs))]
        moved, indices = inputs[: MOVERS[name]], inputs[MOVERS[name] :]
        if any(map(_is_recorded, indices)):
            raise UnrecordableError("an index depends on an unknown")
        moved = [*map(_objects, moved)]
        if name == "IncSubtensor":  # Put in one entry, an array of no dimensions would stay an array.
            moved[1] = moved[1][()]
        outputs = perform(node, [*moved, *indices])
        return outputs if name.startswith("Shape") else [_objects(output) for output in outputs]

    def _arithmetic(self, node: Node, arrays: list[Array], inputs: list[Any]) -> Any:
        op = node.op.core_op if isinstance(node.op, Blockwise) else node.op
        first = arrays[0]
        if isinstance(op, CheckParameterValue):
            valid = reduce(operator.mul, [condition.item() for condition in arrays[1:]])
            return _each(self._scalar_rules["Switch"], _objects(valid), first, _objects(-np.inf))
        if isinstance(op, Elemwise):
            if type(op.scalar_op).__name__ == "Cast" and node.inputs[0].dtype.startswith("float"):
                if node.outputs[0].dtype != "float64":
                    raise UnrecordableError("rounding")
            elif type(op.scalar_op).__name__ == "Second" and not _is_recorded(inputs[1]):
                return np.broadcast_arrays(*arrays)[1]
            return _each(self._scalar_rule(node), *arrays)
        if isinstance(op, CAReduce):
            return self._reduce(node, first)
        if isinstance(op, TypeCastingOp):
            return first
        match type(op).__name__:
            case "ScalarFromTensor" | "TensorFromScalar" | "TransformedValue":
                return first
            case "Alloc":
                return np.broadcast_to(first, [int(length) for length in inputs[1:]])
            case "MakeVector":
                return np.stack(arrays)
            case "Join":
                return np.concatenate(arrays, axis=op.axis)
            case "CumOp":
                return (np.cumsum if op.mode == "add" else np.cumprod)(first, axis=op.axis)
            case "Dot":
                return first @ arrays[1]
            case "Cholesky":
                return linalg.cholesky(first) if op.lower else linalg.cholesky(first.mT).mT
            case "SolveTriangular" if not op.unit_diagonal and op is not node.op:
                return perform(node, arrays)[0]
            case "MatrixInverse" if np.array_equal(first, first.mT):  # Any other would need pivoting.
                return linalg.inverse(first)
        raise UnrecordableError(str(op))

    def _reduce(self, node: Node, array: Array) -> Any:
        op = node.op
        axes = tuple(range(array.ndim)) if op.axis is None else op.axis
        rule = np.frompyfunc(self._scalar_rule(node), 2, 1)
        for axis in sorted(axes, reverse=True):
            empty = {} if array.shape[axis] else {"initial": np.float64(op.scalar_op.identity)}
            array = _objects(rule.reduce(array, axis=axis, **empty))
        return array

    def _scalar_rule(self, node: Node) -> Callable[..., Scalar]:
        name = type(node.op.scalar_op).__name__
        truths = [variable.dtype == "bool" for variable in (*node.inputs, node.outputs[0])]
        # These rules take truth values for 0 and 1, so they are neither bitwise nor a test against zero.
        logical = name in ("AND", "OR", "Invert") or (name == "Cast" and truths[-1])
        if name == "Add" and truths[-1]:
            return lambda *terms: reduce(self._scalar_rules["OR"], terms)
        if (logical and not all(truths)) or name not in self._scalar_rules:
            raise UnrecordableError(name)
        return self._scalar_rules[name]


def _scalar_rules(recorder: Recorder) -> dict[str, Callable[..., Scalar]]:
    """Return how to record each of PyTensor's scalar operations, by the name of its class."""
    call = {code: partial(recorder.write, code) for code in Code}
    less, at_most, equal = call[Code.LT], call[Code.LE], call[Code.EQ]
    exp, log, log1p, size = call[Code.EXP], call[Code.LOG], call[Code.LOG1P], call[Code.ABS]

    def when(condition: Scalar, x: Scalar) -> Scalar:
        return x if x == 0 else call[Code.WHEN](x, condition)

    def switch(condition: Scalar, x: Scalar, y: Scalar) -> Scalar:
        if not isinstance(condition, Number):
            return x if condition else y
        return when(condition, x) + when(equal(condition, 0.0), y)

    def maximum(x: Scalar, y: Scalar) -> Scalar:
        return switch(less(x, y), y, x)

    def minimum(x: Scalar, y: Scalar) -> Scalar:
        return switch(less(y, x), y, x)

    def softplus(x: Scalar) -> Scalar:
        return switch(less(0.0, x), x + log1p(exp(0.0 - x)), log1p(exp(x)))

    def erfcx(x: Scalar) -> Scalar:
        # Past 25 the product would soon overflow, and the asymptotic series is exact to rounding.
        r = 0.5 / (x * x)
        series = 1 - r * (1 - 3 * r * (1 - 5 * r * (1 - 7 * r * (1 - 9 * r))))
        return switch(less(x, 25.0), exp(x * x) * call[Code.ERFC](x), series / (x * np.sqrt(np.pi)))

    direct = ("Abs", "Sqrt", "Exp", "Expm1", "Log", "Log1p", "Sin", "Cos", "Erf", "Erfc")
    return {
        "Add": lambda *terms: reduce(operator.add, terms),
        "Mul": lambda *terms: reduce(operator.mul, terms),
        "Sub": operator.sub,
        "TrueDiv": operator.truediv,
        "Pow": operator.pow,
        "Neg": lambda x: 0.0 - x,
        "Reciprocal": lambda x: 1.0 / x,
        "Sqr": lambda x: x * x,
        "Identity": lambda x: x,
        "Cast": lambda x: x,
        "Second": lambda _, y: y,
        "LT": less,
        "LE": at_most,
        "GT": lambda x, y: less(y, x),
        "GE": lambda x, y: at_most(y, x),
        "EQ": equal,
        "NEQ": lambda x, y: 1.0 - equal(x, y),
        "IsNan": lambda x: 1.0 - equal(x, x),
        "IsInf": lambda x: equal(size(x), np.inf),
        "AND": operator.mul,
        "OR": lambda x, y: 1.0 - (1.0 - x) * (1.0 - y) if x != 0 and y != 0 else x + y,
        "Invert": lambda x: 1.0 - x,
        "Switch": switch,
        "Maximum": maximum,
        "Minimum": minimum,
        "Clip": lambda x, low, high: minimum(maximum(x, low), high),
        "Sign": lambda x: less(0.0, x) - less(x, 0.0),
        "Sigmoid": lambda x: exp(0.0 - softplus(0.0 - x)),
        "Softplus": softplus,
        "Log1mexp": lambda x: switch(
            less(x, -np.log(2)), log1p(0.0 - exp(x)), log(0.0 - call[Code.EXPM1](x))
        ),
        "Tanh": lambda x: 2 * exp(0.0 - softplus(-2 * x)) - 1,
        "I0": lambda x: call[Code.I0E](x) * exp(size(x)),
        "Erfcx": erfcx,
        "I0e": call[Code.I0E],
        "GammaLn": call[Code.GAMMALN],
        "ArcTan2": call[Code.ARCTAN2],
        **{name: call[Code[name.upper()]] for name in direct},
    }


def _is_recorded(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.dtype == object


def _objects(value: Any) -> Array:
    """Return an array of objects. Constants become NumPy floats, which divide by zero without raising."""
    array = np.asarray(value)
    if array.dtype == object:
        return array
    return np.fromiter(array.astype(float).flat, dtype=object, count=array.size).reshape(array.shape)


def _each(rule: Callable[..., Scalar], *arrays: Array) -> Any:
    return np.frompyfunc(rule, len(arrays), 1)(*arrays)
