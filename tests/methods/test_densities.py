"""Density estimates agree with their peers, integrate to 1 and are right in the tails."""

import mpmath
import numpy as np
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats
from scipy.integrate import trapezoid
from sklearn import neighbors

import bayeszoo as bz


def correlated(n, d, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(n, d)) @ (np.eye(d) + 0.4 * rng.normal(size=(d, d))) + 3


def epanechnikov(u):
    return np.prod(0.75 * np.maximum(1 - u**2, 0), axis=1)


@pytest.mark.parametrize("bins", [7, "fd", "auto", "sturges", [-5, 0, 2.5, 3, 12]])
def test_histogram_is_numpys(bins):
    x = correlated(300, 1)
    density, edges = np.histogram(x, bins, density=True)
    model = bz.HistogramDensity(bins).fit(x)
    assert_allclose(model.bin_edges_[0], edges)
    assert_allclose(model.density_, density)
    assert_allclose(np.exp(model.score_samples(edges[:, None])), [*density, density[-1]])
    assert np.isneginf(model.score_samples([[edges[0] - 1e-9], [edges[-1] + 1e-9], [1e308]])).all()


@pytest.mark.parametrize("prior_count", [0, 0.7])
def test_histogram_in_many_dimensions_integrates_to_one_and_is_sampled_rightly(prior_count):
    X, bins = correlated(200, 3), [4, [-9, 2, 3, 15], 2]
    model = bz.HistogramDensity(bins, prior_count=prior_count).fit(X)
    assert_array_equal(model.counts_, np.histogramdd(X, bins)[0])
    centres = np.stack(np.meshgrid(*((e[1:] + e[:-1]) / 2 for e in model.bin_edges_), indexing="ij"), -1)
    volumes = np.einsum("i,j,k->ijk", *map(np.diff, model.bin_edges_)).ravel()
    mass = np.exp(model.score_samples(centres.reshape(-1, 3))) * volumes
    assert mass.sum() == pytest.approx(1)
    assert_allclose(model.score_samples(X[:5]), model.score_samples(X)[:5])
    drawn = np.histogramdd(model.sample(20_000, 0), model.bin_edges_)[0].ravel()
    assert stats.chisquare(drawn[mass > 0], 20_000 * mass[mass > 0]).pvalue > 1e-3


@given(st.lists(st.integers(0, 20), min_size=2, max_size=40), st.integers(1, 39))
def test_histogram_in_batches_equals_one_fit(values, cut):
    X, cut = np.array(values)[:, None] / 10, min(cut, len(values) - 1)
    model = bz.HistogramDensity(10, range=(0, 2)).partial_fit(X[:cut]).partial_fit(X[cut:])
    assert_array_equal(model.counts_, np.histogram(X, 10, (0, 2))[0])


def test_histogram_drops_no_row_and_survives_a_refusal():
    model = bz.HistogramDensity(2).fit([[0], [1], [4]])
    with pytest.raises(bz.InputError, match=r"row 1.* 5"):
        model.partial_fit([[1], [5]])
    assert (model.counts_.tolist(), model.n_samples_seen_) == ([2, 1], 3)


def test_plain_histogram_band_surrounds_its_estimate_however_many_bins():
    model = bz.HistogramDensity(5000, range=(0, 5000)).fit([[0.5]] * 6 + [[9]] * 4)
    assert_allclose(np.array(model.credible_band(0.9))[:, 0], stats.beta(6.5, 4.5).interval(0.9))
    with pytest.raises(bz.ImproperError, match="prior_count"):
        model.posterior()


def test_histogram_band_holds_the_dirichlet_draws():
    model = bz.HistogramDensity([0, 1, 3, 4.0], prior_count=2).fit([[0.5], [0.6], [2]])
    draws = np.random.default_rng(0).dirichlet([4, 3, 2], 50_000) / [1, 2, 1]
    low, high = model.credible_band(0.8)
    assert_allclose([(draws < low).mean(axis=0), (draws > high).mean(axis=0)], 0.1, atol=0.006)


