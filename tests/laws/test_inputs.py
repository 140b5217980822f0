"""Data in any form give one result, and bad input gets an error that names its cause."""

import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest

import bayeszoo as bz
from tests.laws.examples import assert_same, over_rows, part, posterior, size

NORMAL = bz.NormalGamma(0, 1, 2, 2)
WISHART = bz.NormalWishart([0, 0], 1, 3, np.eye(2))
FRAME = pd.DataFrame({"height": [1.6, 1.8, 1.7], "mass": [61, 80, 77]})


@over_rows()
@pytest.mark.parametrize("library", [pd, pl], ids=["pandas", "polars"])
def test_frames_equal_arrays(entry, library):
    data, known = part(entry, range(size(entry)))
    frames = [
        library.Series(a) if a.ndim == 1 else library.DataFrame({f"c{j}": c for j, c in enumerate(a.T)})
        for a in data
    ]
    assert_same(entry.prior.update(*frames, **known), posterior(entry))


@pytest.mark.parametrize(
    "dtype", [bool, np.uint8, np.int8, np.int64, np.float16, np.float32, np.longdouble, object]
)
def test_any_dtype_is_computed_in_float64(dtype):
    X, y = np.array([[1, 0], [1, 1]] * 200), np.array([1, 0] * 200)
    prior = bz.LinearRegression([0, 0], np.eye(2), 2, 2)
    assert prior.update(X.astype(dtype), y.astype(dtype)) == prior.update(X.tolist(), y.tolist())
    assert bz.BetaBernoulli(1, 1).update(y.astype(dtype)) == bz.BetaBernoulli(201, 201)


def test_names_carry_into_results_and_match_later_columns():
    fit = WISHART.update(FRAME)
    assert list(fit.summary().index[:4]) == [
        "mu[height]",
        "mu[mass]",
        "precision[height, height]",
        "precision[height, mass]",
    ]
    assert fit.marginal("mu", "mass").mean() == fit.marginal("mu", 1).mean() == fit.loc[1]
    assert fit.update(FRAME[["mass", "height"]]) == fit.update(FRAME)
    assert NORMAL.update(FRAME["mass"]).summary().columns.name == "mass"
    with pytest.raises(bz.InputError, match="the model has"):
        fit.update(FRAME.rename(columns={"mass": "age"}))


def test_labelled_categories():
    fit = bz.DirichletCategorical({"a": 1, "b": 1}).update(pl.Series(["b", "b"]))
    assert fit.alpha == {"a": 1, "b": 3}
    assert fit.predictive().pmf("b") == 0.75
    assert set(fit.predictive().rvs(50, random_state=0)) == {"a", "b"}
    die = bz.DirichletCategorical({face: face for face in range(1, 7)})
    assert die.marginal("p", 1).mean() == pytest.approx(1 / 21)


@pytest.mark.parametrize(
    ("prior", "data", "summary"),
    [
        (bz.BetaBernoulli(2, 3), [1, 0, 1], {"successes": 2, "trials": 3}),
        (bz.DirichletCategorical({"a": 1, "b": 2, "c": 3}), list("cac"), {"counts": {"c": 2, "a": 1}}),
        *[
            (prior, [1, 2, 6], {"n": 3, "mean": 3, "sd": 7**0.5})
            for prior in (NORMAL, bz.NormalMean(1, 2, sigma=3), bz.NormalVariance(2, 3, mu=1))
        ],
        *[
            (prior, FRAME, {"n": 3, "mean": FRAME.mean(), "cov": FRAME.cov()})
            for prior in (WISHART, bz.MvNormalPrecision(3, np.eye(2), mu=[1, 2]))
        ],
    ],
)
def test_summaries_serve_in_place_of_data(prior, data, summary):
    np.testing.assert_allclose(prior.update(**summary).summary(), prior.update(data).summary(), rtol=1e-8)
    assert prior.log_evidence(**summary) == pytest.approx(prior.log_evidence(data), rel=1e-12)


@over_rows()
@pytest.mark.parametrize("bad", [np.nan, np.inf, None, "7"])
def test_a_bad_cell_is_named_by_its_row(entry, bad):
    data, known = part(entry, range(size(entry)))
    data[-1] = data[-1].astype(object)
    data[-1][2] = bad
    with pytest.raises(bz.InputError, match=f"{entry.prior.observed}: row 2"):
        entry.prior.update(*data, **known)


