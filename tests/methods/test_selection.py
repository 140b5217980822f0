"""The scores of a polynomial's degree are what refitting and the published fits give."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import bayeszoo as bz
from tests.shared import published, shared_table

X = np.linspace(-1, 1, 12)
Y = np.sin(np.pi * X) + np.random.default_rng(0).normal(0, 0.2, 12)


def prior(n):
    return bz.KnownNoiseRegression(np.zeros(n), 25 * np.eye(n), sigma=0.2)


def log_marginal(degree, rows):
    design = np.vander(X[rows], degree + 1)
    return stats.multivariate_normal(cov=25 * design @ design.T + 0.04 * np.eye(len(design))).logpdf(Y[rows])


@pytest.mark.parametrize("degree", [0, 3, 7])
def test_scores_are_found_by_refitting(degree):
    found = bz.compare_degrees(X, Y, prior, degrees=[degree], folds=3, seed=5).loc[degree]
    places, everything = np.random.default_rng(5).permutation(12), np.arange(12)

    def score(n, training):
        return log_marginal(degree, np.append(training, n)) - log_marginal(degree, training)

    others = [np.delete(everything, n) for n in everything]
    misses = [np.polyval(np.polyfit(X[rows], Y[rows], degree), X[n]) - Y[n] for n, rows in enumerate(others)]
    expected = {
        "leave_one_out_rms": np.sqrt(np.mean(np.square(misses))),
        "holdout": np.mean([score(n, everything[places >= 3]) for n in everything[places < 3]]),
        "s_fold": np.mean([score(n, everything[places % 3 != places[n] % 3]) for n in everything]),
        "leave_one_out": np.mean([score(n, rows) for n, rows in enumerate(others)]),
        "log_evidence": log_marginal(degree, everything),
    }
    assert found[list(expected)].to_dict() == pytest.approx(expected)


def test_least_squares_errors_survive_an_offset_and_units():
    near, far = (bz.compare_degrees(x, Y, prior, degrees=range(4)) for x in (X, 1e3 * X + 1e9))
    assert_allclose(far.iloc[:, :2], near.iloc[:, :2], rtol=1e-6)


def test_the_published_fits_to_the_sine_curve():
    data, figures = shared_table("sin_curve"), published("sin_curve")
    table = bz.compare_degrees(
        data.x, data.t, lambda n: bz.KnownNoiseRegression([0] * n, 200 * np.eye(n), sigma=0.3)
    )
    for degree in (0, 1, 3, 9):
        design, book = bz.polynomial_basis(data.x, degree), figures[f"coefficients_degree_{degree}"]
        weights = prior(degree + 1).mle(design, data.t)["w"]
        # The book gives two decimals, and the data's six fix only five digits of the interpolating curve.
        assert_allclose(weights, book, atol=0.005, rtol=1e-5)
        assert table.training_rms[degree] == pytest.approx(np.std(data.t - design @ weights), abs=1e-7)
    assert table.leave_one_out_rms.idxmin() == 3
    assert table.probability.idxmax() in (3, 4)
    assert np.isnan(table.leave_one_out_rms[9])


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"prior": prior(2)}, "expected a function"), ({"folds": 13}, "13 or more"), ({"degrees": []}, "empty")],
)
def test_bad_input_is_refused(options, cause):
    with pytest.raises(bz.InputError, match=cause):
        bz.compare_degrees(X, Y, **{"prior": prior, **options})
