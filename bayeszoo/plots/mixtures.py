"""Fitted mixtures and clusterings: ellipses by iteration, and components as images."""

import math
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import special, stats

from bayeszoo.analytic.core.data import table
from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.numbers import Names, as_numbers
from bayeszoo.analytic.core.types import Array
from bayeszoo.plots import curves, style
from bayeszoo.plots.bands import scatter
from bayeszoo.plots.contours import ellipse
from bayeszoo.plots.predictions import histogram, name_ticks, picked_columns

_MOST_POINTS = 20_000


class Clusters(NamedTuple):
    """Gaussian components with full covariance matrices, or bare centres as K-means has."""

    means: Array
    weights: Array | None = None
    covariances: Array | None = None

    def labels(self, X: Array) -> Array:
        """Return the most probable component of each row."""
        deviations = X - self.means[:, None]
        if self.covariances is None or self.weights is None:
            return np.asarray(np.square(deviations).sum(axis=-1).argmin(axis=0))
        roots = np.linalg.cholesky(self.covariances)
        distances = np.square(np.linalg.solve(roots, deviations.mT)).sum(axis=1)
        volumes = np.log(np.linalg.diagonal(roots)).sum(axis=1)
        return np.asarray(
            ((special.xlogy(1, self.weights) - volumes)[:, None] - distances / 2).argmax(axis=0)
        )


def _history(fit: Any) -> list[Any]:
    if not hasattr(fit, "history_") or not (hasattr(fit, "covariances_") or hasattr(fit, "cluster_centers_")):
        raise InputError(f"fit is {fit!r:.60}; expected a fitted GaussianMixture or KMeans")
    return list(fit.history_)


def _clusters(fit: Any, iteration: int) -> Clusters:
    history = _history(fit)
    if not isinstance(iteration, int | np.integer) or not -len(history) <= iteration < len(history):
        raise InputError(f"iteration is {iteration!r}; expected a whole number from 0 to {len(history) - 1}")
    state = history[iteration].parameters
    if hasattr(fit, "cluster_centers_"):
        return Clusters(np.asarray(state))
    spread = state.covariances
    full = spread if spread.ndim == 3 else spread[:, None] * np.eye(spread.shape[1])
    return Clusters(state.means, state.weights, full)


def column_names(fit: Any) -> Names | None:
    """Return the names of the columns that an estimator was fitted to, if they had any."""
    return tuple(map(str, getattr(fit, "feature_names_in_", ()))) or None


