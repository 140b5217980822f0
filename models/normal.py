"""Twins for normal measurements of one quantity."""

import pymc as pm

from bayeszoo.models import priors
from bayeszoo.models.layout import Coords, Tensor, labelled_model


def normal_mean(x: Tensor, *, loc: float, scale: float, sigma: float, coords: Coords = None) -> pm.Model:
    """mu ~ N(loc, scale²); x ~ N(mu, sigma²)."""
    with labelled_model(coords, obs=len(x)) as model:
        mu = priors.normal("mu", loc, scale)
        pm.Normal("x", mu=mu, sigma=sigma, observed=x, dims="obs")
    return model


def normal_precision(x: Tensor, *, shape: float, rate: float, mu: float, coords: Coords = None) -> pm.Model:
    """tau ~ Gamma(shape, rate); x ~ N(mu, 1/tau)."""
    with labelled_model(coords, obs=len(x)) as model:
        tau = priors.gamma("tau", shape, rate)
        pm.Normal("x", mu=mu, tau=tau, observed=x, dims="obs")
    return model


def normal_variance(x: Tensor, *, shape: float, scale: float, mu: float, coords: Coords = None) -> pm.Model:
    """variance ~ InvGamma(shape, scale); x ~ N(mu, variance)."""
    with labelled_model(coords, obs=len(x)) as model:
        variance = priors.inverse_gamma("variance", shape, scale)
        pm.Normal("x", mu=mu, sigma=pm.math.sqrt(variance), observed=x, dims="obs")
    return model


def normal_gamma(
    x: Tensor, *, loc: float, kappa: float, shape: float, rate: float, coords: Coords = None
) -> pm.Model:
    """tau ~ Gamma(shape, rate); mu ~ N(loc, 1/(kappa · tau)); x ~ N(mu, 1/tau)."""
    with labelled_model(coords, obs=len(x)) as model:
        tau = priors.gamma("tau", shape, rate)
        mu = priors.conditional_normal("mu", loc, kappa, 1 / tau)
        pm.Normal("x", mu=mu, tau=tau, observed=x, dims="obs")
    return model


def normal_inverse_gamma(
    x: Tensor, *, loc: float, kappa: float, shape: float, scale: float, coords: Coords = None
) -> pm.Model:
    """variance ~ InvGamma(shape, scale); mu ~ N(loc, variance/kappa); x ~ N(mu, variance)."""
    with labelled_model(coords, obs=len(x)) as model:
        variance = priors.inverse_gamma("variance", shape, scale)
        mu = priors.conditional_normal("mu", loc, kappa, variance)
        pm.Normal("x", mu=mu, sigma=pm.math.sqrt(variance), observed=x, dims="obs")
    return model
