"""The MCMC test: are the chains fit to judge by, and do they agree with the claim within their own error?

Draws are judged through u, the claimed CDF of each, which is uniform if the claim is right. Averages of
u and (u - ½)² are then bounded and close to normal however heavy the tails, which the mean and sd are not.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy import special

from bayeszoo.analytic.core.types import Array, Law
from bayeszoo.checks.density import Verdict
from bayeszoo.checks.subject import Quantity

FALSE_ALARM_RATE = 1e-3
# The usual limits for rank-normalised diagnostics (Vehtari and others, 2021).
LARGEST_R_HAT = 1.01
LEAST_ESS = 400
MOST_PAIRS = 100
# The CDF of a claim that has draws is evaluated at only this many points, as it may need quadrature.
KNOTS = 48


@dataclass(frozen=True)
class Series:
    """A quantity's values in the chains, by chain and draw, and in the draws from the claim."""

    quantity: Quantity
    chains: Array
    exact: Array | None


class Diagnostics(NamedTuple):
    """ArviZ's diagnostics for one quantity."""

    mcse_mean: float
    ess_bulk: float
    ess_tail: float
    r_hat: float


class Comparison(NamedTuple):
    """One statistic's distance from its claimed value, in standard errors, and the chance of one so large."""

    what: str
    quantities: tuple[str, ...]
    z: float
    p_value: float


@dataclass(frozen=True)
class McmcResult:
    """The verdict, its reason as a clause, and all that it rests on."""

    verdict: Verdict
    reason: str
    comparisons: tuple[Comparison, ...]
    diagnostics: dict[str, Diagnostics]
    # The chance, if the claim is right, of a worst comparison as bad as this one (Bonferroni's bound).
    p_value: float = np.nan


def mcmc_test(
    series: Sequence[Series],
    *,
    divergences: int,
    rate: float = FALSE_ALARM_RATE,
    correlated: bool = False,
    rng: np.random.Generator,
) -> McmcResult:
    """Judge chains against a claim, failing a right one with chance `rate` at most."""
    diagnostics = {one.quantity.name: diagnose(one.chains) for one in series}
    moving = [one for one in series if not _known_for_certain(one)]
    if fault := _fault(moving, diagnostics, divergences):
        return McmcResult("inconclusive", f"the chains cannot be trusted: {fault}", (), diagnostics)
    with np.errstate(all="ignore"):
        direct = [comparison for one in moving for comparison in _against_law(one, rng)]
        sampled = list(_against_draws([one for one in moving if one.exact is not None], correlated, rng))
    # Each kind gets an equal share of the budget, so that many pairs do not blunt the few marginals.
    kinds = [kind for kind in (direct, sampled) if kind]
    if not kinds:
        return McmcResult("pass", "the chains are sound", (), diagnostics)
    p_value, worst = min((c.p_value * len(kind) * len(kinds), c) for kind in kinds for c in kind)
    comparisons = (*direct, *sampled)
    if p_value < rate:
        distance = (
            f"{abs(worst.z):.1f} Monte Carlo standard errors" if np.isfinite(worst.z) else "impossibly far"
        )
        return McmcResult(
            "fail", f"by MCMC, {worst.what} is {distance} from the claim", comparisons, diagnostics, p_value
        )
    reason = f"MCMC agrees within its Monte Carlo error on all {len(comparisons)} statistics"
    return McmcResult("pass", reason, comparisons, diagnostics, min(p_value, 1.0))


def diagnose(chains: Array) -> Diagnostics:
    """Return ArviZ's diagnostics, taken on standardised draws because it treats tiny ones as constant."""
    from arviz_stats.base import array_stats  # Slow to load, and the density test does without it.

    if not np.isfinite(chains).all() or np.ptp(chains) == 0 or chains.shape[1] < 4:
        return Diagnostics(np.nan, np.nan, np.nan, np.nan)
    width = float(np.ptp(chains))
    scaled = (chains - chains.flat[0]) / width
    with np.errstate(all="ignore"):
        return Diagnostics(
            width * float(array_stats.mcse(scaled)),
            float(array_stats.ess(scaled)),
            float(array_stats.ess(scaled, method="tail", prob=(0.05, 0.95))),
            float(array_stats.rhat(scaled)),
        )


def _known_for_certain(one: Series) -> bool:
    """Say whether a quantity has one value by right, like the diagonal of a correlation matrix."""
    value = one.chains.flat[0]
    if one.exact is not None:
        return bool((one.exact == value).all() and (one.chains == value).all())
    # Continuous unknowns start apart, so stuck chains would differ from each other.
    unclaimed = one.quantity.law is None and one.quantity.mean is None
    return unclaimed and one.chains.dtype.kind == "f" and bool((one.chains == value).all())


