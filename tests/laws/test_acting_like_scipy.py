"""Marginals and predictives answer the calls that a frozen SciPy distribution does."""

import pickle

import numpy as np
import pytest
from scipy import integrate, stats

import bayeszoo as bz
from tests.laws.examples import assert_mean, over_rows, posterior

SCALE = [[2, 0.9], [0.9, 1]]
ON_THE_WHOLE_LINE = ("mu", "w")


@over_rows()
def test_every_marginal_has_log_tails_and_an_entropy_and_can_be_pickled(entry):
    model = posterior(entry)
    for name in model.unknowns:
        law = pickle.loads(pickle.dumps(model.marginal(name)))
        each = getattr(law, "elements", law)
        point = law.isf(0.3)
        np.testing.assert_allclose(np.exp(each.logcdf(point)) + np.exp(each.logsf(point)), 1)
        assert np.all((law.support()[0] <= point) & (point <= law.support()[1]))
        draws = law.rvs(size=(4000, *np.shape(point)) if each is law else 4000, random_state=0)
        assert_mean(-(law.logpmf if hasattr(law, "logpmf") else law.logpdf)(draws), law.entropy())


@over_rows()
def test_a_likelihood_refuses_impossible_values_and_a_density_is_zero_there(entry):
    model = posterior(entry)
    values = {name: draws[0] for name, draws in model.sample(1, seed=0).items()}
    for name in values.keys() - ON_THE_WHOLE_LINE:
        wrong = {**values, name: -values[name]}
        assert model.log_density(wrong) == -np.inf
        with pytest.raises(bz.InputError, match=name):
            model.log_likelihood(wrong, *entry.data, **entry.known)


def test_a_likelihood_has_its_limit_at_an_edge():
    assert bz.NormalVariance(1, 1, mu=0).log_likelihood({"variance": 0}, [1]) == -np.inf
    assert bz.GammaPoisson(1, 1).log_likelihood({"lam": 0}, [0, 1]).tolist() == [0, -np.inf]
    with pytest.raises(bz.InputError, match="the sum of p is 3"):
        bz.DirichletCategorical([1, 1]).log_likelihood({"p": [1, 2]}, [0])
    with pytest.raises(bz.InputError, match="broadcast"):
        bz.NormalGamma(0, 1, 1, 1).log_density(mu=[0, 1], tau=[1, 2, 3])


@pytest.mark.parametrize(
    "law",
    [
        bz.MvNormalPrecision(5, SCALE, mu=[0, 0]).marginal("precision", 0, 1),
        bz.MvNormalCovariance(25, SCALE, mu=[0, 0]).marginal("covariance", 0, 1),
        bz.GammaShape(4, 1, rate=2).marginal(),
        bz.VonMisesMean(3, 4, concentration=1).marginal(),
    ],
    ids=["wishart", "inverse-wishart", "gamma-shape", "von-mises"],
)
def test_skewness_and_kurtosis_are_those_of_the_density(law):
    x = np.linspace(law.ppf(1e-12), law.ppf(1 - 1e-12), 1501)
    z, density = (x - law.mean()) / law.std(), law.pdf(x)
    want = [integrate.simpson(z**power * density, x=x) for power in (3, 4)]
    assert np.add(law.stats("sk"), [0, 3]) == pytest.approx(want, rel=1e-3, abs=1e-6)


def test_higher_moments_of_heavy_tails():
    failures = bz.BetaNegativeBinomial(6, 2, successes=3).predictive()
    assert failures.stats("sk") == pytest.approx(stats.betanbinom(3, 6, 2).stats("sk"))
    assert bz.BetaGeometric(2.5, 2).predictive().moment(3) == np.inf
    assert bz.MvNormalCovariance(8, SCALE, mu=[0, 0]).marginal("covariance", 0, 1).moment(4) == np.inf


def test_an_angle_has_expectations():
    law = bz.VonMisesMean(3, 4, concentration=1).marginal()
    assert law.expect(np.cos) == pytest.approx(stats.vonmises(4, 3).expect(np.cos))


def test_a_vector_refuses_what_it_cannot_answer():
    law = bz.MvNormalMean([0, 0], SCALE, noise_cov=SCALE).predictive()
    with pytest.raises(bz.InputError, match="each element alone"):
        law.cdf([0, 0])
    with pytest.raises(bz.InputError, match="like the mean"):
        law.logpdf([0])


@pytest.mark.parametrize(
    "law",
    [
        bz.BetaBinomial(2, 200).predictive(100),
        bz.GammaPoisson(2, 1).predictive(),
        bz.BetaGeometric(9, 2).predictive(),
    ],
    ids=["beta-binomial", "gamma-poisson", "beta-geometric"],
)
def test_upper_quantiles_of_counts_reach_the_far_tail(law):
    x = law.isf(1e-30)
    assert law.sf(x) <= 1e-30 < law.sf(x - 1)


def test_the_entropy_of_a_wide_count():
    assert bz.BetaBinomial(1, 1).predictive(10**7).entropy() == pytest.approx(np.log(10**7 + 1))
    for law in (bz.GammaPoisson(3, 1e-4).predictive(), bz.BetaGeometric(3.5, 30).predictive()):
        assert law.entropy() == pytest.approx(stats.entropy(law.pmf(np.arange(500_000))))


