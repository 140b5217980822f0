"""Twins for linear regression. X is the design matrix as given; no column is added.

An improper prior gives `precision` in place of `cov`.
"""

import pymc as pm

from bayeszoo.models import priors
from bayeszoo.models.layout import Coords, Tensor, labelled_model


def regression_known_noise(
    X: Tensor,
    y: Tensor,
    *,
    loc: Tensor,
    cov: Tensor = None,
    precision: Tensor = None,
    sigma: float,
    coords: Coords = None,
) -> pm.Model:
    """w ~ N(loc, cov); y ~ N(Xw, sigma²)."""
    with labelled_model(coords, obs=len(y), feature=len(loc)) as model:
        w = priors.mvnormal("w", loc, cov, precision)
        pm.Normal("y", mu=X @ w, sigma=sigma, observed=y, dims="obs")
    return model


def linear_regression(
    X: Tensor,
    y: Tensor,
    *,
    loc: Tensor,
    cov: Tensor = None,
    precision: Tensor = None,
    shape: float,
    scale: float,
    coords: Coords = None,
) -> pm.Model:
    """variance ~ InvGamma(shape, scale); w ~ N(loc, variance · cov); y ~ N(Xw, variance)."""
    with labelled_model(coords, obs=len(y), feature=len(loc)) as model:
        variance = priors.inverse_gamma("variance", shape, scale)
        w = priors.mvnormal("w", loc, cov, precision, variance)
        pm.Normal("y", mu=X @ w, sigma=pm.math.sqrt(variance), observed=y, dims="obs")
    return model


def multivariate_regression(
    X: Tensor,
    y: Tensor,
    *,
    loc: Tensor,
    cov: Tensor = None,
    precision: Tensor = None,
    df: float,
    scale: Tensor,
    coords: Coords = None,
) -> pm.Model:
    """covariance ~ InvWishart(df, scale); w ~ MatrixNormal(loc, cov, covariance); y ~ N(Xw, covariance)."""
    with labelled_model(coords, obs=len(y), feature=len(loc), output=len(scale)) as model:
        covariance = priors.inverse_wishart("covariance", df, scale, dims=("output", "output_bis"))
        w = priors.matrix_normal("w", loc, cov, precision, covariance, dims=("feature", "output"))
        pm.MvNormal("y", mu=X @ w, cov=covariance, observed=y, dims=("obs", "output"))
    return model
