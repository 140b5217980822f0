"""Twins for gamma and inverse gamma data with a known shape."""

import pymc as pm

from bayeszoo.models import priors
from bayeszoo.models.layout import Coords, Tensor, labelled_model


def gamma_rate(
    x: Tensor, *, shape: float, rate: float, known_shape: float, coords: Coords = None
) -> pm.Model:
    """lam ~ Gamma(shape, rate); x ~ Gamma(known_shape, rate lam)."""
    with labelled_model(coords, obs=len(x)) as model:
        lam = priors.gamma("lam", shape, rate)
        pm.Gamma("x", alpha=known_shape, beta=lam, observed=x, dims="obs")
    return model


def inverse_gamma_scale(
    x: Tensor, *, shape: float, rate: float, known_shape: float, coords: Coords = None
) -> pm.Model:
    """beta ~ Gamma(shape, rate); x ~ InvGamma(known_shape, scale beta)."""
    with labelled_model(coords, obs=len(x)) as model:
        beta = priors.gamma("beta", shape, rate)
        pm.InverseGamma("x", alpha=known_shape, beta=beta, observed=x, dims="obs")
    return model
