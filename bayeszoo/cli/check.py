"""`bayeszoo check`."""

import sys
from collections import Counter
from pathlib import Path
from typing import Any

from rich.console import Console

import bayeszoo as bz
from bayeszoo.analytic.core.errors import InputError
from bayeszoo.catalogue import ENTRIES
from bayeszoo.cli import outputs
from bayeszoo.cli.problem import Request
from bayeszoo.cli.terminal import note, print_json, print_table, progress_bar

# Worst first: the status of several checks is that of the first verdict here that any of them has.
_STATUS = {"fail": 1, "inconclusive": 3, "pass": 0}


def run(asked: Request, *, save: Path | None, page: Path | None, as_json: bool, **options: Any) -> int:
    """Check one model or all, and return the exit status."""
    if save and not (asked.model and options["mcmc"]):
        raise InputError(
            "--save writes the draws of one check, so it needs a MODEL and cannot go with --no-mcmc"
        )
    outputs.require_writable(asked.file, save=save, report=page)
    reports = [_check_one(asked, options)] if asked.model else _check_all(options)
    if as_json:
        print_json([report.to_dict() for report in reports])
    elif asked.model:
        _print_one(reports[0])
    else:
        _print_all(reports)
    if save:
        outputs.write(save, reports[0].save)
    if page:
        from bayeszoo.checks.render.page import html_page

        outputs.write(page, lambda path: path.write_text(html_page(reports), encoding="utf-8"))
    verdicts = {report.verdict for report in reports}
    return next(status for verdict, status in _STATUS.items() if verdict in verdicts)


def _check_one(asked: Request, options: dict[str, Any]) -> Any:
    entry = asked.entry
    if asked.file is None:
        note("the data are a built-in example; give a FILE to check your own")
        return bz.check(asked.example_prior(), *entry.data, **entry.known, **options)
    from bayeszoo.cli.dataset import open_dataset, split

    with open_dataset(asked, asked.choice) as data:
        prior = asked.choice.whole(data.prior(asked.choice))
        arrays, known = split(data.whole())
        return bz.check(prior, *arrays, **known, **options)


def _check_all(options: dict[str, Any]) -> list[Any]:
    with progress_bar(f"Checking {len(ENTRIES)} models") as show:
        done = iter(range(1, len(ENTRIES) + 1))
        return bz.check_zoo(ENTRIES, progress=lambda _: show(next(done) / len(ENTRIES)), **options)


def _print_one(report: Any) -> None:
    # A file or a pipe has no width, and Rich would fold the table to 80 columns.
    Console(width=None if sys.stdout.isatty() else 120).print(report)


def _print_all(reports: list[Any]) -> None:
    """Print a line for each model, and the whole report of any that did not pass."""
    sampled = ("largest |z|", "least ESS", "largest R-hat", "divergences") if reports[0].mcmc else ()
    print_table(("model", "verdict", "density error", *sampled), map(_line, reports), text_columns=2)
    for report in reports:
        if report.verdict != "pass":
            print()
            _print_one(report)
    tally = Counter(report.verdict for report in reports)
    print(f"\n{len(reports)} models: " + ", ".join(f"{count} {verdict}" for verdict, count in tally.items()))


def _line(report: Any) -> list[str]:
    line = [
        report.name,
        report.verdict,
        "" if report.density_error is None else f"{report.density_error:.1e}",
    ]
    if not report.mcmc:
        return line
    table = report.table
    least = table[["ess_bulk", "ess_tail"]].min(axis=None)
    return [
        *line,
        f"{table['z'].abs().max():.2f}",
        f"{least:.0f}",
        f"{table['r_hat'].max():.3f}",
        str(report.divergences),
    ]
