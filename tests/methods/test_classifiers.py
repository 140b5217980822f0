"""Classifiers agree with scikit-learn's and with Bayes' rule."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.special import expit, logsumexp, softmax
from sklearn import datasets
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

import bayeszoo as bz

WINE = datasets.load_wine(return_X_y=True)
FORMS = ["shared", "separate", "diagonal"]


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(
    ("form", "peer"),
    [
        ("shared", LinearDiscriminantAnalysis()),
        ("separate", QuadraticDiscriminantAnalysis()),
        ("diagonal", GaussianNB(var_smoothing=0)),
    ],
)
def test_gaussian_classifier_is_scikit_learns(form, peer, n_classes):
    X, y = WINE[0][WINE[1] < n_classes], np.array(list("cab"))[WINE[1][WINE[1] < n_classes]]
    # Enough queries for several blocks.
    queries = X.mean(axis=0) + X.std(axis=0) * np.random.default_rng(0).normal(size=(12_000, 13))
    model = bz.GaussianClassifier(covariance=form).fit(X, y)
    assert_allclose(model.predict_proba(queries), peer.fit(X, y).predict_proba(queries), atol=1e-9)
    assert_allclose(np.exp(model.predict_log_proba(queries)), model.predict_proba(queries), atol=1e-14)
    assert_array_equal(model.predict(queries), peer.predict(queries))
    assert hasattr(model, "coef_") == (form == "shared")
    if form == "shared":
        assert_allclose(model.coef_, peer.coef_, rtol=1e-8)
        assert_allclose(model.intercept_, peer.intercept_, rtol=1e-8)
        scores = X @ model.coef_.T + model.intercept_
        expected = softmax(scores, axis=1) if n_classes == 3 else expit(scores * [-1, 1])
        assert_allclose(model.predict_proba(X), expected, atol=1e-12)


@pytest.mark.parametrize("form", FORMS)
def test_density_is_the_mixture_and_draws_follow_it(form):
    X, y, priors = WINE[0][:, :3], WINE[1], [0.6, 0.3, 0.1]
    model = bz.GaussianClassifier(covariance=form, priors=priors).fit(X, y)
    covs = np.array([np.cov(X[y == k].T, ddof=0) for k in range(3)])
    pooled = [np.average(covs, axis=0, weights=np.bincount(y))] * 3
    covs = {"shared": pooled, "separate": covs, "diagonal": covs * np.eye(3)}[form]
    laws = [stats.multivariate_normal(X[y == k].mean(axis=0), covs[k]) for k in range(3)]
    rule, queries = bz.decisions.BayesRule(priors, laws), np.vstack([X, 100 * X[:1]])
    assert_allclose(model.score_samples(queries), logsumexp(rule.discriminant(queries), axis=1))
    assert_allclose(model.predict_proba(queries), rule.posterior(queries), atol=1e-10)
    draws, labels = model.sample(100_000, 0)
    assert_allclose(np.bincount(labels) / 100_000, priors, atol=0.006)
    assert_allclose(draws[labels == 1].mean(axis=0), laws[1].mean, atol=0.03)
    assert_allclose(np.cov(draws[labels == 1].T), laws[1].cov, atol=0.04)


def test_labelled_priors_are_matched_by_label():
    model = bz.GaussianClassifier(priors={2: 0.7, 0: 0.2, 1: 0.1}).fit(*WINE)
    assert_allclose(model.priors_, [0.2, 0.1, 0.7])


def test_a_wide_range_of_variances_is_not_singular():
    corners = np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]]) * [1e3, 1e-3]
    X, y = np.vstack([corners, 1e-8 * corners + [1e4, 0]]), [0] * 4 + [1] * 4
    model = bz.GaussianClassifier(covariance="separate").fit(X, y)
    assert model.predict_joint_log_proba([[0, 0]])[0, 0] - np.log(0.5) == pytest.approx(-1.837877)
    assert model.predict(X).tolist() == y


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("offset", [0, 1e9])
def test_redundant_features_do_no_harm(form, offset):
    X, y = WINE[0][:, :2], WINE[1]
    extra = np.c_[np.full(len(X), 0.1), X @ [1, 2]][:, : 1 if form == "diagonal" else 2]
    padded = np.c_[X, extra] + offset
    model = bz.GaussianClassifier(covariance=form)
    expected = model.fit(X, y).predict_proba(X)
    assert_allclose(model.fit(padded, y).predict_proba(padded), expected, atol=1e-5)
    assert np.isfinite(model.score_samples(np.vstack([padded, model.sample(50, 0)[0]]))).all()
    padded[0, -1] += 1
    assert model.score_samples(padded[:1]) == -np.inf
    assert np.isfinite(model.predict_proba(padded[:1])).all()


@pytest.mark.parametrize("form", FORMS)
def test_a_singular_covariance_is_refused_and_shrinkage_mends_it(form):
    X, y = np.c_[WINE[0][:, :2], WINE[1]], WINE[1]
    with pytest.raises(bz.InputError, match="shrinkage"):
        bz.GaussianClassifier(covariance=form).fit(X, y)
    model = bz.GaussianClassifier(covariance=form, shrinkage=0.01)
    assert model.fit(X, y).score(X, y) == 1
    expected, rescaled = model.predict_proba(X), X * [1e-9, 1, 1e6]
    assert_allclose(model.fit(rescaled, y).predict_proba(rescaled), expected, atol=1e-9)


@pytest.mark.parametrize("form", ["shared", "separate"])
def test_fewer_rows_than_features_are_refused(form):
    with pytest.raises(bz.InputError, match="singular"):
        bz.GaussianClassifier(covariance=form).fit(WINE[0][::20], WINE[1][::20])


@pytest.mark.parametrize("form", FORMS)
def test_shrinkage_handles_the_digits(form):
    X, y = datasets.load_digits(return_X_y=True)
    model = bz.GaussianClassifier(covariance=form, shrinkage=0.1).fit(X[::2], y[::2])
    assert model.score(X[1::2], y[1::2]) > 0.88


def test_neighbors_posteriors_are_scikit_learns():
    X, y = WINE
    ours, peer = (kind(4).fit(X[::2], y[::2]) for kind in (bz.NeighborsClassifier, KNeighborsClassifier))
    assert_allclose(ours.predict_proba(X), peer.predict_proba(X), atol=1e-15)
    assert_array_equal(ours.predict_proba(X).argmax(axis=1), ours.predict(X))


@pytest.mark.parametrize(("k", "X"), [(2, [[0], [3]]), (1, [[0], [2]]), (1, [[1], [1]])])
def test_ties_are_fair_and_seeded(k, X):
    def winners():
        models = (bz.NeighborsClassifier(k, random_state=seed) for seed in range(60))
        return [model.fit(X, [0, 1]).predict([[1]])[0] for model in models]

    first = winners()
    assert stats.binomtest(int(sum(first)), 60).pvalue > 1e-3
    assert first == winners()


def test_nearest_neighbor_errs_within_twice_the_bayes_error():
    rng = np.random.default_rng(0)
    y = rng.integers(0, 2, 40_000)
    X = rng.normal(size=(40_000, 2)) + 1.5 * y[:, None]
    laws = [stats.multivariate_normal([centre] * 2) for centre in (0, 1.5)]
    bayes = bz.decisions.BayesRule([1, 1], laws).error()
    error = 1 - bz.NeighborsClassifier(1).fit(X[::2], y[::2]).score(X[1::2], y[1::2])
    assert bayes < error < 2 * bayes * (1 - bayes)
