"""A/B/n figures against closed forms, exact sums and draws."""

from fractions import Fraction
from itertools import product

import mpmath
import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy import special, stats

import bayeszoo as bz
from tests.laws.examples import assert_mean, call, over_rows, posterior

Beta = bz.BetaBernoulli


def beta_above(b, a):
    """P(B > A) as a finite sum, for a whole first parameter of B."""
    with mpmath.workdps(40):
        (a1, a2), (b1, b2) = ((mpmath.mpf(m.a), mpmath.mpf(m.b)) for m in (a, b))
        terms = (mpmath.beta(a1 + i, a2 + b2) / ((b2 + i) * mpmath.beta(1 + i, b2)) for i in range(int(b1)))
        return float(mpmath.fsum(terms) / mpmath.beta(a1, a2))


@given(st.integers(1, 30), st.integers(1, 30), st.floats(-2, 9), st.floats(0.5, 2))
def test_two_betas_against_their_finite_sum(a, b, log_failures, ratio):
    first, second = Beta(a, 10**log_failures), Beta(b, ratio * 10**log_failures)
    table = bz.ab_test([first, second])
    assert table["prob_best"][1] == pytest.approx(beta_above(second, first), rel=1e-8, abs=1e-13)
    assert table["prob_beats_control"][1] == pytest.approx(table["prob_best"][1], abs=1e-12)
    # Swapping success and failure swaps highest and lowest, however near to 1 that puts the arms.
    mirrored = bz.ab_test([Beta(m.b, m.a) for m in (first, second)], best="lowest")
    columns = ["prob_best", "expected_loss"]
    np.testing.assert_allclose(mirrored[columns], table[columns], rtol=1e-7, atol=1e-18)


@pytest.mark.parametrize("trials", [1e9, 1e12])
@pytest.mark.parametrize("score", [0.3, 2, 6])
def test_a_billion_trials(trials, score):
    # Arms that mirror each other about 1/2 have a difference that is normal to within 1/trials.
    lead = round(score * np.sqrt(trials / 8))
    a, b = Beta(trials / 2 - lead, trials / 2 + lead), Beta(trials / 2 + lead, trials / 2 - lead)
    sd = np.sqrt(2 * a.marginal().var())
    gap, z = stats.norm(2 * lead / trials, sd), 2 * lead / trials / sd
    table = bz.ab_test({"a": a, "b": b})
    assert table.loc["a", "prob_best"] == pytest.approx(gap.cdf(0), rel=1e-6)
    loss = sd * (stats.norm.pdf(z) - z * stats.norm.sf(z))
    assert table.loc["b", "expected_loss"] == pytest.approx(loss, rel=1e-6, abs=0)
    np.testing.assert_allclose(table.loc["b", ["lower", "upper"]], gap.interval(0.95), atol=1e-7 * sd)


@pytest.mark.parametrize(("a", "b"), [(1e-3, 3e-3), (0.5, 4), (1e3, 1.1e3), (1e7, 1e7 + 2e4)])
def test_two_rates_against_the_incomplete_beta(a, b):
    table = bz.ab_test([bz.GammaPoisson(a, 1e-30), bz.GammaPoisson(b, 1e-30)], control=1)
    assert table["prob_best"][0] == pytest.approx(special.betainc(b, a, 0.5), rel=1e-8)
    assert table["expected_loss"][0] - table["expected_loss"][1] == pytest.approx(-table["difference"][0])


def test_many_equal_arms_share_the_chance_and_lose_the_expected_gap():
    table = bz.ab_test([Beta(1, 1)] * 30)
    np.testing.assert_allclose(table["prob_best"], 1 / 30, rtol=1e-10)
    np.testing.assert_allclose(table["expected_loss"], 30 / 31 - 1 / 2, rtol=1e-10)
    np.testing.assert_allclose(table["upper"][1:], 1 - np.sqrt(0.05), rtol=1e-8)


def test_a_difference_at_a_large_offset():
    a, b = (bz.NormalMean(1e9 + shift, scale, sigma=1) for shift, scale in [(0, 3e-5), (2**-14, 4e-5)])
    got, want, points = bz.difference(b, a), stats.norm(2**-14, 5e-5), np.array([-1e-4, 0, 3e-4])
    for method in ("cdf", "sf", "pdf"):
        np.testing.assert_allclose(getattr(got, method)(points), getattr(want, method)(points), rtol=1e-9)
    np.testing.assert_allclose(got.ppf([0, 1e-6, 0.9]), want.ppf([0, 1e-6, 0.9]), rtol=1e-9)


