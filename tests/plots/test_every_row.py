"""Each plot works for every row to which it applies, and draws the model's own numbers."""

import numpy as np
import pytest
from matplotlib.figure import Figure

import bayeszoo as bz
from bayeszoo.plots.curves import element_of, elements_of, is_discrete
from tests.laws.examples import call, over_rows, posterior

pytestmark = pytest.mark.filterwarnings("error")


def lines(ax):
    return {line.get_label(): line.get_data() for line in ax.lines}


def mass(x, height, discrete):
    return np.nansum(height) if discrete else np.trapezoid(np.nan_to_num(height), x)


def is_scalar(prior):
    return len(elements_of(prior)) == 1


@over_rows()
def test_the_posterior_is_drawn_whole_and_under_its_name(entry, ax):
    element = elements_of(entry.prior)[-1]
    bz.plots.updating(entry.prior, *entry.data, **entry.known, unknown=element.label, ax=ax)
    discrete = is_discrete(element.law(entry.prior))
    assert mass(*lines(ax)["posterior"], discrete) == pytest.approx(1, abs=0.025)
    assert ax.get_xlabel().startswith(element.label)
    assert len(lines(ax)) == 3


@over_rows(is_scalar)
def test_the_likelihood_is_in_proportion_to_that_of_the_rows(entry, ax):
    bz.plots.updating(entry.prior, *entry.data, **entry.known, ax=ax)
    x, height = lines(ax)["likelihood (scaled)"]
    seen = height > 1e-6 * np.nanmax(height)
    (name,) = entry.prior.unknowns
    want = entry.prior.log_likelihood({name: x[seen]}, *entry.data, **entry.known).sum(axis=-1)
    assert seen.sum() > 3
    assert np.ptp(np.log(height[seen]) - want) < 1e-4


@over_rows()
def test_a_sequence_and_a_trajectory_end_at_the_posterior(entry):
    law = element_of(entry.prior, None).law(posterior(entry))
    count = len(entry.data[0])
    ridges, path = Figure().subplots(2)
    bz.plots.sequence(entry.prior, *entry.data, **entry.known, steps=[0, 1, count], ax=ridges)
    x, height = ridges.lines[-1].get_data()
    density = law.pmf(x) if is_discrete(law) else law.pdf(x)
    assert np.nan_to_num(height + 2) == pytest.approx(1.15 * density / density.max(), abs=0.03)
    bz.plots.trajectory(entry.prior, *entry.data, **entry.known, ax=path)
    assert lines(path)["median"][1][-1] == pytest.approx(law.median())


@over_rows(lambda prior: not any(prior.unknowns.values()))
def test_the_predictive_is_a_distribution(entry, ax):
    known = {name: value for name, value in entry.known.items() if name != "censored"}
    model = posterior(entry) if entry.prior.independent_rows else entry.prior
    bz.plots.predictive(model, *entry.data, **known, ax=ax)
    drawn = mass(*lines(ax)["predictive"], ax.get_ylabel() == "probability")
    assert 0.8 < drawn < 1.05
    assert sum(bar.get_width() * bar.get_height() for bar in ax.patches) == pytest.approx(1)


@over_rows()
def test_an_overview_names_every_unknown(entry):
    figure = bz.plots.overview(
        posterior(entry), *entry.data, **entry.known, prior=entry.prior, figure=Figure()
    )
    labels = [ax.get_xlabel() for ax in figure.axes]
    assert all(any(label.startswith(name) for label in labels) for name in entry.prior.unknowns)
    assert all(np.isfinite([ax.get_xlim(), ax.get_ylim()]).all() for ax in figure.axes)


@over_rows()
def test_an_improper_prior_is_no_obstacle(entry, ax):
    sizes = {f"n_{dim}s".replace("ys", "ies"): len(names) for dim, names in entry.prior.coords.items()}
    sizes = {name: size for name, size in sizes.items() if "_bis" not in name}
    if not entry.prior.independent_rows:
        sizes["population"] = entry.prior.population
    prior = entry.model.flat(**sizes, **entry.prior.constants)
    bz.plots.updating(prior, *entry.data, **entry.known, ax=ax)
    law = element_of(prior, None).law(call(prior.update, entry))
    assert mass(*lines(ax)["posterior"], is_discrete(law)) == pytest.approx(
        1, abs=0.05
    )  # heavy tails are cut off
    if is_scalar(prior) and not prior.is_proper:
        height = lines(ax)["improper prior"][1]
        assert np.nanmax(height) == pytest.approx(np.nanmin(height), rel=1e-4)


@over_rows(lambda prior: prior.independent_rows)
def test_a_forest_has_each_groups_median(entry, ax):
    groups = bz.update_groups(entry.prior, *entry.data, **entry.known, by=np.arange(len(entry.data[0])) % 2)
    bz.plots.forest(groups, ax=ax)
    element = element_of(entry.prior, None)
    assert ax.lines[0].get_xdata() == pytest.approx(
        [element.law(model).median() for model in groups.values()]
    )
