"""The compiled passes equal plain NumPy at every shape, on one thread or several."""

import numpy as np
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logsumexp, softmax

from bayeszoo.analytic.core import launch
from bayeszoo.analytic.latent.kernels.gaussian import gaussian_pass, gaussian_scores
from bayeszoo.analytic.latent.kernels.linear import linear_pass, pack_bits
from bayeszoo.analytic.latent.kernels.nearest import assign, nearest, spread_seeds

# Row counts on each side of the edges of lanes and blocks.
ROWS = st.sampled_from([1, 2, 15, 16, 17, 19, 20, 33, 239, 240, 241, 256, 500, 727])
SHAPES = st.tuples(ROWS, st.integers(1, 21), st.integers(1, 11))
FORMS = {"lower": np.tril, "upper": np.triu, "dense": np.array, "diagonal": lambda a: a * np.eye(a.shape[1])}


@pytest.fixture(scope="module", params=[1, 3], autouse=True)
def threads(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(launch, "_WORK_PER_THREAD", 1)
        patch.setattr(launch, "_allowed_threads", lambda: request.param)
        yield


@pytest.mark.parametrize("form", FORMS)
@given(shape=SHAPES)
def test_gaussian_pass(form, shape):
    N, D, K = shape
    rng = np.random.default_rng(shape)
    X, means, constants, weights = (
        rng.normal(size=(N, D)),
        rng.normal(size=(K, D)),
        rng.random(K),
        rng.random(N),
    )
    matrices = FORMS[form](rng.normal(size=(K, D, D))) / D
    roots = np.diagonal(matrices, axis1=1, axis2=2).copy() if form == "diagonal" else matrices
    scores = constants - np.square(np.matvec(matrices, X[:, None] - means)).sum(axis=2) / 2
    shares = softmax(scores, axis=1) * weights[:, None]
    centres = shares.T @ X / shares.sum(axis=0)[:, None]
    gaps = X[:, None] - centres
    scatters = np.einsum("nk,nki,nkj->kij", shares, gaps, gaps)
    if form == "diagonal":
        scatters = np.diagonal(scatters, axis1=1, axis2=2)
    expected = (weights @ logsumexp(scores, axis=1), shares.sum(axis=0), centres, scatters)
    for ours, theirs in zip(gaussian_pass(X, means, roots, constants, weights), expected, strict=True):
        assert_allclose(ours, theirs, rtol=1e-11, atol=1e-12)
    assert_allclose(gaussian_scores(X, means, roots, constants), scores, atol=1e-12)


def test_responsibilities_keep_their_digits_far_into_the_tail():
    constants = -np.linspace(0, 590, 200)
    moments = gaussian_pass(np.zeros((1, 1)), np.zeros((200, 1)), np.ones((200, 1)), constants)
    assert_allclose(moments.counts, softmax(constants), rtol=2e-15)


@given(shape=SHAPES)
def test_linear_pass(shape):
    N, D, K = shape
    rng = np.random.default_rng(shape)
    bits, slopes, constants, weights = (
        rng.random((N, D)) < 0.4,
        rng.normal(size=(K, D)),
        rng.random(K),
        rng.random(N),
    )
    scores = bits @ slopes.T + constants
    shares = softmax(scores, axis=1) * weights[:, None]
    expected = (weights @ logsumexp(scores, axis=1), shares.sum(axis=0), shares.T @ bits)
    for ours, theirs in zip(linear_pass(pack_bits(bits), weights, slopes, constants), expected, strict=True):
        assert_allclose(ours, theirs, rtol=1e-12)


@pytest.mark.parametrize("more_centres", [0, 50])
@given(shape=SHAPES)
def test_nearest_centres_at_a_large_offset(more_centres, shape):
    N, D, K = shape
    rng = np.random.default_rng(shape)
    X, centres = 1e9 + rng.normal(size=(N, D)), 1e9 + rng.normal(size=(K + more_centres, D))
    weights = rng.random(N)
    distances = np.square(X[:, None] - centres).sum(axis=2)
    labels = distances.argmin(axis=1)
    members = (labels == np.arange(len(centres))[:, None]) * weights
    ours = assign(X, weights, centres)
    assert_array_equal(ours.labels, labels)
    assert_allclose(ours.inertia, weights @ distances.min(axis=1), rtol=1e-12)
    assert_allclose(ours.counts, members.sum(axis=1), rtol=1e-12)
    assert_allclose(ours.pulls, members @ (X - centres[labels]), atol=1e-11)
    inertia, unweighted = nearest(X, centres)
    assert_array_equal(unweighted, labels)
    assert_allclose(inertia, distances.min(axis=1).sum(), rtol=1e-12)


def test_mismatched_shapes_never_reach_a_kernel():
    X, means = np.zeros((5, 2)), np.zeros((2, 3))
    with pytest.raises(ValueError, match="shapes"):
        gaussian_pass(X, means, means, np.zeros(2))
    with pytest.raises(ValueError, match="shapes"):
        assign(X, np.ones(5), means)


@pytest.mark.parametrize("n", [5, 131, 1000])
@pytest.mark.parametrize("trials", [1, 3])
def test_seeds_are_drawn_in_proportion_to_weighted_squared_distance(n, trials):
    rng = np.random.default_rng(0)
    X, weights = rng.normal(size=(n, 3)), rng.random(n)
    expected, cost, distances = [], weights, np.full(n, np.inf)
    for shares in np.random.default_rng(1).random((4, trials)):
        picks = np.searchsorted(np.cumsum(cost), (shares if expected else shares[:1]) * cost.sum())
        options = np.minimum(distances, np.square(X - X[picks, None]).sum(axis=2))
        best = np.argmin(options @ weights)
        expected.append(X[picks[best]])
        cost, distances = weights * options[best], options[best]
    assert_allclose(spread_seeds(X, weights, 4, np.random.default_rng(1), greedy=trials > 1)[0], expected)
