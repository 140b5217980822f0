"""Narrow posteriors, angles, odd units, users' names and bad input."""

import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from matplotlib.figure import Figure
from matplotlib.path import Path
from matplotlib.text import Text

import bayeszoo as bz
from bayeszoo.plots import style
from bayeszoo.plots.curves import element_of
from tests.plots.test_every_row import lines, mass

pytestmark = pytest.mark.filterwarnings("error")
RNG = np.random.default_rng(0)
BLOBS = RNG.normal(size=(60, 2)) + np.repeat([[0, 0], [6, 3]], 30, axis=0)


@pytest.mark.parametrize(
    ("prior", "summary"),
    [
        (bz.NormalMean(0, 1000, sigma=1), {"n": 10**6, "mean": 12.3, "sd": 1}),
        (bz.BetaBernoulli(1, 1), {"successes": 3 * 10**11, "trials": 10**12}),
        (bz.GammaPoisson(1, 1), {"events": 10**12, "exposure": 1e12}),
        (bz.NormalGamma(0, 1, 2, 2), {"n": 10**13, "mean": 1e3, "sd": 1}),
    ],
)
def test_a_posterior_a_million_times_narrower_than_its_prior_fills_the_plot(prior, summary, ax):
    drawn = lines(bz.plots.updating(prior, **summary, ax=ax))
    x, height = drawn.pop("posterior")
    assert mass(x, height, False) == pytest.approx(1, abs=0.002)
    assert np.ptp(x[height > height.max() / 2]) > 0.2 * np.ptp(ax.get_xlim())
    (magnified,) = (line for label, line in drawn.items() if label.startswith("prior × $10^"))
    assert 0.05 * height.max() < magnified[1].max() < height.max()


@settings(max_examples=10)
@given(st.integers(-30, 30))
def test_the_range_follows_the_units(power):
    def limits(unit):
        prior, x = bz.NormalGamma(0, 1, 2, 2 * unit**2), np.array([1, 2, 4]) * unit
        return np.array(bz.plots.updating(prior, x, ax=Figure().add_subplot()).get_xlim())

    assert limits(10.0**power) / 10.0**power == pytest.approx(limits(1), rel=1e-6)


def test_an_angle_at_the_cut_is_drawn_in_one_piece(ax):
    bz.plots.updating(bz.VonMisesMean(-3, 1, concentration=9), [3.1, -3.1, 3.0, -3.05], ax=ax)
    x, height = lines(ax)["posterior"]
    assert mass(x, height, False) == pytest.approx(1, abs=0.002)
    assert max(height[0], height[-1]) < 0.01 * height.max()
    assert "±π" in [tick.get_text() for tick in ax.get_xticklabels()]
    narrow = bz.plots.densities(bz.VonMisesMean(3.14, 1e4, concentration=1), ax=Figure().add_subplot())
    ticks = np.array([float(tick.get_text()) for tick in narrow.get_xticklabels()])
    assert -np.pi < ticks.min() < -3 < 3 < ticks.max() <= np.pi


@pytest.mark.parametrize(
    ("model", "x", "y"),
    [
        (bz.NormalGamma(1e6, 2, 3, 1e-4), "mu", "tau"),
        (bz.NormalInverseGamma(0, 2, 3, 1), "variance", "mu"),
        (bz.MvNormalMean([0, 5], [[1e6, 0.999], [0.999, 1e-6]], noise_cov=np.eye(2)), "mu[0]", "mu[1]"),
        (bz.LinearRegression([0, 1, 2], np.eye(3) + 2, 2, 1), "w[2]", "w[0]"),
        (bz.MvNormalPrecision(9, [[1, 0.8], [0.8, 1]], mu=[0, 0]), "precision[0, 0]", "precision[0, 1]"),
        (bz.GammaShapeRate.flat().update(RNG.gamma(300, 2, 40)), "shape", "rate"),
    ],
)
def test_joint_regions_hold_their_stated_shares(model, x, y, ax):
    bz.plots.joint(model, x, y, ax=ax)
    draws = model.sample(4000, seed=1)
    points = np.column_stack([element_of(model, name).of(draws) for name in (x, y)])
    edges = [Path(patch.get_xy()) for patch in ax.patches] or [c.get_paths()[0] for c in ax.collections[1::2]]
    shares = [edge.contains_points(points).mean() for edge in edges]
    assert shares == pytest.approx([0.5, 0.8, 0.95], abs=0.04)


