"""Exact summaries of marginal distributions."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Literal, get_args

import numpy as np

from bayeszoo.analytic.core import parameters
from bayeszoo.analytic.core.errors import unknown_name
from bayeszoo.analytic.core.numbers import Names
from bayeszoo.analytic.core.types import Law, Real

if TYPE_CHECKING:
    import pandas as pd

Interval = Literal["equal-tailed", "hdi"]


def element_label(name: str, axes: Sequence[Names], index: tuple[int, ...]) -> str:
    """Return an element's label as ArviZ writes it, such as `precision[a, b]`."""
    return (
        f"{name}[{', '.join(str(axis[i]) for axis, i in zip(axes, index, strict=True))}]" if index else name
    )


def shortest_interval(law: Law, prob: float) -> tuple[Real, Real]:
    """Return the shortest interval with this much mass: where the density is equal at both ends."""
    log_density = law.logpmf if hasattr(law.dist, "logpmf") else law.logpdf

    def ends(mass_below: Real) -> Real:
        lower = np.maximum(law.ppf(mass_below), law.support()[0])
        return np.stack([lower, law.ppf(np.minimum(mass_below + prob, 1.0))])

    none = np.zeros(np.shape(law.median()))
    low, high = none, none + (1 - prob)
    for _ in range(40):
        middle = (low + high) / 2
        at_lower, at_upper = log_density(ends(middle))
        low, high = np.where(at_lower < at_upper, middle, low), np.where(at_lower < at_upper, high, middle)
    # A density that is highest at an edge of its support has its shortest interval there.
    candidates = np.stack([ends(none), ends(none + (1 - prob)), ends((low + high) / 2)])
    if hasattr(law.dist, "logpmf"):
        # Those ends may each hold more than their share of the mass, so try the runs that start nearby.
        starts = np.maximum(np.add.outer([0, 1, -1], candidates[-1, 0]), law.support()[0])
        needed = law.cdf(starts - 1) + prob
        runs = np.stack([starts, np.where(needed <= 1, law.ppf(np.minimum(needed, 1)), np.inf)], axis=1)
        candidates = np.concatenate([runs, candidates])
    shortest = np.argmin(candidates[:, 1] - candidates[:, 0], axis=0)
    lower, upper = np.take_along_axis(candidates, shortest[None, None], axis=0)[0]
    return lower, upper


def summary_columns(law: Law, prob: float = 0.95, kind: Interval = "equal-tailed") -> dict[str, Real]:
    """Return the mean, sd, median and interval of a law, in the shape of its parameters."""
    prob = parameters.probability("prob", prob)
    if kind not in get_args(Interval):
        raise unknown_name("kind of interval", kind, get_args(Interval))
    # An angle's law is symmetric, so its two kinds of interval are the same arc.
    search = kind == "hdi" and not getattr(getattr(law, "dist", None), "circular", False)
    lower, upper = shortest_interval(law, prob) if search else law.interval(prob)
    return {"mean": law.mean(), "sd": law.std(), "median": law.median(), "lower": lower, "upper": upper}


def summary_table(
    laws: Mapping[str, Law],
    elements: Mapping[str, Mapping[str, tuple[int, ...]]],
    prob: float,
    kind: Interval,
) -> "pd.DataFrame":
    """Return one row for each element of each unknown, in C order."""
    import pandas as pd

    parts = [summary_columns(law, prob, kind) for law in laws.values()]
    columns = {column: np.concatenate([np.ravel(part[column]) for part in parts]) for column in parts[0]}
    return pd.DataFrame(columns, index=[label for name in laws for label in elements[name]])
