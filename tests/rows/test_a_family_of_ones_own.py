"""A family built from its four pieces equals the closed form where there is one, and its own PyMC model."""

import pickle

import numpy as np
import pymc as pm
import pytest
from scipy import special, stats

import bayeszoo as bz
from tests.laws.examples import assert_draws_follow, assert_same


class Poisson(bz.OneParameterFamily):
    unknown, bounds, support, discrete = "lam", (0, np.inf), (0, np.inf), True
    natural = staticmethod(np.log)
    statistic = staticmethod(lambda x: x)
    log_base = staticmethod(lambda x: -special.gammaln(x + 1))
    log_normaliser = staticmethod(np.exp)
    draw = staticmethod(lambda lam, rng: rng.poisson(lam))


class Coin(bz.OneParameterFamily):
    unknown, bounds, support, discrete = "p", (0, 1), (0, 1), True
    natural = staticmethod(special.logit)
    statistic = staticmethod(lambda x: x)
    log_base = staticmethod(lambda x: 0)
    log_normaliser = staticmethod(lambda eta: np.logaddexp(0, eta))


class Normal(bz.OneParameterFamily):
    unknown = "mu"
    natural = statistic = staticmethod(lambda x: x)
    log_base = staticmethod(stats.norm.logpdf)
    log_normaliser = staticmethod(lambda eta: eta**2 / 2)


class Exponential(bz.OneParameterFamily):
    unknown, bounds, support = "lam", (0, np.inf), (0, np.inf)
    natural = staticmethod(np.negative)
    statistic = staticmethod(lambda x: x)
    log_base = staticmethod(np.zeros_like)
    log_normaliser = staticmethod(lambda eta: -np.log(-eta))


class Rayleigh(bz.OneParameterFamily):
    unknown, bounds, support = "sigma", (0, np.inf), (0, np.inf)
    natural = staticmethod(lambda sigma: -0.5 / sigma**2)
    statistic = staticmethod(np.square)
    log_base = staticmethod(np.log)
    log_normaliser = staticmethod(lambda eta: -np.log(-2 * eta))


@pytest.mark.parametrize(
    ("own", "row", "x"),
    [
        (Poisson(3, 1.5), bz.GammaPoisson(2.5, 3), [4, 1, 7, 0]),
        (Poisson(1e6, 2e6), bz.GammaPoisson(2e6 + 1, 1e6), [4, 1, 7, 0]),
        (Coin(6.5, 1.5), bz.BetaBernoulli(2.5, 6), [1, 1, 0, 1]),
        (Normal(4, -8), bz.NormalMean(-2, 0.5, sigma=1), [2.9, 1.4, 3.6]),
        (Exponential(0.5, 2), bz.GammaExponential(1.5, 2), [2.9, 1.4]),
        (Exponential(0.5, 2e-30), bz.GammaExponential(1.5, 2e-30), [2.9e-30, 1.4e-30]),
    ],
    ids=repr,
)
def test_the_pieces_reproduce_a_row_of_the_catalogue(own, row, x):
    fit, want, name = own.update(x), row.update(x), own.unknown
    assert own.log_evidence(x) == pytest.approx(row.log_evidence(x), rel=1e-9)
    assert fit.entropy() == pytest.approx(want.entropy(), rel=1e-8)
    np.testing.assert_allclose(fit.summary(), want.summary(), rtol=1e-8)
    np.testing.assert_allclose(fit.log_predictive(x), want.log_predictive(x), rtol=1e-8)
    np.testing.assert_allclose(
        [fit.mode()[name], own.mle(x)[name]], [want.mode()[name], row.mle(x)[name]], 1e-6
    )
    law, exact = fit.predictive(), want.predictive()
    np.testing.assert_allclose([*law.stats(), *law.cdf(x)], [*exact.stats(), *exact.cdf(x)], rtol=1e-7)
    assert_draws_follow(exact, law.rvs(4000, random_state=0))
    assert_draws_follow(want.marginal(), fit.sample(4000, seed=0)[name])

    view, values = bz.exponential_family(fit), {name: want.sample(3, seed=0)[name]}
    np.testing.assert_allclose(view.usual(view.natural(values))[name], values[name], rtol=1e-12)
    np.testing.assert_allclose(view.log_likelihood(view.natural(values), x), row.log_likelihood(values, x))
    assert (
        view.from_pseudo_observations(*view.pseudo_observations()) == fit == pickle.loads(pickle.dumps(fit))
    )


