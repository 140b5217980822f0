"""MCMC for any PyMC model."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pymc as pm
from pymc.initial_point import make_initial_point_expression

from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.types import Array
from bayeszoo.checks.engine.graph import Graph
from bayeszoo.checks.engine.nuts import run_chains
from bayeszoo.checks.engine.program import program, split
from bayeszoo.checks.engine.whitening import Density, climb

# Newton's method costs the cube of this; larger models rely on nutpie's own adaptation.
MOST_WHITENED = 200


@dataclass(frozen=True)
class Chains:
    """Draws of the unknowns and deterministics, and the sampler's statistics, all by chain and draw."""

    draws: Mapping[str, Array]
    statistics: Mapping[str, Array]

    @property
    def divergences(self) -> int:
        """The number of draws whose trajectory diverged."""
        return int(np.sum(self.statistics.get("diverging", 0)))

    @property
    def shape(self) -> tuple[int, ...]:
        """The number of chains, and of draws in each."""
        return next(iter(self.draws.values())).shape[:2]


class Unconstrained:
    """A model as a density over one unconstrained vector."""

    def __init__(self, model: Any) -> None:
        self._model = model
        expressions = make_initial_point_expression(
            free_rvs=model.free_RVs,
            rvs_to_transforms=model.rvs_to_transforms,
            initval_strategies=model.rvs_to_initial_values,
            return_transformed=True,
        )
        self._at = Graph([], expressions)()
        self.start: Array = np.concatenate([np.ravel(value) for value in self._at], dtype=float)

    def density(self) -> Density:
        """Return the log density and its gradient, as a function of a frame."""
        return program(self._model.value_vars, self._at, [self._model.logp()])[0].gradient

    def constrain(self, points: Array) -> dict[str, Array]:
        """Return the model's unknowns and deterministics at points, which lie along the last axis."""
        model = self._model
        variables = model.free_RVs + model.deterministics
        function, shapes = program(model.value_vars, self._at, model.replace_rvs_by_values(variables))
        flat = function.values(points.reshape(-1, len(self.start))).reshape(*points.shape[:-1], -1)
        return {v.name: x.astype(v.dtype) for v, x in zip(variables, split(flat, shapes), strict=True)}


def sample(model: Any, *, draws: int = 1000, tune: int = 400, chains: int = 4, seed: Any = 0) -> Chains:
    """Sample a model by nutpie's NUTS, or by PyMC's compound steps if an unknown is discrete."""
    rng = np.random.default_rng(seed)
    if model.discrete_value_vars:
        return _sample_with_discrete(model, draws, tune, chains, rng)
    space = Unconstrained(model)
    density, size = space.density(), len(space.start)
    # Each chain climbs from a start of its own, so that R-hat can still reveal separate modes.
    starts = [_valid_near(density, space.start, None, rng) for _ in range(chains)]
    frames = [climb(density, start) if size <= MOST_WHITENED else None for start in starts]
    found = next((frame for frame in frames if frame is not None), None)
    origins = []
    for start, frame in zip(starts, frames, strict=True):
        centre, basis = frame or found or (start, None)
        origins.append((centre if basis is None else _valid_near(density, centre, 2 * basis, rng), basis))
    z, statistics = run_chains([density(*origin) for origin in origins], size, draws, tune, rng)
    points = [
        centre + (own if basis is None else own @ basis.T)
        for own, (centre, basis) in zip(z, origins, strict=True)
    ]
    return Chains(space.constrain(np.stack(points)), statistics)


def _valid_near(density: Density, centre: Array, basis: Array | None, rng: np.random.Generator) -> Array:
    """Return a random point near `centre` at which the density and its gradient are finite."""
    local = density(centre, basis)
    for attempt in range(100):
        z = rng.uniform(-1, 1, len(centre)) * 0.8**attempt
        value, slope = local(z)
        if np.isfinite(value) and np.isfinite(slope).all():
            point: Array = centre + (z if basis is None else basis @ z)
            return point
    raise InputError("model: its density is zero or undefined at its starting point; see model.debug()")


def _sample_with_discrete(model: Any, draws: int, tune: int, chains: int, rng: np.random.Generator) -> Chains:
    thin = 4  # Metropolis needs about this many steps for each independent draw.
    logger = logging.getLogger("pymc")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        tree = pm.sample(
            thin * draws,
            tune=thin * tune,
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
    return Chains({name: x.to_numpy()[:, ::thin] for name, x in tree["posterior"].items()}, statistics)
