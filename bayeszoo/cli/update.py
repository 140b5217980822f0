"""`bayeszoo update`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import bayeszoo as bz
from bayeszoo.analytic.core.errors import InputError
from bayeszoo.catalogue import MIXTURES
from bayeszoo.cli import outputs, posterior, priors
from bayeszoo.cli.cells import reading_order
from bayeszoo.cli.columns import names_of
from bayeszoo.cli.dataset import Dataset, open_dataset, split
from bayeszoo.cli.layout import note_if_renamed
from bayeszoo.cli.problem import Request
from bayeszoo.cli.terminal import listed, note, print_json


def run(
    asked: Request,
    view: posterior.View,
    *,
    start: Path | None,
    by: Sequence[str],
    save: Path | None,
    plot: Path | None,
    as_json: bool,
) -> None:
    """Stream a file through a prior, and print, draw and save the posterior."""
    entry = asked.entry
    if entry in MIXTURES:
        raise InputError(
            f"{entry.name} has no posterior in its own family; use `bayeszoo fit` or `bayeszoo check`"
        )
    if start and asked.prior:
        raise InputError("give --prior or --from, not both: the saved posterior is the prior")
    outputs.require_writable(asked.file, save=save, plot=plot)
    saved = bz.load(start) if start else None
    choice = priors.from_saved(entry, saved, start) if start else asked.choice
    earlier = saved if isinstance(saved, Mapping) else None
    by = _group_columns(by, earlier, start)
    if not by and (view.control is not None or view.best != "highest"):
        raise InputError("--best and --control compare groups, so they need --by")
    with open_dataset(asked, choice, by) as data:
        prior = data.prior(choice)
        if by:
            result, evidence = _update_groups(prior, earlier, data), None
        else:
            result, evidence = _update(prior, data, drawn=plot is not None)
    described = {
        "model": entry.name,
        "rows": data.reader.used,
        "skipped": data.reader.skipped,
        "prior_kind": choice.kind or ("given" if choice.given else "reference"),
        "prior": prior.hyperparameters,
        "constants": prior.constants,
        "labels": prior.labels,
        "prob": view.prob,
        "interval": view.kind,
        **(posterior.of_groups(result, view) if by else posterior.of_one(result, evidence, view)),
    }
    if plot and by:
        outputs.write_plot(plot, posterior.captioned(result, described), prob=view.prob)
    elif plot:
        arrays, known = split(data.drawn())
        outputs.write_plot(plot, result, *arrays, prior=prior, prob=view.prob, **known)
    # Saving comes last: after a failure, the same command must not count the same rows a second time.
    if save:
        bz.save(result, save)
        note(f"wrote {save}")
    if as_json:
        print_json(described)
    else:
        (posterior.print_groups if by else posterior.print_one)(described, prior, result, view)


def _group_columns(by: Sequence[str], earlier: Any, start: Path | None) -> Sequence[str]:
    if earlier is None or by:
        return by
    if not earlier.by:
        raise InputError(f"{start} holds groups; say with --by which column has their labels")
    note(f"grouping by {listed(earlier.by)}, as {start} does")
    return [str(name) for name in earlier.by]


def _update(prior: Any, data: Dataset, *, drawn: bool) -> tuple[Any, float | None]:
    """Return the posterior and the log evidence from one pass, where the public methods would take two."""
    statistic, labels = prior._gather((data.chunks(drawn=drawn),), {}, scored=prior.is_proper)
    if statistic is None:
        return prior, 0.0 if prior.is_proper else None
    return prior._finished(statistic, labels), float(prior._evidence(statistic)) if prior.is_proper else None


def _update_groups(prior: Any, earlier: Any, data: Dataset) -> Any:
    if earlier is not None:
        note_if_renamed(
            "the saved grouping is by", earlier.by, names_of(data.table, data.layout.columns["by"])
        )
        parts = zip(*(label if isinstance(label, tuple) else (label,) for label in earlier), strict=True)
        for column, labels in zip(data.layout.columns["by"], parts, strict=False):
            data.expect(column, labels)
    groups = bz.update_groups(prior if earlier is None else earlier, data.chunks())
    return groups._of(groups.prior, groups._seen and groups._seen.in_order(reading_order))
