"""Twins for successes and failures."""

import numpy as np
import pymc as pm

from bayeszoo.models import priors
from bayeszoo.models.layout import Coords, Tensor, labelled_model


def beta_bernoulli(x: Tensor, *, a: Tensor, b: Tensor, coords: Coords = None) -> pm.Model:
    """p ~ Beta(a, b); x ~ Bernoulli(p). Rows of bits have one p for each column."""
    dims = ("obs", "feature")[: np.ndim(x)]
    with labelled_model(coords, **dict(zip(dims, np.shape(x), strict=True))) as model:
        p = priors.beta("p", a, b, dims=dims[1:] or None)
        pm.Bernoulli("x", p=p, observed=x, dims=dims)
    return model


def beta_binomial(x: Tensor, *, trials: Tensor, a: float, b: float, coords: Coords = None) -> pm.Model:
    """p ~ Beta(a, b); x ~ Binomial(trials, p)."""
    with labelled_model(coords, obs=len(x)) as model:
        p = priors.beta("p", a, b)
        pm.Binomial("x", n=trials, p=p, observed=x, dims="obs")
    return model
