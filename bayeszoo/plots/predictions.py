"""The predictive distribution, drawn over the data that it should resemble."""

import inspect
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from bayeszoo.analytic.conjugate.binary import BetaBernoulli
from bayeszoo.analytic.conjugate.categorical import DirichletPrior
from bayeszoo.analytic.conjugate.mvnormal import MvNormalData
from bayeszoo.analytic.conjugate.regression import Regression
from bayeszoo.analytic.core.data import Data
from bayeszoo.analytic.core.distribution import _position
from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.record import call_checked
from bayeszoo.analytic.core.types import Array, Law
from bayeszoo.analytic.derived.batches import Model, labelled, require_model
from bayeszoo.plots import curves, style
from bayeszoo.plots.bands import scatter
from bayeszoo.plots.contours import draw_elliptical, draw_regions
from bayeszoo.plots.curves import Span
from bayeszoo.plots.learning import finish

_MOST_SETTINGS = 25
_MOST_NAMED_BARS = 30
_BARS: dict[str, Any] = {"color": style.DATA, "alpha": 0.3, "label": "data"}


def predictive(
    model: Model, *data: Any, columns: Sequence[Hashable] | None = None, ax: Axes | None = None, **known: Any
) -> Axes:
    """Draw a model's predictive distribution, over data if they are given as for `update`.

    The model is drawn as it is, so pass a prior or a posterior. Rows with different `trials`, `exposure`
    or `draws` get the average of their predictives, or a funnel plot if those lie far apart.
    `columns` picks one or two columns of a table.

    >>> import bayeszoo as bz
    >>> counts = [3, 5, 4, 6, 2, 4]
    >>> bz.plots.predictive(bz.GammaPoisson(2, 1).update(counts), counts).get_ylabel()
    'probability'
    """
    require_model("model", model)
    model._require_proper("predictive")
    rows = model._data(*data, **known) if data or model.observed in known else None
    if rows is not None:
        model = labelled(model, rows.labels)
        rows = rows if len(rows) else None
    if isinstance(model, Regression):
        return _fitted_values(model, rows, columns, ax)
    if isinstance(model, DirichletPrior) or (isinstance(model, BetaBernoulli) and model.coords):
        return _shares(model, rows, ax)
    if isinstance(model, MvNormalData):
        return _vectors(model, rows, columns, ax)
    name = model.labels.get("column", ("x",))[0]
    if rows is None:
        return _numbers([(call_checked("predictive", model.predictive, **known), 1.0)], None, None, name, ax)
    if np.any(rows.arrays.get("censored", 0)):
        return _survival(model.predictive(), rows, name, ax)
    parts = _predictives(model, rows)
    if curves.bulk(parts[0][0])[1] < parts[-1][0].ppf(0.001):
        return _funnel(model, rows, name, ax)
    return _numbers(parts, rows["x"], rows.weights, name, ax)


def _funnel(model: Model, rows: Data, name: Hashable, ax: Axes | None) -> Axes:
    """Draw counts as rates against their sizes, where those differ too much to share one histogram."""
    (setting,) = settings_of(model, rows)
    rows = rows.take(rows[setting] > 0)
    sizes = np.geomspace(rows[setting].min(), rows[setting].max(), _MOST_SETTINGS)
    sizes = sizes if setting == "exposure" else np.unique(sizes.round())
    lower, upper = np.array([model.predictive(**{setting: size}).interval(0.95) for size in sizes]).T / sizes
    ax = style.axes(ax)
    ax.fill_between(sizes, lower, upper, color=style.POSTERIOR, alpha=0.2, lw=0, label="95% predictive")
    scatter(ax, rows[setting], rows["x"] / rows[setting], color=style.DATA, label="data")
    ax.set(xscale="log", xlabel=setting, ylabel=style.text(f"{name} / {setting}"))
    style.legend(ax)
    return ax


def settings_of(model: Model, rows: Data) -> set[str]:
    """Return the names of the rows' known arguments, such as `trials`, that the predictive depends on."""
    return inspect.signature(model.predictive).parameters.keys() & rows.arrays.keys()


