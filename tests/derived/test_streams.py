"""Data in memory, in chunks and in Dask give one answer."""

import numpy as np
import pandas as pd
import pytest

import bayeszoo as bz
from tests.laws.examples import assert_same, call, over_rows, part, posterior, size

da = pytest.importorskip("dask.array")
dd = pytest.importorskip("dask.dataframe")
distributed = pytest.importorskip("distributed")

NORMAL = bz.NormalGamma(0, 1, 2, 2)


@pytest.fixture(scope="module")
def client():
    """A scheduler on loopback and a worker in a process of its own, so that every task is serialised."""
    options = {"n_workers": 1, "threads_per_worker": 2, "host": "127.0.0.1", "dashboard_address": None}
    loopback_only = {"scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"}}
    with (
        distributed.LocalCluster(**options, **loopback_only) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


@over_rows()
def test_every_row_agrees_in_memory_in_chunks_and_on_a_cluster(entry, client):
    data, known = part(entry, range(size(entry)))
    want, evidence = posterior(entry), call(entry.prior.log_evidence, entry)

    def split(method, cut):
        return method(*map(cut, data), **{k: cut(v) if np.ndim(v) else v for k, v in known.items()})

    for cut in (lambda array: iter(np.array_split(array, 3)), lambda array: da.from_array(array, chunks=2)):
        assert_same(split(entry.prior.update, cut), want, rtol=1e-12)
        assert split(entry.prior.log_evidence, cut) == pytest.approx(evidence, rel=1e-12)


def test_a_frame_keeps_its_names_and_groups_through_a_tree(client):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(50, 1, (60_000, 3)), columns=["u", "v", "y"])
    frame["shop"] = rng.choice(["north", "south", "east"], len(frame))
    frame["row"] = frame.index
    lazy = dd.from_pandas(frame, npartitions=11)
    prior = bz.LinearRegression([0, 0], np.eye(2), 2, 2)
    want = prior.update(frame[["u", "v"]], frame["y"])
    chunks = ((rows[["u", "v"]], rows["y"]) for _, rows in frame.groupby(frame.index // 999))
    for got in (prior.update(lazy[["u", "v"]], lazy["y"]), prior.update(chunks)):
        assert_same(got, want, rtol=1e-12)
        assert got.labels == want.labels
    lazy = lazy[lazy["row"] >= 9_000]  # the first partition is empty
    groups, rest = bz.update_groups(NORMAL, lazy["y"], by=lazy["shop"]), frame[9_000:]
    want = bz.update_groups(NORMAL, rest["y"], by=rest["shop"])
    pd.testing.assert_frame_equal(groups.table(), want.table(), rtol=1e-12, atol=0)


def test_arrays_are_cut_at_the_same_rows(client):
    x, trials, coin = np.arange(10), np.arange(10) + 5, bz.BetaBinomial(1, 1)
    want = coin.update(x, trials=trials)
    assert coin.update(da.from_array(x, chunks=3), trials=da.from_array(trials, chunks=4)) == want
    assert coin.update(da.from_array(x, chunks=3), trials=trials) == want
    with pytest.raises(bz.InputError, match="10 and 9 rows"):
        coin.update(da.from_array(x, chunks=3), trials=trials[1:])
    with pytest.raises(bz.InputError, match="partition 2: x: row 1 is 7"):
        coin.update(da.from_array(x, chunks=3), trials=np.where(x == 7, 1, trials))


def test_a_bad_row_is_counted_from_the_start_of_the_stream():
    with pytest.raises(bz.InputError, match="x: row 3 is nan") as caught:
        NORMAL.update(iter([[1, 2], [3, np.nan]]))
    assert caught.value.place == (3,)


def test_arguments_that_do_not_follow_the_chunks_are_refused():
    with pytest.raises(bz.InputError, match="weights is whole"):
        NORMAL.update(iter([[1, 2], [3, 4]]), weights=[1, 2])
    with pytest.raises(bz.InputError, match="different numbers of chunks"):
        NORMAL.update(iter([[1], [3]]), weights=iter([[1]]))
    with pytest.raises(bz.InputError, match="both"):
        NORMAL.update(iter([{"x": [1], "weights": 2}]), weights=3)


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("row", [0, 70_001, 199_999])
def test_one_bad_value_among_many_blocks_is_found(bad, row):
    x = np.ones(200_000)
    x[row] = bad
    with pytest.raises(bz.InputError, match=f"x: row {row} is {bad}"):
        NORMAL.update(x)
