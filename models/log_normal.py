"""The twin for log-normal data."""

import pymc as pm

from bayeszoo.models import priors
from bayeszoo.models.layout import Coords, Tensor, labelled_model


def log_normal(
    x: Tensor, *, loc: float, kappa: float, shape: float, rate: float, coords: Coords = None
) -> pm.Model:
    """tau ~ Gamma(shape, rate); mu ~ N(loc, 1/(kappa · tau)); log x ~ N(mu, 1/tau)."""
    with labelled_model(coords, obs=len(x)) as model:
        tau = priors.gamma("tau", shape, rate)
        mu = priors.conditional_normal("mu", loc, kappa, 1 / tau)
        pm.LogNormal("x", mu=mu, tau=tau, observed=x, dims="obs")
    return model
