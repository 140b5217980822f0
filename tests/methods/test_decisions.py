"""Decisions agree with brute force and with simulation."""

import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.integrate import trapezoid

import bayeszoo as bz

decisions = bz.decisions
seeds = st.integers(0, 2**32)
CANCER = [[0, 1], [1000, 0]]


def test_a_costly_miss_turns_the_decision_at_one_in_1001():
    assert decisions.decision_threshold(CANCER) == 1 / 1001
    p = np.array([0.999999, 1.000001]) / 1001
    assert decisions.decide(np.c_[1 - p, p], CANCER).tolist() == [0, 1]


def test_fever_and_cough():
    rule = decisions.bayes_table({"healthy": [50, 10, 5, 5], "ill": [2, 3, 20, 5]})
    assert rule.decisions == ["healthy", "healthy", "ill", None]
    assert rule.best[3] == ("healthy", "ill")
    assert rule.error == pytest.approx(0.15)
    assert_allclose(rule.posterior[2], [0.2, 0.8])


@given(seeds)
def test_no_rule_has_less_loss(seed):
    rng = np.random.default_rng(seed)
    counts, loss = rng.integers(1, 9, (3, 4)), rng.normal(size=(3, 4))
    risks = {
        rule: (counts * loss[:, rule]).sum() / counts.sum() for rule in itertools.product(range(4), repeat=4)
    }
    best, table = min(risks, key=risks.get), decisions.bayes_table(counts, loss=loss)
    assert tuple(table.decisions) == tuple(decisions.decide(table.posterior, loss)) == best
    assert table.error == pytest.approx(risks[best])


@given(seeds)
def test_the_curve_is_what_rejecting_at_each_cost_gives(seed):
    rng = np.random.default_rng(seed)
    p = rng.dirichlet([1, 1, 1], 8)[rng.integers(0, 8, 20)]
    codes, loss, classes = (
        rng.integers(0, 3, 20),
        rng.uniform(1, 5, (3, 3)) * (1 - np.eye(3)),
        np.array(list("cab")),
    )
    curve = decisions.error_reject_curve(p, classes[codes], classes=classes, loss=loss)
    paid = loss[codes, decisions.decide(p, loss)]
    assert (curve.rejected[0], curve.error[0]) == pytest.approx((0, paid.mean()))
    for cost, rejected, error in zip(curve.cost[1:], curve.rejected[1:], curve.error[1:], strict=True):
        declined = decisions.reject(p, cost=cost, loss=loss)
        assert (declined.mean(), paid[~declined].mean()) == pytest.approx((rejected, error))
    assert_array_equal(decisions.reject(p, threshold=0.6), decisions.reject(p, cost=0.4))


def test_true_probabilities_foresee_their_error():
    rng = np.random.default_rng(0)
    y = rng.integers(0, 2, 100_000)
    p = decisions.BayesRule([1, 1], [stats.norm(0), stats.norm(1.5)]).posterior(rng.normal(1.5 * y))
    foreseen, found = decisions.error_reject_curve(p), decisions.error_reject_curve(p, y)
    assert_allclose(found.error[:80_000], foreseen.error[:80_000], atol=0.006)


@given(seeds, st.sampled_from([0.1, 0.5, 1, 1.01, 1.5, 2, 7]))
def test_no_point_predicts_draws_better(seed, q):
    rng = np.random.default_rng(seed)
    t, weights = rng.gamma(2, size=25).round(1), rng.integers(1, 4, 25)
    least = (
        np.abs(np.append(t, np.linspace(0, t.max(), 2000))[:, None] - t) ** q @ weights
    ).min() / weights.sum()
    best = decisions.point_prediction(t, q, weights=weights)
    assert decisions.minkowski_risk(t, best, q, weights=weights) <= least * (1 + 1e-9)
    assert decisions.point_prediction(1e-30 * t, q, weights=weights) == pytest.approx(1e-30 * best, abs=1e-38)


