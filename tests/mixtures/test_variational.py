import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy import integrate, stats
from sklearn.exceptions import ConvergenceWarning

import bayeszoo as bz
from tests.laws.examples import assert_same, over_rows, part, size
from tests.mixtures.examples import NORMAL, PLANE, POISSON, mixture_of, over_cases


def has_expectations(prior):
    overrides = type(prior)._expected_log_likelihood is not bz.Conjugate._expected_log_likelihood
    return prior.independent_rows and prior.weighted_rows and overrides


class PlainPlane(bz.NormalWishart):
    """A subclass, which takes the general steps."""


@over_rows(has_expectations)
def test_the_bound_is_the_evidence_for_one_component_and_below_it_for_two(entry):
    data, known = part(entry, range(min(size(entry), 6)))
    alone = bz.Mixture(entry.prior, [2.5]).variational(*data, **known)
    assert alone.elbo == pytest.approx(entry.prior.log_evidence(*data, **known), rel=1e-9)
    assert_same(alone.posterior.component, entry.prior.update(*data, **known), rtol=1e-9)
    mix = bz.Mixture(entry.prior, [1, 2])
    fit = mix.variational(*data, n_init=1, tol=1e-6, **known)
    assert fit.elbo < mix.log_evidence(*data, **known)
    assert np.diff(fit.history).min() > -1e-9


@over_cases
def test_the_bound_never_exceeds_the_reference_evidence(case):
    fit = mixture_of(case).variational(case["data"])
    assert fit.converged
    assert case["log_evidence"] - 4 < fit.elbo < case["log_evidence"]


@given(
    st.lists(st.floats(-100, 100), min_size=1, max_size=7),
    st.lists(st.floats(0.01, 9), min_size=1, max_size=3),
)
def test_the_bound_holds_for_any_data(x, weights):
    mix = bz.Mixture(NORMAL, weights)
    assert mix.variational(x).elbo <= mix.log_evidence(x) + 1e-9


def test_for_far_groups_the_bound_is_one_labelling_of_two():
    mix, x = bz.Mixture(bz.NormalGamma(0, 1e-8, 50, 50), [1, 1]), [-1e3, -1001, -999, 1e3, 1001]
    assert mix.variational(x).elbo == pytest.approx(mix.log_evidence(x) - np.log(2), abs=1e-6)


def test_the_predictive_integrates_to_one():
    fit = bz.Mixture(NORMAL, [1, 1]).variational([-3, -2, -1, 4, 5, 7])
    mass = integrate.quad(lambda x: np.exp(fit.log_predictive([x])[0]), -np.inf, np.inf)[0]
    assert mass == pytest.approx(1, abs=1e-8)


def test_compiled_and_general_steps_agree():
    rng = np.random.default_rng(0)
    x, start = rng.normal(size=(40, 2)) + rng.choice([-2, 2], (40, 1)), rng.integers(3, size=40)
    fast, general = (
        bz.Mixture(prior, [1, 0.5, 2]).variational(x, start=start, tol=0, max_iter=12)
        for prior in (PLANE, PlainPlane(**PLANE.hyperparameters))
    )
    np.testing.assert_allclose(fast.history, general.history, rtol=1e-11)
    np.testing.assert_allclose(fast.responsibilities, general.responsibilities, atol=1e-10)


def test_the_fit_is_a_fixed_point_of_the_textbook_updates():
    x = np.random.default_rng(0).poisson([1, 7] * 30)
    fit = bz.Mixture(POISSON, [1, 2]).variational(x, tol=1e-14)
    for k, shares in enumerate(fit.responsibilities.T):
        assert_same(fit.posterior.components[k], POISSON.update(x, weights=shares), rtol=1e-6)
    np.testing.assert_allclose(
        fit.posterior.weights, fit.responsibilities.sum(axis=0) + np.array([1, 2]), rtol=1e-6
    )


@pytest.mark.parametrize(
    ("prior", "x"),
    [
        (bz.NormalGamma(1e9, 1, 2, 2), 1e9 + np.array([0.5, 1.25, -2])),
        (bz.NormalGamma(0, 1e12, 1e12, 1e12), [0.5, 1.25, -2]),
        (bz.NormalWishart([0, 0], 1, 3, 1e14 * np.eye(2)), [[1, 2], [2, 4], [4, 8]]),
    ],
    ids=["offset", "huge-prior", "collinear"],
)
def test_hard_cases_keep_their_digits(prior, x):
    assert bz.Mixture(prior, [1]).variational(x).elbo == pytest.approx(prior.log_evidence(x), rel=1e-7)


def test_defaults_cross_a_plateau_and_a_short_run_warns():
    x = np.concatenate([stats.norm(at).ppf((np.arange(n) + 0.5) / n) for at, n in [(0, 800), (2, 200)]])
    mix = bz.Mixture(bz.NormalGamma(0, 0.01, 1, 1), [1, 1])
    fit, patient = mix.variational(x), mix.variational(x, start=x > 0.5, tol=0, max_iter=6000)
    assert fit.converged
    assert fit.elbo == pytest.approx(patient.elbo, abs=1e-5)
    with pytest.warns(ConvergenceWarning):
        assert not mix.variational(x, max_iter=3).converged


def test_spare_components_empty_themselves_on_many_rows():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(12_000, 2)) + rng.choice([-4, 4], (12_000, 1))
    weights = bz.Mixture(PLANE, [0.01] * 4).variational(x, n_init=2).posterior.weights
    assert (weights > 10).sum() == 2


@pytest.mark.parametrize("prior", [NORMAL, POISSON])
def test_a_weighted_row_counts_as_copies(prior):
    mix = bz.Mixture(prior, [1, 1])
    weighted, copied = (
        mix.variational([0, 1, 9, 4], weights=[2, 1, 3, 0]),
        mix.variational([0, 0, 1, 9, 9, 9]),
    )
    assert weighted.elbo == pytest.approx(copied.elbo, rel=1e-10)
    assert weighted.responsibilities.shape == (4, 2)
