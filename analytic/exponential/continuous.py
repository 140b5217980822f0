"""The exponential forms of the rows for positive numbers, proportions and angles."""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy

from bayeszoo.analytic.conjugate.circular import VonMisesConcentration, VonMisesMean
from bayeszoo.analytic.conjugate.gamma_data import GammaPrior, KnownShape
from bayeszoo.analytic.conjugate.lifetimes import ExponentialData
from bayeszoo.analytic.conjugate.shapes import BetaShapes, GammaShape, GammaShapeRate
from bayeszoo.analytic.core.angles import log_i0, wrap
from bayeszoo.analytic.core.data import Data
from bayeszoo.analytic.core.special import LOG_2PI
from bayeszoo.analytic.core.types import Array, Real
from bayeszoo.analytic.exponential.form import Form, one_parameter, vector

# The statistic of each row with a gamma prior on a rate, by the name of its unknown.
_TRANSFORMS = {"lam": "x", "beta": "1/x", "index": "log(x/minimum)", "theta": "x^known_shape"}


def _if_positive(x: Array) -> Array:
    return np.where(x > 0, x, np.nan)


def _same(x: Array) -> Array:
    return x


def _gamma_rate(model: GammaPrior, k: float, y: Callable[[Array], Array], **rest: Any) -> Form:
    """For y ~ Gamma(k, t): eta = -t; the statistic is y, and A = -k log(-eta)."""
    family = model._family()
    return one_parameter(
        family.name,
        _TRANSFORMS[family.name],
        natural=lambda value: -family.gamma_variable(value),
        usual=lambda eta: family.gamma_variable(-eta),
        statistic=lambda data: y(data["x"]),
        log_normaliser=lambda eta: -k * np.log(-eta),
        count=(model.shape - model._flat_shape) / k,
        total=model.rate,
        hyperparameters=lambda count, total: dict(
            zip(model.hyperparameter_names, (k * count + model._flat_shape, total), strict=True)
        ),
        **rest,
    )


def known_shape(model: KnownShape) -> Form:
    """The form of gamma or inverse gamma data."""
    k = model.known_shape

    def log_base(data: Data) -> Real:
        return k * np.log(model._transformed(data["x"])) - np.log(data["x"]) - scipy.special.gammaln(k)

    return _gamma_rate(model, k, model._transformed, log_base=log_base)


def waits(model: ExponentialData) -> Form:
    """The form of exponential, Pareto or Weibull data. A censored row has a statistic but no size."""
    return _gamma_rate(
        model,
        1.0,
        model._waits,
        log_base=lambda data: model._log_slope(data["x"]),
        size=model._events,
        size_terms=("events",),
    )


def gamma_shape(model: GammaShape) -> Form:
    """eta = shape; the statistic is log x, and A = log Γ(eta) - eta log rate."""
    return one_parameter(
        "shape",
        "log x",
        natural=_same,
        usual=_same,
        statistic=lambda data: np.log(data["x"]),
        log_base=lambda data: -np.log(data["x"]) - model.rate * data["x"],
        log_normaliser=lambda eta: scipy.special.gammaln(_if_positive(eta)) - eta * np.log(model.rate),
        count=model.count,
        total=model.sum_log,
        hyperparameters=lambda count, total: {"count": count, "sum_log": total},
    )


def gamma_shape_rate(model: GammaShapeRate) -> Form:
    """eta = (shape, -rate); the statistic is (log x, x), and A = log Γ(shape) - shape log rate."""

    def parts(eta: Array) -> Array:
        shape, rate = _if_positive(eta[..., 0]), -eta[..., 1]
        return vector(scipy.special.gammaln(shape) - shape * np.log(rate))

    return Form(
        terms=("log x", "x"),
        natural=lambda values: vector(values["shape"], -values["rate"]),
        usual=lambda eta: {"shape": eta[..., 0], "rate": -eta[..., 1]},
        statistic=lambda data: vector(np.log(data["x"]), data["x"]),
        log_base=lambda data: -np.log(data["x"]),
        parts=parts,
        count=model.count,
        total=(model.sum_log, model.total),
        hyperparameters=lambda count, total: {"count": count[0], "total": total[1], "sum_log": total[0]},
    )


def beta_shapes(model: BetaShapes) -> Form:
    """eta = (a, b); the statistic is (log x, log(1 - x)), and A = log B(a, b)."""
    return Form(
        terms=("log x", "log(1 - x)"),
        natural=lambda values: vector(values["a"], values["b"]),
        usual=lambda eta: {"a": eta[..., 0], "b": eta[..., 1]},
        statistic=lambda data: vector(np.log(data["x"]), np.log1p(-data["x"])),
        log_base=lambda data: -np.log(data["x"]) - np.log1p(-data["x"]),
        parts=lambda eta: vector(scipy.special.betaln(*np.moveaxis(_if_positive(eta), -1, 0))),
        count=model.count,
        total=(model.sum_log, model.sum_log1m),
        hyperparameters=lambda count, total: {"count": count[0], "sum_log": total[0], "sum_log1m": total[1]},
    )


def von_mises_mean(model: VonMisesMean) -> Form:
    """eta = concentration · (cos mu, sin mu); the statistic is (cos x, sin x), and A = log 2π I₀(|eta|).

    A is the same for every mu, so any count fits the prior. The one given is the least with that total.
    """

    def direction(angle: Real) -> Array:
        return vector(np.cos(angle), np.sin(angle))

    def angle(arrow: Array) -> Real:
        return wrap(np.arctan2(arrow[..., 1], arrow[..., 0]))

    return Form(
        terms=("cos x", "sin x"),
        natural=lambda values: model.concentration * direction(values["mu"]),
        usual=lambda eta: {"mu": angle(eta)},
        statistic=lambda data: direction(data["x"]),
        parts=lambda eta: vector(LOG_2PI + log_i0(np.linalg.norm(eta, axis=-1))),
        count=model.kappa / model.concentration,
        total=model.kappa / model.concentration * direction(model.loc),
        hyperparameters=lambda _, total: {
            "loc": angle(total),
            "kappa": model.concentration * np.hypot(*total),
        },
    )


def von_mises_concentration(model: VonMisesConcentration) -> Form:
    """eta = concentration; the statistic is cos(x - mu), and A = log 2π I₀(eta)."""
    return one_parameter(
        "concentration",
        "cos(x - mu)",
        natural=_same,
        usual=_same,
        statistic=lambda data: np.cos(data["x"] - model.mu),
        log_normaliser=lambda eta: LOG_2PI + log_i0(np.where(eta >= 0, eta, np.nan)),
        count=model.count,
        total=model.sum_cos,
        hyperparameters=lambda count, total: {"count": count, "sum_cos": total},
    )
