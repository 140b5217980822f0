"""The PyMC twin with priors on alpha and beta agrees with quadrature over the exact evidence."""

import numpy as np
import pytest
from scipy import stats

import bayeszoo as bz

RNG = np.random.default_rng(0)
X = bz.sigmoid_basis(np.linspace(-2, 2, 15), [-1, 1], 0.3)
Y = X @ [1, -3, 2] + 0.5 * RNG.normal(size=15)
ALPHA, BETA = (3.0, 2.0), (2.0, 1.5)


def twin():
    from bayeszoo.models.evidence_regression import evidence_regression

    return evidence_regression(X, Y, alpha_prior=ALPHA, beta_prior=BETA)


def fit_at(alpha, beta):
    options = {"alpha_init": alpha, "beta_init": beta, "tol": 0, "max_iter": 0}
    return bz.EvidenceRegression(fit_intercept=False, **options).fit(X, Y)


def log_prior(alpha, beta):
    return sum(
        stats.gamma.logpdf(v, shape, scale=1 / rate) for v, (shape, rate) in [(alpha, ALPHA), (beta, BETA)]
    )


def test_the_joint_density_is_prior_times_evidence_times_posterior():
    from pymc.model.transform.conditioning import remove_value_transforms
    from pytensor.compile.mode import Mode

    logp = remove_value_transforms(twin()).compile_logp(mode=Mode(linker="py", optimizer=None))
    rng = np.random.default_rng(1)
    for alpha, beta in rng.gamma(2, size=(10, 2)):
        fit, w = fit_at(alpha, beta), rng.normal(size=3)
        expected = log_prior(alpha, beta) + fit.log_evidence_ + fit.posterior_.log_density(w=w)
        assert logp({"alpha": alpha, "beta": beta, "w": w}) == pytest.approx(expected, rel=1e-9)


@pytest.mark.mcmc
def test_draws_match_quadrature():
    import arviz as az
    import pymc as pm

    # The trapezoid rule in log alpha and log beta, on which the posterior is smooth and dies out.
    logs = np.linspace(-5.5, 3.5, 46)
    fits = [[fit_at(alpha, beta) for beta in np.exp(logs)] for alpha in np.exp(logs)]
    a, b = np.meshgrid(logs, logs, indexing="ij")
    mass = np.exp(
        [[fit.log_evidence_ for fit in row] for row in fits] + log_prior(np.exp(a), np.exp(b)) + a + b
    )
    mass /= mass.sum()
    assert mass[[0, -1]].sum() + mass[:, [0, -1]].sum() < 1e-6
    means = np.array([[fit.coef_ for fit in row] for row in fits])
    variances = np.array([[np.diag(fit.sigma_) for fit in row] for row in fits])

    tree = pm.sample(2000, chains=4, cores=1, model=twin(), random_seed=0, progressbar=False)
    assert not tree["sample_stats"]["diverging"].any()
    draws = tree["posterior"]
    cases = [(np.log(draws["alpha"].values), a, 0), (np.log(draws["beta"].values), b, 0)]
    cases += [(draws["w"].values[..., j], means[..., j], variances[..., j]) for j in range(3)]
    # Two moments of five unknowns, at a false-alarm rate of 1e-3 for all ten.
    limit = stats.norm.isf(1e-3 / 20)
    for values, mean, variance in cases:
        centre = (mass * mean).sum()
        spread = (mass * (variance + (mean - centre) ** 2)).sum()
        for series, exact in [(values, centre), ((values - centre) ** 2, spread)]:
            assert abs(series.mean() - exact) < limit * az.mcse(series, method="mean")
