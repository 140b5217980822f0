"""The methods' plots draw the numbers that they claim to."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy import stats
from scipy.integrate import trapezoid

import bayeszoo as bz

pytestmark = pytest.mark.filterwarnings("error")

rng = np.random.default_rng(0)
LABELS = np.repeat([r"$\bad$", "_hidden"], 30)
FRAME = pd.DataFrame(rng.normal(size=(60, 2)) + 7 * (LABELS == "_hidden")[:, None], columns=[r"$\x$", "y"])


@pytest.fixture
def ax():
    figure = Figure()
    yield figure.add_subplot()
    figure.draw_without_rendering()  # which fails if a label is taken for mathematics


def test_a_narrow_kernel_is_resolved(ax):
    X = FRAME.iloc[:, :1]
    bz.plots.density_estimate(bz.KernelDensity(bandwidth=0.03).fit(X), X, ax=ax)
    x, density = ax.lines[0].get_data()
    assert trapezoid(density, x) == pytest.approx(1, abs=0.01)


def test_a_histogram_is_drawn_with_its_band(ax):
    X = FRAME.iloc[:, :1]
    model = bz.HistogramDensity().fit(X)
    band, estimate = (
        patch.get_data() for patch in bz.plots.density_estimate(model, X, prob=0.5, ax=ax).patches
    )
    assert_allclose(
        [band.baseline, band.values, estimate.values], [*model.credible_band(0.5), model.density_]
    )


@pytest.mark.parametrize("model", [bz.GaussianClassifier(), bz.Perceptron()], ids=repr)
def test_regions_take_their_classes_colours(ax, model):
    image = bz.plots.decision_regions(model.fit(FRAME, LABELS), FRAME, LABELS, ax=ax).images[0].get_array()
    assert (image[0, 0].argmax(), image[-1, -1].argmax()) == (2, 0)  # blue, then vermilion
    assert len(ax.get_legend().texts) == 2


def test_the_perceptrons_last_boundary_is_its_own(ax):
    model = bz.Perceptron().fit(FRAME, LABELS)
    boundary = [
        each
        for each in bz.plots.perceptron_path(model, FRAME, LABELS, ax=ax).collections
        if hasattr(each, "levels")
    ]
    assert_allclose(boundary[-1].get_paths()[0].vertices @ model.coef_[0], -model.intercept_[0])


def test_the_shaded_area_is_the_bayes_error(ax):
    rule = bz.decisions.BayesRule([0.3, 0.7], [stats.norm(0), stats.norm(2)])
    shades = bz.plots.bayes_rule(rule, names=[r"$\a$", "b"], ax=ax).collections
    area = sum(abs(trapezoid(*path.vertices.T[::-1])) for shade in shades for path in shade.get_paths())
    assert area == pytest.approx(rule.error(), abs=1e-3)


def test_the_best_predictions_are_marked(ax):
    lines = bz.plots.point_predictions([1, 2, 9], [1, 2], ax=ax).lines
    assert [line.get_xdata()[line.get_markevery()[0]] for line in lines] == [2, 4]


def test_code_lengths(ax):
    bars = bz.plots.code_lengths({r"$\a$": 2, "b": 1, "c": 1}, ax=ax).patches
    assert [bar.get_height() for bar in bars] == [1, 2, 2]


def test_a_die_of_most_entropy_is_drawn_as_sticks(ax):
    sticks = bz.plots.maximum_entropy(bz.information.maximum_entropy(values=range(6)), ax=ax).collections[0]
    assert_allclose([segment[1, 1] for segment in sticks.get_segments()], 1 / 6)


def test_all_terms_rebuild_the_row():
    figure = bz.plots.reconstructions(bz.KarhunenLoeve().fit(FRAME), FRAME.iloc[3], [0, 2], figure=Figure())
    assert_allclose([ax.lines[1].get_ydata() for ax in figure.axes[:2]], [FRAME.mean(), FRAME.iloc[3]])


def test_three_columns_are_refused(ax):
    X = rng.normal(size=(9, 3))
    with pytest.raises(bz.InputError, match="1 or 2 columns"):
        bz.plots.density_estimate(bz.KernelDensity().fit(X), X, ax=ax)


def test_thinning_shows_classes_that_alternate():
    labels = np.arange(4000) % 2
    rows = np.random.default_rng(0).normal(size=(4000, 2)) + labels[:, None]
    ax = bz.plots.decision_regions(bz.GaussianClassifier().fit(rows, labels), rows, labels)
    assert [len(dots.get_offsets()) > 1400 for dots in ax.collections[-2:]] == [True, True]