def ellipses(
    fit: Any,
    X: Any = None,
    *,
    iteration: int = -1,
    columns: Sequence[Hashable] | None = None,
    names: Sequence[Hashable] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a `GaussianMixture` or `KMeans` after an iteration (0 is the start), over the data.

    Ellipses lie at one and two standard deviations; one column gives densities over a histogram.
    `columns` picks what to show of a wider table, and `names` names the columns of a bare array.

    >>> import bayeszoo as bz
    >>> X = [[0, 0], [0, 1], [1, 0], [7, 7], [7, 8], [8, 7]]
    >>> bz.plots.ellipses(bz.KMeans(2, random_state=0).fit(X), X, names=["width", "height"]).get_ylabel()
    'height'
    """
    clusters = _clusters(fit, iteration)
    return draw_clusters(clusters, X, tuple(names) if names is not None else column_names(fit), columns, ax)


def draw_clusters(
    clusters: Clusters, X: Any, names: Names | None, columns: Sequence[Hashable] | None, ax: Axes | None
) -> Axes:
    """Draw components over data, which are coloured by their most probable component."""
    width = clusters.means.shape[1]
    if names and len(names) != width:
        raise InputError(f"names has {len(names)} values; expected {width}, one a column")
    rows, names = table("X", np.empty((0, width)) if X is None else X, width, names)
    picked = picked_columns(names or range(width), columns)
    labels = [style.text(names[k] if names else f"x[{k}]" if width > 1 else "x") for k in picked]
    ax = style.axes(ax)
    ax.set(xlabel=labels[0], ylabel=labels[1] if len(picked) == 2 else "density")
    if len(picked) == 1:
        _draw_line(ax, clusters, rows[:, picked[0]], picked[0])
        return ax
    if len(rows) > _MOST_POINTS:
        rows = np.random.default_rng(0).choice(rows, _MOST_POINTS, replace=False)
        ax.set_title(f"{_MOST_POINTS:,} rows chosen at random", loc="right", fontsize="x-small")
    shades = [style.colour(k) for k in clusters.labels(rows)]
    scatter(ax, *rows[:, picked].T, c=shades, alpha=0.5)
    for k, mean in enumerate(clusters.means[:, picked]):
        ax.plot(*mean, "X", color=style.colour(k), markeredgecolor="white", markersize=10)
        if clusters.covariances is not None:
            for radius in (1, 2):
                edge = ellipse(mean, clusters.covariances[k][np.ix_(picked, picked)], radius)
                ax.plot(*edge.T, color=style.colour(k), linewidth=1.8 / radius)
    return ax


def _draw_line(ax: Axes, clusters: Clusters, x: Array, column: int) -> None:
    means = clusters.means[:, column]
    sds = 0 * means if clusters.covariances is None else np.sqrt(clusters.covariances[:, column, column])
    spans = list(zip(means - 3.5 * sds, means + 3.5 * sds, strict=True))
    shown = curves.window(spans + ([(x.min(), x.max())] if len(x) else []))
    if len(x) and shown[1] > shown[0]:
        histogram(ax, x, None, shown)
    if clusters.weights is None:
        for k, mean in enumerate(means):
            ax.axvline(mean, color=style.colour(k), label=f"centre {k}")
    else:
        points = curves.grid(shown, spans)
        heights = clusters.weights * stats.norm.pdf(points[:, None], means, sds)
        for k, weight in enumerate(clusters.weights):
            label = f"component {k}: {weight:.0%}"
            curves.draw_curve(ax, points, heights[:, k], fill=0.12, color=style.colour(k), label=label)
        ax.plot(points, heights.sum(axis=1), "--", color="black", linewidth=1, label="mixture")
    ax.set_ylim(0, 1.2 * ax.get_ylim()[1])
    style.legend(ax, fontsize="x-small")


def em_steps(
    fit: Any,
    X: Any = None,
    *,
    iterations: Sequence[int] | None = None,
    columns: Sequence[Hashable] | None = None,
    names: Sequence[Hashable] | None = None,
    figure: Figure | None = None,
) -> Figure:
    """Draw `ellipses` at several iterations, by default six from the start to the end.

    Fit with `accelerate=False` to see the textbook's plain steps.

    >>> import bayeszoo as bz
    >>> X = [[0, 0], [0, 1], [1, 0], [7, 7], [7, 8], [8, 7]]
    >>> len(bz.plots.em_steps(bz.KMeans(2, random_state=0).fit(X), X, iterations=[0, -1]).axes)
    2
    """
    history = _history(fit)
    if iterations is None:
        last = len(history) - 1
        spaced = np.geomspace(1, max(last, 1), 5).round().astype(int)
        iterations = range(last + 1) if last < 6 else [0, *np.maximum(spaced, range(1, 6)).tolist()]
    if not len(iterations):
        raise InputError("iterations is empty; expected at least one")
    figure, panels = style.panels(len(iterations), figure, size=(3.0, 2.6))
    for iteration, ax in zip(iterations, panels, strict=True):
        ellipses(fit, X, iteration=iteration, columns=columns, names=names, ax=ax)
        name, score = objective(fit, history[iteration].objective)
        step = f"iteration {iteration % len(history)}" if iteration % len(history) else "start"
        ax.set_title(f"{step}: {name} {score:.5g}", fontsize="medium")
    for limits in ("xlim", "ylim"):
        ends = np.array([getattr(ax, f"get_{limits}")() for ax in panels])
        for ax in panels:
            ax.set(**{limits: (ends[:, 0].min(), ends[:, 1].max())})
    return figure


def objective(fit: Any, value: Any) -> tuple[str, Any]:
    """Return the usual name of what an estimator optimises, and a value of it with the usual sign."""
    if hasattr(fit, "cluster_centers_"):
        return "inertia", -value
    if hasattr(fit, "log_evidence_"):
        return "log evidence", value
    return ("log likelihood" if fit.prior is None else "log posterior"), value


def component_images(
    fit: Any, shape: tuple[int, int] | None = None, *, figure: Figure | None = None
) -> Figure:
    """Draw each component of a `BernoulliMixture` as an image of its chances, black for 1.

    `fit` may also be an array with one row of chances for each component. Images are square, or of `shape`.

    >>> import bayeszoo as bz
    >>> len(bz.plots.component_images([[0.9, 0.1, 0.1, 0.9], [0.1, 0.9, 0.9, 0.1]]).axes)
    2
    """
    chances = as_numbers("fit", getattr(fit, "means_", fit)).values
    if chances.ndim != 2 or not chances.size or chances.min() < 0 or chances.max() > 1:
        raise InputError("fit must be a fitted BernoulliMixture, or rows of chances from 0 to 1")
    side = math.isqrt(width := chances.shape[1])
    shape = shape or (side, side)
    if math.prod(shape) != width:
        raise InputError(f"{width} bits do not fill an image of {shape}; pass shape=(height, width)")
    columns = len(chances) if len(chances) <= 10 else math.ceil(math.sqrt(2 * len(chances)))
    figure, panels = style.panels(len(chances), figure, columns, size=(1.3 if columns < 6 else 0.9, 1.3))
    for k, ax in enumerate(panels):
        ax.imshow(chances[k].reshape(shape), cmap="gray_r", vmin=0, vmax=1, interpolation="nearest")
        ax.set_title(f"{k}: {fit.weights_[k]:.0%}" if hasattr(fit, "weights_") else str(k), fontsize="small")
        ax.set(xticks=[], yticks=[])
        ax.spines[:].set(visible=True, color="#BBBBBB")
    return figure


def draw_chances(chances: Array, weights: Array, names: Sequence[Hashable] | None, ax: Axes) -> None:
    """Draw components of bits as the rows of one table of shades."""
    image = ax.imshow(chances, cmap=style.SEQUENTIAL, vmin=0, vmax=1, aspect="auto", interpolation="nearest")
    ax.figure.colorbar(image, ax=ax, label="chance of 1")
    ax.set_yticks(range(len(weights)), [f"{k}: {weight:.0%}" for k, weight in enumerate(weights)])
    name_ticks(ax, names or range(chances.shape[1]))
    ax.set(ylabel="component", xlabel="" if names else "bit")
