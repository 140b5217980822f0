from dataclasses import replace

import arviz as az
import numpy as np
import pymc as pm
import pytest

import bayeszoo as bz
from bayeszoo.analytic.core.special import poisson_log_ratio
from bayeszoo.catalogue import MIXTURES, entry_named
from bayeszoo.checks import mixture
from bayeszoo.checks.engine.graph import Graph
from bayeszoo.checks.judge import judge
from tests.laws.examples import assert_mean, over_rows, part, posterior
from tests.mixtures.examples import BITS, NORMAL, POISSON, mixture_of, over_cases
from tests.shared import shared_table

over_mixtures = pytest.mark.parametrize("entry", MIXTURES, ids=lambda entry: entry.name)
COUNTS = entry_named("poisson-mixture").data[0]


@pytest.mark.mcmc
@over_mixtures
def test_every_mixture_of_the_catalogue_passes(entry):
    report = bz.check(entry.prior, *entry.data)
    assert (report.name, report.verdict) == (entry.name, "pass"), report.reason
    assert report.density_error < 1e-11
    assert any(quantity.mean is not None for quantity in report.subject.quantities)
    assert report.to_dict()["reference"] == "exact"
    assert report.idata["posterior"]["weights"].dims == ("chain", "draw", "component")


@over_cases
def test_reference_cases_pass_the_density_test(case):
    assert bz.check(mixture_of(case), case["data"], mcmc=False).verdict == "pass"


@over_rows(lambda prior: prior.independent_rows and prior.weighted_rows)
def test_a_mixture_of_any_row_has_a_twin(entry):
    data, known = part(entry, range(3))
    report = bz.check(bz.Mixture([entry.prior, posterior(entry)], [1, 2]), *data, mcmc=False, **known)
    assert report.verdict == "pass", report.reason


@pytest.mark.parametrize(
    ("prior", "shape"),
    [
        (bz.NormalGamma(0, 1e-3, 1e-3, 1e-3), (-1,)),
        (bz.NormalWishart([0, 0], 1e-3, 1.001, 1e3 * np.eye(2)), (-1, 2)),
        (bz.GammaPoisson(1e-3, 1e-3), (-1,)),
    ],
)
def test_vague_priors_with_empty_components_raise_no_false_alarm(prior, shape):
    report = bz.check(bz.Mixture(prior, [0.01] * 3), np.reshape([1, 2, 4, 11, 13, 12], shape), mcmc=False)
    assert report.verdict == "pass", report.reason


@pytest.mark.parametrize("prior", [POISSON, bz.NormalMean(0, 3, sigma=2)])
def test_one_component_passes(prior):
    assert bz.check(bz.Mixture(prior, [1]), COUNTS, mcmc=False).verdict == "pass"


@pytest.mark.mcmc
def test_a_twin_that_mixes_cells_in_place_of_rows_fails_both_tests():
    entry = entry_named("bernoulli-mixture")
    mix, x = entry.prior, np.array(entry.data[0])
    with pm.Model() as cells:
        w = pm.Dirichlet("weights", mix.weights)
        p = pm.Beta("p", mix.component.a, mix.component.b, shape=(2, 4))
        pm.Mixture("x", w, pm.Bernoulli.dist(p.T), observed=x)
    report = judge(replace(mixture.subject(mix, x), model=cells))
    assert (report.density.verdict, report.mcmc.verdict) == ("fail", "fail")


class WrongUpdate(bz.GammaPoisson):
    def _update(self, s):
        return self._with(shape=self.shape + s.events, rate=self.rate + 1.001 * s.exposure)


class WrongEvidence(bz.GammaPoisson):
    def _log_evidence(self, s):
        return poisson_log_ratio(self.shape, 1.001 * self.rate, s.events, s.exposure)


@pytest.mark.parametrize("wrong", [WrongUpdate, WrongEvidence])
@pytest.mark.parametrize("copies", [1, 1000])
def test_a_wrong_component_fails(wrong, copies):
    assert bz.check(bz.Mixture(wrong(2, 1), [1, 1]), COUNTS * copies, mcmc=False).verdict == "fail"


def test_a_variational_fit_is_not_the_posterior():
    mix = bz.Mixture(POISSON, [1, 1])
    assert bz.check(mix, COUNTS, claim=mix.variational(COUNTS), mcmc=False).verdict == "fail"


@pytest.mark.mcmc
def test_large_data_are_compared_with_gibbs_and_the_report_says_so():
    x = np.random.default_rng(0).normal([-2, -2, 3] * 20)
    report = bz.check(bz.Mixture(NORMAL, [1, 1]), x)
    assert report.verdict == "pass", report.reason
    assert "Gibbs" in str(report)
    assert report.to_dict()["reference"] == "gibbs"


@pytest.mark.mcmc
def test_chains_that_keep_their_labels_raise_no_false_alarm():
    x = [0, 1, 0, 1, 2, 0, 40, 45, 38]
    assert bz.check(bz.Mixture(bz.GammaPoisson(2, 0.2), [2, 4]), x).verdict == "pass"
    unlike = bz.Mixture([bz.GammaPoisson(2, 0.2), bz.GammaPoisson(2.2, 0.21)], [3, 3])
    assert bz.check(unlike, x).verdict == "inconclusive"


