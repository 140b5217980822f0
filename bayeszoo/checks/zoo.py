"""Checks and converts the zoo's own models."""

from collections.abc import Callable, Iterable
from importlib import import_module
from typing import Any

from bayeszoo.analytic.core import parameters
from bayeszoo.analytic.core.types import Seed
from bayeszoo.catalogue import ENTRIES, Entry
from bayeszoo.checks.judge import SAMPLES, judge
from bayeszoo.checks.mcmc import FALSE_ALARM_RATE
from bayeszoo.checks.report import Report
from bayeszoo.checks.trees import data_tree


def check(
    prior: Any,
    *data: Any,
    claim: Any = None,
    mcmc: bool = True,
    samples: int = SAMPLES,
    tune: int = 400,
    chains: int = 4,
    seed: Seed = 0,
    rate: float = FALSE_ALARM_RATE,
    **known: Any,
) -> Report:
    """Hold a model's closed-form posterior, or `claim`, against its PyMC twin.

    `claim` is a model, its hyperparameters, or anything that `check_model` takes.
    The data arguments are those of `update`. The density test requires that, at many θ,

        log p(θ, data) by PyMC  -  log p(θ | data) by the closed form  =  log evidence.

    The MCMC test, left out by `mcmc=False`, runs `chains` chains of `samples` draws after `tune` steps
    of warm-up, and fails a right answer with chance `rate` at most.

    >>> import bayeszoo as bz
    >>> prior = bz.BetaBernoulli(a=2, b=2)
    >>> bz.check(prior, [1, 1, 0, 1]).verdict
    'pass'
    >>> bz.check(prior, [1, 1, 0, 1], claim=bz.BetaBernoulli(a=5, b=4), mcmc=False).verdict
    'fail'
    """
    subject = _kind(prior).subject(prior, *data, claim=claim, **known)
    return judge(subject, mcmc=mcmc, samples=samples, tune=tune, chains=chains, seed=seed, rate=rate)


def check_zoo(
    entries: Iterable[Entry] = ENTRIES,
    *,
    progress: Callable[[Report], object] | None = None,
    rate: float = FALSE_ALARM_RATE,
    **options: Any,
) -> list[Report]:
    """Check each entry's example, with one false-alarm rate for them all. `options` go to `check`.

    `progress` is called with each report as soon as it is made.

    >>> import bayeszoo as bz
    >>> from bayeszoo.catalogue import ROWS
    >>> [(report.name, report.verdict) for report in bz.check_zoo(ROWS[:2], mcmc=False)]
    [('beta-bernoulli', 'pass'), ('beta-binomial', 'pass')]
    """
    entries, reports = list(entries), []
    for entry in entries:
        reports.append(check(entry.prior, *entry.data, **entry.known, rate=rate / len(entries), **options))
        if progress is not None:
            progress(reports[-1])
    return reports


def to_pymc(prior: Any, *data: Any, **known: Any) -> Any:
    """Return the twin: a `pm.Model` of the prior and the raw data, on which `pm.sample()` works unaided.

    >>> import bayeszoo as bz
    >>> model = bz.to_pymc(bz.NormalGamma(loc=0, kappa=1, shape=2, rate=2), [1.2, 0.4, 2.1])
    >>> [variable.name for variable in model.basic_RVs]
    ['tau', 'mu', 'x']
    """
    return _kind(prior).twin(prior, *data, **known)


def to_arviz(
    prior: Any, *data: Any, samples: int = 1000, chains: int = 4, seed: Seed = 0, **known: Any
) -> Any:
    """Return exact posterior draws as an ArviZ DataTree, laid out as `chains` chains of `samples` draws.

    It also holds the data, the log likelihood and predictive draws, and prior draws if the prior is
    proper, so `az.summary`, `az.loo` and `az.compare` work on it.

    >>> import bayeszoo as bz
    >>> tree = bz.to_arviz(bz.BetaBernoulli(a=2, b=2), [1, 1, 0, 1])
    >>> tree["log_likelihood"]["x"].shape
    (4, 1000, 4)
    """
    sizes = {
        "chains": parameters.whole("chains", chains, 1),
        "samples": parameters.whole("samples", samples, 1),
    }
    model, groups = _kind(prior).exact_groups(prior, *data, **sizes, seed=parameters.generator(seed), **known)
    return data_tree(model, groups)


def _kind(prior: Any) -> Any:
    """Return the module that gives this kind of model its `twin`, `subject` and `exact_groups`."""
    latent = any(kind.__module__.startswith("bayeszoo.analytic.latent.") for kind in type(prior).__mro__)
    return import_module("bayeszoo.checks.mixture" if latent else "bayeszoo.checks.conjugate")
