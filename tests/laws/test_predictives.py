"""Each predictive is a distribution, agrees with its own draws, and is a ratio of evidences."""

import inspect
import itertools

import numpy as np
import pytest
from scipy import integrate

from bayeszoo.analytic.laws import Joint
from tests.laws.examples import (
    assert_draws_follow,
    assert_mean,
    call,
    is_discrete,
    over_rows,
    posterior,
    size,
    unwrapped,
)


def first_row(entry):
    """The posterior, its predictive for the example's first row, and that row as validated data."""
    model = posterior(entry)
    row = call(model._data, entry, [0])
    given = {
        name: row[name][0] for name in inspect.signature(model.predictive).parameters if name in row.arrays
    }
    if entry.name == "dirichlet-multinomial":
        given["trials"] = row["x"].sum()
    return model, model.predictive(**given), row


def log_density(law, x):
    return law.logpdf(x) if isinstance(law, Joint) or not is_discrete(law) else law.logpmf(x)


@over_rows()
def test_predictive_is_a_ratio_of_evidences(entry):
    last = size(entry) - 1
    ratio = call(entry.prior.log_evidence, entry) - call(entry.prior.log_evidence, entry, range(last))
    model = call(entry.prior.update, entry, range(last))
    assert call(model.log_predictive, entry, [last])[0] == pytest.approx(ratio, rel=1e-8)


@over_rows()
def test_the_predictive_law_has_the_density_of_log_predictive(entry):
    model, law, row = first_row(entry)
    want = call(model.log_predictive, entry, [0])[0]
    assert np.sum(log_density(law, row[model.observed][0])) == pytest.approx(want, rel=1e-9)


@over_rows()
def test_predictive_has_total_mass_one(entry):
    _, law, row = first_row(entry)
    if entry.name == "dirichlet-multinomial":
        mass = law.pmf(list(itertools.product(range(int(row["x"].sum()) + 1), repeat=3))).sum()
    elif isinstance(law, Joint):
        angles = (np.arange(300) + 0.5) / 300 * np.pi - np.pi / 2
        grid = np.stack(np.meshgrid(angles, angles), axis=-1)
        volume = np.prod(law.std() / np.cos(grid) ** 2 * np.pi / 300, axis=-1)
        mass = np.sum(law.pdf(law.mean() + law.std() * np.tan(grid)) * volume)
    elif is_discrete(law):
        mass = law.pmf(np.arange(20_000)[:, None]).sum(axis=0)
    else:
        edges = [law.support()[0], *law.ppf([0.1, 0.5, 0.9]), law.support()[1]]
        mass = sum(integrate.quad(law.pdf, low, high)[0] for low, high in itertools.pairwise(edges))
    assert mass == pytest.approx(1, abs=1e-6)


@over_rows()
def test_predictive_agrees_with_its_own_draws_and_with_simulation(entry):
    model, law, row = first_row(entry)
    rng, count = np.random.default_rng(0), 4000
    values = {name: draws[:, None] for name, draws in model.sample(count, rng).items()}
    simulated = model._simulate(row, values, rng)[model.observed][:, 0]
    own = law.rvs(count if isinstance(law, Joint) else simulated.shape, random_state=rng)
    for draws in (own, simulated):
        assert_draws_follow(law.elements if isinstance(law, Joint) else law, draws)
        if isinstance(law, Joint):
            deviations = draws - law.mean()
            assert_mean(deviations[:, :, None] * deviations[:, None, :], law.cov())
        elif np.all(np.isfinite(law.var())):
            assert_mean(unwrapped(law, draws), law.mean())
