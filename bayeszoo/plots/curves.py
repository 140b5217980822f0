"""Choosing what to draw of a one-dimensional law: which element, over what range and at which points."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator, MultipleLocator, ScalarFormatter

from bayeszoo.analytic.core.errors import unknown_name
from bayeszoo.analytic.core.summary import element_label
from bayeszoo.analytic.core.types import Array, Law
from bayeszoo.analytic.derived.batches import Model, require_model

# "mu", "w[1]", or a name followed by positions or labels, as in ("w", "age").
type Unknown = str | tuple[Hashable, ...] | None
type Span = tuple[float, float]

_POINTS = 300
_FARTHEST = 1e300
# A law is still legible when it fills this share of the axis.
_LEAST_SHARE = 1 / 14
_MOST_STEMS = 60
_QUARTERS = ("0", "π/2", "±π", "−π/2")


class Element(NamedTuple):
    """One number among a model's unknowns."""

    name: str
    position: Any  # a tuple of integers, which NumPy's types do not accept after an ellipsis
    label: str

    def law(self, model: Model) -> Law:
        """Return its marginal distribution under a model."""
        family = model._proper_family("picture")
        return family.element(self.name, self.position) if self.position else family.marginal(self.name)

    def of(self, values: dict[str, Array]) -> Array:
        """Pick it from draws of all the unknowns."""
        return values[self.name][..., *self.position]


def elements_of(model: Model) -> list[Element]:
    """Return the distinct elements of a model's unknowns; of a symmetric matrix, the upper triangle."""
    return [
        Element(name, position, label)
        for name, dims in model.unknowns.items()
        for label, position in model._elements(name).items()
        if not (dims and dims[-1].endswith("_bis") and position[0] > position[1])
    ]


def element_of(model: Model, unknown: Unknown) -> Element:
    """Return the element that a user names; a bare name means its first, and None the model's first."""
    require_model("model", model)
    if isinstance(unknown, tuple) and len(unknown) > 1:
        name = model._unknown(str(unknown[0]))
        position = model._positions(name, unknown[1:])
        axes = [model.coords[dim] for dim in model.unknowns[name]]
        return Element(name, position, element_label(name, axes, position))
    wanted = unknown[0] if isinstance(unknown, tuple) and unknown else unknown
    labels: list[str] = []
    for name in model.unknowns:
        for label, position in model._elements(name).items():
            if wanted in (None, name, label):
                return Element(name, position, label)
            labels.append(label)
    raise unknown_name("variable", wanted, labels)


def is_discrete(law: Law) -> bool:
    """Say whether a law is over whole numbers."""
    return hasattr(getattr(law, "dist", law), "pmf")


def is_circular(law: Law) -> bool:
    """Say whether a law is over angles, so that its density repeats every full turn."""
    return bool(getattr(getattr(law, "dist", law), "circular", False))


def log_height(law: Law, x: Array) -> Array:
    """Return the log density, or the log probability of a discrete law, at the points of a `grid`."""
    with np.errstate(all="ignore"):
        if is_discrete(law):
            return np.asarray(law.logpmf(x))
        height = np.array(law.logpdf(x) if hasattr(law, "logpdf") else np.log(law.pdf(x)))
    # A law that is found by quadrature gives a huge number where its density is infinite.
    for edge, inside in ((0, 1), (-1, -2)):
        if x[edge] in law.support() and height[edge] > height[inside] + 10:
            height[edge] = np.inf
    return height


def quantiles(law: Law, levels: Any) -> Array:
    """Return quantiles that are finite, although those of a very vague prior lie beyond float64."""
    with np.errstate(divide="ignore", over="ignore"):
        return np.asarray(np.clip(law.ppf(levels), -_FARTHEST, _FARTHEST))


def bulk(law: Law) -> Span:
    """Return the range that shows a law's shape: nearly all its mass, but not the reach of heavy tails."""
    far_low, low, high, far_high = quantiles(law, [0.0005, 0.25, 0.75, 0.9995])
    step = float(is_discrete(law))
    reach = 3.5 * (high - low) + 3 * step
    return padded((max(far_low, low - reach) - step, min(far_high, high + reach) + step), law)


