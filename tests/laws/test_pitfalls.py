"""Small inputs that other libraries get wrong, and the stable functions behind them."""

import mpmath
import numpy as np
import pytest
from hypothesis import given, strategies as st

import bayeszoo as bz
from bayeszoo.analytic.core import special

magnitudes = st.floats(-8, 12).map(lambda exponent: 10.0**exponent)


def test_wishart_scale_in_one_dimension():
    assert bz.NormalWishart([0], 1, 2, [[2]]).update([1, 2, 3]).scale[0, 0] == pytest.approx(1 / 5.5)


def test_inverse_wishart_density():
    model = bz.MvNormalCovariance(4, [[2, 1], [1, 2]], mu=[0, 0])
    assert model.log_density(covariance=[[1, 0.5], [0.5, 2]]) == pytest.approx(-4.414174, abs=1e-6)


def test_poisson_predictive_variance():
    assert bz.GammaPoisson(3, 7).predictive(exposure=10).var() == pytest.approx(10.40816, abs=1e-5)


def test_regression_with_fewer_rows_than_columns():
    fit = bz.KnownNoiseRegression([0, 0], np.eye(2), sigma=1).update([[1, 1]], [0])
    np.testing.assert_allclose(fit.cov, np.array([[2, -1], [-1, 2]]) / 3)


def test_regression_evidence_keeps_its_constants():
    prior = bz.KnownNoiseRegression([0], [[1]], sigma=1)
    assert prior.log_evidence([[1], [2]], [1, 3]) == pytest.approx(-3.650423, abs=1e-6)


def test_float32_does_not_cancel():
    x = np.array([20000, 20001, 20002], dtype=np.float32)
    assert bz.NormalInverseGamma.reference().mle(x)["variance"] == pytest.approx(2 / 3, rel=1e-14)


def test_integers_do_not_overflow():
    assert bz.BetaBinomial(100, 100).update(np.uint8(200), trials=np.uint8(250)) == bz.BetaBinomial(300, 150)
    assert bz.BetaBernoulli(3000000, 7000000).marginal("p").var() == pytest.approx(2.1e-8, rel=1e-6)


def test_beta_binomial_tails():
    assert bz.BetaBinomial(2, 200).predictive(trials=100).sf(60) == pytest.approx(1.0523e-35, rel=1e-4, abs=0)
    # A uniform prior makes every count equally likely, however many trials there are.
    assert bz.BetaBinomial(1, 1).predictive(trials=10**9).cdf(3 * 10**8) == pytest.approx(0.3, rel=1e-8)
    law = bz.BetaBinomial(3e7, 7e7).predictive(trials=100_000)
    assert law.cdf(29_800) == pytest.approx(law.pmf(np.arange(29_801)).sum(), rel=1e-7)


def test_tiny_dirichlet_draws_stay_on_the_simplex():
    np.testing.assert_allclose(bz.DirichletCategorical([1e-4] * 3).sample(5000, seed=0)["p"].sum(axis=1), 1)


def test_density_in_very_unequal_units():
    model = bz.MvNormalMean([0, 0], np.diag([1e6, 1e-6]), noise_cov=np.eye(2))
    assert model.marginal("mu").logpdf([0, 0]) == pytest.approx(-1.837877, abs=1e-6)


def test_a_mean_that_does_not_exist_is_not_reported():
    assert np.isnan(bz.NormalGamma(0, 1, 0.5, 1).summary().loc["mu", "mean"])


@given(a=magnitudes, k=magnitudes)
def test_log_rising_keeps_its_digits(a, k):
    with mpmath.workdps(50):
        want = float(mpmath.loggamma(mpmath.mpf(a) + k) - mpmath.loggamma(a))
    assert special.log_rising(a, k) == pytest.approx(want, rel=1e-13, abs=1e-13)


@given(a=magnitudes, b=magnitudes)
def test_beta_density_keeps_its_digits(a, b):
    p = min(a / (a + b), 1 - 1e-6)
    with mpmath.workdps(50):
        A, B, P = map(mpmath.mpf, (a, b, p))
        want = float((A - 1) * mpmath.log(P) + (B - 1) * mpmath.log1p(-P) - mpmath.log(mpmath.beta(A, B)))
    assert bz.BetaBernoulli(a, b).marginal().logpdf(p) == pytest.approx(want, rel=1e-9, abs=1e-9)
