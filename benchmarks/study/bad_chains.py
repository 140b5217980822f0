"""Checks of right claims on chains that must not be trusted. Each takes a seed and returns a report."""

from dataclasses import replace

import numpy as np
import pymc as pm
from scipy import stats

import bayeszoo as bz
from bayeszoo.checks.judge import judge_chains

PRIOR, DATA = bz.NormalGamma(-1, 1.5, 3, 0.8), [2.9, 1.4, 3.6, 2.2, 0.7]


def too_short(seed):
    return bz.check(PRIOR, DATA, samples=50, seed=seed)


def stuck(seed):
    """One chain of a sound run stands still for its second half."""
    report = bz.check(PRIOR, DATA, seed=seed)
    draws = {name: np.array(x) for name, x in report.chains.draws.items()}
    for x in draws.values():
        x[0, 500:] = x[0, 500]
    return judge_chains(report.subject, replace(report.chains, draws=draws), seed=seed)


def funnel(seed):
    with pm.Model() as model:
        log_variance = pm.Normal("log_variance", 0, 3)
        pm.Normal("x", 0, pm.math.exp(log_variance / 2), shape=9)
    return bz.check_model(model, {"log_variance": stats.norm(0, 3)}, seed=seed)


def wall(seed):
    """A bound that the sampler is not told of, which it meets as divergences."""
    with pm.Model() as model:
        x = pm.Normal("x")
        pm.Potential("wall", pm.math.switch(x > -1, 0.0, -np.inf))
    return bz.check_model(model, {"x": stats.truncnorm(-1, np.inf)}, seed=seed)


BAD_CHAINS = {
    "too short: 4 × 50 draws": too_short,
    "stuck: half of one chain": stuck,
    "divergent: a hidden wall": wall,
    "divergent or slow: Neal's funnel": funnel,
}