def padded(span: Span, law: Law) -> Span:
    """Return a range with a margin, which reaches the end of the law's support if that is near."""
    low, high = span
    # Where float64 cannot tell the quantiles apart, show the few numbers that it has nearby.
    margin = max(0.04 * (high - low), _POINTS * np.spacing(abs(high)))
    first, last = law.support()
    low = first if low - first < 5 * margin else low - margin
    high = last if last - high < 5 * margin else high + margin
    return float(low), float(high)


def window(needed: Sequence[Span], wanted: Sequence[Span] = (), *, circular: bool = False) -> Span:
    """Return a range that holds the needed spans, and each wanted one that leaves those legible."""
    low, high = needed[0]
    centre, widest = (low + high) / 2, np.inf
    for k, span in enumerate([*needed, *wanted]):
        if k == len(needed):
            widest = (high - low) / _LEAST_SHARE
        start, end = (
            nearest_turn(np.mean(span), centre) - np.mean(span) + np.array(span) if circular else span
        )
        if max(high, end) - min(low, start) <= widest:
            low, high = min(low, start), max(high, end)
    return (centre - np.pi, centre + np.pi) if circular and high - low > 2 * np.pi else (low, high)


def nearest_turn(angle: Any, centre: float) -> Any:
    """Return the same angle, within half a turn of `centre`."""
    return angle - 2 * np.pi * np.round((angle - centre) / (2 * np.pi))


def grid(shown: Span, details: Sequence[Span] = (), *, discrete: bool = False) -> Array:
    """Return points across a range, and as many again across each narrower span within it."""
    points = np.concatenate([np.linspace(*span, _POINTS) for span in (shown, *details)])
    points = np.unique(np.round(points) if discrete else points)
    return points[(points >= shown[0]) & (points <= shown[1])]


def visible_peak(x: Array, height: Array) -> float:
    """Return the height to leave room for, which is not that of a spike to infinity at an edge."""
    usable = np.isfinite(height)
    for spike in x[height == np.inf]:
        usable &= np.abs(x - spike) > 0.015 * (x[-1] - x[0])
    return float(np.max(height[usable], initial=-np.inf))


def draw_curve(
    ax: Axes,
    x: Array,
    height: Array,
    *,
    discrete: bool = False,
    fill: float = 0,
    base: float = 0,
    **look: Any,
) -> None:
    """Draw a density as a line, or a few probabilities as dots, with the area under them shaded by `fill`."""
    height = np.where(np.isfinite(height), height, np.nan)
    if discrete and len(x) <= _MOST_STEMS:
        ax.plot(x, base + height, **{"marker": "o", "markersize": 4, **look, "linewidth": 0.6})
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, nbins="auto"))
    else:
        ax.plot(x, base + height, **{"linewidth": 1.8, **look})
    if fill:
        ax.fill_between(x, base, base + height, color=look["color"], alpha=fill, linewidth=0)


def label_axis(axis: Any, label: str, *, circular: bool = False) -> None:
    """Name an axis. Its ticks stay few enough for long numbers, and angles read within (-π, π]."""
    axis.set_label_text(f"{label} (radians)" if circular else label)
    low, high = axis.get_view_interval()
    # An offset such as "+1.23e1" is easily missed, so it is kept for ticks too long to write out.
    if isinstance(formatter := axis.get_major_formatter(), ScalarFormatter):
        formatter.set_useOffset(bool(high - low < 1e-7 * max(abs(low), abs(high))))
    if circular and high - low > np.pi:
        axis.set_major_locator(MultipleLocator(np.pi / 2))
        axis.set_major_formatter(FuncFormatter(lambda angle, _: _QUARTERS[round(2 * angle / np.pi) % 4]))
    elif circular and max(-low, high) > np.pi:
        digits = max(2, 1 - int(np.floor(np.log10(high - low))))
        axis.set_major_formatter(FuncFormatter(lambda angle, _: f"{nearest_turn(angle, 0):.{digits}f}"))
    if isinstance(axis.get_major_locator(), MaxNLocator) and high - low < 0.05 * max(abs(low), abs(high), 1):
        axis.get_major_locator().set_params(nbins=4)
