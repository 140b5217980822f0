"""Bayes' rule, however the data are cut up."""

import copy
import pickle

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import bayeszoo as bz
from bayeszoo.catalogue import ROWS
from tests.laws.examples import assert_same, call, over_rows, part, posterior, size


@over_rows()
@settings(max_examples=6)
@given(choices=st.data())
def test_batches_in_any_order_equal_one_batch_and_evidence_obeys_the_chain_rule(entry, choices):
    order = choices.draw(st.permutations(range(size(entry))))
    cuts = sorted(choices.draw(st.lists(st.integers(0, size(entry)), min_size=1, max_size=3)))
    model, evidence = entry.prior, 0.0
    for rows in np.split(np.array(order), cuts):
        evidence += call(model.log_evidence, entry, rows)
        model = call(model.update, entry, rows)
    assert_same(model, posterior(entry))
    assert evidence == pytest.approx(call(entry.prior.log_evidence, entry), rel=1e-9)


@over_rows(lambda prior: prior.independent_rows)
def test_prior_times_likelihood_is_posterior_times_evidence(entry):
    after = posterior(entry)
    values = after.sample(20, seed=0)
    likelihood = entry.prior.log_likelihood(values, *entry.data, **entry.known).sum(axis=-1)
    joint = entry.prior.log_density(values) + likelihood
    np.testing.assert_allclose(
        joint - after.log_density(values), call(entry.prior.log_evidence, entry), rtol=1e-9
    )


@over_rows()
def test_an_empty_batch_returns_the_prior(entry):
    assert call(entry.prior.update, entry, []) is entry.prior
    assert call(entry.prior.log_evidence, entry, []) == 0
    assert call(entry.prior.log_predictive, entry, []).shape == (0,)


@over_rows(lambda prior: prior.weighted_rows)
def test_whole_weights_equal_repeated_rows(entry):
    weights = np.arange(size(entry)) % 3
    repeated = np.repeat(np.arange(size(entry)), weights)
    assert_same(call(entry.prior.update, entry, weights=weights), call(entry.prior.update, entry, repeated))
    want = call(entry.prior.log_evidence, entry, repeated)
    assert call(entry.prior.log_evidence, entry, weights=weights) == pytest.approx(want, rel=1e-9)


@over_rows()
def test_a_batch_of_statistics_equals_its_members(entry):
    prior, data = entry.prior, call(entry.prior._data, entry)
    codes = np.arange(size(entry)) % 2 * 2  # group 1 is empty
    groups = prior._grouped(data, codes, 3), [np.flatnonzero(codes == code) for code in range(3)]
    path = prior._each(data).cumulative(), [range(end + 1) for end in range(size(entry))]
    for statistics, members in (groups, path):
        posteriors, evidences = prior._posterior(statistics), prior._evidence(statistics)
        for k, rows in enumerate(members):
            assert_same(posteriors._at(k), call(prior.update, entry, rows))
            assert evidences[k] == pytest.approx(call(prior.log_evidence, entry, rows), rel=1e-9, abs=1e-12)
            table = posteriors._at((slice(None), None))._log_predictive(data.take(slice(2)))
            np.testing.assert_allclose(
                table[k], call(posteriors._at(k).log_predictive, entry, [0, 1]), rtol=1e-9
            )


@over_rows(lambda prior: prior.weighted_rows)
def test_many_blocks_equal_one_weighted_block(entry):
    repeats = 150_000 // size(entry)
    rows = np.tile(np.arange(size(entry)), repeats)
    assert_same(
        call(entry.prior.update, entry, rows), call(entry.prior.update, entry, weights=repeats), 1e-10
    )
    want = call(entry.prior.log_evidence, entry, weights=repeats)
    assert call(entry.prior.log_evidence, entry, rows) == pytest.approx(want, rel=1e-9)


@over_rows()
def test_a_model_is_an_immutable_value(entry):
    after = posterior(entry)
    assert after == posterior(entry) == copy.deepcopy(after) == pickle.loads(pickle.dumps(after))
    assert after != entry.prior
    assert repr(after).startswith(f"{type(after).__name__}({after.hyperparameter_names[0]}=")
    assert_same(type(after)(**after.hyperparameters, **after.constants), after)
    with pytest.raises(AttributeError, match="immutable"):
        setattr(after, after.hyperparameter_names[0], 1.0)
    for value in after.hyperparameters.values():
        assert isinstance(value, float | int) or not value.flags.writeable


@over_rows()
def test_an_update_leaves_its_data_alone(entry):
    data, known = part(entry, range(size(entry)))
    data = [array.astype(float) for array in data]
    before = [array.copy() for array in data]
    entry.prior.log_evidence(*data, **known)
    np.testing.assert_equal(data, before)


def test_every_exported_row_has_a_catalogue_entry_and_a_twin():
    exported = {getattr(bz, name) for name in bz.__all__}
    rows = {
        c for c in exported if isinstance(c, type) and c.__module__.startswith("bayeszoo.analytic.conjugate")
    }
    assert rows == {entry.model for entry in ROWS}
    assert all(callable(entry.twin) for entry in ROWS)
