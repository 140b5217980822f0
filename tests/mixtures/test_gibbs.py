import numpy as np
import pytest

import bayeszoo as bz
from bayeszoo.analytic.latent.mixture.gibbs import general_sweep, swap_names, sweep_for
from bayeszoo.analytic.latent.mixture.jumps import Jumps
from tests.laws.examples import assert_mean, over_rows, part, size
from tests.mixtures.examples import (
    BITS,
    NORMAL,
    PLANE,
    POISSON,
    assert_chain_mean,
    mixture_of,
    over_cases,
    together_in,
)
from tests.shared import shared_table


@over_cases
def test_gibbs_matches_the_exact_co_clustering_and_predictive(case):
    fit = mixture_of(case).gibbs(case["data"], draws=2500)
    together = together_in(fit.labels.reshape(10_000, -1))
    assert_chain_mean(together, np.array(case["co_clustering"]))
    np.testing.assert_allclose(fit.co_clustering, together.mean(axis=0), atol=1e-12)
    at, exact = case["predictive"]["at"], np.exp(case["predictive"]["log_density"])
    np.testing.assert_allclose(np.exp(fit.log_predictive(at)), exact, atol=0.005)


@over_rows(lambda prior: prior.independent_rows)
def test_each_sweep_draws_from_the_exact_conditional(entry):
    """With two rows, the first is redrawn given the second, and the evidences give its chances."""
    data, known = part(entry, [0, 1])
    mix, grid = bz.Mixture(entry.prior, [0.7, 2]), (np.arange(200) + 0.5) / 200
    logs = [mix.log_evidence(*data, labels=[z, 1], **known) for z in (0, 1)]
    labels = np.ones((200, 2), np.int64)
    sweep_for(mix, mix._row._data(*data, **known))(labels, np.column_stack([grid, grid]))
    np.testing.assert_array_equal(labels[:, 0], grid >= 1 / (1 + np.exp(logs[1] - logs[0])))


@over_rows(lambda prior: prior.independent_rows)
def test_compiled_and_general_sweeps_take_the_same_steps(entry):
    data, known = part(entry, range(size(entry)))
    mix, rng = bz.Mixture(entry.prior, [0.7, 2, 1]), np.random.default_rng(0)
    rows = mix._row._data(*data, **known)
    if (sweep := sweep_for(mix, rows)).func is general_sweep:
        assert mix.gibbs(*data, draws=2, tune=1, chains=2, **known).draws["weights"].shape == (2, 2, 3)
        return
    labels, uniforms = rng.integers(3, size=(100, len(rows))), rng.random((100, len(rows)))
    general = labels.copy()
    sweep(labels, uniforms), general_sweep(mix, rows, general, uniforms)
    np.testing.assert_array_equal(labels, general)


def test_taking_out_a_far_row_loses_no_digits():
    mix, rng = bz.Mixture(PLANE, [1, 1]), np.random.default_rng(0)
    rows = PLANE._data(np.insert(rng.normal(size=(6, 2)), [2, 4], [[1e9, -3e8], [2, 1e7]], axis=0))
    labels, uniforms = rng.integers(2, size=(200, 8)), rng.random((200, 8))
    general = labels.copy()
    sweep_for(mix, rows)(labels, uniforms), general_sweep(mix, rows, general, uniforms)
    np.testing.assert_array_equal(labels, general)


@pytest.mark.parametrize(
    ("component", "shape"),
    [(NORMAL, ()), (PLANE, (2,)), (BITS, (3,)), (POISSON, ()), ([POISSON, bz.GammaPoisson(6, 2)], ())],
    ids=["normal", "plane", "bits", "poisson", "unlike"],
)
def test_sweeps_leave_the_joint_distribution_alone(component, shape):
    """Geweke's test: data drawn given the labels, then labels given the data, must keep their prior."""
    mix, rng, count = bz.Mixture(component, [0.6, 2]), np.random.default_rng(0), 4
    template, draws = mix._row._data(np.zeros((count, *shape))), 600

    def features(z, x):
        first, second = x.reshape(count, -1)[:2, 0]
        near = 1 / (1 + (first - second) ** 2)
        return [z.mean(), z[0] == z[1], (z[0] == z[1]) * near, z[0] / (1 + first**2)]

    values, changes, moved = mix.sample(draws, rng), [], 0
    for i in range(draws):
        z = rng.choice(2, size=(1, count), p=values["weights"][i])
        x = mix._row._simulate(template, {name: values[name][i, z[0]] for name in mix._row.unknowns}, rng)[
            "x"
        ]
        rows, start = mix._row._data(x), z[0].copy()
        swap_names(mix, rows, z, rng)
        sweep_for(mix, rows)(z, rng.random(z.shape))
        changes.append(np.subtract(features(z[0], x), features(start, x)))
        moved += (z[0] != start).any()
    assert moved > draws / 4
    assert_mean(np.array(changes), np.zeros(4), sigmas=4)


