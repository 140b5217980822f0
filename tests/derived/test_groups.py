"""A group's posterior is the one that its rows give alone, however the rows and labels arrive."""

import datetime
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, strategies as st

import bayeszoo as bz
from bayeszoo.analytic.core import pools
from tests.laws.examples import assert_same, call, over_rows, part, posterior, size

COIN = bz.BetaBernoulli(1, 1)
NORMAL = bz.NormalGamma(0, 1, 2, 2)


def labels_for(entry):
    return np.array(["b", "a", "b", "c"] * size(entry))[: size(entry)]


def grouped(entry, **more):
    data, known = part(entry, range(size(entry)))
    return bz.update_groups(entry.prior, *data, **known, by=labels_for(entry), **more)


@over_rows()
def test_each_group_is_its_own_update(entry):
    groups, by = grouped(entry), labels_for(entry)
    assert list(groups) == sorted(set(by))
    summary, table = groups.summary(), groups.table()
    for label, got in groups.items():
        assert_same(got, call(entry.prior.update, entry, np.flatnonzero(by == label)))
    want = groups["b"].summary()
    np.testing.assert_allclose(summary.loc["b", want.columns], want, rtol=1e-9)
    assert list(summary.loc["b"].index) == list(want.index)
    cells = np.concatenate([np.ravel(value) for value in groups["b"].hyperparameters.values()])
    np.testing.assert_allclose(table.loc["b"], [np.sum(by == "b"), *cells], rtol=1e-12)
    assert_same(groups.pooled(), posterior(entry))


@over_rows()
def test_chunks_and_later_updates_agree_with_one_call(entry):
    by, chunks, stepwise = labels_for(entry), [], bz.Groups(entry.prior)
    for rows in ([0], [], range(1, size(entry))):
        data, known = part(entry, rows)
        chunks.append({**dict(enumerate(data)), **known, "by": by[list(rows)]})
        stepwise = stepwise.update(*data, **known, by=by[list(rows)])
    streamed, once = bz.update_groups(entry.prior, iter(chunks)), grouped(entry)
    assert list(streamed) == list(stepwise) == list(once)
    for label in once:
        assert_same(streamed[label], once[label])
        assert_same(stepwise[label], once[label])


@over_rows()
def test_evidence_and_predictive_are_those_of_each_group(entry):
    by = labels_for(entry)
    want = sum(call(entry.prior.log_evidence, entry, np.flatnonzero(by == label)) for label in set(by))
    assert call(bz.Groups(entry.prior).log_evidence, entry, by=by) == pytest.approx(want, rel=1e-10)
    groups = call(bz.Groups(entry.prior).update, entry, [0], by=["seen"])
    got = call(groups.log_predictive, entry, [1, 2], by=["new", "seen"])
    want = [call(entry.prior.log_predictive, entry, [1]), call(groups["seen"].log_predictive, entry, [2])]
    np.testing.assert_allclose(got, np.ravel(want), rtol=1e-9)


@over_rows(lambda prior: prior.weighted_rows)
def test_a_group_without_weight_keeps_the_prior(entry):
    by = labels_for(entry)
    groups = grouped(entry, weights=np.where(by == "a", 0, 2))
    assert groups["a"] == entry.prior
    assert_same(groups["b"], call(entry.prior.update, entry, np.repeat(np.flatnonzero(by == "b"), 2)))


@given(st.lists(st.tuples(st.integers(-3, 40), st.booleans()), max_size=60), st.integers(1, 9))
def test_any_chunking_counts_every_row(rows, step):
    by, x = np.array(rows, dtype=int).reshape(-1, 2).T
    chunks = ({"x": x[i : i + step], "by": by[i : i + step]} for i in range(0, len(x), step))
    groups = bz.update_groups(COIN, chunks)
    assert dict(groups) == {label: COIN.update(x[by == label]) for label in by.tolist()}
    assert list(groups) == sorted(set(by))


DAYS = [datetime.date(2024, 1, day) for day in (2, 1, 2)]


@pytest.mark.parametrize(
    ("by", "labels"),
    [
        (np.array([2, 0, 2]), [0, 2]),
        (np.array([2, 0, 2], dtype=np.uint8), [0, 2]),
        ([2**60 + 1, 2**60, 2**60 + 1], [2**60, 2**60 + 1]),
        (["1", 1, "1"], ["1", 1]),
        ([("b", 1), ("a", 1), ("b", 1)], [("a", 1), ("b", 1)]),
        (pd.Categorical(["y", "x", "y"], ["x", "y", "unused"]), ["x", "y"]),
        (pd.Series([True, False, True]), [False, True]),
        (pd.to_datetime(DAYS), [pd.Timestamp(2024, 1, 1), pd.Timestamp(2024, 1, 2)]),
        (pd.MultiIndex.from_arrays([list("aaa"), [2, 1, 2]]), [("a", 1), ("a", 2)]),
        (pl.Series(["b", "a", "b"], dtype=pl.Categorical), ["a", "b"]),
        (pl.Series(DAYS), sorted(set(DAYS))),
        (pl.DataFrame({"u": ["a", "a", "a"], "v": [2, 1, 2]}), [("a", 1), ("a", 2)]),
        (pd.DataFrame({"u": ["a", "a", "a"], "v": [2, 1, 2]}), [("a", 1), ("a", 2)]),
    ],
)
def test_labels_keep_their_values_and_types(by, labels):
    groups = bz.update_groups(COIN, [1, 0, 1], by=by)
    assert [(label, type(label)) for label in groups] == [(label, type(label)) for label in labels]
    assert sorted(groups.counts) == [1, 2]
    assert len(groups.summary()) == 2


