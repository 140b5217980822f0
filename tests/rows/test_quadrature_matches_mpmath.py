"""The four rows that need quadrature, against integrals in high precision and limits for large counts."""

import mpmath as mp
import numpy as np
import pytest
from scipy import special, stats

import bayeszoo as bz
from tests.laws.examples import assert_mean

SIZES, ANGLES, FRACTIONS = [2.9, 1.4, 5.6], [0.4, -1.3, 2.0], [0.72, 0.15, 0.38]


@pytest.fixture(autouse=True)
def _precision():
    with mp.workdps(32):
        yield


def with_data(model, x):
    """The hyperparameters after an update, without rounding, and the log of the data's base measure."""
    x, h = [mp.mpf(v) for v in x], [mp.mpf(v) for v in model.hyperparameters.values()]
    logs, logs1m = mp.fsum(map(mp.log, x)), lambda: mp.fsum(mp.log1p(-v) for v in x)
    match model:
        case bz.GammaShape():
            added, base = [logs], -logs - model.rate * mp.fsum(x)
        case bz.GammaShapeRate():
            added, base = [mp.fsum(x), logs], -logs
        case bz.BetaShapes():
            added, base = [logs, logs1m()], -logs - logs1m()
        case _:
            added, base = [mp.fsum(mp.cos(v - model.mu) for v in x)], -len(x) * mp.log(2 * mp.pi)
    return [own + more for own, more in zip(h, [len(x), *added], strict=True)], base


def log_kernel(model, n, *sums):
    """The log kernel of the first unknown. The rate of a gamma is integrated out on paper."""
    match model:
        case bz.GammaShape():
            return lambda a: a * (sums[0] + n * mp.log(model.rate)) - n * mp.loggamma(a)
        case bz.GammaShapeRate():
            total, logs = sums
            return lambda a: (
                a * logs - n * mp.loggamma(a) + mp.loggamma(n * a + 1) - (n * a + 1) * mp.log(total)
            )
    return lambda k: k * sums[0] - n * mp.log(mp.besseli(0, k))


def log_integral(model, kernel, below=mp.inf):
    """The integral, cut into pieces at multiples of the standard deviation."""
    law = model.marginal(next(iter(model.unknowns)))
    centre, spread = mp.mpf(law.mean()), law.std()
    cuts = sorted({min(max(centre + k * spread, 0), below) for k in (-40, -5, 0, 5, 60)})
    top = kernel(centre)
    return top + mp.log(mp.quad(lambda t: mp.exp(kernel(t) - top), cuts, maxdegree=4))


def gamma_shape(n, shape):
    return bz.GammaShape(n, n * (special.digamma(shape) - np.log(1.5)), rate=1.5), SIZES


def gamma_shape_rate(n, shape):
    return bz.GammaShapeRate(n, n * shape / 1.5, n * (special.digamma(shape) - np.log(1.5))), SIZES


def concentration(n, mean_cosine):
    return bz.VonMisesConcentration(n, n * mean_cosine, mu=0.3), ANGLES


@pytest.mark.parametrize("count", [0.5, 3e3, 1e12])
@pytest.mark.parametrize(
    ("make", "value"),
    [(gamma_shape, 0.05), (gamma_shape, 4), (gamma_shape_rate, 4), (concentration, 0), (concentration, 0.9)],
)
def test_evidence_density_and_areas(make, value, count):
    prior, x = make(count, value)
    (own, _), (updated, base) = with_data(prior, []), with_data(prior, x)
    kernel, law = log_kernel(prior, *own), prior.marginal(next(iter(prior.unknowns)))
    normaliser = log_integral(prior, kernel)
    evidence = base + log_integral(prior.update(x), log_kernel(prior, *updated)) - normaliser
    assert prior.log_evidence(x) == pytest.approx(float(evidence), rel=1e-9)
    # At a count of 1e12 the peak is a millionth wide, so rounding the point itself costs six digits.
    point, tolerance = float(law.ppf(0.2)), 1e-8 if count > 1e6 else 1e-9
    assert law.logpdf(point) == pytest.approx(float(kernel(mp.mpf(point)) - normaliser), abs=tolerance)
    assert float(mp.exp(log_integral(prior, kernel, point) - normaliser)) == pytest.approx(0.2, rel=tolerance)


def test_moments_of_both_gamma_parameters():
    prior, _ = gamma_shape_rate(2.5, 4)
    kernel = log_kernel(prior, *with_data(prior, [])[0])
    first, second = (
        mp.exp(log_integral(prior, lambda a, k=k: kernel(a) + k * mp.log(a)) - log_integral(prior, kernel))
        for k in (1, 2)
    )
    n, total, shape, rate = prior.count, prior.total, prior.marginal("shape"), prior.marginal("rate")
    assert [shape.mean(), shape.var()] == pytest.approx([float(first), float(second - first**2)], rel=1e-9)
    # Given the shape, the rate is Gamma(n · shape + 1, total).
    variance = (n * first + 1 + n**2 * (second - first**2)) / total**2
    assert [rate.mean(), rate.var()] == pytest.approx(
        [float((n * first + 1) / total), float(variance)], rel=1e-9
    )


def beta_shapes(n, a, b):
    return bz.BetaShapes(n, *(n * (special.digamma([a, b]) - special.digamma(a + b))))


def beta_log_kernel(n, logs, logs1m):
    return lambda a, b: a * logs + b * logs1m - n * (mp.loggamma(a) + mp.loggamma(b) - mp.loggamma(a + b))


