"""Twins for choices among categories."""

import numpy as np
import pymc as pm

from bayeszoo.models.layout import Coords, Tensor, labelled_model


def dirichlet_categorical(x: Tensor, *, alpha: Tensor, coords: Coords = None) -> pm.Model:
    """p ~ Dirichlet(alpha); x ~ Categorical(p), coded from 0."""
    with labelled_model(coords, obs=len(x), category=len(alpha)) as model:
        p = pm.Dirichlet("p", a=alpha, dims="category")
        pm.Categorical("x", p=p, observed=x, dims="obs")
    return model


def dirichlet_multinomial(x: Tensor, *, alpha: Tensor, coords: Coords = None) -> pm.Model:
    """p ~ Dirichlet(alpha); each row of x ~ Multinomial(its sum, p)."""
    with labelled_model(coords, obs=len(x), category=len(alpha)) as model:
        p = pm.Dirichlet("p", a=alpha, dims="category")
        pm.Multinomial("x", n=np.sum(x, axis=1), p=p, observed=x, dims=("obs", "category"))
    return model
