"""Exact draws from many log-concave densities at once."""

from collections.abc import Callable

import numpy as np
import scipy

from bayeszoo.analytic.core.types import Array
from bayeszoo.analytic.numerical.integration import evaluate, find_peak


def draw_log_concave(
    log_kernel: Callable[[Array, Array], Array], log_start: Array, rng: "np.random.Generator"
) -> Array:
    """Return one positive draw for each start; `log_kernel(x, members)` must be concave in x.

    Outside any two of its points, a concave function lies below the line through them. So three points
    about the peak give an envelope in four pieces, and rejection from it is exact.
    """
    members = np.arange(len(log_start))
    peak = find_peak(lambda u: log_kernel(np.exp(u), members) + u, log_start)
    points = np.exp(peak.centre + np.outer([-1, 0, 1], peak.step))
    heights = evaluate(lambda x: log_kernel(x, members), points)
    rising, falling = np.diff(heights, axis=0) / np.diff(points, axis=0)
    # Each piece is an exponential, measured from its higher end, on a line through the middle point.
    slopes = np.stack([rising, falling, rising, falling])
    lows, highs = np.insert(points, 0, 0.0, axis=0), np.insert(points, 3, np.inf, axis=0)
    origins = np.where(slopes > 0, highs, lows)
    rates = np.maximum(np.abs(slopes), 1e-30 / points[1])
    shares = -np.expm1(-rates * (highs - lows))
    log_areas = slopes * (origins - points[1]) + np.log(shares / rates)
    edges = scipy.special.softmax(log_areas, axis=0).cumsum(axis=0)[:-1]
    if not np.isfinite(edges).all():
        raise FloatingPointError("a density is too narrow for float64 to draw from")

    draws = np.empty(len(members))
    while len(members):
        piece = (rng.random(len(members)) > edges[:, members]).sum(axis=0), members
        distance = -np.log1p(-rng.random(len(members)) * shares[piece]) / rates[piece]
        x = origins[piece] + np.where(slopes[piece] > 0, -distance, distance)
        envelope = heights[1, members] + slopes[piece] * (x - points[1, members])
        accepted = envelope - log_kernel(x, members) < rng.exponential(size=len(members))
        draws[members[accepted]] = x[accepted]
        members = members[~accepted]
    return draws
