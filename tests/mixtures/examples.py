"""Reference cases, and a sum over all labellings that shares nothing with the library's."""

import itertools
import json
from pathlib import Path

import numpy as np
import pytest
from scipy.special import gammaln, logsumexp

import bayeszoo as bz

CASES = json.loads((Path(__file__).parents[1] / "cases" / "mixtures.json").read_text())
over_cases = pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])

NORMAL = bz.NormalGamma(loc=0.5, kappa=0.2, shape=2.5, rate=1.5)
PLANE = bz.NormalWishart(loc=[0.5, 0], kappa=0.3, df=4.5, scale=[[0.3, -0.1], [-0.1, 0.6]])
POISSON = bz.GammaPoisson(shape=1.8, rate=0.4)
BITS = bz.BetaBernoulli(a=[1.1, 0.6, 2], b=[0.9, 1, 0.7])


def mixture_of(case):
    return bz.Mixture(getattr(bz, case["component"]["class"])(**case["component"]["prior"]), case["weights"])


def brute_force(mix, *data, **known):
    """The log evidence and co-clustering, from the components' public `log_evidence` alone."""
    size, K = len(data[0]), mix.n_components
    labellings = np.array(list(itertools.product(range(K), repeat=size)))
    found = {}

    def term(k, members):
        if (key := (k, members.tobytes())) not in found:
            own = {name: np.asarray(x)[members] if np.ndim(x) else x for name, x in known.items()}
            evidence = mix.components[k].log_evidence(*(np.asarray(x)[members] for x in data), **own)
            found[key] = evidence + gammaln(mix.weights[k] + members.sum()) - gammaln(mix.weights[k])
        return found[key]

    logs = np.array([sum(term(k, z == k) for k in range(K)) for z in labellings])
    chances = np.exp(logs - logsumexp(logs))
    together = np.einsum("z,zij->ij", chances, labellings[:, :, None] == labellings[:, None, :])
    return logsumexp(logs) + gammaln(mix.weights.sum()) - gammaln(mix.weights.sum() + size), together


def together_in(labels):
    """For each draw, which pairs of rows share a label."""
    return labels[..., :, None] == labels[..., None, :]


def assert_chain_mean(series, want, sigmas=5):
    """The mean of a chain, along the first axis, lies within a few batch-means errors of its exact value."""
    batches = np.reshape(series, (40, -1, *np.shape(want))).mean(axis=1)
    error = batches.std(axis=0, ddof=1) / np.sqrt(len(batches)) + 1 / len(series)
    assert np.all(np.abs(batches.mean(axis=0) - want) <= sigmas * error)
