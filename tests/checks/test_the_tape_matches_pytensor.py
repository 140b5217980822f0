"""The tape gives PyTensor's own values and gradients, and what it cannot hold goes to the compiler."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest
from hypothesis import given, strategies as st
from scipy import special, stats

import bayeszoo as bz
from bayeszoo.checks.density import JointDensity
from bayeszoo.checks.engine import playback
from bayeszoo.checks.engine.graph import Graph
from bayeszoo.checks.engine.program import LONGEST, Compiled, program, split
from bayeszoo.checks.engine.sampling import Unconstrained
from bayeszoo.checks.engine.tape import Tape
from tests.laws.examples import over_rows

X = np.array([0.3, 1.7, 0.9])
COV = np.array([[2.0, 0.6], [0.6, 1.0]])
# Each adds to a model that already has a real m, a positive s and a simplex w.
PIECES = {
    "student": lambda m, s, w: pm.StudentT("x", nu=2 + s, mu=m, sigma=s, observed=X),
    "cauchy": lambda m, s, w: pm.Cauchy("x", m, s, observed=X),
    "laplace": lambda m, s, w: pm.Laplace("x", m, s, observed=X),
    "logistic": lambda m, s, w: pm.Logistic("x", m, s, observed=X),
    "log-normal": lambda m, s, w: pm.LogNormal("x", m, s, observed=X),
    "weibull": lambda m, s, w: pm.Weibull("x", s, pt.exp(m), observed=X),
    "skew": lambda m, s, w: pm.SkewNormal("x", mu=m, sigma=s, alpha=0.3, observed=X),
    "von mises": lambda m, s, w: pm.VonMises("x", pm.VonMises("angle", 1.0, 2.0), 30 * s, observed=X),
    "logit": lambda m, s, w: pm.Bernoulli("x", logit_p=m + s * X, observed=[0, 1, 1]),
    "tanh": lambda m, s, w: pm.Normal("x", pt.tanh(m * X) + pt.maximum(s, X) + pt.expm1(m), observed=X),
    "softmax": lambda m, s, w: pm.Categorical("x", logit_p=m * X, observed=[0, 2]),
    "counts": lambda m, s, w: pm.NegativeBinomial("x", mu=pt.exp(m), alpha=s, observed=[0, 4]),
    "zero-inflated": lambda m, s, w: pm.ZeroInflatedPoisson("x", w[0], s, observed=[0, 4]),
    "mixture": lambda m, s, w: pm.NormalMixture("x", w, m * X, s, observed=X),
    "censored": lambda m, s, w: pm.Censored("x", pm.Exponential.dist(s), 0.3, 1.7, observed=X),
    "interval": lambda m, s, w: pm.Uniform("x", m, m + s),
    "indexed": lambda m, s, w: pm.Normal("x", pm.Normal("g", m, s, shape=2)[[0, 1, 0]], observed=X),
    "walk": lambda m, s, w: pm.Normal("x", pt.cumsum(w * m) + pt.prod(w), observed=X),
    "zero-sum": lambda m, s, w: pm.ZeroSumNormal("x", sigma=s, shape=3),
    "ordered": lambda m, s, w: pm.Normal(
        "x", m, shape=2, transform=pm.distributions.transforms.ordered, initval=[0, 1]
    ),
    "one entry set": lambda m, s, w: pm.Normal("x", pt.exp(w[0].set(m)[1].inc(s)), observed=X),
    "sum of truths": lambda m, s, w: pm.Normal(
        "x", pt.or_(m > -9, s > 0) * m + ((m > -9) + (s > 0)), observed=X
    ),
    "truncated": lambda m, s, w: pm.TruncatedNormal("x", m, s, lower=0, upper=2, observed=X),
    "probit": lambda m, s, w: pm.Censored("x", pm.Normal.dist(m, s), 0.3, 1.7, observed=X),
    "far tail": lambda m, s, w: pm.Potential("x", pt.log(pt.erfcx(m + np.array([-3, 24, 26, 100]))).sum()),
    "precision": lambda m, s, w: pm.MvNormal("x", m, tau=pm.Wishart("P", 4, V=COV), observed=[X[:2], X[1:]]),
    "data": lambda m, s, w: pm.Normal("x", pm.Data("design", np.outer(X, X)) @ w, observed=pm.Data("y", X)),
    "whole-number constants": lambda m, s, w: pm.Gamma("x", 3, 2),
    "potential": lambda m, s, w: pm.Potential("x", pt.switch(m > 0, pt.sqrt(m), -(s**m))),
}


def assert_tape_matches(model):
    space = Unconstrained(model)
    shapes = [np.shape(value) for value in space._at]
    function, _ = program(model.value_vars, space._at, [model.logp()])
    assert isinstance(function, Tape)
    graph, rng = Graph(model.value_vars, [model.logp()]), np.random.default_rng(0)

    def by_pytensor(x):
        return graph(*split(x, shapes))[0]

    for _ in range(4):
        centre = space.start + rng.uniform(-1, 1, len(space.start))
        basis, z = rng.normal(size=(len(centre), len(centre))), rng.uniform(-0.1, 0.1, len(centre))
        value, gradient = function.gradient(centre, basis)(z)
        x = centre + basis @ z
        assert value == pytest.approx(by_pytensor(x), rel=1e-11)
        slopes = [(by_pytensor(x + 1e-6 * axis) - by_pytensor(x - 1e-6 * axis)) / 2e-6 for axis in basis.T]
        assert gradient == pytest.approx(slopes, rel=1e-5, abs=1e-5)


@over_rows(lambda prior: prior.independent_rows)
def test_on_every_twin(entry):
    assert_tape_matches(bz.to_pymc(entry.prior, *entry.data, **entry.known))


@pytest.mark.parametrize("piece", PIECES)
def test_on_common_pieces_of_other_models(piece):
    with pm.Model() as model:
        PIECES[piece](pm.Normal("m"), pm.HalfNormal("s"), pm.Dirichlet("w", [1, 2, 3]))
    assert_tape_matches(model)


def test_whole_number_constants_are_not_divided_as_integers():
    with pm.Model() as model:
        pm.Gamma("x", 3, 2)
    assert JointDensity(model)({"x": [1.5]}) == pytest.approx(stats.gamma(3, scale=0.5).logpdf(1.5))


@given(st.floats(1e-6, 1e6) | st.floats(0.1, 40))
def test_special_functions_are_scipys(x):
    assert playback.digamma(x) == pytest.approx(special.digamma(x), rel=1e-11, abs=1e-12)
    assert playback.scaled_bessel(0, x) == pytest.approx(special.i0e(x), rel=1e-13)
    assert playback.scaled_bessel(1, x) == pytest.approx(special.i1e(x), rel=1e-13)


@pytest.mark.parametrize(
    "expression",
    [
        lambda v: pt.linalg.inv(v.reshape((2, 2))),
        lambda v: pt.floor(v),
        lambda v: v.astype("int64"),
        lambda v: (v > 0).sum().astype("bool"),
        lambda v: v[pt.argmax(v)],
        lambda v: pt.exp(v[0] * np.arange(LONGEST)).sum(),
    ],
    ids=[
        "asymmetric inverse",
        "unknown operation",
        "rounding",
        "truth of a number",
        "unknown index",
        "too long",
    ],
)
def test_what_a_tape_cannot_hold_is_compiled(expression):
    v = pt.vector("v", shape=(4,))
    assert isinstance(program([v], [np.array([1.0, 0, 0, 1])], [expression(v)])[0], Compiled)


@pytest.mark.mcmc
def test_data_too_long_for_a_tape_pass_through_the_compiler():
    x = stats.norm.ppf(np.linspace(0.001, 0.999, LONGEST // 3))
    prior = bz.NormalMean(1, 2, sigma=1)
    assert isinstance(Unconstrained(bz.to_pymc(prior, x)).density(), Compiled)
    assert bz.check(prior, x).verdict == "pass"
