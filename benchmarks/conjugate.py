"""Closed-form updates beside their peers, and the rest of the conjugate API at two sizes."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import bayeszoo as bz
from benchmarks.harness import Job

NORMAL = bz.NormalGamma(loc=0, kappa=1, shape=2, rate=2)
RATE = bz.BetaBinomial(a=1, b=1)

_OURS_AT_START = "import bayeszoo as bz; p = bz.BetaBinomial(1, 1).update(7, trials=10); print(p.a, p.b)"
_PEER_AT_START = (
    "from conjugate.distributions import Beta; from conjugate.models import binomial_beta; "
    "p = binomial_beta(n=10, x=7, prior=Beta(1, 1)); print(p.alpha, p.beta)"
)


def _in_new_python(script):
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout
    return [float(word) for word in printed.split()]


def _update(x):
    return list(NORMAL.update(x).hyperparameters.values())


def _peer_update(x):
    from conjugate.distributions import NormalGamma
    from conjugate.models import normal

    prior = NormalGamma(mu=0, lam=1, alpha=2, beta=2)
    posterior = normal(x_total=x.sum(), x2_total=(x**2).sum(), n=len(x), prior=prior)
    return [posterior.mu, posterior.lam, posterior.alpha, posterior.beta]


def _grouped_rates(frame):
    return bz.update_groups(NORMAL, frame["x"], by=frame["group"]).hyperparameters["rate"]


def _peer_grouped_rates(frame):
    count, mean, variance = frame.groupby("group")["x"].agg(["count", "mean", "var"]).to_numpy().T
    return 2 + (np.nan_to_num(variance) * (count - 1) + count / (1 + count) * mean**2) / 2


def _against_peers(rng) -> Iterator[Job]:
    ours, peer = partial(_in_new_python, _OURS_AT_START), partial(_in_new_python, _PEER_AT_START)
    yield Job(
        "start Python, import, one update", "1 row", ours, peer, "conjugate-models", 3, in_process=False
    )
    for rows in (100, 10_000_000, 100_000_000):
        x, target = rng.normal(3, 2, rows), 2 if rows > 100 else None
        ours, peer = partial(_update, x), partial(_peer_update, x)
        yield Job("normal-gamma update", f"{rows:,} rows", ours, peer, "conjugate-models", target)
        del x, ours, peer
    for rows, groups in ((100, 5), (1_000_000, 10_000), (10_000_000, 100_000)):
        frame = pd.DataFrame({"x": rng.normal(3, 2, rows), "group": rng.integers(0, groups, rows)})
        ours, peer = partial(_grouped_rates, frame), partial(_peer_grouped_rates, frame)
        size, target = f"{rows:,} rows, {groups:,} groups", 4 if groups == 100_000 else None
        yield Job("normal-gamma by group", size, ours, peer, "pandas groupby", target)


def _saved_and_loaded(value):
    with tempfile.TemporaryDirectory() as folder:
        bz.save(value, Path(folder, "saved.json"))
        return len(bz.load(Path(folder, "saved.json")))


def _by_rows(rng, rows) -> dict:
    x, trials = rng.normal(3, 2, rows), rng.integers(1, 50, rows)
    hits, X = rng.binomial(trials, 0.3), rng.normal(size=(rows, 5))
    regression = bz.LinearRegression(np.zeros(5), np.eye(5), 2, 2)
    wishart = bz.NormalWishart(np.zeros(5), 1, 6, np.eye(5))
    mixture = bz.PriorMixture([NORMAL, NORMAL.update(x[:9])])
    return {
        "beta-binomial evidence": lambda: RATE.log_evidence(hits, trials=trials),
        "beta-binomial log_predictive": lambda: RATE.log_predictive(hits, trials=trials).sum(),
        "normal-Wishart update, D = 5": lambda: wishart.update(X).df,
        "normal-Wishart sample, D = 5": lambda: wishart.sample(rows, seed=0)["mu"].mean(),
        "regression update, D = 5": lambda: regression.update(X, x).scale,
        "regression loo, D = 5": lambda: bz.loo(regression, X[: rows // 10], x[: rows // 10]).elpd,
        "regression kfold, D = 5": lambda: bz.kfold(regression, X, x).elpd,
        "normal-gamma loo": lambda: bz.loo(NORMAL, x).elpd,
        "normal-gamma path": lambda: len(bz.update_path(NORMAL, x).table()),
        "update of a mixture of priors": lambda: mixture.update(x).weights[0],
    }


def _by_groups(rng, count) -> dict:
    trials = rng.integers(100, 5000, count)
    groups = bz.update_groups(
        RATE, rng.binomial(trials, rng.beta(30, 70, count)), trials=trials, by=range(count)
    )
    return {
        "summary of groups": lambda: len(groups.summary()),
        "empirical Bayes": lambda: bz.empirical_bayes(groups).a,
        "save and load groups": lambda: _saved_and_loaded(groups),
    }


def jobs() -> Iterator[Job]:
    rng = np.random.default_rng(0)
    yield from _against_peers(rng)
    for rows in (20_000, 200_000):
        for name, call in _by_rows(rng, rows).items():
            yield Job(name, f"{rows // 10 if name.startswith('regression loo') else rows:,} rows", call)
    for count in (1000, 10_000):
        for name, call in _by_groups(rng, count).items():
            yield Job(name, f"{count:,} groups", call)
    for count in (3, 30):
        arms = [RATE.update(rng.binomial(10**9, 0.03), trials=10**9) for _ in range(count)]
        yield Job(
            "A/B/n at a billion trials",
            f"{count} arms",
            lambda arms=arms: bz.ab_test(arms)["prob_best"].max(),
        )
