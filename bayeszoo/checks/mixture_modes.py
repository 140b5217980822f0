"""A mixture's posterior often has separate modes, and chains that miss one can decide nothing."""

from dataclasses import replace

import numpy as np

from bayeszoo.checks.mcmc import Series, diagnose
from bayeszoo.checks.report import Report

GIBBS_CHAINS = 4
# The error of the Gibbs draws enters every comparison, so they need only have met each other.
_LEAST_GIBBS_ESS = 100
_TAIL = 0.001
# Five times the share that the two tails should hold.
_UNVISITED = 0.01


def allowing_for_modes(report: Report) -> Report:
    """Make the MCMC test inconclusive where either sampler covered only a part of the posterior."""
    if report.mcmc is None or report.mcmc.verdict == "inconclusive":
        return report
    series = [one for one in report.series if one.exact is not None]
    doubt = _unmixed(series) if report.subject.correlated else None
    if not doubt and report.mcmc.verdict == "fail" and report.density and report.density.verdict == "pass":
        doubt = _missed(series)
    if not doubt:
        return report
    return replace(report, mcmc=replace(report.mcmc, verdict="inconclusive", reason=doubt, p_value=np.nan))


def _unmixed(series: list[Series]) -> str | None:
    for one in series:
        effective = diagnose(np.reshape(np.asarray(one.exact), (GIBBS_CHAINS, -1))).ess_bulk
        if effective < _LEAST_GIBBS_ESS:
            return (
                f"the Gibbs chains cannot be trusted: {one.quantity.name} has {effective:.0f} effective "
                f"draws, and {_LEAST_GIBBS_ESS} are needed; raise `samples`"
            )
    return None


def _missed(series: list[Series]) -> str | None:
    """Say so if NUTS kept within the claim's draws, and left a part of them unvisited."""
    shares = {}
    for one in series:
        assert one.exact is not None
        if np.mean((one.chains < one.exact.min()) | (one.chains > one.exact.max())) > _UNVISITED:
            return None
        low, high = np.quantile(one.chains, [_TAIL, 1 - _TAIL])
        shares[one.quantity.name] = float(np.mean((one.exact < low) | (one.exact > high)))
    name = max(shares, key=shares.__getitem__)
    if shares[name] <= _UNVISITED:
        return None
    return (
        f"NUTS seems to have missed a mode: {shares[name]:.0%} of the claim's draws of {name} "
        "lie where its chains hardly went"
    )
