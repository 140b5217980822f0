"""Helpers for stating a law once, over every row of the catalogue."""

import numpy as np
import pytest

import bayeszoo as bz
from bayeszoo.analytic.core.angles import wrap
from bayeszoo.catalogue import ROWS, Entry

BITS = Entry(
    "beta-bernoulli-rows",
    "binary:beta_bernoulli",
    "",
    "",
    bz.BetaBernoulli([2, 3.5], [4, 1.5]),
    ([[1, 0], [1, 1], [0, 0], [1, 0], [1, 0]],),
)


def over_rows(condition=lambda prior: True):
    """Parametrise a test over the rows whose prior meets a condition."""
    entries = [entry for entry in (*ROWS, BITS) if condition(entry.prior)]
    return pytest.mark.parametrize("entry", entries, ids=lambda entry: entry.name)


def size(entry):
    return len(entry.data[0])


def part(entry, rows):
    """The positional and keyword arguments for some rows of the example."""
    rows = np.asarray(rows, dtype=int)
    known = {
        name: np.asarray(value)[rows] if np.ndim(value) else value for name, value in entry.known.items()
    }
    return [np.asarray(array)[rows] for array in entry.data], known


def call(method, entry, rows=None, **more):
    data, known = part(entry, range(size(entry)) if rows is None else rows)
    return method(*data, **known, **more)


def posterior(entry):
    return call(entry.prior.update, entry)


def assert_same(got, want, rtol=1e-11):
    assert type(got) is type(want)
    for name, value in want.hyperparameters.items():
        gap = np.max(np.abs(np.subtract(got.hyperparameters[name], value)))
        assert gap <= rtol * np.max(np.abs(value)), name


def assert_mean(draws, want, sigmas=5):
    """The mean of independent draws lies within a few standard errors of its exact value."""
    error = np.std(draws, axis=0) / np.sqrt(len(draws))
    assert np.all(np.abs(np.mean(draws, axis=0) - want) <= sigmas * error + 1e-12 * np.abs(want))


def is_discrete(law):
    return hasattr(law.dist, "pmf")


def unwrapped(law, draws):
    """Angles on the turn about their law's centre, where its quantiles lie; other draws as they are."""
    if not getattr(law.dist, "circular", False):
        return draws
    assert np.all((draws > -np.pi) & (draws <= np.pi))
    return law.mean() + wrap(draws - law.mean())


def assert_draws_follow(law, draws):
    """At three quantiles of each element, as many draws lie below as the law says."""
    draws = unwrapped(law, draws)
    for q in (0.1, 0.5, 0.9):
        point = law.ppf(q)
        assert_mean(draws <= point, np.clip(law.cdf(point), 0, 1))
