"""What is loaded is what was saved, bit for bit, and nothing else loads."""

import datetime
import json
import os
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st

import bayeszoo as bz
from bayeszoo import storage
from bayeszoo.catalogue import MIXTURES
from tests.laws.examples import assert_same, call, over_rows, posterior, size

SAVED = Path(__file__).with_name("saved")
COIN = bz.BetaBernoulli(1, 1)


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return tmp_path_factory.mktemp("saving") / "model.json"


def restored(value, file):
    bz.save(value, file)
    return bz.load(file)


def assert_identical(got, want):
    assert got == want
    assert (got.labels, got.is_proper, repr(got)) == (want.labels, want.is_proper, repr(want))
    np.testing.assert_equal(got.hyperparameters, want.hyperparameters)


@over_rows()
def test_saving_loading_and_updating_again_equals_updating_once(entry, file):
    assert_identical(restored(entry.prior, file), entry.prior)
    first, rest = call(entry.prior.update, entry, [0, 1]), range(2, size(entry))
    loaded = restored(first, file)
    assert_identical(loaded, first)
    assert call(loaded.update, entry, rest) == call(first.update, entry, rest)
    assert_same(call(loaded.update, entry, rest), posterior(entry))


@over_rows()
def test_improper_states_come_back(entry, file):
    prior, sizes = entry.prior, {}
    if "feature" in prior.coords:
        sizes["n_features"] = len(prior.coords["feature"])
    for dim, option in (("output", "n_outputs"), ("category", "n_categories")):
        sizes |= {option: len(prior.coords[dim])} if dim in prior.coords else {}
    sizes |= {"population": prior.population} if hasattr(prior, "population") else {}
    flat = entry.model.flat(**prior.constants, **sizes)
    for model in (flat, call(flat.update, entry, [0]), call(flat.update, entry)):
        assert_identical(restored(model, file), model)


@over_rows()
def test_groups_and_mixtures_of_priors_carry_on(entry, file):
    groups = call(bz.Groups(entry.prior).update, entry, [0, 1], by=["b", "a"])
    mixture = bz.PriorMixture([entry.prior, call(entry.prior.update, entry, [0])], [1, 2])
    for value, more in ((groups, {"by": ["a"]}), (mixture, {})):
        loaded = restored(value, file)
        assert loaded == value
        assert call(loaded.update, entry, [2], **more) == call(value.update, entry, [2], **more)


@pytest.mark.parametrize("entry", MIXTURES, ids=lambda entry: entry.name)
def test_mixture_models_come_back(entry, file):
    named = bz.Mixture(entry.prior.component, {"low": 1, "high": 2})
    labelled = entry.prior.update(*entry.data, labels=np.arange(size(entry)) % 2)
    for mixture in (entry.prior, named, labelled):
        assert restored(mixture, file) == mixture


def test_an_ill_conditioned_regression_keeps_its_state_and_names(file):
    x = np.linspace(0, 1, 40)
    X = pd.DataFrame(np.vander(x + 10, 9), columns=list("abcdefghi"))
    first = bz.LinearRegression(np.zeros(9), 1e20 * np.eye(9), 1, 1).update(X[:5], pd.Series(x[:5], name="y"))
    assert np.linalg.cond(first._weight_root) > 1e16
    assert_identical(restored(first, file), first)
    assert bz.load(file).update(X.iloc[5:, ::-1], x[5:]) == first.update(X[5:], x[5:])


def test_sums_that_have_rounded_to_their_bound_come_back(file):
    tight = bz.VonMisesConcentration.flat(mu=0).update([1e-9, -2e-9])
    assert tight.sum_cos == tight.count
    assert_identical(restored(tight, file), tight)


LABELS = [
    *("a", "1", 1, 2.5, 2**70, None, False, float("inf"), ("a", (1,)), "\ud800é\n", Decimal("1.10")),
    *(datetime.date(2024, 1, 2), datetime.datetime(2024, 1, 2, 3), datetime.time(4), pd.Timedelta(5)),
    *(pd.Timestamp("2024-01-02 00:00:00.000000001+02:00"), pd.Period("2024-03"), pd.Interval(0.5, 2)),
]


def test_labels_keep_their_types(file):
    dice = bz.DirichletCategorical(dict.fromkeys(LABELS, 1))
    assert [(label, type(label)) for label in restored(dice, file).alpha] == [(x, type(x)) for x in LABELS]
    groups = bz.update_groups(COIN, [1, 0], by=pd.DataFrame({"u": ["a", "b"], "v": pd.cut([1, 2], 2)}))
    pd.testing.assert_frame_equal(restored(groups, file).table(), groups.table())
    assert restored(bz.Groups(COIN), file).prior == COIN


