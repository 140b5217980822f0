"""Published figures, mistakes of other libraries, far tails, and bad input, for the standard table."""

import mpmath as mp
import numpy as np
import pytest
from scipy import stats

import bayeszoo as bz
from tests.laws.examples import assert_mean, over_rows
from tests.laws.test_noninformative import has_noninformative, implied_log_prior
from tests.shared import published, shared_table


def test_horse_kicks_give_their_published_rate():
    deaths, figures = shared_table("horse_kicks")["deaths"], published("horse_kicks")
    fit = bz.GammaPoisson.flat().update(deaths)
    assert fit.mode()["lam"] == pytest.approx(figures["mean"], rel=1e-14)
    assert (fit.shape - 1, fit.rate) == (figures["total_deaths"], 200)
    probabilities = np.exp(fit.log_likelihood(fit.mode(), range(5)))
    np.testing.assert_allclose(probabilities, figures["poisson_probabilities_0_to_4"], atol=5e-5)


def test_exponential_update_and_predictive():
    assert bz.GammaExponential(2, 1).update([10, 15, 20, 25, 30]) == bz.GammaExponential(7, 101)
    assert bz.GammaExponential(3, 7).predictive().mean() == pytest.approx(3.5)


def test_a_censored_row_scores_the_chance_of_lasting_longer():
    model = bz.GammaExponential(3, 7)
    assert model.log_predictive([4, 0], censored=True) == pytest.approx(model.predictive().logsf([4, 0]))
    assert model.update([0]) == bz.GammaExponential(4, 7)


def test_geometric_predictive():
    law = bz.BetaGeometric(2.5, 4).predictive()
    assert law.pmf([0, 1]) == pytest.approx([0, 2.5 / 6.5])
    assert law.pmf(np.arange(1, 100_000)).sum() == pytest.approx(1)


def test_negative_binomial_with_fractional_successes():
    assert bz.BetaNegativeBinomial(3, 4, successes=2.5).predictive().pmf(1) == pytest.approx(
        0.166273, abs=1e-6
    )


def test_negative_binomial_matches_scipy_where_scipy_has_it():
    law, theirs, k = (
        bz.BetaNegativeBinomial(5, 4, successes=3).predictive(),
        stats.betanbinom(3, 5, 4),
        np.arange(30),
    )
    np.testing.assert_allclose([law.cdf(k), law.sf(k)], [theirs.cdf(k), theirs.sf(k)], rtol=1e-10)
    np.testing.assert_allclose([law.stats(), law.interval(0.9)], [theirs.stats(), theirs.interval(0.9)])


@pytest.mark.parametrize(("a", "b", "x"), [(200, 2, 60), (0.2, 3, 1e15), (3, 1e10, 1e9)])
def test_geometric_tails(a, b, x):
    with mp.workdps(50):
        want = float(mp.beta(a, mp.mpf(b) + x) / mp.beta(a, b))
    law = bz.BetaGeometric(a, b).predictive()
    assert law.sf(x) == pytest.approx(want, rel=1e-9, abs=0)
    assert law.isf(want * (1 + 1e-12)) == pytest.approx(x, rel=1e-9)


def test_hypergeometric_mean():
    fit = bz.Hypergeometric(1, 1, 50).update(7, draws=10)
    assert fit.marginal("marked").mean() == pytest.approx(33.66667, abs=1e-5)


def test_hypergeometric_is_bayes_rule_over_every_possible_count():
    prior, x, draws, marked = bz.Hypergeometric(1.5, 4, 30, found=2), [3, 1], [5, 4], np.arange(2, 33)
    first, second = stats.hypergeom.pmf(3, 30, marked - 2, 5), stats.hypergeom.pmf(1, 25, marked - 5, 4)
    likelihood = first * np.nan_to_num(second)
    joint, fit = stats.betabinom.pmf(marked - 2, 30, 1.5, 4) * likelihood, prior.update(x, draws=draws)
    np.testing.assert_allclose(fit.marginal().pmf(marked), joint / joint.sum(), rtol=1e-10)
    np.testing.assert_allclose(
        np.exp(prior.log_likelihood({"marked": marked}, x, draws=draws).sum(1)), likelihood
    )
    assert prior.log_evidence(x, draws=draws) == pytest.approx(np.log(joint.sum()))
    assert fit.entropy() == pytest.approx(stats.entropy(joint))
    assert fit.mode() == {"marked": marked[joint.argmax()]}
    assert prior.mle(x, draws=draws) == {"marked": marked[likelihood.argmax()]}


