"""How one unknown's distribution changes as data arrive."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from bayeszoo.analytic.core import parameters
from bayeszoo.analytic.core.data import Data
from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.model import Conjugate
from bayeszoo.analytic.core.types import Array, Law
from bayeszoo.analytic.derived.batches import Model, labelled, require_model
from bayeszoo.plots import curves, style
from bayeszoo.plots.curves import Element, Span, Unknown

# A prior lower than this share of the posterior's peak would look like the axis itself.
_FAINT = 0.02
_MOST_RIDGES = 9
_MOST_STEPS = 60


def densities(
    laws: Law | Model | Mapping[Hashable, Law | Model], *, unknown: Unknown = None, ax: Axes | None = None
) -> Axes:
    """Draw one model or frozen SciPy distribution, or several by label, on common axes.

    >>> import bayeszoo as bz
    >>> ax = bz.plots.densities({"vague": bz.BetaBernoulli(1, 1), "sure": bz.BetaBernoulli(30, 10)})
    >>> ax.get_xlabel()
    'p'
    """
    named: dict[Hashable, Any] = dict(laws) if isinstance(laws, Mapping) else {None: laws}
    if not named:
        raise InputError("laws is empty; expected at least one model or distribution")
    label = unknown if isinstance(unknown, str) else ""
    for name, law in named.items():
        if isinstance(law, Conjugate):
            element = curves.element_of(law, unknown)
            named[name], label = element.law(law), element.label
        elif not hasattr(law, "support") or np.ndim(law.support()[0]):
            raise InputError(f"cannot draw {law!r:.60}; expected a model or a one-dimensional distribution")
    spans = [curves.bulk(law) for law in named.values()]
    first = next(iter(named.values()))
    shown = curves.window(spans, circular=curves.is_circular(first))
    ax, peak = style.axes(ax), 0.0
    for k, (name, law) in enumerate(named.items()):
        discrete = curves.is_discrete(law)
        x = curves.grid(shown, [spans[k]], discrete=discrete)
        height = np.exp(curves.log_height(law, x))
        legend = None if name is None else style.text(name)
        dashes = ("-", "--", ":")[k // len(style.PALETTE) % 3]
        curves.draw_curve(
            ax, x, height, discrete=discrete, fill=0.12, color=style.colour(k), label=legend, linestyle=dashes
        )
        peak = max(peak, curves.visible_peak(x, height))
    return finish(ax, label, first, shown, peak)


def updating(prior: Model, *data: Any, unknown: Unknown = None, ax: Axes | None = None, **known: Any) -> Axes:
    """Draw the prior, likelihood and posterior of one unknown. The data are as for `update`.

    The likelihood is scaled to the posterior's height, with any other unknowns integrated out. A prior
    too faint to see is magnified, and the legend says by how much.

    >>> import bayeszoo as bz
    >>> ax = bz.plots.updating(bz.BetaBernoulli(2, 6), [1, 1, 0, 1, 1])
    >>> [line.get_label() for line in ax.lines]
    ['prior', 'likelihood (scaled)', 'posterior']
    """
    require_model("prior", prior)
    statistic, labels = prior._gather(data, known, scored=False)
    if statistic is None:
        raise InputError("there are no data, so there is no likelihood; densities(prior) draws a prior alone")
    posterior = prior._finished(statistic, labels)
    element = curves.element_of(posterior, unknown)
    # An improper prior has no density to divide by, but a second update divides by the posterior's.
    is_alone = len(curves.elements_of(posterior)) == 1
    twice = posterior._finished(statistic, labels) if is_alone and not prior.is_proper else None
    return draw_update(style.axes(ax), element, prior, posterior, twice)


def draw_update(
    ax: Axes, element: Element, prior: Model | None, posterior: Model, twice: Model | None = None
) -> Axes:
    """Draw a posterior, and as much of its prior and likelihood as is defined."""
    after = element.law(posterior)
    before = element.law(prior) if prior is not None and prior.is_proper else None
    discrete, circular, span = curves.is_discrete(after), curves.is_circular(after), curves.bulk(after)
    others = [] if before is None else [curves.bulk(before)]
    shown = curves.window([span], others, circular=circular)
    if before is not None and not circular:
        shown = curves.window([span], [shown, _likelihood_span(before, after, shown)])
    x = curves.grid(shown, [span, *others], discrete=discrete)
    log_posterior = curves.log_height(after, x)
    log_peak = curves.visible_peak(x, log_posterior)
    lines: dict[str, Array] = {}
    with np.errstate(invalid="ignore"):
        if before is not None:
            log_prior = curves.log_height(before, x)
            log_likelihood = log_posterior - log_prior
            gap = log_peak - curves.visible_peak(x, log_prior)
            if -np.log(_FAINT) < gap < np.inf:
                power = int(np.floor((gap - np.log(1.25)) / np.log(10)))
                lines[f"prior × $10^{{{power}}}$"] = log_prior + power * np.log(10)
            else:
                lines["prior"] = log_prior
        elif twice is not None:
            log_likelihood = curves.log_height(element.law(twice), x) - log_posterior
            log_prior = log_posterior - log_likelihood
            lines["improper prior"] = log_prior - np.nanmedian(log_prior) + log_peak - np.log(5)
        if lines:
            lines["likelihood (scaled)"] = log_likelihood - curves.visible_peak(x, log_likelihood) + log_peak
    looks: list[dict[str, Any]] = [
        {"color": style.PRIOR, "fill": 0.12},
        {"color": style.LIKELIHOOD, "linestyle": "--", "zorder": 3},
    ]
    for (label, line), look in zip(lines.items(), looks, strict=False):
        curves.draw_curve(ax, x, np.exp(line), discrete=discrete, label=label, **look)
    curves.draw_curve(
        ax, x, np.exp(log_posterior), discrete=discrete, fill=0.2, color=style.POSTERIOR, label="posterior"
    )
    top = log_peak if before is None else np.clip(curves.visible_peak(x, log_prior), log_peak, log_peak + 1.5)
    return finish(ax, element.label, after, shown, np.exp(top))


def _likelihood_span(before: Law, after: Law, shown: Span) -> Span:
    """Return where the likelihood is high, looking no further than half the shown width to each side."""
    reach = (shown[1] - shown[0]) / 2
    x = curves.grid((shown[0] - reach, shown[1] + reach), [shown], discrete=curves.is_discrete(after))
    with np.errstate(invalid="ignore"):
        ratio = curves.log_height(after, x) - curves.log_height(before, x)
    x, ratio = x[np.isfinite(ratio)], ratio[np.isfinite(ratio)]
    high = x[ratio > ratio.max(initial=-np.inf) - 4]
    return curves.padded((high[0], high[-1]), before) if len(high) else shown


def finish(ax: Axes, label: str, law: Law, shown: Span, peak: float) -> Axes:
    """Set the limits, labels and legend of a plot of densities."""
    discrete = curves.is_discrete(law)
    ax.set_xlim(shown[0] - discrete / 2, shown[1] + discrete / 2)
    ax.set_ylim(0, 1.22 * peak)
    ax.set_ylabel("probability" if discrete else "density")
    curves.label_axis(ax.xaxis, style.text(label), circular=curves.is_circular(law))
    _legend_above_curves(ax, peak)
    return ax


def _legend_above_curves(ax: Axes, peak: float) -> None:
    """Put the legend above the curves: in one row if it fits, or else in a column with more room."""
    labels = ax.get_legend_handles_labels()[1]
    points = 72 * ax.get_position().width * ax.figure.bbox.width / ax.figure.dpi
    size = min(9.0, points / (0.5 * sum(len(label) + 5 for label in labels) or 1))
    row = {"loc": "upper center", "ncols": len(labels), "fontsize": size, "borderaxespad": 0}
    tight = {"handlelength": 1.3, "handletextpad": 0.4, "columnspacing": 0.8}
    if size > 6.5:
        style.legend(ax, **row, **tight)
        return
    height = 72 * ax.get_position().height * ax.figure.bbox.height / ax.figure.dpi
    share = min(0.45, (14 * len(labels) + 8) / height)
    ax.set_ylim(0, max(ax.get_ylim()[1], peak / (1 - share)))
    style.legend(ax)


def _stages(prior: Model, rows: Data, steps: Sequence[int]) -> dict[int, Model]:
    """Return the posterior after each number of rows, where it is proper."""
    stages, model, seen = {}, labelled(prior, rows.labels), 0
    for step in sorted({parameters.whole("steps", step) for step in steps}):
        if step > len(rows):
            raise InputError(f"steps holds {step}, but there are only {len(rows)} observations")
        if step > seen:
            model = model._finished(model._pooled(rows.take(slice(seen, step)), scored=False), rows.labels)
        seen = step
        if model.is_proper:
            stages[step] = model
    if not stages:
        model._require_proper("picture")
    return stages


def _spaced(count: int, most: int) -> list[int]:
    """Return every number of rows from 0 if they are few, and else numbers that grow by a constant factor."""
    if count < most:
        return list(range(count + 1))
    digits = 1 if most <= _MOST_RIDGES else 2
    steps = {round(float(f"{step:.{digits}g}")) for step in np.geomspace(1, count, most - 1)[:-1]}
    return [0, *sorted(step for step in steps if step < count), count]


def sequence(
    prior: Model,
    *data: Any,
    steps: Sequence[int] | None = None,
    unknown: Unknown = None,
    ax: Axes | None = None,
    **known: Any,
) -> Axes:
    """Draw the posterior after each number of observations in `steps`, as ridges of equal height.

    A step at which the posterior is still improper is left out.

    >>> import bayeszoo as bz
    >>> ax = bz.plots.sequence(bz.BetaBernoulli(1, 1), [1, 0, 1])
    >>> [label.get_text() for label in ax.get_yticklabels()]
    ['prior', '1', '2', '3']
    """
    require_model("prior", prior)
    rows = prior._data(*data, **known)
    stages = _stages(prior, rows, _spaced(len(rows), _MOST_RIDGES) if steps is None else steps)
    element = curves.element_of(stages[max(stages)], unknown)
    laws = [element.law(model) for model in stages.values()]
    spans = [curves.bulk(law) for law in laws]
    discrete, circular = curves.is_discrete(laws[-1]), curves.is_circular(laws[-1])
    shown = curves.window(spans[-1:], spans[::-1], circular=circular)
    shown = shown if circular else curves.padded(shown, laws[0])
    ax, shades = style.axes(ax), LinearSegmentedColormap.from_list("", [style.PALETTE[5], style.POSTERIOR])
    for k, (step, law, span) in enumerate(zip(stages, laws, spans, strict=True)):
        x = curves.grid(shown, [span], discrete=discrete)
        log_height = curves.log_height(law, x)
        own = curves.grid(span, discrete=discrete)
        height = np.exp(np.minimum(log_height - curves.visible_peak(own, curves.log_height(law, own)), 0.2))
        shade = shades(k / len(laws)) if step else style.PRIOR
        curves.draw_curve(
            ax, x, 1.15 * height, discrete=discrete, fill=0.3, base=-k, color=shade, linewidth=1.3
        )
    ax.set_yticks(-np.arange(len(stages)), [f"{step:,}" if step else "prior" for step in stages])
    ax.set(xlim=shown, ylabel="observations")
    curves.label_axis(ax.xaxis, style.text(element.label), circular=circular)
    return ax


def trajectory(
    prior: Model,
    *data: Any,
    unknown: Unknown = None,
    truth: float | None = None,
    prob: float = 0.95,
    ax: Axes | None = None,
    **known: Any,
) -> Axes:
    """Draw the posterior median and interval of one unknown against the number of observations.

    >>> import bayeszoo as bz
    >>> bz.plots.trajectory(bz.GammaPoisson(2, 1), [3, 5, 4, 6], truth=4.5).get_ylabel()
    'lam'
    """
    require_model("prior", prior)
    rows, tail = prior._data(*data, **known), (1 - parameters.probability("prob", prob)) / 2
    stages = _stages(prior, rows, _spaced(len(rows), _MOST_STEPS))
    element = curves.element_of(stages[max(stages)], unknown)
    laws = [element.law(model) for model in stages.values()]
    lower, median, upper = np.array([curves.quantiles(law, [tail, 0.5, 1 - tail]) for law in laws]).T
    if circular := curves.is_circular(laws[-1]):
        centred = curves.nearest_turn(median, median[-1])
        lower, upper = lower + centred - median, upper + centred - median
        median, truth = centred, None if truth is None else curves.nearest_turn(truth, median[-1])
    ax = style.axes(ax)
    ax.fill_between(
        list(stages), lower, upper, color=style.POSTERIOR, alpha=0.2, lw=0, label=f"{100 * prob:g}% interval"
    )
    ax.plot(list(stages), median, color=style.POSTERIOR, label="median")
    # A vague start would flatten all that follows, so the limits heed the later steps first.
    spans = list(zip(lower, upper, strict=True))
    later = spans[len(spans) // 2 :]
    if truth is not None:
        ax.axhline(parameters.real("truth", truth), color=style.TRUTH, linestyle=":", label="truth")
        later.append((truth, truth))
    low, high = curves.window(later, spans[::-1])
    if high > low:
        ax.set_ylim(low - (high - low) / 20, high + (high - low) / 20)
    if len(rows) >= _MOST_STEPS:
        ax.set_xscale("symlog", linthresh=1, linscale=0.3)
    else:
        ax.locator_params(axis="x", integer=True)
    ax.set(xlabel="observations", xlim=(0, max(len(rows), 1)))
    curves.label_axis(ax.yaxis, style.text(element.label), circular=circular)
    style.legend(ax)
    return ax
