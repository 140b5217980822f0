"""MCMC for any PyMC model."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from pymc.initial_point import make_initial_point_expression

from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.types import Array
from bayeszoo.checks.engine.discrete import compound_steps, random_walk
from bayeszoo.checks.engine.graph import Graph
from bayeszoo.checks.engine.nuts import run_chains
from bayeszoo.checks.engine.program import Compiled, program, split
from bayeszoo.checks.engine.tape import Tape
from bayeszoo.checks.engine.whitening import Density, climb, least_log_mass

# Newton's method costs the cube of this; larger models rely on nutpie's own adaptation.
MOST_WHITENED = 100
_NO_START = "model: its density is zero or undefined at its starting point; see model.debug()"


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

    def density(self) -> Tape | Compiled:
        """Return the log density, with the Jacobian of each transform."""
        return program(self._model.value_vars, self._at, [self._model.logp()])[0]

    def constrain(self, points: Array) -> dict[str, Array]:
        """Return the model's unknowns and deterministics at points, which lie along the last axis."""
        model = self._model
        variables = model.free_RVs + model.deterministics
        function, shapes = program(model.value_vars, self._at, model.replace_rvs_by_values(variables))
        flat = function.values(points.reshape(-1, len(self.start))).reshape(*points.shape[:-1], -1)
        return {v.name: x.astype(v.dtype) for v, x in zip(variables, split(flat, shapes), strict=True)}


def sample(model: Any, *, draws: int = 1000, tune: int = 400, chains: int = 4, seed: Any = 0) -> Chains:
    """Sample a model by nutpie's NUTS, or with Metropolis steps if an unknown is discrete."""
    rng, space = np.random.default_rng(seed), Unconstrained(model)
    if model.discrete_value_vars:
        if model.continuous_value_vars or not isinstance(function := space.density(), Tape):
            return Chains(*compound_steps(model, draws, tune, chains, rng))
        if not np.isfinite(function.values(space.start[None])).all():
            raise InputError(_NO_START)
        return Chains(space.constrain(random_walk(function, space.start, draws, tune, chains, rng)), {})
    density = space.density().gradient
    origins = _origins(density, space.start, chains, rng)
    z, statistics = run_chains([density(*origin) for origin in origins], len(space.start), draws, tune, rng)
    points = [
        centre + (own if basis is None else own @ basis.T)
        for own, (centre, basis) in zip(z, origins, strict=True)
    ]
    return Chains(space.constrain(np.stack(points)), statistics)


def _origins(
    density: Density, start: Array, chains: int, rng: np.random.Generator
) -> list[tuple[Array, Array | None]]:
    """Return where each chain starts, and the basis in which it moves."""
    # Each chain climbs from a start of its own, so that R-hat can still reveal separate modes.
    starts = [_valid_near(density, start, None, rng) for _ in range(chains)]
    frames = [climb(density, point) for point in (*starts, start)] if len(start) <= MOST_WHITENED else []
    best = max(filter(None, frames), key=lambda frame: frame.log_mass, default=None)
    # The mode of a funnel lies deep in its neck, and has less mass around it than the start has.
    if best is None or best.log_mass < least_log_mass(density, start) - 3:
        return [(point, None) for point in starts]
    # A mode with no mass to speak of is a trap, or an artefact of rounding far from the data.
    chosen = [frame if frame and frame.log_mass > best.log_mass - 20 else best for frame in frames[:chains]]
    return [(_valid_near(density, frame.centre, 2 * frame.basis, rng), frame.basis) for frame in chosen]


def _valid_near(density: Density, centre: Array, basis: Array | None, rng: np.random.Generator) -> Array:
    """Return a random point near `centre` at which the density and its gradient are finite."""
    local = density(centre, basis)
    # Close in on the centre first; if the data rule that out too, look further afield.
    for reach in (*0.8 ** np.arange(100), *1.05 ** np.arange(100)):
        z = rng.uniform(-1, 1, len(centre)) * reach
        value, slope = local(z)
        if np.isfinite(value) and np.isfinite(slope).all():
            point: Array = centre + (z if basis is None else basis @ z)
            return point
    raise InputError(_NO_START)
