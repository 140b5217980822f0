"""Laws that every estimator obeys: scikit-learn's contract, and indifference to offsets and units."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone, is_classifier
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import bayeszoo as bz

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

X, y = load_iris(return_X_y=True)
# Jittered, so that no distances tie, and on a binary grid, so that adding 1e9 is exact.
X = np.round((X[:, :3] + np.random.default_rng(0).normal(0, 0.03, (150, 3))) * 2**20) / 2**20

GRIDS = [
    (bz.HistogramDensity(), {"bins": [2, 4], "prior_count": [0.5], "range": [(-4, 4)]}),
    (bz.KernelDensity(), {"bandwidth": [0.01, 0.4, "silverman"]}),
    (bz.NeighborsDensity(), {"n_neighbors": [3, 9]}),
    (bz.NeighborsClassifier(), {"n_neighbors": [1, 90]}),
    (bz.GaussianClassifier(), {"covariance": ["shared", "diagonal"]}),
    (bz.ConjugateClassifier(bz.NormalGamma(0, 0.1, 2, 0.5)), {"plug_in": [None, "mode"]}),
    (bz.Perceptron(), {"rule": ["relaxation", "fixed"], "eta0": [1.5]}),
    (bz.BackpropNetwork(), {"hidden_layer_sizes": [1, 3], "alpha": [0.1]}),
    (bz.KarhunenLoeve(), {"n_components": [1, 3]}),
]
DEFAULTS = [estimator for estimator, _ in GRIDS]
VARIANTS = [
    bz.KernelDensity(kernel="cube"),
    bz.KernelDensity(bandwidth="leave-one-out"),
    bz.GaussianClassifier(covariance="separate", shrinkage=0.1),
    bz.GaussianClassifier(covariance="diagonal", shrinkage=0.1),
]


@pytest.mark.parametrize("estimator", DEFAULTS + VARIANTS, ids=repr)
def test_scikit_learns_checks(estimator):
    results = check_estimator(estimator, on_fail=None, on_skip=None)
    assert {each["check_name"]: each["exception"] for each in results if each["status"] == "failed"} == {}


@pytest.mark.parametrize(("estimator", "grid"), GRIDS, ids=map(repr, DEFAULTS))
def test_grid_search_over_a_pipeline(estimator, grid):
    last = [bz.GaussianClassifier()] if hasattr(estimator, "transform") else []
    pipeline = make_pipeline(StandardScaler(), estimator, *last)
    named = {f"{pipeline.steps[1][0]}__{name}": values for name, values in grid.items()}
    search = GridSearchCV(
        pipeline, named, cv=KFold(3, shuffle=True, random_state=0), error_score="raise"
    ).fit(X, y)
    assert np.isfinite(search.cv_results_["mean_test_score"]).all()
    assert not is_classifier(pipeline) or search.best_score_ > 0.8


def answer(estimator, rows, scale):
    """What the fit says of its rows, with the unit that the mathematics gives it taken out."""
    model = clone(estimator).fit(rows, y)
    if hasattr(model, "transform"):
        return model.transform(rows) / scale
    if hasattr(model, "predict_proba"):
        return model.predict_proba(rows)
    if is_classifier(model):
        return model.decision_function(rows)
    return model.score_samples(rows) + np.log(scale * np.ones(3)).sum()


@pytest.mark.parametrize("estimator", DEFAULTS + VARIANTS, ids=repr)
@pytest.mark.parametrize(
    ("offset", "scale"), [(1e9, 1), (0, 1e-30), (0, 1e30), (0, np.array([1e-9, 1, 1e9]))]
)
def test_offsets_and_units_change_nothing(estimator, offset, scale):
    if np.ndim(scale) and isinstance(
        estimator, bz.NeighborsDensity | bz.NeighborsClassifier | bz.KarhunenLoeve
    ):
        scale = scale.max()  # Euclidean distance needs one unit for all features
    tolerance = 1e-4
    if isinstance(estimator, bz.ConjugateClassifier):
        estimator = bz.ConjugateClassifier(bz.NormalGamma.reference())  # a proper prior has units of its own
    if isinstance(estimator, bz.BackpropNetwork):
        # Descent stops near a minimum, not at it.
        estimator, tolerance = bz.BackpropNetwork(3, alpha=0.1, tol=1e-8), 1e-3
    assert_allclose(answer(estimator, X * scale + offset, scale), answer(estimator, X, 1), atol=tolerance)


@pytest.mark.parametrize("estimator", DEFAULTS, ids=repr)
def test_a_fit_keeps_no_view_of_its_data_and_refuses_a_gap(estimator):
    rows, labels = X.copy(), y.copy()
    model = clone(estimator).fit(rows, labels)
    use = next(
        getattr(model, name) for name in ("transform", "predict", "score_samples") if hasattr(model, name)
    )
    before = use(X)
    rows[:], labels[:] = np.nan, 0
    assert_allclose(use(X), before)
    with pytest.raises(bz.InputError, match=r"(?i)nan"):
        use(rows)