@given(st.floats(allow_nan=False, allow_infinity=False), st.floats(1e-300, 1e300))
def test_every_float_keeps_its_bits(file, loc, scale):
    loaded = restored(bz.NormalMean(loc, scale, sigma=1), file)
    assert (loaded.loc.hex(), loaded.scale.hex()) == (loc.hex(), scale.hex())


def test_files_of_format_1_still_load(file):
    for line in (SAVED / "format-1-rows.jsonl").read_text().splitlines():
        shown, document = json.loads(line)
        file.write_text(json.dumps(document))
        assert repr(bz.load(file)) == shown
    groups = bz.load(SAVED / "format-1-groups.json")
    assert groups.update([5], by=[("b", 2)])["b", 2] == bz.NormalGamma(3, 3, 3, 9)
    np.testing.assert_allclose(bz.load(SAVED / "format-1-prior-mixture.json").weights, [0.25, 0.75])
    assert bz.load(SAVED / "format-1-mixture.json") == bz.Mixture(COIN, {"low": 1, "high": 2})


def test_a_file_cut_short_or_with_a_byte_changed_is_refused(file):
    bz.save(bz.NormalGamma(1.25, 2, 3, 4), file)
    text = file.read_bytes().strip()
    for place in range(0, len(text), 3):
        for damaged in (text[:place], text[:place] + bytes([text[place] ^ 1]) + text[place + 1 :]):
            file.write_bytes(damaged)
            with pytest.raises(bz.InputError, match=r"model\.json"):
                bz.load(file)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b'{"format": "bayeszoo", "version": 2}', "newer than 1; upgrade"),
        (b"[1, 2]", "not written by"),
        (b"\x80\x04\x95", "damaged"),
        (b"[" * 100_000, "damaged"),
    ],
    ids=["newer", "other JSON", "binary", "deep"],
)
def test_other_files_get_a_clear_error(file, text, message):
    file.write_bytes(text)
    with pytest.raises(bz.InputError, match=message):
        bz.load(file)


REGRESSION = bz.LinearRegression([0, 0], np.eye(2), 1, 1)
GROUPS = bz.update_groups(COIN, [1, 0], by=["a", "b"])


@pytest.mark.parametrize(
    ("value", "place", "wrong"),
    [
        (COIN, ["model"], "os.system"),
        (COIN, ["state", "a"], -1.0),
        (COIN, ["state", "a"], "1 + 1"),
        (COIN, ["state", "a"], [1.0, 2.0]),
        (COIN, ["state", "_batch"], 1),
        (COIN, ["labels"], {"feature": ["a"]}),
        (bz.NormalMean(0, 1, sigma=1), ["state", "scale"], "Infinity"),
        (bz.NormalMean.flat(sigma=1), ["constants", "sigma"], 0),
        (REGRESSION, ["state", "weight_root"], [[1, 0], [1, 1]]),
        (REGRESSION, ["state", "weight_root"], [[1, 0], [0, 0]]),
        (REGRESSION, ["state", "loc"], [0, 0, 0]),
        (GROUPS, ["groups"], ["a", "a"]),
        (GROUPS, ["statistics", "count"], [1]),
        (GROUPS, ["statistics", "counts"], [[1, 0], [-5, 0]]),
        (bz.PriorMixture([COIN, COIN]), ["log_weights"], [0, 0]),
    ],
)
def test_content_is_validated_even_under_a_right_checksum(file, value, place, wrong):
    bz.save(value, file)
    document = json.loads(file.read_text())
    inner = document["content"]
    for key in place[:-1]:
        inner = inner[key]
    inner[place[-1]] = wrong
    file.write_text(json.dumps(document | {"sha256": storage._checksum(document["content"])}))
    with pytest.raises(bz.InputError, match="is damaged"):
        bz.load(file)


def test_a_failed_save_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError("no space left")

    bz.save(COIN, file := tmp_path / "coin.json")
    with pytest.raises(bz.InputError, match="cannot be saved"):
        bz.save(bz.DirichletCategorical({object(): 1, "b": 1}), file)
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="no space"):
        bz.save(COIN.update([1]), file)
    assert (bz.load(file), list(tmp_path.iterdir())) == (COIN, [file])


def test_a_save_keeps_links_and_permissions(tmp_path):
    file, link = tmp_path / "coin.json", tmp_path / "link.json"
    file.touch(0o600)
    link.symlink_to(file)
    bz.save(COIN, link)
    assert (link.is_symlink(), bz.load(file), file.stat().st_mode & 0o777) == (True, COIN, 0o600)
    with pytest.raises(FileNotFoundError, match=r"absent.coin\.json"):
        bz.save(COIN, tmp_path / "absent" / "coin.json")
