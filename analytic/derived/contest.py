"""The chance that each of several independent unknowns is the best, and the expected loss of choosing it.

    P(i is highest)  = ∫ f[i](x) Π F[j](x) dx             over j ≠ i
    E[max θ - θ[i]]  = ∫ F[i](x) (1 - Π F[j](x)) dx

Both integrands are positive, so nothing cancels, and all arms share one set of nodes.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.types import Array, Law
from bayeszoo.analytic.derived.axes import Axis, Placed, Profile, panel_nodes

MOST_WHOLE_VALUES = 2_000_000


class _Stretch(NamedTuple):
    """An arm's profile over the nodes where it has mass."""

    nodes: slice
    profile: Profile


def _log_below(profile: Profile) -> Array:
    below = np.maximum(profile.below, np.finfo(float).tiny)
    return np.where(below < 0.5, np.log(below), np.log1p(-np.minimum(profile.above, 0.5)))


def _compete(stretches: Sequence[_Stretch], dz: Array, dx: Array, highest: bool) -> tuple[Array, Array]:
    if not highest:
        size, dz, dx = len(dz), dz[::-1], dx[::-1]
        stretches = [
            _Stretch(slice(size - nodes.stop, size - nodes.start), Profile(above[::-1], below[::-1], f[::-1]))
            for nodes, (below, above, f) in stretches
        ]
    # The log probability that every arm lies below each node.
    log_all = np.zeros(len(dz))
    log_all[: max(nodes.start for nodes, _ in stretches)] = -np.inf
    for nodes, profile in stretches:
        log_all[nodes] += _log_below(profile)
    excess_beyond = np.append(np.cumsum((-np.expm1(log_all) * dx)[::-1])[::-1], 0.0)
    chances, losses = [], []
    for nodes, profile in stretches:
        log_others = np.minimum(log_all[nodes] - _log_below(profile), 0.0)
        chances.append((profile.density * np.exp(log_others)) @ dz[nodes])
        losses.append((profile.below * -np.expm1(log_others)) @ dx[nodes] + excess_beyond[nodes.stop])
    return np.minimum(chances, 1.0), np.array(losses)


def continuous_contest(arms: Sequence[Placed], axis: Axis, *, highest: bool) -> tuple[Array, Array]:
    """Return each arm's probability of being best, and its expected loss."""
    edges = np.unique(np.concatenate([arm.edges for arm in arms]))
    z, dz = panel_nodes(edges)
    dx = dz * axis.slope(z)
    # A panel between two arms can be very wide, but its integrands are constant, so only its length counts.
    is_wide = np.diff(edges) > 2
    dx[is_wide] *= (np.diff(axis.offset(edges))[is_wide] / dx[is_wide].sum(axis=1))[:, None]
    z = z.ravel()
    spans = [slice(*np.searchsorted(z, arm.edges[[0, -1]])) for arm in arms]
    stretches = [_Stretch(span, arm.profile(z[span])) for span, arm in zip(spans, arms, strict=True)]
    return _compete(stretches, dz.ravel(), dx.ravel(), highest)


def whole_masses(law: Law) -> tuple[int, Array]:
    """Return the first whole number that has more than a negligible mass, and the masses from there on."""
    low, high = law.support()
    # Forty standard deviations hold all but a negligible part of a tail that decays like an exponential.
    mean, reach = law.mean(), 40 * law.std() + 100
    low, high = max(low, np.floor(mean - reach)), min(high, np.ceil(mean + reach))
    if not high - low <= MOST_WHOLE_VALUES:
        raise InputError(
            f"an arm spreads over {high - low:,.0f} whole values; the limit is {MOST_WHOLE_VALUES:,}"
        )
    masses = law.pmf(np.arange(low, high + 1))
    if masses.sum() < 1 - 1e-9:
        raise InputError("an arm's tail is too long to be summed")
    return int(low), masses


def discrete_contest(arms: Sequence[tuple[int, Array]], *, highest: bool) -> tuple[Array, Array]:
    """Return the same for whole numbers, each arm given by `whole_masses`. Arms that tie share the win."""
    values = np.unique(np.concatenate([low + np.arange(len(masses)) for low, masses in arms]))
    starts = np.searchsorted(values, [low for low, _ in arms])

    def at(fraction: float, dx: Array) -> tuple[Array, Array]:
        stretches = []
        for start, (_, mass) in zip(starts, arms, strict=True):
            below, above = np.cumsum(mass) - mass, np.cumsum(mass[::-1])[::-1] - mass
            profile = Profile(below + fraction * mass, above + (1 - fraction) * mass, mass)
            stretches.append(_Stretch(slice(start, start + len(mass)), profile))
        return _compete(stretches, np.ones(len(values)), dx, highest)

    gaps = np.diff(values).astype(float)
    dx = np.append(gaps, 0.0) if highest else np.append(0.0, gaps)
    # Uniform noise added to each arm breaks ties fairly; the integrand is a polynomial in that noise.
    noise, weights = np.polynomial.legendre.leggauss(len(arms) // 2 + 1)
    chances = sum(weight / 2 * at((u + 1) / 2, dx)[0] for u, weight in zip(noise, weights, strict=True))
    return np.asarray(chances), at(float(highest), dx)[1]
