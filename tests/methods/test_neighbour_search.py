"""The k-d tree finds what comparing every pair finds."""

import numpy as np
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.neighbors import NearestNeighbors

import bayeszoo as bz

LAYOUTS = {
    "smooth": lambda z: z,
    "repeated": np.round,
    "ever wider gaps": lambda z: 2.0 ** (80 * z),
    "adjacent floats": lambda z: 1 + np.round(np.abs(z)) * 2.0**-52,
}


@pytest.mark.parametrize("layout", LAYOUTS)
@given(n=st.integers(1, 400), width=st.integers(1, 9), k=st.integers(1, 60), seed=st.integers(0, 99))
def test_the_neighbours_are_the_nearest_rows(layout, n, width, k, seed):
    rows = LAYOUTS[layout](np.random.default_rng(seed).normal(size=(n + 30, width)))
    X, queries, k = rows[:n], rows[-40:], min(k, n)
    distances, found = bz.NeighborsDensity(k).fit(X).kneighbors(queries)
    all_distances = cdist(queries, X)
    assert_allclose(distances, np.sort(all_distances)[:, :k], rtol=1e-14)
    assert_allclose(distances, np.take_along_axis(all_distances, found, axis=1), rtol=1e-14)
    assert np.diff(np.sort(found)).all()


def test_kneighbors_takes_scikit_learns_arguments():
    X = np.random.default_rng(0).normal(size=(3000, 2))
    ours, theirs = bz.NeighborsDensity().fit(X), NearestNeighbors().fit(X)
    assert_allclose(ours.kneighbors(), theirs.kneighbors())
    assert_array_equal(ours.kneighbors(X + 0.1, 9, False), theirs.kneighbors(X + 0.1, 9, False))
    with pytest.raises(bz.InputError, match="at most 2999"):
        ours.kneighbors(n_neighbors=3000)


def test_equal_rows_are_chosen_whatever_their_place_in_the_data():
    X, y = np.zeros((100_000, 2)), np.arange(100_000) < 30_000
    model = bz.NeighborsClassifier(1000).fit(X, y)
    assert model.predict_proba([[0, 1]])[0, 1] == pytest.approx(0.3, abs=0.06)
    assert (model.kneighbors(n_neighbors=1, return_distance=False).ravel() != np.arange(100_000)).all()
