"""The twin of the Karhunen-Loève expansion."""

import numpy as np
import pymc as pm

from bayeszoo.models.layout import Tensor, labelled_model


def probabilistic_pca(X: Tensor, *, n_components: int) -> pm.Model:
    """z ~ N(0, I); rows ~ N(mu + W z, variance · I), with z integrated out and flat priors.

    At the mode, the columns of W span the leading eigenvectors, in any rotation.
    """
    d = X.shape[1]
    with labelled_model(None, obs=len(X), feature=d, component=n_components) as model:
        mu = pm.Flat("mu", dims="feature")
        W = pm.Flat("W", dims=("feature", "component"))
        variance = pm.HalfFlat("variance")
        pm.MvNormal("x", mu=mu, cov=W @ W.T + variance * np.eye(d), observed=X, dims=("obs", "feature"))
    return model
