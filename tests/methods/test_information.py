"""Measures of information agree with SciPy, with their identities and with Monte Carlo."""

import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.metrics import mutual_info_score

import bayeszoo as bz
from bayeszoo.catalogue import ROWS

info = bz.information
tables = st.lists(st.lists(st.integers(0, 30), min_size=3, max_size=3), min_size=1, max_size=4).filter(np.any)


def test_eight_states_take_two_bits():
    p = [1 / 2, 1 / 4, 1 / 8, 1 / 16] + [1 / 64] * 4
    assert info.entropy(p, "bits") == pytest.approx(2, abs=1e-14)
    assert info.huffman_code(p).mean_length == 2


@given(tables)
def test_tables_agree_with_peers_and_obey_the_chain_rule(counts):
    counts = np.array(counts)
    flat, x, y = counts.ravel(), counts.sum(axis=1), counts.sum(axis=0)
    assert info.entropy(counts, "bits") == pytest.approx(stats.entropy(flat, base=2))
    assert info.kl_divergence(flat, flat[::-1]) == pytest.approx(stats.entropy(flat, flat[::-1]))
    assert info.mutual_information(counts) == pytest.approx(mutual_info_score(None, None, contingency=counts))
    assert info.entropy(x) + info.conditional_entropy(counts) == pytest.approx(info.entropy(counts))
    assert info.entropy(y) - info.conditional_entropy(counts) == pytest.approx(
        info.mutual_information(counts)
    )
    q = (flat + 1) / (flat + 1).sum()
    assert info.cross_entropy(flat, q) == pytest.approx(-flat @ np.log(q) / flat.sum())


@given(st.lists(st.integers(1, 99), min_size=2, max_size=5))
def test_huffmans_is_the_shortest_prefix_code(counts):
    code, p = info.huffman_code(counts), np.array(counts) / sum(counts)
    assert not any(a.startswith(b) for a, b in itertools.permutations(code.words.values(), 2))
    lengths = np.array(list(itertools.product(range(1, 5), repeat=len(p))))
    assert code.mean_length == pytest.approx((lengths[(0.5**lengths).sum(axis=1) <= 1] @ p).min())
    assert code.entropy - 1e-12 <= code.mean_length < code.entropy + 1


@pytest.mark.parametrize(
    ("p", "q"),
    [
        (stats.gamma(3), stats.lognorm(1)),
        (stats.beta(0.5, 0.5), stats.norm()),
        (stats.norm(1, 2), stats.laplace()),
        (stats.binom(10, 0.3), stats.poisson(4)),
        (
            stats.multivariate_normal([0, 1], [[2, 1], [1, 1]]),
            stats.multivariate_normal([1, 0], [[1, -0.2], [-0.2, 3]]),
        ),
    ],
)
def test_divergence_between_distributions_is_found_by_monte_carlo(p, q):
    x = p.rvs(size=100_000, random_state=np.random.default_rng(0))
    ratios = p.logpmf(x) - q.logpmf(x) if hasattr(p, "pmf") else p.logpdf(x) - q.logpdf(x)
    assert info.kl_divergence(p, q) == pytest.approx(ratios.mean(), abs=4 * stats.sem(ratios))
    assert info.kl_divergence(p, p) == pytest.approx(0, abs=1e-14)


@pytest.mark.parametrize(("offset", "scale"), [(0, 1), (1e9, 1), (0, 1e-20)])
def test_divergence_has_no_units(offset, scale):
    p, q = stats.norm(offset, scale), stats.norm(offset + 2 * scale, 3 * scale)
    assert info.kl_divergence(p, q) == pytest.approx(np.log(3) + 5 / 18 - 0.5, rel=1e-6 if offset else 1e-10)


def test_divergence_is_infinite_outside_the_support():
    assert info.kl_divergence(stats.norm(50), stats.expon()) == info.kl_divergence([1, 1], [1, 0]) == np.inf


def test_labelled_tables_are_matched_by_label():
    assert info.kl_divergence(pd.Series({"a": 9, "b": 1}), {"b": 0.1, "a": 0.9}) == 0
    with pytest.raises(bz.InputError, match="labels"):
        info.kl_divergence({"a": 1, "b": 1}, {"a": 1, "c": 1})


@pytest.mark.parametrize("entry", ROWS, ids=lambda entry: entry.name)
def test_every_row_has_a_gain(entry):
    known = {name: np.max(value) for name, value in entry.known.items() if name != "censored"}
    known |= {"trials": 5} if "multinomial" in entry.name else {}
    X = np.array(entry.data[0])[:1] if entry.prior.observed == "y" else None
    assert 0 < info.expected_information_gain(entry.prior, X, n_draws=2000, **known) < 3


def test_models_and_their_marginals_agree():
    p, q = bz.BetaBernoulli(a=7, b=2), bz.BetaBernoulli(a=1.5, b=3)
    assert info.kl_divergence(p, q) == pytest.approx(info.kl_divergence(p.marginal(), q.marginal()))
    assert info.differential_entropy(p) == pytest.approx(stats.beta(7, 2).entropy())
    assert info.differential_entropy(p.sample(50_000, 0)["p"]) == pytest.approx(p.entropy(), abs=0.02)


