"""Priors that are fitted, stated, mixed or converted say what they were asked to."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy import integrate, optimize, stats

import bayeszoo as bz
from tests.laws.examples import assert_draws_follow, assert_same, call, over_rows, posterior, size


def simulated_groups(entry, truth, count, seed=0):
    """Groups whose unknowns are drawn from `truth`, each with the example's rows simulated anew."""
    rng = np.random.default_rng(seed)
    rows = call(truth._data, entry)
    draws = {name: values[:, None] for name, values in truth.sample(count, rng).items()}
    simulated = truth._simulate(rows, draws, rng)
    arrays = {name: np.concatenate([array] * count) for name, array in rows.arrays.items()}
    arrays |= {name: array.reshape(arrays[name].shape) for name, array in simulated.items()}
    return arrays | {"by": np.repeat(np.arange(count), len(rows))}


@over_rows()
def test_the_fitted_prior_has_more_evidence_than_the_true_one(entry):
    data = simulated_groups(entry, entry.prior, 12 if "count" in entry.prior.hyperparameters else 40)
    fitted = bz.empirical_bayes(entry.prior, **data)
    assert type(fitted) is type(entry.prior)
    gain = bz.Groups(fitted).log_evidence(**data) - bz.Groups(entry.prior).log_evidence(**data)
    # Twice the gain is about chi-squared, with one degree of freedom for each free value.
    assert 0 < gain < 30


def test_the_fitted_beta_is_the_beta_binomial_maximum():
    rng = np.random.default_rng(0)
    trials = np.append(rng.integers(5, 300, 200), 12)
    hits = np.append(rng.binomial(trials[:-1], rng.beta(20, 60, 200)), 0)
    groups = bz.update_groups(bz.BetaBinomial(1, 1), hits, trials=trials, by=np.arange(201))
    fitted = bz.empirical_bayes(groups)
    want = optimize.minimize(
        lambda logs: -stats.betabinom.logpmf(hits, trials, *np.exp(logs)).sum(),
        [1, 1],
        method="Nelder-Mead",
        options={"xatol": 1e-7, "fatol": 1e-9},
    )
    np.testing.assert_allclose([fitted.a, fitted.b], np.exp(want.x), rtol=1e-4)
    assert 0.15 < groups.with_prior(fitted)[200].marginal().mean() < 0.25


@pytest.mark.parametrize("unit", [1e-8, 1, 1e8])
def test_the_fitted_normal_has_its_closed_form_in_any_units(unit):
    x = unit * np.random.default_rng(0).normal(1000, 3, 50)
    fitted = bz.empirical_bayes(bz.NormalMean.flat(sigma=unit), x, by=range(50))
    assert fitted.loc == pytest.approx(x.mean(), rel=1e-8)
    assert fitted.scale == pytest.approx(np.sqrt(x.var() - unit**2), rel=1e-5)


def test_groups_that_do_not_differ_are_pooled_and_no_more():
    groups = bz.update_groups(bz.BetaBinomial(1, 1), [30] * 5, trials=100, by=range(5))
    fitted = bz.empirical_bayes(groups)
    assert fitted.a + fitted.b == pytest.approx(502, rel=0.01)
    assert fitted.marginal().mean() == pytest.approx(0.3, abs=0.002)


@pytest.mark.parametrize(("hits", "trials"), [([0, 0, 0], 9), ([0, 1, 1], 1), ([0, 9, 9], 9)])
def test_groups_that_determine_no_prior_are_refused(hits, trials):
    with pytest.raises(bz.InputError, match="do not determine"):
        bz.empirical_bayes(bz.BetaBinomial(1, 1), hits, trials=trials, by=range(3))


def test_the_fit_ignores_the_units_of_the_given_prior_and_refuses_no_spread():
    prior, x, by = bz.NormalGamma(0, 1, 2, 2), np.array([1, 2, 5, 7, 3, 3.5, 9, 12]), np.arange(8) // 2
    plain, tiny = (bz.empirical_bayes(prior, unit * x, by=by) for unit in (1, 1e-9))
    assert_same(tiny, bz.NormalGamma(plain.loc / 1e9, plain.kappa, plain.shape, plain.rate / 1e18), rtol=1e-5)
    with pytest.raises(bz.InputError, match="do not determine"):
        bz.empirical_bayes(prior, by, by=by)


