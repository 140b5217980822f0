"""The verdict on a formula depends on its mathematics, not on how it is written."""

import numpy as np
import pytest
from scipy import stats

import bayeszoo as bz

COIN, MEAN = bz.BetaBernoulli(2, 2), bz.NormalMean(0, 1, sigma=2)
# Each formula is right where k is 1.
FORMS = {
    "list methods": (COIN, "update", lambda k: lambda p, x: (p.a + k * x.count(1), p.b + x.count(0))),
    "list": (COIN, "update", lambda k: lambda p, x: [p.a + k * sum(x), p.b + sum(1 - x)]),
    "scipy": (COIN, "update", lambda k: lambda p, x: stats.beta(p.a + k * sum(x), p.b + sum(1 - x))),
    "n for trials": (
        bz.BetaBinomial(1, 1),
        "update",
        lambda k: lambda p, x, n: (p.a + k * sum(x), p.b + sum(n - x)),
    ),
    "closure": (MEAN, "update", lambda k: lambda p, x: bz.NormalMean(p.loc, p.scale, sigma=2 * k).update(x)),
    "constant in the result": (
        MEAN,
        "update",
        lambda k: lambda p, x: bz.NormalMean(**p.update(x).hyperparameters, sigma=k * p.sigma),
    ),
    "new-style predictive": (
        MEAN,
        "predictive",
        lambda k: lambda p: stats.Normal(mu=p.loc, sigma=k * np.hypot(p.scale, p.sigma)),
    ),
    "posterior predictive": (
        COIN,
        "predictive",
        lambda k: lambda p, x: stats.bernoulli((p.a + sum(x)) / (p.a + p.b + k * len(x))),
    ),
    "predictive of n trials": (
        bz.BetaBinomial(1, 1),
        "predictive",
        lambda k: lambda p, n: stats.betabinom(n, k * p.a, p.b),
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_the_right_formula_passes_and_the_wrong_one_fails(form):
    prior, role, formula = FORMS[form]
    verdicts = [bz.check_formula(prior, **{role: formula(k)}, cases=12).verdict for k in (1, 1.01)]
    assert verdicts == ["pass", "fail"]


def test_a_formula_for_sigma_of_one_is_taken_to_have_forgotten_sigma():
    def update(prior, x):
        return bz.NormalMean(prior.loc, prior.scale, sigma=1).update(x).hyperparameters

    assert bz.check_formula(bz.NormalMean(0, 1, sigma=1), update, cases=12).verdict == "fail"


def test_a_formula_that_needs_two_observations_is_told_so():
    report = bz.check_formula(COIN, lambda p, x: p.update(x) if len(x) > 1 else (np.nan, 1), cases=12)
    assert report.verdict == "fail"
    assert "from two observations on" in report.finding.slip


def test_a_formula_that_closes_over_one_prior_is_told_so():
    assert "never reads the prior" in bz.check_formula(MEAN, lambda _, x: MEAN.update(x)).finding.slip
