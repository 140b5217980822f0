"""Curves for decisions, information, model selection, training and the Karhunen-Loève expansion."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.parameters import whole
from bayeszoo.analytic.core.types import Law
from bayeszoo.analytic.methods import decisions, information
from bayeszoo.analytic.methods.arguments import distribution, numbers
from bayeszoo.analytic.methods.expectation import as_frozen, is_law
from bayeszoo.analytic.methods.karhunen_loeve import KarhunenLoeve
from bayeszoo.plots import style


def _counted_along_x(ax: Axes, label: str) -> None:
    ax.set_xlabel(label)
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))


def bayes_rule(
    rule: decisions.BayesRule, *, names: Sequence[Any] | None = None, ax: Axes | None = None
) -> Axes:
    """Draw p(k) p(x | k) for a continuous scalar x, with the boundaries, and shade the rule's mistakes."""
    cuts = rule.boundaries()
    ax = style.axes(ax)
    x = np.unique([np.linspace(law.ppf(0.002), law.isf(0.002), 400) for law in rule.densities])
    cuts = cuts[(cuts > x[0]) & (cuts < x[-1])]
    x = np.union1d(x, cuts)
    joint = np.exp(rule.discriminant(x))
    actions = (joint @ rule.loss).argmin(axis=1)
    labels = [f"class {k}" for k in range(joint.shape[1])] if names is None else map(style.text, names)
    for k, (curve, label) in enumerate(zip(joint.T, labels, strict=True)):
        ax.plot(x, curve, color=style.colour(k), label=label)
        mistaken = rule.loss[k, actions] > rule.loss[k].min()
        ax.fill_between(
            x, curve, where=mistaken | np.isin(x, cuts), color=style.colour(k), alpha=0.3, linewidth=0
        )
    for cut in cuts:
        ax.axvline(cut, color=style.DATA, linestyle=":")
    ax.set(xlabel="x", ylabel="p(class, x)", ylim=(0, None), title=f"expected loss {rule.error():.3g}")
    style.legend(ax)
    return ax


def error_reject(
    curves: decisions.ErrorRejectCurve | Mapping[Any, decisions.ErrorRejectCurve], *, ax: Axes | None = None
) -> Axes:
    """Draw one error-reject curve, or several by name."""
    ax = style.axes(ax)
    named = (
        {style.text(name): curve for name, curve in curves.items()}
        if isinstance(curves, Mapping)
        else {"": curves}
    )
    for k, (label, curve) in enumerate(named.items()):
        ax.plot(curve.rejected, curve.error, color=style.colour(k), label=label)
    ax.set(xlabel="share rejected", ylabel="error on the rest", xlim=(0, 1))
    style.legend(ax)
    return ax


def point_predictions(
    target: Any, powers: Sequence[float] = (0.3, 1, 2, 6), *, ax: Axes | None = None
) -> Axes:
    """Draw the Minkowski risk (E|y - t|^q)^(1/q) of each prediction y and power q, and mark the best."""
    best = [decisions.point_prediction(target, q) for q in powers]
    ax = style.axes(ax)
    ends = as_frozen(target).ppf([0.02, 0.98]) if is_law(target) else np.quantile(target, [0.02, 0.98])
    y = np.union1d(np.linspace(min(ends[0], *best), max(ends[1], *best), 40), best)
    for k, (q, point) in enumerate(zip(powers, best, strict=True)):
        risk = [decisions.minkowski_risk(target, each, q) ** (1 / q) for each in y]
        ax.plot(
            y,
            risk,
            "-o",
            markevery=[int(np.searchsorted(y, point))],
            color=style.colour(k),
            label=f"q = {q:g}",
        )
    ax.set(xlabel="prediction y", ylabel="$(E|y - t|^q)^{1/q}$")
    style.legend(ax)
    return ax


