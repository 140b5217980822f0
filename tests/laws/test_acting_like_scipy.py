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
    with pytest.raises(bz.InputError, match="2 values"):
        law.logpdf([0])