def test_simulated_draws_never_exceed_what_is_left():
    prior = bz.Hypergeometric(1, 1, 10)
    rows, values = prior._data([0, 0, 0], draws=[3, 3, 4]), {"marked": np.arange(11)[:, None]}
    assert prior._simulate(rows, values, np.random.default_rng(0))["x"].sum(axis=1).tolist() == list(
        range(11)
    )


def test_a_census_leaves_no_doubt():
    fit = bz.Hypergeometric(1, 1, 10).update([2, 5], draws=[4, 6])
    assert fit.summary().loc["marked"].tolist() == [7, 0, 7, 7, 7]
    assert (fit.mode(), fit.entropy()) == ({"marked": 7}, 0)


def test_entropy_of_a_huge_population():
    want = stats.beta(3, 9).entropy() + np.log(1e12)
    assert bz.Hypergeometric(3, 9, 10**12).entropy() == pytest.approx(want, abs=1e-7)


@pytest.mark.parametrize("kind", ["equal-tailed", "hdi"])
def test_an_interval_across_the_cut_holds_its_share_of_the_draws(kind):
    model = bz.VonMisesMean(3, 4, concentration=1)
    lower, upper = model.summary(kind=kind).loc["mu", ["lower", "upper"]]
    assert -np.pi < upper < 0 < lower < np.pi
    for draws in (model.sample(20_000, seed=0)["mu"], model.marginal().rvs(20_000, random_state=0)):
        assert_mean((draws >= lower) | (draws <= upper), 0.95)


@pytest.mark.parametrize("kappa", [0, 0.3, 60, 1e10])
def test_von_mises_areas(kappa):
    law = bz.VonMisesMean(0, kappa, concentration=1).marginal()
    point = float(law.ppf(0.9))
    with mp.workdps(30):
        area = mp.quad(lambda t: mp.exp(kappa * mp.cos(t)), [0, point]) / (2 * mp.pi * mp.besseli(0, kappa))
    assert float(area) == pytest.approx(0.4, rel=1e-9)
    assert law.cdf([-np.pi, point + 4 * np.pi, np.pi]) == pytest.approx([0, 0.9, 1], rel=1e-8)


def test_a_huge_known_shape_keeps_the_evidence():
    k, x = 1e10, [1 + 2e-5, 1 - 1e-5]
    with mp.workdps(50):
        K, rate = mp.mpf(k), 1 / mp.mpf(2**33)
        want = mp.fsum((K - 1) * mp.log(v) - mp.loggamma(K) for v in x) + 2 * mp.log(rate)
        want += mp.loggamma(2 + 2 * K) - (2 + 2 * K) * mp.log(rate + mp.fsum(x))
    assert bz.GammaRate(2, 2.0**-33, known_shape=k).log_evidence(x) == pytest.approx(float(want), abs=1e-9)


@pytest.mark.parametrize(
    ("prior", "variance_only"),
    [
        (bz.GammaPareto(50, 1, minimum=1), False),
        (bz.LogNormal(0, 5, 50, 1), False),
        (bz.BetaGeometric(0.9, 1), False),
        (bz.WeibullScale(0.4, 1, known_shape=2), False),
        (bz.ParetoUniform(1.5, 1), True),
        (bz.GammaRate(1.5, 1, known_shape=2), True),
        (bz.GammaShapeRate(9, 12, 1), True),
    ],
)
def test_moments_that_diverge_are_infinite(prior, variance_only):
    law = prior.predictive()
    assert (np.isfinite(law.mean()), law.var()) == (variance_only, np.inf)


