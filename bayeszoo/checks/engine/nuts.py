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
    traces = [sampler.wait().get_arrow_trace() for sampler in samplers]
    points = np.stack([pyarrow.array(z.column("z")).flatten().to_numpy() for (z,), _ in traces])
    statistics = {
        name: np.stack([own.column(name).to_numpy()[tune:] for _, (own,) in traces]) for name in STATISTICS
    }
    return points.reshape(len(densities), -1, size)[:, tune:], statistics


def _for_nutpie(density: Gradient, size: int) -> Any:
    def origin(seed: int) -> Array:
        return np.zeros(size)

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