def _predictives(model: Model, rows: Data) -> list[tuple[Law, float]]:
    """Return the predictive for each value of the rows' known argument, and its share of the rows."""
    for name in settings_of(model, rows):
        values, codes = np.unique(rows[name], return_inverse=True)
        shares = np.bincount(codes, rows.weights)
        if len(values) > _MOST_SETTINGS:
            middles = (np.arange(_MOST_SETTINGS) + 0.5) / _MOST_SETTINGS
            values = np.quantile(values, middles, weights=shares, method="inverted_cdf")
            shares = np.ones(_MOST_SETTINGS)
        return [
            (model.predictive(**{name: v}), s / shares.sum()) for v, s in zip(values, shares, strict=True)
        ]
    return [(model.predictive(), 1.0)]


def histogram(ax: Axes, x: Array, weights: Array | None, shown: Span, *, discrete: bool = False) -> float:
    """Draw data on the scale of a density, and return its highest bar. Data out of range are counted."""
    inside = (shown[0] <= x) & (x <= shown[1])
    weights = np.ones(len(x)) if weights is None else weights
    low, high = (x[inside].min(), x[inside].max()) if inside.any() else shown
    low, high = (low, high) if high - low > (shown[1] - shown[0]) / 20 or discrete else shown
    # A long tail stretches the range, so there are also enough bins to show the middle half of the data.
    middle = np.ptp(np.quantile(x, [0.25, 0.75]))
    resolving = (high - low) / (2 * middle) * len(x) ** (1 / 3) if middle else 0
    bins = int(np.clip(max(2 * len(x) ** 0.4, resolving), 5, 60))
    if discrete:
        width = 1 if high - low < 50 else np.ceil((high - low + 1) / bins)
        edges = np.arange(np.ceil(low) - 0.5, high + width, width)
    else:
        edges = np.linspace(low, high, bins + 1)
    heights = np.histogram(x, edges, weights=weights)[0] / np.diff(edges) / weights.sum()
    label = "data" if inside.all() else f"data ({np.sum(~inside):,} out of range)"
    ax.bar(edges[:-1], heights, np.diff(edges), align="edge", edgecolor="white", **{**_BARS, "label": label})
    return float(heights.max())


def _numbers(
    parts: list[tuple[Law, float]], x: Array | None, weights: Array | None, name: Hashable, ax: Axes | None
) -> Axes:
    law = parts[0][0]
    discrete, circular = curves.is_discrete(law), curves.is_circular(law)
    spans = [curves.bulk(part) for part, _ in (parts[0], *parts[1:][-1:])]
    shown = curves.window(spans, circular=circular)
    if x is not None:
        x = curves.nearest_turn(x, sum(shown) / 2) if circular else x
        quartiles = np.quantile(x, [0.25, 0.75], method="nearest")
        shown = curves.window([shown, tuple(quartiles)], [(x.min(), x.max())])
    points = curves.grid(shown, spans, discrete=discrete)
    height = np.sum([share * np.exp(curves.log_height(part, points)) for part, share in parts], axis=0)
    ax = style.axes(ax)
    peak = 0.0 if x is None else histogram(ax, x, weights, shown, discrete=discrete)
    curves.draw_curve(ax, points, height, discrete=discrete, color=style.POSTERIOR, label="predictive")
    return finish(ax, str(name), law, shown, max(peak, curves.visible_peak(points, height)))


def _survival(law: Law, rows: Data, name: Hashable, ax: Axes | None) -> Axes:
    """Draw censored times by Kaplan and Meier's estimate; a histogram would take them for events."""
    times, codes = np.unique(rows["x"], return_inverse=True)
    weights = np.ones(len(rows)) if rows.weights is None else rows.weights
    at_risk = np.bincount(codes, weights)[::-1].cumsum()[::-1]
    events = np.bincount(codes, weights * (1 - rows["censored"]))
    surviving = np.cumprod(1 - events / np.where(at_risk > 0, at_risk, 1))
    ax, line = style.axes(ax), np.linspace(0, max(1.1 * times[-1], law.median()), 200)
    ax.step([0, *times], [1, *surviving], where="post", color=style.DATA, label="data (Kaplan–Meier)")
    ax.plot(line, law.sf(line), color=style.POSTERIOR, linewidth=1.8, label="predictive")
    ax.set(xlabel=style.text(name), ylabel="share still waiting", xlim=(0, line[-1]), ylim=(0, 1.05))
    style.legend(ax)
    return ax


