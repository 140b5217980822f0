"""Metropolis steps, for unknowns that have no gradient."""

import logging
from typing import Any

import numpy as np
import pymc as pm

from bayeszoo.analytic.core.types import Array
from bayeszoo.checks.engine.tape import Tape

# Metropolis needs about this many steps for each independent draw, so only one in so many is kept.
THIN = 5


def random_walk(
    density: Tape, start: Array, draws: int, tune: int, chains: int, rng: np.random.Generator
) -> Array:
    """Return chains over whole numbers, moving one or two at a time by steps tuned in the warm-up."""
    points = np.tile(start, (chains, 1))
    values, log_scales = density.values(points)[:, 0], np.zeros((len(start), chains))
    kept = np.empty((chains, tune + draws, len(start)))
    for draw in range(tune + draws):
        noise = rng.normal(size=(THIN, *log_scales.shape)) * np.exp(log_scales)
        steps, allowances = np.copysign(np.ceil(np.abs(noise)), noise), rng.exponential(size=noise.shape)
        for sweep, i in np.ndindex(THIN, len(start)):
            proposals = points.copy()
            proposals[:, i] += steps[sweep, i]
            if sweep % 2 and len(start) > 1:  # Counts with a fixed total can move only in pairs.
                proposals[:, (i + rng.integers(1, len(start))) % len(start)] -= steps[sweep, i]
            proposed = density.values(proposals)[:, 0]
            accepted = (proposed > values - allowances[sweep, i]) & (proposed < np.inf)
            points[accepted], values[accepted] = proposals[accepted], proposed[accepted]
            if draw < tune:  # Aim at 40% accepted, with steps never so small that 2 is out of reach.
                log_scales[i] = np.maximum(log_scales[i] + 0.1 * (accepted - 0.4), 0)
        kept[:, draw] = points
    return kept[:, tune:]


def compound_steps(
    model: Any, draws: int, tune: int, chains: int, rng: np.random.Generator
) -> tuple[dict[str, Array], dict[str, Array]]:
    """Return draws and statistics from PyMC's own choice of a step for each unknown."""
    logger = logging.getLogger("pymc")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        tree = pm.sample(
            THIN * draws,
            tune=THIN * tune,
            chains=chains,
            cores=1,
            model=model,
            random_seed=rng,
            progressbar=False,
            compute_convergence_checks=False,
        )
    finally:
        logger.setLevel(level)
    statistics = {}
    if "diverging" in tree["sample_stats"]:
        diverging = tree["sample_stats"]["diverging"].to_numpy()
        statistics["diverging"] = diverging.reshape(chains, draws, -1).any(axis=-1)
    return {name: x.to_numpy()[:, ::THIN] for name, x in tree["posterior"].items()}, statistics
