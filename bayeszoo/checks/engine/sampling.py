"""MCMC for any PyMC model."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import nutpie
import pymc as pm
from nutpie.compiled_pyfunc import from_pyfunc
from pymc.initial_point import make_initial_point_expression

from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.types import Array
from bayeszoo.checks.engine.graph import Graph
from bayeszoo.checks.engine.program import program, split
from bayeszoo.checks.engine.whitening import Density, climb

# One divergence spoils a check and a gradient costs little, so steps are shorter than usual.
TARGET_ACCEPT = 0.95
# Newton's method costs the cube of this; larger models rely on nutpie's own adaptation.
MOST_WHITENED = 200
# nutpie's names for its statistics, which are also those of `pm.sample` with nutpie.
STATISTICS = ("diverging", "energy", "logp", "depth", "n_steps", "step_size", "mean_tree_accept")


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
    found = [frame for frame in frames if frame is not None]
    points, statistics = [], []
    for start, frame in zip(starts, frames, strict=True):
        centre, basis = frame or (found[0] if found else (start, None))
        if basis is not None:
            centre = _valid_near(density, centre, 2 * basis, rng)
        z, chain_statistics = _nuts(density(centre, basis), size, draws, tune, rng)
        points.append(centre + (z if basis is None else z @ basis.T))
        statistics.append(chain_statistics)
    stacked = {name: np.stack([chain[name] for chain in statistics]) for name in STATISTICS}
    return Chains(space.constrain(np.stack(points)), stacked)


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


def _nuts(local: Any, size: int, draws: int, tune: int, rng: np.random.Generator) -> tuple[Array, Any]:
    """Run one chain from the origin."""
    function = from_pyfunc(
        size,
        make_logp_fn=lambda: local,
        make_expand_fn=lambda *seeds: lambda z: {"z": z},
        expanded_dtypes=[np.dtype(float)],
        expanded_shapes=[(size,)],
        expanded_names=["z"],
        make_initial_point_fn=lambda seed: np.zeros(size),
    )
    trace = nutpie.sample(
        function,
        draws=draws,
        tune=tune,
        chains=1,
        cores=1,
        seed=int(rng.integers(2**63)),
        target_accept=TARGET_ACCEPT,
        progress_bar=False,
        return_raw_trace=True,
        blocking=False,
    ).wait()
    (positions,), (statistics,) = trace.get_arrow_trace()
    import pyarrow

    z = pyarrow.array(positions.column("z")).flatten().to_numpy().reshape(-1, size)
    return z[tune:], {name: statistics.column(name).to_numpy()[tune:] for name in STATISTICS}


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
