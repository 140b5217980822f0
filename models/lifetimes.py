"""Twins for waiting times and sizes."""

import numpy as np
import pymc as pm

from bayeszoo.models import priors
from bayeszoo.models.layout import Coords, Tensor, labelled_model


def gamma_exponential(
    x: Tensor, *, censored: Tensor = False, shape: float, rate: float, coords: Coords = None
) -> pm.Model:
    """lam ~ Gamma(shape, rate); x ~ Exponential(rate lam), cut short at x in the censored rows."""
    with labelled_model(coords, obs=len(x)) as model:
        lam = priors.gamma("lam", shape, rate)
        limit = np.where(censored, x, np.inf)
        pm.Censored("x", pm.Exponential.dist(lam=lam), lower=None, upper=limit, observed=x, dims="obs")
    return model


def gamma_pareto(x: Tensor, *, shape: float, rate: float, minimum: float, coords: Coords = None) -> pm.Model:
    """index ~ Gamma(shape, rate); x ~ Pareto(index, minimum)."""
    with labelled_model(coords, obs=len(x)) as model:
        index = priors.gamma("index", shape, rate)
        pm.Pareto("x", alpha=index, m=minimum, observed=x, dims="obs")
    return model


def weibull_scale(
    x: Tensor, *, shape: float, scale: float, known_shape: float, coords: Coords = None
) -> pm.Model:
    """theta ~ InvGamma(shape, scale); x ~ Weibull(known_shape, scale theta^(1/known_shape))."""
    with labelled_model(coords, obs=len(x)) as model:
        theta = priors.inverse_gamma("theta", shape, scale)
        pm.Weibull("x", alpha=known_shape, beta=theta ** (1 / known_shape), observed=x, dims="obs")
    return model