def _shares(model: Model, rows: Data | None, ax: Axes | None) -> Axes:
    """Draw the chance of each category, or of each bit."""
    ((dim, names),) = model.coords.items()
    ax, places = style.axes(ax), np.arange(len(names))
    if rows is not None:
        counts = model._pooled(rows, scored=False).counts
        if counts.sum() > 0:
            shares = counts / counts.sum(axis=-1, keepdims=True)
            ax.bar(places, shares if shares.ndim == 1 else shares[:, 0], **_BARS)
    ax.plot(places, model.marginal("p").mean(), "o", color=style.POSTERIOR, markersize=5, label="predictive")
    name_ticks(ax, names)
    ax.set(xlabel=style.text(model.labels.get("column", (dim,))[0]), ylabel="probability")
    ax.set_ylim(0, 1.25 * ax.get_ylim()[1])
    style.legend(ax)
    return ax


def name_ticks(ax: Axes, names: Sequence[Hashable]) -> None:
    """Put names along the x axis, slanted if they are crowded, and not at all if they are too many."""
    if len(names) <= _MOST_NAMED_BARS:
        crowded = sum(len(str(name)) + 2 for name in names) > 36
        slant: dict[str, Any] = {"rotation": 45, "ha": "right"} if crowded else {}
        ax.set_xticks(range(len(names)), [style.text(name) for name in names], **slant)


def picked_columns(names: Sequence[Hashable], columns: Sequence[Hashable] | None) -> list[int]:
    """Return the positions of the one or two columns that a user names, by default the first two."""
    if columns is None:
        return list(range(min(len(names), 2)))
    picked = [
        _position("column", tuple(names), key) for key in ([columns] if np.isscalar(columns) else columns)
    ]
    if len(picked) not in (1, 2) or len(set(picked)) < len(picked):
        raise InputError(f"columns is {columns!r:.60}; expected one column or two different ones")
    return picked


def _vectors(model: Model, rows: Data | None, columns: Sequence[Hashable] | None, ax: Axes | None) -> Axes:
    names, law = model.coords["feature"], model.predictive()
    picked = picked_columns(names, columns)
    labels = [str(names[k]) if "feature" in model.labels else f"x[{k}]" for k in picked]
    if len(picked) == 1:
        one = law.elements.dist(*(p[picked[0]] for p in np.broadcast_arrays(*law.elements.args)))
        x, weights = (None, None) if rows is None else (rows["x"][:, picked[0]], rows.weights)
        return _numbers([(one, 1.0)], x, weights, labels[0], ax)
    ax = style.axes(ax)
    if not draw_elliptical(ax, law, picked, style.POSTERIOR):
        across, up = law.rvs(50_000, 0)[:, picked].T
        draw_regions(ax, across, up, style.POSTERIOR)
    ax.plot([], [], color=style.POSTERIOR, linewidth=1, label="predictive: 50, 80, 95%")
    if rows is not None:
        scatter(ax, *rows["x"][:, picked].T, color=style.DATA, label="data", zorder=3)
    ax.set(xlabel=style.text(labels[0]), ylabel=style.text(labels[1]))
    style.legend(ax)
    return ax


def _fitted_values(
    model: Regression, rows: Data | None, columns: Sequence[Hashable] | None, ax: Axes | None
) -> Axes:
    """Draw each target against its prediction, which works for any number of features."""
    if rows is None:
        raise InputError("the predictive of a regression needs X and y; regression(model, span=…) does not")
    law, name = model.predictive(rows["X"]), model.labels.get("column", ("y",))[0]
    parts = [rows["y"], law.median(), *law.interval(0.95)]
    if "output" in model.coords:
        k = picked_columns(model.coords["output"], columns)[0]
        parts = [part[:, k] for part in parts]
        name = model.labels["output"][k] if "output" in model.labels else f"y[{k}]"
    observed, centre, lower, upper = np.array(parts)[:, np.argsort(parts[1])]
    ax = style.axes(ax)
    ax.fill_between(centre, lower, upper, color=style.POSTERIOR, alpha=0.15, lw=0, label="95% predictive")
    ax.plot(centre, centre, color=style.POSTERIOR)
    scatter(ax, centre, observed, color=style.DATA, label="data")
    ax.set(xlabel=style.text(f"predicted {name}"), ylabel=style.text(name))
    style.legend(ax)
    return ax
