"""Hands a log density to nutpie's No-U-Turn sampler."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
import nutpie
import pyarrow
from nutpie.compile_pymc import CompiledPyMCModel
from nutpie.compiled_pyfunc import from_pyfunc

from bayeszoo.analytic.core.types import Array
from bayeszoo.checks.engine import playback
from bayeszoo.checks.engine.tape import Gradient

# One divergence spoils a check and a gradient costs little, so steps are shorter than usual.
TARGET_ACCEPT = 0.95
STATISTICS = ("diverging", "energy", "logp", "depth", "n_steps", "step_size", "mean_tree_accept")


def run_chains(
    densities: Sequence[Gradient], size: int, draws: int, tune: int, rng: np.random.Generator
) -> tuple[Array, dict[str, Array]]:
    """Run a chain from the origin on each density; return the draws and nutpie's statistics."""
    options = {"draws": draws, "tune": tune, "chains": 1, "cores": 1, "target_accept": TARGET_ACCEPT}
    options |= {"progress_bar": False, "return_raw_trace": True, "blocking": False}
    samplers: Iterable[Any] = (
        nutpie.sample(_for_nutpie(density, size), seed=int(rng.integers(2**63)), **options)
        for density in densities
    )
    # Chains on a tape each have their own memory and start together. Others share one PyTensor function,
    # whose inputs they would overwrite, so each starts only when the one before has ended.
    if isinstance(densities[0], partial):
        samplers = list(samplers)
    points, statistics = zip(*(_result(sampler, size, draws) for sampler in samplers), strict=True)
    return np.stack(points), {name: np.stack([own[name] for own in statistics]) for name in STATISTICS}


def _result(sampler: Any, size: int, draws: int) -> tuple[Array, dict[str, Array]]:
    """Wait for one chain. One that cannot take its first step stays at the origin, diverging."""
    try:
        (positions,), (statistics,) = sampler.wait().get_arrow_trace()
    except RuntimeError as error:
        if "initialization points failed" not in str(error):
            raise
        unknown = {name: np.full(draws, np.nan) for name in STATISTICS}
        return np.zeros((draws, size)), unknown | {"diverging": np.ones(draws, dtype=bool)}
    z = pyarrow.array(positions.column("z")).flatten().to_numpy().reshape(-1, size)
    return z[-draws:], {name: statistics.column(name).to_numpy()[-draws:] for name in STATISTICS}


def _for_nutpie(density: Gradient, size: int) -> Any:
    def origin(seed: int) -> Array:
        # nutpie asks again if it cannot start, so the answers must differ.
        return np.random.default_rng(seed).normal(0, 1e-6, size)

    if not isinstance(density, partial):
        return from_pyfunc(
            size,
            make_logp_fn=lambda: density,
            make_expand_fn=lambda *seeds: lambda z: {"z": z},
            expanded_dtypes=[np.dtype(float)],
            expanded_shapes=[(size,)],
            expanded_names=["z"],
            make_initial_point_fn=origin,
        )
    # A tape's gradient is the playback kernel with its arguments bound.
    return CompiledPyMCModel(
        compiled_logp_func=playback.c_log_density,
        compiled_expand_func=playback.c_keep_draw,
        initial_point_func=origin,
        user_data=playback.packed(*density.args),
        n_expanded=size,
        shape_info=(["z"], [slice(size)], [(size,)]),
        _n_dim=size,
        _shapes={"z": (size,)},
        _coords={},
        dims={},
        shared_data={},
        shared_var_keys={},
        logp_func=None,
        expand_func=None,
    )
