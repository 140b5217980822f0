"""Fitted density estimates and classifiers, drawn over their data."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.lines import Line2D

from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.numbers import as_numbers
from bayeszoo.analytic.core.types import Array, Law
from bayeszoo.analytic.methods.decisions import reject
from bayeszoo.analytic.methods.histogram import HistogramDensity
from bayeszoo.analytic.methods.perceptron import Perceptron
from bayeszoo.plots import style

_MARKERS = "os^Dv<>P"
_MOST_POINTS = 3000


def _rows(X: Any, ax: Axes, widths: tuple[int, ...]) -> Array:
    """Return the data, and name the axes after its columns."""
    rows, names = as_numbers("X", X)
    if rows.ndim != 2 or rows.shape[1] not in widths or len(rows) == 0:
        raise InputError(
            f"X has shape {rows.shape}; expected rows of {' or '.join(map(str, widths))} columns"
        )
    labels = (
        [style.text(name) for name in names] if names else ["x"] if rows.shape[1] == 1 else ["$x_1$", "$x_2$"]
    )
    ax.set(xlabel=labels[0], ylabel=[*labels, "density"][1])
    return rows


def _span(x: Array, count: int) -> Array:
    margin = 0.15 * (np.ptp(x) or abs(x[0]) or 1)
    return np.linspace(x.min() - margin, x.max() + margin, count)


def _ask(method: Callable[[Array], Array], points: Array) -> Array:
    # The grid has the model's columns in order, only without their names.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "X does not have valid feature names")
        return method(points)


def _plane(rows: Array) -> tuple[Array, Array, Array]:
    across, up = (_span(column, 200) for column in rows.T)
    return across, up, np.stack(np.meshgrid(across, up), axis=-1).reshape(-1, 2)


def _thinned(count: int) -> Array:
    # At random, because every second row may be one class.
    return np.sort(np.random.default_rng(0).choice(count, min(count, _MOST_POINTS), replace=False))


def density_estimate(
    model: Any, X: Any, *, truth: Law | None = None, prob: float = 0.95, ax: Axes | None = None
) -> Axes:
    """Draw p(x) over data of one or two columns, for any fitted model with `score_samples`.

    With one column, a histogram gets its credible band, and `truth` is a distribution to compare with.
    """
    ax = style.axes(ax)
    rows = _rows(X, ax, (1, 2))
    shown = rows[_thinned(len(rows))]
    if rows.shape[1] == 2:
        across, up, points = _plane(rows)
        density = np.ma.masked_invalid(np.exp(_ask(model.score_samples, points))).reshape(len(up), -1)
        filled = ax.contourf(across, up, density, levels=8, cmap=style.SEQUENTIAL)
        ax.figure.colorbar(filled, ax=ax, label="density")
        ax.scatter(shown[:, 0], shown[:, 1], s=5, color=style.TRUTH, linewidths=0)
        return ax
    x = _span(rows[:, 0], 600)
    if isinstance(model, HistogramDensity):
        edges, (low, high) = model.bin_edges_[0], model.credible_band(prob)
        band = f"{100 * prob:g}% band"
        ax.stairs(
            high, edges, baseline=low, fill=True, color=style.POSTERIOR, alpha=0.2, linewidth=0, label=band
        )
        ax.stairs(model.density_, edges, color=style.POSTERIOR, linewidth=1.5, label="estimate")
    else:
        # The data join the grid, so that a narrow kernel's peaks are not stepped over.
        x = np.union1d(x, shown)
        ax.plot(x, np.exp(_ask(model.score_samples, x[:, None])), color=style.POSTERIOR, label="estimate")
    if truth is not None:
        ax.plot(x, truth.pdf(x), "--", color=style.TRUTH, label="truth")
    ax.plot(shown[:, 0], np.full(len(shown), 0.02), "|", color=style.DATA, transform=ax.get_xaxis_transform())
    ax.set_ylim(bottom=0)
    style.legend(ax)
    return ax


def _scatter_classes(ax: Axes, rows: Array, y: Any, classes: Array) -> None:
    labels = np.asarray(y)
    if labels.shape != (len(rows),) or not np.isin(labels, classes).all():
        raise InputError(f"y: expected {len(rows)} labels, each one of the model's classes")
    shown = _thinned(len(rows))
    rows, labels = rows[shown], labels[shown]
    for k, label in enumerate(classes):
        look: dict[str, Any] = {"color": style.colour(k), "marker": _MARKERS[k % len(_MARKERS)], "s": 18}
        ax.scatter(
            *rows[labels == label].T,
            **look,
            edgecolors="white",
            linewidths=0.4,
            zorder=3,
            label=style.text(label),
        )


def decision_regions(
    model: Any, X: Any, y: Any, *, threshold: float | None = None, ax: Axes | None = None
) -> Axes:
    """Colour the plane by any fitted classifier's decision, more deeply where it is sure.

    With `threshold`, the region that the reject option declines is grey.
    """
    ax = style.axes(ax)
    rows = _rows(X, ax, (2,))
    across, up, points = _plane(rows)
    n_classes = len(model.classes_)
    if hasattr(model, "predict_proba"):
        p = _ask(model.predict_proba, points)
    elif threshold is None:
        p = (_ask(model.predict, points)[:, None] == model.classes_) * 1.0
    else:
        raise InputError("threshold needs a model with predict_proba")
    depth = 0.08 + 0.25 * (p.max(axis=1) - 1 / n_classes) / (1 - 1 / max(n_classes, 2))
    colours = np.array([to_rgb(style.colour(k)) for k in range(n_classes)])
    image = 1 - depth[:, None] * (1 - colours[p.argmax(axis=1)])
    if threshold is not None:
        image[reject(p, threshold=threshold)] = 0.75
        ax.fill([], [], color="0.75", label="rejected")
    extent = (across[0], across[-1], up[0], up[-1])
    ax.imshow(
        image.reshape(len(up), -1, 3), extent=extent, origin="lower", aspect="auto", interpolation="nearest"
    )
    for k in range(1, n_classes):
        lead = (p[:, k] - np.delete(p, k, axis=1).max(axis=1)).reshape(len(up), -1)
        if lead.min() < 0 < lead.max():
            ax.contour(across, up, lead, [0], colors=style.DATA, linewidths=0.8)
    _scatter_classes(ax, rows, y, model.classes_)
    style.legend(ax, frameon=True)
    return ax


def perceptron_path(model: Perceptron, X: Any, y: Any, *, steps: int = 12, ax: Axes | None = None) -> Axes:
    """Draw a two-class perceptron's boundary after up to `steps` of its corrections, later ones darker."""
    ax = style.axes(ax)
    rows = _rows(X, ax, (2,))
    causes, coefs, intercepts = model.history()
    if coefs.shape[1:] != (1, 2) or causes.max() >= len(rows):
        raise InputError("model: expected a perceptron fitted to these rows, with two classes")
    across, up, points = _plane(rows)

    def boundary(w: Array, b: float, **look: Any) -> None:
        scores = (points @ w + b).reshape(len(up), -1)
        if scores.min() < 0 < scores.max():
            ax.contour(across, up, scores, [0], **look)

    chosen = np.unique(np.linspace(0, len(causes) - 1, steps).round().astype(int))
    for shade, at in zip(np.linspace(0.85, 0.35, len(chosen)), chosen, strict=True):
        boundary(coefs[at, 0], intercepts[at, 0], colors=str(shade), linewidths=0.8)
    boundary(model.coef_[0], model.intercept_[0], colors="black", linewidths=2)
    _scatter_classes(ax, rows, y, model.classes_)
    missed = rows[causes[chosen]]
    ax.scatter(missed[:, 0], missed[:, 1], s=90, facecolors="none", edgecolors=style.DATA, label="a mistake")
    ax.add_line(Line2D([], [], color="black", linewidth=2, label=model.outcome_))
    ax.set(xlim=across[[0, -1]], ylim=up[[0, -1]])
    style.legend(ax, frameon=True)
    return ax
