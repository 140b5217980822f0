"""Results follow a change of units, and those for angles follow a rotation."""

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from bayeszoo.analytic.core.angles import wrap
from bayeszoo.catalogue import entry_named
from tests.laws.examples import assert_same, call, posterior


def scaled(**powers):
    return lambda m, unit: {name: getattr(m, name) * unit**power for name, power in powers.items()}


# How each row's hyperparameters and constants change when x is multiplied by `unit`.
CHANGES = {
    "gamma-exponential": scaled(rate=1),
    "pareto-uniform": scaled(scale=1),
    "gamma-pareto": scaled(minimum=1),
    "gamma-rate": scaled(rate=1),
    "inverse-gamma-scale": scaled(rate=-1),
    "weibull-scale": lambda m, unit: {"scale": m.scale * unit**m.known_shape},
    "log-normal": lambda m, unit: {"loc": m.loc + np.log(unit)},
    "gamma-shape": lambda m, unit: {"sum_log": m.sum_log + m.count * np.log(unit), "rate": m.rate / unit},
    "gamma-shape-rate": lambda m, unit: {
        "sum_log": m.sum_log + m.count * np.log(unit),
        "total": m.total * unit,
    },
}


def changed(model, **changes):
    return type(model)(**model.hyperparameters | model.constants | changes)


@pytest.mark.parametrize("name", CHANGES)
@settings(max_examples=6)
@given(exponent=st.integers(-40, 40))
def test_results_follow_a_change_of_units(name, exponent):
    entry, unit = entry_named(name), 10.0**exponent
    prior, want = (changed(m, **CHANGES[name](m, unit)) for m in (entry.prior, posterior(entry)))
    x = np.array(entry.data[0]) * unit
    assert_same(prior.update(x, **entry.known), want, rtol=1e-9)
    # A censored row has a probability, which needs no Jacobian.
    jacobian = (len(x) - np.sum(entry.known.get("censored", 0))) * np.log(unit)
    assert prior.log_evidence(x, **entry.known) + jacobian == pytest.approx(
        call(entry.prior.log_evidence, entry), rel=1e-9
    )
    quantiles = [0.05, 0.5, 0.95]
    np.testing.assert_allclose(
        want.predictive().ppf(quantiles), unit * posterior(entry).predictive().ppf(quantiles), rtol=1e-8
    )


@pytest.mark.parametrize(("name", "centre"), [("von-mises-mean", "loc"), ("von-mises-concentration", "mu")])
@settings(max_examples=6)
@given(turn=st.floats(-20, 20))
def test_results_follow_a_rotation(name, centre, turn):
    entry = entry_named(name)
    prior, x = (
        changed(entry.prior, **{centre: getattr(entry.prior, centre) + turn}),
        np.add(entry.data[0], turn),
    )
    law, want = prior.update(x).predictive(), posterior(entry).predictive()
    assert prior.log_evidence(x) == pytest.approx(call(entry.prior.log_evidence, entry), rel=1e-10)
    np.testing.assert_allclose(wrap(np.subtract(law.interval(0.9), want.interval(0.9)) - turn), 0, atol=1e-9)
    np.testing.assert_allclose(law.cdf(x), want.cdf(entry.data[0]), rtol=1e-9)
