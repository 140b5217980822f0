"""Twins for mixtures. The labels are summed out, so NUTS can sample them."""

from collections.abc import Sequence

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.tensor.linalg import inv

from bayeszoo.models import priors
from bayeszoo.models.layout import Coords, Tensor, labelled_model

ROWS = ("obs", "feature")
VECTORS = ("component", "feature")


def gaussian_mixture(
    x: Tensor, *, weights: Tensor, loc: float, kappa: float, shape: float, rate: float, coords: Coords = None
) -> pm.Model:
    """weights ~ Dirichlet; each (mu, tau) ~ normal-gamma; x ~ Σ weights[k] N(mu[k], 1/tau[k])."""
    with labelled_model(coords, obs=len(x), component=len(weights)) as model:
        w = mixing_weights(weights)
        tau = priors.gamma("tau", shape, rate, dims="component")
        mu = priors.conditional_normal("mu", loc, kappa, 1 / tau, dims="component")
        pm.Mixture("x", w=w, comp_dists=pm.Normal.dist(mu=mu, tau=tau), observed=x, dims="obs")
    return model


def mvgaussian_mixture(
    x: Tensor, *, weights: Tensor, loc: Tensor, kappa: float, df: float, scale: Tensor, coords: Coords = None
) -> pm.Model:
    """weights ~ Dirichlet; each (mu, precision) ~ normal-Wishart; rows ~ Σ weights[k] N(mu, precision⁻¹)."""
    with labelled_model(coords, obs=len(x), component=len(weights), feature=len(loc)) as model:
        w = mixing_weights(weights)
        covariance = inv(priors.wishart("precision", df, scale, dims=(*VECTORS, "feature_bis")))
        mu = priors.conditional_mvnormal("mu", loc, kappa, covariance, dims=VECTORS)
        pm.Mixture("x", w=w, comp_dists=pm.MvNormal.dist(mu=mu, cov=covariance), observed=x, dims=ROWS)
    return model


def poisson_mixture(
    x: Tensor, *, exposure: Tensor = 1.0, weights: Tensor, shape: float, rate: float, coords: Coords = None
) -> pm.Model:
    """weights ~ Dirichlet; each lam ~ Gamma(shape, rate); x ~ Σ weights[k] Poisson(lam[k] · exposure)."""
    with labelled_model(coords, obs=len(x), component=len(weights)) as model:
        w = mixing_weights(weights)
        lam = priors.gamma("lam", shape, rate, dims="component")
        components = pm.Poisson.dist(mu=lam * np.expand_dims(exposure, -1))
        pm.Mixture("x", w=w, comp_dists=components, observed=x, dims="obs")
    return model


def bernoulli_mixture(x: Tensor, *, weights: Tensor, a: Tensor, b: Tensor, coords: Coords = None) -> pm.Model:
    """weights ~ Dirichlet; each p ~ Beta(a, b); rows ~ Σ weights[k] Π Bernoulli(p[k, d])."""

    # pm.Mixture would let each cell pick a component of its own. A row's cells must pick one together.
    def logp(rows: Tensor, w: Tensor, p: Tensor) -> Tensor:
        of_cells = pm.logp(pm.Bernoulli.dist(p=p), rows[..., None, :])
        return pt.logsumexp(pt.log(w) + of_cells.sum(axis=-1), axis=-1)

    def draw(w: Tensor, p: Tensor, size: Tensor) -> Tensor:
        member = pm.Multinomial.dist(n=1, p=w, size=size)
        return pm.Bernoulli.dist(p=(member[..., None] * p).sum(axis=-2))

    with labelled_model(coords, obs=len(x), component=len(weights), feature=np.shape(a)[-1]) as model:
        w = mixing_weights(weights)
        p = priors.beta("p", a, b, dims=VECTORS)
        pm.CustomDist("x", w, p, dist=draw, logp=logp, signature="(k),(k,d)->(d)", observed=x, dims=ROWS)
    return model


def mixture_of(twins: Sequence[pm.Model], *, weights: Tensor, coords: Coords = None) -> pm.Model:
    """Mix any twins of the same data, one for each component, which must not be used again.

    Component k's `mu` becomes the free variable `mu_k`, and `mu` is those stacked.
    """
    first = twins[0]
    (observed,) = first.observed_RVs
    names = [rv.name for rv in first.free_RVs]
    dims = {name: tuple(first.named_vars_to_dims.get(name, ())) for name in [*names, observed.name]}
    with labelled_model({**first.coords, **(coords or {})}, component=len(weights)) as model:
        w = mixing_weights(weights)
        for k, twin in enumerate(twins):
            for name, rv in zip(names, twin.free_RVs, strict=True):
                transform, start = twin.rvs_to_transforms[rv], twin.rvs_to_initial_values[rv]
                model.register_rv(
                    rv, f"{name}_{k}", dims=dims[name], default_transform=transform, initval=start
                )
            for potential in twin.potentials:
                pm.Potential(f"{potential.name}_{k}", potential)
        for name in names:
            stacked = pt.stack([model[f"{name}_{k}"] for k in range(len(twins))])
            pm.Deterministic(name, stacked, dims=("component", *dims[name]))
        components = [twin.observed_RVs[0] for twin in twins]
        # PyMC reads a list of one as a single distribution that holds every component.
        copies = components if len(twins) > 1 else 2 * components
        shares = w if len(twins) > 1 else np.array([0.5, 0.5])
        data = first.rvs_to_values[observed]
        pm.Mixture(observed.name, w=shares, comp_dists=copies, observed=data, dims=dims[observed.name])
    return model


def mixing_weights(concentrations: Tensor) -> Tensor:
    """Add the weights. A lone component's is 1, which leaves nothing to sample."""
    if len(concentrations) == 1:
        return pm.Deterministic("weights", pt.ones(1), dims="component")
    return pm.Dirichlet("weights", a=concentrations, dims="component")
