"""The marginals, density, draws, mode and entropy of a posterior describe one distribution."""

import numpy as np
import pytest
from scipy import stats

import bayeszoo as bz
from tests.laws.examples import (
    assert_draws_follow,
    assert_mean,
    call,
    is_discrete,
    over_rows,
    posterior,
    unwrapped,
)

DRAWS = 20_000


def nearby(model, centre):
    """Valid values close to `centre`, on the way to random draws."""
    draws = model.sample(200, seed=1)
    if is_discrete(model._family().elements(next(iter(draws)))):
        return draws
    return {name: centre[name] + 0.01 * (draws[name] - centre[name]) for name in draws}


@over_rows()
def test_marginals_and_summary_agree_with_draws(entry):
    model = posterior(entry)
    draws, table = model.sample(DRAWS, seed=0), model.summary()
    for name in model.unknowns:
        for label, index in model._elements(name).items():
            law, element, row = model.marginal(name, *index), draws[name][:, *index], table.loc[label]
            assert_draws_follow(law, element)
            element = unwrapped(law, element)
            assert_mean(element, row["mean"])
            assert_mean((element - row["mean"]) ** 2, row["sd"] ** 2)
            np.testing.assert_allclose(row[["lower", "median", "upper"]], law.ppf([0.025, 0.5, 0.975]), 1e-7)


@over_rows()
def test_entropy_and_divergence_are_expectations_of_log_densities(entry):
    model, other = posterior(entry), call(entry.prior.update, entry, [0])
    draws = model.sample(DRAWS, seed=0)
    assert_mean(-model.log_density(draws), model.entropy())
    assert_mean(
        model.log_density(draws) - other.log_density(draws), model._family().kl_divergence(other._family())
    )


@over_rows(lambda prior: type(prior)._expected_log_likelihood is not bz.Conjugate._expected_log_likelihood)
def test_expected_log_likelihood_is_the_mean_over_draws(entry):
    model = posterior(entry)
    over_draws = model.log_likelihood(model.sample(DRAWS, seed=0), *entry.data, **entry.known)
    assert_mean(over_draws, model._expected_log_likelihood(call(model._data, entry)))


@over_rows()
def test_the_mode_has_the_highest_density(entry):
    model = posterior(entry)
    assert model.log_density(model.mode()) >= model.log_density(nearby(model, model.mode())).max()


@over_rows(lambda prior: prior.independent_rows)
def test_the_mle_has_the_highest_likelihood(entry):
    estimate = call(entry.prior.mle, entry)
    best, others = (
        entry.prior.log_likelihood(values, *entry.data, **entry.known).sum(axis=-1)
        for values in (estimate, nearby(posterior(entry), estimate))
    )
    assert best >= others.max()


@pytest.mark.parametrize(
    "model",
    [
        bz.BetaBernoulli(3, 9),
        bz.NormalInverseGamma(1, 2, 3, 4),
        bz.MvNormalPrecision(4, [[2, 1], [1, 3]], mu=[0, 0]),
    ],
)
def test_the_hdi_has_its_mass_and_equal_density_at_both_ends(model):
    table = model.summary(0.9, "hdi")
    for name in model.unknowns:
        for label, index in model._elements(name).items():
            law, ends = model.marginal(name, *index), table.loc[label, ["lower", "upper"]].to_numpy(float)
            assert np.diff(law.cdf(ends))[0] == pytest.approx(0.9)
            assert law.pdf(ends[0]) == pytest.approx(law.pdf(ends[1]), rel=1e-5)


def test_the_hdi_of_a_falling_density_starts_at_its_edge():
    assert bz.BetaBernoulli(1, 9).summary(kind="hdi").loc["p", "lower"] == 0


@pytest.mark.parametrize("cls", [bz.MvNormalPrecision, bz.MvNormalCovariance])
@pytest.mark.parametrize(("df", "rho"), [(1.4, 0.3), (3, -0.999), (40, 0), (1e6, 0.9)])
def test_off_diagonal_elements_follow_their_draws(cls, df, rho):
    model = cls(df, [[4e6, 2 * rho], [2 * rho, 1e-6]], mu=[0, 0])
    (draws,) = model.sample(DRAWS, seed=0).values()
    law = model.marginal(None, 0, 1)
    assert_draws_follow(law, draws[:, 0, 1])
    assert_draws_follow(law, law.rvs(DRAWS, random_state=np.random.default_rng(0)))


def test_joint_marginals_match_scipy():
    scale, at = np.array([[2, 0.6], [0.6, 1]]), np.array([[1, 0.2], [0.2, 3]])
    model = bz.NormalInverseWishart([1, -1], 2, 6, scale)
    student = stats.multivariate_t([1, -1], scale / (2 * 5), df=5)
    assert model.marginal("mu").logpdf([0.3, 2]) == pytest.approx(student.logpdf([0.3, 2]))
    assert model.marginal("covariance").logpdf(at) == pytest.approx(stats.invwishart(6, scale).logpdf(at))
    precision = bz.NormalWishart([1, -1], 2, 2.5, scale).marginal("precision")
    assert precision.logpdf(at) == pytest.approx(stats.wishart(2.5, scale).logpdf(at))
    assert model.log_density(mu=[0, 0], covariance=[[1, 2], [2, 1]]) == -np.inf


@pytest.mark.parametrize(("a", "b", "mode"), [(0.5, 3, 0), (3, 1, 1), (1, 0.5, 1), (3, 5, 1 / 3)])
def test_modes_on_an_edge(a, b, mode):
    assert bz.BetaBernoulli(a, b).mode() == {"p": pytest.approx(mode)}


@pytest.mark.parametrize(
    "model", [bz.BetaBernoulli(1, 1), bz.BetaBernoulli(0.5, 0.5), bz.DirichletCategorical([0.5, 2, 3])]
)
def test_a_mode_that_is_not_unique_is_refused(model):
    with pytest.raises(bz.InputError, match="no single mode"):
        model.mode()
