"""The five commonest laws act as SciPy's frozen ones do, and stay right where those go wrong."""

import pickle

import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import bayeszoo as bz
from bayeszoo.analytic import laws

SHAPES = np.array([[0.4], [1.0], [1.5], [2.0], [7.0], [-1.0], [np.nan]])
PAIRS = [
    (laws.beta(SHAPES, 0.7), stats.beta(SHAPES, 0.7)),
    (laws.beta(3, 1), stats.beta(3, 1)),
    (laws.gamma(SHAPES, 4), stats.gamma(SHAPES, 0, 0.25)),
    (laws.inverse_gamma(SHAPES, 4), stats.invgamma(SHAPES, 0, 4)),
    (laws.normal(2, SHAPES), stats.norm(2, SHAPES)),
    (laws.student_t(SHAPES + 0.61, 2, 3), stats.t(SHAPES + 0.61, 2, 3)),
]


@pytest.mark.filterwarnings("ignore::RuntimeWarning:scipy")
@pytest.mark.parametrize(("ours", "theirs"), PAIRS)
def test_each_method_matches_scipy_inside_and_outside_the_support(ours, theirs):
    x, q = [-np.inf, -3, 0, 0.01, 0.6, 1, 25, np.nan], [-1, 0, 1e-12, 0.3, 0.5, 0.99, 1, 2, np.nan]
    calls = {
        **dict.fromkeys(("pdf", "logpdf", "cdf", "sf", "logcdf", "logsf"), ((x,), (0.3,))),
        **dict.fromkeys(("ppf", "isf"), ((q,), (0.3,))),
        **dict.fromkeys(("mean", "var", "std", "median", "support", "entropy"), ((),)),
        "interval": ((0.9,),),
    }
    for method, tried in calls.items():
        for arguments in tried:
            found, expected = getattr(ours, method)(*arguments), getattr(theirs, method)(*arguments)
            assert type(found) is type(expected), method
            assert_allclose(found, expected, rtol=1e-11, atol=1e-15, err_msg=method, strict=True)


def test_the_rest_of_a_frozen_distribution_is_there():
    law, frozen = pickle.loads(pickle.dumps(laws.gamma(3, 2))), stats.gamma(3, scale=0.5)
    assert_allclose(law.rvs(5, random_state=0), frozen.rvs(5, random_state=0))
    assert (law.moment(3), law.expect(np.log)) == (frozen.moment(3), frozen.expect(np.log))
    assert law.dist.cdf(1, *law.args) == law.dist(3, scale=0.5).cdf(1) == frozen.cdf(1)
    assert not hasattr(law, "pmf")
    with pytest.raises(bz.InputError, match="confidence is 95"):
        law.interval(95)


def tail(log_density, x, step):
    with mp.workdps(40):
        points = sorted(mp.mpf(x) + step * k for k in (0, 0.5, 2, 5, 12))
        peak = log_density(mp.mpf(x))
        return float(mp.quad(lambda t: mp.exp(log_density(t) - peak), points, maxdegree=5) * mp.exp(peak))


@pytest.mark.parametrize("shape", [2e5, 1e7, 1e9, 1e12])
@pytest.mark.parametrize("q", [2e-5, 2e-6, 1e-12])
def test_the_lower_tail_of_a_gamma_from_many_rows(shape, q):
    law, inverse = bz.GammaPoisson(shape, 1).marginal(), laws.inverse_gamma(shape, 1)
    x = law.ppf(q)
    exact = tail(lambda t: (shape - 1) * mp.log(t) - t - mp.loggamma(shape), x, -(shape**0.5))
    assert_allclose([q, law.cdf(x), inverse.sf(1 / x)], exact, rtol=3e-8)
    assert_allclose([1 - law.sf(x), inverse.isf(q) * x], [exact, 1], rtol=1e-9, atol=2e-16)


@pytest.mark.parametrize(("a", "b"), [(1000, 1e9), (1000, 1e12), (1e12, 3e13), (1e15, 3e15)])
def test_the_interval_of_a_rate_from_many_trials(a, b):
    def log_density(t):
        return (a - 1) * mp.log(t) + (b - 1) * mp.log1p(-t) - mp.log(mp.beta(a, b))

    row = bz.BetaBinomial(a, b).summary().loc["p"]
    tails = tail(log_density, row["lower"], -row["sd"]), tail(log_density, row["upper"], row["sd"])
    assert_allclose(tails, 0.025, rtol=1e-7)
    assert_allclose(1 - laws.beta(b, a).isf(0.025), row["lower"], atol=3e-16)
    assert_allclose(laws.beta_prime(a, b, 1).ppf(0.025), row["lower"] / (1 - row["lower"]), rtol=1e-9)


def test_a_quantile_beyond_the_floats_is_the_end_of_the_support():
    table = bz.NormalGamma(0, 1, 1e-3, 1e-3).summary()
    assert (*table["lower"], table.loc["mu", "upper"]) == (-np.inf, 0, np.inf)
    assert laws.student_t(1, 0, 1).ppf(1e-200) == pytest.approx(-1e200 / np.pi)