@pytest.mark.parametrize(
    "model", [bz.KnownNoiseRegression.flat(n_features=2, sigma=2), bz.LinearRegression.flat(n_features=2)]
)
def test_regression_bands_are_the_intervals_of_the_curve_and_of_new_data(model, ax):
    x, y = BLOBS[:9].T
    fit = model.update(bz.polynomial_basis(x, 1), y)
    bz.plots.regression(fit, x, y, span=(0, 1), prob=0.9, ax=ax)
    new, curve = (band.get_paths()[0].vertices for band in ax.collections[:2])
    assert np.unique(curve[curve[:, 0] == 0, 1]) == pytest.approx(fit.marginal("w", 0).interval(0.9))
    assert np.unique(new[new[:, 0] == 0, 1]) == pytest.approx(fit.predictive([1, 0]).interval(0.9))


def test_the_simplex_puts_the_mean_at_its_barycentre_and_zooms_when_narrow():
    wide, narrow = Figure().subplots(2)
    bz.plots.simplex(bz.DirichletCategorical([1, 2, 3, 2]), corners=(1, 0), ax=wide)
    assert wide.lines[0].get_xydata()[0] == pytest.approx([1 / 8 + 5 / 16, 5 / 8 * 0.75**0.5])
    bz.plots.simplex(bz.DirichletCategorical([2e12, 3e12, 5e12]), ax=narrow)
    ticks = np.array([float(label.get_text()) for label in narrow.texts[3:]])
    assert len(ticks) >= 3
    assert np.abs(ticks[:, None] - [0.2, 0.3, 0.5]).min(axis=1).max() < 1e-5


def test_counts_of_very_unequal_size_get_a_funnel(ax):
    trials = np.geomspace(50, 50_000, 400).round()
    x = RNG.binomial(trials.astype(int), 0.3)
    bz.plots.predictive(bz.BetaBinomial(1, 1).update(x, trials=trials), x, trials=trials, ax=ax)
    band, points = ax.collections
    assert band.get_paths()[0].contains_points(points.get_offsets()).mean() == pytest.approx(0.95, abs=0.04)


def test_a_prior_whose_quantiles_overflow_is_no_obstacle():
    prior, x = bz.NormalInverseGamma(0, 1e-3, 1e-3, 1e-3), BLOBS[:20, 0]
    law = prior.update(x).marginal("variance")
    for plot, limits in [
        (bz.plots.updating, "xlim"),
        (bz.plots.sequence, "xlim"),
        (bz.plots.trajectory, "ylim"),
    ]:
        low, high = getattr(plot(prior, x, unknown="variance", ax=Figure().add_subplot()), f"get_{limits}")()
        assert low < law.median() < high < 100 * law.median()


def test_censored_times_are_not_drawn_as_events(ax):
    bz.plots.predictive(bz.GammaExponential(2, 5), [1, 2, 3, 4], censored=[0, 1, 0, 1], ax=ax)
    assert lines(ax)["data (Kaplan–Meier)"][1] == pytest.approx([1, 0.75, 0.75, 0.375, 0.375])


@pytest.mark.parametrize("kind", ["full", "tied", "diag", "spherical"])
def test_ellipses_lie_at_one_and_two_standard_deviations(kind, ax):
    fit = bz.GaussianMixture(2, covariance_type=kind, random_state=0).fit(BLOBS)
    bz.plots.ellipses(fit, BLOBS, ax=ax)
    scores = [np.ptp(fit.score_samples(line.get_xydata())) for line in ax.lines[1:3]]
    assert max(scores) < 0.01
    drop = np.diff([fit.score_samples(line.get_xydata()[:1])[0] for line in ax.lines[:3]])
    assert drop == pytest.approx([-0.5, -1.5], abs=0.01)
    assert len(bz.plots.em_steps(fit, BLOBS, figure=Figure()).axes) == min(len(fit.history_), 6)


def test_component_images_show_the_chances():
    fit = bz.BernoulliMixture(2, random_state=0).fit(np.tile(BLOBS > 2, 3))
    figure = bz.plots.component_images(fit, (2, 3), figure=Figure())
    assert np.array([ax.images[0].get_array().ravel() for ax in figure.axes]) == pytest.approx(fit.means_)


