"""Runs both tests on a subject."""

import gc
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from bayeszoo.analytic.core import parameters
from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.types import Array, Seed, Values
from bayeszoo.checks.density import POINTS, DensityResult, JointDensity, density_test
from bayeszoo.checks.edges import MOST_ELEMENTS, edge_test
from bayeszoo.checks.mcmc import FALSE_ALARM_RATE, Series, mcmc_test
from bayeszoo.checks.report import Report
from bayeszoo.checks.subject import Subject, is_circular, unwrapped

if TYPE_CHECKING:
    from bayeszoo.checks.engine.sampling import Chains

# With half as many, R-hat passes its limit by chance in about one sound run in a few hundred.
SAMPLES = 2000
# Draws from the claim for each MCMC draw: enough that their own error is the smaller part.
EXACT_PER_DRAW = 2


def judge(
    subject: Subject,
    *,
    mcmc: bool = True,
    samples: int = SAMPLES,
    tune: int = 400,
    chains: int = 4,
    seed: Seed = 0,
    rate: float = FALSE_ALARM_RATE,
) -> Report:
    """Run the density test and, with `mcmc`, the MCMC test at a false-alarm rate of `rate`."""
    samples, tune = parameters.whole("samples", samples, 1), parameters.whole("tune", tune, 1)
    chains, rate = parameters.whole("chains", chains, 2), parameters.probability("rate", rate)
    for_density, for_chains, for_test = parameters.generator(seed).spawn(3)
    if not mcmc:
        if subject.log_density is None:
            raise InputError("mcmc=False leaves nothing to test: only a joint claim has a density test")
        return Report(subject, _density(subject, None, for_density))
    sampled = _sample(subject, draws=samples, tune=tune, chains=chains, seed=for_chains)
    report = judge_chains(subject, sampled, seed=for_test, rate=rate)
    report = replace(report, density=_density(subject, sampled, for_density) if subject.log_density else None)
    return subject.reconsider(report) if subject.reconsider else report


def judge_chains(
    subject: Subject, chains: "Chains", *, seed: Seed = 0, rate: float = FALSE_ALARM_RATE
) -> Report:
    """Run the MCMC test alone, on chains that were sampled from the subject's model."""
    rng = parameters.generator(seed)
    chains = replace(chains, draws=subject.tidy(chains.draws))
    flat = _flattened(chains.draws)
    exact = subject.draw(EXACT_PER_DRAW * int(np.prod(chains.shape)), rng) if subject.draw else None
    series = []
    for quantity in subject.quantities:
        values = _numeric(quantity.of(flat)).reshape(chains.shape)
        claimed = exact is not None and quantity.name not in subject.unclaimed
        series.append(Series(quantity, values, _numeric(quantity.of(exact)) if exact and claimed else None))
    result = mcmc_test(
        series, divergences=chains.divergences, rate=rate, correlated=subject.correlated, rng=rng
    )
    return Report(subject, None, result, chains, tuple(series))


def _sample(subject: Subject, **options: object) -> "Chains":
    # Loading the sampler takes longer than a density test. It makes many objects and no garbage, so
    # collecting meanwhile is time lost.
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        from bayeszoo.checks.engine.sampling import sample
    finally:
        if was_collecting:
            gc.enable()
    return sample(subject.model, **options)  # type: ignore[arg-type]


def _density(subject: Subject, chains: "Chains | None", rng: np.random.Generator) -> DensityResult:
    assert subject.log_density is not None
    if subject.points is not None:
        points = subject.points(POINTS, rng)
    else:
        # The claim's own draws alone would miss a support that is too narrow.
        visited = _flattened((chains or _sample(subject, draws=100, tune=200, chains=2, seed=rng)).draws)
        chosen = rng.integers(len(next(iter(visited.values()))), size=POINTS)
        free = {rv.name: visited[rv.name] for rv in subject.model.free_RVs}
        chosen = np.concatenate([chosen, _outermost(free)])
        points = {name: x[chosen] for name, x in free.items()}
        if subject.draw is not None:
            own = subject.draw(POINTS // 2, rng)
            points = {name: np.concatenate([x, own[name]]) for name, x in points.items()}
        # Tidying may have turned angles out of the range that PyMC allows.
        points = unwrapped(points, {name: 0.0 for name in points if is_circular(subject.model, name)})
    joint, claim = JointDensity(subject.model), subject.log_density
    result = density_test(joint, claim, points, subject.log_evidence, rng)
    if np.isnan(result.error) and not subject.model.discrete_value_vars:
        # Every draw rounded onto the edge of the support, so nothing was tested. Any other points will do.
        from bayeszoo.checks.engine.sampling import Unconstrained

        space = Unconstrained(subject.model)
        inside = space.constrain(space.start + rng.normal(size=(POINTS, len(space.start))))
        points = {name: inside[name] for name in points}
        result = density_test(joint, claim, points, subject.log_evidence, rng)
    # With the evidence known, mass outside the model's support would have shown as a wrong constant.
    if result.verdict == "pass" and subject.log_evidence is None:
        return edge_test(subject.model, joint, claim, points, normalised=subject.draw is not None) or result
    return result


def _outermost(draws: Values) -> Array:
    """Return the draws at which elements are least and greatest: random ones seldom lie in a tail."""
    each = max(MOST_ELEMENTS // len(draws), 1)
    columns = np.hstack([x.reshape(len(x), -1)[:, :each] for x in draws.values()])
    return np.union1d(columns.argmin(axis=0), columns.argmax(axis=0))


def _flattened(draws: Values) -> dict[str, Array]:
    return {name: x.reshape(x.shape[0] * x.shape[1], *x.shape[2:]) for name, x in draws.items()}


def _numeric(values: Array) -> Array:
    return np.asarray(values, dtype=float if np.asarray(values).dtype.kind == "f" else np.int64)
