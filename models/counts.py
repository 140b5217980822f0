"""Twins for counts of events."""

import pymc as pm

from bayeszoo.models import priors
from bayeszoo.models.layout import Coords, Tensor, labelled_model


def gamma_poisson(
    x: Tensor, *, exposure: Tensor = 1.0, shape: float, rate: float, coords: Coords = None
) -> pm.Model:
    """lam ~ Gamma(shape, rate); x ~ Poisson(lam · exposure)."""
    with labelled_model(coords, obs=len(x)) as model:
        lam = priors.gamma("lam", shape, rate)
        pm.Poisson("x", mu=lam * exposure, observed=x, dims="obs")
    return model
