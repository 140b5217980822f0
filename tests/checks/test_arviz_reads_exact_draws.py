"""`to_arviz` gives a tree on which ArviZ's summaries, leave-one-out and comparison work."""

import arviz as az
import numpy as np
import pandas as pd
import pytest

import bayeszoo as bz
from tests.laws.examples import over_rows, posterior, size

X = np.array([2.9, 1.4, 3.6, 2.2, 0.7, 2.5, 4.1, 1.8, 2.0, 3.1, 2.6, 1.1])


@over_rows()
def test_every_row_converts(entry):
    tree = bz.to_arviz(entry.prior, *entry.data, **entry.known, samples=100)
    observed = entry.prior.observed
    assert list(az.summary(tree, kind="stats").index) == list(posterior(entry).summary().index)
    assert tree["log_likelihood"][observed].shape == (4, 100, size(entry))
    for group in ("prior_predictive", "posterior_predictive"):
        assert tree[group][observed].dims == ("chain", "draw", *tree["observed_data"][observed].dims)


def test_loo_is_near_the_exact_one_and_compare_prefers_the_better_model():
    good, poor = bz.NormalGamma(2, 1, 3, 2), bz.NormalMean(0, 0.1, sigma=1)
    exact = sum(good.update(np.delete(X, i)).log_predictive([x])[0] for i, x in enumerate(X))
    assert az.loo(bz.to_arviz(good, X)).elpd == pytest.approx(exact, abs=0.1)
    assert az.compare({"poor": bz.to_arviz(poor, X), "good": bz.to_arviz(good, X)}).index[0] == "good"


def test_column_names_become_coordinates_and_an_improper_prior_has_no_draws():
    frame = pd.DataFrame({"height": X, "weight": np.sin(X)})
    prior = bz.NormalWishart.reference(n_features=2)
    tree = bz.to_arviz(prior, frame, samples=10)
    assert list(tree["posterior"]["feature_bis"]) == ["height", "weight"]
    assert bz.to_pymc(prior, frame).coords["feature"] == ("height", "weight")
    assert "prior" not in tree


def test_a_tree_too_large_for_memory_is_refused():
    with pytest.raises(bz.InputError, match="lower `samples`"):
        bz.to_arviz(bz.BetaBernoulli(1, 1), np.zeros(100_000))