SCALAR = [
    (bz.BetaBinomial, {}),
    (bz.GammaPoisson, {}),
    (bz.NormalVariance, {"mu": 0}),
    (bz.NormalMean, {"sigma": 1}),
    (bz.ParetoUniform, {}),
]


@pytest.mark.parametrize(("model", "constants"), SCALAR)
@given(st.floats(1e-6, 0.3), st.floats(1.01, 3), st.floats(0.3, 0.7), st.floats(0.6, 0.99))
def test_a_stated_interval_and_mean_are_met(model, constants, lower, ratio, place, prob):
    upper = lower * ratio
    law = bz.elicit(model, interval=(lower, upper), prob=prob, **constants).marginal()
    np.testing.assert_allclose(law.interval(prob), (lower, upper), rtol=1e-7)
    mean = lower + place * (upper - lower)
    law = bz.elicit(model, mean=mean, interval=(lower, upper), prob=prob, **constants).marginal()
    assert law.mean() == pytest.approx(mean, rel=1e-9)
    assert law.cdf(upper) - law.cdf(lower) == pytest.approx(prob, abs=1e-8)


def test_intervals_for_a_mean_and_spread_a_category_and_an_angle():
    prior = bz.elicit(bz.NormalGamma, interval=(160, 180), sd_interval=(4, 12), prob=0.9)
    np.testing.assert_allclose(prior.marginal("mu").interval(0.9), (160, 180))
    np.testing.assert_allclose(prior.marginal("tau").interval(0.9), (12**-2, 4**-2))
    prior = bz.elicit(bz.DirichletCategorical, mean={"a": 0.2, "b": 0.5, "c": 0.3}, interval=(0.1, 0.3))
    assert np.diff(prior.marginal("p", "a").cdf([0.1, 0.3])) == pytest.approx(0.95)
    assert prior.marginal("p", "b").mean() == pytest.approx(0.5)
    prior = bz.elicit(bz.VonMisesMean, interval=(2.5, 3.5), concentration=1)
    assert np.diff(prior.marginal().cdf([2.5, 3.5])) == pytest.approx(0.95)


@pytest.mark.parametrize(
    ("model", "stated", "message"),
    [
        (bz.BetaBinomial, {"interval": (0.6, 0.2)}, "in order"),
        (bz.BetaBinomial, {"interval": (1, 6)}, "from 0 to 1"),
        (bz.BetaBinomial, {"interval": (0, 0.5)}, "give a mean"),
        (bz.BetaBinomial, {"interval": (0, 1), "mean": 0.5}, "no prior"),
        (bz.GammaPoisson, {"interval": (1, 2), "mean": 3}, "inside the interval"),
        (bz.NormalGamma, {"interval": (1, 2)}, "sd_interval"),
        (bz.NormalMean, {"interval": (1, 2)}, "sigma"),
        (bz.NormalWishart, {"interval": (1, 2)}, "hyperparameters"),
        (bz.BetaBinomial(1, 1), {"interval": (0.1, 0.2)}, "class"),
    ],
)
def test_impossible_statements_are_refused(model, stated, message):
    with pytest.raises(bz.InputError, match=message):
        bz.elicit(model, **stated)


def mixture_for(entry):
    return bz.PriorMixture([entry.prior, call(entry.prior.update, entry, [0])], [0.3, 0.7])


@over_rows(lambda prior: prior.independent_rows)
def test_a_mixture_of_priors_obeys_bayes_rule(entry):
    prior = mixture_for(entry)
    after = call(prior.update, entry)
    values = after.sample(20, seed=0)
    likelihood = call(partial(entry.prior.log_likelihood, values), entry).sum(axis=-1)
    constant = prior.log_density(values) + likelihood - after.log_density(values)
    np.testing.assert_allclose(constant, call(prior.log_evidence, entry), rtol=1e-8)
    first = call(prior.update, entry, [0])
    np.testing.assert_allclose(
        call(first.update, entry, range(1, size(entry))).weights, after.weights, rtol=1e-8
    )
    assert call(prior.log_predictive, entry, [1])[0] == pytest.approx(call(prior.log_evidence, entry, [1]))


