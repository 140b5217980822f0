"""The twin of a network with one hidden layer of sigmoid units."""

import pymc as pm

from bayeszoo.models.layout import Tensor, labelled_model


def network(X: Tensor, targets: Tensor, *, n_hidden: int, importance: Tensor, alpha: float) -> pm.Model:
    """Every weight ~ N(0, 1/alpha); targets ~ N(σ(V σ(W x + b) + c), 1/importance).

    Its log density is a constant minus the weighted squared error with weight decay.
    """
    sizes = {"obs": len(X), "feature": X.shape[1], "hidden": n_hidden, "output": targets.shape[1]}
    with labelled_model(None, **sizes) as model:
        W = pm.Normal("W", tau=alpha, dims=("hidden", "feature"))
        b = pm.Normal("b", tau=alpha, dims="hidden")
        V = pm.Normal("V", tau=alpha, dims=("output", "hidden"))
        c = pm.Normal("c", tau=alpha, dims="output")
        outputs = pm.math.sigmoid(pm.math.sigmoid(X @ W.T + b) @ V.T + c)
        pm.Normal("targets", mu=outputs, tau=importance, observed=targets, dims=("obs", "output"))
    return model
