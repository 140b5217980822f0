"""Twins for directions."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from bayeszoo.models.layout import Coords, Tensor, labelled_model
from bayeszoo.models.normalised import kernel_prior


def von_mises_mean(
    x: Tensor, *, loc: float, kappa: float, concentration: float, coords: Coords = None
) -> pm.Model:
    """mu ~ VonMises(loc, kappa), which is uniform at kappa = 0; x ~ VonMises(mu, concentration)."""
    with labelled_model(coords, obs=len(x)) as model:
        if kappa > 0:
            mu = pm.VonMises("mu", mu=loc, kappa=kappa)
        else:
            mu = pm.Uniform("mu", -np.pi, np.pi, default_transform=pm.distributions.transforms.circular)
        pm.VonMises("x", mu=mu, kappa=concentration, observed=_wrapped(x), dims="obs")
    return model


def von_mises_concentration(
    x: Tensor, *, count: float, sum_cos: float, mu: float, coords: Coords = None
) -> pm.Model:
    """p(concentration) ∝ exp(concentration · sum_cos) / I₀(concentration)^count; x ~ VonMises(mu, …)."""

    def log_kernel(concentration: Tensor) -> Tensor:
        log_i0 = pt.log(pm.distributions.dist_math.i0e(concentration)) + concentration
        return concentration * sum_cos - count * log_i0

    with labelled_model(coords, obs=len(x)) as model:
        (concentration,) = kernel_prior(["concentration"], log_kernel, proper=sum_cos < count)
        pm.VonMises("x", mu=mu, kappa=concentration, observed=_wrapped(x), dims="obs")
    return model


def _wrapped(x: Tensor) -> Tensor:
    """PyMC gives no density to an angle outside ±π."""
    return np.arctan2(np.sin(x), np.cos(x))
