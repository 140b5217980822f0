"""Every estimator reads its data by one route, and says what is wrong with data that it cannot read."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy.sparse import csr_array
from sklearn.base import clone, is_classifier

import bayeszoo as bz

pytestmark = [
    pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning"),
    pytest.mark.parametrize(
        "estimator",
        [
            bz.GaussianMixture(2, n_init=1, random_state=0),
            bz.BernoulliMixture(2, n_init=1, binarize=0, random_state=0),
            bz.KMeans(2, random_state=0),
            bz.EvidenceRegression(),
            bz.HistogramDensity(),
            bz.KernelDensity(),
            bz.NeighborsDensity(),
            bz.NeighborsClassifier(),
            bz.GaussianClassifier(),
            bz.ConjugateClassifier(bz.NormalGamma(0, 1, 2, 2)),
            bz.Perceptron(),
            bz.BackpropNetwork(2, max_iter=5),
            bz.KarhunenLoeve(1),
        ],
        ids=lambda estimator: type(estimator).__name__,
    ),
]

y = np.arange(40) % 2
X = np.random.default_rng(0).normal(size=(40, 2)) + 6 * y[:, None] - 3
DATES = np.arange(40).astype("datetime64[D]")


def use(model, rows):
    names = ("transform", "predict_proba", "predict", "score_samples")
    return next(getattr(model, name) for name in names if hasattr(model, name))(rows)


def with_cell(value, dtype=object):
    rows = X.astype(dtype)
    rows[7, 1] = value
    return rows


BAD = [
    (with_cell(np.inf, float), "row 7, column 1 is inf"),
    (with_cell("n/a"), "row 7, column 1 is 'n/a'"),
    (pd.DataFrame(with_cell(pd.NA)), "row 7, column 1 is <NA>"),
    (np.ma.masked_invalid(with_cell(np.nan, float)), "row 7, column 1 is masked"),
    ([[1, 2], [3]] * 20, "different lengths"),
    (csr_array(X), "sparse"),
    (np.column_stack([DATES, DATES]), "dates"),
    (pd.DataFrame({"a": DATES, "b": X[:, 1]}), "dates"),
    (pl.DataFrame({"a": DATES, "b": X[:, 1]}), "dates"),
]


def test_the_container_changes_nothing(estimator):
    expected = use(clone(estimator).fit(X, y), X)
    for wrap in (np.ndarray.tolist, np.asfortranarray, pd.DataFrame, pl.DataFrame):
        assert_allclose(use(clone(estimator).fit(wrap(X), y), wrap(X)), expected, atol=1e-9)


def test_bad_data_are_named_in_a_fit_and_in_its_use(estimator):
    fitted = clone(estimator).fit(X, y)
    for rows, message in BAD:
        with pytest.raises(bz.InputError, match=message):
            clone(estimator).fit(rows, y)
        with pytest.raises(bz.InputError, match=message):
            use(fitted, rows)
    with pytest.raises(bz.InputError, match="3 features"):
        use(fitted, np.ones((4, 3)))
    if is_classifier(estimator):
        with pytest.raises(bz.InputError, match="y: row 39 is nan"):
            clone(estimator).fit(X, np.array(["a", "b"] * 19 + ["a", np.nan], dtype=object))


@pytest.mark.parametrize("unit", [1e-170, 1e170])
def test_data_that_cannot_be_squared_are_refused(estimator, unit):
    with pytest.raises(bz.InputError, match="rescale"):
        clone(estimator).fit(X * unit, y)


def test_one_value_that_cannot_be_squared_is_refused(estimator):
    if isinstance(estimator, bz.BernoulliMixture):
        pytest.skip("it only compares values with a threshold")
    rows = np.tile(X, (5, 1))
    rows[1, 1] = 1e300
    for wrap in (np.asarray, pd.DataFrame):
        with pytest.raises(bz.InputError, match=r"rescale|too large"):
            clone(estimator).fit(wrap(rows), np.tile(y, 5))
