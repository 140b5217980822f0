"""Finds where a density has its mass and on what scale, so that sampling does not depend on units."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bayeszoo.analytic.core.types import Array
from bayeszoo.checks.engine.tape import Gradient

type Density = Callable[[Array, Array | None], Gradient]

MOST_STEPS = 200


class Frame(NamedTuple):
    """Coordinates z in which the density near `centre + basis @ z` is about a standard normal."""

    centre: Array
    basis: Array
    # Laplace's approximation to the mass around this mode, up to a constant.
    log_mass: float


def climb(density: Density, start: Array) -> Frame | None:
    """Return the frame at a mode, by Newton's method, or None if none is found.

    Each step measures the curvature in the frame of the step before, so scales that differ by many orders
    of magnitude are found a few orders at a time and never meet in one matrix.
    """
    centre, basis, origin = start, np.eye(len(start)), np.zeros(len(start))
    with np.errstate(all="ignore"):
        for _ in range(MOST_STEPS):
            local = density(centre, basis)
            value, slope = local(origin)
            curvature = _curvature(local, slope)
            spread = np.sqrt(np.abs(np.diag(curvature)))
            spread = np.where(spread > 0, spread, 1e-2)
            balanced = curvature / np.outer(spread, spread)
            if not np.isfinite(balanced).all() or not np.isfinite(value):
                return None
            strengths, axes = np.linalg.eigh(balanced)
            # Taking magnitudes makes the step go uphill where the density is not concave.
            change = axes / np.sqrt(np.maximum(np.abs(strengths), 1e-8)) / spread[:, None]
            step = slope @ change
            basis = basis @ change
            if step @ step < 1e-2 and np.abs(curvature - np.eye(len(start))).max() < 0.5:
                return Frame(centre, basis, value + np.linalg.slogdet(basis)[1])
            centre = centre + basis @ _line_search(density(centre, basis), value, step)
    return None


def least_log_mass(density: Density, centre: Array, width: float = 0.5) -> float:
    """Estimate the variational lower bound on the mass near `centre`, in the units of `Frame.log_mass`."""
    size, local = len(centre), density(centre, None)
    offsets = width * np.sqrt(size) * np.concatenate([np.eye(size), -np.eye(size)])
    with np.errstate(all="ignore"):
        bound = np.mean([local(offset)[0] for offset in offsets]) + size * (np.log(width) + 0.5)
    return float(bound) if np.isfinite(bound) else -np.inf


def _curvature(local: Gradient, slope: Array, nudge: float = 1e-3) -> Array:
    rows = np.array([slope - local(nudge * axis)[1] for axis in np.eye(len(slope))]) / nudge
    symmetric: Array = (rows + rows.T) / 2
    return symmetric


def _line_search(local: Gradient, value: float, step: Array) -> Array:
    """Halve the step until it goes up, or double it while that goes higher still."""
    for _ in range(200):
        reached = local(step)[0]
        if value < reached < np.inf:
            while reached < (further := local(2 * step)[0]) < np.inf:
                reached, step = further, 2 * step
            return step
        step = step / 2
    return step