def test_a_mixture_has_the_marginals_and_predictive_of_its_draws():
    prior = bz.PriorMixture([bz.NormalGamma(-3, 4, 5, 5), bz.NormalGamma(4, 1, 9, 2)], [1, 2])
    draws, table = prior.sample(20_000, seed=0), prior.summary()
    for name, own in draws.items():
        law = prior.marginal(name)
        assert_draws_follow(law, own)
        assert law.cdf(table.loc[name, "lower"]) == pytest.approx(0.025, rel=1e-12)
        assert table.loc[name, "sd"] == pytest.approx(own.std(), rel=0.03)
    new = prior.predictive()
    assert integrate.quad(new.pdf, -np.inf, 1)[0] == pytest.approx(new.cdf(1))
    assert_draws_follow(new, new.rvs(20_000, random_state=0))


def test_mixtures_of_counts_labels_and_vectors():
    counts = bz.PriorMixture([bz.GammaPoisson(2, 1), bz.GammaPoisson(90, 3)]).predictive()
    assert counts.ppf(0.7) == np.argmax(np.cumsum(counts.pmf(np.arange(99))) >= 0.7)
    dice = bz.PriorMixture([bz.DirichletCategorical({"a": a, "b": 1, "c": 2}) for a in (1, 7)])
    assert dice.predictive().pmf("a") == pytest.approx((1 / 4 + 7 / 10) / 2)
    law = dice.marginal("p")
    np.testing.assert_allclose(np.cov(law.rvs(40_000, random_state=0).T), law.cov(), atol=2e-3)
    assert list(dice.summary().index) == ["p[a]", "p[b]", "p[c]"]


def test_a_component_that_underflows_can_come_back():
    prior = bz.PriorMixture([bz.NormalMean(0, 1e-3, sigma=1), bz.NormalMean(9, 1e-3, sigma=1)])
    ruled_out = prior.update(np.zeros(100))
    assert ruled_out.weights[1] == 0
    np.testing.assert_allclose(ruled_out.update(np.full(100, 9)).weights, 0.5)


def test_components_must_be_alike_and_proper():
    with pytest.raises(bz.InputError, match="component 1"):
        bz.PriorMixture([bz.NormalMean(0, 1, sigma=1), bz.NormalMean(0, 1, sigma=2)])
    with pytest.raises(bz.ImproperError):
        bz.PriorMixture([bz.NormalMean(0, 1, sigma=1), bz.NormalMean.flat(sigma=1)])


OTHER_FORM = {
    bz.NormalPrecision: bz.NormalVariance,
    bz.NormalGamma: bz.NormalInverseGamma,
    bz.MvNormalPrecision: bz.MvNormalCovariance,
    bz.NormalWishart: bz.NormalInverseWishart,
}


@over_rows(lambda prior: type(prior) in OTHER_FORM)
def test_precision_and_variance_forms_say_the_same(entry):
    other = bz.convert(entry.prior, OTHER_FORM[entry.model])
    rebuilt = type(other)(**other.hyperparameters, **other.constants)
    assert call(rebuilt.log_evidence, entry) == pytest.approx(call(entry.prior.log_evidence, entry))
    assert bz.convert(other, entry.model) == entry.prior
    assert_same(call(other.update, entry), bz.convert(posterior(entry), type(other)))
    assert bz.kl_divergence(other, entry.prior) < 1e-12


def test_scaled_inverse_chi_squared():
    prior = bz.from_scaled_inverse_chi2(5, 2.0, mu=0)
    assert prior.marginal().sf(3) == pytest.approx(stats.chi2(5).cdf(5 * 2 / 3))
    assert bz.to_scaled_inverse_chi2(prior.update([3])) == {"df": 6, "variance": 19 / 6, "mu": 0}


COV = np.array([[2, 0.5], [0.5, 1]])


def assert_converted(source, model, constants, point):
    (name,) = (converted := bz.convert(source, model, **constants)).unknowns
    assert converted.log_density({name: point}) == pytest.approx(float(np.squeeze(source.logpdf(point))))