def results(first, second):
    """One result of each kind, with its data, under the given column names."""
    frame = pd.DataFrame(BLOBS, columns=[first, second])
    labels = np.repeat([first, second], 30)
    return [
        (bz.NormalGamma(0, 1, 2, 2).update(frame[first]), frame[first]),
        (bz.MvNormalMean.flat(noise_cov=np.eye(2)).update(frame), frame),
        (bz.DirichletCategorical({first: 1, second: 2, "c": 3}), labels),
        (bz.update_groups(bz.BetaBernoulli(1, 1), BLOBS[:, 0] > 1, by=labels),),
        (bz.GaussianMixture(2, random_state=0).fit(frame), frame),
        (bz.KMeans(2, random_state=0).fit(frame[[first]]), frame[[first]]),
        (bz.BernoulliMixture(2, random_state=0).fit(frame > 2), frame > 2),
        (bz.EvidenceRegression().fit(frame[[first]], frame[second]), frame[[first]], frame[second]),
        (bz.Mixture(bz.NormalWishart([0, 0], 0.1, 3, np.eye(2)), [1, 1]).variational(frame, n_init=1), frame),
    ]


def test_names_stay_text_in_every_kind_of_overview():
    name = r"<b>$x_$\frac</b>"
    for result in results(name, "_second"):
        figure = bz.plots.overview(*result, figure=Figure())
        figure.savefig(io.BytesIO(), format="png", dpi=30)  # mathematics would fail to parse here
        assert any(style.text(name) in text.get_text() for text in figure.findobj(Text))


@pytest.mark.parametrize(
    "fit",
    [
        lambda x: bz.Mixture(bz.GammaPoisson(2, 0.5), [1, 1]).exact(x),
        lambda x: bz.Mixture(bz.NormalGamma(4, 0.1, 2, 2), [1, 1]).gibbs(x, draws=50, tune=10, chains=2),
    ],
)
def test_the_predictive_of_a_mixtures_fit_is_a_distribution(fit):
    x = [0, 1, 1, 2, 9, 11, 10]
    ax = bz.plots.overview(fit(x), x, figure=Figure()).axes[0]
    assert mass(*lines(ax)["predictive"], ax.get_ylabel() == "probability") == pytest.approx(1, abs=0.05)


def test_a_forest_writes_out_intervals_too_short_to_see(ax):
    bz.plots.forest(bz.MvNormalMean([1e5, 0.25], np.diag([1e4, 1e-8]), noise_cov=np.eye(2)), ax=ax)
    assert [label.get_text() for label in ax.texts] == ["99804 to 100196", "0.2498 to 0.2502"]


def test_a_forest_of_many_groups_is_sorted_and_says_which_lack_data(ax):
    by = np.r_[np.arange(2000) // 2, 1000]
    bz.plots.forest(bz.update_groups(bz.NormalGamma.reference(), RNG.normal(size=2001), by=by), ax=ax)
    medians = ax.lines[0].get_xdata()
    assert len(medians) == 400
    assert (np.diff(medians[:-1]) <= 0).all()
    assert ax.get_ylabel() == "rank among 1,001 (1 with too few data)"


@pytest.mark.parametrize(
    ("plot", "message"),
    [
        (lambda: bz.plots.updating(bz.BetaBernoulli(1, 1), []), "no data"),
        (lambda: bz.plots.updating("beta", [1]), "expected a conjugate model"),
        (lambda: bz.plots.updating(bz.NormalGamma(0, 1, 1, 1), [1], unknown="mue"), "did you mean 'mu'"),
        (lambda: bz.plots.densities(bz.NormalGamma.reference()), "improper"),
        (lambda: bz.plots.sequence(bz.BetaBernoulli(1, 1), [1], steps=[5]), "only 1 observations"),
        (lambda: bz.plots.joint(bz.BetaBernoulli(1, 1)), "one free unknown"),
        (lambda: bz.plots.simplex(bz.DirichletCategorical([1, 1])), "three or more"),
        (lambda: bz.plots.regression(bz.LinearRegression([0] * 3, np.eye(3), 1, 1), [1], [1]), "basis="),
        (lambda: bz.plots.ellipses(bz.KMeans(2)), "expected a fitted"),
        (lambda: bz.plots.component_images([[0.5] * 5]), "shape="),
        (lambda: bz.plots.overview(3), "cannot draw 3"),
    ],
)
def test_bad_input_is_named(plot, message):
    with pytest.raises(bz.InputError, match=message):
        plot()


@pytest.mark.parametrize("count", [3, 5])
def test_a_column_of_long_labels_stands_above_the_curves(count):
    ax = Figure(figsize=(4, 3.5)).add_subplot()
    arms = {f"variant {k}, with a long name": bz.BetaBernoulli(30 + 3 * k, 70) for k in range(count)}
    bz.plots.densities(arms, ax=ax).figure.draw_without_rendering()
    bottom = ax.get_legend().get_window_extent().transformed(ax.transData.inverted()).y0
    assert bottom > max(np.max(line.get_ydata()) for line in ax.lines)
