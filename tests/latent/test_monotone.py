"""EM never lowers its objective, and the objective is the one that it claims to be."""

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from numpy.testing import assert_allclose
from scipy import stats
from scipy.optimize import minimize
from scipy.special import logsumexp

import bayeszoo as bz
from tests.latent.examples import COVARIANCE_TYPES, answers, assert_never_falls, clusters

SEEDS = st.integers(0, 10_000)
PACES = pytest.mark.parametrize("pace", [{"tol": 0, "max_iter": 40}, {}], ids=["plain", "accelerated"])
SCALE = [[2.0, 0.5], [0.5, 1.0]]
PRIORS = [
    bz.NormalWishart([3, -2], 0.7, 4.5, SCALE),
    bz.NormalInverseWishart([3, -2], 0.7, 4.5, SCALE),
    bz.NormalGamma(3, 0.7, 2.5, 1.5),
    bz.NormalInverseGamma(3, 0.7, 2.5, 1.5),
]


@PACES
@pytest.mark.parametrize("covariance_type", COVARIANCE_TYPES)
@pytest.mark.parametrize(
    "options", [{}, {"reg_covar": 0.5}, {"prior": PRIORS[0], "weight_concentration_prior": 3}]
)
@settings(max_examples=5)
@given(seed=SEEDS)
def test_gaussian_em_never_falls(pace, covariance_type, options, seed):
    fit = bz.GaussianMixture(
        3, covariance_type=covariance_type, n_init=2, random_state=seed, **pace, **options
    )
    X = clusters(width=2, seed=seed)[0]
    assert_never_falls(fit.fit(X))
    assert fit.log_likelihood_ == pytest.approx(fit.score_samples(X).sum(), rel=1e-12)


@PACES
@pytest.mark.parametrize("prior", [None, bz.BetaBernoulli(2, 3)])
@given(seed=SEEDS, missing=st.sampled_from([0, 0.3]))
def test_bernoulli_em_never_falls(pace, prior, seed, missing):
    fit = bz.BernoulliMixture(3, prior=prior, n_init=1, random_state=seed, **pace)
    assert_never_falls(fit.fit(answers(missing=missing, seed=seed)))


@given(seed=SEEDS)
def test_k_means_never_falls(seed):
    assert_never_falls(bz.KMeans(5, init="random", n_init=1, random_state=seed).fit(clusters(seed=seed)[0]))


@PACES
@given(seed=SEEDS)
def test_evidence_em_never_falls(pace, seed):
    X = clusters(n=20, width=4, seed=seed)[0]
    fit = bz.EvidenceRegression(method="em", alpha_init=5, beta_init=0.01, **pace)
    assert_never_falls(fit.fit(X[:, 1:], X[:, 0] + 3 * X[:, 1]))


@pytest.mark.parametrize("prior", PRIORS, ids=lambda prior: type(prior).__name__)
def test_map_with_one_component_is_the_mode_of_the_conjugate_posterior(prior):
    X = clusters(n=12, width=np.size(prior.loc))[0]
    data = X if X.shape[1] > 1 else X[:, 0]
    fit, posterior = bz.GaussianMixture(prior=prior).fit(X), prior.update(data)
    mode = posterior.mode()
    [spread] = set(mode) - {"mu"}
    assert_allclose(fit.means_[0], mode["mu"])
    assert_allclose(
        (fit.precisions_ if spread in ("tau", "precision") else fit.covariances_)[0], mode[spread]
    )
    assert fit.history_[-1].objective == pytest.approx(prior.log_evidence(data) + posterior.log_density(mode))


@pytest.mark.parametrize("covariance_type", COVARIANCE_TYPES)
def test_map_is_a_maximum_of_the_posterior_density_by_scipy(covariance_type):
    X, prior = clusters(n=40, width=2, count=2)[0], PRIORS[1]
    fit = bz.GaussianMixture(
        2, covariance_type=covariance_type, prior=prior, weight_concentration_prior=3, random_state=0
    ).fit(X)
    weights, means, covariances = fit.history_[-1].parameters
    covariances = covariances if covariances.ndim == 3 else covariances[:, None] * np.eye(2)

    def log_posterior(change):
        shares, centres = weights + change[0] * np.array([1, -1]), means + change[1:3, None]
        parts = list(zip(centres, covariances * np.exp(change[3]), strict=True))
        scores = [stats.multivariate_normal.logpdf(X, *part) for part in parts]
        log_prior = stats.dirichlet.logpdf(shares, [3, 3]) + sum(
            stats.multivariate_normal.logpdf(mean, prior.loc, cov / prior.kappa)
            + stats.invwishart.logpdf(cov, prior.df, prior.scale)
            for mean, cov in parts
        )
        return logsumexp(scores, axis=0, b=shares[:, None]).sum() + log_prior

    assert fit.history_[-1].objective == pytest.approx(log_posterior(np.zeros(4)))
    assert_allclose(
        minimize(lambda c: -log_posterior(c), np.zeros(4), bounds=[(-0.1, 0.1)] * 4).x, 0, atol=1e-4
    )


def test_missing_answers_are_summed_out():
    X = answers(missing=0.3)
    fit = bz.BernoulliMixture(3, n_init=3, random_state=0).fit(X)
    cells = np.where(X[:, None] == 1, fit.means_, np.where(X[:, None] == 0, 1 - fit.means_, 1))
    joint = fit.weights_ * cells.prod(axis=2)
    shares = joint / joint.sum(axis=1, keepdims=True)
    assert fit.log_likelihood_ == pytest.approx(np.log(joint.sum(axis=1)).sum(), rel=1e-12)
    assert_allclose(fit.predict_proba(X), shares, atol=1e-12)
    assert_allclose(fit.means_, shares.T @ (X == 1) / (shares.T @ ~np.isnan(X)), atol=1e-5)
    assert_allclose(fit.predict_proba(np.full((1, 6), np.nan))[0], fit.weights_)


def test_bernoulli_map_with_one_component_is_the_beta_mode():
    X, prior = answers(n=9, width=3), bz.BetaBernoulli([2, 3, 1.5], [4, 2, 2])
    fit, posterior = bz.BernoulliMixture(prior=prior).fit(X), prior.update(X)
    assert_allclose(fit.means_[0], posterior.mode()["p"])
    expected = prior.log_evidence(X) + posterior.log_density(posterior.mode())
    assert fit.history_[-1].objective == pytest.approx(expected)
