"""The MCMC verdict: its refusals, its false-alarm rate, and the report that carries it."""

import json
from dataclasses import replace

import arviz as az
import numpy as np
import pandas as pd
import pymc as pm
import pytest
from scipy import signal, stats

import bayeszoo as bz
from bayeszoo.catalogue import ROWS
from bayeszoo.checks import zoo
from bayeszoo.checks.judge import judge_chains
from bayeszoo.checks.mcmc import Series, mcmc_test
from bayeszoo.checks.subject import Quantity

pytestmark = pytest.mark.mcmc

PRIOR, X = bz.NormalGamma(-1, 1.5, 3, 0.8), [2.9, 1.4, 3.6, 2.2, 0.7, 2.5]


@pytest.fixture(scope="module")
def report():
    return bz.check(PRIOR, X)


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda mu: np.full_like(mu, mu.mean()), "never moved"),
        (lambda mu: np.vstack([mu[:3], np.full_like(mu[0], mu.mean())]), "never moved"),
        (lambda mu: np.repeat(mu[:, ::50], 50, axis=1), "effective draws"),
        (lambda mu: mu * [[1], [1], [1], [0.7]] + [[0], [0], [0], [0.3 * mu.mean()]], "R-hat"),
        (lambda mu: np.where(mu == mu.max(), np.nan, mu), "not finite"),
    ],
)
def test_spoilt_chains_are_inconclusive(report, spoil, said):
    chains = replace(report.chains, draws={**report.chains.draws, "mu": spoil(report.chains.draws["mu"])})
    spoilt = judge_chains(report.subject, chains)
    assert spoilt.verdict == "inconclusive"
    assert said in spoilt.reason


@pytest.mark.parametrize("samples", [1, 3, 50])
def test_short_chains_are_inconclusive(samples):
    assert bz.check(PRIOR, X, samples=samples).verdict == "inconclusive"


def test_a_funnel_diverges_and_is_inconclusive():
    with pm.Model() as model:
        v = pm.Normal("v", 0, 6)
        pm.Normal("x", 0, pm.math.exp(v), shape=3)
    report = bz.check_model(model, {"v": stats.norm(0, 6)})
    assert report.verdict == "inconclusive"
    assert "diverged" in report.reason


def test_a_model_on_which_the_sampler_cannot_start_is_inconclusive():
    with pm.Model() as model:
        pm.Flat("x")  # nutpie refuses a gradient of exactly zero.
    assert bz.check_model(model, lambda x: 0.0).verdict == "inconclusive"


def test_a_failed_density_test_fails_whatever_the_chains():
    assert bz.check(PRIOR, X, claim=PRIOR, samples=10).verdict == "fail"


@pytest.mark.parametrize("law", [stats.cauchy(), stats.geom(0.4)], ids=["heavy-tailed", "discrete"])
def test_false_alarms_come_no_oftener_than_stated(law):
    rng, rate, runs = np.random.default_rng(0), 0.05, 300
    alarms = 0
    for _ in range(runs):
        normal = signal.lfilter([np.sqrt(0.75)], [1, -0.5], rng.normal(size=(4, 1050)))[:, 50:]
        chains = law.ppf(stats.norm.cdf(normal))
        series = Series(Quantity("x", None, law), chains, law.rvs(8000, random_state=rng))
        alarms += mcmc_test([series], divergences=0, rate=rate, rng=rng).verdict == "fail"
    assert 0 < alarms <= stats.binom(runs, rate).ppf(0.999)


def test_a_seed_fixes_the_report(report):
    pd.testing.assert_frame_equal(bz.check(PRIOR, X).table, report.table)
    assert not bz.check(PRIOR, X, seed=1).table.equals(report.table)


def test_the_table_is_arvizs_summary_beside_the_exact_one(report):
    theirs = az.summary(report.idata, ci_prob=0.95, round_to="none").loc[report.table.index]
    exact = PRIOR.update(X).summary()
    for column in ("mean", "sd"):
        assert np.allclose(report.table[f"mcmc_{column}"], theirs[column])
    for column in ("mcse_mean", "ess_bulk", "r_hat"):
        assert np.allclose(report.table[column], theirs[column])
    for column in ("mean", "sd", "lower", "upper"):
        assert np.allclose(report.table[f"exact_{column}"], exact[column])


def test_a_report_is_strict_json_and_its_draws_are_netcdf(tmp_path):
    report = bz.check(bz.DirichletCategorical({"a/b": 1, "<b>$": 2}), ["a/b", "<b>$"])
    assert json.loads(json.dumps(report.to_dict(), allow_nan=False))["posterior"] == {
        "alpha": {"a/b": 2, "<b>$": 3}
    }
    report.save(tmp_path / "draws.nc")
    assert az.from_netcdf(tmp_path / "draws.nc")["posterior"]["p"].equals(report.idata["posterior"]["p"])


def test_the_zoo_shares_one_budget_and_reports_progress(monkeypatch):
    rates, seen, judge = [], [], zoo.judge
    monkeypatch.setattr(
        zoo, "judge", lambda subject, **options: rates.append(options["rate"]) or judge(subject, **options)
    )
    assert bz.check_zoo(ROWS[:4], progress=seen.append, mcmc=False) == seen
    assert rates == [1e-3 / 4] * 4


@pytest.mark.parametrize(
    ("attempt", "said"),
    [
        (lambda: bz.check("normal-gamma", X), "a model of the zoo"),
        (lambda: bz.check(PRIOR, [1, np.nan]), "row 1"),
        (lambda: bz.check(PRIOR, n=3, mean=1, sd=1), "not a summary"),
        (lambda: bz.check(PRIOR, iter([X])), "x"),
        (lambda: bz.check(PRIOR, X, draws=100), "`samples`"),
        (lambda: bz.check(PRIOR, X, chains=1), "chains"),
        (lambda: bz.check(PRIOR, X, rate=0), "rate"),
        (lambda: bz.check(PRIOR, X, seed=-1), "seed"),
        (lambda: bz.check(PRIOR, X, claim=stats.norm()), "claims is"),
        (lambda: bz.check(PRIOR, X, claim=bz.BetaBernoulli(1, 1)), "claim has unknowns"),
        (lambda: bz.check(bz.NormalGamma.reference(), [1.0]), "improper"),
        (lambda: bz.check(PRIOR, X, mcmc=False).save("nowhere.nc"), "no draws"),
    ],
)
def test_bad_input_is_named(attempt, said):
    with pytest.raises(bz.InputError, match=said):
        attempt()
