"""The result of a check."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.types import Array
from bayeszoo.checks.density import DensityResult, Verdict
from bayeszoo.checks.render import page, terminal, words
from bayeszoo.checks.subject import Quantity, Subject
from bayeszoo.checks.trees import data_tree

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from bayeszoo.checks.engine.sampling import Chains
    from bayeszoo.checks.mcmc import McmcResult, Series

INTERVAL = (0.025, 0.975)
SUMMARIES = ("mean", "sd", "lower", "upper")


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """A verdict on a claimed posterior, with the evidence for it. A test that did not run is None."""

    subject: Subject
    density: DensityResult | None
    mcmc: "McmcResult | None" = None
    chains: "Chains | None" = None
    series: "tuple[Series, ...]" = ()

    @property
    def name(self) -> str:
        """The model's name."""
        return self.subject.name

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader should know beside the verdict, such as what was not tested."""
        return self.subject.notes

    @property
    def verdict(self) -> Verdict:
        """ "fail" if either test failed, else "inconclusive" if either could not decide, else "pass"."""
        order: list[Verdict] = ["fail", "inconclusive", "pass"]
        return min((test.verdict for test in (self.density, self.mcmc) if test), key=order.index)

    @property
    def reason(self) -> str:
        """Why, in one sentence."""
        tests = [test for test in (self.density, self.mcmc) if test]
        decisive = "; ".join(test.reason for test in tests if test.verdict == self.verdict)
        others = [test.reason for test in tests if test.verdict != self.verdict]
        sentence = ", although ".join([decisive, *others])
        return f"{sentence[0].upper()}{sentence[1:]}."

    @property
    def density_error(self) -> float | None:
        """The largest gap found between the claimed log density and the model's."""
        return self.density.error if self.density else None

    @property
    def divergences(self) -> int | None:
        """The number of draws that diverged."""
        return self.chains.divergences if self.chains else None

    @cached_property
    def table(self) -> pd.DataFrame:
        """Each quantity's exact mean, sd and 95% interval beside those of MCMC, with ArviZ's diagnostics.

        `z` is the largest distance from the claim among the quantity's statistics, in standard errors.
        """
        if self.mcmc is None:
            rows = {quantity.name: _claimed(quantity, None) for quantity in self.subject.quantities}
            return pd.DataFrame.from_dict(rows, orient="index")
        rows = {}
        for one in self.series:
            name = one.quantity.name
            distances = [c.z for c in self.mcmc.comparisons if name in c.quantities]
            rows[name] = _claimed(one.quantity, one.exact) | _named("mcmc", _summaries(one.chains))
            rows[name] |= self.mcmc.diagnostics[name]._asdict()
            rows[name] |= {"divergences": self.divergences, "z": max(distances, key=abs, default=np.nan)}
        table = pd.DataFrame.from_dict(rows, orient="index")
        paired = [f"{source}_{summary}" for summary in SUMMARIES for source in ("exact", "mcmc")]
        return table[[*paired, *table.columns.drop(paired)]]

    @cached_property
    def idata(self) -> Any:
        """The chains as an ArviZ DataTree, or None if there are none."""
        if self.chains is None:
            return None
        groups = {"posterior": self.chains.draws, "sample_stats": self.chains.statistics}
        return data_tree(self.subject.model, groups)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the chains to a netCDF file, which `arviz.from_netcdf` reads."""
        if self.idata is None:
            raise InputError("this check ran no MCMC, so it has no draws to save")
        self.idata.to_netcdf(path, engine="h5netcdf")

    def to_dict(self) -> dict[str, Any]:
        """Return the report as plain values for JSON, with None for a number that is not finite."""
        plain: dict[str, Any] = _plain(
            {
                "model": self.name,
                "verdict": self.verdict,
                "reason": self.reason,
                "notes": self.notes,
                **self.subject.details,
                "density_error": self.density_error,
                "mcmc_p_value": self.mcmc.p_value if self.mcmc else None,
                "divergences": self.divergences,
                "table": self.table.to_dict(orient="index"),
            }
        )
        return plain

    @property
    def explanation(self) -> dict[str, str]:
        """What each of ArviZ's diagnostics means, in plain words, and how these chains fare by it."""
        return words.explanation(self)

    def plot(self, figure: "Figure | None" = None) -> "Figure":
        """Draw the claimed density over the draws, the traces, the ranks and the error within its band."""
        from bayeszoo.checks.render.figure import check_figure

        return check_figure(self, figure)

    def to_html(self) -> str:
        """Return the report and its pictures as one self-contained page."""
        return page.html_page([self])

    def _repr_html_(self) -> str:
        return page.html_summary(self)

    def __rich__(self) -> Any:
        return terminal.terminal_view(self)

    def __str__(self) -> str:
        return terminal.plain_text(self)

    __repr__ = __str__


def _named(source: str, values: Any) -> dict[str, Any]:
    return {f"{source}_{summary}": float(value) for summary, value in zip(SUMMARIES, values, strict=True)}


def _summaries(draws: Array) -> tuple[float, ...]:
    with np.errstate(all="ignore"):
        return draws.mean(), draws.std(ddof=1), *np.quantile(draws, INTERVAL)


def _claimed(quantity: Quantity, exact: Array | None) -> dict[str, Any]:
    if (law := quantity.law) is not None:
        return _named("exact", [law.mean(), law.std(), *law.ppf(np.array(INTERVAL))])
    mean, *rest = (np.nan,) * len(SUMMARIES) if exact is None else _summaries(exact)
    return _named("exact", [mean if quantity.mean is None else quantity.mean, *rest])


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not np.isfinite(value) else value
