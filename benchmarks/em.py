"""EM fits beside their peers: the same start and iterations, then each side's own defaults."""

import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.stats import norm
from sklearn import cluster, mixture
from sklearn.datasets import load_iris
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import BayesianRidge
from stepmix.stepmix import StepMix

import bayeszoo as bz
from benchmarks.harness import Job


def blobs(N, D, K):
    """Overlapping clusters, so that no fit converges before its iterations are up."""
    rng = np.random.default_rng(0)
    centres = rng.normal(size=(K, D)) * 4 / np.sqrt(D)
    X = centres[rng.integers(K, size=N)] + rng.normal(size=(N, D))
    return X, centres + rng.normal(size=(K, D)) / np.sqrt(D)


def bits(N, D, K):
    rng = np.random.default_rng(0)
    return (rng.random((N, D)) < rng.beta(2, 2, (K, D))[rng.integers(K, size=N)]).astype(float)


def fitted(estimator, *data):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        return estimator.fit(*data)


def attribute(name, estimator, *data):
    return lambda: getattr(fitted(estimator, *data), name)


def log_likelihood(estimator, X):
    return lambda: round(fitted(estimator, X).score(X) * len(X), 3)


def gaussian_jobs():
    sizes = [(272, 2, 2, 100), (200_000, 2, 5, 20), (100_000, 10, 8, 20), (20_000, 50, 10, 20)]
    for N, D, K, steps in [*sizes, (2_000_000, 2, 5, 5), (1_000_000, 10, 8, 3), (200_000, 50, 10, 3)]:
        X, means = blobs(N, D, K)
        start = {"weights_init": np.full(K, 1 / K), "means_init": means, "precisions_init": [np.eye(D)] * K}
        options = {**start, "tol": 0, "max_iter": steps, "reg_covar": 0}
        yield Job(
            "Gaussian EM",
            f"N={N:,} D={D} K={K}, {steps} steps",
            attribute("covariances_", bz.GaussianMixture(K, **options), X),
            attribute("covariances_", mixture.GaussianMixture(K, **options), X),
            "scikit-learn",
            8 if D <= 3 else 6 if D <= 10 else 3,
        )


def stepmix(K, **options):
    return StepMix(K, measurement="binary", random_state=0, verbose=0, progress_bar=0, **options)


def bernoulli_jobs():
    for N, D, K, steps in [
        (118, 7, 3, 100),
        (100_000, 20, 4, 20),
        (10_000, 784, 10, 20),
        (1_000_000, 20, 4, 5),
    ]:
        X = bits(N, D, K)
        # StepMix takes no starting values, so ours are read from its own seeded start.
        peer = stepmix(K, max_iter=steps, abs_tol=0, rel_tol=0)
        first = fitted(stepmix(K, max_iter=1), X)
        first._initialize_parameters(X, np.random.RandomState(0))
        start = first.get_parameters()
        ours = bz.BernoulliMixture(
            K, weights_init=start["weights"], means_init=start["measurement"]["pis"], tol=0, max_iter=steps
        )
        yield Job(
            "Bernoulli EM",
            f"N={N:,} D={D} K={K}, {steps} steps",
            attribute("weights_", ours, X),
            attribute("weights_", peer, X),
            "StepMix",
            4 if D > 100 else 10,
        )


def regression_jobs():
    for N, D in [(100, 10), (200_000, 50), (2_000_000, 50)]:
        rng = np.random.default_rng(0)
        X = rng.normal(size=(N, D))
        y = X @ rng.normal(size=D) + 0.1 * rng.normal(size=N)
        yield Job(
            "evidence regression",
            f"N={N:,} D={D}",
            attribute("coef_", bz.EvidenceRegression(), X, y),
            attribute("coef_", BayesianRidge(), X, y),
            "BayesianRidge",
            5 if N > 100 else None,
            rtol=1e-4,
        )


def kmeans_jobs():
    for N, D, K in [(272, 2, 2), (200_000, 2, 5), (100_000, 10, 8), (20_000, 50, 10), (1_000_000, 10, 8)]:
        X, centres = blobs(N, D, K)
        peer = cluster.KMeans(K, init=centres, n_init=1, tol=0, max_iter=20).fit(X)
        ours = bz.KMeans(K, init=centres, tol=0, max_iter=peer.n_iter_).fit(X)
        size = f"N={N:,} D={D} K={K}"
        fits = attribute("cluster_centers_", ours, X), attribute("cluster_centers_", peer, X)
        yield Job("K-means fit", f"{size}, {peer.n_iter_} steps", *fits, "scikit-learn", 2)
        yield Job(
            "K-means predict", size, partial(ours.predict, X), partial(peer.predict, X), "scikit-learn", 2
        )


def convergence_jobs():
    """The answers are the log likelihoods reached, or the inertia."""
    plateau = np.concatenate([loc + norm.ppf((np.arange(n) + 0.5) / n) for loc, n in [(0, 800), (2, 200)]])
    for size, X, K in [
        ("iris, K=3", load_iris().data, 3),
        ("N=1,000 D=1 K=2, a plateau", plateau[:, None], 2),
        ("N=200,000 D=2 K=5", blobs(200_000, 2, 5)[0], 5),
        ("N=100,000 D=10 K=8", blobs(100_000, 10, 8)[0], 8),
    ]:
        fits = (
            log_likelihood(kind(K, random_state=0), X)
            for kind in (bz.GaussianMixture, mixture.GaussianMixture)
        )
        yield Job("Gaussian mixture, default settings", size, *fits, "scikit-learn", rtol=None)
        if len(X) <= 1000:
            # The peer's defaults try one start and stop short, so it is also asked for the same answer.
            peer = mixture.GaussianMixture(K, n_init=30, tol=1e-8, max_iter=5000, random_state=0)
            fits = (log_likelihood(model, X) for model in (bz.GaussianMixture(K, random_state=0), peer))
            yield Job("Gaussian mixture, 30 starts to the optimum", size, *fits, "scikit-learn", 2, rtol=1e-5)
    for N, D, K in [(118, 7, 3), (100_000, 20, 4)]:
        X = bits(N, D, K)
        fits = (
            log_likelihood(estimator, X) for estimator in (bz.BernoulliMixture(K, random_state=0), stepmix(K))
        )
        yield Job("Bernoulli mixture, default settings", f"N={N:,} D={D} K={K}", *fits, "StepMix", rtol=None)
    for N, D, K in [(272, 2, 2), (100_000, 10, 8)]:
        X = blobs(N, D, K)[0]
        fits = (attribute("inertia_", kind(K, random_state=0), X) for kind in (bz.KMeans, cluster.KMeans))
        yield Job("K-means, default settings", f"N={N:,} D={D} K={K}", *fits, "scikit-learn", rtol=None)
        fits = (
            attribute("inertia_", kind(K, n_init=10, random_state=0), X)
            for kind in (bz.KMeans, cluster.KMeans)
        )
        yield Job("K-means, ten starts", f"N={N:,} D={D} K={K}", *fits, "scikit-learn", 2, rtol=1e-3)


def jobs() -> Iterator[Job]:
    for group in (gaussian_jobs, bernoulli_jobs, regression_jobs, kmeans_jobs, convergence_jobs):
        yield from group()
