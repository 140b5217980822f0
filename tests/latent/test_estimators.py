"""The estimators keep scikit-learn's contract, and agree with it from the same start."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import cluster, mixture
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.estimator_checks import check_estimator

import bayeszoo as bz
from tests.latent.examples import COVARIANCE_TYPES, answers, clusters

X, CENTRES = clusters()
# These checks fit to numbers other than 0 and 1, which BernoulliMixture refuses unless it has a threshold.
NOT_FOR_BITS = """
all_zero_sample_weights_error dict_unchanged dont_overwrite_parameters dtype_object estimators_dtypes
estimators_fit_returns_self estimators_overwrite_params estimators_pickle f_contiguous_array_estimator
fit2d_1feature fit2d_1sample fit2d_predict1d fit_check_is_fitted fit_idempotent fit_score_takes_y
methods_sample_order_invariance methods_subset_invariance n_features_in n_features_in_after_fitting
pipeline_consistency positive_only_tag_during_fit readonly_memmap_input
sample_weight_equivalence_on_dense_data sample_weights_list sample_weights_not_an_array
sample_weights_not_overwritten sample_weights_pandas_series sample_weights_shape
"""


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "estimator",
    [
        bz.GaussianMixture(),
        bz.GaussianMixture(2, prior="auto", n_init=2),
        # The checks feed real numbers, which only a threshold turns into bits.
        bz.BernoulliMixture(2, binarize=0.5, n_init=2),
        bz.KMeans(),
        bz.EvidenceRegression(),
        bz.EvidenceRegression(method="em", fit_intercept=False),
    ],
    ids=repr,
)
def test_check_estimator(estimator):
    check_estimator(estimator)


@pytest.mark.filterwarnings("ignore")
def test_without_a_threshold_a_check_fails_only_for_feeding_values_that_are_not_bits():
    results = check_estimator(bz.BernoulliMixture(), on_fail=None)
    for result in results:
        if result["status"] == "failed":
            error = result["exception"]
            assert "expected 0, 1 or NaN" in f"{error} {error.__cause__} {error.__context__}", result[
                "check_name"
            ]
            assert result["check_name"].removeprefix("check_") in NOT_FOR_BITS.split()
    assert any(result["status"] == "passed" for result in results)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("covariance_type", COVARIANCE_TYPES)
def test_plain_gaussian_steps_are_scikit_learns(covariance_type):
    matrix = np.eye(3) + 0.2
    precisions = {"full": [matrix] * 3, "tied": matrix, "diag": matrix, "spherical": [1, 2, 3]}[
        covariance_type
    ]
    options = {"weights_init": [0.2, 0.3, 0.5], "means_init": CENTRES + 1, "precisions_init": precisions}
    ours, theirs = (
        kind(3, covariance_type=covariance_type, tol=0, max_iter=7, reg_covar=0, **options).fit(X)
        for kind in (bz.GaussianMixture, mixture.GaussianMixture)
    )
    for name in ("weights_", "means_", "covariances_", "precisions_", "precisions_cholesky_", "n_iter_"):
        assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-11, strict=True)
    for name in ("predict", "predict_proba", "score_samples", "score", "bic", "aic"):
        assert_allclose(getattr(ours, name)(X), getattr(theirs, name)(X), atol=1e-9)


def test_lloyd_steps_are_scikit_learns():
    weights = 1 + np.arange(len(X)) % 3
    ours, theirs = (
        kind(5, init=X[:5], n_init=1, tol=0, max_iter=3).fit(X, sample_weight=weights)
        for kind in (bz.KMeans, cluster.KMeans)
    )
    for name in ("cluster_centers_", "labels_", "inertia_", "n_iter_"):
        assert_allclose(getattr(ours, name), getattr(theirs, name))
    assert_allclose(ours.transform(X), theirs.transform(X))
    assert ours.score(X) == pytest.approx(theirs.score(X))


def test_k_means_is_the_limit_of_gaussian_em_as_a_shared_variance_vanishes():
    path = [step.parameters for step in bz.KMeans(3, init=X[[0, 3, 6]], tol=0, max_iter=5).fit(X).history_]

    def gap(variance):
        means, gaps = path[0], []
        for centres in path[1:]:
            step = bz.GaussianMixture(
                3,
                covariance_type="spherical",
                weights_init=np.full(3, 1 / 3),
                means_init=means,
                precisions_init=np.full(3, 1 / variance),
                tol=0,
                max_iter=1,
            )
            means = step.fit(X).means_
            gaps.append(np.abs(means - centres).max())
        return max(gaps)

    assert gap(1) > gap(0.01) > 1e-9 > gap(1e-8)


def test_an_empty_cluster_moves_to_a_row():
    fit = bz.KMeans(3, init=[[0], [1], [1000]]).fit([[0], [1], [10], [11]])
    assert fit.inertia_ == 0.5


def test_too_few_distinct_rows_warn():
    with pytest.warns(ConvergenceWarning, match="only 2"):
        assert bz.KMeans(3).fit([[0], [0], [1], [1]]).inertia_ == 0


@pytest.mark.parametrize("covariance_type", COVARIANCE_TYPES)
def test_refitting_gaussian_draws_recovers_the_fit(covariance_type):
    fit = bz.GaussianMixture(3, covariance_type=covariance_type, n_init=3, random_state=0).fit(X)
    draws, labels = fit.sample(60_000)
    again = bz.GaussianMixture(3, covariance_type=covariance_type, means_init=fit.means_).fit(draws)
    assert_allclose(np.bincount(labels) / len(labels), fit.weights_, atol=0.01)
    assert_allclose(again.means_, fit.means_, atol=0.1)
    assert_allclose(again.covariances_, fit.covariances_, atol=0.12)


def test_bernoulli_draws_follow_their_components():
    fit = bz.BernoulliMixture(2, n_init=2, random_state=0).fit(answers())
    draws, labels = fit.sample(20_000)
    assert_allclose([draws[labels == k].mean(axis=0) for k in range(2)], fit.means_, atol=0.03)
    assert fit.aic(answers()) == pytest.approx(-2 * fit.log_likelihood_ + 2 * 13)


@pytest.mark.parametrize("init_params", ["kmeans", "k-means++", "random", "random_from_data"])
@pytest.mark.parametrize(
    ("kind", "data"), [(bz.GaussianMixture, X), (bz.BernoulliMixture, answers(width=10))]
)
def test_every_kind_of_start_finds_a_clear_optimum(init_params, kind, data):
    fit = kind(3, init_params=init_params, n_init=8, random_state=0).fit(data)
    assert fit.log_likelihood_ == pytest.approx(kind(3, n_init=8, random_state=1).fit(data).log_likelihood_)


@pytest.mark.parametrize(("kind", "data"), [(bz.GaussianMixture, X), (bz.BernoulliMixture, answers())])
def test_a_warm_start_continues_the_run(kind, data):
    options = {"n_init": 1, "tol": 0, "random_state": 0}
    halves = kind(3, max_iter=3, warm_start=True, **options).fit(data).fit(data)
    whole = kind(3, max_iter=6, **options).fit(data)
    assert halves.log_likelihood_ == pytest.approx(whole.log_likelihood_, rel=1e-12)
    assert_array_equal(whole.history_[-1].parameters.means, whole.means_)
    with pytest.warns(ConvergenceWarning, match="max_iter=2"):
        assert not kind(3, max_iter=2, random_state=0).fit(data).converged_


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bz.BernoulliMixture(2).fit([[1, 1], [1, 2]]), "row 1, column 1 is 2"),
        (lambda: bz.BernoulliMixture(prior=bz.BetaBernoulli(0.5, 2)).fit([[1]]), "no mode"),
        (lambda: bz.BernoulliMixture(prior=bz.BetaBernoulli([2] * 3, [2] * 3)).fit([[1]]), "3 column"),
        (lambda: bz.BernoulliMixture(means_init=[[1.5]]).fit([[1]]), "a probability"),
        (lambda: bz.GaussianMixture(2).fit([[1], [np.nan], [3]]), "NaN"),
        (lambda: bz.GaussianMixture(3).fit([[1], [2]]), "n_components=3"),
        (lambda: bz.GaussianMixture(1.5).fit(X), "whole number"),
        (lambda: bz.GaussianMixture().fit([[1], [1]]), "one distinct row"),
        (lambda: bz.GaussianMixture().fit(X * 1e200), "too large"),
        (lambda: bz.GaussianMixture().fit(X * 1e-200), "too small"),
        (lambda: bz.GaussianMixture(covariance_type="diagonal").fit(X), "did you mean 'diag'"),
        (lambda: bz.GaussianMixture(2, weights_init=[0.5, 0.6]).fit(X), "sums to 1.1"),
        (lambda: bz.GaussianMixture(2, means_init=[[0, 0, 0]]).fit(X), r"expected \(2, 3\)"),
        (lambda: bz.GaussianMixture(precisions_init=[-np.eye(3)]).fit(X), "positive.definite"),
        (lambda: bz.GaussianMixture(prior=bz.NormalGamma(0, 1, 1, 1)).fit(X), "1 column"),
        (lambda: bz.GaussianMixture(prior=bz.NormalGamma.reference()).fit(X[:, :1]), "improper"),
        (lambda: bz.GaussianMixture(prior=bz.NormalWishart.reference(n_features=3)).fit(X), "improper"),
        (lambda: bz.GaussianMixture(prior=bz.BetaBernoulli(1, 1)).fit(X), "prior is a BetaBernoulli"),
        (lambda: bz.GaussianMixture(weight_concentration_prior=0.5).fit(X), "at least 1"),
        (lambda: bz.GaussianMixture().fit([[1], [2]], sample_weight=[1, -1]), "row 1 is -1"),
        (lambda: bz.GaussianMixture().fit(X).predict(X[:, :1]), "expecting 3 features"),
        (lambda: bz.GaussianMixture().fit(X).predict_proba(X * 1e200), "row 0"),
        (lambda: bz.KMeans(2, tol=-1).fit(X), "tol is -1"),
        (lambda: bz.KMeans(2).fit(X * 1e200), "too large"),
        (lambda: bz.KMeans(2).fit(X * 1e-200), "too small"),
        (lambda: bz.KMeans(2).fit(X).predict([[0, 0, 0], [0, np.nan, 0]]), "row 1, column 1"),
        (lambda: bz.EvidenceRegression().fit(X, np.full(len(X), 0.1)), "every row"),
        (lambda: bz.EvidenceRegression(alpha_init=0).fit(X, X[:, 0]), "alpha_init"),
        (lambda: bz.gaussian_basis([1], [0, 1], [1, 0]), "width: row 1"),
        (lambda: bz.polynomial_basis([1, 1e200], 2), "row 1"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(bz.InputError, match=message):
        call()
