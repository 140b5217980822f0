"""Forest plots: one interval a line, for many groups or many elements."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from bayeszoo.analytic.core import parameters
from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.types import Array
from bayeszoo.analytic.derived.batches import Model, proper_members, require_model
from bayeszoo.analytic.derived.groups import Groups
from bayeszoo.plots import curves, style
from bayeszoo.plots.curves import Unknown

# Beyond this many lines there is no room for names, so the lines are sorted instead.
MOST_NAMES = 40
_MOST_LINES = 400
_MOST_NUMBERED = 8


def quantile_levels(prob: float) -> Array:
    """Return the levels of a forest's marks: an interval, the quartiles within it, and the median."""
    tail = (1 - parameters.probability("prob", prob)) / 2
    return np.array([tail, max(0.25, tail), 0.5, min(0.75, 1 - tail), 1 - tail])


def ends_in_words(marks: Array, *, circular: bool = False) -> str:
    """Write the ends of an interval with enough digits to tell them apart, however narrow it is."""
    lower, low, median, high, upper = marks
    width = max(high - low, abs(median) * 1e-12) or 1
    digits = int(np.clip(np.log10(max(abs(lower), abs(upper), width) / width) + 2, 3, 15))
    ends = curves.nearest_turn(marks[[0, -1]], 0) if circular else (lower, upper)
    return " to ".join(f"{end:.0f}" if 10**digits <= abs(end) < 1e9 else f"{end:.{digits}g}" for end in ends)


def group_name(label: Hashable) -> str:
    """Return the name of a group, which several columns may define."""
    return ", ".join(map(str, label)) if isinstance(label, tuple) else str(label)


def forest(
    groups: Mapping[Any, Model] | Model,
    *,
    unknown: Unknown = None,
    prob: float = 0.95,
    ax: Axes | None = None,
) -> Axes:
    """Draw the median, quartiles and interval of one unknown in each group, or of each element of a model's.

    `groups` is what `update_groups` returns, or any mapping of labels to posteriors. Over 40 lines are
    sorted and left unnamed, and of over 400, evenly spaced ranks are drawn.

    >>> import bayeszoo as bz
    >>> ax = bz.plots.forest({"old": bz.BetaBernoulli(12, 90), "new": bz.BetaBernoulli(20, 84)})
    >>> [label.get_text() for label in ax.get_yticklabels()]
    ['old', 'new']
    """
    levels = quantile_levels(prob)
    if isinstance(groups, Mapping):
        if not groups:
            raise InputError("groups is empty; expected at least one posterior")
        first = next(iter(groups.values()))
        element = curves.element_of(first, unknown)
        names, label = [group_name(name) for name in groups], element.label
        marks = _group_quantiles(groups, element, levels)
    else:
        first, label = groups, curves.element_of(groups, unknown).name
        elements = [element for element in curves.elements_of(groups) if element.name == label]
        names = [element.label for element in elements]
        every = groups._proper_family("picture").elements(label)
        quantiles = {label: np.array([every.ppf(level) for level in levels])}
        marks = np.array([element.of(quantiles) for element in elements])
        element = elements[0]
    is_angle = any(curves.is_circular(element.law(model)) for model in [first] if model.is_proper)
    ax = draw_forest(ax, names, marks, label, prob, circular=is_angle)
    ax.set_ylabel(style.text(", ".join(map(str, getattr(groups, "by", ()))) or ax.get_ylabel()))
    return ax


def _group_quantiles(groups: Mapping[Any, Model], element: curves.Element, levels: Array) -> Array:
    """Return a row of quantiles for each group, which is NaN while its posterior is improper."""
    if isinstance(groups, Groups):
        batch = groups._batch()
        proper, marks = proper_members(batch), np.full((len(groups), len(levels)), np.nan)
        if proper.any():
            marks[proper] = element.law(batch._at(proper)._with(_known_proper=True)).ppf(levels[:, None]).T
        return marks
    rows = []
    for name, model in groups.items():
        require_model(f"group {name!r}", model)
        own = curves.element_of(model, element.label)
        rows.append(own.law(model).ppf(levels) if model.is_proper else np.nan * levels)
    return np.array(rows)


def draw_forest(
    ax: Axes | None, names: Sequence[str], marks: Array, label: str, prob: float, *, circular: bool = False
) -> Axes:
    """Draw rows of the five quantiles at `quantile_levels`."""
    count, is_named = len(names), len(names) <= MOST_NAMES
    ax = style.panels(1, size=(5.6, forest_height(count)))[1][0] if ax is None else style.axes(ax)
    places, undefined = np.arange(count), np.isnan(marks[:, 2])
    if is_named:
        notes = [" (too few data)" if missing else "" for missing in undefined]
        ax.set_yticks(places, [style.text(name) + note for name, note in zip(names, notes, strict=True)])
    else:
        places = np.unique(np.linspace(0, count - 1, _MOST_LINES).round().astype(int))
        marks = marks[np.argsort(-marks[:, 2])][places]
        ax.set_ylabel(
            f"rank among {count:,}" + f" ({undefined.sum():,} with too few data)" * bool(undefined.any())
        )
    width = 1 if is_named else 0.45
    lower, low, median, high, upper = marks.T
    ax.hlines(places, lower, upper, color=style.POSTERIOR, linewidth=1.2 * width)
    ax.hlines(places, low, high, color=style.POSTERIOR, linewidth=3.6 * width)
    dots: dict[str, Any] = {"markerfacecolor": "white"} if is_named else {"markersize": 1.5}
    ax.plot(median, places, "o", color=style.POSTERIOR if is_named else "black", **dots)
    ax.set_ylim(count - 0.4 + count / 50, -0.6 - count / 50)
    ax.grid(axis="x", alpha=0.25)
    if count <= _MOST_NUMBERED:
        _write_ends(ax, marks, circular=circular)
    curves.label_axis(ax.xaxis, f"{style.text(label)}: median, 50 and {100 * prob:g}%", circular=circular)
    return ax


def _write_ends(ax: Axes, marks: Array, *, circular: bool) -> None:
    """Write each interval over its line, since one that is short beside the others shows only as a dot."""
    left, right = ax.get_xlim()
    for place in np.flatnonzero(~np.isnan(marks[:, 2])):
        third = min(int(3 * (marks[place, 2] - left) / (right - left)), 2)
        look: dict[str, Any] = {
            "ha": ("left", "center", "right")[third],
            "fontsize": "x-small",
            "color": style.DATA,
        }
        ends = ends_in_words(marks[place], circular=circular)
        ax.annotate(ends, (marks[place, 2 * third], place), (0, 5), textcoords="offset points", **look)


def forest_height(count: int) -> float:
    """Return the height in inches that this many lines need."""
    return max(2.2, 0.9 + 0.22 * count + 0.1 * min(count, _MOST_NUMBERED)) if count <= MOST_NAMES else 5.0
