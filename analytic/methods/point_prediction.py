"""The best single prediction under the Minkowski loss |prediction - t|^q."""

import heapq
from typing import Any

import numpy as np
from scipy.optimize import brentq, minimize_scalar

from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.parameters import positive, real
from bayeszoo.analytic.core.types import Array, Law
from bayeszoo.analytic.latent.options import row_weights
from bayeszoo.analytic.methods.arguments import numbers, option
from bayeszoo.analytic.methods.expectation import (
    as_frozen,
    expectation,
    is_discrete,
    is_law,
    outcomes,
    require_scalar,
)

_POWERS = {"squared": 2.0, "absolute": 1.0}


def point_prediction(target: Any, loss: str | float = "squared", *, weights: Any = None) -> float:
    """Return the y that minimises E|y - t|^q, where t follows a scalar distribution or is one of some draws.

    `loss` is "squared" (q = 2, the mean), "absolute" (q = 1, the median) or any q > 0. As q falls
    towards 0 the answer moves to the mode. Draws may have `weights`.

    >>> import bayeszoo as bz
    >>> [round(bz.decisions.point_prediction([1, 2, 9], loss), 3) for loss in ("squared", "absolute", 4)]
    [4.0, 2.0, 4.777]
    """
    q, target = _power(loss), as_frozen(target)
    if not _is_distribution(target, weights):
        return _best_for_atoms(*_draws(target, weights), q)
    if q == 2:
        if not np.isfinite(mean := float(target.mean())):
            raise InputError("target has no finite mean, so no prediction has a finite squared loss")
        return mean
    if q == 1:
        return float(target.ppf(0.5))
    if not is_discrete(target):
        return _best_for_density(target, q)
    t = outcomes(target)
    best = _best_for_atoms(t, target.pmf(t), q)
    minkowski_risk(target, best, q)  # refuses a risk that only the cut-off tail kept finite
    return best


def minkowski_risk(
    target: Any, prediction: float, loss: str | float = "squared", *, weights: Any = None
) -> float:
    """Return E|prediction - t|^q, the quantity that `point_prediction` minimises.

    >>> import bayeszoo as bz
    >>> bz.decisions.minkowski_risk([1, 3], 2.5, "absolute")
    1.0
    """
    q, y, target = _power(loss), real("prediction", prediction), as_frozen(target)
    if _is_distribution(target, weights):
        return expectation(target, lambda t: np.abs(y - t) ** q, [y])
    t, mass = _draws(target, weights)
    return float(mass @ np.abs(y - t) ** q)


def _power(loss: str | float) -> float:
    return _POWERS[option("loss", loss, _POWERS)] if isinstance(loss, str) else positive("loss", loss)


def _is_distribution(target: Any, weights: Any) -> bool:
    if is_law(target):
        require_scalar("target", target)
        if weights is not None:
            raise InputError("weights go with draws, not with a distribution")
    return is_law(target)


def _draws(target: Any, weights: Any) -> tuple[Array, Array]:
    """Return the draws and their probabilities."""
    t = numbers("target", target)
    if t.ndim != 1:
        raise InputError(f"target has shape {t.shape}; expected one value for each draw")
    mass = row_weights(weights, len(t), "weights")
    return t, mass / mass.sum()


def _slope(gap: Array, q: float) -> Array:
    return np.asarray(np.sign(gap) * np.abs(gap) ** (q - 1))


def _best_for_atoms(t: Array, mass: Array, q: float) -> float:
    t, mass = t[mass > 0], mass[mass > 0]
    low, width = t.min(), np.ptp(t)
    if q == 2 or width == 0:
        return float(t[0] + mass @ (t - t[0]))
    if q > 1:
        u = (t - low) / width

        def slope(y: float) -> float:
            # Measured against the farthest draw, so that no power overflows or vanishes.
            return float(mass @ _slope((y - u) / max(y, 1 - y), q))

        return float(low + width * brentq(slope, 0, 1, xtol=1e-300, rtol=1e-14, maxiter=2000))
    order = np.argsort(t)
    t, mass = t[order], mass[order]
    if q == 1:
        # Where exactly half lies on each side, every point of the gap is best: take its middle.
        first, last = np.searchsorted(np.cumsum(mass), [0.5 - 1e-10, 0.5 + 1e-10])
        return float((t[first] + t[last]) / 2)
    return _best_atom(t, mass, q)


def _best_atom(t: Array, mass: Array, q: float) -> float:
    """For q < 1 the risk is concave between neighbours, so an atom is best. Branch and bound finds it."""

    def bound(first: int, last: int) -> tuple[float, int, int]:
        # The risk due to atoms outside the span is concave on it, so it is least at one of its ends.
        risks = (
            mass[:first] @ (y - t[:first]) ** q + mass[last + 1 :] @ (t[last + 1 :] - y) ** q
            for y in {t[first], t[last]}
        )
        return float(min(risks)), first, last

    spans = [bound(0, len(t) - 1)]
    while True:
        _, first, last = heapq.heappop(spans)
        if t[first] == t[last]:
            return float(t[first])
        middle = (first + last) // 2
        heapq.heappush(spans, bound(first, middle))
        heapq.heappush(spans, bound(middle + 1, last))


def _best_for_density(law: Law, q: float) -> float:
    median = float(law.ppf(0.5))
    # y = median + spread * u keeps the search free of units.
    spread = float(law.ppf(0.75) - law.ppf(0.25))

    def risk(u: float) -> float:
        return expectation(law, lambda t: np.abs(u - (t - median) / spread) ** q, [median + spread * u])

    if q > 1:
        best = minimize_scalar(risk, bracket=(-0.5, 0.5), tol=1e-8)
    else:
        # There may be several minima: draws at even quantiles show which is the deepest.
        grid = (law.ppf((np.arange(2000) + 0.5) / 2000) - median) / spread
        at = int(np.searchsorted(grid, _best_atom(grid, np.ones(2000), q)))
        low = grid[at - 40] if at >= 40 else (law.ppf(1e-12) - median) / spread
        high = grid[at + 40] if at + 40 < 2000 else (law.isf(1e-12) - median) / spread
        best = minimize_scalar(risk, bounds=(low, high), method="bounded", options={"xatol": 1e-8})
    return float(median + spread * best.x)
