"""Twins for generative classifiers. `y` holds class numbers from 0, and `queries` the rows to classify."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from bayeszoo.models.layout import Tensor, labelled_model


def gaussian_classifier(X: Tensor, y: Tensor, queries: Tensor, *, shared: bool = True) -> pm.Model:
    """y ~ Categorical(share); rows ~ N(mu[y], L L'), with one lower-triangular L or one for each class.

    The priors are flat, so the mode is the maximum-likelihood fit. "probability" is p(class | query).
    """
    n_classes, d = int(np.max(y)) + 1, X.shape[1]
    with labelled_model(None, label=n_classes, feature=d, query=len(queries)) as model:
        share = pm.Dirichlet("share", np.ones(n_classes), dims="label")
        mu = pm.Flat("mu", dims=("label", "feature"))
        shape = (1 if shared else n_classes, d, d)
        log_diagonal, below = pm.Flat("log_diagonal", shape=shape[:2]), pm.Flat("below", shape=shape)
        factors = pt.exp(log_diagonal)[..., None] * np.eye(d) + below * np.tri(d, k=-1)
        pm.Categorical("y", p=share, observed=y)
        scores = []
        for k in range(n_classes):
            factor = factors[0 if shared else k]
            pm.MvNormal(f"x_{k}", mu=mu[k], chol=factor, observed=X[y == k])
            scores.append(pt.log(share[k]) + pm.logp(pm.MvNormal.dist(mu=mu[k], chol=factor), queries))
        pm.Deterministic(
            "probability", pm.math.softmax(pt.stack(scores, axis=1), axis=1), dims=("query", "label")
        )
    return model


def naive_bayes(
    X: Tensor,
    y: Tensor,
    queries: Tensor,
    *,
    loc: float,
    kappa: float,
    shape: float,
    rate: float,
    a: float,
    b: float,
) -> pm.Model:
    """In each class, column 0 is normal with a normal-gamma prior, and column 1 a bit with a beta prior.

    "likelihood" is p(query | class, unknowns). Its posterior mean times p(class), normalised over the
    classes, is the posterior class probability.
    """
    with labelled_model(None, label=int(np.max(y)) + 1, query=len(queries)) as model:
        tau = pm.Gamma("tau", alpha=shape, beta=rate, dims="label")
        mu = pm.Normal("mu", mu=loc, tau=kappa * tau, dims="label")
        p = pm.Beta("p", alpha=a, beta=b, dims="label")
        pm.Normal("measurement", mu=mu[y], tau=tau[y], observed=X[:, 0])
        pm.Bernoulli("bit", p=p[y], observed=X[:, 1])
        of_measurement = pm.logp(pm.Normal.dist(mu=mu, tau=tau), queries[:, :1])
        of_bit = pm.logp(pm.Bernoulli.dist(p=p), queries[:, 1:])
        pm.Deterministic("likelihood", pt.exp(of_measurement + of_bit), dims=("query", "label"))
    return model
