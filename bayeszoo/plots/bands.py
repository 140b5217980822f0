"""Regression: curves with their uncertainty, and the weights behind them."""

from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from bayeszoo.analytic.conjugate.regression import Regression
from bayeszoo.analytic.core import parameters
from bayeszoo.analytic.core.data import column
from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.types import Array, Seed
from bayeszoo.plots import style
from bayeszoo.plots.contours import joint
from bayeszoo.plots.curves import Span, element_of


def _weights_of(model: Any) -> Regression:
    """Return a regression row, or the posterior of a fitted `EvidenceRegression`."""
    found = getattr(model, "posterior_", model)
    if not isinstance(found, Regression):
        raise InputError(f"model is {model!r:.60}; expected a regression or a fitted EvidenceRegression")
    found._require_proper("picture")
    return found


def _design(model: Any, basis: Callable[[Array], Any] | None, x: Array) -> Array:
    weights = _weights_of(model)
    if basis is None and weights._features > 2:
        raise InputError(f"the model has {weights._features} weights; pass basis=, a function from x to X")
    if basis is None:
        return np.column_stack([np.ones_like(x), x])[:, -weights._features :]
    design = np.asarray(basis(x))
    if getattr(model, "fit_intercept", False):
        design = np.column_stack([np.ones_like(x), design])
    return weights._design(design).values


def regression(
    model: Any,
    x: Any = (),
    y: Any = (),
    *,
    basis: Callable[[Array], Any] | None = None,
    span: Span | None = None,
    curves: int = 5,
    prob: float = 0.95,
    output: Hashable = 0,
    seed: Seed = 0,
    ax: Axes | None = None,
) -> Axes:
    """Draw a regression's mean curve, bands for the curve and for new data, sampled curves, and (x, y).

    `basis` maps inputs to rows of the design; without it, one weight is a slope, and two are an
    intercept and a slope. `span` is the range of x, and `output` picks one of several outputs.

    >>> import bayeszoo as bz
    >>> x, y = [0, 1, 2, 3], [1, 3, 4, 7]
    >>> fit = bz.LinearRegression.reference(n_features=2).update([[1, value] for value in x], y)
    >>> bz.plots.regression(fit, x, y).get_xlabel()
    'x'
    """
    weights, (inputs, x_name), (targets, y_name) = _weights_of(model), column("x", x), column("y", y)
    if len(inputs) != len(targets):
        raise InputError(f"x has {len(inputs)} values and y has {len(targets)}; expected the same number")
    if span is None:
        if not len(inputs):
            raise InputError("without data there is no range for x; pass span=(low, high)")
        margin = np.ptp(inputs) / 12 or abs(inputs[0]) or 1
        span = (inputs.min() - margin, inputs.max() + margin)
    line = np.linspace(span[0], span[1], 300)
    design = _design(model, basis, line)
    outputs = weights.coords.get("output")
    pick: Any = weights._positions("w", (weights.coords["feature"][0], output))[1:] if outputs else ()
    law = weights.predictive(design)
    lower, upper = (end[..., *pick] for end in law.interval(parameters.probability("prob", prob)))
    mean, reach = design @ weights.loc[..., *pick], (upper - lower) / 2
    # The curve's own law differs from the predictive only in leaving out the noise.
    leverage = weights._leverage(design)
    own = reach * np.sqrt(leverage / (leverage + getattr(weights, "sigma", 1.0) ** 2))
    ax = style.axes(ax)
    for half, alpha, label in ((reach, 0.12, "new data"), (own, 0.25, "the curve")):
        legend = f"{100 * prob:g}% for {label}"
        ax.fill_between(
            line, mean - half, mean + half, color=style.POSTERIOR, alpha=alpha, lw=0, label=legend
        )
    draws = weights.sample(parameters.whole("curves", curves), seed)["w"][..., *pick]
    for k, draw in enumerate(draws):
        ax.plot(line, design @ draw, color=style.PRIOR, lw=0.8, alpha=0.8, label=None if k else "draws")
    ax.plot(line, mean, color=style.POSTERIOR, linewidth=1.8, label="mean")
    scatter(ax, inputs, targets, color=style.DATA, zorder=3)
    if len(targets):
        # Bands that flare where there are no data must not squeeze the data flat.
        reach = max(np.ptp(targets), np.median(reach) * 2)
        ax.set_ylim(
            max(ax.get_ylim()[0], targets.min() - reach), min(ax.get_ylim()[1], targets.max() + reach)
        )
    y_name = y_name or ((outputs[pick[0]],) if "output" in weights.labels and outputs else None)
    ax.set(xlim=span, xlabel=style.text((x_name or "x")[0]), ylabel=style.text((y_name or "y")[0]))
    style.legend(ax, fontsize="x-small")
    return ax


def scatter(ax: Axes, x: Array, y: Array, **look: Any) -> None:
    """Draw observations as dots that get smaller as they get more numerous."""
    size = float(np.clip(2500 / max(len(x), 1), 2, 18))
    ax.scatter(x, y, **{"s": size, "linewidths": 0, "rasterized": len(x) > 2000, **look})


def weight_space(
    model: Any, weights: tuple[Hashable, Hashable] | None = None, *, truth: Any = None, ax: Axes | None = None
) -> Axes:
    """Draw the joint distribution of two of a regression's weights, by default the first two.

    >>> import bayeszoo as bz
    >>> prior = bz.KnownNoiseRegression([0, 0], [[1, 0], [0, 1]], sigma=0.2)
    >>> bz.plots.weight_space(prior.update([[1, 0.5]], [0.3])).get_ylabel()
    'w[1]'
    """
    posterior = _weights_of(model)
    pair, output = weights or posterior.coords["feature"][:2], posterior.coords.get("output", ())[:1]
    if len(pair) != 2:
        raise InputError("weight space needs two weights; densities(model) draws one")
    x, y = (element_of(posterior, ("w", key, *output)).label for key in pair)
    return joint(posterior, x, y, truth=truth, ax=ax)