def test_groups_and_streams_work_as_for_any_row():
    prior, x = Rayleigh(2, 3), np.array([0.9, 2.4, 1.6, 3.1])
    assert_same(prior.update(iter([x[:1], x[1:]])), prior.update(x))
    evidences = prior._evidence(prior._grouped(prior._data(x), np.array([0, 2, 0, 2]), 3))
    np.testing.assert_allclose(evidences, [prior.log_evidence(x[::2]), 0, prior.log_evidence(x[1::2])])


def test_simulation_uses_the_optional_draw():
    prior, rng = Poisson(3, 1.5), np.random.default_rng(0)
    simulated = prior._simulate(prior._data([0]), prior.sample(4000, rng), rng)["x"]
    assert_draws_follow(prior.predictive(), simulated)
    with pytest.raises(bz.InputError, match="static method draw"):
        Coin(2, 1)._simulate(prior._data([0]), {"p": 0.5}, rng)


def test_heavy_tails_give_infinite_moments():
    # Here p(sigma) falls like sigma^(-2 count).
    assert Rayleigh(0.9, 1).marginal().mean() == np.inf
    law = Rayleigh(1.4, 2).marginal()
    assert law.mean() == pytest.approx(special.gamma(0.4) / special.gamma(0.9), rel=1e-9)
    assert law.var() == np.inf


def test_a_mode_on_an_edge():
    assert Poisson(3, -0.5).mode() == {"lam": 0}
    assert Coin(2, 1).mle([1, 1]) == {"p": 1}
    with pytest.raises(bz.InputError, match="no single mode"):
        Coin.flat().mode()


def test_a_flat_prior_is_proper_once_its_integral_is_finite():
    assert Coin.flat().is_proper
    assert not Normal.flat().is_proper
    assert not Rayleigh.flat().update([1], weights=0.4).is_proper
    assert Rayleigh.flat().update([1]).is_proper


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: Rayleigh(0.4, 1), "finite integral"),
        (lambda: Rayleigh(2, -1), "finite integral"),
        (lambda: Poisson(2, -1), "finite integral"),
        (lambda: Coin(2, 3.5), "finite integral"),
        (lambda: Poisson(1, 1).update([1, 2.5]), "row 1 is 2.5; expected a whole number from 0 to inf"),
        (lambda: Rayleigh(2, 1).update([1, 0]), "row 1 is 0; expected a value whose"),
        (lambda: type("Odd", (Rayleigh,), {"bounds": (1, 0)}), r"Odd.bounds is \(1, 0\)"),
        (lambda: type("Odd", (Normal,), {"discrete": True}), "least whole x"),
    ],
)
def test_bad_input_names_its_cause(mistake, message):
    with pytest.raises(bz.InputError, match=message):
        mistake()


class WrongRayleigh(Rayleigh):
    log_normaliser = staticmethod(lambda eta: -np.log(-2 * eta) / 2)


@pytest.mark.mcmc
@pytest.mark.parametrize(("family", "verdict"), [(Rayleigh, "pass"), (WrongRayleigh, "fail")])
def test_a_family_is_checked_against_a_likelihood_written_in_pymc(family, verdict):
    x = [0.9, 2.4, 1.6, 3.1, 1.2, 2.2]
    with pm.Model() as model:
        sigma = pm.HalfFlat("sigma")
        pm.Weibull("x", alpha=2, beta=np.sqrt(2) * sigma, observed=x)
    assert bz.check_model(model, {"sigma": family.flat().update(x).marginal()}).verdict == verdict


@pytest.mark.parametrize("total", [3, 2e4])
def test_a_discrete_family_has_the_far_tail_and_entropy_of_its_row(total):
    own, row = Poisson(2, total), bz.GammaPoisson(total + 1, 2)
    got, want = own.predictive(), row.predictive()
    x = want.isf([0.5, 1e-20])
    np.testing.assert_allclose([*got.sf(x), got.entropy()], [*want.sf(x), want.entropy()], rtol=1e-7)
    with pytest.raises(bz.InputError, match="lam is 0"):
        own.log_likelihood(0, [0, 1])
