"""Twins for trials that go on until a set number of successes."""

import pymc as pm

from bayeszoo.models import priors
from bayeszoo.models.layout import Coords, Tensor, labelled_model


def beta_geometric(x: Tensor, *, a: float, b: float, coords: Coords = None) -> pm.Model:
    """p ~ Beta(a, b); x ~ Geometric(p), which counts the success too."""
    with labelled_model(coords, obs=len(x)) as model:
        p = priors.beta("p", a, b)
        pm.Geometric("x", p=p, observed=x, dims="obs")
    return model


def beta_negative_binomial(
    x: Tensor, *, a: float, b: float, successes: float, coords: Coords = None
) -> pm.Model:
    """p ~ Beta(a, b); x ~ NegativeBinomial(successes, p), which counts only the failures."""
    with labelled_model(coords, obs=len(x)) as model:
        p = priors.beta("p", a, b)
        pm.NegativeBinomial("x", n=successes, p=p, observed=x, dims="obs")
    return model
