"""Bayesian mixtures: variational fits beside scikit-learn's, and the exact sums and Gibbs on their own."""

from collections.abc import Iterator

import numpy as np
from sklearn.mixture import BayesianGaussianMixture

import bayeszoo as bz
from benchmarks.em import attribute, bits, blobs
from benchmarks.harness import Job


class FromLabels(BayesianGaussianMixture):
    """scikit-learn has no argument for a starting assignment."""

    labels = None

    def _initialize_parameters(self, X, random_state, xp=None):
        self._initialize(X, np.eye(self.n_components)[self.labels])


def gaussian(D, K):
    return bz.Mixture(bz.NormalWishart(np.zeros(D), 1, D + 2, np.eye(D)), np.ones(K))


def variational_job(N, D, K, steps):
    X, means = blobs(N, D, K)
    labels = np.argmax(X @ means.T - np.square(means).sum(axis=1) / 2, axis=1)
    peer = FromLabels(
        n_components=K,
        weight_concentration_prior_type="dirichlet_distribution",
        weight_concentration_prior=1,
        mean_prior=np.zeros(D),
        mean_precision_prior=1,
        degrees_of_freedom_prior=D + 2,
        covariance_prior=np.eye(D),
        reg_covar=0,
        tol=0,
        max_iter=steps,
    )
    peer.labels = labels

    def ours():
        fit = gaussian(D, K).variational(X, start=labels, tol=0, max_iter=steps)
        return [component.loc for component in fit.posterior.components]

    size = f"N={N:,} D={D} K={K}, {steps} steps"
    return Job("variational Gaussian mixture", size, ours, attribute("means_", peer, X), "scikit-learn", 5)


def exact_jobs():
    rng = np.random.default_rng(0)
    normal, poisson = bz.NormalGamma(0, 0.2, 2, 1.5), bz.GammaPoisson(2, 0.5)
    for name, prior, K, x in [
        ("Gaussian", normal, 2, rng.normal([-2, 2] * 5)),
        ("Gaussian", normal, 2, rng.normal([-2, 2] * 12)),
        ("Gaussian", normal, 3, rng.normal([-2, 2] * 7)),
        ("Bernoulli", bz.BetaBernoulli([1] * 4, [1] * 4), 2, rng.integers(2, size=(80, 4))),
        ("Poisson", poisson, 2, rng.poisson([1, 5] * 50)),
        ("Poisson", poisson, 2, rng.poisson([1, 5] * 500)),
    ]:

        def ours(prior=prior, K=K, x=x):
            fit = bz.Mixture(prior, np.ones(K)).exact(x)
            return fit.log_evidence, fit.log_predictive(x[:1])[0]

        yield Job(f"exact {name} mixture, evidence and predictive", f"N={len(x):,} K={K}", ours)


def gibbs_jobs():
    for N in (272, 2720):
        for name, mix, X in [
            ("Gaussian", gaussian(2, 2), blobs(N, 2, 2)[0]),
            ("Bernoulli", bz.Mixture(bz.BetaBernoulli([1] * 7, [1] * 7), [1, 1, 1]), bits(N, 7, 3)),
        ]:
            size = f"N={N:,} D={X.shape[1]} K={mix.n_components}, 4 chains of 300 sweeps"
            yield Job(
                f"Gibbs, {name} mixture",
                size,
                lambda m=mix, X=X: m.gibbs(X, draws=200, tune=100).labels.mean(),
            )


def variational_jobs():
    sizes = [(272, 2, 2, 100), (200_000, 2, 5, 20), (100_000, 10, 8, 10), (20_000, 50, 10, 10)]
    for size in [*sizes, (2_000_000, 2, 5, 2)]:
        yield variational_job(*size)


def jobs() -> Iterator[Job]:
    yield from variational_jobs()
    yield from exact_jobs()
    yield from gibbs_jobs()
