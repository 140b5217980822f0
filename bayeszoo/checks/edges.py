"""Looks just past the edges of a model's support, where no chain goes, for mass that a claim puts there."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from bayeszoo.analytic.core.types import Array, Values
from bayeszoo.checks.density import DensityResult, JointDensity
from bayeszoo.checks.subject import is_circular

MOST_ELEMENTS = 12
# An edge is sought this many spreads away, and is found to this fraction of a spread.
REACH, PRECISION = 64, 1e-7
# This far below the claim's log density in the bulk, a model's zero may be only an underflow.
NEGLIGIBLE = 20

type LogDensity = Callable[[Values], Array]


@dataclass(frozen=True)
class _Line:
    """The points that differ from `base` in one element of one unknown."""

    base: Values
    name: str
    index: tuple[int, ...]
    spread: float
    whole: bool

    def height(self, log_density: LogDensity, x: float) -> float:
        """Return the log density where the element is x. A formula may raise outside its domain."""
        moved = np.array(self.base[self.name])
        moved[0, *self.index] = x
        try:
            return float(log_density({**self.base, self.name: moved})[0])
        except (ArithmeticError, AssertionError, LookupError, ValueError):
            return np.nan

    def past_edge(self, joint: JointDensity, inside: float, outside: float) -> float | None:
        """Return the nearest value towards `outside` at which the model clearly has no density, if any."""
        if np.isfinite(self.height(joint, outside)):
            return None
        step = 1 if self.whole else PRECISION * self.spread + 1e-12 * abs(inside)
        while abs(outside - inside) > step:
            middle = (inside + outside) // 2 if self.whole else (inside + outside) / 2
            if middle in (inside, outside):
                break
            inside, outside = (
                (middle, outside) if np.isfinite(self.height(joint, middle)) else (inside, middle)
            )
        past = outside if self.whole else outside + np.copysign(step, outside - inside)
        return past if self.height(joint, past) == -np.inf else None


def edge_test(
    model: Any, joint: JointDensity, claim: LogDensity, points: Values, *, normalised: bool
) -> DensityResult | None:
    """Return a verdict if the claim carries on where the model's density drops to zero.

    A kernel such as -3 * rate is usually written with the prior's range understood. So beyond that range
    an unnormalised claim is doubted only if it could be a density there too, that is, if it dies away.
    """
    doubt = None
    with np.errstate(all="ignore"):
        for line, side in product(_lines(model, joint, points), (-1, 1)):
            start = float(line.base[line.name][0, *line.index])
            far = start + side * REACH * line.spread
            past = line.past_edge(joint, start, far)
            if (
                past is None
                or not (height := line.height(claim, past)) > line.height(claim, start) - NEGLIGIBLE
            ):
                continue
            label = f"{line.name}{list(line.index) or ''}"
            found = f"the claim has mass at {label} = {past:.6g}, just past where the model's ends"
            if normalised or np.isfinite(line.height(JointDensity(model, prior_only=True), past)):
                return DensityResult("fail", found, np.inf)
            if not line.whole and line.height(claim, far) < height - NEGLIGIBLE:
                advice = "if it is meant only within the prior's range, return -inf outside"
                doubt = DensityResult("inconclusive", f"{found} ({advice})", np.inf)
    return doubt


def _lines(model: Any, joint: JointDensity, points: Values) -> Iterator[_Line]:
    """Yield lines through the likeliest point, for elements that can move alone, unlike a simplex's."""
    heights = joint(points)
    best = int(np.where(np.isfinite(heights), heights, -np.inf).argmax())
    line = partial(_Line, {name: np.asarray(x)[best : best + 1] for name, x in points.items()})
    free = [
        rv
        for rv in model.free_RVs
        if getattr(rv.owner.op, "ndim_supp", None) == 0 and not is_circular(model, rv.name)
    ]
    for rv in free:
        values, whole = np.asarray(points[rv.name]), np.dtype(rv.dtype).kind != "f"
        for index in list(np.ndindex(values.shape[1:]))[: max(MOST_ELEMENTS // len(free), 1)]:
            spread = float(np.ptp(values[:, *index].astype(float)))
            if np.isfinite(spread) and values.dtype != bool:
                yield line(rv.name, index, max(spread, 1.0) if whole else spread, whole)
