import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import bayeszoo as bz
from tests.laws.examples import assert_mean
from tests.mixtures.examples import BITS, NORMAL, PLANE, POISSON

MIX = bz.Mixture(NORMAL, [1, 2])
X = np.array([-3, -2, -1, 4, 5, 7.0])
over_methods = pytest.mark.parametrize("method", ["exact", "variational", "gibbs"])


def fitted(mix, method, x):
    return getattr(mix, method)(x, **({"draws": 100, "tune": 10} if method == "gibbs" else {}))


def test_known_labels_update_each_component_with_its_own_rows():
    z = np.array([0, 0, 1, 1, 1, 1])
    posterior = MIX.update(X, labels=z)
    assert posterior.weights.tolist() == [3, 6]
    for k in (0, 1):
        assert posterior.components[k].hyperparameters == pytest.approx(
            NORMAL.update(X[z == k]).hyperparameters
        )
    assert posterior.marginal("mu", 1).mean() == pytest.approx(posterior.components[1].loc)
    assert list(posterior.summary().index) == [
        f"{name}[{k}]" for name in ("weights", "mu", "tau") for k in (0, 1)
    ]
    assert_mean(posterior.sample(4000, seed=0)["tau"], posterior.marginal("tau").mean())
    assert posterior == bz.Mixture(**posterior.hyperparameters) == pickle.loads(pickle.dumps(posterior))
    assert MIX.update([], labels=[]) == MIX != posterior


def test_labelled_and_unlabelled_rows_combine():
    posterior = MIX.update(X[:4], labels=[0, 0, 0, 1])
    joints = [MIX.log_evidence(X[:5], labels=[0, 0, 0, 1, z]) for z in (0, 1)]
    want = np.logaddexp(*joints) - MIX.log_evidence(X[:4], labels=[0, 0, 0, 1])
    assert posterior.log_evidence(X[4:5]) == pytest.approx(want)
    assert posterior.log_predictive(X[4:5]) == pytest.approx([want])
    assert posterior.responsibilities(X[4:5])[0] == pytest.approx(np.exp(joints - np.logaddexp(*joints)))
    assert posterior.variational(X).responsibilities[0, 0] > 0.9


def test_components_and_columns_keep_their_names():
    frame = pd.DataFrame({"a": X, "b": X**2})
    mix = bz.Mixture(PLANE, {"low": 1, "high": 1})
    assert "mu[high, b]" in mix.update(frame, labels=["low"] * 3 + ["high"] * 3).summary().index
    fit = mix.exact(frame)
    np.testing.assert_array_equal(fit.log_predictive(frame[["b", "a"]]), fit.log_predictive(frame))


def test_the_prior_density_and_likelihood_are_scipys():
    mix, values = bz.Mixture(POISSON, [1.5, 2]), {"weights": [0.3, 0.7], "lam": [1.0, 6.0]}
    prior = stats.beta(1.5, 2).logpdf(0.3) + stats.gamma(1.8, scale=2.5).logpdf([1, 6]).sum()
    assert mix.log_density(values) == pytest.approx(prior)
    assert mix.log_likelihood(values, [2]) == pytest.approx(
        np.log([stats.poisson([1, 6]).pmf(2) @ [0.3, 0.7]])
    )


@over_methods
@pytest.mark.parametrize("factor", [1e-5, 1e8])
def test_units_do_not_matter(method, factor):
    scaled = bz.NormalGamma(NORMAL.loc * factor, NORMAL.kappa, NORMAL.shape, NORMAL.rate * factor**2)
    fit, other = fitted(MIX, method, X), fitted(bz.Mixture(scaled, [1, 2]), method, X * factor)
    np.testing.assert_allclose(other.co_clustering, fit.co_clustering, atol=1e-6)
    np.testing.assert_allclose(
        other.log_predictive(X * factor) + np.log(factor), fit.log_predictive(X), rtol=1e-6
    )


@over_methods
@pytest.mark.parametrize(
    ("prior", "x"), [(NORMAL, X), (PLANE, X.reshape(3, 2)), (BITS, np.eye(3)), (POISSON, X**2)]
)
def test_no_data_give_the_prior_and_few_or_equal_rows_work(method, prior, x):
    mix = bz.Mixture(prior, [1, 2, 1])
    np.testing.assert_allclose(
        fitted(mix, method, x[:0]).log_predictive(x), prior.log_predictive(x), rtol=1e-10
    )
    for rows in (x[:1], x[[0] * 5]):
        fit = fitted(mix, method, rows)
        assert np.isfinite(fit.log_predictive(x)).all()
        assert fit.sample(2, seed=0)["weights"].shape == (2, 3)
        assert len(fit.log_predictive(x[:0])) == len(fit.sample(0)["weights"]) == 0


@over_methods
def test_changing_the_data_afterwards_changes_no_fit(method):
    x = X.copy()
    fit = fitted(MIX, method, x)
    x[:] = 0
    np.testing.assert_array_equal(fit.co_clustering, fitted(MIX, method, X).co_clustering)
    np.testing.assert_array_equal(fit.sample(3, seed=0)["mu"], fitted(MIX, method, X).sample(3, seed=0)["mu"])


@over_methods
@pytest.mark.parametrize(
    ("prior", "x", "message"),
    [
        (POISSON, [1.9, 2.9], "row 0 is 1.9"),
        (BITS, [[1, 2, 1]], "row 0, column 1 is 2"),
        (NORMAL, [0, np.nan], "row 1 is nan"),
        (PLANE, [1, 2, 3], "2 columns"),
        (NORMAL, [1e200, -1e200, 0], "too large"),
    ],
)
def test_bad_data_are_named(method, prior, x, message):
    with pytest.raises(bz.InputError, match=message):
        fitted(bz.Mixture(prior, [1, 1]), method, x)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bz.Mixture(NORMAL, 2), "one number for each component"),
        (lambda: bz.Mixture(NORMAL, [1, 0]), "weights: row 1 is 0"),
        (lambda: bz.Mixture(bz.NormalGamma, [1, 1]), "expected a prior"),
        (lambda: bz.Mixture(bz.NormalGamma.reference(), [1, 1]), "improper"),
        (lambda: bz.Mixture(bz.Hypergeometric(1, 1, 50), [1, 1]), "not independent"),
        (lambda: bz.Mixture([NORMAL, POISSON], [1, 1]), "one class"),
        (lambda: bz.Mixture([NORMAL], [1, 1]), "expected as many"),
        (lambda: MIX.update(X), "needs labels"),
        (lambda: MIX.update([1, 2], labels=[0, 2]), "labels: row 1 is 2"),
        (lambda: MIX.update([1, 2], labels=[0.5, 1]), "labels: row 0 is 0.5"),
        (lambda: MIX.update([1, 2], labels=[0]), "expected 2"),
        (lambda: MIX.exact(X, weights=X**2), "takes no weights"),
        (lambda: MIX.gibbs(X, draws=0), "draws"),
        (lambda: MIX.gibbs(X, draws=10**9), "over the limit"),
        (lambda: MIX.variational(X, tol=-1), "tol"),
        (lambda: MIX.variational(X, n_iter=5), "n_iter"),
        (lambda: bz.Mixture(NORMAL, [1]).exact(np.arange(20_000)).co_clustering, "GB"),
        (lambda: bz.relabel({"mu": X}), "weights"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(bz.InputError, match=message):
        call()
