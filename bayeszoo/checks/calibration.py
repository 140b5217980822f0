"""Simulation-based calibration: the truth must rank uniformly among draws from a right posterior."""

import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from rich.console import Console
from rich.progress import track
from scipy import stats

from bayeszoo.analytic.core import parameters
from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.model import Conjugate
from bayeszoo.analytic.core.types import Array, Seed, Values
from bayeszoo.analytic.exponential.custom import OneParameterFamily
from bayeszoo.analytic.latent.mixture.fit import Fit
from bayeszoo.analytic.latent.mixture.model import Mixture
from bayeszoo.catalogue import entry_of
from bayeszoo.checks import conjugate
from bayeszoo.checks.answers import as_model, call
from bayeszoo.checks.density import Verdict
from bayeszoo.checks.marginals import Marginal, is_law
from bayeszoo.checks.mcmc import FALSE_ALARM_RATE
from bayeszoo.checks.mixture_quantities import label_free
from bayeszoo.checks.simulation import Design, Simulated
from bayeszoo.checks.zoo import to_pymc

LOG_LIKELIHOOD = "log likelihood"
# Draws that the truth is ranked among, and MCMC draws for each, which makes them nearly independent.
RANKED, THIN = 99, 10
# Fewer than this could not expose even a posterior that ignores the data.
LEAST_REPLICATES = 30


@dataclass(frozen=True, eq=False, repr=False)
class Calibration:
    """`ranks` holds, for each replicate and quantity, the fraction of posterior draws below the truth."""

    name: str
    ranks: pd.DataFrame
    rate: float
    # Replicates whose chain diverged or never moved.
    unsound: int = 0

    @cached_property
    def table(self) -> pd.DataFrame:
        """Each quantity's mean rank, coverage of its 50% and 90% intervals, and p-value for uniform ranks."""
        ranks = self.ranks.to_numpy()
        distances = 2 * np.abs(ranks - 0.5)
        # Distances from the middle are uniform too, and show a wrong width sooner than the ranks do.
        p_values = np.minimum(*(stats.ks_1samp(u, stats.uniform.cdf).pvalue for u in (ranks, distances)))
        columns = {
            "mean_rank": ranks.mean(axis=0),
            "in_50%": (distances < 0.5).mean(axis=0),
            "in_90%": (distances < 0.9).mean(axis=0),
            "p_value": np.minimum(2 * p_values, 1.0),
        }
        return pd.DataFrame(columns, index=self.ranks.columns)

    @property
    def verdict(self) -> Verdict:
        """ "pass", "fail" or "inconclusive"."""
        if self.table["p_value"].min() * len(self.table) < self.rate:
            return "fail"
        return "inconclusive" if self.unsound or len(self.ranks) < LEAST_REPLICATES else "pass"

    @property
    def reason(self) -> str:
        """Why, in one sentence."""
        count = len(self.ranks)
        if self.verdict == "fail":
            name = self.table["p_value"].idxmin()
            mean, _, covered, p_value = self.table.loc[name]
            return (
                f"The ranks of {name} are not uniform (p = {p_value:.1g}): they average {mean:.2f}, not 0.5, "
                f"and its 90% intervals hold the truth {covered:.0%} of the time."
            )
        if self.unsound:
            return f"The ranks look uniform, but {self.unsound} of the {count} chains diverged or stuck."
        if self.verdict == "inconclusive":
            return f"{count} replicates are too few to judge by; use {LEAST_REPLICATES} or more."
        return f"Over {count} simulated data sets, the ranks of all {len(self.table)} quantities are uniform."

    @cached_property
    def idata(self) -> Any:
        """The ranks as the `prior_sbc` group of an ArviZ DataTree."""
        import arviz_base

        return arviz_base.from_dict(
            {"prior_sbc": {name: u.to_numpy()[None] for name, u in self.ranks.items()}}
        )

    def plot(self, **options: Any) -> Any:
        """Draw ArviZ's ECDF plot of the ranks, which stays near zero if they are uniform."""
        import arviz_plots

        options = {"visuals": {"title": {"parse_math": False}}} | options  # Labels may be a user's text.
        options.setdefault("figure_kwargs", {"layout": "constrained"})  # Or titles run into the row above.
        return arviz_plots.plot_ecdf_pit(self.idata, **options)

    def __str__(self) -> str:
        table = self.table.to_string(float_format="{:.3g}".format)
        return f"{self.name}: {self.verdict}. {self.reason}\n{table}"

    __repr__ = __str__


