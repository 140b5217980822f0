"""Pictures of a check: the claim over the draws, traces, ranks, and the error as draws accumulate."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import stats

from bayeszoo.analytic.core.errors import InputError
from bayeszoo.checks.mcmc import Series, diagnose
from bayeszoo.plots import style

if TYPE_CHECKING:
    from bayeszoo.checks.report import Report

MOST_ROWS = 6
CAPTION = (
    "Each row is one quantity. The exact density should lie over the draws; the traces should overlap and "
    "not drift; each chain's ranks should be flat; and the error should stay mostly inside its band of "
    "two Monte Carlo standard errors."
)
_RANK_BINS = 10


def check_figure(report: "Report", figure: Figure | None = None) -> Figure:
    """Draw a row of four panels for each quantity; of many, the six farthest from the claim."""
    series = [one for one in report.series if np.isfinite(one.chains).all()]
    if not series:
        raise InputError("this check has no MCMC draws to plot")
    distance = report.table["z"].abs().fillna(0)[[one.quantity.name for one in series]]
    shown = [one for one in series if one.quantity.name in distance.nlargest(MOST_ROWS).index]
    figure, axes = style.panels(4 * len(shown), figure, columns=4, size=(2.7, 1.9))
    panels = {"claim and draws": _density, "trace": _trace, "ranks by chain": _ranks, "error": _error}
    for row, one in enumerate(shown):
        for ax, (title, draw) in zip(axes[4 * row :], panels.items(), strict=False):
            draw(ax, one)
            ax.tick_params(labelsize="small")
            ax.set_title(title if row == 0 else "", fontsize="medium")
    style.legend(axes[0])
    return figure


def _density(ax: Axes, one: Series) -> None:
    law, draws = one.quantity.law, one.chains.ravel()
    ends = [np.quantile(x, [0.002, 0.99]) for x in (draws, one.exact) if x is not None]
    low, high = np.min(ends), np.max(ends)
    discrete = draws.dtype.kind != "f"
    if discrete:
        step = max((high - low) // 40, 1)
        edges = np.arange(np.floor(low) - 0.5, high + step + 0.5, step)
    else:
        edges = np.histogram_bin_edges(draws, 40, (low, high))
    # Normalised by all the draws, not just those in view, so that the heights compare with the density.
    ax.stairs(
        np.histogram(draws, edges)[0] / len(draws) / np.diff(edges),
        edges,
        fill=True,
        color="#bbbbbb",
        label="MCMC",
    )
    if law is not None:
        fine = edges if discrete else np.linspace(edges[0], edges[-1], 121)
        ax.plot(
            (fine[1:] + fine[:-1]) / 2,
            np.diff(law.cdf(fine)) / np.diff(fine),
            color=style.POSTERIOR,
            label="exact",
        )
    elif one.exact is not None:
        heights = np.histogram(one.exact, edges)[0] / len(one.exact) / np.diff(edges)
        ax.stairs(heights, edges, color=style.POSTERIOR, linewidth=1.5, label="claim's draws")
    ax.set_xlabel(
        style.text(one.quantity.name), fontsize="medium" if len(one.quantity.name) < 24 else "x-small"
    )
    ax.set(yticks=[])


def _trace(ax: Axes, one: Series) -> None:
    for k, chain in enumerate(one.chains):
        ax.plot(chain, color=style.colour(k), linewidth=0.4, alpha=0.6)
    ax.set(xlabel="draw")


def _ranks(ax: Axes, one: Series) -> None:
    # Ties are broken at random, or a discrete quantity would never look flat.
    order = np.random.default_rng(0).permutation(one.chains.size)
    ranks = np.empty(one.chains.size)
    ranks[order] = stats.rankdata(one.chains.ravel()[order], method="ordinal") / one.chains.size
    for k, chain in enumerate(ranks.reshape(one.chains.shape)):
        heights, edges = np.histogram(chain, _RANK_BINS, (0, 1), density=True)
        ax.stairs(k + 0.6 * heights, edges, baseline=k, fill=True, color=style.colour(k))
        ax.hlines(k + 0.6, 0, 1, color="black", linewidth=0.6, linestyles="dashed")
    ax.set(xlabel="rank among all draws", yticks=[])


def _error(ax: Axes, one: Series) -> None:
    law, values, what = one.quantity.law, one.chains.astype(float), "mean"
    if law is not None and not np.isfinite(law.std()):
        # Without a variance the mean has no standard error, so follow a bounded average instead.
        values, truth, what = (
            (values <= law.median()).astype(float),
            law.cdf(law.median()),
            "mass below median",
        )
    elif law is not None or one.quantity.mean is not None:
        truth = one.quantity.mean if law is None else law.mean()
    elif one.exact is not None:
        truth = one.exact.mean()
    else:
        truth, what = values.mean(), "mean, against its last value"
    counts = len(values) * np.arange(1, values.shape[1] + 1)
    errors = (values - truth).sum(axis=0).cumsum() / counts
    band = 2 * diagnose(values).mcse_mean * np.sqrt(counts[-1] / counts)
    start = len(counts) // 100
    ax.fill_between(
        counts[start:], -band[start:], band[start:], color=style.POSTERIOR, alpha=0.2, linewidth=0
    )
    ax.plot(counts[start:], errors[start:], color=style.DATA, linewidth=1)
    ax.set(xscale="log", xlabel=f"draws (error of the {what})")
