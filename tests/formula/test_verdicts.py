"""Right formulas pass; wrong ones fail, with the input, the hyperparameter and the slip."""

import numpy as np
import pytest
from scipy import stats

import bayeszoo as bz
from benchmarks.study import slips
from tests.laws.examples import over_rows

pytestmark = pytest.mark.mcmc
NORMAL = bz.NormalGamma(0, 1, 2, 2)


@over_rows()
def test_every_row_passes_its_own_formula_and_fails_a_slightly_wrong_one(entry):
    def right(prior, *data, **known):
        return prior.update(*data, **known)

    def wrong(prior, *data, **known):
        values = right(prior, *data, **known).hyperparameters
        return {**values, name: values[name] * 1.0001}

    name = entry.prior.hyperparameter_names[0]
    bz.assert_passes(bz.check_formula(entry.prior, right, cases=6))
    report = bz.check_formula(entry.prior, wrong, cases=6)
    assert (report.verdict, report.finding.name, report.finding.case.size) == ("fail", name, 1)
    assert report.finding.got == pytest.approx(report.finding.want * 1.0001)


@pytest.mark.parametrize(
    ("prior", "functions"),
    [
        (bz.NormalGamma.reference(), {"update": slips.normal_gamma, "mcmc": True}),
        (
            bz.NormalWishart.reference(n_features=3),
            {
                "update": lambda p, x: slips.normal_wishart(
                    p, x, lambda w, s: np.linalg.inv(np.linalg.inv(w) + s)
                )
            },
        ),
        (bz.LinearRegression.reference(n_features=4), {"update": slips.linear_regression}),
        (bz.KnownNoiseRegression([0], [[1]], sigma=1), {"evidence": slips.known_noise_evidence}),
        (bz.GammaPoisson(1, 1), {"predictive": lambda p: stats.nbinom(p.shape, p.rate / (p.rate + 1))}),
        (
            bz.BetaBinomial(1, 1),
            {"predictive": lambda p, x, trials: stats.betabinom.logpmf(x, trials, p.a, p.b)},
        ),
        (
            bz.DirichletCategorical({"a": 1, "b": 2}),
            {"update": lambda p, x: {"alpha": {k: v + np.sum(x == k) for k, v in p.alpha.items()}}},
        ),
    ],
)
def test_textbook_formulas_in_plain_float64_pass(prior, functions):
    bz.assert_passes(bz.check_formula(prior, **functions))


@pytest.mark.parametrize("slip", slips.SLIPS, ids=lambda slip: f"{slip.model}: {slip.what}")
def test_a_realistic_slip_is_caught_and_named(slip):
    report = slip.report()
    assert report.verdict == "fail"
    assert (slip.diagnosis or "") in slip.diagnosed(report)


def test_the_failing_input_is_the_smallest():
    report = bz.check_formula(NORMAL, lambda p, x: slips.normal_gamma(p, x, half=0.5 if len(x) < 3 else 0.6))
    assert report.finding.case.size == 3
    assert report.finding.slip is None


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda p, x: x[1], "raised IndexError in <lambda>"),
        (lambda p: p, "raised TypeError"),
        (lambda p, x: None, "None is not a NormalGamma"),
        (lambda p, x: {"loc": 0}, "it has no kappa"),
        (lambda p, x: {**slips.normal_gamma(p, x), "rate": np.nan}, "invalid result: rate is nan"),
        (lambda p, x: {**slips.normal_gamma(p, x), "rate": [1, 2]}, "invalid result: rate has shape"),
        (lambda p, x: bz.NormalGamma(0, -1, 1, 1), "invalid result: kappa is -1"),
    ],
)
def test_an_exception_or_invalid_result_is_a_finding(function, message):
    report = bz.check_formula(NORMAL, function)
    assert report.verdict == "fail"
    assert message in report.reason
    assert "x = [" in str(report)


def test_an_angle_may_be_given_on_any_turn():
    def positive_angles(prior, x):
        loc, kappa = slips.von_mises(prior, x, prior.concentration)
        return loc % (2 * np.pi), kappa

    bz.assert_passes(bz.check_formula(bz.VonMisesMean(0, 1, concentration=1), positive_angles))


def test_a_formula_may_overwrite_its_data():
    def in_place(prior, x):
        values = slips.normal_gamma(prior, x)
        x[:] = 0
        return values

    bz.assert_passes(bz.check_formula(NORMAL, in_place))


def test_the_twin_overrules_a_closed_form_that_shares_the_slip(monkeypatch):
    monkeypatch.setattr(bz.NormalGamma, "_squares", lambda self, s: s.scatter)
    assert (
        bz.check_formula(NORMAL, lambda p, x: slips.normal_gamma(p, x, prior_mean_term=0)).verdict == "fail"
    )
    assert bz.check_formula(NORMAL, slips.normal_gamma).verdict == "inconclusive"


def test_the_assertion_fails_with_the_report():
    report = bz.check_formula(NORMAL, lambda p, x: slips.normal_gamma(p, x, half=1))
    with pytest.raises(AssertionError, match="n for n/2") as failure:
        bz.assert_passes(report)
    assert str(failure.value) == str(report)
    with pytest.raises(AssertionError, match="inconclusive"):
        bz.assert_passes(bz.check(NORMAL, [1.0, 2.0], samples=20))