def assert_table_follows_draws(table, draws, best):
    sign = 1 if best == "highest" else -1
    top = (sign * draws).max(axis=1, keepdims=True)
    wins = sign * draws == top
    assert_mean(wins / wins.sum(axis=1, keepdims=True), table["prob_best"].to_numpy(), sigmas=5)
    assert_mean(top - sign * draws, table["expected_loss"].to_numpy())
    gaps = draws[:, 1:] - draws[:, :1]
    assert_mean(sign * gaps > 0, table["prob_beats_control"].to_numpy()[1:])
    assert np.all(np.mean(gaps < table["lower"].to_numpy()[1:], axis=0) < 0.033)
    assert np.all(np.mean(gaps <= table["lower"].to_numpy()[1:], axis=0) > 0.017)


@over_rows(lambda prior: not isinstance(prior, bz.VonMisesMean))
def test_every_unknown_of_every_row_follows_its_draws(entry):
    arms = [posterior(entry), call(entry.prior.update, entry, [0, 1, 2])]
    rng = np.random.default_rng(0)
    draws = [arm.sample(10_000, rng) for arm in arms]
    for (name, dims), best in zip(entry.prior.unknowns.items(), ("highest", "lowest"), strict=False):
        index = (0,) * len(dims)
        table = bz.ab_test(arms, name, *index, best=best)
        assert_table_follows_draws(table, np.stack([own[name][:, *index] for own in draws], axis=1), best)


def test_arms_may_be_mixtures_with_a_narrow_spike():
    spiked = bz.PriorMixture([Beta(3e5, 7e5), Beta(1, 1)], [0.02, 0.98])
    want = 0.02 * bz.difference(Beta(3e5, 7e5), Beta(3, 7)).sf(0) + 0.98 * 0.7
    assert bz.ab_test([Beta(3, 7), spiked])["prob_best"][1] == pytest.approx(want, rel=1e-10)


@pytest.mark.parametrize(("best", "pick"), [("highest", max), ("lowest", min)])
def test_whole_numbers_that_tie_share_the_win(best, pick):
    ranges = [range(3), range(1, 5), range(2, 4), range(-9, 12, 1)]
    chances, losses = np.zeros(4, dtype=object), np.zeros(4)
    for values in (outcomes := list(product(*ranges))):
        top = pick(values)
        chances += [Fraction(value == top, values.count(top)) for value in values]
        losses += np.abs(top - np.array(values))
    table = bz.ab_test([stats.randint(own.start, own.stop) for own in ranges], best=best)
    np.testing.assert_allclose(table["prob_best"], chances.astype(float) / len(outcomes), atol=1e-14)
    np.testing.assert_allclose(table["expected_loss"], losses / len(outcomes))


def test_a_loss_with_no_mean_is_nan():
    table = bz.ab_test([stats.cauchy(0), stats.cauchy(2)])
    assert table["prob_best"][1] == pytest.approx(0.75)
    assert table["expected_loss"].isna().all()


@pytest.mark.parametrize(
    ("arms", "options", "message"),
    [
        ([Beta(1, 1)], {}, "from 2 to"),
        ([Beta(1, 1)] * 1001, {}, "from 2 to"),
        ({"control": Beta(1, 1), "b": Beta(1, 1)}, {"control": "contrl"}, "did you mean 'control'"),
        ([Beta(1, 1)] * 2, {"best": "high"}, "highest"),
        ([bz.NormalGamma(0, 1, 1, 1)] * 2, {}, "name the unknown"),
        ([bz.DirichletCategorical([1, 1])] * 2, {}, "pick one"),
        ([bz.GammaPoisson(1, 1), bz.GammaPoisson.flat()], {}, "arm 1: .*improper"),
        ([bz.VonMisesMean(0, 1, concentration=1)] * 2, {}, "no order"),
        ([0.3, 0.4], {}, "expected a posterior"),
    ],
)
def test_bad_arms_are_refused(arms, options, message):
    with pytest.raises(bz.InputError, match=message):
        bz.ab_test(arms, **options)


@pytest.mark.parametrize("shape", [0.001, 0.02])
def test_the_interval_against_a_very_vague_arm(shape):
    vague = bz.NormalVariance(shape, shape, mu=0)
    gap = bz.difference(bz.NormalVariance(1e12, 1e12, mu=0), vague)  # 1 less the vague one
    with np.errstate(divide="ignore"):
        want = 1 - vague.marginal().ppf([0.975, 0.025])
    np.testing.assert_allclose(gap.interval(0.95), want, rtol=1e-6)


def test_the_far_upper_tail_and_log_density_of_a_difference():
    gap, exact = bz.difference(stats.norm(1, 3), stats.norm(0, 4)), stats.norm(1, 5)
    np.testing.assert_allclose(gap.isf([0.3, 1e-12]), exact.isf([0.3, 1e-12]), rtol=1e-7)
    np.testing.assert_allclose(gap.logpdf([-4, 9]), exact.logpdf([-4, 9]), rtol=1e-7)
