"""A report's table and diagnostics as text, for every medium."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from bayeszoo.checks.mcmc import LARGEST_R_HAT, LEAST_ESS

if TYPE_CHECKING:
    from bayeszoo.checks.report import Report


class Cells(NamedTuple):
    """A table as text: each quantity has a line for the exact answer and, if sampled, one for MCMC."""

    header: tuple[str, ...]
    rows: list[tuple[str, ...]]


def cells(report: "Report") -> Cells:
    """Return the report's table, rounded to the precision that each quantity's spread calls for."""
    sampled = report.mcmc is not None
    header = ("", "", "mean", "sd", "2.5%", "97.5%") + (("MCSE", "ESS", "R-hat") if sampled else ())
    rows = []
    for name, row in report.table.iterrows():
        width = next(
            (w for s in ("exact", "mcmc") if (w := row.get(f"{s}_upper", 0) - row.get(f"{s}_lower", 0)) > 0),
            0,
        )
        for source in ("exact", "mcmc") if sampled else ("exact",):
            values = [_number(row[f"{source}_{part}"], width) for part in ("mean", "sd", "lower", "upper")]
            if source == "exact":
                rows.append((str(name), "exact", *values, *[""] * (len(header) - 6)))
            else:
                ess = min(row["ess_bulk"], row["ess_tail"])
                quality = (
                    _formatted(row["mcse_mean"], ".2g"),
                    _formatted(ess, ".0f"),
                    _formatted(row["r_hat"], ".3f"),
                )
                rows.append(("", "MCMC", *values, *quality))
    return Cells(header, rows)


def _number(value: float, width: float) -> str:
    """Show the digits down to about a thousandth of the interval's width, and at least three."""
    if not (np.isfinite(value) and value and 0 < width < np.inf):
        return _formatted(value, ".6g")
    digits = int(np.clip(np.floor(np.log10(abs(value))) - np.floor(np.log10(width)) + 3, 4, 16))
    return f"{value:#.{digits}g}".rstrip(".")


def _formatted(value: float, style: str) -> str:
    return "–" if np.isnan(value) else format(value, style)


def explanation(report: "Report") -> dict[str, str]:
    """Return what each diagnostic means, and how these chains fare by it."""
    if report.mcmc is None or report.chains is None:
        return {}
    table, (chains, draws) = report.table, report.chains.shape
    ess, r_hat = table[["ess_bulk", "ess_tail"]].min(axis=None), table["r_hat"].max()
    return {
        "MCSE": "how far the MCMC mean typically falls from the truth by chance alone.",
        "ESS": f"how many independent draws these {chains} × {draws} are worth, in the bulk or the tails, "
        f"whichever is less. The least here is {_formatted(ess, '.0f')}; {LEAST_ESS} are needed.",
        "R-hat": "near 1 if the chains agree with each other. "
        f"The largest here is {_formatted(r_hat, '.3f')}; the limit is {LARGEST_R_HAT}.",
        "Divergences": f"{report.divergences}. Each is a step where the sampler lost its way, "
        "and may mean that it missed part of the posterior.",
    }
