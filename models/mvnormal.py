"""Twins for rows of correlated normal measurements.

An improper prior gives `precision` in place of `cov`, or `inverse_scale` in place of a Wishart's `scale`.
"""

import pymc as pm

from bayeszoo.models import priors
from bayeszoo.models.layout import Coords, Tensor, labelled_model

ROWS = ("obs", "feature")


def mvnormal_mean(
    x: Tensor,
    *,
    loc: Tensor,
    cov: Tensor = None,
    precision: Tensor = None,
    noise_cov: Tensor,
    coords: Coords = None,
) -> pm.Model:
    """mu ~ N(loc, cov); rows ~ N(mu, noise_cov)."""
    with labelled_model(coords, obs=len(x), feature=len(loc)) as model:
        mu = priors.mvnormal("mu", loc, cov, precision)
        pm.MvNormal("x", mu=mu, cov=noise_cov, observed=x, dims=ROWS)
    return model


def mvnormal_precision(
    x: Tensor,
    *,
    df: float,
    scale: Tensor = None,
    inverse_scale: Tensor = None,
    mu: Tensor,
    coords: Coords = None,
) -> pm.Model:
    """precision ~ Wishart(df, scale); rows ~ N(mu, precision⁻¹)."""
    with labelled_model(coords, obs=len(x), feature=len(mu)) as model:
        precision = priors.wishart("precision", df, scale, inverse_scale)
        pm.MvNormal("x", mu=mu, cov=priors.inverse(precision), observed=x, dims=ROWS)
    return model


def mvnormal_covariance(
    x: Tensor, *, df: float, scale: Tensor, mu: Tensor, coords: Coords = None
) -> pm.Model:
    """covariance ~ InvWishart(df, scale); rows ~ N(mu, covariance)."""
    with labelled_model(coords, obs=len(x), feature=len(mu)) as model:
        covariance = priors.inverse_wishart("covariance", df, scale)
        pm.MvNormal("x", mu=mu, cov=covariance, observed=x, dims=ROWS)
    return model


def normal_wishart(
    x: Tensor,
    *,
    loc: Tensor,
    kappa: float,
    df: float,
    scale: Tensor = None,
    inverse_scale: Tensor = None,
    coords: Coords = None,
) -> pm.Model:
    """precision ~ Wishart(df, scale); mu ~ N(loc, (kappa · precision)⁻¹); rows ~ N(mu, precision⁻¹)."""
    with labelled_model(coords, obs=len(x), feature=len(loc)) as model:
        covariance = priors.inverse(priors.wishart("precision", df, scale, inverse_scale))
        mu = priors.conditional_mvnormal("mu", loc, kappa, covariance)
        pm.MvNormal("x", mu=mu, cov=covariance, observed=x, dims=ROWS)
    return model


def normal_inverse_wishart(
    x: Tensor, *, loc: Tensor, kappa: float, df: float, scale: Tensor, coords: Coords = None
) -> pm.Model:
    """covariance ~ InvWishart(df, scale); mu ~ N(loc, covariance/kappa); rows ~ N(mu, covariance)."""
    with labelled_model(coords, obs=len(x), feature=len(loc)) as model:
        covariance = priors.inverse_wishart("covariance", df, scale)
        mu = priors.conditional_mvnormal("mu", loc, kappa, covariance)
        pm.MvNormal("x", mu=mu, cov=covariance, observed=x, dims=ROWS)
    return model
