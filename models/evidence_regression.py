"""The twin of evidence regression: alpha and beta get priors and are sampled, not maximised."""

import pymc as pm

from bayeszoo.models.layout import Coords, Tensor, labelled_model


def evidence_regression(
    X: Tensor,
    y: Tensor,
    *,
    alpha_prior: tuple[float, float],
    beta_prior: tuple[float, float],
    coords: Coords = None,
) -> pm.Model:
    """alpha, beta ~ Gamma(shape, rate); w ~ N(0, I / alpha); y ~ N(Xw, 1 / beta). No column is added to X."""
    with labelled_model(coords, obs=len(y), feature=X.shape[1]) as model:
        alpha = pm.Gamma("alpha", *alpha_prior)
        beta = pm.Gamma("beta", *beta_prior)
        w = pm.Normal("w", mu=0, tau=alpha, dims="feature")
        pm.Normal("y", mu=X @ w, tau=beta, observed=y, dims="obs")
    return model