@over_rows(
    lambda prior: (
        list(prior.unknowns.values()) == [()] and prior.independent_rows and has_noninformative(prior)
    )
)
def test_the_reference_prior_of_one_unknown_is_jeffreys(entry):
    if "count" in entry.prior.hyperparameters:
        with pytest.raises(bz.InputError, match=r"use flat\(\)"):
            entry.model.reference(**entry.prior.constants)
        return
    values, log_prior = implied_log_prior(entry, "reference")
    ((name, theta),) = values.items()
    if entry.name == "pareto-uniform":  # a scale, which has no Fisher information of the usual kind
        assert np.ptp(log_prior + np.log(theta)) < 1e-8
        return
    # The information is the log normaliser's second derivative, times the square of d eta / dθ.
    view, h = bz.exponential_family(entry.prior), 1e-3 * np.abs(theta)
    below, above = (view.natural({name: theta + step}) for step in (-h / 9, h / 9))
    bend = (
        view.log_normaliser(above) + view.log_normaliser(below) - 2 * view.log_normaliser((above + below) / 2)
    )
    assert np.ptp(log_prior - np.log(bend / h**2) / 2) < 1e-3


@pytest.mark.parametrize(
    ("prior", "data", "known", "summary"),
    [
        (bz.GammaExponential(2, 3), [1, 2, 6], {"censored": [0, 1, 0]}, {"events": 2, "exposure": 9}),
        (bz.GammaExponential(2, 3), [4], {"censored": True}, {"events": 0, "exposure": 4}),
        (bz.ParetoUniform(2, 3), [1, 6, 2], {}, {"n": 3, "maximum": 6}),
    ],
)
def test_summaries_serve_in_place_of_data(prior, data, known, summary):
    assert prior.update(**summary) == prior.update(data, **known)
    assert prior.log_evidence(**summary) == pytest.approx(prior.log_evidence(data, **known))


URN = bz.Hypergeometric(1, 1, 10)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: bz.GammaExponential(1, 1).update([1, -2]), "row 1 is -2"),
        (lambda: bz.GammaExponential(1, 1).update([1, 2], censored=[1, 2]), "censored: row 1 is 2"),
        (lambda: bz.GammaExponential(1, 1).update([1, 2], censored=0.5), "true or false"),
        (lambda: bz.BetaGeometric(1, 1).update([3, 0]), "row 1 is 0; expected a whole number, 1 or more"),
        (lambda: bz.BetaNegativeBinomial(1, 1, successes=2).update([1.5]), "whole number"),
        (lambda: URN.update([3], draws=2), "no more marked items than draws"),
        (lambda: URN.update([1, 1], draws=6), "add up to 12; expected no more than the 10"),
        (lambda: URN.log_evidence(iter([[1], [1]]), draws=6), "add up to 12"),
        (lambda: URN.predictive(draws=11), "no more than the 10"),
        (lambda: URN.update([1], draws=2, weights=2), "cannot be weighted"),
        (lambda: bz.Hypergeometric(1, 1, 2.5), "population is 2.5"),
        (lambda: bz.ParetoUniform(1, 1).update([1, -1]), "row 1 is -1"),
        (lambda: bz.GammaPareto(1, 1, minimum=2).update([3, 1]), "row 1 is 1; expected the minimum, 2"),
        (lambda: bz.GammaRate(1, 1, known_shape=2).update([0]), "above 0"),
        (lambda: bz.WeibullScale(1, 1, known_shape=5).update([1e100]), "too large"),
        (lambda: bz.LogNormal(0, 1, 1, 1).update([1, 0]), "row 1 is 0"),
        (lambda: bz.LogNormal(0, 1, 1, 1).update(n=3, mean=2, sd=1), "needs its data"),
        (lambda: bz.BetaShapes.flat().update([0.5, 1]), "row 1 is 1; expected a number strictly between"),
        (lambda: bz.VonMisesMean(0, -1, concentration=1), "kappa is -1"),
        (lambda: bz.VonMisesMean.flat(concentration=1).mle([0, np.pi]), "too few"),
    ],
)
def test_bad_input_names_its_cause(mistake, message):
    with pytest.raises(bz.InputError, match=message):
        mistake()
