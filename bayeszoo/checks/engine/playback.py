"""Plays a tape of scalar arithmetic forwards for values and backwards for the gradient.

These few kernels serve every model, so they are compiled once for each installation.
"""

import math
from enum import IntEnum, auto
from typing import Any

import numpy as np
from numba import carray, cfunc, njit, types

from bayeszoo.analytic.core.types import Array


class Code(IntEnum):
    """What an instruction does with its operands, x and y."""

    ADD = auto()
    SUB = auto()
    MUL = auto()
    DIV = auto()
    WHEN = auto()  # x where y is true, else 0
    LT = auto()
    LE = auto()
    EQ = auto()
    ABS = auto()
    SQRT = auto()
    POW = auto()
    EXP = auto()
    EXPM1 = auto()
    LOG = auto()
    LOG1P = auto()
    SIN = auto()
    COS = auto()
    ARCTAN2 = auto()
    ERF = auto()
    ERFC = auto()
    GAMMALN = auto()
    I0E = auto()


@njit(cache=True, error_model="numpy")  # type: ignore[untyped-decorator]
def digamma(x: float) -> float:
    """Return the slope of log gamma at x > 0, by recurrence up to 10 and then Stirling's series."""
    if not x > 0:
        return math.nan
    shift = 0.0
    while x < 10:
        shift -= 1 / x
        x += 1
    r = 1 / (x * x)
    return (
        shift + math.log(x) - 0.5 / x - r * (1 / 12 - r * (1 / 120 - r * (1 / 252 - r * (1 / 240 - r / 132))))
    )


@njit(cache=True, error_model="numpy")  # type: ignore[untyped-decorator]
def scaled_bessel(order: int, x: float) -> float:
    """Return exp(-x) I(x) of order 0 or 1 at x ≥ 0, by the power series or, from 20, the asymptotic one."""
    if x < 20:
        term = total = math.exp(-x) * (x / 2 if order else 1.0)
        for k in range(1, 40):
            term *= x * x / (4 * k * (k + order))
            total += term
    else:
        term = total = 1 / math.sqrt(2 * math.pi * x)
        for k in range(1, 30):
            term *= ((2 * k - 1) ** 2 - 4 * order) / (8 * k * x)
            total += term
    return total


@njit(cache=True, error_model="numpy")  # type: ignore[untyped-decorator]
def forward(instructions: Array, values: Array, slopes: Array) -> None:
    """Fill in each instruction's value, and its slopes in its two operands."""
    for i in range(len(instructions)):
        code, x, y = instructions[i, 0], values[instructions[i, 2]], values[instructions[i, 3]]
        dx = dy = 0.0
        if code == Code.ADD.value:
            z, dx, dy = x + y, 1.0, 1.0
        elif code == Code.SUB.value:
            z, dx, dy = x - y, 1.0, -1.0
        elif code == Code.MUL.value:
            z, dx, dy = x * y, y, x
        elif code == Code.DIV.value:
            z, dx = x / y, 1 / y
            dy = -z * dx
        elif code == Code.WHEN.value:
            z, dx = (x, 1.0) if y != 0 else (0.0, 0.0)
        elif code == Code.LT.value:
            z = 1.0 if x < y else 0.0
        elif code == Code.LE.value:
            z = 1.0 if x <= y else 0.0
        elif code == Code.EQ.value:
            z = 1.0 if x == y else 0.0
        elif code == Code.ABS.value:
            z, dx = abs(x), math.copysign(1.0, x)
        elif code == Code.SQRT.value:
            z = math.sqrt(x)
            dx = 0.5 / z
        elif code == Code.POW.value:
            z = x**y
            dx, dy = y * x ** (y - 1), z * math.log(x) if x > 0 else 0.0
        elif code == Code.EXP.value:
            z = dx = math.exp(x)
        elif code == Code.EXPM1.value:
            z, dx = math.expm1(x), math.exp(x)
        elif code == Code.LOG.value:
            z, dx = math.log(x), 1 / x
        elif code == Code.LOG1P.value:
            z, dx = math.log1p(x), 1 / (1 + x)
        elif code == Code.SIN.value:
            z, dx = math.sin(x), math.cos(x)
        elif code == Code.COS.value:
            z, dx = math.cos(x), -math.sin(x)
        elif code == Code.ARCTAN2.value:
            z, dx, dy = math.atan2(x, y), y / (x * x + y * y), -x / (x * x + y * y)
        elif code == Code.ERF.value:
            z, dx = math.erf(x), 2 / math.sqrt(math.pi) * math.exp(-x * x)
        elif code == Code.ERFC.value:
            z, dx = math.erfc(x), -2 / math.sqrt(math.pi) * math.exp(-x * x)
        elif code == Code.GAMMALN.value:
            z, dx = math.lgamma(x), digamma(x)
        else:
            z = scaled_bessel(0, abs(x))
            dx = math.copysign(1.0, x) * (scaled_bessel(1, abs(x)) - z)
        values[instructions[i, 1]] = z
        slopes[i, 0], slopes[i, 1] = dx, dy


