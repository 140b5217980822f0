"""The rules as shown give the numbers of `update` and `log_predictive`."""

import re
from pathlib import Path

import numpy as np
import pytest

import bayeszoo as bz
from bayeszoo.catalogue import ENTRIES, MIXTURES, ROWS, entry_of
from bayeszoo.teaching import notation
from bayeszoo.teaching.sections import values_of
from bayeszoo.teaching.standard_rules import RULES
from bayeszoo.teaching.table import conjugate_table
from tests.laws.examples import assert_same, call, over_rows, posterior
from tests.teaching import reading


def close(got, want, tolerance):
    return np.abs(np.ravel(got) - np.ravel(want)).max() <= tolerance * np.abs(want).max()


def worked_lines(explanation):
    """Each line with numbers in it, as its name and the two sides after it."""
    sections = explanation.to_dict()["sections"]
    texts = [
        text for section in sections if "these numbers" in section["heading"] for text in section["text"]
    ]
    return [re.split(r"\s+= ", text) for text in texts]


def assert_adds_up(explanation):
    lines = worked_lines(explanation)
    assert lines
    for name, working, result in lines:
        assert close(reading.evaluate(working, {}), reading.evaluate(result, {}), 1e-4), name


def test_every_row_has_a_rule():
    assert list(RULES) == [entry.name for entry in ROWS]


@over_rows()
def test_the_rule_in_symbols_gives_the_posterior(entry):
    rule, want = RULES[entry_of(entry.prior).name], values_of(posterior(entry))
    arrays, values = call(entry.prior._data, entry).arrays, values_of(entry.prior)
    for formula in rule.updates:
        name, right = formula.split(" = ")
        used = [summary for summary in rule.summaries if notation.mentions(right, summary)]
        found = reading.summaries(used, arrays, values)
        for k, summary in enumerate(sorted(found, key=len, reverse=True)):
            right = re.sub(rf"(?<![a-z_]){re.escape(summary)}(?![a-z_])", f"S{k}", right)
            values[f"S{k}"] = found[summary]
        values[name] = reading.evaluate(right, values)
        assert close(values[name], want[name[:-1]], 1e-10), formula
    assert {f"{name}′" for name in entry.prior.hyperparameter_names} <= values.keys()


@over_rows()
def test_the_printed_arithmetic_is_right_and_ends_at_the_posterior(entry):
    explanation, want = bz.explain(entry.prior, *entry.data, **entry.known), posterior(entry)
    assert explanation.posterior == want
    assert_adds_up(explanation)
    for name, _, result in worked_lines(explanation):
        assert close(reading.evaluate(result, {}), values_of(want)[name[:-1]], 1e-5)


@over_rows(lambda prior: prior.weighted_rows)
def test_weights_are_in_the_arithmetic(entry):
    weights = np.linspace(0.5, 2, len(entry.data[0]))
    assert_adds_up(bz.explain(entry.prior, *entry.data, **entry.known, weights=weights))


@pytest.mark.parametrize("entry", ROWS, ids=lambda entry: entry.name)
def test_the_predictive_as_shown_is_the_models(entry):
    model = posterior(entry)
    rows = call(model._data, entry, [0, 1])
    for k, want in enumerate(call(model.log_predictive, entry, [0, 1])):
        row = {name: array[k] for name, array in rows.arrays.items()}
        got = reading.predictive_density(RULES[entry.name], values_of(model), row)
        assert np.log(got) == pytest.approx(want, abs=1e-5)


@pytest.mark.parametrize(
    ("prior", "data", "known"),
    [
        (bz.NormalGamma.reference(), (), {"n": 9, "mean": -1.8, "sd": 0.13}),
        (bz.NormalMean.flat(sigma=2e-7), ([-1e-7, -3e-7],), {}),
        (bz.NormalWishart.reference(n_features=2), ([[1, 2], [0, 5], [3, 3], [2, 9]],), {}),
        (bz.LinearRegression.reference(n_features=2), ([[1, 0], [1, 1], [1, 3]], [1, 3, 4]), {}),
        (bz.MvNormalPrecision.reference(mu=[0, 0]), ([[1, 2]],), {}),
        (bz.GammaPoisson(2, 1), (iter([[1, 2], [3]]),), {}),
    ],
)
def test_improper_priors_summaries_and_streams_add_up(prior, data, known):
    assert_adds_up(bz.explain(prior, *data, **known))


@pytest.mark.parametrize("entry", MIXTURES, ids=lambda entry: entry.name)
def test_a_mixture_adds_up_with_and_without_labels(entry):
    labels = np.arange(len(entry.data[0])) % 2
    given = bz.explain(entry.prior, *entry.data, **entry.known, labels=labels)
    assert given.posterior == entry.prior.update(*entry.data, **entry.known, labels=labels)
    assert_adds_up(given)
    shared = bz.explain(entry.prior, *entry.data, **entry.known)
    assert_adds_up(shared)
    assert "not the exact posterior" in str(shared)
    fit = entry.prior.variational(*entry.data, **entry.known)
    assert_same(shared.posterior.components[0], fit.posterior.components[0], rtol=1e-3)


@pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: entry.name)
def test_a_name_alone_is_explained_and_typeset_in_plain_latex(entry):
    assert str(bz.explain(entry.name)).startswith(entry.name)
    for section in bz.explain(entry.prior, *entry.data, **entry.known).to_dict()["sections"]:
        for formula in section["latex"]:
            assert formula.isascii()
            assert formula.count("{") == formula.count("}")
            assert formula.count(r"\left") == formula.count(r"\right")


def test_typesetting():
    assert notation.latex("kappa·(x̄ - loc)²/(2·n)", {"loc": -2e-7}) == (
        r"\frac{\kappa  \cdot \left(\bar{x} - \left(-2 \times 10^{-7}\right)\right)^{2}}{2 \cdot n}"
    )


def test_names_stay_text_in_a_notebook():
    name = "`<b>$x_</b>\n"
    page = bz.explain(bz.DirichletCategorical({name: 1, "b": 2}), [name])._repr_markdown_()
    assert "$x_" in page
    assert "<b>" not in re.sub(r"`[^`\n]*`", "", page)


def test_large_arrays_keep_their_names():
    text = str(bz.explain(bz.MvNormalMean(np.zeros(40), np.eye(40), noise_cov=np.eye(40)), np.ones((3, 40))))
    assert "cov′ = (cov⁻¹ + 3·noise_cov⁻¹)⁻¹ = (40 × 40 numbers)" in text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("beta-bernuli",), "did you mean"),
        (("beta-bernoulli", [1]), "takes a prior"),
        ((3,), "expected a model"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(bz.InputError, match=message):
        bz.explain(*arguments)


def test_the_page_of_the_table_is_current():
    page = Path(__file__).parents[2] / "docs" / "conjugate-table.md"
    assert page.read_text(encoding="utf-8") == conjugate_table() + "\n", (
        "its first comment says how to renew it"
    )
