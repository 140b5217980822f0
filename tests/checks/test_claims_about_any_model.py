"""`check_model` passes right claims and fails wrong ones, for every kind of unknown and of claim."""

import math

import numpy as np
import preliz as pz
import pymc as pm
import pymc.dims
import pytensor.tensor as pt
import pytest
from scipy import stats

import bayeszoo as bz
from bayeszoo.checks.density import JointDensity

pytestmark = pytest.mark.mcmc

COV = np.array([[1.0, 0.8], [0.8, 2.0]])


def model_of(build):
    with pm.Model() as model:
        build()
    return model


def coin():
    p = pm.Beta("p", 2, 2, initval=0.3)
    pm.Deterministic("odds", p / (1 - p))
    pm.Bernoulli("x", p, observed=[1, 1, 0])
    pm.Potential("one_more_success", pt.log(p))


def pair():
    a = pm.Normal("a")
    pm.Normal("b", 0.8 * a, 0.6)


def hidden_count():
    pm.Binomial("seen", pm.Poisson("k", 6), 0.5, observed=2)


def switch_and_mean():
    pm.Normal("m", pm.Bernoulli("z", 0.3), 2)


KINDS = {
    "scipy": (coin, "p", stats.beta(5, 3), stats.beta(5, 3.001)),
    "new scipy": (
        lambda: pm.Normal("m", 1, 2),
        "m",
        stats.Normal(mu=1, sigma=2),
        stats.Normal(mu=1, sigma=2.01),
    ),
    "preliz": (coin, "p", pz.Beta(5, 3), pz.Beta(5.001, 3)),
    "bayeszoo": (coin, "p", bz.BetaBernoulli(5, 3), bz.BetaBernoulli(5, 4)),
    "deterministic": (coin, "odds", stats.betaprime(5, 3), stats.betaprime(5, 4)),
    "elements": (lambda: pm.MvNormal("v", 0, COV), "v", stats.norm(0, np.sqrt([1, 2])), stats.norm(0, 1)),
    "vector": (
        lambda: pm.MvNormal("v", 0, COV),
        "v",
        stats.multivariate_normal([0, 0], COV),
        stats.multivariate_normal([0, 0], [1, 2]),
    ),
    "simplex": (
        lambda: pm.Dirichlet("w", [2, 3, 4]),
        "w",
        stats.dirichlet([2, 3, 4]),
        stats.dirichlet([2, 3, 4.1]),
    ),
    "preliz simplex": (
        lambda: pm.Dirichlet("w", [2, 3, 4]),
        "w",
        pz.Dirichlet([2, 3, 4]),
        pz.Dirichlet([2, 3, 5]),
    ),
    "matrix": (lambda: pm.Wishart("P", 5, V=COV), "P", stats.wishart(5, COV), stats.wishart(5.1, COV)),
    "circular": (
        lambda: pm.VonMises("t", 3.0, 4.0),
        "t",
        stats.vonmises(4, loc=3),
        stats.vonmises(4, loc=-3),
    ),
    "discrete": (hidden_count, "k", stats.poisson(3, loc=2), stats.poisson(3.1, loc=2)),
    "categorical": (
        lambda: pm.Categorical("c", [0.2, 0.8]),
        "c",
        stats.bernoulli(0.8),
        stats.bernoulli(0.81),
    ),
    "fixed total": (
        lambda: pm.Multinomial("n", 8, [0.5, 0.2, 0.3]),
        "n",
        stats.multinomial(8, [0.5, 0.2, 0.3]),
        stats.multinomial(8, [0.5, 0.21, 0.29]),
    ),
    "a far tail cut off": (
        lambda: pm.TruncatedNormal("m", lower=-4),
        "m",
        stats.truncnorm(-4, np.inf),
        stats.norm(),
    ),
    "one value too many": (
        lambda: pm.DiscreteUniform("k", 0, 999),
        "k",
        stats.randint(0, 1000),
        stats.randint(0, 1001),
    ),
    "discrete beside continuous": (switch_and_mean, "z", stats.bernoulli(0.3), stats.bernoulli(0.4)),
    "too narrow a support": (lambda: pm.Normal("m"), "m", stats.norm(), stats.halfnorm()),
    "too wide a support": (lambda: pm.HalfNormal("m"), "m", stats.halfnorm(), stats.norm()),
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_right_claim_passes_and_a_wrong_one_fails(kind):
    build, name, right, wrong = KINDS[kind]
    report = bz.check_model(model_of(build), {name: right}, samples=1000, rate=1e-3 / len(KINDS))
    assert report.verdict == "pass", report
    assert name in report.idata["posterior"]
    assert report.table.exact_mean.notna().any()
    assert bz.check_model(model_of(build), {name: wrong}, samples=1000).verdict == "fail"


def test_marginals_say_what_was_not_tested():
    report = bz.check_model(model_of(pair), {"a": stats.norm(), "b": stats.norm()})
    assert (report.verdict, report.density) == ("pass", None)
    assert "dependence" in str(report)
    assert "b, of which nothing was claimed" in str(bz.check_model(model_of(pair), {"a": stats.norm()}))


@pytest.mark.parametrize("mcmc", [True, False])
def test_a_joint_density_with_right_marginals_and_wrong_dependence_fails(mcmc):
    joint = stats.multivariate_normal([0, 0], [[1, 0.8], [0.8, 1]])
    verdicts = [
        bz.check_model(model_of(pair), claim, mcmc=mcmc).verdict
        for claim in (
            lambda a, b: joint.logpdf([a, b]),
            lambda values: joint.logpdf([values["a"], values["b"]]) + 7,
            lambda a, b: -(a**2 + b**2) / 2,
            lambda a, b: np.nan,
        )
    ]
    assert verdicts == ["pass", "pass", "fail", "fail"]


def bounded_by_data():
    pm.Uniform("x", 0, pm.Pareto("top", 3, 1), observed=[1.2, 2.5])


@pytest.mark.parametrize(
    ("build", "kernel", "verdict"),
    [
        (bounded_by_data, lambda top: -6 * np.log(top), "fail"),
        (bounded_by_data, lambda top: -6 * np.log(top) if top >= 2.5 else -np.inf, "pass"),
        (lambda: pm.HalfNormal("s"), lambda s: -(s**2) / 2, "inconclusive"),
        (lambda: pm.HalfNormal("s"), lambda s: -(s**2) / 2 if s >= 0 else -np.inf, "pass"),
        (lambda: pm.Exponential("s", 3), lambda s: -3 * s, "pass"),
        (lambda: pm.Uniform("p"), lambda p: 0, "pass"),
        (coin, lambda p: np.log(p**4 * (1 - p) ** 2), "pass"),
        (coin, lambda p: 4 * math.log(p) + 2 * math.log(1 - p), "pass"),
    ],
)
def test_a_kernel_must_end_where_the_model_does_unless_the_priors_range_is_understood(build, kernel, verdict):
    assert bz.check_model(model_of(build), kernel, mcmc=False).verdict == verdict


def test_a_kernel_may_raise_outside_its_domain():
    def positive(s):
        assert s > 0
        return -3 * s

    table = {0: math.log(0.3), 1: math.log(0.7)}
    assert bz.check_model(model_of(lambda: pm.Exponential("s", 3)), positive, mcmc=False).verdict == "pass"
    flip = model_of(lambda: pm.Bernoulli("k", 0.7))
    assert bz.check_model(flip, lambda k: table[k], mcmc=False).verdict == "pass"


@pytest.mark.parametrize(
    "claim",
    [
        stats.truncnorm(-np.inf, 2.8),
        stats.truncnorm(-2.8, np.inf),
        lambda m: -(m**2) / 2 if abs(m) < 2.8 else -abs(m),
    ],
)
def test_a_claim_that_is_wrong_only_in_a_tail_fails(claim):
    assert bz.check_model(model_of(lambda: pm.Normal("m")), claim).verdict == "fail"


def test_a_multivariate_law_of_one_dimension_is_a_claim_about_a_number():
    model = model_of(lambda: pm.Normal("m"))
    assert bz.check_model(model, stats.multivariate_normal(0, 1)).verdict == "pass"
    assert bz.check_model(model, stats.multivariate_normal(0, 1.01), mcmc=False).verdict == "fail"


def test_a_transform_that_bounds_an_unknown_bounds_its_density():
    transforms = pm.distributions.transforms
    bounded = model_of(lambda: pm.Normal("m", transform=transforms.Interval(-3, None)))
    assert bz.check_model(bounded, stats.truncnorm(-3, np.inf), mcmc=False).verdict == "pass"
    assert bz.check_model(bounded, stats.norm(), mcmc=False).verdict == "fail"
    for law in (pm.Normal, pm.HalfNormal):
        ordered = model_of(lambda law=law: law("v", shape=2, transform=transforms.ordered, initval=[1, 2]))
        assert np.isfinite(JointDensity(ordered)({"v": [[1, 2], [2, 1]]})).tolist() == [True, False]


def test_too_wide_a_support_fails_where_there_is_no_evidence_to_show_it():
    prior, x = bz.ParetoUniform.reference(), [1.0, 2.0]
    assert bz.check(prior, x, claim={"shape": 2, "scale": 2}, mcmc=False).verdict == "pass"
    assert bz.check(prior, x, claim={"shape": 2, "scale": 1.9998}, mcmc=False).verdict == "fail"


@pytest.mark.parametrize(
    "written",
    [
        lambda law: law,
        lambda law: {"p": law},
        lambda law: law.logpdf,
        lambda law: lambda theta: law.logpdf(theta),
        lambda law: lambda p: law.logpdf(p["p"]),
    ],
)
def test_a_claim_about_one_unknown_may_be_written_in_any_form(written):
    for b, verdict in ((3, "pass"), (3.01, "fail")):
        claim = written(stats.beta(5, b))
        assert bz.check_model(model_of(coin), claim, mcmc=False).verdict == verdict
        assert bz.check(bz.BetaBernoulli(2, 2), [1, 1, 0, 1], claim=claim, mcmc=False).verdict == verdict


def test_chains_do_not_start_in_the_neck_of_a_funnel():
    model = model_of(lambda: pm.Normal("x", 0, pt.exp(pm.Normal("v", 0, 3) / 2), shape=9))
    v = bz.check_model(model, {"v": stats.norm(0, 3)}, samples=500).chains.draws["v"]
    assert np.abs(np.median(v, axis=1)).max() < 6  # The mode is at v = -40.


def test_a_model_with_named_dimensions():
    with pm.Model(coords={"group": ["u", "v"]}) as model:
        pymc.dims.Normal("b", pymc.dims.HalfNormal("a", dims="group"))
    report = bz.check_model(model, lambda a, b: -(a @ a + (b - a) @ (b - a)) / 2)
    assert report.verdict == "pass"
    assert list(report.table.index) == ["a[u]", "a[v]", "b[u]", "b[v]"]


def test_a_closed_form_is_a_joint_claim_about_a_users_own_model():
    x = [1.2, 3.1, 2.4]
    with pm.Model() as model:
        tau = pm.Gamma("tau", 3, 2)
        pm.Normal("x", pm.Normal("mu", 0, tau=tau), tau=tau, observed=x)
    assert bz.check_model(model, bz.NormalGamma(0, 1, 3, 2).update(x)).verdict == "pass"
    assert bz.check_model(model, bz.NormalGamma(0, 1.1, 3, 2).update(x), mcmc=False).verdict == "fail"


@pytest.mark.parametrize(
    ("build", "claims", "options", "said"),
    [
        (lambda: None, {"p": stats.norm()}, {}, "at least one unknown"),
        (coin, {"odd": stats.norm()}, {}, "did you mean 'odds'"),
        (coin, {}, {}, "expected a mapping"),
        (pair, stats.beta(5, 3), {}, "expected a mapping"),
        (coin, {"p": stats.beta}, {}, "with its parameters"),
        (coin, {"p": 0.5}, {}, "expected a distribution"),
        (coin, {"p": stats.beta([5, 5], 3)}, {}, r"shape \(\)"),
        (lambda: pm.Normal("m", shape=(3, 2)), stats.multivariate_normal([0, 0]), {}, r"expected \(3, 2\)"),
        (hidden_count, {"k": stats.norm()}, {}, "discrete"),
        (pair, lambda x, y: 0.0, {}, "take a, b"),
        (pair, lambda a, b: [a, b], {}, "one number"),
        (pair, {"a": stats.norm()}, {"mcmc": False}, "nothing to test"),
        (
            lambda: pm.Exponential("x", pm.HalfNormal("s"), observed=-1),
            {"s": stats.expon()},
            {},
            "zero or undefined",
        ),
    ],
)
def test_bad_input_is_named(build, claims, options, said):
    with pytest.raises(bz.InputError, match=said):
        bz.check_model(model_of(build), claims, **options)
