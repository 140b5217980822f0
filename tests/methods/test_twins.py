"""The methods agree with PyMC models that share none of their mathematics."""

import arviz as az
import numpy as np
import pymc as pm
import pytest
from numpy.testing import assert_allclose
from pytensor.compile.mode import Mode
from scipy.optimize import minimize
from sklearn.datasets import load_iris

import bayeszoo as bz
from bayeszoo.analytic.methods.network import backpropagate
from bayeszoo.models.classifier import gaussian_classifier, naive_bayes
from bayeszoo.models.network import network
from bayeszoo.models.probabilistic_pca import probabilistic_pca

pytestmark = pytest.mark.mcmc

# These graphs are evaluated too few times to repay compiling them.
INTERPRETED = Mode(linker="py", optimizer="fast_compile")
IRIS, SPECIES = load_iris(return_X_y=True)


def log_density_and_gradient(model):
    return model.compile_fn([model.logp(jacobian=False), model.dlogp(jacobian=False)], mode=INTERPRETED)


def mode_of(model):
    """Climb from a random start, and return the value of every unknown and deterministic."""
    evaluate, start = log_density_and_gradient(model), model.initial_point()
    shapes = {value.name: start[value.name].shape for value in model.value_vars}
    ends = np.cumsum([np.prod(shape, dtype=int) for shape in shapes.values()])

    def point(flat):
        return {
            name: part.reshape(shapes[name]) for name, part in zip(shapes, np.split(flat, ends), strict=False)
        }

    def objective(flat):
        log_density, gradient = evaluate(point(flat))
        return -log_density, -gradient

    best = minimize(objective, np.random.default_rng(0).normal(0, 0.3, ends[-1]), jac=True, method="BFGS").x
    wanted = model.unobserved_value_vars
    values = model.compile_fn(wanted, inputs=model.value_vars, mode=INTERPRETED)(point(best))
    return {variable.name: value for variable, value in zip(wanted, values, strict=True)}


def test_back_propagation_is_the_twins_gradient():
    rng = np.random.default_rng(0)
    X, targets, importance = (
        rng.normal(size=(2100, 2)),
        rng.integers(0, 2, (2100, 3)),
        rng.gamma(2, size=(2100, 3)),
    )
    evaluate = log_density_and_gradient(network(X, targets, n_hidden=4, importance=importance, alpha=0.3))
    totals = []
    for _ in range(3):
        first, second = rng.normal(size=(4, 3)), rng.normal(size=(3, 5))
        inputs = np.c_[X, np.ones(len(X))].T
        error, *gradients = backpropagate(first, second, inputs, targets.T, importance.T, 0.3)
        point = {"W": first[:, :-1], "b": first[:, -1], "V": second[:, :-1], "c": second[:, -1]}
        log_density, gradient = evaluate(point)
        ours = [part.ravel() for layer in gradients for part in (layer[:, :-1], layer[:, -1])]
        assert_allclose(np.concatenate(ours), -gradient, rtol=1e-7)
        totals.append(log_density + error)
    assert_allclose(totals, totals[0], rtol=1e-8)


def test_a_fitted_network_is_at_the_twins_mode():
    X, y, rows, outputs = IRIS[::5, :2], SPECIES[::5], np.linspace(0.5, 2, 30), np.array([1, 4, 0.5])
    X = (X - np.average(X, 0, rows)) / np.sqrt(np.diag(np.cov(X.T, aweights=rows, ddof=0)))
    fit = bz.BackpropNetwork(3, alpha=0.1, output_weight=outputs, tol=1e-10).fit(X, y, rows)
    twin = network(X, np.eye(3)[y], n_hidden=3, importance=np.outer(rows, outputs), alpha=0.1)
    (W, V), (b, c) = fit.coefs_, fit.intercepts_
    assert_allclose(log_density_and_gradient(twin)({"W": W.T, "b": b, "V": V.T, "c": c})[1], 0, atol=1e-4)


def test_the_expansion_is_the_mode_of_probabilistic_pca():
    mode, expansion = mode_of(probabilistic_pca(IRIS, n_components=2)), bz.KarhunenLoeve(2).fit(IRIS)
    assert_allclose(mode["mu"], expansion.mean_, atol=1e-5)
    assert_allclose(mode["W"] @ mode["W"].T, expansion.loadings_ @ expansion.loadings_.T, atol=1e-5)
    assert mode["variance"] == pytest.approx(expansion.noise_variance_, rel=1e-5)


@pytest.mark.parametrize("form", ["shared", "separate"])
def test_gaussian_class_probabilities_are_the_twins_at_its_mode(form):
    X, y = IRIS[20:, :2] - [6, 3], SPECIES[20:]
    mode = mode_of(gaussian_classifier(X, y, X[::9], shared=form == "shared"))
    expected = bz.GaussianClassifier(covariance=form).fit(X, y).predict_proba(X[::9])
    assert_allclose(mode["probability"], expected, atol=1e-5)


def test_bayesian_class_probabilities_are_found_by_sampling():
    X = np.array([[0.1, 1], [1.2, 1], [0.7, 0], [-0.4, 1], [2.5, 0], [3.4, 0], [1.9, 1]])
    y, queries = np.array([0, 0, 0, 0, 1, 1, 1]), np.array([[0, 0], [1.5, 1], [4, 1]])
    measurement, bit = {"loc": -1, "kappa": 0.5, "shape": 3, "rate": 2}, {"a": 2, "b": 1.5}
    with naive_bayes(X, y, queries, **measurement, **bit):
        draws = pm.sample(2000, chains=2, cores=1, random_seed=0, progressbar=False).posterior["likelihood"]
    joint, error = (
        draws.mean(["chain", "draw"]).to_numpy() * [4 / 7, 3 / 7],
        az.mcse(draws).to_numpy() * [4 / 7, 3 / 7],
    )

    def fitted(**options):
        return bz.ConjugateClassifier(
            [bz.NormalGamma(**measurement), bz.BetaBernoulli(**bit)], **options
        ).fit(X, y)

    assert (np.abs(np.exp(fitted().predict_joint_log_proba(queries)) - joint) < 4 * error).all()
    assert_allclose(fitted().predict_proba(queries), joint / joint.sum(axis=1, keepdims=True), atol=0.02)
    # The comparison is sharp enough to tell a plug-in estimate from the Bayesian answer.
    assert (np.abs(np.exp(fitted(plug_in="mean").predict_joint_log_proba(queries)) - joint) > 4 * error).any()
