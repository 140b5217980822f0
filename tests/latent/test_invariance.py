"""A fit does not depend on units, offsets, the type of the numbers, or how rows are ordered and repeated."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import bayeszoo as bz
from tests.latent.examples import COVARIANCE_TYPES, answers, clusters

X, CENTRES = clusters()


@pytest.mark.parametrize("prior", [None, "auto"])
@pytest.mark.parametrize("covariance_type", COVARIANCE_TYPES)
@pytest.mark.parametrize("scale", [1e-5, 1e100, 1e-100, np.array([1e6, 1, 1e-6])], ids=str)
def test_gaussian_fits_rescale_with_the_data(prior, covariance_type, scale):
    # One variance for all columns ties their units together.
    scale = np.max(scale) if covariance_type == "spherical" else scale
    fit, scaled = (
        bz.GaussianMixture(3, covariance_type=covariance_type, prior=prior, n_init=4, random_state=0).fit(
            data
        )
        for data in (X, X * scale)
    )
    assert_allclose(scaled.means_ / scale, fit.means_, atol=1e-6)
    assert_allclose(scaled.predict_proba(X * scale), fit.predict_proba(X), atol=1e-6)
    assert_allclose(
        scaled.score_samples(X * scale) + np.log(scale * np.ones(3)).sum(), fit.score_samples(X), atol=1e-5
    )


def test_an_offset_costs_only_the_digits_that_the_data_lost():
    fit, moved = (bz.GaussianMixture(3, random_state=0).fit(data) for data in (X, X + 1e9))
    assert moved.converged_
    assert_allclose(moved.covariances_, fit.covariances_, atol=1e-4)


@pytest.mark.parametrize(("scale", "offset"), [(1e-5, 0), (1e100, 0), (1, 1e9)])
def test_k_means_moves_with_the_data(scale, offset):
    fit, moved = (bz.KMeans(4, random_state=0).fit(data) for data in (X, X * scale + offset))
    assert_array_equal(moved.labels_, fit.labels_)
    assert moved.inertia_ / scale**2 == pytest.approx(fit.inertia_)


@pytest.mark.parametrize("covariance_type", COVARIANCE_TYPES)
def test_float32_does_not_cancel(covariance_type):
    fit = bz.GaussianMixture(covariance_type=covariance_type).fit(np.float32([[20000], [20001], [20002]]))
    assert fit.covariances_.item() == pytest.approx(2 / 3, rel=1e-14)


@pytest.mark.parametrize(
    ("kind", "data"), [(bz.GaussianMixture, X), (bz.BernoulliMixture, answers(missing=0.1))]
)
def test_weights_are_repeats_in_any_order(kind, data):
    rng = np.random.default_rng(0)
    weights = rng.integers(4, size=len(data))
    repeated = rng.permutation(np.repeat(data, weights, axis=0))
    fit = kind(3, n_init=3, random_state=0).fit(data, sample_weight=weights)
    other = kind(3, n_init=3, random_state=0).fit(repeated)
    assert_allclose(fit.means_, other.means_, atol=1e-7)
    assert fit.bic(data, weights) == pytest.approx(other.bic(repeated))


@pytest.mark.parametrize("kind", [bz.GaussianMixture, bz.BernoulliMixture, bz.KMeans])
def test_layout_and_type_do_not_matter_and_data_are_left_alone(kind):
    data = answers() if kind is bz.BernoulliMixture else np.round(10 * X + 120)
    expected = kind(2, n_init=2, random_state=0).fit(data).predict(data)
    frozen = data.copy()
    frozen.flags.writeable = False
    for variant in (frozen, np.asfortranarray(data), data.astype(np.uint8), data.tolist()):
        fit = pickle.loads(pickle.dumps(kind(2, n_init=2, random_state=0).fit(variant)))
        assert_array_equal(fit.predict(variant), expected)
        assert_array_equal(variant, frozen)


@pytest.mark.parametrize(
    ("covariance_type", "slopes"), [("full", [2, -1, 0]), ("tied", [0, 0, 0]), ("diag", [0, 0, 0])]
)
def test_a_column_that_others_determine_is_set_aside_with_a_warning(covariance_type, slopes):
    wider = np.column_stack([X, X @ slopes + 0.1])
    options = {"covariance_type": covariance_type, "n_init": 3, "random_state": 0}
    fit = bz.GaussianMixture(3, **options).fit(X)
    with pytest.warns(UserWarning, match=r"columns \[3\]"):
        wide = bz.GaussianMixture(3, **options).fit(wider)
    assert wide.bic(wider) == pytest.approx(fit.bic(X))
    assert_allclose(wide.means_[:, 3], fit.means_ @ slopes + 0.1)
    draws = wide.sample(10)[0]
    assert_allclose(draws[:, 3], draws[:, :3] @ slopes + 0.1)