@pytest.mark.parametrize("loss", ["squared", "absolute", 0.3, 3])
def test_a_distribution_is_predicted_as_its_quantiles_are(loss):
    law = stats.gamma(3, scale=2)
    quantiles = law.ppf((np.arange(20_000) + 0.5) / 20_000)
    best = decisions.point_prediction(law, loss)
    assert best == pytest.approx(decisions.point_prediction(quantiles, loss), rel=3e-3)
    risk = decisions.minkowski_risk(law, best, loss)
    assert risk == pytest.approx(decisions.minkowski_risk(quantiles, best, loss), rel=3e-3)
    assert decisions.point_prediction(stats.gamma(3, 1e9, 2), loss) - 1e9 == pytest.approx(best, abs=2e-3)


def test_small_powers_find_the_mode():
    assert decisions.point_prediction(stats.gamma(3), 0.01) == pytest.approx(2.4, abs=0.4)
    assert decisions.point_prediction(stats.poisson(2.5), 0.01) == 2


@pytest.mark.parametrize(
    ("priors", "laws"),
    [
        ([0.3, 0.7], [stats.norm(0, 1), stats.norm(1, 3)]),
        ([0.2, 0.5, 0.3], [stats.gamma(2), stats.laplace(3), stats.uniform(4, 2)]),
        ([0.5, 0.5], [stats.uniform(0, 1), stats.uniform(2, 1)]),
    ],
)
@pytest.mark.parametrize("weighted", [False, True])
def test_exact_error_is_the_integral_of_the_least_loss(priors, laws, weighted):
    loss = (1 - np.eye(len(laws))) * (np.arange(1, len(laws) + 1)[:, None] if weighted else 1)
    x = np.linspace(-25, 30, 400_001)
    joint = np.column_stack([prior * law.pdf(x) for prior, law in zip(priors, laws, strict=True)])
    expected = trapezoid((joint @ loss).min(axis=1), x)
    assert decisions.BayesRule(priors, laws, loss=loss).error() == pytest.approx(expected, abs=3e-5)


def test_error_and_boundary_keep_their_digits():
    rule = decisions.BayesRule([1, 1], [stats.norm(1e9), stats.norm(1e9 + 30)])
    assert_allclose(rule.boundaries() - 1e9, [15], atol=1e-6)
    assert rule.error() == pytest.approx(stats.norm.sf(15), rel=1e-6, abs=0)


def test_a_law_with_vector_parameters_has_independent_elements():
    rule = decisions.BayesRule([1, 1], [stats.bernoulli([0.5, 0.5]), stats.bernoulli([0.9, 0.5 / 0.9])])
    assert_allclose(rule.posterior([[1, 1]]), [[1 / 3, 2 / 3]])


def test_discrete_error():
    rule = decisions.BayesRule([1, 1], [stats.poisson(1), stats.poisson(4)])
    assert rule.error() == pytest.approx((stats.poisson(1).sf(2) + stats.poisson(4).cdf(2)) / 2)


@pytest.mark.parametrize("cov", [np.eye(2), [[2, 0.8], [0.8, 0.6]]])
def test_error_of_two_gaussians_is_found_by_simulation(cov):
    laws = [stats.multivariate_normal([0, 0]), stats.multivariate_normal([1, -0.5], cov)]
    rule, rng = decisions.BayesRule([0.3, 0.7], laws, loss=[[0, 2], [1, 0.1]]), np.random.default_rng(0)
    losses = [rule.loss[k, rule.decide(law.rvs(200_000, rng))].mean() for k, law in enumerate(laws)]
    assert rule.error() == pytest.approx(rule.priors @ losses, abs=0.003)


