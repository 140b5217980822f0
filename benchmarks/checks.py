"""The checker beside plain PyMC scripts that take the same draws. Each side is a whole process.

Run as a script, this file is one side: `python -m benchmarks.checks SIDE [MODEL…]`.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from bayeszoo.catalogue import ROWS, entry_named
from benchmarks.harness import Job

REFITS, OBSERVATIONS = 200, 20
QUIET = {"progressbar": False, "compute_convergence_checks": False}


def checked(*names):
    """Each model's posterior mean of its first quantity, by MCMC, in units of the exact sd."""
    import bayeszoo as bz

    reports = bz.check_zoo(map(entry_named, names))
    return [report.table.mcmc_mean.iloc[0] / report.table.exact_sd.iloc[0] for report in reports]


def sampled(*names):
    import arviz as az
    import pymc as pm

    import bayeszoo as bz

    answers = []
    for entry in map(entry_named, names):
        model = bz.to_pymc(entry.prior, *entry.data, **entry.known)
        tree = pm.sample(2000, tune=400, chains=4, model=model, random_seed=0, **QUIET)
        exact = entry.prior.update(*entry.data, **entry.known).summary()
        answers.append(az.summary(tree, round_to="none").loc[exact.index[0], "mean"] / exact.sd.iloc[0])
    return answers


def calibrated():
    """The mean rank of the true mu among the twin's draws."""
    import bayeszoo as bz

    result = bz.calibrate(bz.NormalGamma(0, 1, 3, 2), OBSERVATIONS, REFITS, twin=True, progress=False)
    return [result.table.mean_rank["mu"]]


def refitted():
    """The same with `pm.sample` for each data set, on one model whose data are swapped."""
    import pymc as pm

    rng, ranks = np.random.default_rng(0), []
    with pm.Model():
        tau = pm.Gamma("tau", 3, 2)
        pm.Normal("x", pm.Normal("mu", 0, tau=tau), tau=tau, observed=pm.Data("data", np.zeros(OBSERVATIONS)))
        for _ in range(REFITS):
            sd = rng.gamma(3, 1 / 2) ** -0.5
            mu = rng.normal(0, sd)
            pm.set_data({"data": rng.normal(mu, sd, OBSERVATIONS)})
            tree = pm.sample(990, tune=400, chains=1, random_seed=rng, **QUIET)
            ranks.append(float((tree["posterior"]["mu"] < mu).mean()))
    return [np.mean(ranks)]


def in_process(side, *names, cold=False):
    with tempfile.TemporaryDirectory() as empty:
        caches = {"NUMBA_CACHE_DIR": empty, "PYTENSOR_FLAGS": f"base_compiledir={empty}"} if cold else {}
        command = [sys.executable, "-m", "benchmarks.checks", side.__name__, *names]
        done = subprocess.run(command, env=os.environ | caches, capture_output=True, text=True, check=True)
    return json.loads(done.stdout.splitlines()[-1])


def by_command(name):
    """The answer of `checked`, from the command line."""
    command = [Path(sys.executable).with_name("bayeszoo"), "check", name, "--json"]
    (report,) = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    first = next(iter(report["table"].values()))
    return [first["mcmc_mean"] / first["exact_sd"]]


def jobs() -> Iterator[Job]:
    job = partial(Job, peer_name="pm.sample, az.summary", rtol=0.05, in_process=False)
    sides = (checked, sampled)
    yield job(
        "one check, cold caches",
        "normal-gamma",
        *(partial(in_process, side, "normal-gamma", cold=True) for side in sides),
        target=1,
    )
    # Filling PyTensor's cache takes minutes, but only on the first run: a stamp in it says that it is full.
    names = [entry.name for entry in ROWS]
    warm(*names)
    peer = partial(in_process, sampled, "normal-gamma")
    yield job(
        "`bayeszoo check`, warm caches", "normal-gamma", partial(by_command, "normal-gamma"), peer, target=2
    )
    for name in ("normal-gamma", "normal-wishart"):
        yield job(
            "one check, warm caches", name, *(partial(in_process, side, name) for side in sides), target=2
        )
    yield job(
        "the zoo's check, warm caches",
        f"{len(names)} conjugate rows",
        *(partial(in_process, side, *names) for side in sides),
        target=4,
    )
    yield job(
        "calibration of a twin",
        f"{REFITS} refits",
        *(partial(in_process, side) for side in (calibrated, refitted)),
        peer_name="pm.sample for each",
        target=20,
        rtol=None,
    )


def warm(*names):
    import pytensor

    in_process(checked, names[0])
    stamp = pytensor.config.base_compiledir / "numba" / f"bayeszoo-{len(names)}-twins"
    if not stamp.exists():
        in_process(sampled, *names)
        stamp.touch()


if __name__ == "__main__":
    side = {side.__name__: side for side in (checked, sampled, calibrated, refitted)}[sys.argv[1]]
    print(json.dumps(side(*sys.argv[2:])))