@pytest.mark.parametrize("d", [1, 2, 5])
@pytest.mark.parametrize("rule", ["scott", "silverman"])
def test_gaussian_kernel_is_scipys(d, rule):
    X, queries = correlated(2500, d), np.vstack([correlated(40, d), 50 * correlated(5, d)])
    expected = stats.gaussian_kde(X.T, rule).logpdf(queries.T)
    assert_allclose(bz.KernelDensity(bandwidth=rule).fit(X).score_samples(queries), expected, rtol=1e-11)


def test_kernels_of_a_given_width_are_scikit_learns():
    X, queries = correlated(200, 2), correlated(200, 2)[:50] + 0.1
    for ours, peer in [
        ({"bandwidth": 0.6}, {"bandwidth": 0.6}),
        ({"bandwidth": 1.2, "kernel": "cube"}, {"bandwidth": 0.6, "kernel": "tophat", "metric": "chebyshev"}),
    ]:
        got, want = (
            model.fit(X).score_samples(queries)
            for model in (bz.KernelDensity(**ours), neighbors.KernelDensity(**peer))
        )
        # scikit-learn normalises a flat kernel as a disc, whatever the metric.
        assert_allclose(got, want + ("kernel" in ours) * np.log(np.pi / 4), rtol=1e-9)


def test_scotts_bandwidth_has_the_datas_units():
    x = np.array([[1], [2], [4], [8]])
    assert bz.KernelDensity().fit(x).bandwidth_ == pytest.approx(2.346, abs=5e-4)
    assert bz.KernelDensity().fit(1000 * x).bandwidth_ == pytest.approx(2346, abs=0.5)


def test_a_query_that_overflows_has_no_density():
    assert bz.KernelDensity().fit(correlated(30, 3) / 9).score([[1e308, -1e308, 0]]) == -np.inf


def test_cube_counts_points_on_its_faces():
    model = bz.KernelDensity(bandwidth=2, kernel="cube").fit([[1], [2], [3], [7]])
    assert_allclose(np.exp(model.score_samples([[2], [5], [8]])), [3 / 8, 0, 1 / 8])


@pytest.mark.parametrize("kernel", ["gaussian", "cube", epanechnikov])
@pytest.mark.parametrize("bandwidth", ["scott", [0.7, 1.3]])
def test_kernel_density_integrates_to_one(kernel, bandwidth):
    axis = np.linspace(-4, 10, 250)
    grid = np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)
    model = bz.KernelDensity(kernel=kernel, bandwidth=bandwidth).fit(correlated(20, 2))
    density = np.exp(model.score_samples(grid)).reshape(250, 250)
    assert trapezoid(trapezoid(density, axis), axis) == pytest.approx(
        1, abs=0.01 if kernel == "cube" else 1e-3
    )


def test_gaussian_kernel_is_right_in_the_far_tails_and_beside_an_outlier():
    x, queries = [0, 0.5, 1, 1e9], [0.3, 30, 38.6, 39.5, 62, 1e4, 1e9 + 0.25, -1e15]
    with mpmath.workdps(40):
        expected = [float(mpmath.log(sum(mpmath.npdf(q, p, 1) for p in x) / 4)) for q in queries]
    model = bz.KernelDensity(bandwidth=1).fit(np.c_[x])
    assert_allclose(model.score_samples(np.c_[queries]), expected, rtol=1e-12)


@pytest.mark.parametrize("kernel", ["gaussian", "cube", epanechnikov])
def test_leave_one_out_is_refitting_and_its_bandwidth_is_the_best(kernel):
    rng = np.random.default_rng(1)
    X = np.c_[np.concatenate([rng.normal(0, 0.3, 15), rng.normal(6, 0.5, 15)])]
    model = bz.KernelDensity(bandwidth="leave-one-out", kernel=kernel).fit(X)
    fixed = bz.KernelDensity(bandwidth=model.bandwidth_, kernel=kernel)
    refitted = [fixed.fit(np.delete(X, n, 0)).score_samples(X[[n]])[0] for n in range(30)]
    assert_allclose(model.leave_one_out(), refitted, atol=1e-12)
    others = [fixed.set_params(bandwidth=h).fit(X).leave_one_out().sum() for h in np.geomspace(0.02, 20, 100)]
    # The cube's score is jagged, so its search is only as good as its grid.
    assert sum(refitted) >= max(others) - (1 if kernel == "cube" else 1e-6)