def calibrate(
    prior: Conjugate[Any] | Mixture,
    n: int = 20,
    replicates: int = 200,
    *,
    update: Callable[..., Any] | None = None,
    twin: bool | Callable[..., Any] = False,
    progress: bool = True,
    seed: Seed = 0,
    rate: float = FALSE_ALARM_RATE,
    **known: Any,
) -> Calibration:
    """Draw θ from the prior and n rows given θ, many times, and rank θ among draws from the posterior.

    The posterior is the closed form's, or `update(prior, *data)`, or MCMC on the twin if `twin` is true,
    or on the `pm.Model` from `twin(prior, *data)`. The data's log likelihood is ranked as well, so an
    answer that ignores the data fails. `known` gives what the rows need, such as `trials=` or `X=`.
    A mixture's posterior is `exact`, and is ranked by quantities that no relabelling changes.

    >>> import bayeszoo as bz
    >>> prior = bz.NormalGamma(loc=0, kappa=1, shape=3, rate=2)
    >>> bz.calibrate(prior, progress=False).verdict
    'pass'
    >>> bz.calibrate(prior, update=lambda prior, x: prior, progress=False).verdict
    'fail'
    """
    name, rng = _name(prior), parameters.generator(seed)
    replicates, rate = parameters.whole("replicates", replicates, 1), parameters.probability("rate", rate)
    if update is not None and twin:
        raise InputError("give either update or twin; one posterior is calibrated at a time")
    for role, function in {"update": update, "twin": None if twin is True else twin or None}.items():
        if function is not None and not callable(function):
            raise InputError(f"{role} is {function!r:.60}; expected a function of the prior and the data")
    prior._require_proper("draws to simulate data from")
    design = Design(prior, n, known, rng)
    if isinstance(prior, Mixture):
        quantities = list(label_free(prior, design.rows.take(slice(0)), None))
    else:
        quantities = list(conjugate.quantities_of(prior, prior))
    rows, unsound = [], 0
    console = Console(stderr=True)
    shown = progress and (sys.stderr.isatty() or console.is_jupyter)
    for _ in track(range(replicates), "Calibrating", console=console, transient=True, disable=not shown):
        case = design.simulate(rng)
        if twin:
            draws, sound = _by_mcmc(to_pymc if twin is True else twin, prior, case, rng)
            unsound += not sound
        else:
            draws = _by_formula(update, prior, case, rng)
        values = {name: np.concatenate([[truth], draws[name]]) for name, truth in case.truth.items()}
        measured = [quantity.of(values) for quantity in quantities]
        with np.errstate(all="ignore"):
            measured.append(_log_likelihood(prior, values, case))
        rows.append([_rank(x[0], x[1:], rng) for x in measured])
    columns = [*(quantity.name for quantity in quantities), LOG_LIKELIHOOD]
    return Calibration(name, pd.DataFrame(rows, columns=columns), rate, unsound)


def _name(prior: Any) -> str:
    if isinstance(prior, Mixture):
        return f"mixture of {_name(prior._row)}"
    return type(prior).__name__ if isinstance(prior, OneParameterFamily) else entry_of(prior).name


def _by_formula(
    update: Callable[..., Any] | None, prior: Any, case: Simulated, rng: np.random.Generator
) -> Values:
    shapes = {name: np.shape(x) for name, x in case.truth.items()}
    if update is None:
        posterior = (prior.exact if isinstance(prior, Mixture) else prior.update)(*case.data, **case.known)
    else:
        posterior = as_model(prior, call(update, prior, case.data, case.known))
    if is_law(posterior) and len(shapes) == 1:
        return {
            name: Marginal(name, posterior, shape, "float64").draw(RANKED, rng)
            for name, shape in shapes.items()
        }
    if not isinstance(posterior, Fit):
        conjugate.require_same_unknowns(posterior, shapes, "update's result")
    draws: Values = posterior.sample(RANKED, rng)
    return draws


def _by_mcmc(
    twin: Callable[..., Any], prior: Any, case: Simulated, rng: np.random.Generator
) -> tuple[Values, bool]:
    from bayeszoo.checks.engine.sampling import sample

    model = call(twin, prior, case.data, case.known)
    for name in case.truth.keys() - getattr(model, "named_vars", {}).keys():
        raise InputError(f"twin returned {model!r:.80}; expected a pm.Model with a variable named {name}")
    chain = sample(model, draws=RANKED * THIN, chains=1, seed=rng)
    draws = {name: chain.draws[name][0, ::THIN] for name in case.truth}
    # A discrete unknown may rightly keep one value.
    moved = all(x.dtype.kind != "f" or np.ptp(x, axis=0).all() for x in draws.values())
    return draws, moved and not chain.divergences


def _log_likelihood(prior: Any, values: Values, case: Simulated) -> Array:
    """Return it for each draw. An approximation may draw a negative rate, which explains no data."""
    try:
        total: Array = prior.log_likelihood(values, *case.data, **case.known).sum(axis=-1)
    except InputError:
        total = np.full(RANKED + 1, -np.inf)
        for i in range(len(total)):
            with suppress(InputError):
                draw = {name: x[i] for name, x in values.items()}
                total[i] = prior.log_likelihood(draw, *case.data, **case.known).sum()
        if total[0] == -np.inf:  # The truth is always possible, so the draws were not at fault.
            raise
    return total


def _rank(truth: float, draws: Array, rng: np.random.Generator) -> float:
    """Return the rank, spread at random over its step and any ties so that it is exactly uniform."""
    return float((np.sum(draws < truth) + rng.random() * (np.sum(draws == truth) + 1)) / (len(draws) + 1))
