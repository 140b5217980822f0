"""Flat and reference priors, and NIST's certified results under them."""

import inspect

import numpy as np
import pytest

import bayeszoo as bz
from bayeszoo.analytic.conjugate.shapes import PseudoObserved
from tests.laws.examples import assert_same, call, over_rows, size
from tests.shared import published, shared_table


def noninformative(prior, kind):
    """The flat or reference prior with the constants and sizes of this one."""
    sizes = {"n_features": "feature", "n_outputs": "output", "n_categories": "category"}
    arguments = {name: len(prior.coords[dim]) for name, dim in sizes.items() if dim in prior.coords}
    for name in inspect.signature(prior._noninformative).parameters:
        if hasattr(prior, name) and name != "flat":
            arguments[name] = getattr(prior, name)
    return getattr(type(prior), kind)(**arguments)


def has_noninformative(prior):
    return type(prior)._noninformative.__func__ is not bz.Conjugate._noninformative.__func__


def vaguest(prior):
    """The reference prior, or the flat one for the rows that need quadrature, which have no other."""
    return noninformative(prior, "flat" if isinstance(prior, PseudoObserved) else "reference")


def implied_log_prior(entry, kind):
    """Draws from the posterior, and its density over the likelihood at each."""
    after = call(noninformative(entry.prior, kind).update, entry)
    values = after.sample(20, seed=0)
    likelihood = after.log_likelihood(values, *entry.data, **entry.known).sum(axis=-1)
    return values, after.log_density(values) - likelihood


@over_rows(lambda prior: has_noninformative(prior) and prior.independent_rows)
def test_the_flat_prior_is_flat(entry):
    assert np.ptp(implied_log_prior(entry, "flat")[1]) < 1e-8


@over_rows(lambda prior: bool({"tau", "variance", "precision", "covariance"} & prior.unknowns.keys()))
def test_the_reference_prior_of_a_spread_is_its_inverse_determinant(entry):
    values, log_prior = implied_log_prior(entry, "reference")
    spread = values[list(values)[-1]]
    spread = spread if spread.ndim == 3 else spread[:, None, None]
    assert np.ptp(log_prior + (spread.shape[-1] + 1) / 2 * np.linalg.slogdet(spread)[1]) < 1e-8


@over_rows(has_noninformative)
def test_one_row_at_a_time_passes_through_improper_states(entry):
    model = prior = vaguest(entry.prior)
    for row in range(size(entry)):
        assert repr(model)
        model = call(model.update, entry, [row])
    assert model.is_proper
    assert_same(model, call(prior.update, entry), rtol=1e-10)


@over_rows(lambda prior: has_noninformative(prior) and not vaguest(prior).is_proper)
def test_an_improper_distribution_says_what_it_lacks(entry):
    prior = vaguest(entry.prior)
    asks = [prior.sample, prior.summary, prior.mode, prior.entropy, prior.predictive]
    asks += [lambda: call(prior.log_evidence, entry), lambda: call(prior.log_predictive, entry)]
    for ask in asks:
        with pytest.raises(bz.ImproperError, match=r"improper.*: \w+"):
            ask()


@over_rows(lambda prior: has_noninformative(prior) and not vaguest(prior).is_proper)
def test_constructors_refuse_improper_values(entry):
    prior = vaguest(entry.prior)
    values = {name: prior.hyperparameters.get(name, np.inf) for name in prior.hyperparameter_names}
    with pytest.raises(bz.InputError):
        type(prior)(**values, **prior.constants)


def test_data_that_do_not_vary_leave_the_posterior_improper():
    assert not bz.NormalGamma.reference().update([0.1] * 7).update([0.1] * 3).is_proper
    assert not bz.NormalWishart.reference(n_features=2).update([[0.1, k] for k in range(7)]).is_proper
    x = np.linspace(0.1, 0.7, 30)
    collinear = bz.LinearRegression.reference(n_features=3).update(np.c_[x**0, x, 0.3 * x + 7], np.sin(9 * x))
    with pytest.raises(bz.ImproperError, match="redundant column"):
        collinear.marginal("w")
    with pytest.raises(bz.ImproperError, match="precision holds the inverse"):
        _ = collinear.cov


@pytest.mark.parametrize(("name", "degree"), [("longley", None), ("norris", 1), ("wampler1", 5)])
def test_nist_regressions(name, degree):
    data, certified = shared_table(name), published(name)
    y = data.pop("y")
    X = np.c_[np.ones(len(y)), data] if degree is None else np.vander(data["x"], degree + 1, increasing=True)
    fit = bz.LinearRegression.reference(n_features=X.shape[1]).update(X, y)
    np.testing.assert_allclose(fit.loc, certified["coefficients"], rtol=1e-8)
    if any(certified["coefficient_sds"]):
        errors = np.sqrt(np.diag(fit.cov) * fit.scale / fit.shape)
        np.testing.assert_allclose(errors, certified["coefficient_sds"], rtol=1e-8)


def test_nist_univariate():
    y, certified = shared_table("numacc3")["y"], published("numacc3")
    normal = bz.NormalGamma.reference().update(y)
    regression = bz.LinearRegression.reference(n_features=1).update(np.ones(len(y)), y)
    for mean, variance in (
        (normal.loc, normal.rate / normal.shape),
        (regression.loc[0], regression.scale / regression.shape),
    ):
        assert mean == pytest.approx(certified["mean"], rel=1e-12)
        assert np.sqrt(variance) == pytest.approx(certified["sd"], rel=1e-8)


@pytest.mark.parametrize(("low", "high"), [(0, 1), (0, 1000), (-8.8, -3.1)])
def test_a_raw_polynomial_of_degree_ten_fits(low, high):
    x = np.linspace(low, high, 82)
    y = np.sin(np.linspace(0, 6, 82)) + np.random.default_rng(0).normal(0, 0.01, 82)
    X = np.vander(x, 11, increasing=True)
    fit = bz.LinearRegression.reference(n_features=11).update(X[::2], y[::2]).update(X[1::2], y[1::2])
    np.testing.assert_allclose(fit.predictive(X).mean(), np.polynomial.Polynomial.fit(x, y, 10)(x), atol=1e-6)