@pytest.mark.parametrize("width", [1e-3, 0.04, 5.0])
@pytest.mark.parametrize(("n", "d"), [(2, 1), (17, 3), (240, 1), (241, 5), (700, 2)])
def test_gaussian_sums_are_the_plain_sums_for_near_and_far_neighbours(n, d, width):
    X = correlated(n, d)
    terms = stats.norm.logpdf(X[:, None] - X, scale=width).sum(axis=2)
    np.fill_diagonal(terms, -np.inf)
    expected = special.logsumexp(terms, axis=1) - np.log(n - 1)
    assert_allclose(bz.KernelDensity(bandwidth=width).fit(X).leave_one_out(), expected, rtol=1e-10)


def test_leave_one_out_skips_the_right_point_in_every_block():
    x = correlated(2200, 1)
    terms = stats.norm.pdf(x[-100:] - x.T, scale=0.2).sum(axis=1) - stats.norm.pdf(0, scale=0.2)
    assert_allclose(bz.KernelDensity(bandwidth=0.2).fit(x).leave_one_out()[-100:], np.log(terms / 2199))


@pytest.mark.parametrize("kernel", ["gaussian", "cube"])
def test_kernel_draws_add_the_kernels_variance(kernel):
    X = correlated(8, 2)
    widening = 8 ** (-1 / 3) * np.cov(X.T) * (np.eye(2) if kernel == "cube" else 1)
    draws = bz.KernelDensity(kernel=kernel).fit(X).sample(200_000, 0)
    assert_allclose(np.cov(draws.T), np.cov(X.T, ddof=0) + widening, atol=0.02)


def test_neighbors_density_is_k_over_n_times_the_balls_volume():
    X, queries = correlated(300, 3), correlated(700, 3)
    radius = neighbors.NearestNeighbors(n_neighbors=7).fit(X).kneighbors(queries)[0][:, -1]
    got = np.exp(bz.NeighborsDensity(7).fit(X).score_samples(queries))
    assert_allclose(got, 7 / (300 * 4 / 3 * np.pi * radius**3))


@pytest.mark.parametrize("model", [bz.NeighborsDensity(2), bz.NeighborsClassifier(2)])
def test_distances_do_not_cancel(model):
    distances, rows = model.fit([[1e9], [1e9 + 3]], [0, 1]).kneighbors([[1e9 + 2]])
    assert (distances.tolist(), rows.tolist()) == ([[1, 2]], [[1, 0]])


@pytest.mark.parametrize(
    ("model", "X", "cause"),
    [
        (bz.HistogramDensity(), [[1], [1]], "column 0 is 1"),
        (bz.HistogramDensity([0, 2, 1.0]), [[1]], "increasing"),
        (bz.HistogramDensity("scot"), [[1], [2]], "bins"),
        (bz.HistogramDensity("fd"), [[0], [1], [2], [3], [4], [1e12]], "at most"),
        (bz.HistogramDensity(range=(0, 1)), [[0.5], [2]], "row 1"),
        (bz.HistogramDensity(), np.eye(30), "cells"),
        (bz.KernelDensity(), [[1, 2], [1, 3], [1, 5]], "column 0 is 1"),
        (bz.KernelDensity(), [[1, 2], [2, 4], [4, 8]], "span fewer"),
        (bz.KernelDensity(bandwidth=0), [[1]], "bandwidth is 0"),
        (bz.KernelDensity(kernel="gauss"), [[1]], "gaussian"),
        (bz.KernelDensity(bandwidth="leave-one-out"), [[1], [1], [2], [2]], "copy"),
        (bz.KernelDensity(bandwidth="leave-one-out"), np.c_[:30_000], "at most 20,000"),
        (bz.KernelDensity(bandwidth=1, kernel=lambda u: -epanechnikov(u)), [[1]], "not negative"),
        (bz.NeighborsDensity(3), [[1], [2]], "n_neighbors is 3"),
    ],
)
def test_bad_input_is_refused(model, X, cause):
    with pytest.raises(bz.InputError, match=cause):
        model.fit(X).score(X)


def test_a_histogram_whose_cells_have_no_volume_in_floats():
    X = np.random.default_rng(0).random((100, 3))
    plain, tiny = (bz.HistogramDensity(2).fit(X * unit).score_samples(X * unit) for unit in (1, 2.0**-400))
    assert_allclose(tiny, plain + 1200 * np.log(2))
