"""The natural parameters, statistic, base measure and normaliser of a row describe its own likelihood."""

import numpy as np
import pytest

import bayeszoo as bz
from tests.laws.examples import assert_mean, assert_same, call, over_rows, posterior
from tests.laws.test_noninformative import noninformative

over_families = over_rows(lambda prior: not isinstance(prior, bz.Hypergeometric | bz.ParetoUniform))


@over_families
def test_natural_parameters_go_there_and_back(entry):
    view, values = bz.exponential_family(entry.prior), posterior(entry).sample(7, seed=0)
    eta = view.natural(values)
    assert eta.shape == (7, len(view.terms))
    assert len(set(view.terms)) == len(view.terms)
    back, one = view.usual(eta), view.usual(view.natural({name: x[0] for name, x in values.items()}))
    assert list(back) == list(entry.prior.unknowns)
    for name, want in values.items():
        np.testing.assert_allclose(back[name], want, rtol=1e-11)
        np.testing.assert_allclose(one[name], want[0], rtol=1e-11)


@over_families
def test_the_pieces_make_the_likelihood(entry):
    view, values = bz.exponential_family(entry.prior), posterior(entry).sample(7, seed=0)
    np.testing.assert_allclose(
        view.log_likelihood(view.natural(values), *entry.data, **entry.known),
        entry.prior.log_likelihood(values, *entry.data, **entry.known),
        rtol=1e-10,
    )
    assert call(view.statistic, entry, []).shape == (0, len(view.terms))


@over_families
def test_the_gradient_of_the_log_normaliser_is_the_mean_statistic(entry):
    view, values, count = bz.exponential_family(entry.prior), posterior(entry).mode(), 5000
    data = call(entry.prior._data, entry, [0] * count)
    simulated = {**data.arrays, **entry.prior._simulate(data, values, np.random.default_rng(0))}
    steps, row = 1e-6 * np.eye(len(view.terms)), data.take(slice(1)).arrays
    above, below = (view.log_normaliser(view.natural(values) + step, **row)[:, 0] for step in (steps, -steps))
    statistic, gradient = view.statistic(**simulated), (above - below) / 2e-6
    assert_mean(statistic, gradient)


@over_families
def test_the_prior_is_the_likelihood_of_its_pseudo_observations(entry):
    view, values = bz.exponential_family(entry.prior), posterior(entry).sample(20, seed=0)
    (count, total), eta = view.pseudo_observations(), view.natural(values)
    kernel = eta @ total - view._form.parts(eta) @ np.atleast_1d(count)
    assert np.ptp(entry.prior.log_density(values) - kernel) < 1e-9
    assert_same(view.from_pseudo_observations(count, total), entry.prior)


@over_families
def test_an_update_adds_sizes_and_statistics(entry):
    view = bz.exponential_family(entry.prior)
    count, total = view.pseudo_observations()
    summed = count + call(view.size, entry).sum(axis=0), total + call(view.statistic, entry).sum(axis=0)
    assert_same(view.from_pseudo_observations(*summed), posterior(entry), rtol=1e-10)


@over_families
def test_the_flat_prior_is_no_observations(entry):
    count, total = bz.exponential_family(noninformative(entry.prior, "flat")).pseudo_observations()
    assert not np.any(count)
    assert not np.any(total)


def test_textbook_values():
    coin, normal = (
        bz.exponential_family(bz.BetaBernoulli(3, 5)),
        bz.exponential_family(bz.NormalGamma(0, 1, 2, 2)),
    )
    assert coin.natural(p=0.75) == pytest.approx(np.log(3))
    assert coin.log_normaliser(0) == pytest.approx(np.log(2))
    assert normal.statistic([3]).tolist() == [[3, 9]]
    assert normal.log_normaliser([4, -2]) == pytest.approx(2 - np.log(2))
    assert normal.log_normaliser([[4, 2], [4, 0]]).tolist() == [np.inf, np.inf]
    assert_same(normal.from_pseudo_observations(3, [6, 14]), bz.NormalGamma.flat().update([1, 2, 3]))


def test_labels_name_the_terms_and_survive_the_round_trip():
    view = bz.exponential_family(prior := bz.DirichletCategorical({"a": 2, "b": 3, "c": 4}))
    assert view.terms == ("count[a]", "count[b]")
    assert view.statistic(["b", "c"]).tolist() == [[0, 1], [0, 0]]
    assert view.from_pseudo_observations(*view.pseudo_observations()) == prior


VARIANCE = bz.NormalInverseGamma(0, 1, 2, 2)


@pytest.mark.parametrize(
    ("model", "mistake", "message"),
    [
        (bz.ParetoUniform(1, 1), repr, "not an exponential family"),
        (bz.Hypergeometric(1, 1, 5), repr, "not an exponential family"),
        (bz.NormalGamma, repr, "expected a conjugate model"),
        (bz.BetaBernoulli(1, 1), lambda view: view.natural(p=1), "edge of its range"),
        (VARIANCE, lambda view: view.natural(mu=0, variance=0), "edge of its range"),
        (VARIANCE, lambda view: view.usual([1, 1]), "outside the natural parameter space"),
        (VARIANCE, lambda view: view.usual([1, 1, 1]), "last axis"),
        (VARIANCE, lambda view: view.statistic([1], weights=2), "no weights"),
        (VARIANCE, lambda view: view.from_pseudo_observations(0, [0, 0]), "no proper prior"),
        (VARIANCE, lambda view: view.from_pseudo_observations(5, [1]), "total has 1 values"),
        (bz.BetaShapes(2, -3, -2), lambda view: view.usual([-0.5, 2]), "outside"),
        (bz.LinearRegression([0], [[1]], 1, 1), lambda view: view.log_normaliser([0, -1]), "depends on X"),
    ],
)
def test_bad_input_names_its_cause(model, mistake, message):
    with pytest.raises(bz.InputError, match=message):
        mistake(bz.exponential_family(model))
