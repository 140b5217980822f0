"""Density estimators, classifiers and the other methods, each beside its best peer."""

import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy import stats
from sklearn import linear_model, naive_bayes, neighbors
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.neural_network import MLPClassifier

import bayeszoo as bz
from benchmarks.harness import Job


def jobs() -> Iterator[Job]:
    yield from density_jobs()
    yield from classifier_jobs()
    yield from other_jobs()


def blobs(n, d, k, spread=1.0):
    rng = np.random.default_rng(0)
    y = rng.integers(0, k, n)
    return rng.normal(size=(n, d)) + spread * rng.normal(size=(k, d))[y], y


def fit_and(method, model, X, y=None, queries=None):
    with warnings.catch_warnings(action="ignore"):
        return getattr(model.fit(X, y), method)(X if queries is None else queries)


def pair(name, size, method, ours, peer, *data, **options):
    calls = (partial(fit_and, method, model, *data) for model in (ours, peer))
    return Job(name, size, *calls, f"scikit-learn {type(peer).__name__}", **options)


def density_jobs():
    for n, m, d in [(272, 500, 1), (10_000, 5000, 1), (10_000, 5000, 3), (100_000, 5000, 1)]:
        X = blobs(n + m, d, 3)[0]
        yield Job(
            "Gaussian kernel density",
            f"{n:,} points, {m:,} queries, D={d}",
            lambda X=X, n=n: np.exp(fit_and("score_samples", bz.KernelDensity(), X[:n], None, X[n:])),
            lambda X=X, n=n: stats.gaussian_kde(X[:n].T)(X[n:].T),
            "scipy gaussian_kde",
            target=4 if n >= 10_000 else None,
        )
    for n in (1000, 2_000_000):
        X = blobs(n, 1, 3)[0]
        # SciPy gives the largest value, which lies on the last edge, a density of 0.
        queries = X[X.max() > X]
        yield Job(
            "histogram density",
            f"N={n:,}, 50 bins",
            partial(fit_and, "score_samples", bz.HistogramDensity(50), X, None, queries[:, None]),
            lambda X=X, queries=queries: stats.rv_histogram(np.histogram(X, 50), density=False).logpdf(
                queries
            ),
            "scipy rv_histogram",
        )


def classifier_jobs():
    """Fit, then predict the same rows."""
    for n, d, k in [(150, 4, 3), (100_000, 10, 4), (1_000_000, 10, 4)]:
        X, y = blobs(n, d, k)
        for form, peer in [
            ("shared", LinearDiscriminantAnalysis(solver="lsqr")),  # its quickest solver
            ("separate", QuadraticDiscriminantAnalysis(solver="eigen")),
            ("diagonal", naive_bayes.GaussianNB(var_smoothing=0)),
        ]:
            ours = bz.GaussianClassifier(covariance=form)
            yield pair(
                f"Gaussian classifier, {form}",
                f"N={n:,}, D={d}, K={k}",
                "predict",
                ours,
                peer,
                X,
                y,
                target=2,
            )
    for n, d, k in [(1797, 64, 10), (200_000, 20, 4), (10_000, 784, 10)]:
        X, y = blobs(n, d, k, 0.3)
        counts = np.clip(X + 1, 0, 3).astype(int)
        for name, prior, plug_in, peer, data in [
            ("Bernoulli", bz.BetaBernoulli(1, 1), None, naive_bayes.BernoulliNB(), (X > 0) * 1.0),
            ("multinomial", bz.DirichletMultinomial(np.ones(d)), "mean", naive_bayes.MultinomialNB(), counts),
            ("categorical", bz.DirichletCategorical(np.ones(4)), None, naive_bayes.CategoricalNB(), counts),
        ]:
            ours = bz.ConjugateClassifier(prior, plug_in=plug_in)
            yield pair(
                f"naive Bayes, {name}", f"N={n:,}, D={d}, K={k}", "predict", ours, peer, data, y, target=2
            )


def other_jobs():
    for n in (300, 100_000):
        X, y = blobs(n, 3, 4)
        size, peer = f"N={n:,}, D=3", neighbors.KNeighborsClassifier()
        yield pair("nearest neighbours", size, "predict_proba", bz.NeighborsClassifier(), peer, X, y, X + 0.1)
    for n, d in [(150, 4), (200_000, 20), (5000, 500)]:
        X = blobs(n, d, 6)[0]
        yield pair("Karhunen-Loève", f"N={n:,}, D={d}", "transform", bz.KarhunenLoeve(3), PCA(3), X)
    for n in (300, 200_000):
        X, y = blobs(n, 10, 2)
        ours = bz.Perceptron(rule="fixed", max_iter=10, standardize=False, shuffle=False)
        peer = linear_model.Perceptron(max_iter=10, tol=None, shuffle=False)
        # Ours keeps its best epoch and the peer its last, so their accuracies are shown.
        calls = (partial(accuracy, model, X, y) for model in (ours, peer))
        yield Job("perceptron, 10 epochs", f"N={n:,}, D=10", *calls, "scikit-learn Perceptron", rtol=None)
    for n in (300, 20_000):
        X, y = blobs(n, 10, 3, 0.5)
        ours = bz.BackpropNetwork(max_iter=50, tol=0)
        peer = MLPClassifier(10, activation="logistic", solver="lbfgs", max_iter=50, tol=0, random_state=0)
        calls = (partial(accuracy, model, X, y) for model in (ours, peer))
        yield Job("network, 50 steps", f"N={n:,}, D=10", *calls, "scikit-learn MLPClassifier", rtol=None)


def accuracy(model, X, y):
    return np.mean(fit_and("predict", model, X, y) == y)
