"""The perceptron keeps its mistake bound, the network learns, and the expansion leaves the least error."""

import numpy as np
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn import datasets, linear_model
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning

import bayeszoo as bz

CORNERS = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
AND, XOR = [0, 0, 0, 1], [0, 1, 1, 0]
IRIS = datasets.load_iris(return_X_y=True)


def with_margin(seed, margin):
    rng = np.random.default_rng(seed)
    X, w = rng.uniform(-1, 1, (300, 3)), rng.normal(size=4) * [1, 1, 1, 0.1]
    distance = (X @ w[:3] + w[3]) / np.linalg.norm(w)
    return X[np.abs(distance) > margin], np.sign(distance[np.abs(distance) > margin])


@pytest.mark.parametrize("rule", ["relaxation", "fixed"])
@pytest.mark.parametrize("seed", range(5))
def test_perceptron_learns_and_but_not_xor(rule, seed):
    model = bz.Perceptron(rule=rule, random_state=seed)
    assert (model.fit(CORNERS, AND).outcome_, model.predict(CORNERS).tolist()) == ("separated", AND)
    with pytest.warns(ConvergenceWarning, match="not linearly separable"):
        model.fit(CORNERS, XOR)
    assert (model.outcome_, model.converged_) == ("inseparable", False)


@given(st.integers(0, 999), st.sampled_from([0.02, 0.2]), st.sampled_from([0.3, 1, 1.7]), st.booleans())
def test_mistake_bound(seed, margin, eta, relax):
    X, t = with_margin(seed, margin)
    model = bz.Perceptron(rule="relaxation" if relax else "fixed", eta0=eta, standardize=False).fit(X, t)
    bound = (1 + (X**2).sum(axis=1)).max() / margin**2 / (eta * (2 - eta) if relax else 1)
    assert model.score(X, t) == 1
    assert model.mistakes_.sum() <= bound


def test_each_relaxation_mends_a_mistake_by_landing_on_the_margin():
    X, t = with_margin(0, 0.02)
    X = 5 * X + 2
    model = bz.Perceptron().fit(X, t)
    rows, coefs, intercepts = model.history()
    assert_allclose(t[rows] * (np.vecdot(coefs[:, 0], X[rows]) + intercepts[:, 0]), 1)
    assert (t[rows[1:]] * (np.vecdot(coefs[:-1, 0], X[rows[1:]]) + intercepts[:-1, 0]) <= 0).all()
    assert_allclose(coefs[-1], model.coef_)
    assert len(rows) == model.mistakes_.sum()


def test_fixed_increments_are_scikit_learns():
    X, t = with_margin(1, 0.05)
    ours = bz.Perceptron(rule="fixed", standardize=False, shuffle=False).fit(X, t)
    peer = linear_model.Perceptron(shuffle=False, tol=None, max_iter=ours.n_iter_).fit(X, t)
    assert_allclose(ours.coef_, peer.coef_)
    assert_allclose(ours.intercept_, peer.intercept_)


def test_perceptron_comes_near_the_bayes_error_where_classes_overlap():
    rng = np.random.default_rng(0)
    y = rng.integers(0, 2, 4000)
    X = rng.normal(size=(4000, 3)) + np.outer(y, [2, 0, 0])
    with pytest.warns(ConvergenceWarning):
        assert 1 - bz.Perceptron().fit(X, y).score(X, y) < 0.159 + 0.015


def test_perceptron_tells_slow_from_impossible():
    with pytest.warns(ConvergenceWarning, match="max_iter=1 ran out"):
        assert bz.Perceptron(max_iter=1).fit(*with_margin(0, 0.001)).outcome_ == "unfinished"
    with pytest.warns(ConvergenceWarning, match="not linearly separable"):
        assert bz.Perceptron().fit(*IRIS).score(*IRIS) > 0.9
    wine = datasets.load_wine(return_X_y=True)
    assert bz.Perceptron().fit(*wine).score(*wine) == 1


