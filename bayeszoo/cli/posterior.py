"""A posterior, or one for each group, as plain values and as a table."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import compress
from typing import Any, Literal

import numpy as np

from bayeszoo.analytic.core import parameters
from bayeszoo.analytic.core.errors import ImproperError, InputError, unknown_name
from bayeszoo.analytic.core.summary import Interval, summary_columns
from bayeszoo.analytic.derived.ab_testing import compare_arms
from bayeszoo.analytic.derived.batches import SUMMARY_COLUMNS, summary_cells
from bayeszoo.cli.terminal import counted, figure, listed, note, print_facts, print_table
from bayeszoo.text import printable

# Beyond this, groups are not the arms of an experiment, and comparing them would take longer than the update.
_MOST_COMPARED = 100


@dataclass(frozen=True)
class View:
    """What the user wants to see of a posterior."""

    prob: float
    kind: Interval
    best: Literal["highest", "lowest"]
    control: str | None

    def __post_init__(self) -> None:
        parameters.probability("--prob", self.prob)

    @property
    def interval(self) -> str:
        """The heading of a column of intervals."""
        return f"{100 * self.prob:.10g}% {'HDI' if self.kind == 'hdi' else 'interval'}"


def of_one(posterior: Any, evidence: float | None, view: View) -> dict[str, Any]:
    """Describe a posterior."""
    try:
        family = posterior._proper_family("summary")
    except ImproperError as error:
        raise InputError(f"the data are too few or too alike for this prior: {error}") from None
    # These are the rows of `posterior.summary()`, without the wait for pandas.
    summary = {}
    for name in posterior.unknowns:
        columns = summary_columns(family.elements(name), view.prob, view.kind)
        for label, index in posterior._elements(name).items():
            summary[label] = {column: float(np.asarray(values)[index]) for column, values in columns.items()}
    return {"posterior": posterior.hyperparameters, "log_evidence": evidence, "summary": summary}


def of_groups(groups: Any, view: View) -> dict[str, Any]:
    """Describe each group, and compare them by their first unknown if that is one number."""
    if not groups:
        raise InputError("there are no rows, and so no groups")
    elements, cells = summary_cells(groups._batch(), view.prob, view.kind)
    described = {
        group_name(label): {
            "rows": count,
            "summary": {
                e: dict(zip(SUMMARY_COLUMNS, row, strict=True))
                for e, row in zip(elements, rows.tolist(), strict=True)
            },
        }
        for label, count, rows in zip(groups, groups._statistic().count.tolist(), cells, strict=True)
    }
    if len(described) < len(groups):
        raise InputError("two groups have the same name once their labels are joined by ' / '; rename one")
    values = {name: np.asarray(value).tolist() for name, value in groups.hyperparameters.items()}
    hyperparameters = {group: {name: v[i] for name, v in values.items()} for i, group in enumerate(described)}
    result = {"by": groups.by, "posterior": hyperparameters, "groups": described, "comparison": None}
    unknown, dims = next(iter(groups.prior.unknowns.items()))
    control = next(iter(described)) if view.control is None else view.control
    if control not in described:
        raise unknown_name("group", control, described)
    improper = list(compress(described, np.isnan(cells[:, 0, SUMMARY_COLUMNS.index("median")])))
    if improper:
        note(f"too few data for this prior in {listed(improper)}, so no comparison; give a proper --prior")
    elif len(groups) > _MOST_COMPARED:
        note(f"no probability of being best is given for more than {_MOST_COMPARED} groups")
    elif dims:
        note(f"the groups are not compared, since {unknown} is not one number")
    elif len(groups) > 1:
        named = dict(zip(described, groups.values(), strict=True))
        try:
            arms = compare_arms(named, unknown, (), control, view.best, view.prob)
        except InputError as error:
            note(f"the groups are not compared: {error}")
            return result
        result["comparison"] = {"unknown": unknown, "best": view.best, "control": control}
        for position, group in enumerate(described.values()):
            arm = {column: float(values[position]) for column, values in arms.items()}
            group |= {key: arm[key] for key in ("prob_best", "expected_loss", "prob_beats_control")}
            group["difference"] = {"mean": arm["difference"], "lower": arm["lower"], "upper": arm["upper"]}
    return result


def captioned(groups: Any, described: Mapping[str, Any]) -> Any:
    """Return the groups to draw, each named with its probability of being best if it has one."""
    if not described["comparison"]:
        return groups
    named = zip(described["groups"].items(), groups.values(), strict=True)
    return {f"{name}, P(best) {_chance(group['prob_best'])}": model for (name, group), model in named}


def group_name(label: Any) -> str:
    """Return a group's label as text."""
    return " / ".join(map(str, label)) if isinstance(label, tuple) else str(label)