@njit(cache=True, error_model="numpy")  # type: ignore[untyped-decorator]
def value_and_gradient(
    instructions: Array, output: int, values: Array, slopes: Array, centre: Array, basis: Array, z: Array
) -> tuple[float, Array]:
    """Return one output at the inputs centre + basis @ z, and its gradient in z. An empty basis is I."""
    size = len(z)
    for i in range(size):
        offset = 0.0 if len(basis) else z[i]
        for j in range(len(basis)):
            offset += basis[i, j] * z[j]
        values[i] = centre[i] + offset
    forward(instructions, values, slopes)
    adjoints = np.zeros(len(values))
    adjoints[output] = 1.0
    for i in range(len(instructions) - 1, -1, -1):
        adjoint = adjoints[instructions[i, 1]]
        if adjoint != 0:  # A branch that was not taken may have infinite slopes.
            adjoints[instructions[i, 2]] += adjoint * slopes[i, 0]
            adjoints[instructions[i, 3]] += adjoint * slopes[i, 1]
    gradient = np.zeros(size)
    for j in range(size):
        total = 0.0 if len(basis) else adjoints[j]
        for i in range(len(basis)):
            total += basis[i, j] * adjoints[i]
        gradient[j] = total
    return values[output], gradient


@njit(cache=True)  # type: ignore[untyped-decorator]
def values_at(instructions: Array, outputs: Array, values: Array, slopes: Array, points: Array) -> Array:
    """Return the outputs at each row of `points`."""
    results = np.zeros((len(points), len(outputs)))
    for row in range(len(points)):
        for i in range(points.shape[1]):
            values[i] = points[row, i]
        forward(instructions, values, slopes)
        for i in range(len(outputs)):
            results[row, i] = values[outputs[i]]
    return results


def packed(
    instructions: Array, output: int, values: Array, slopes: Array, centre: Array, basis: Array
) -> Array:
    """Return the first arguments of `value_and_gradient` in one block of memory, for `c_log_density`."""
    header = np.array([len(instructions), len(values), len(basis), output], dtype=np.int64)
    parts = (header, instructions, values, slopes, centre, basis)
    return np.concatenate([part.ravel().view(np.float64) for part in parts])


_REALS = types.CPointer(types.float64)
_LOG_DENSITY = types.int64(types.uint64, _REALS, _REALS, _REALS, types.voidptr)
_KEEP_DRAW = types.int64(types.uint64, types.uint64, _REALS, _REALS, types.voidptr)


@cfunc(_LOG_DENSITY, cache=True, error_model="numpy")  # type: ignore[untyped-decorator]
def c_log_density(size: Any, z: Any, gradient: Any, value: Any, block: Any) -> int:
    """Offer `value_and_gradient` to nutpie as a C function, which it calls ten times faster than Python."""
    header, n = carray(block, 4, np.int64), np.int64(size)
    length, places, side = header[0], header[1], header[2]
    values = 4 + 2 * length
    slopes = values + places
    centre = slopes + 2 * length
    words = carray(block, centre + n + side * side, np.float64)
    value[0], slope = value_and_gradient(
        carray(block, (2 + length, 4), np.uint32)[2:],
        header[3],
        words[values:slopes],
        words[slopes:centre].reshape(length, 2),
        words[centre : centre + n],
        words[centre + n :].reshape(side, side),
        carray(z, n),
    )
    finite = math.isfinite(value[0])
    for i in range(n):
        gradient[i] = slope[i]
        finite &= math.isfinite(slope[i])
    return 0 if finite else 4  # nutpie takes a positive code for a divergence.


@cfunc(_KEEP_DRAW, cache=True)  # type: ignore[untyped-decorator]
def c_keep_draw(size: Any, kept_size: Any, z: Any, kept: Any, block: Any) -> int:
    """Tell nutpie to store each draw as it is."""
    for i in range(size):
        kept[i] = z[i]
    return 0
