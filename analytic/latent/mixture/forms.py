"""Recognises the components that have a fast path. Any other goes by its own methods alone."""

from typing import NamedTuple

import numpy as np

from bayeszoo.analytic.conjugate.binary import BetaPrior
from bayeszoo.analytic.conjugate.categorical import DirichletPrior
from bayeszoo.analytic.conjugate.counts import GammaPoisson
from bayeszoo.analytic.conjugate.normal_gamma import NormalGamma, NormalInverseGamma
from bayeszoo.analytic.conjugate.normal_wishart import NormalInverseWishart, NormalWishart
from bayeszoo.analytic.core.types import Array
from bayeszoo.analytic.families.dirichlet import pair
from bayeszoo.analytic.latent.mixture.model import Row


class Gaussians(NamedTuple):
    """K normal-Wishart distributions, with inverse scales R'R. A normal-gamma is the case D = 1."""

    loc: Array
    kappa: Array
    df: Array
    root: Array


def as_gaussians(stack: Row) -> Gaussians | None:
    """Return a batch of Gaussian components with unknown mean and spread in one form, or else None."""
    if type(stack) not in (NormalGamma, NormalInverseGamma, NormalWishart, NormalInverseWishart):
        return None
    state = vars(stack)
    if "df" in state:
        return Gaussians(state["loc"], state["kappa"], state["df"], np.ascontiguousarray(state["_root"]))
    root = np.sqrt(2 * state["rate"])[:, None, None]
    return Gaussians(state["loc"][:, None], state["kappa"], 2 * state["shape"], root)


def from_gaussians(stack: Row, form: Gaussians) -> Row:
    """Undo `as_gaussians`, giving a batch of the same class as `stack`."""
    if "df" in vars(stack):
        return stack._with(loc=form.loc, kappa=form.kappa, df=form.df, _root=form.root)
    return stack._with(
        loc=form.loc[:, 0], kappa=form.kappa, shape=form.df / 2, rate=form.root[:, 0, 0] ** 2 / 2
    )


def concentrations(prior: Row) -> Array | None:
    """Return a beta or Dirichlet prior's concentrations by batch, element and outcome, or else None."""
    if not _is_built_in(prior):
        return None
    if isinstance(prior, BetaPrior):
        return pair(prior.a, prior.b).reshape(*prior._batch, -1, 2)
    return prior._alpha[..., None, :] if isinstance(prior, DirichletPrior) else None


def shapes_and_rates(stack: Row) -> Array | None:
    """Return a batch of Poisson components' shapes and rates, laid out as `concentrations`, or else None."""
    return pair(stack.shape, stack.rate)[:, None] if type(stack) is GammaPoisson else None


def _is_built_in(prior: Row) -> bool:
    """A user's subclass may change any formula, which a fast path would ignore."""
    return type(prior).__module__.startswith("bayeszoo.")
