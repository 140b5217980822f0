"""The functions that no peer offers, each on some data and on ten times as much."""

import io
from collections.abc import Iterator
from functools import partial

import matplotlib.pyplot as plt
import numpy as np

import bayeszoo as bz
from benchmarks.conjugate import NORMAL
from benchmarks.em import blobs
from benchmarks.harness import Job


def drawn(plot, *arguments):
    """Draw a plot and render it, which is when the points cost their time."""
    plot(*arguments)
    plt.savefig(io.BytesIO(), format="png")
    plt.close()


def _on_rows(rng, rows) -> dict:
    x, t = rng.normal(3, 2, rows), rng.random(rows)
    y, design = np.sin(6 * t) + rng.normal(0, 0.3, rows), bz.polynomial_basis(t, 3)
    line = bz.LinearRegression(np.zeros(4), 100 * np.eye(4), 2, 2)
    chances, masses = rng.dirichlet(np.ones(3), rows), rng.dirichlet(np.ones(rows))
    classes = rng.integers(3, size=rows)
    X = blobs(rows, 2, 3)[0]
    mixture = bz.GaussianMixture(3, random_state=0).fit(X)
    sides = X[:, 0] > 0
    classifier = bz.GaussianClassifier().fit(X, sides)
    return {
        "compare": lambda: bz.compare({"vague": NORMAL, "sure": NORMAL.update(x[:9])}, x),
        "compare_degrees": lambda: bz.compare_degrees(t, y, polynomial_prior),
        "gaussian_basis, 9 centres": lambda: bz.gaussian_basis(t, np.linspace(0, 1, 9), 0.1),
        "explain": lambda: str(bz.explain(NORMAL, x)),
        "check, density alone": lambda: bz.check(NORMAL, x, mcmc=False).verdict,
        "decide": lambda: bz.decisions.decide(chances),
        "error_reject_curve": lambda: bz.decisions.error_reject_curve(chances, classes),
        "point_prediction": lambda: bz.decisions.point_prediction(x, 1.5),
        "entropy": lambda: bz.information.entropy(masses),
        "huffman_code": lambda: bz.information.huffman_code(masses),
        "plots.updating": lambda: drawn(bz.plots.updating, NORMAL, x),
        "plots.trajectory": lambda: drawn(bz.plots.trajectory, NORMAL, x),
        "plots.predictive": lambda: drawn(bz.plots.predictive, NORMAL.update(x), x),
        "plots.overview of a regression": lambda: drawn(bz.plots.overview, line, design, y),
        "plots.ellipses": lambda: drawn(bz.plots.ellipses, mixture, X),
        "plots.decision_regions": lambda: drawn(bz.plots.decision_regions, classifier, X, sides),
    }


def polynomial_prior(size):
    return bz.KnownNoiseRegression(np.zeros(size), 100 * np.eye(size), sigma=0.3)


def _by_draws(rng, scale) -> Iterator[Job]:
    x = rng.normal(3, 2, 100 * scale)
    yield Job("to_arviz", f"{len(x):,} rows", lambda: bz.to_arviz(NORMAL, x))
    yield Job(
        "calibration of a closed form",
        f"{100 * scale:,} replicates",
        lambda: bz.calibrate(NORMAL, replicates=100 * scale, progress=False),
    )


def jobs() -> Iterator[Job]:
    plt.switch_backend("agg")
    rng = np.random.default_rng(0)
    for rows in (10_000, 100_000):
        for name, call in _on_rows(rng, rows).items():
            yield Job(name, f"{rows:,} rows", call)
    for scale in (1, 10):
        yield from _by_draws(rng, scale)
    for D in (2, 6):
        prior = bz.NormalWishart(np.zeros(D), 1, D + 2, np.eye(D))
        yield Job(
            "check_formula, normal-Wishart",
            f"D={D}",
            lambda prior=prior: bz.check_formula(prior, lambda p, x: p.update(x)).verdict,
        )
    for mean in (0.3, 3e-6):
        call = partial(bz.elicit, bz.BetaBernoulli, mean=mean, interval=(mean / 2, 1.6 * mean))
        yield Job("elicit", f"mean {mean:g}", call)