@over_rows()
def test_every_hyperparameter_is_validated(entry):
    values = {**entry.prior.hyperparameters, **entry.prior.constants}
    for name, value in values.items():
        for bad in (value * np.nan, "one", np.ones((2, 2, 2))):
            with pytest.raises(bz.InputError, match=name):
                entry.model(**{**values, name: bad})


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: bz.BetaBinomial(1, 1).update([12], trials=10), "row 0 is 12; expected no more successes"),
        (lambda: bz.BetaBinomial(1, 1).update([1, 2]), "trials"),
        (lambda: bz.BetaBinomial(1, 1).update([1, 2], trails=3), "did you mean 'trials'"),
        (lambda: bz.BetaBinomial(1, 1).update([1, 2], trials=[3]), "trials has 1 values"),
        (lambda: bz.GammaPoisson(1, 1).update([1.9, 2.9]), "row 0 is 1.9; expected a whole number"),
        (lambda: bz.BetaBernoulli(1, 1).update([1, 2]), "row 1 is 2; expected 0 or 1"),
        (lambda: bz.BetaBernoulli(1, 1).update(successes=4, trials=3), "no more than the 3 trials"),
        (lambda: bz.DirichletCategorical([1, 1]).update([0, 2]), "from 0 to 1"),
        (lambda: bz.DirichletCategorical({"a": 1, "b": 1}).update(["a", "c"]), "row 1 is 'c'"),
        (lambda: NORMAL.update(np.ma.masked_equal([1, 2, 3], 2)), "row 1 is masked"),
        (lambda: NORMAL.update(pd.Series([1, None], dtype="Int64")), "row 1"),
        (lambda: NORMAL.update(pl.Series([True, None])), "row 1"),
        (lambda: NORMAL.update(pd.to_datetime(pd.Series(["2020-01-01"]))), "expected a number"),
        (lambda: NORMAL.update([1j]), "expected a number"),
        (lambda: NORMAL.update({1, 2}), "expected a number"),
        (lambda: NORMAL.update(FRAME), "expected one column"),
        (lambda: NORMAL.update([1e200, -1e200]), "too large"),
        (lambda: NORMAL.update(), "n, mean, sd"),
        (lambda: NORMAL.update([1], weights=-1), "0 or more"),
        (lambda: NORMAL.marginal("tua"), "did you mean 'tau'"),
        (lambda: NORMAL.mle([1.0]), "too few"),
        (lambda: NORMAL.summary(95), "probability"),
        (lambda: NORMAL.sample(-1), "whole number"),
        (lambda: WISHART.update([1, 2, 3]), "2 columns"),
        (lambda: WISHART.update([[1, 2], [3]]), "different lengths"),
        (lambda: WISHART.update(FRAME.assign(mass=[1, np.nan, 3])), "row 1, column 'mass' is nan"),
        (lambda: bz.NormalGamma(0, -1, 2, 2), "kappa is -1; expected a number above 0"),
        (lambda: bz.NormalWishart([0, 0], 1, 1, np.eye(2)), "df is 1; expected a number above 1"),
        (lambda: bz.NormalWishart([0, 0], 1, 3, [[1, 0.5], [0.2, 1]]), "symmetric"),
        (lambda: bz.NormalWishart([0, 0], 1, 3, [[1, 2], [2, 1]]), "positive-definite"),
        (lambda: bz.NormalWishart.reference(), "n_features"),
        (lambda: bz.LinearRegression([0], [[1]], 1, 1).update([1, 2], [1]), "X has 2 rows and y has 1"),
    ],
)
def test_bad_input_names_its_cause(mistake, message):
    with pytest.raises(bz.InputError, match=message):
        mistake()


def test_a_first_update_loads_nothing_heavy():
    script = (
        "import sys, bayeszoo as bz; bz.NormalGamma(0, 1, 2, 2).update([1.0, 2.0]);"
        "from bayeszoo.catalogue import ROWS; [e.prior.update(*e.data, **e.known) for e in ROWS];"
        "print({'pymc', 'arviz', 'matplotlib', 'numba', 'sklearn', 'pandas', 'scipy.stats'}"
        " & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


@pytest.mark.parametrize("dtype", ["str", "category", object])
def test_labelled_outcomes_read_alike_from_any_kind_of_column(dtype):
    die = bz.DirichletCategorical({"red": 1, "blue": 1})
    posterior = die.update(pd.Series(["blue", "red", "blue"], [7, 3, 5], dtype, name="colour"))
    assert (posterior.alpha, posterior.labels["column"]) == ({"red": 2, "blue": 3}, ("colour",))
    for bad in (None, "green"):
        with pytest.raises(bz.InputError, match="row 2 is"):
            die.update(pd.Series(["red", "red", bad], dtype=dtype))
    with pytest.raises(bz.InputError, match="lists"):
        die.update(pd.Series([["red"], "red"]))


@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("row", [0, 3615, 3616, 11_808, 19_999])
def test_a_bad_value_is_found_anywhere_in_a_long_column(row, bad):
    x = np.ones(20_000)
    x[row] = bad
    with pytest.raises(bz.InputError, match=f"row {row} is"):
        bz.NormalGamma(0, 1, 2, 2).update(x)
