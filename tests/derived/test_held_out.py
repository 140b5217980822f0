"""Paths and cross-validation equal the refits that they stand for."""

import numpy as np
import pytest
from scipy import stats

import bayeszoo as bz
from bayeszoo.analytic.derived import batches
from tests.laws.examples import assert_same, call, over_rows, part, posterior, size
from tests.shared import shared_table


def with_prior(function, entry, **more):
    data, known = part(entry, range(size(entry)))
    return function(entry.prior, *data, **known, **more)


@over_rows()
@pytest.mark.parametrize("every", [1, 2])
def test_a_path_is_the_updates_of_each_prefix(entry, every):
    path = with_prior(bz.update_path, entry, every=every)
    assert path.rows.tolist() == [*range(0, size(entry), every), size(entry)]
    assert path[0] == entry.prior
    for rows, step in zip(path.rows, path, strict=True):
        assert_same(step, call(entry.prior.update, entry, range(rows)))
    want = [call(entry.prior.log_evidence, entry, range(rows)) for rows in path.rows]
    np.testing.assert_allclose(path.table()["log_evidence"], want, rtol=1e-9)


def test_a_path_from_an_improper_prior_has_summaries_once_it_is_proper():
    path = bz.update_path(bz.NormalGamma.reference(), iter([[1], [2, 6], [3]]))
    assert path.rows.tolist() == [0, 1, 3, 4]
    assert path.summary().xs("mu", level="unknown")["median"].fillna(-1).tolist() == [-1, -1, 3, 3]
    assert "log_evidence" not in path.table()
    assert list(bz.update_path(bz.BetaBernoulli(1, 1), [])) == [bz.BetaBernoulli(1, 1)]


def refit(entry, held_out):
    rest = np.setdiff1d(np.arange(size(entry)), held_out)
    return call(call(entry.prior.update, entry, rest).log_predictive, entry, held_out)


@over_rows()
def test_leave_one_out_is_one_refit_for_each_row(entry):
    want = np.concatenate([refit(entry, [row]) for row in range(size(entry))])
    np.testing.assert_allclose(with_prior(bz.loo, entry).pointwise, want, rtol=1e-9)


@over_rows()
@pytest.mark.parametrize("rows_to_repay", [1, 1000])
def test_k_fold_is_one_refit_for_each_fold(entry, rows_to_repay, monkeypatch):
    monkeypatch.setattr(batches, "_ROWS_TO_REPAY_A_CALL", rows_to_repay)
    folds = np.arange(size(entry)) % 2 * 2
    got = with_prior(bz.kfold, entry, folds=folds).pointwise
    for fold in (0, 2):
        np.testing.assert_allclose(got[folds == fold], refit(entry, np.flatnonzero(folds == fold)), rtol=1e-9)


def test_blocks_and_random_folds_leave_out_the_same_rows(monkeypatch):
    prior, x = bz.NormalGamma(0, 1, 2, 2), np.random.default_rng(0).normal(size=75)
    want = bz.loo(prior, x)
    monkeypatch.setattr(batches, "_BLOCK_CELLS", 1)
    np.testing.assert_allclose(bz.loo(prior, x).pointwise, want.pointwise, rtol=1e-12)
    assert (bz.kfold(prior, x, folds=75) - want).se < 1e-12


def test_leaving_out_an_outlier_keeps_the_others_scatter():
    x = [0, 2.5, 5, 7.5, 10, 1e9]
    prior = bz.NormalGamma.reference()
    assert bz.loo(prior, x).pointwise[-1] == pytest.approx(
        prior.update(x[:-1]).log_predictive([1e9])[0], rel=1e-13
    )
    with pytest.raises(bz.ImproperError, match="without row 2"):
        bz.loo(prior, [1, 1, 2])


def test_leave_one_out_agrees_with_arviz():
    import arviz as az

    prior, x = bz.NormalGamma(0, 1, 2, 2), np.random.default_rng(1).normal(1, 2, size=60)
    draws = {name: values.reshape(4, -1) for name, values in prior.update(x).sample(20_000, seed=0).items()}
    tree = az.from_dict({"posterior": draws, "log_likelihood": {"x": prior.log_likelihood(draws, x)}})
    theirs, ours = az.loo(tree, pointwise=True), bz.loo(prior, x)
    np.testing.assert_allclose(ours.pointwise, theirs.elpd_i, atol=0.02)
    assert ours.elpd == pytest.approx(theirs.elpd, abs=0.05)
    assert ours.se == pytest.approx(theirs.se, rel=0.005)


def test_the_evidence_of_polynomials_is_a_multivariate_normal_density():
    x, t = shared_table("sin_curve").to_numpy().T
    alpha, sigma = 5e-3, 11.1**-0.5
    designs = {degree: np.vander(x, degree + 1, increasing=True) for degree in range(10)}
    priors = {
        d: bz.KnownNoiseRegression(np.zeros(d + 1), np.eye(d + 1) / alpha, sigma=sigma) for d in designs
    }
    table = bz.compare({degree: (priors[degree], X, t) for degree, X in designs.items()})
    for degree, X in designs.items():
        want = stats.multivariate_normal(cov=X @ X.T / alpha + sigma**2 * np.eye(len(t))).logpdf(t)
        assert table.loc[degree, "log_evidence"] == pytest.approx(want, rel=1e-10)
    assert table["log_evidence"].is_monotonic_decreasing


def test_model_probabilities_follow_bayes_rule():
    models = {"flat": bz.BetaBernoulli(1, 1), "fair": 3 * np.log(0.5), "heads": bz.BetaBernoulli(2, 1)}
    table = bz.compare(models, [1, 1, 1], probabilities={"fair": 0.8, "heads": 0.1, "flat": 0.1})
    joint = np.array([0.8 / 8, 0.1 * 2 / 5, 0.1 / 4])
    assert list(table.index) == ["fair", "heads", "flat"]
    np.testing.assert_allclose(table["probability"], joint / joint.sum())
    np.testing.assert_allclose(table["bayes_factor"], [5 / 16, 1, 5 / 8])


def test_comparisons_that_mean_nothing_are_refused():
    coin = bz.BetaBernoulli(1, 1)
    with pytest.raises(bz.InputError, match="other observations"):
        bz.compare({"a": (coin, [1, 0]), "b": (coin, [1, 0, 0])})
    with pytest.raises(bz.InputError, match="only once"):
        bz.compare({"a": coin, "b": coin}, iter([[1, 0]]))
    with pytest.raises(bz.ImproperError, match="model 'a'"):
        bz.compare({"a": bz.NormalGamma.reference()}, [1, 2])


@over_rows()
def test_information_gained_is_expected_log_likelihood_less_evidence(entry):
    after = posterior(entry)
    draws = after.sample(4000, seed=0)
    gains = call(lambda *a, **k: entry.prior.log_likelihood(draws, *a, **k), entry).sum(axis=-1)
    want = gains.mean() - call(entry.prior.log_evidence, entry)
    assert bz.kl_divergence(after, entry.prior) == pytest.approx(want, abs=5 * gains.std() / 4000**0.5)
    assert bz.kl_divergence(after, after) < 1e-10