def code_lengths(p: Any, *, ax: Axes | None = None) -> Axes:
    """Draw the length of each symbol's Huffman word beside its information, -log₂ p."""
    code = information.huffman_code(p)
    ax = style.axes(ax)
    places = np.arange(len(code.words))
    ax.bar(
        places,
        [len(word) for word in code.words.values()],
        color=style.POSTERIOR,
        alpha=0.5,
        label="code word",
    )
    with np.errstate(divide="ignore"):
        surprise = -np.log2(distribution("p", p))
    ax.plot(places, surprise, "o", color=style.TRUTH, markersize=4, label=r"$-\log_2 p$")
    named = slice(None, None, 1 + len(places) // 40)
    ax.set_xticks(places[named], [style.text(symbol) for symbol in code.words][named])
    ax.set(
        xlabel="symbol",
        ylabel="bits",
        title=f"mean length {code.mean_length:.3f}, entropy {code.entropy:.3f}",
    )
    style.legend(ax)
    return ax


def maximum_entropy(
    solution: information.MaximumEntropy, *, truth: Law | None = None, ax: Axes | None = None
) -> Axes:
    """Draw a maximum-entropy distribution of a scalar, and over an interval a density to compare it with."""
    if solution.x.ndim != 1:
        raise InputError("solution: expected a distribution of one scalar")
    ax = style.axes(ax)
    if solution.is_density:
        ax.plot(solution.x, solution.p, color=style.POSTERIOR, linewidth=2.5, label="most entropy")
        if truth is not None:
            ax.plot(solution.x, truth.pdf(solution.x), "--", color=style.TRUTH, label="reference")
    else:
        ax.vlines(solution.x, 0, solution.p, color=style.POSTERIOR, linewidth=3)
    ax.set(
        xlabel="x",
        ylabel="density" if solution.is_density else "probability",
        ylim=(0, 1.1 * solution.p.max()),
    )
    style.legend(ax)
    return ax


def degree_scores(table: Any, *, figure: Figure | None = None) -> Figure:
    """Draw the table of `compare_degrees`: least-squares errors, predictive scores and evidence."""
    figure, panels = style.panels(3, figure)
    groups = {
        "least-squares RMS error": {"training_rms": "training", "leave_one_out_rms": "leave-one-out"},
        "log predictive, per row": {
            "holdout": "hold-out",
            "s_fold": "S-fold",
            "leave_one_out": "leave-one-out",
        },
        "log evidence": {"log_evidence": ""},
    }
    for ax, (quantity, columns) in zip(panels, groups.items(), strict=True):
        for k, (column, label) in enumerate(columns.items()):
            ax.plot(
                table.index, table[column], marker="os^"[k], markersize=4, color=style.colour(k), label=label
            )
        ax.set_ylabel(quantity)
        _counted_along_x(ax, "degree")
        style.legend(ax)
    # An overfitted polynomial's error is so large that it would flatten the rest.
    panels[0].set_ylim(0, 2.5 * table["training_rms"].max())
    return figure


def training_curve(model: Any, *, ax: Axes | None = None) -> Axes:
    """Draw a perceptron's mistakes in each epoch, or a network's error after each step."""
    is_network = hasattr(model, "loss_curve_")
    if not is_network and not hasattr(model, "mistakes_"):
        raise InputError("model: expected a fitted Perceptron or BackpropNetwork")
    ax = style.axes(ax)
    values = model.loss_curve_ if is_network else model.mistakes_
    ax.plot(np.arange(1, len(values) + 1), values, "-" if is_network else ".-", color=style.POSTERIOR)
    ax.set(ylabel="error", yscale="log") if is_network else ax.set(
        ylabel="mistakes", ylim=(0, 1.1 * max(values))
    )
    _counted_along_x(ax, "step" if is_network else "epoch")
    return ax


def spectrum(expansion: KarhunenLoeve, *, ax: Axes | None = None) -> Axes:
    """Draw each eigenvalue's share of the variance, and the share that truncation after it leaves."""
    ax = style.axes(ax)
    errors = expansion.truncation_errors_
    terms = np.arange(len(errors))
    ax.bar(terms[1:], expansion.eigenvalues_ / errors[0], color=style.POSTERIOR, label="eigenvalue")
    ax.plot(terms, errors / errors[0], color=style.TRUTH, label="error left")
    ax.axvline(expansion.n_components_, color=style.DATA, linestyle=":", label="terms kept")
    ax.set_ylabel("share of the variance")
    _counted_along_x(ax, "terms")
    style.legend(ax)
    return ax


def reconstructions(
    expansion: KarhunenLoeve,
    x: Any,
    terms: Sequence[int],
    *,
    shape: tuple[int, int] | None = None,
    figure: Figure | None = None,
) -> Figure:
    """Draw one row rebuilt from each number of `terms`, then itself: as images of `shape`, or as curves."""
    row = numbers("x", x).ravel()
    counts = [whole("terms", count) for count in terms]
    if len(row) != len(expansion.mean_) or (shape and np.prod(shape) != len(row)):
        raise InputError(
            f"x has {len(row)} values; expected {len(expansion.mean_)}, which shape must also hold"
        )
    if max(counts, default=0) > expansion.n_components_:
        raise InputError(f"terms holds {max(counts)}; expected at most the {expansion.n_components_} kept")
    parts = (expansion.components_ @ (row - expansion.mean_))[:, None] * expansion.components_
    versions = {f"M = {count}": expansion.mean_ + parts[:count].sum(axis=0) for count in counts} | {"x": row}
    figure, panels = style.panels(len(versions), figure, *((8, (1.2, 1.4)) if shape else (4, (2.4, 2))))
    for ax, (title, version) in zip(panels, versions.items(), strict=True):
        ax.set_title(title)
        if shape:
            ax.imshow(version.reshape(shape), cmap="gray_r", vmin=row.min(), vmax=row.max())
            ax.set_axis_off()
        else:
            ax.plot(row, color=style.DATA, linewidth=0.7)
            ax.plot(version, color=style.POSTERIOR)
    return figure
