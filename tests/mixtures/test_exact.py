import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy.special import gammaln, logsumexp

import bayeszoo as bz
from bayeszoo.analytic.latent.mixture.lattice import Lattice
from bayeszoo.analytic.latent.mixture.packing import Packing
from bayeszoo.analytic.latent.mixture.subsets import Subsets
from tests.laws.examples import assert_mean, over_rows, part, size
from tests.mixtures.examples import (
    BITS,
    NORMAL,
    POISSON,
    brute_force,
    mixture_of,
    over_cases,
    together_in,
)

RNG = np.random.default_rng(0)
COUNTS = RNG.poisson([1, 5] * 7)
COUNTED = {
    "poisson": (POISSON, COUNTS, {}),
    "exposures": (POISSON, COUNTS, {"exposure": RNG.choice([0.5, 1, 2.5], 14)}),
    "one-odd-exposure": (POISSON, COUNTS, {"exposure": np.pi}),
    "huge-counts": (bz.GammaPoisson(1e9, 1), 10**9 + 20_000 * COUNTS, {}),
    "bits": (BITS, RNG.integers(2, size=(14, 3)), {}),
    "huge-prior": (bz.BetaBernoulli([1e12, 2], [3e12, 1]), RNG.integers(2, size=(14, 2)), {}),
    "binomial": (bz.BetaBinomial(1.5, 2), COUNTS, {"trials": COUNTS + RNG.integers(4, size=14)}),
    "dice": (bz.DirichletCategorical([1, 2, 0.5]), RNG.integers(3, size=14), {}),
    "multinomial": (bz.DirichletMultinomial([1, 2, 0.5]), RNG.integers(3, size=(14, 3)), {}),
}


def summed_by(method, mix, *data, **known):
    fit = mix.exact(*data, **known)
    rows = fit._rows
    packed = Packing.of(mix._row, rows, mix.n_components - 1)
    fit._sum = Subsets(mix, rows) if method == "subsets" else Lattice(mix, packed)
    return fit


@over_cases
def test_reference_cases(case):
    fit, rtol = mixture_of(case).exact(case["data"]), case["rtol"]
    assert fit.log_evidence == pytest.approx(case["log_evidence"], rel=rtol)
    np.testing.assert_allclose(fit.co_clustering, case["co_clustering"], rtol=rtol)
    predictive = case["predictive"]
    np.testing.assert_allclose(fit.log_predictive(predictive["at"]), predictive["log_density"], rtol=rtol)


@over_rows(lambda prior: prior.independent_rows)
def test_any_row_can_be_mixed(entry):
    data, known = part(entry, range(min(size(entry), 4)))
    mix = bz.Mixture(entry.prior, [0.7, 2, 1.2])
    fit, (evidence, together) = mix.exact(*data, **known), brute_force(mix, *data, **known)
    assert fit.log_evidence == pytest.approx(evidence, rel=1e-9)
    np.testing.assert_allclose(fit.co_clustering, together, atol=1e-9)
    # The last row's predictive is the ratio of two evidences.
    (before, known_before), (last, known_last) = (part(entry, rows) for rows in ([0, 1], [2]))
    earlier, (both, known_both) = mix.exact(*before, **known_before), part(entry, range(3))
    ratio = mix.log_evidence(*both, **known_both) - earlier.log_evidence
    assert earlier.log_predictive(*last, **known_last) == pytest.approx([ratio], rel=1e-8)
    assert all(np.isfinite(x).all() and x.shape[:2] == (5, 3) for x in fit.sample(5, seed=0).values())


@given(
    x=st.lists(st.floats(-50, 50), max_size=5),
    weights=st.lists(st.floats(0.01, 20), min_size=1, max_size=4),
)
def test_the_sum_is_that_over_all_labellings(x, weights):
    mix = bz.Mixture(NORMAL, weights)
    fit = mix.exact(x)
    evidence, together = brute_force(mix, x) if x else (0.0, np.empty((0, 0)))
    assert fit.log_evidence == pytest.approx(evidence, rel=1e-10, abs=1e-12)
    np.testing.assert_allclose(fit.co_clustering, together, atol=1e-10)
    assert fit.sample(3, seed=0)["mu"].shape == (3, len(weights))


@pytest.mark.parametrize("weights", [[0.6, 3], [1, 0.5, 2]], ids=["two", "three"])
@pytest.mark.parametrize("name", COUNTED)
def test_merging_labellings_changes_nothing(name, weights):
    prior, x, known = COUNTED[name]
    rows = 14 if len(weights) == 2 else 10
    x, known = x[:rows], {key: value[:rows] if np.ndim(value) else value for key, value in known.items()}
    merged, plain = (summed_by(way, bz.Mixture(prior, weights), x, **known) for way in ("lattice", "subsets"))
    assert merged._sum.log_evidence == pytest.approx(plain._sum.log_evidence, rel=1e-11)
    np.testing.assert_allclose(merged.co_clustering, plain.co_clustering, atol=1e-10)
    np.testing.assert_allclose(
        merged.log_predictive(x, **known), plain.log_predictive(x, **known), atol=1e-10
    )