@pytest.mark.parametrize(
    "case",
    [
        (stats.beta(2, b=5), bz.BetaBinomial, {}, 0.3),
        (stats.uniform(), bz.BetaBernoulli, {}, 0.3),
        (stats.gamma(3, 0, 0.2), bz.GammaPoisson, {}, 0.3),
        (stats.expon(scale=4), bz.GammaExponential, {}, 0.3),
        (stats.chi2(3, scale=2), bz.NormalPrecision, {"mu": 0}, 0.3),
        (stats.invgamma(3, scale=2), bz.NormalVariance, {"mu": 0}, 0.3),
        (stats.norm(3, 2), bz.NormalMean, {"sigma": 1}, 0.3),
        (stats.Normal(mu=3, sigma=2), bz.NormalMean, {"sigma": 1}, 0.3),
        (stats.pareto(3, scale=0.2), bz.ParetoUniform, {}, 0.3),
        (stats.vonmises(3, 1), bz.VonMisesMean, {"concentration": 1}, 0.3),
        (stats.dirichlet([2, 3, 4]), bz.DirichletMultinomial, {}, [0.2, 0.3, 0.5]),
        (stats.multivariate_normal([1, 2], COV), bz.KnownNoiseRegression, {"sigma": 1}, [0.3, 1]),
        (stats.wishart(4, COV), bz.MvNormalPrecision, {"mu": [0, 0]}, np.eye(2)),
        (stats.invwishart(4, COV), bz.MvNormalCovariance, {"mu": [0, 0]}, np.eye(2)),
    ],
    ids=lambda case: case[1].__name__,
)
def test_a_scipy_distribution_keeps_its_density(case):
    assert_converted(*case)


def test_a_preliz_distribution_keeps_its_density():
    pz = pytest.importorskip("preliz")
    # Its own methods compile on first use, so SciPy's stand in for them.
    for source, same, model, constants in [
        (pz.Beta(mu=0.25, nu=8), stats.beta(2, 6), bz.BetaBinomial, {}),
        (pz.Gamma(mu=2, sigma=1), stats.gamma(4, scale=0.5), bz.GammaPoisson, {}),
        (pz.Exponential(scale=4), stats.expon(scale=4), bz.GammaPoisson, {}),
        (pz.ChiSquared(3), stats.chi2(3), bz.GammaPoisson, {}),
        (pz.InverseGamma(3, 2), stats.invgamma(3, scale=2), bz.NormalVariance, {"mu": 0}),
        (pz.Normal(mu=1, tau=4), stats.norm(1, 0.5), bz.NormalMean, {"sigma": 1}),
        (pz.Pareto(3, 2), stats.pareto(3, scale=2), bz.ParetoUniform, {}),
        (pz.VonMises(1, 3), stats.vonmises(3, 1), bz.VonMisesMean, {"concentration": 1}),
        (pz.Dirichlet([2, 3]), stats.dirichlet([2, 3]), bz.DirichletMultinomial, {}),
        (
            pz.MvNormal([1, 2], COV),
            stats.multivariate_normal([1, 2], COV),
            bz.MvNormalMean,
            {"noise_cov": COV},
        ),
    ]:
        assert_same(bz.convert(source, model, **constants), bz.convert(same, model, **constants))
    with pytest.raises(bz.InputError, match="parameters given"):
        bz.convert(pz.Beta(), bz.BetaBinomial)


@pytest.mark.parametrize(
    ("source", "model"),
    [
        (stats.gamma(3, 2), bz.GammaPoisson),
        (stats.beta(2, 3, scale=100), bz.BetaBinomial),
        (stats.gamma(3), bz.BetaBinomial),
        (stats.lognorm(1), bz.GammaPoisson),
        (bz.NormalVariance(2, 2, mu=0), bz.ParetoUniform),
    ],
)
def test_a_distribution_of_another_family_is_refused(source, model):
    with pytest.raises(bz.InputError):
        bz.convert(source, model)


def test_a_prior_moves_to_another_likelihood_with_its_labels():
    dice = bz.DirichletCategorical({"a": 1, "b": 2})
    assert bz.convert(bz.convert(dice, bz.DirichletMultinomial), bz.DirichletCategorical) == dice
