"""Undoes label switching, so that a summary of "component 0" is about one thing."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import scipy

from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.types import Array, Values
from bayeszoo.analytic.latent.mixture.arrays import spans

_PIVOTS = 4
_MOST_ROUNDS = 20
_TRAINING_DRAWS = 500


def relabel(draws: Any) -> Any:
    """Return a mixture's draws with the components of each put in one common order.

    `draws` is an ArviZ DataTree whose posterior has a "component" dimension, or a mapping such as a fit's
    `sample()` or `draws`. Each draw takes the order that brings it nearest the components' medians, in units
    of their spread, and that is repeated until nothing moves. The components end up sorted by the first
    unknown after the weights, and are numbered from 0, since their names no longer apply. Where components
    overlap, any order is partly a convention.

    >>> import bayeszoo as bz
    >>> mix = bz.Mixture(bz.NormalGamma(loc=0, kappa=0.01, shape=3, rate=1), weights=[1, 1])
    >>> draws = mix.exact([-3.2, -3, -2.8, 2.9, 3, 3.1]).sample(2000, seed=0)
    >>> bz.relabel(draws)["mu"].mean(axis=0).round()
    array([-3.,  3.])
    """
    if hasattr(draws, "children"):
        return _relabel_tree(draws)
    if not isinstance(draws, Mapping) or "weights" not in draws or np.ndim(draws["weights"]) < 2:
        raise InputError(f"draws is {draws!r:.80}; expected a DataTree, or a mapping with draws of weights")
    return _relabel_arrays(draws, np.shape(draws["weights"]))


def _relabel_tree(tree: Any) -> Any:
    leading = ("chain", "draw", "component")
    posterior = tree["posterior"].to_dataset() if "posterior" in tree.children else None
    if posterior is None or not set(leading) <= set(posterior.dims):
        raise InputError("draws has no posterior with the dimensions chain, draw and component")
    mixed = {name: x.transpose(*leading, ...) for name, x in posterior.items() if "component" in x.dims}
    arrays = _relabel_arrays(mixed, tuple(posterior.sizes[dim] for dim in leading))
    moved = {name: x.copy(data=arrays[name]).transpose(*posterior[name].dims) for name, x in mixed.items()}
    places = np.arange(posterior.sizes["component"])
    # A twin built from its components' own has `mu_0`, `mu_1` and so on beside their stack.
    parts = {f"{name}_{k}": x.isel(component=k, drop=True) for name, x in moved.items() for k in places}
    moved |= {name: x for name, x in parts.items() if name in posterior}
    result = tree.copy()
    result["posterior"] = posterior.assign(moved).assign_coords(component=places)
    return result


def _relabel_arrays(draws: Values, leading: tuple[int, ...]) -> dict[str, Array]:
    """Relabel arrays whose shapes begin with `leading`, the last of which is the components."""
    for name, x in draws.items():
        if np.shape(x)[: len(leading)] != leading or not np.size(x):
            raise InputError(
                f"{name} has shape {np.shape(x)}; expected draws whose shape begins with {leading}"
            )
        if np.asarray(x).dtype.kind not in "biuf":
            raise InputError(f"{name} holds values of type {np.asarray(x).dtype}; expected numbers")
    count, K = int(np.prod(leading[:-1])), leading[-1]
    flat = {name: np.reshape(np.asarray(x), (count, K, -1)) for name, x in draws.items()}
    # Locations first, since the first feature decides the final order.
    names = sorted(flat, key=lambda name: (name == "weights", name not in ("mu", "w")))
    features = np.concatenate([flat[name] for name in names], axis=-1, dtype=float)
    order = _orders(np.nan_to_num(features, posinf=1e300, neginf=-1e300))[:, :, None]
    return {
        name: np.take_along_axis(x, order, axis=1).reshape(np.shape(draws[name])) for name, x in flat.items()
    }


def _orders(features: Array) -> Array:
    """Return, for each draw, which of its components goes in each place."""
    pooled = _centres_and_spreads(features.reshape(-1, 1, features.shape[-1]))[1][0]
    if not pooled.any():
        return np.tile(np.arange(features.shape[1]), (len(features), 1))
    features, pooled = features[..., pooled > 0], pooled[pooled > 0]
    training = features[:: max(1, len(features) // _TRAINING_DRAWS)]
    candidates = []
    for pivot in training[:: max(1, len(training) // _PIVOTS)]:
        centres, spreads, previous = pivot, np.broadcast_to(pooled, pivot.shape), np.empty(0)
        for _ in range(_MOST_ROUNDS):
            order = _nearest(training, centres, spreads)
            if np.array_equal(order, previous):
                break
            centres, spreads = _centres_and_spreads(np.take_along_axis(training, order[:, :, None], axis=1))
            spreads, previous = np.where(spreads > 0, spreads, pooled), order
        candidates.append((np.log(spreads).sum(), centres, spreads))
    _, centres, spreads = min(candidates, key=lambda candidate: candidate[0])
    return _nearest(features, centres, spreads)[:, np.argsort(centres[:, 0], kind="stable")]


def _centres_and_spreads(features: Array) -> tuple[Array, Array]:
    """Return medians and median deviations, as an empty component's draws may have no mean."""
    centres = np.median(features, axis=0)
    return centres, np.median(np.abs(features - centres), axis=0)


def _nearest(features: Array, centres: Array, spreads: Array) -> Array:
    orders = []
    for span in spans(len(features), (1 << 20) // (centres.size * len(centres))):
        with np.errstate(over="ignore"):
            costs = (np.abs(features[span, None] - centres[:, None]) / spreads[:, None]).sum(axis=-1)
        orders += [scipy.optimize.linear_sum_assignment(cost)[1] for cost in np.minimum(costs, 1e300)]
    return np.array(orders)
