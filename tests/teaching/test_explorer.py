"""The explorer's buttons and sliders change the posterior and its picture."""

import numpy as np
import pytest

import bayeszoo as bz
from bayeszoo.teaching.explorer import Explorer
from tests.laws.examples import over_rows


@over_rows(lambda prior: not any(prior.unknowns.values()))
def test_every_scalar_row_can_be_explored(entry, monkeypatch):
    # Rendering is the slow part, and the same for all rows.
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda *_, **__: None)
    explorer = bz.explore(entry.name)
    explorer.buttons["+10"].click()
    assert isinstance(explorer, Explorer)
    assert explorer.prior == entry.prior
    assert len(explorer.observations["x"]) == 10
    assert explorer.posterior == entry.prior.update(**explorer.observations)
    assert explorer.status.value.endswith("<b></b>")


def test_sliders_and_buttons_redraw():
    explorer = bz.explore(bz.BetaBinomial(2, 2), truth={"p": 0.9}, trials=1000)
    pictures = [bytes(explorer.picture.value)]
    explorer.buttons["+1"].click()
    pictures.append(bytes(explorer.picture.value))
    explorer.sliders["b"].value = 150
    pictures.append(bytes(explorer.picture.value))
    assert len(set(pictures)) == 3
    assert pictures[0].startswith(b"\x89PNG")
    (successes,) = explorer.observations["x"]
    assert abs(successes - 900) < 50
    assert explorer.posterior == bz.BetaBinomial(2 + successes, 1150 - successes)
    explorer.buttons["reset"].click()
    assert explorer.posterior == bz.BetaBinomial(2, 150)


def test_running_out_is_said_in_words():
    urn = bz.explore(bz.Hypergeometric(1, 1, population=10), truth={"marked": 4}, draws=5)
    urn.add(3)
    assert np.sum(urn.observations["x"]) == 4
    assert not urn.status.value.endswith("<b></b>")
    data = bz.explore(bz.GammaPoisson(1, 1), [3, 4])
    data.add(10)
    assert data.posterior == bz.GammaPoisson(8, 3)
    assert "no more data" in data.status.value


@pytest.mark.parametrize(
    ("prior", "options", "message"),
    [
        (bz.DirichletCategorical([1, 1]), {}, "unknowns are numbers"),
        (bz.NormalGamma.reference(), {}, "improper"),
        (bz.BetaBernoulli(1, 1), {"truth": {"p": 2}}, "impossible"),
        (bz.BetaBernoulli(1, 1), {"truth": {"q": 0.5}}, "unknown variable"),
        (bz.BetaBinomial(1, 1), {"trials": -1}, "trials"),
    ],
)
def test_bad_input_is_named(prior, options, message):
    with pytest.raises(bz.InputError, match=message):
        bz.explore(prior, **options)