@pytest.mark.parametrize("method", ["subsets", "lattice"])
def test_components_may_have_priors_of_their_own(method):
    mix, x = bz.Mixture([POISSON, bz.GammaPoisson(9, 2), bz.GammaPoisson(1, 3)], [1, 2, 0.5]), COUNTS[:6]
    fit, (evidence, together) = summed_by(method, mix, x), brute_force(mix, x)
    assert fit._sum.log_evidence == pytest.approx(evidence, rel=1e-11)
    np.testing.assert_allclose(fit.co_clustering, together, atol=1e-11)
    assert fit.log_predictive([4]) == pytest.approx(brute_force(mix, [*x, 4])[0] - evidence)


@pytest.mark.parametrize("method", ["subsets", "lattice"])
@pytest.mark.parametrize("weights", [[0.6, 3], [1, 0.5, 2]], ids=["two", "three"])
def test_draws_follow_the_posterior(method, weights):
    mix, x = bz.Mixture(POISSON, weights), COUNTS[:8]
    fit = summed_by(method, mix, x)
    assert_mean(together_in(fit.sample_labels(20_000, seed=0)), fit.co_clustering)
    likelihoods = np.exp(mix.log_likelihood(fit.sample(20_000, seed=1), [0, 2, 6]))
    assert_mean(likelihoods, np.exp(fit.log_predictive([0, 2, 6])))
    # The co-clustering cannot tell the components apart; their weights can.
    named = [mix.log_evidence(x[:3], labels=z) for z in np.ndindex(*[len(weights)] * 3)]
    firsts = np.bincount([z[0] for z in np.ndindex(*[len(weights)] * 3)], np.exp(named - logsumexp(named)))
    labels = summed_by(method, mix, x[:3]).sample_labels(20_000, seed=2)
    assert_mean(labels[:, :1] == np.arange(len(weights)), firsts)


def test_counts_of_labellings_may_outgrow_float64():
    prior, ones, zeros = bz.BetaBernoulli(2, 3), 1100, 200
    k, m = np.arange(ones + 1)[:, None], np.arange(zeros + 1)

    def part(k, m):
        beta = gammaln(2 + k) + gammaln(3 + m) - gammaln(5 + k + m) - gammaln([2, 3]).sum() + gammaln(5)
        return beta + gammaln(1 + k + m) - gammaln(k + 1) - gammaln(m + 1)

    ways = gammaln(ones + 1) + gammaln(zeros + 1) - gammaln(ones + zeros + 2)
    fit = bz.Mixture(prior, [1, 1]).exact([1] * ones + [0] * zeros)
    assert fit.log_evidence == pytest.approx(
        logsumexp(part(k, m) + part(ones - k, zeros - m)) + ways, rel=1e-11
    )


@pytest.mark.parametrize(
    ("prior", "x", "K"),
    [
        (NORMAL, RNG.normal(size=17), 2),
        (NORMAL, RNG.normal(size=11), 3),
        (POISSON, RNG.poisson(3, 150), 2),
        (BITS, RNG.integers(2, size=(40, 3)), 2),
    ],
)
def test_larger_sums_obey_the_chain_rule_in_any_order(prior, x, K):
    mix = bz.Mixture(prior, np.arange(1, K + 1))
    fit = mix.exact(x[1:])
    assert fit.log_evidence + fit.log_predictive(x[:1])[0] == pytest.approx(
        mix.log_evidence(x[::-1]), rel=1e-11
    )
    assert_mean(together_in(fit.sample_labels(4000, seed=0)[:, -8:]), fit.co_clustering[-8:, -8:])


def test_the_posterior_density_is_the_sum_over_labellings():
    fit = bz.Mixture(NORMAL, [1, 0.5, 2]).exact([-2, -1, 0.5, 3, 4])
    points = fit.sample(6, seed=0)
    np.testing.assert_allclose(fit.log_density(points), fit._sum.log_density(points), rtol=1e-10)
    assert fit.log_density(weights=[0.2, 0.3, 0.5], mu=[0, 1, 2], tau=[1, -1, 1]) == -np.inf


@pytest.mark.parametrize(
    ("prior", "x", "K"),
    [
        (NORMAL, RNG.normal(size=26), 2),
        (NORMAL, RNG.normal(size=18), 3),
        (NORMAL, RNG.normal(size=100_000), 2),
        (POISSON, RNG.poisson(3, 20_000), 2),
        (POISSON, RNG.poisson(3, 300), 3),
        (BITS, RNG.integers(2, size=(400, 3)), 2),
        (bz.BetaBernoulli(np.ones(784), np.ones(784)), RNG.integers(2, size=(2000, 784)), 2),
    ],
)
def test_too_large_a_sum_is_refused_with_its_size_and_the_alternatives(prior, x, K):
    with pytest.raises(bz.TooLargeError, match=rf"{K}\^{len(x)} labellings.*variational.*gibbs"):
        bz.Mixture(prior, np.ones(K)).exact(x)
