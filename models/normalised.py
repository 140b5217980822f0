"""Priors that are given as a kernel, with a normaliser from SciPy's adaptive cubature."""

from collections.abc import Callable, Sequence

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
from scipy import integrate, optimize

from bayeszoo.models.layout import Tensor


def kernel_prior(names: Sequence[str], log_kernel: Callable[..., Tensor], *, proper: bool) -> list[Tensor]:
    """Add positive unknowns whose density is proportional to exp(log_kernel), normalised if it is proper."""
    unknowns = [pm.HalfFlat(name) for name in names]
    constant = _log_normaliser(log_kernel, len(names)) if proper else 0.0
    pm.Potential("prior", log_kernel(*unknowns) - np.float64(constant))
    return unknowns


@np.errstate(all="ignore")
def _log_normaliser(log_kernel: Callable[..., Tensor], size: int) -> float:
    """Integrate over the unknowns' logarithms, in coordinates that make the peak round and of width 1."""
    logs = pt.dmatrix()
    on_logs = log_kernel(*(pt.exp(logs[:, k]) for k in range(size))) + logs.sum(axis=1)
    interpreted = pytensor.function([logs], on_logs, mode=pytensor.compile.Mode(linker="py", optimizer=None))

    def height(points: Tensor) -> Tensor:
        return np.nan_to_num(interpreted(np.atleast_2d(points)), nan=-1e300, posinf=-1e300, neginf=-1e300)

    simplex = {"initial_simplex": np.eye(size + 1, size), "xatol": 1e-6, "fatol": 1e-3}
    peak = optimize.minimize(lambda u: -height(u)[0], np.zeros(size), method="Nelder-Mead", options=simplex)
    basis = np.eye(size) / 100
    for _ in range(2):
        # Central differences along the axes found so far give the curvature, and with it better axes.
        sums, differences = basis.T[:, None] + basis.T, basis.T[:, None] - basis.T
        corners = height(peak.x + np.reshape([sums, -sums, differences, -differences], (-1, size)) / 2)
        curvatures, axes = np.linalg.eigh(([-1, -1, 1, 1] @ corners.reshape(4, -1)).reshape(size, size))
        basis = basis @ axes / np.sqrt(np.abs(curvatures))

    def integrand(t: Tensor) -> Tensor:
        return np.exp(height(peak.x + np.sinh(t) @ basis.T) + peak.fun) * np.cosh(t).prod(axis=1)

    ends = np.full(size, 5.0)
    area = integrate.cubature(integrand, -ends, ends, rtol=1e-11, max_subdivisions=200).estimate
    return float(np.log(area) + np.linalg.slogdet(basis)[1] - peak.fun)
