"""Whatever has names is matched by them, so the order of a frame or series never changes a result."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import bayeszoo as bz

FRAME = pd.DataFrame({"u": [1.6, 1.8, 1.7, 2.4], "v": [61, 80, 77, 52], "w": [3, -1, 4, 0]})
LOC, COV, Y = FRAME.mean() + 1, FRAME.cov(), [1, 3, 2, 7]
OTHER = ["w", "u", "v"]
BUILDERS = {
    "mvnormal-mean": lambda loc, cov: bz.MvNormalMean(loc, cov, noise_cov=2 * COV),
    "mvnormal-precision": lambda loc, cov: bz.MvNormalPrecision(4, cov, mu=loc),
    "mvnormal-covariance": lambda loc, cov: bz.MvNormalCovariance(4, cov, mu=loc),
    "normal-wishart": lambda loc, cov: bz.NormalWishart(loc, 1, 4, cov),
    "normal-inverse-wishart": lambda loc, cov: bz.NormalInverseWishart(loc, 1, 4, cov),
    "known-noise": lambda loc, cov: bz.KnownNoiseRegression(loc, cov, sigma=2),
    "linear-regression": lambda loc, cov: bz.LinearRegression(loc, cov, 2, 3),
    "multivariate-regression": lambda loc, cov: bz.MultivariateRegression(
        loc.to_frame("y") if hasattr(loc, "iloc") else loc[:, None], cov, 2, [[1]]
    ),
}


@pytest.mark.parametrize("build", BUILDERS.values(), ids=BUILDERS)
def test_named_hyperparameters_meet_each_other_and_the_data_by_name(build):
    plain = build(LOC.to_numpy(), COV.to_numpy())
    targets = [Y] if plain.observed == "y" else []
    want = plain.log_evidence(FRAME.to_numpy(), *targets)
    turned = COV.loc[OTHER, OTHER]
    for loc, cov in [
        (LOC, turned),
        (LOC, COV.loc[OTHER]),
        (LOC, pl.DataFrame(turned.to_dict("list"))),
        (LOC[OTHER], COV),
        (LOC[OTHER].to_numpy(), turned),
    ]:
        assert build(loc, cov).log_evidence(FRAME, *targets) == pytest.approx(want, rel=1e-9)
    with pytest.raises(bz.InputError, match="the model has"):
        build(LOC, COV.rename(columns={"u": "t"}))


@pytest.mark.parametrize("build", BUILDERS.values(), ids=BUILDERS)
def test_a_lone_row_is_scored_as_a_list_or_by_name(build):
    model = build(LOC, COV)
    many, one = ([Y], [Y[0]]) if model.observed == "y" else ([], [])
    want = model.log_predictive(FRAME, *many)[:1]
    for row in (FRAME.iloc[0].tolist(), FRAME.iloc[0].to_numpy(), FRAME.iloc[0][OTHER]):
        assert model.log_predictive(row, *one) == pytest.approx(want)
    by_keyword = {"X": row, "y": Y[0]} if many else {"x": row}
    assert model.log_predictive(**by_keyword) == pytest.approx(want)
    if many:
        assert model.predictive(FRAME.iloc[0][OTHER]).mean() == pytest.approx(
            model.predictive(FRAME).mean()[0]
        )


def test_summaries_and_values_are_matched_by_name():
    prior = bz.NormalInverseWishart.reference(n_features=3)
    fit = prior.update(n=4, mean=FRAME.mean(), cov=COV.loc[OTHER, OTHER])
    assert fit.labels == {"feature": ("u", "v", "w")}
    np.testing.assert_allclose(fit.scale, 3 * COV)
    np.testing.assert_allclose(fit.update(n=4, mean=FRAME.mean()[OTHER], cov=COV).loc, FRAME.mean())
    want = fit.log_density(mu=LOC.to_numpy(), covariance=COV.to_numpy())
    assert fit.log_density(mu=LOC[OTHER], covariance=COV.loc[OTHER, OTHER]) == want
    assert fit.log_density(mu=LOC[OTHER].to_dict(), covariance=COV[OTHER]) == want


def test_counts_are_matched_by_name_or_code():
    named, coded = pd.Series(list("bbba")).value_counts(), pd.Series([1, 1, 1, 0]).value_counts()
    assert bz.DirichletMultinomial({"a": 1, "b": 1}).update(named).alpha.tolist() == [2, 4]
    assert bz.DirichletMultinomial([1, 1]).update(coded) == bz.DirichletMultinomial([2, 4])
    bits = bz.BetaBernoulli({"a": 1, "b": 2}, {"b": 4, "a": 3}).update(successes=named, trials=3)
    assert (bits.a.tolist(), bits.b.tolist()) == ([2, 5], [5, 4])
