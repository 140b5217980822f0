"""Twins for unknown shapes. Each prior is the likelihood of `count` pseudo-observations."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from bayeszoo.models.layout import Coords, Tensor, labelled_model
from bayeszoo.models.normalised import kernel_prior

# Pseudo-observations that are all equal make a prior improper, though rounding may say otherwise.
_BEYOND_ROUNDING = 1 - 1e-13


def gamma_shape(x: Tensor, *, count: float, sum_log: float, rate: float, coords: Coords = None) -> pm.Model:
    """p(shape) ∝ (rate^shape / Γ(shape))^count exp(shape · sum_log); x ~ Gamma(shape, rate)."""

    def log_kernel(shape: Tensor) -> Tensor:
        return count * (shape * np.log(rate) - pt.gammaln(shape)) + shape * sum_log

    with labelled_model(coords, obs=len(x)) as model:
        (shape,) = kernel_prior(["shape"], log_kernel, proper=count > 0)
        pm.Gamma("x", alpha=shape, beta=rate, observed=x, dims="obs")
    return model


def gamma_shape_rate(
    x: Tensor, *, count: float, total: float, sum_log: float, coords: Coords = None
) -> pm.Model:
    """p(shape, rate) ∝ (rate^shape / Γ(shape))^count exp(shape · sum_log - rate · total); x ~ Gamma."""

    def log_kernel(shape: Tensor, rate: Tensor) -> Tensor:
        return count * (shape * pt.log(rate) - pt.gammaln(shape)) + shape * sum_log - rate * total

    proper = count > 0 and np.exp(sum_log / count) < total / count * _BEYOND_ROUNDING
    with labelled_model(coords, obs=len(x)) as model:
        shape, rate = kernel_prior(["shape", "rate"], log_kernel, proper=proper)
        pm.Gamma("x", alpha=shape, beta=rate, observed=x, dims="obs")
    return model


def beta_shapes(
    x: Tensor, *, count: float, sum_log: float, sum_log1m: float, coords: Coords = None
) -> pm.Model:
    """p(a, b) ∝ exp(a · sum_log + b · sum_log1m) / B(a, b)^count; x ~ Beta(a, b)."""

    def log_kernel(a: Tensor, b: Tensor) -> Tensor:
        return count * (pt.gammaln(a + b) - pt.gammaln(a) - pt.gammaln(b)) + a * sum_log + b * sum_log1m

    proper = count > 0 and np.exp(sum_log / count) + np.exp(sum_log1m / count) < _BEYOND_ROUNDING
    with labelled_model(coords, obs=len(x)) as model:
        a, b = kernel_prior(["a", "b"], log_kernel, proper=proper)
        pm.Beta("x", alpha=a, beta=b, observed=x, dims="obs")
    return model