@over_mixtures
def test_arviz_gets_exact_and_gibbs_draws(entry):
    mix, size = entry.prior, len(entry.data[0])
    exact, gibbs = bz.to_arviz(mix, *entry.data), bz.to_arviz(mix.gibbs(*entry.data, draws=100, chains=2))
    for tree, shape in [(exact, (4, 1000)), (gibbs, (2, 100))]:
        assert {name: x.dims[2:] for name, x in tree["posterior"].items()} == mix.unknowns
        assert tree["log_likelihood"]["x"].shape == (*shape, size)
        assert tree["posterior_predictive"]["x"].shape == (*shape, *np.shape(entry.data[0]))
    likelihoods = np.exp(exact["log_likelihood"]["x"].values.reshape(-1, size))
    assert_mean(likelihoods, np.exp(mix.exact(*entry.data).log_predictive(*entry.data)))


def test_simulated_rows_of_bits_come_from_one_component_each():
    x = [[1, 1, 1]] * 6 + [[0, 0, 0]] * 6
    mix = bz.Mixture(BITS, [1, 1])
    rows = bz.to_arviz(mix, x)["posterior_predictive"]["x"].values[:, :, 0].reshape(-1, 3)
    assert_mean(rows.all(axis=1), np.exp(mix.exact(x).log_predictive([[1, 1, 1]]))[0])
    model = bz.to_pymc(mix, np.zeros((200, 3)))
    (drawn,) = Graph([model["weights"], model["p"]], [model["x"]])(
        np.array([0.5, 0.5]), np.array([[0.0] * 3, [1] * 3])
    )
    assert set(drawn.sum(axis=1)) == {0, 3}


def test_relabelling_mends_r_hat():
    rng = np.random.default_rng(0)
    draws = {"mu": rng.normal([-3, 3], 0.3, (4, 500, 2)), "weights": rng.dirichlet([30, 20], (4, 500))}
    swapped = {name: np.concatenate([x[:2], x[2:, :, ::-1]]) for name, x in draws.items()}
    tree = az.from_dict({"posterior": swapped}, dims={name: ["component"] for name in draws})
    mended = bz.relabel(tree)
    assert az.rhat(tree)["mu"].min() > 1.5
    assert az.rhat(mended)["mu"].max() < 1.01
    np.testing.assert_array_equal(mended["posterior"]["weights"], draws["weights"])


def test_relabelling_finds_the_column_that_tells_components_apart():
    rng = np.random.default_rng(0)
    mu = rng.normal([[0, 0, -3e-9], [0, 0, 0], [0, 0, 3e-9]], [1, 1e6, 2e-10], (600, 3, 3))
    order = rng.permuted(np.tile(np.arange(3), (600, 1)), axis=1)
    shuffled = {
        "weights": rng.dirichlet([9] * 3, 600),
        "mu": np.take_along_axis(mu, order[..., None], axis=1),
    }
    assert bz.relabel(shuffled)["mu"][..., 2].std(axis=0).max() < 2.5e-10


@pytest.mark.mcmc
def test_a_mode_that_nuts_misses_is_no_failure():
    report = bz.check(bz.Mixture(bz.NormalGamma(20_000, 0.01, 2, 2e6), [1, 1]), shared_table("galaxies"))
    assert (report.density.verdict, report.verdict) == ("pass", "inconclusive"), report.reason


@pytest.mark.mcmc
@pytest.mark.parametrize(
    ("factors", "verdict"), [([1.03], "fail"), ([3], "fail"), ([1, 1, 1, 3], "inconclusive")]
)
def test_wrong_gibbs_draws_fail_unless_their_chains_disagree(factors, verdict):
    about = mixture.subject(bz.Mixture(NORMAL, [1, 1]), np.random.default_rng(0).normal([-2, -2, 3] * 20))

    def draw(n, rng):
        values = about.draw(n, rng)
        return values | {"tau": values["tau"] * np.repeat(factors, n // len(factors))[:, None]}

    assert judge(replace(about, draw=draw)).verdict == verdict


def test_relabelling_puts_no_name_on_another_components_draws():
    mix, x = bz.Mixture(NORMAL, {"high": 1, "low": 9}), [-3, -2, -2.5, 4, 5]
    assert bz.relabel(bz.to_arviz(mix, x, samples=50))["posterior"]["component"].values.tolist() == [0, 1]
    assert mixture.subject(mix, x).model.coords["component"] == (0, 1)


def test_relabelling_moves_a_twins_own_variables_with_their_stack():
    mu = np.random.default_rng(0).normal([3, -3], 0.3, (2, 50, 2))
    tree = az.from_dict(
        {"posterior": {"mu": mu, "mu_0": mu[..., 0], "mu_1": mu[..., 1]}}, dims={"mu": ["component"]}
    )
    np.testing.assert_array_equal(bz.relabel(tree)["posterior"]["mu_0"], mu[..., 1])


def test_relabelling_refuses_text():
    with pytest.raises(bz.InputError, match="mu holds"):
        bz.relabel({"weights": [[0.2, 0.8]], "mu": [["a", "b"]]})


def test_too_many_predictions_are_refused():
    with pytest.raises(bz.TooLargeError, match="predictions"):
        bz.to_arviz(bz.Mixture(POISSON, [1, 1]), COUNTS, samples=10**7)
