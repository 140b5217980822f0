"""Default settings reach the optimum, whatever the seed, and never return a collapse."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.exceptions import ConvergenceWarning

import bayeszoo as bz
from tests.latent.examples import COVARIANCE_TYPES, answers, clusters, plateau
from tests.shared import published, shared_table

pytestmark = pytest.mark.filterwarnings("error")
SEEDS = range(12)


@pytest.mark.parametrize(
    ("name", "count", "unit"), [("old_faithful", 2, 1), ("galaxies", 3, 1000), ("iris", 1, 1), ("iris", 2, 1)]
)
def test_published_gaussian_log_likelihoods(name, count, unit):
    X = shared_table(name).select_dtypes("number") / unit
    expected = published(name)[f"log_likelihood_{count}_components"]
    for seed in SEEDS:
        fit = bz.GaussianMixture(count, random_state=seed).fit(X)
        assert fit.log_likelihood_ == pytest.approx(expected, abs=5e-4)


@pytest.mark.parametrize("init_params", ["kmeans", "k-means++"])
def test_iris_reaches_the_published_optimum_not_a_higher_spurious_one(init_params):
    for seed in SEEDS:
        fit = bz.GaussianMixture(3, init_params=init_params, random_state=seed).fit(load_iris().data)
        assert fit.log_likelihood_ == pytest.approx(-180.1858, abs=5e-4)


def test_published_parameters_of_old_faithful_waiting_times():
    fit, figures = (
        bz.GaussianMixture(2).fit(shared_table("old_faithful")[["waiting"]]),
        published("old_faithful"),
    )
    assert_allclose(fit.weights_, figures["waiting_weights"], atol=1e-5)
    assert_allclose(fit.means_.ravel(), figures["waiting_means"], atol=2e-4)
    assert_allclose(np.sqrt(fit.covariances_.ravel()), figures["waiting_sds"], atol=2e-4)


@pytest.mark.parametrize("count", [2, 3, 4])
def test_published_carcinoma_log_likelihoods(count):
    X, expected = shared_table("carcinoma"), published("carcinoma")[f"log_likelihood_{count}_classes"]
    for seed in SEEDS:
        fit = bz.BernoulliMixture(count, random_state=seed).fit(X)
        assert fit.log_likelihood_ == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    "options", [{}, {"n_init": 1}, {"n_init": 1, "accelerate": False, "max_iter": 20_000}]
)
def test_a_plateau_is_not_convergence(options):
    fit = bz.GaussianMixture(2, random_state=0, **options).fit(plateau())
    assert fit.converged_
    assert fit.weights_.min() == pytest.approx(0.194, abs=5e-4)
    assert fit.log_likelihood_ == pytest.approx(-1650.619, abs=5e-4)


@pytest.mark.parametrize("covariance_type", ["full", "diag", "spherical"])
@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1, -9), (1e-9, 0), (0.1, 1e6)])
def test_a_collapse_is_reported_and_the_map_fit_survives_it(covariance_type, scale, offset):
    X = np.array([[0.0], [1], [2], [3], [9], [9], [9]]) * scale + offset
    for seed in SEEDS:
        with pytest.raises(bz.CollapseError, match="MAP"):
            bz.GaussianMixture(2, covariance_type=covariance_type, random_state=seed).fit(X)
    fit = bz.GaussianMixture(2, covariance_type=covariance_type, prior="auto", random_state=0).fit(X)
    assert_allclose((fit.means_.ravel() - offset) / scale, [1.5, 9], atol=0.05)


def test_a_collapse_onto_a_line_is_reported():
    line = np.linspace(0, 1, 40)[:, None] * [0.1, 0.7] + 30
    with pytest.raises(bz.CollapseError):
        bz.GaussianMixture(2, means_init=[[0, 0], [30, 30]]).fit(np.vstack([clusters(width=2)[0], line]))


def test_tight_clusters_far_apart_are_no_collapse():
    X = np.random.default_rng(0).normal(size=(100, 2)) + np.repeat([[0, 0], [1e9, -1e9]], 50, axis=0)
    fit = bz.GaussianMixture(2, random_state=0).fit(X)
    assert_allclose(fit.covariances_, [np.cov(part.T, ddof=0) for part in np.split(X, 2)], atol=1e-6)


@pytest.mark.parametrize("covariance_type", COVARIANCE_TYPES)
def test_a_search_on_a_sample_ends_at_the_optimum_of_all_rows(covariance_type):
    X, centres = clusters(n=30_000, width=2)
    fit = bz.GaussianMixture(3, covariance_type=covariance_type, random_state=0).fit(X)
    informed = bz.GaussianMixture(3, covariance_type=covariance_type, means_init=centres).fit(X)
    assert fit.log_likelihood_ > informed.log_likelihood_ - 1e-4
    assert fit.log_likelihood_ == pytest.approx(fit.score_samples(X).sum(), rel=1e-12)


@pytest.mark.parametrize(("covariance_type", "n"), [("tied", 30_000), ("diag", 30_000), ("diag", 90_000)])
def test_optima_that_a_sample_cannot_rank_are_ranked_on_all_rows(covariance_type, n):
    # The clusters overlap so much that most samples prefer an optimum which is a few nats lower.
    X = clusters(n=n, width=2)[0]
    model = bz.GaussianMixture(3, covariance_type=covariance_type)
    best = clone(model).set_params(n_init=10, random_state=0).fit(X).log_likelihood_
    for seed in range(10 if n == 30_000 else 3):
        assert model.set_params(random_state=seed).fit(X).log_likelihood_ == pytest.approx(best, abs=1e-3)


def test_a_search_on_a_sample_keeps_to_max_iter():
    with pytest.warns(ConvergenceWarning, match="max_iter=3"):
        fit = bz.GaussianMixture(3, max_iter=3, random_state=0).fit(clusters(n=30_000, width=2)[0])
    assert (fit.n_iter_, fit.converged_) == (3, False)


def test_a_search_on_a_sample_of_bits_ends_at_the_optimum_of_all_rows():
    X = answers(n=30_000, width=10, missing=0.1)
    sampled, whole = (bz.BernoulliMixture(3, n_init=n, random_state=0).fit(X) for n in ("auto", 10))
    assert sampled.log_likelihood_ == pytest.approx(whole.log_likelihood_, abs=1e-4)


@pytest.mark.parametrize("kind", [bz.GaussianMixture, bz.KMeans])
def test_a_sample_does_not_miss_a_small_distant_cluster(kind):
    X = np.random.default_rng(0).normal(size=(50_000, 2))
    X[:10] += 500
    for seed in range(3):
        assert sorted(np.bincount(kind(2, random_state=seed).fit_predict(X))) == [10, 49_990]
