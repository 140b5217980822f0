"""Every closed form agrees with its PyMC twin, and the checker would notice if it did not."""

import json
from pathlib import Path

import numpy as np
import pymc as pm
import pytensor
import pytest
from scipy import stats

import bayeszoo as bz
from bayeszoo.catalogue import ROWS
from bayeszoo.checks import conjugate
from bayeszoo.checks.density import JointDensity
from bayeszoo.checks.judge import judge_chains
from bayeszoo.checks.mcmc import FALSE_ALARM_RATE
from tests.laws.examples import call, over_rows, part, posterior, size
from tests.laws.test_noninformative import noninformative
from tests.shared import shared_table

CASES = json.loads((Path(__file__).parents[1] / "cases" / "conjugate.json").read_text())
SHARE = FALSE_ALARM_RATE / len(ROWS)
QUIET = {"progressbar": False, "compute_convergence_checks": False}


def check(entry, prior=None, rows=None, **options):
    data, known = part(entry, range(size(entry)) if rows is None else rows)
    return bz.check(entry.prior if prior is None else prior, *data, **known, **options)


@pytest.mark.mcmc
@over_rows()
def test_mcmc_matches_the_closed_form_and_not_a_wrong_one(entry):
    report = check(entry, rate=SHARE)
    assert report.verdict == "pass", report
    assert report.density_error < 1e-9
    table = report.table.dropna(subset="exact_mean")
    assert ((table.mcmc_mean - table.exact_mean).abs() < 6 * table.mcse_mean).all()

    # The same chains, against a posterior that saw only the first row.
    wrong = conjugate.subject(
        entry.prior, *entry.data, **entry.known, claim=call(entry.prior.update, entry, [0])
    )
    assert judge_chains(wrong, report.chains, rate=SHARE).verdict == "fail"


@over_rows()
def test_a_planted_wrong_update_fails(entry, monkeypatch):
    right = entry.model._update
    first_row_again = entry.prior._pooled(call(entry.prior._data, entry, [0]), scored=False)
    monkeypatch.setattr(entry.model, "_update", lambda self, s: right(self, s + first_row_again))
    assert check(entry, mcmc=False).verdict == "fail"


@over_rows()
def test_each_hyperparameter_off_by_a_hundredth_of_a_percent_fails(entry):
    right = posterior(entry)
    assert (
        check(entry, claim=entry.model(**right.hyperparameters, **right.constants), mcmc=False).verdict
        == "pass"
    )
    for name, value in right.hyperparameters.items():
        for factor in (1.0001, 0.9999):
            off = value + 1 if name in ("population", "found") else value * factor  # These two are counts.
            claim = entry.model(**right.hyperparameters | {name: off}, **right.constants)
            assert check(entry, claim=claim, mcmc=False).verdict == "fail", (name, factor)


@over_rows()
@pytest.mark.parametrize("kind", ["flat", "reference"])
def test_the_density_test_holds_under_noninformative_priors(entry, kind):
    try:
        prior = noninformative(entry.prior, kind)
    except bz.InputError:
        pytest.skip(f"{entry.name} has no {kind} prior")
    report = check(entry, prior, mcmc=False)
    assert report.verdict == "pass", report
    assert ("up to a constant" in report.reason) == (not prior.is_proper)
    assert check(entry, prior, claim=posterior(entry), mcmc=False).verdict == "fail"


@over_rows()
@pytest.mark.parametrize("rows", [[], [0]], ids=["no rows", "one row"])
def test_the_density_test_holds_for_the_smallest_data(entry, rows):
    assert check(entry, rows=rows, mcmc=False).verdict == "pass"


@over_rows(lambda prior: prior.weighted_rows)
def test_weighted_rows_reach_the_twin(entry):
    weights = np.linspace(0, 2.5, size(entry))
    assert check(entry, weights=weights, mcmc=False).verdict == "pass"
    assert check(entry, weights=weights, claim=posterior(entry), mcmc=False).verdict == "fail"


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_no_reference_case_raises_a_false_alarm(case):
    report = bz.check(
        getattr(bz, case["class"])(**case["prior"]), *case["args"], **case["kwargs"], mcmc=False
    )
    if report.verdict != "pass":
        assert (report.verdict, case["kind"]) == ("inconclusive", "hard"), report
        assert "cannot decide" in report.reason


