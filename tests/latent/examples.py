"""Small data sets for the tests of EM."""

import numpy as np
from scipy.stats import norm

COVARIANCE_TYPES = ["full", "tied", "diag", "spherical"]


def clusters(n=300, width=3, count=3, seed=0):
    """Overlapping, correlated clusters, and their centres."""
    rng = np.random.default_rng(seed)
    centres = 2.5 * rng.normal(size=(count, width))
    mixing = np.eye(width) + 0.3 * rng.normal(size=(count, width, width)) / np.sqrt(width)
    labels = np.arange(n) % count
    return centres[labels] + np.matvec(mixing[labels], rng.normal(size=(n, width))), centres


def answers(n=300, width=6, count=3, missing=0.0, seed=0):
    rng = np.random.default_rng(seed)
    bits = rng.random((n, width)) < rng.beta(0.7, 0.7, (count, width))[np.arange(n) % count]
    return np.where(rng.random((n, width)) < missing, np.nan, bits)


def plateau():
    """800 normal quantiles about 0 and 200 about 2, on which plain EM crawls."""
    parts = [loc + norm.ppf((np.arange(n) + 0.5) / n) for loc, n in [(0, 800), (2, 200)]]
    return np.concatenate(parts)[:, None]


def assert_never_falls(fit):
    objectives = np.array([step.objective for step in fit.history_])
    assert np.diff(objectives).min() >= -1e-12 * np.abs(objectives).max()
    assert objectives[-1] > objectives[0]