def test_beta_evidence_and_mean_match_a_double_integral():
    prior = beta_shapes(3, 2, 3)

    def log_double_integral(hyperparameters, power=0):
        kernel = beta_log_kernel(*hyperparameters)

        def integrand(size, share):
            return (size * share) ** power * size * mp.exp(kernel(size * share, size * (1 - share)))

        with mp.workdps(15):
            cells = [0, 2, 20, 150], [0, 0.4, 1]
            return float(mp.log(mp.quad(integrand, *cells, method="gauss-legendre", maxdegree=4)))

    (own, _), (updated, base) = with_data(prior, []), with_data(prior, FRACTIONS)
    after = log_double_integral(updated)
    assert prior.log_evidence(FRACTIONS) == pytest.approx(
        float(base + after - log_double_integral(own)), rel=1e-8
    )
    mean = np.exp(log_double_integral(updated, 1) - after)
    assert prior.update(FRACTIONS).marginal("a").mean() == pytest.approx(mean, rel=1e-8)


@pytest.mark.parametrize(("count", "a", "b"), [(1e10, 2, 3), (1e12, 0.1, 40), (1e9, 300, 500)])
def test_beta_shapes_reach_their_normal_limit(count, a, b):
    prior = beta_shapes(count, a, b)
    kernel = beta_log_kernel(*with_data(prior, [])[0])
    information = count * (np.diag(special.polygamma(1, [a, b])) - special.polygamma(1, a + b))
    covariance = np.linalg.inv(information)
    np.testing.assert_allclose(
        prior.summary()[["mean", "sd"]].T, [[a, b], np.diag(covariance) ** 0.5], rtol=1e-7
    )
    peak = -np.linalg.slogdet(2 * np.pi * covariance)[1] / 2
    point = [a, b] + np.linalg.cholesky(covariance) @ [1.5, -1]
    fall = float(kernel(*map(mp.mpf, point)) - kernel(mp.mpf(a), mp.mpf(b)))
    assert prior.log_density(a=point[0], b=point[1]) == pytest.approx(peak + fall, abs=1e-6)
    x = stats.beta.ppf([0.3, 0.6], a, b)
    assert prior.log_evidence(x) == pytest.approx(stats.beta.logpdf(x, a, b).sum(), abs=1e-8)


@pytest.mark.parametrize("count", [0.3, 6, 1e9])
def test_joint_draws_satisfy_the_score_identities(count):
    # The density vanishes on the edges, so its score has mean 0 and E[unknown · score] = -identity.
    prior = beta_shapes(count, 2, 3)
    a, b = prior.sample(20_000, seed=0).values()
    score = (
        np.c_[prior.sum_log, prior.sum_log1m] - count * (special.digamma([a, b]) - special.digamma(a + b)).T
    )
    assert_mean(np.c_[a, b] * score, -1)
    assert_mean(np.c_[a * b * score[:, 0] + b, a * b * score[:, 1] + a], 0)
    assert_mean(np.c_[(a - a.mean()) * a * score[:, 0] + 2 * a - a.mean()], 0)


def test_data_that_barely_vary_keep_their_spread():
    x = 1e9 + np.array([0.0, 1, 2, 5])
    mean = mp.fsum(x) / 4
    shape = float(4 / (2 * mp.fsum(mp.log(mean / v) for v in x)))
    one_by_one = bz.GammaShapeRate.flat().update(iter(x))
    assert one_by_one.mode()["shape"] == pytest.approx(shape, rel=1e-6)
    angles = 1 + 1e-9 * np.array([1, -2, 3])
    concentrated = bz.VonMisesConcentration.flat(mu=1).update(angles)
    assert concentrated.mode()["concentration"] == pytest.approx(3 / np.sum((angles - 1) ** 2), rel=1e-9)


@pytest.mark.parametrize(
    "make",
    [
        lambda: bz.GammaShapeRate(2, 2, 0),
        lambda: bz.GammaShapeRate(2, 2, 0.1),
        lambda: bz.BetaShapes(2, 2 * np.log(0.3), 2 * np.log(0.7)),
        lambda: bz.BetaShapes(2, 0.1, -50),
        lambda: bz.VonMisesConcentration(2, 2, mu=0),
    ],
)
def test_an_infinite_normaliser_is_refused(make):
    with pytest.raises(bz.InputError, match="normaliser is infinite"):
        make()


def test_a_prior_beyond_float64_is_refused():
    with pytest.raises(bz.InputError, match="above 1e150"):
        bz.GammaShape(0.001, 1, rate=1)


@pytest.mark.parametrize(
    "flat", [bz.GammaShapeRate.flat(), bz.BetaShapes.flat(), bz.VonMisesConcentration.flat(mu=0.1)]
)
def test_data_that_do_not_vary_leave_the_posterior_improper(flat):
    assert not flat.update([0.1] * 7).update([0.1] * 3000).is_proper
    with pytest.raises(bz.InputError, match="too alike"):
        flat.mle([0.1] * 7)


@pytest.mark.parametrize(
    ("prior", "x"), [gamma_shape_rate(6, 4), concentration(6, 0.8), (beta_shapes(20, 2, 3), FRACTIONS)]
)
def test_many_rows_get_the_predictive_that_few_rows_get(prior, x):
    x = [*x, 1e-200]
    np.testing.assert_allclose(prior.log_predictive(x * 200)[:4], prior.log_predictive(x), rtol=1e-9)