def test_both_routes_to_the_gaussian_error_agree():
    scalars = [stats.norm(0, 1), stats.norm(1, 3)]
    vectors = [stats.multivariate_normal([law.mean(), 0], np.diag([law.var(), 1])) for law in scalars]
    errors = [decisions.BayesRule([0.3, 0.7], laws).error() for laws in (scalars, vectors)]
    assert errors[0] == pytest.approx(errors[1], abs=1e-8)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: decisions.decide([0.2, 0.3, 0.9]), "sum of probabilities"),
        (lambda: decisions.decide([[0.5, 0.5]], np.eye(3)), "loss has shape"),
        (lambda: decisions.decision_threshold(np.eye(2)), "no threshold"),
        (lambda: decisions.reject([[0.5, 0.5]]), "either"),
        (lambda: decisions.error_reject_curve([[0.5, 0.5]], [2]), "row 0"),
        (lambda: decisions.point_prediction([1, np.nan]), "row 1"),
        (lambda: decisions.point_prediction(stats.cauchy()), "no finite mean"),
        (lambda: decisions.minkowski_risk(stats.t(2.5), 0, 3), "does not converge"),
        (lambda: decisions.BayesRule([1, 1], [stats.norm(), stats.poisson(1)]), "all continuous"),
        (lambda: decisions.BayesRule([1, 1], [stats.expon(), stats.gamma(2)]).decide([1, -1]), "row 1"),
    ],
)
def test_bad_input_is_refused(call, cause):
    with pytest.raises(bz.InputError, match=cause):
        call()


def test_named_classes_are_matched_by_name():
    loss = pd.DataFrame([[0, 1], [1000, 0]], index=["well", "ill"], columns=["wait", "treat"])
    p = pd.DataFrame({"ill": [0.01, 0.0001], "well": [0.99, 0.9999]})
    assert_allclose(bz.decisions.expected_loss(p, loss), [[10, 0.99], [0.1, 0.9999]])
    curve = bz.decisions.error_reject_curve(p.to_numpy(), ["ill", "ill"], classes=["ill", "well"], loss=loss)
    assert_allclose(curve.error, [500, 1000])
    assert bz.decisions.bayes_table({"ill": [1, 0], "well": [50, 5]}, loss=loss).decisions == [
        "treat",
        "wait",
    ]
    laws = {"well": stats.norm(0, 1), "ill": stats.norm(2, 1)}
    named = bz.decisions.BayesRule({"ill": 0.1, "well": 0.9}, laws, loss=loss)
    assert_allclose(named.boundaries(), [1 + np.log(0.9 / 100) / 2])
    with pytest.raises(bz.InputError, match="loss has the labels"):
        bz.decisions.decide(p.rename(columns={"ill": "sick"}), loss)


@pytest.mark.parametrize("law", [stats.multivariate_normal, stats.norm])
@pytest.mark.parametrize("x", [[[1], [2]], [[1, 2, 3]]])
def test_a_rule_refuses_the_wrong_number_of_columns(law, x):
    with pytest.raises(bz.InputError, match="expected 2 columns"):
        bz.decisions.BayesRule([0.5, 0.5], [law([0, 0]), law([1, 1])]).decide(x)


@pytest.mark.parametrize(
    ("new", "frozen"),
    [
        ((stats.Normal(), stats.Normal(mu=1, sigma=2)), (stats.norm(), stats.norm(1, 2))),
        ([stats.Binomial(n=9, p=p) for p in (0.2, 0.6)], [stats.binom(9, p) for p in (0.2, 0.6)]),
    ],
)
def test_scipys_newer_distributions_give_what_its_frozen_ones_do(new, frozen):
    def answers(p, q):
        error = bz.decisions.BayesRule([0.3, 0.7], [p, q]).error()
        return error, bz.decisions.point_prediction(q, 3), bz.information.cross_entropy(p, q)

    assert_allclose(answers(*new), answers(*frozen), rtol=1e-6)


def test_a_rule_takes_joint_predictives_row_by_row():
    laws = [bz.NormalWishart(loc=[loc, 0], kappa=1, df=5, scale=np.eye(2)).predictive() for loc in (0, 2)]
    x = np.array([[0.0, 1], [2, 1], [1, 3]])
    expected = np.column_stack([law.logpdf(x) for law in laws]) + np.log(0.5)
    assert_allclose(bz.decisions.BayesRule([0.5, 0.5], laws).discriminant(x), expected)
