"""Evidence regression maximises the exact evidence, by either rule, in any units."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.linear_model import BayesianRidge

import bayeszoo as bz

pytestmark = pytest.mark.filterwarnings("error")
METHODS = pytest.mark.parametrize("method", ["em", "fixed-point"])


def curve(n=25, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.random(n)
    return bz.gaussian_basis(x, np.linspace(0, 1, 6), 0.15), np.sin(2 * np.pi * x) + 0.3 * rng.normal(size=n)


def exact_log_evidence(X, y, alpha, beta):
    return stats.multivariate_normal.logpdf(y, cov=X @ X.T / alpha + np.eye(len(y)) / beta)


@given(seed=st.integers(0, 10_000), intercept=st.booleans(), accelerate=st.booleans())
def test_em_and_the_fixed_point_rule_agree_from_a_distant_start(seed, intercept, accelerate):
    X, y = curve(seed=seed)
    options = {"fit_intercept": intercept, "accelerate": accelerate}
    scanned = bz.EvidenceRegression(**options).fit(X, y)
    for method in ("em", "fixed-point"):
        fit = bz.EvidenceRegression(method=method, alpha_init=1e-3, beta_init=1e3, **options).fit(X, y)
        assert_allclose([fit.alpha_, fit.beta_], [scanned.alpha_, scanned.beta_], rtol=1e-7)


@METHODS
@pytest.mark.parametrize("n", [5, 25])
def test_the_fit_is_the_conjugate_update_at_a_maximum_of_the_exact_evidence(method, n):
    X, y = curve(n)
    fit = bz.EvidenceRegression(method=method, fit_intercept=False).fit(X, y)
    assert fit.log_evidence_ == pytest.approx(exact_log_evidence(X, y, fit.alpha_, fit.beta_))
    for a, b in [(1.01, 1), (0.99, 1), (1, 1.01), (1, 0.99)]:
        assert exact_log_evidence(X, y, a * fit.alpha_, b * fit.beta_) < fit.log_evidence_ + 1e-10
    if n > 7:
        posterior = bz.KnownNoiseRegression(
            np.zeros(7), np.eye(7) / fit.alpha_, sigma=fit.beta_**-0.5
        ).update(X, y)
        assert_allclose(fit.posterior_.loc, posterior.loc)
        assert_allclose(fit.posterior_.cov, posterior.cov)
        assert_allclose(fit.sigma_, posterior.cov)
        assert fit.effective_parameters_ == pytest.approx(7 - fit.alpha_ * np.trace(posterior.cov))
        assert_allclose(fit.predict(X, return_std=True)[1], posterior.predictive(X).std())


def test_the_intercept_is_the_limit_of_a_vague_prior():
    X, y = curve()
    fit = bz.EvidenceRegression().fit(pd.DataFrame(X[:, 1:], columns=list("abcdef")), y + 5)
    variances = np.diag([1e12] + [1 / fit.alpha_] * 6)
    prior = bz.KnownNoiseRegression(np.zeros(7), variances, sigma=fit.beta_**-0.5)
    assert fit.log_evidence_ == pytest.approx(prior.log_evidence(X, y + 5) + np.log(2 * np.pi * 1e12) / 2)
    assert_allclose(fit.posterior_.loc, prior.update(X, y + 5).loc)
    assert_allclose(fit.posterior_.cov, prior.update(X, y + 5).cov)
    assert fit.posterior_.labels["feature"] == ("intercept", *"abcdef")


def test_it_agrees_with_bayesian_ridge():
    X, y = curve()
    ours = bz.EvidenceRegression(fit_intercept=False).fit(X, y)
    flat = dict.fromkeys(["alpha_1", "alpha_2", "lambda_1", "lambda_2"], 0)
    theirs = BayesianRidge(fit_intercept=False, tol=1e-13, **flat).fit(X, y)
    assert_allclose([ours.alpha_, ours.beta_], [theirs.lambda_, theirs.alpha_])


@METHODS
@pytest.mark.parametrize(("x_unit", "y_unit"), [(1, 1e6), (1e-5, 1), (1e40, 1e-40)])
def test_the_fit_rescales_with_the_data(method, x_unit, y_unit):
    X, y = curve()
    fit, scaled = (
        bz.EvidenceRegression(method=method).fit(*data) for data in [(X, y), (X * x_unit, y * y_unit)]
    )
    assert_allclose(scaled.coef_ * x_unit / y_unit, fit.coef_, atol=1e-9)
    assert scaled.beta_ * y_unit**2 == pytest.approx(fit.beta_, rel=1e-9)


@pytest.mark.parametrize("intercept", [True, False])
def test_many_blocks_of_weighted_rows_equal_their_repeats(intercept):
    X, y = curve(3000)
    X, weights = X + 1e6 * intercept, np.arange(3000) % 7
    fit = bz.EvidenceRegression(fit_intercept=intercept).fit(X, y, sample_weight=weights)
    repeated = bz.EvidenceRegression(fit_intercept=intercept).fit(
        np.repeat(X, weights, axis=0), np.repeat(y, weights)
    )
    assert_allclose(repeated.coef_, fit.coef_, atol=1e-10)
    assert repeated.log_evidence_ == pytest.approx(fit.log_evidence_, rel=1e-11)


@METHODS
def test_an_exact_fit_on_an_ill_conditioned_design(method):
    X = bz.polynomial_basis(np.tile(np.arange(21), 300), 5)
    fit = bz.EvidenceRegression(method=method, fit_intercept=False).fit(X, X.sum(axis=1))
    assert_allclose(fit.coef_, 1, rtol=1e-7)


@METHODS
def test_useless_columns_are_shrunk_away(method):
    y = np.array([1.0, -1, -1, 1.1])
    for X in ([[0], [1], [2], [3]], [[0.1]] * 4):
        fit = bz.EvidenceRegression(method=method).fit(X, y)
        assert_allclose(fit.predict(X), y.mean())
        assert fit.beta_ == pytest.approx(1 / y.var(ddof=1))


def test_the_higher_of_two_maxima_is_found():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 2)) * [1e3, 1e-2]
    y = X @ [1e-3, 1e2] + 0.1 * rng.normal(size=60)
    trapped = bz.EvidenceRegression(alpha_init=1e6, beta_init=1).fit(X, y)
    assert bz.EvidenceRegression().fit(X, y).log_evidence_ > trapped.log_evidence_ + 50


@pytest.mark.parametrize("n", [10, 40])
@pytest.mark.parametrize("degree", range(10))
def test_no_ratio_of_the_precisions_has_more_evidence(n, degree):
    x, t = np.linspace(0, 1, n), np.random.default_rng(0).normal(0, 0.3, n)
    X, t = bz.polynomial_basis(x, degree), t + np.sin(2 * np.pi * x)
    covariances = np.eye(n) + X @ X.T / np.geomspace(1e-7, 1e9, 300)[:, None, None]
    variances = np.linalg.solve(covariances, t) @ t / n
    best = -(n * np.log(2 * np.pi * np.e * variances) + np.linalg.slogdet(covariances)[1]).min() / 2
    found = bz.EvidenceRegression(fit_intercept=False).fit(X, t).log_evidence_
    assert best - 1e-6 < found < best + 0.01


def test_a_wide_design_needs_no_square_of_its_width():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(20, 100_000)), rng.normal(size=20)
    X[:, 0] += 300 * y
    fit = bz.EvidenceRegression(fit_intercept=False).fit(X, y)
    assert fit.log_evidence_ == pytest.approx(exact_log_evidence(X, y, fit.alpha_, fit.beta_))


def test_a_second_fit_has_its_own_posterior():
    model = bz.EvidenceRegression()
    for seed in range(2):
        assert_allclose(model.fit(*curve(seed=seed)).posterior_.loc[1:], model.coef_)


def test_bases():
    x, centres = np.array([-1.0, 0.5, 2000]), np.array([0, 1])
    z = (x[:, None] - centres) / [2, 3]
    assert_allclose(bz.polynomial_basis(x, 3, constant=False), x[:, None] ** [1, 2, 3])
    assert_allclose(bz.gaussian_basis(x, centres, [2, 3])[:, 1:], stats.norm.pdf(z) / stats.norm.pdf(0))
    assert_allclose(bz.sigmoid_basis(x[:, None], centres, [2, 3])[:, 1:], stats.logistic.cdf(z))
