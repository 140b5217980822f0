"""The truth ranks uniformly among draws from a right posterior, and not from a wrong one."""

import matplotlib.pyplot as plt
import numpy as np
import pymc as pm
import pytest
from scipy import stats

import bayeszoo as bz
from bayeszoo.catalogue import ROWS
from tests.laws.examples import over_rows, size

PRIOR = bz.NormalGamma(0, 1, 3, 2)


@over_rows()
def test_every_closed_form_is_calibrated_and_one_that_ignores_the_data_is_not(entry):
    known = {name: value for name, value in entry.known.items() if name != "censored"}
    known |= {"trials": 5} if entry.name == "dirichlet-multinomial" else {}
    options = {"n": size(entry), "rate": 1e-3 / len(ROWS), **known}
    assert bz.calibrate(entry.prior, **options).verdict == "pass"
    ignorant = bz.calibrate(entry.prior, update=lambda prior, *data, **known: prior, **options)
    assert ignorant.verdict == "fail"
    assert "log likelihood" in ignorant.reason


def test_counting_the_data_twice_is_overconfident():
    result = bz.calibrate(PRIOR, update=lambda prior, x: prior.update(x).update(x))
    assert result.verdict == "fail"
    assert result.table.loc["mu", "in_90%"] < 0.85


@pytest.mark.mcmc
def test_a_twin_is_calibrated_and_one_that_takes_variance_for_precision_is_not():
    def wrong(prior, x):
        with pm.Model() as model:
            tau = pm.Gamma("tau", prior.shape, prior.rate)
            pm.Normal("x", pm.Normal("mu", prior.loc, tau=tau), tau=1 / tau, observed=x)
        return model

    assert bz.calibrate(PRIOR, replicates=60, twin=True).verdict == "pass"
    assert bz.calibrate(PRIOR, replicates=60, twin=wrong).verdict == "fail"


def test_too_few_replicates_never_pass():
    assert bz.calibrate(PRIOR, replicates=5).verdict == "inconclusive"


def test_labels_reach_a_formula_and_stay_text_in_the_plot():
    prior = bz.DirichletCategorical({"$x_$": 2, "b": 3})
    result = bz.calibrate(prior, update=lambda prior, x: prior.update(list(x)))
    assert result.verdict == "pass"
    figure = result.plot().viz["figure"].item()
    figure.canvas.draw()
    assert [axes.get_title() for axes in figure.axes][:3] == ["p[$x_$]", "p[b]", "log likelihood"]
    plt.close(figure)


@pytest.mark.parametrize(
    ("prior", "options", "said"),
    [
        (bz.NormalGamma.reference(), {}, "improper"),
        (bz.BetaBinomial(1, 1), {}, "needs trials="),
        (bz.BetaBinomial(1, 1), {"trials": -1}, "trials"),
        (bz.BetaBinomial(1, 1), {"trials": 2.5}, "trials"),
        (bz.KnownNoiseRegression([0], [[1]], sigma=1), {"X": [[1], [2]]}, "n is 20"),
        (PRIOR, {"replicate": 5}, "did you mean 'replicates'"),
        (bz.Hypergeometric(1, 1, 50), {"draws": 10}, "cannot produce these 20 rows"),
        (PRIOR, {"n": 0}, "n"),
        (PRIOR, {"update": lambda prior, x: None}, "update's result"),
        (PRIOR, {"twin": lambda prior, x: pm.Model()}, "a variable named"),
        (PRIOR, {"update": PRIOR}, "expected a function"),
        (PRIOR, {"twin": pm.Model()}, "expected a function"),
        (PRIOR, {"update": bz.NormalGamma.update, "twin": True}, "either"),
    ],
)
def test_bad_input_is_named(prior, options, said):
    with pytest.raises(bz.InputError, match=said):
        bz.calibrate(prior, **options)


@pytest.mark.parametrize(
    "form",
    [
        lambda shape, rate: {"shape": shape, "rate": rate},
        lambda shape, rate: (shape, rate),
        lambda shape, rate: stats.gamma(shape, scale=1 / rate),
    ],
)
def test_a_formula_may_answer_in_any_form_and_need_not_take_optional_data(form):
    def verdict(times):
        def update(prior, x):
            return form(prior.shape + sum(x), prior.rate + times * len(x))

        return bz.calibrate(bz.GammaPoisson(2, 1), replicates=60, update=update).verdict

    assert (verdict(1), verdict(2)) == ("pass", "fail")


def test_categories_reach_a_formula_as_integers():
    def update(prior, x):
        return prior.alpha + np.bincount(x, minlength=3)

    prior = bz.DirichletCategorical([1, 2, 3])
    assert bz.check_formula(prior, update).verdict == "pass"
    assert bz.calibrate(prior, update=update).verdict == "pass"


def test_an_answer_that_draws_impossible_values_gets_a_verdict():
    result = bz.calibrate(bz.GammaPoisson(2, 3), replicates=40, update=lambda _, x: stats.norm(x.mean(), 2))
    assert result.verdict == "fail"


class Rayleigh(bz.OneParameterFamily):
    unknown, bounds, support = "sigma", (0, np.inf), (0, np.inf)
    natural = staticmethod(lambda sigma: -0.5 / sigma**2)
    statistic = staticmethod(np.square)
    log_base = staticmethod(np.log)
    log_normaliser = staticmethod(lambda eta: -np.log(-2 * eta))
    draw = staticmethod(lambda sigma, rng: rng.rayleigh(sigma))


@pytest.mark.parametrize("prior", [bz.Mixture(PRIOR, [1, 2]), Rayleigh(2, 3)], ids=["mixture", "own family"])
def test_models_beyond_the_table_are_calibrated(prior):
    assert bz.calibrate(prior, n=8, replicates=100).verdict == "pass"
    assert bz.calibrate(prior, n=8, replicates=100, update=lambda prior, x: prior).verdict == "fail"