def _fault(series: Sequence[Series], diagnostics: dict[str, Diagnostics], divergences: int) -> str | None:
    if divergences:
        return f"{divergences} {'draw' if divergences == 1 else 'draws'} diverged"
    for one in series:
        name = one.quantity.name
        _, bulk, tail, r_hat = diagnostics[name]
        if not np.isfinite(one.chains).all():
            return f"some draws of {name} are not finite"
        if (np.ptp(one.chains, axis=1) == 0).any():
            return f"a chain never moved in {name}"
        if not min(bulk, tail) >= LEAST_ESS:
            effective = np.nan_to_num(min(bulk, tail))
            return f"{name} has {effective:.0f} effective draws, and {LEAST_ESS} are needed; raise `samples`"
        if not r_hat <= LARGEST_R_HAT:
            return f"they disagree about {name} (R-hat {r_hat:.3f}, above {LARGEST_R_HAT})"
    return None


def _against_law(one: Series, rng: np.random.Generator) -> Iterator[Comparison]:
    quantity, names = one.quantity, (one.quantity.name,)
    if quantity.law is not None:
        centred = _uniforms(quantity.law, one, rng) - 0.5
        yield _compare(f"the location of {quantity.name}", names, centred, 0.0, 1 / 12)
        yield _compare(f"the spread of {quantity.name}", names, centred**2, 1 / 12, 1 / 180)
    if quantity.mean is not None:
        variance = max(one.chains.var(), 0.0 if one.exact is None else one.exact.var())
        yield _compare(f"the mean of {quantity.name}", names, one.chains, quantity.mean, variance)


def _uniforms(law: Law, one: Series, rng: np.random.Generator) -> Array:
    """Return the CDF at each draw, spread at random across any step so that it is exactly uniform."""
    if one.exact is not None:
        knots = np.unique(np.sort(one.exact)[np.linspace(0, len(one.exact) - 1, KNOTS).astype(int)])
        steps = np.concatenate([[0.0], law.cdf(knots), [1.0]])
        step = np.searchsorted(knots, one.chains)
        low, high = steps[step], steps[step + 1]
    else:
        high = law.cdf(one.chains)
        low = high if one.chains.dtype.kind == "f" else law.cdf(one.chains - 1)
    uniforms: Array = low + rng.random(one.chains.shape) * (high - low)
    return uniforms


def _against_draws(
    series: Sequence[Series], correlated: bool, rng: np.random.Generator
) -> Iterator[Comparison]:
    """Compare ranks among the claim's own draws: of each quantity, then of pairs of them."""
    ranks = {one.quantity.name: _ranks(one, rng) for one in series}

    def compare(what: str, **powers: int) -> Comparison:
        chains, exact = (np.prod([ranks[name][i] ** p for name, p in powers.items()], axis=0) for i in (0, 1))
        size = _effective(exact[None]) if correlated else len(exact)
        return _compare(what, tuple(powers), chains, exact.mean(), exact.var(), size)

    for name in ranks:
        yield compare(f"the location of {name}, against the claim's own draws,", **{name: 1})
        yield compare(f"the spread of {name}, against the claim's own draws,", **{name: 2})
    quantities = [one.quantity for one in series if one.quantity.group is not None]
    pairs = [(a.name, b.name) for a, b in combinations(quantities, 2) if a.group == b.group]
    for i in rng.permutation(len(pairs))[:MOST_PAIRS]:
        a, b = pairs[i]
        yield compare(f"the correlation of {a} and {b}", **{a: 1, b: 1})
        yield compare(f"the way the spread of {a} follows {b}", **{a: 2, b: 1})
        yield compare(f"the way the spread of {b} follows {a}", **{b: 2, a: 1})


def _ranks(one: Series, rng: np.random.Generator) -> tuple[Array, Array]:
    """Return both samples as ranks among the exact draws, from -½ to ½, with ties broken at random."""
    assert one.exact is not None
    ordered = np.sort(one.exact)

    def centred(x: Array) -> Array:
        low, high = np.searchsorted(ordered, x), np.searchsorted(ordered, x, side="right")
        ranks: Array = (low + rng.random(x.shape) * (high - low + 1)) / (len(ordered) + 1) - 0.5
        return ranks

    return centred(one.chains), centred(one.exact)


def _effective(values: Array) -> float:
    """Return the effective sample size for the mean of this very series, never more than its length."""
    from arviz_stats.base import array_stats

    return min(float(array_stats.ess(values / (np.ptp(values) or 1.0), method="mean")), values.size)


def _compare(
    what: str, names: tuple[str, ...], values: Array, mean: float, variance: float, others: float = np.inf
) -> Comparison:
    """Compare an average with its claimed value, which is itself an average of `others` draws."""
    if not np.isfinite(values).all():
        return Comparison(what, names, np.inf, 0.0)
    size = _effective(values)
    z = float((values.mean() - mean) / np.sqrt(variance * (1 / size + 1 / others)))
    # The effective size is itself estimated, about as well as a variance from a tenth as many draws.
    p_value = 2 * special.stdtr(max(min(size, others) / 10, 10), -abs(z))
    return Comparison(what, names, z, float(p_value))