@pytest.mark.parametrize(
    "component", [POISSON, [POISSON, bz.GammaPoisson(1.5, 0.38)]], ids=["alike", "unlike"]
)
def test_far_groups_still_exchange_their_names(component):
    mix, x = bz.Mixture(component, [1, 2]), [0, 1, 0, 1, 0, 0, 40, 45]
    exact = mix.exact(x).sample_labels(200_000, seed=0)[:, -1].mean()
    assert 0.05 < exact < 0.95
    assert_chain_mean(mix.gibbs(x, draws=400, tune=10).labels[..., -1].ravel(), exact)


def test_a_seed_fixes_the_draws():
    first, again, other = (bz.Mixture(NORMAL, [1, 1]).gibbs([0, 1, 5], draws=50, seed=s) for s in (3, 3, 4))
    np.testing.assert_array_equal(first.draws["mu"], again.draws["mu"])
    assert not np.array_equal(first.labels, other.labels)


def test_old_faithful_has_short_and_long_eruptions():
    prior = bz.NormalWishart(loc=[3.5, 70], kappa=0.01, df=4, scale=[[1, 0], [0, 0.01]])
    fit = bz.Mixture(prior, [1, 1]).gibbs(shared_table("old_faithful"), draws=200, tune=50)
    means = bz.relabel(fit.draws)["mu"].mean(axis=(0, 1))
    np.testing.assert_allclose(means, [[2.04, 54.5], [4.29, 80.0]], rtol=0.01)


def assert_jumps_keep_the_posterior(component, *data, **known):
    mix, rng = bz.Mixture(component, [0.6, 2, 1]), np.random.default_rng(0)
    before = mix.exact(*data, **known).sample_labels(4000, rng).astype(np.int64)
    jump, after = Jumps(mix, mix._row._data(*data, **known), np.array([[0, 0, 1], [1, 1, 1]])), before.copy()
    for _ in range(3):
        jump(after, rng)
    assert (after != before).any(axis=1).mean() > 0.1
    features = [np.column_stack([z == 0, z == 1, z[:, 1:] == z[:, :-1]]) * 1.0 for z in (before, after)]
    assert_mean(features[1] - features[0], np.zeros(8))


# Each evidence of `BetaShapes` is a double integral, too slow for thousands of chains.
@over_rows(lambda prior: prior.independent_rows and not isinstance(prior, bz.BetaShapes))
def test_jumps_leave_the_exact_posterior_alone(entry):
    data, known = part(entry, range(3))
    assert_jumps_keep_the_posterior(entry.prior, *data, **known)


def test_jumps_allow_for_unlike_priors():
    assert_jumps_keep_the_posterior([POISSON, bz.GammaPoisson(6, 2), POISSON], [0, 3, 9])


@pytest.mark.parametrize("seed", range(3))
def test_chains_share_their_time_between_the_modes_of_the_galaxies(seed):
    """Importance sampling of the unknowns gives 0.737 to the mode with the slow galaxies on their own."""
    mix = bz.Mixture(bz.NormalGamma(20_000, 0.01, 2, 2e6), [1, 1])
    apart = mix.gibbs(shared_table("galaxies"), draws=4000, seed=seed).draws["mu"].min(axis=-1) < 12_000
    assert_chain_mean(apart.ravel(), 0.737)
    assert np.ptp(apart.mean(axis=1)) < 0.3