@pytest.mark.parametrize(("solver", "seed"), [*(("lbfgs", seed) for seed in range(10)), ("gd", 0)])
def test_network_learns_xor(solver, seed):
    model = bz.BackpropNetwork(solver=solver, random_state=seed, max_iter=10_000).fit(CORNERS, XOR)
    assert model.predict(CORNERS).tolist() == XOR
    assert_allclose(model.predict_proba(CORNERS)[:, 1], XOR, atol=0.1)


def test_network_reports_its_weights_in_the_datas_units():
    model = bz.BackpropNetwork(4, alpha=0.1).fit(*IRIS)
    (W, V), (b, c) = model.coefs_, model.intercepts_
    assert_allclose(expit(expit(IRIS[0] @ W + b) @ V + c), model.outputs(IRIS[0]))
    assert (np.diff(model.loss_curve_) <= 0).all()


def test_outputs_estimate_weighted_class_probabilities():
    X, y = [[0], [0], [1], [1]], [0, 1, 0, 1]
    model = bz.BackpropNetwork(alpha=0, tol=1e-8).fit(X, y, sample_weight=[3, 1, 1, 9])
    assert_allclose(model.outputs([[0], [1]]), [[0.75, 0.25], [0.1, 0.9]], atol=1e-4)


def test_network_warns_when_it_is_cut_short():
    with pytest.warns(ConvergenceWarning, match="after 2 steps"):
        bz.BackpropNetwork(max_iter=2).fit(*IRIS)


@given(st.integers(0, 999), st.sampled_from([(4, 6), (40, 6), (30_000, 6)]), st.integers(1, 3), st.booleans())
def test_error_is_the_discarded_eigenvalues(seed, shape, terms, center):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=shape) @ rng.normal(size=(6, 6)) + 2
    model = bz.KarhunenLoeve(terms, center=center).fit(X)
    moment = np.cov(X.T, ddof=0) if center else X.T @ X / len(X)
    errors = ((X - model.inverse_transform(model.transform(X))) ** 2).sum(axis=1)
    assert errors.mean() == pytest.approx(np.linalg.eigvalsh(moment)[:-terms].sum(), abs=1e-10)
    assert errors.mean() == pytest.approx(model.truncation_errors_[terms], abs=1e-10)
    assert_allclose(model.reconstruction_error(X), errors, atol=1e-10)


@pytest.mark.parametrize("n_components", [5, 0.9])
def test_expansion_is_scikit_learns_pca(n_components):
    X = datasets.load_digits().data
    ours, peer = bz.KarhunenLoeve(n_components).fit(X), PCA(n_components, svd_solver="full").fit(X)
    assert_array_equal(ours.n_components_, peer.n_components_)
    assert_allclose(ours.transform(X), peer.transform(X), atol=1e-8)
    assert_allclose(ours.explained_variance_, peer.explained_variance_)
    assert_allclose(ours.explained_variance_ratio_, peer.explained_variance_ratio_)


def test_small_eigenvalues_keep_their_digits():
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(2, 2)))[0]
    X = np.tile((2 * CORNERS - 1) * [1, 1e-9], (500, 1)) @ turn
    assert_allclose(bz.KarhunenLoeve().fit(X).eigenvalues_, [1, 1e-18], rtol=1e-5)


@pytest.mark.parametrize("flipped", [False, True])
def test_one_row_among_many_decides_whether_the_classes_are_separable(flipped):
    X = np.random.default_rng(0).normal(size=(5000, 2))
    X[1], y = [2, 0], X[:, 0] > 0
    y[1] = not flipped
    with pytest.warns(ConvergenceWarning):
        outcome = bz.Perceptron(max_iter=1).fit(X, y).outcome_
    assert outcome == ("inseparable" if flipped else "unfinished")


def test_singular_values_are_those_of_pca():
    X = datasets.load_iris().data
    assert_allclose(bz.KarhunenLoeve(3).fit(X).singular_values_, PCA(3).fit(X).singular_values_)