def print_one(described: Mapping[str, Any], prior: Any, posterior: Any, view: View) -> None:
    """Print what `of_one` returned."""
    evidence = (
        {} if described["log_evidence"] is None else {"log evidence": f"{described['log_evidence']:.4f}"}
    )
    print_facts({**_heading(described, prior), "posterior": _brief(posterior), **evidence})
    print_summary(described["summary"], view.interval)


def print_summary(summary: Mapping[str, Mapping[str, float]], interval: str) -> None:
    """Print a row for each element of each unknown."""
    print_table(
        ("", "mean", "sd", "median", interval), [(label, *_figures(row)) for label, row in summary.items()]
    )


def print_groups(described: Mapping[str, Any], prior: Any, groups: Any, view: View) -> None:
    """Print what `of_groups` returned."""
    print_facts(_heading(described, prior))
    by, comparison = group_name(tuple(groups.by)), described["comparison"]
    rows = []
    for name, group in described["groups"].items():
        for label, row in group["summary"].items():
            is_compared = comparison and label == comparison["unknown"]
            best = [_chance(group["prob_best"]) if is_compared else ""] if comparison else []
            rows.append((name, label, f"{group['rows']:,.15g}", *_figures(row), *best))
    heading = (by, "", "rows", "mean", "sd", "median", view.interval, *(["P(best)"] if comparison else []))
    print_table(heading, rows, text_columns=2)
    if not comparison:
        return
    control = comparison["control"]
    print(f"\nBest is the {view.best} {comparison['unknown']}. Each against {printable(control)}:\n")
    rows = [
        (
            name,
            *_difference(group["difference"]),
            _chance(group["prob_beats_control"]),
            figure(group["expected_loss"]),
        )
        for name, group in described["groups"].items()
        if name != control
    ]
    print_table((by, "difference", f"{100 * view.prob:.10g}% interval", "P(better)", "expected loss"), rows)


def _heading(described: Mapping[str, Any], prior: Any) -> dict[str, str]:
    skipped = f", and {described['skipped']:,} left out" if described["skipped"] else ""
    return {
        "model": described["model"],
        "data": counted(described["rows"], "row") + skipped,
        "prior": _brief(prior) if prior.is_proper else f"{described['prior_kind']} (improper)",
    }


def _brief(model: Any) -> str:
    text = repr(model)
    return text if len(text) <= 200 else f"{type(model).__name__}; --json gives its hyperparameters"


def _figures(row: Mapping[str, float]) -> tuple[str, ...]:
    spread = abs(row["upper"] - row["lower"]) / 4
    mean, median, lower, upper = (figure(row[key], spread) for key in ("mean", "median", "lower", "upper"))
    return mean, figure(row["sd"]), median, f"{lower} to {upper}"


def _difference(row: Mapping[str, float]) -> tuple[str, str]:
    mean, _, _, interval = _figures({**row, "sd": math.nan, "median": math.nan})
    return mean, interval


def _chance(probability: float) -> str:
    """Return a probability, never rounded to certainty."""
    return "<0.0001" if probability < 1e-4 else ">0.9999" if probability > 0.9999 else f"{probability:.4f}"