def test_numbered_labels_have_moments_and_arguments_may_be_one_or_many():
    die = bz.DirichletCategorical(dict.fromkeys(range(1, 7), 1)).predictive()
    assert (die.mean(), die.cdf(2)) == pytest.approx((3.5, 1 / 3))
    assert bz.BetaBinomial(1, 3).predictive([4, 8]).mean() == pytest.approx([1, 2])
    assert bz.Hypergeometric(1, 3, 20).predictive([4, 8]).mean() == pytest.approx([1, 2])
    assert bz.GammaPoisson(1, 2).predictive([4, 8]).mean() == pytest.approx([2, 4])
    assert bz.BetaBernoulli([1, 2], 3) == bz.BetaBernoulli([1, 2], [3, 3])


@pytest.mark.filterwarnings("error")
def test_values_past_the_largest_float_raise_no_warning():
    assert bz.GammaExponential(1e-3, 1e-3).predictive().interval(0.95)[1] == np.inf
    assert bz.ParetoUniform(1e-3, 1).summary().upper.item() == np.inf
    cauchy = bz.NormalGamma(0, 1, 0.5, 0.25)
    assert cauchy.log_predictive([1e200]) == pytest.approx(-np.log(np.pi) - 400 * np.log(10))
    sd = bz.MvNormalPrecision(3, 1e200 * np.eye(2), mu=[0, 0]).summary().sd
    assert sd.iloc[1] == pytest.approx(3**0.5 * 1e200)


@pytest.mark.parametrize("model", [bz.MvNormalPrecision, bz.MvNormalCovariance])
@pytest.mark.parametrize("df", [31, 1e6])
def test_both_rules_for_a_matrix_element_agree_where_they_meet(model, df):
    first, second = (
        model(df, [[1, rho], [rho, 1]], mu=[0, 0]).marginal(None, 0, 1) for rho in (0.8, 0.8 + 1e-15)
    )
    x = second.ppf([1e-6, 0.02, 0.5, 0.98, 1 - 1e-6])
    for method in ("cdf", "sf", "pdf"):
        np.testing.assert_allclose(getattr(first, method)(x), getattr(second, method)(x), rtol=1e-7)


def test_an_element_of_a_barely_proper_inverse_wishart():
    law = bz.MvNormalCovariance(1.01, [[1, 0.3], [0.3, 1]], mu=[0, 0]).marginal(None, 0, 1)
    numerator = stats.t(1.01, 0.3, np.sqrt(0.91 / 1.01))
    lower, upper = law.interval(0.95)
    assert numerator.expect(lambda n: stats.chi2.cdf(n / lower, 0.01), ub=0) == pytest.approx(0.025, rel=1e-4)
    assert numerator.expect(lambda n: stats.chi2.cdf(n / upper, 0.01), lb=0) == pytest.approx(0.025, rel=1e-4)
    assert law.interval(0.999) == (-np.inf, np.inf)


def test_the_shape_of_a_narrow_law_is_nearly_normal():
    for law in (
        bz.MvNormalCovariance(1e9, SCALE, mu=[0, 0]).marginal(None, 0, 1),
        bz.GammaShape(1e9, 1e9, rate=1).marginal(),
    ):
        assert law.stats("sk") == pytest.approx((0, 0), abs=1e-3)


def test_no_shorter_run_of_counts_holds_as_much_as_the_hdi():
    rng = np.random.default_rng(0)
    for a, b, size, prob in zip(
        *np.exp(rng.uniform(-1, 3, (2, 12))), rng.integers(1, 60, 12), [0.5, 0.8, 0.95] * 4, strict=True
    ):
        model = bz.Hypergeometric(a, b, size)
        lower, upper = model.summary(prob, "hdi")[["lower", "upper"]].iloc[0].astype(int)
        below, shorter = model.marginal().cdf(np.arange(-1, size + 1)), upper - lower
        assert below[upper + 1] - below[lower] >= prob
        assert (below[shorter:] - below[: len(below) - shorter]).max() < prob


def test_values_need_a_name_only_where_there_are_several():
    coin = bz.BetaBernoulli(2, 1)
    assert coin.log_density(np.array([0.5, 1])) == pytest.approx(np.log([1, 2]))
    assert coin.log_likelihood(0.25, [1]) == pytest.approx(np.log(0.25))
    with pytest.raises(bz.InputError, match="mu, tau"):
        bz.NormalGamma(0, 1, 1, 1).log_density(0.5)


def test_a_matrix_density_takes_only_symmetric_matrices():
    model = bz.MvNormalPrecision(3, SCALE, mu=[0, 0])
    assert model.log_density([[1, 5], [0, 1]]) == -np.inf
    with pytest.raises(bz.InputError, match="like the mean"):
        model.marginal().logpdf([1, 2])
    with pytest.raises(bz.InputError, match="one-dimensional"):
        bz.plots.densities(model.marginal())