@pytest.mark.parametrize(
    ("by", "message"),
    [
        (["a", None, "b"], "by: row 1 is missing"),
        ([1.0, 2.0, np.nan], "by: row 2 is missing"),
        (pl.Series(["a", None, "b"]), "by: row 1 is missing"),
        (pl.Series([1, None, 2]), "by: row 1 is missing"),
        (pd.DataFrame({"u": list("abc"), "v": [1, 2, None]}), "by: row 2 is missing"),
        (["a", "b"], "by has 2 labels; expected 3"),
        ("column", "one label for each row"),
        ([[1], [2], [3]], "lists"),
        (None, "by is missing"),
    ],
)
def test_bad_labels_are_refused(by, message):
    with pytest.raises(bz.InputError, match=message):
        bz.update_groups(COIN, [1, 0, 1], by=by)


def test_updating_leaves_the_old_groups_alone():
    before = bz.update_groups(COIN, [1, 0], by=["a", "b"])
    before.update([1], by=["a"])
    assert before.with_prior(COIN)["a"] == bz.BetaBernoulli(2, 1)


def test_groups_that_are_still_improper_show_as_nan():
    X, y = np.vander(np.arange(6.0), 2), [1, 3, 4, 7, 9, 2]
    groups = bz.update_groups(bz.LinearRegression.reference(n_features=2), X, y, by=list("aaaaab"))
    assert groups.summary().loc["b", "median"].isna().all()
    assert groups.summary().loc["a", "median"].notna().all()
    assert groups.table()["cov[0, 0]"].isna().tolist() == [False, True]
    with pytest.raises(bz.ImproperError, match="'b'"):
        groups.log_predictive(X[:1], [1], by=["b"])


def test_another_prior_must_make_the_same_statistic():
    groups = bz.update_groups(bz.NormalPrecision(2, 2, mu=0), [1, 2], by=[0, 1])
    assert groups.with_prior(bz.NormalPrecision(1, 1, mu=0))[1] == bz.NormalPrecision(1.5, 3, mu=0)
    with pytest.raises(bz.InputError, match="constants"):
        groups.with_prior(bz.NormalPrecision(2, 2, mu=1))


def test_the_compiled_pass_agrees_at_a_large_offset(monkeypatch):
    from bayeszoo.analytic.core import grouped_moments

    rng = np.random.default_rng(0)
    by, x = rng.integers(0, 50, 5000) * 2, 1e9 + rng.normal(size=5000)
    by[:3], by[-3:] = 1, 3  # groups that only one thread sees
    prior = bz.NormalGamma.reference()
    want = bz.update_groups(prior, x, by=by).table()
    monkeypatch.setattr(pools, "_COMPILED_FROM_ROWS", 0)
    monkeypatch.setattr(grouped_moments, "in_parts", lambda f, *_, **__: [f(slice(99)), f(slice(99, None))])
    pd.testing.assert_frame_equal(bz.update_groups(prior, x, by=by).table(), want, rtol=1e-13, atol=0)


@pytest.mark.parametrize("groups", [0, 99])
def test_memory_does_not_grow_with_the_rows(groups):
    def peak(count):
        rng = np.random.default_rng(0)
        tracemalloc.start()
        chunks = (rng.random(50_000) for _ in range(count))
        if groups:
            bz.update_groups(NORMAL, ({"x": x, "by": rng.integers(0, groups, len(x))} for x in chunks))
        else:
            NORMAL.update(chunks)
        found = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return found

    assert peak(200) < 1.1 * peak(20)


@pytest.mark.parametrize("weighted", [False, True])
def test_groups_that_span_many_blocks_keep_their_digits(weighted):
    rng = np.random.default_rng(0)
    x, by, weights = 1e9 + rng.normal(size=50_001), rng.integers(3, size=50_001), rng.random(50_001)
    weights = weights if weighted else np.ones(len(x))
    groups = bz.update_groups(bz.NormalGamma.reference(), x, by=by, weights=weights if weighted else None)
    for label, model in groups.items():
        own = by == label
        scatter = np.cov(x[own] - 1e9, aweights=weights[own], ddof=0) * weights[own].sum()
        assert model.rate == pytest.approx(scatter / 2, rel=1e-12)