def test_gaussian_mutual_information_is_a_difference_of_entropies():
    cov = np.cov(np.random.default_rng(0).normal(size=(4, 7)))
    x, y, both = (stats.multivariate_normal(cov=part).entropy() for part in (cov[:2, :2], cov[2:, 2:], cov))
    assert info.gaussian_mutual_information(cov, 2) == pytest.approx(x + y - both)


def test_the_uniform_has_most_entropy():
    assert_allclose(info.maximum_entropy(values=range(6)).p, 1 / 6)
    flat = info.maximum_entropy(interval=(2, 6))
    assert_allclose(flat.p, 1 / 4)
    assert flat.entropy == pytest.approx(np.log(4))


@pytest.mark.parametrize(("mean", "sd"), [(1, 2), (1e9, 1), (3e-12, 1e-12)])
def test_the_gaussian_has_most_entropy_for_its_variance(mean, sd):
    moments = [(lambda x: x - mean, 0), (lambda x: (x - mean) ** 2, sd**2)]
    found = info.maximum_entropy(moments, interval=(mean - 12 * sd, mean + 40 * sd))
    assert_allclose(found.p * sd, stats.norm(mean, sd).pdf(found.x) * sd, atol=1e-6)
    assert found.entropy == pytest.approx(stats.norm(mean, sd).entropy())


def test_the_gamma_has_most_entropy_for_its_mean_and_mean_log():
    law = stats.gamma(4)
    found = info.maximum_entropy([(lambda x: x, 4), (np.log, law.expect(np.log))], interval=(0, 60))
    assert_allclose(found.multipliers, [-1, 3], rtol=1e-6)


def test_gain_has_its_known_values():
    gain = info.expected_information_gain
    assert gain(bz.BetaBernoulli(a=1, b=1)) == pytest.approx(np.log(2) - 0.5)
    assert gain(bz.BetaBernoulli(a=3e5, b=7e5)) == pytest.approx(0.5e-6, rel=1e-4)
    for loc in (0, 1e9):
        assert gain(bz.NormalMean(loc, 3, sigma=2), unit="bits") == pytest.approx(np.log2(1 + 9 / 4) / 2)
    cov, X = np.array([[2, 1], [1, 3.0]]), np.array([[1, 0], [1, -2], [0, 0.0]])
    expected = np.log1p(np.einsum("ni,ij,nj->n", X, cov, X) / 4) / 2
    assert_allclose(gain(bz.KnownNoiseRegression([0, 1], cov, sigma=2), X), expected, atol=1e-10)
    vector = bz.MvNormalMean([0, 1], cov, noise_cov=np.eye(2))
    assert gain(vector) == pytest.approx(np.linalg.slogdet(np.eye(2) + cov)[1] / 2)


@pytest.mark.parametrize(
    ("prior", "known", "likelihood"),
    [
        (bz.BetaBinomial(2, 5), {"trials": 12}, lambda p: stats.binom(12, p)),
        (bz.NormalGamma(1, 0.5, 3, 2), {}, lambda mu, tau: stats.norm(mu, tau**-0.5)),
        (bz.BetaBernoulli([1, 2], [3, 0.5]), {}, stats.bernoulli),
        (bz.DirichletCategorical({"a": 1, "b": 2, "c": 0.5}), {}, lambda p: stats.multinomial(1, p)),
    ],
)
def test_gain_is_the_predictives_entropy_less_the_noises(prior, known, likelihood):
    noise = likelihood(**prior.sample(1500, 0)).entropy().reshape(1500, -1).sum(axis=1)
    expected = np.sum(prior.predictive(**known).entropy()) - noise.mean()
    assert info.expected_information_gain(prior, **known) == pytest.approx(expected, abs=4 * stats.sem(noise))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: info.entropy([0.5, 0.4]), "sums to 0.9"),
        (lambda: info.entropy([1.5, -0.5]), "row 1"),
        (lambda: info.entropy([1], "bit"), "bits"),
        (lambda: info.kl_divergence([1, 1], [1, 1, 1]), "shape"),
        (lambda: info.kl_divergence(stats.poisson(1), stats.norm()), "two discrete"),
        (lambda: info.kl_divergence(stats.cauchy(), stats.norm()), "does not converge"),
        (lambda: info.maximum_entropy([(lambda x: x, 7)], values=range(1, 7)), "no distribution"),
        (lambda: info.maximum_entropy([(np.abs, 1), (np.square, 0.5)], interval=(0, 9)), "no distribution"),
        (lambda: info.maximum_entropy([(np.square, 1)], interval=(-2e3, 2e3)), "too wide"),
        (lambda: info.expected_information_gain(bz.NormalGamma.reference()), "improper"),
    ],
)
def test_bad_input_is_refused(call, cause):
    with pytest.raises(bz.InputError, match=cause):
        call()