def test_where_float64_cannot_decide_it_says_so_yet_still_sees_a_gross_error():
    prior, x = bz.NormalGamma(1e9, 1, 2, 2), 1e9 + np.array([0.3, -1.1, 0.8, 2.2, 1.4])
    assert bz.check(prior, x, mcmc=False).reason.startswith("Float64 cannot decide")
    assert bz.check(prior, x, claim=prior.update(x[1:]), mcmc=False).verdict == "fail"


def test_a_wrong_evidence_alone_fails_and_is_named(monkeypatch):
    right = bz.NormalGamma._log_evidence
    monkeypatch.setattr(bz.NormalGamma, "_log_evidence", lambda self, s: right(self, s) + 1e-5)
    report = bz.check(bz.NormalGamma(0, 1, 2, 2), [1, 2, 4], mcmc=False)
    assert (report.verdict, report.density.constant_only) == ("fail", True)


@pytest.mark.mcmc
def test_a_sampler_with_right_marginals_and_no_dependence_fails(monkeypatch):
    right = bz.NormalGamma.sample

    def shuffled(self, n, seed):
        return {name: seed.permutation(x) for name, x in right(self, n, seed).items()}

    monkeypatch.setattr(bz.NormalGamma, "sample", shuffled)
    report = bz.check(bz.NormalGamma(0, 1, 2, 2), [1, 2, 4])
    assert (report.verdict, report.density.verdict) == ("fail", "pass")
    assert "the spread of mu follows tau" in report.reason


@pytest.mark.mcmc
def test_midge_wings_pass_with_the_published_mean():
    report = bz.check(bz.NormalGamma(1.9, 1, 0.5, 0.005), shared_table("midge"))
    assert report.verdict == "pass"
    assert round(report.table.exact_mean["mu"], 3) == 1.814


@pytest.mark.mcmc
@pytest.mark.parametrize("units", [(1, 1), (1e-9, 1e9)])
def test_old_faithful_passes_in_any_units(units):
    units = np.array(units)
    prior = bz.NormalWishart([3, 70] * units, 1, 4, np.diag([0.25, 0.0025] / units**2))
    report = bz.check(prior, shared_table("old_faithful") * units)
    assert report.verdict == "pass", report
    assert "precision[eruptions, waiting]" in report.table.index


@pytest.mark.mcmc
@pytest.mark.parametrize("name", ["norris", "longley"])
@pytest.mark.parametrize("unit", [1, 1e-12, 1e12])
def test_nist_regressions_pass_in_any_units(name, unit):
    table = shared_table(name)
    X = table.drop(columns="y").assign(intercept=1.0)
    report = bz.check(bz.LinearRegression.reference(n_features=X.shape[1]), X, table.y * unit)
    assert report.verdict == "pass", report


@pytest.mark.parametrize(
    ("model", "law"), [(bz.MvNormalPrecision, stats.wishart), (bz.MvNormalCovariance, stats.invwishart)]
)
def test_matrix_priors_are_scipys_at_fractional_degrees_of_freedom(model, law):
    scale, at = [[2, 1], [1, 2]], np.array([[1, 0.5], [0.5, 2]])
    twin = bz.to_pymc(model(2.5, scale, mu=[0, 0]), [])
    assert JointDensity(twin)({twin.free_RVs[0].name: at[None]}) == pytest.approx(law(2.5, scale).logpdf(at))


@pytest.mark.mcmc
@over_rows()
def test_pymc_can_start_and_step_every_twin(entry):
    # Interpreted and very short: compiling every twin would take many minutes.
    model = bz.to_pymc(entry.prior, *entry.data, **entry.known)
    with pytensor.config.change_flags(mode="FAST_COMPILE"):
        tree = pm.sample(2, tune=0, chains=1, model=model, nuts_sampler="pymc", random_seed=0, **QUIET)
    for name, dims in entry.prior.unknowns.items():
        assert tree["posterior"][name].dims == ("chain", "draw", *dims)
        assert np.isfinite(tree["posterior"][name]).all()


@pytest.mark.mcmc
def test_a_plain_pm_sample_of_a_twin_matches_the_closed_form():
    prior, x = bz.NormalGamma(-1, 1.5, 3, 0.8), [2.9, 1.4, 3.6, 2.2, 0.7, 2.5]
    mu = pm.sample(model=bz.to_pymc(prior, x), random_seed=0, **QUIET)["posterior"]["mu"]
    exact = prior.update(x).marginal("mu")
    assert float(mu.mean()) == pytest.approx(exact.mean(), abs=0.2 * exact.std())
