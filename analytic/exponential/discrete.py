"""The exponential forms of the rows for counts."""

from typing import Any

import numpy as np
import scipy

from bayeszoo.analytic.conjugate.binary import BetaBernoulli, BetaBinomial
from bayeszoo.analytic.conjugate.categorical import DirichletMultinomial, DirichletPrior
from bayeszoo.analytic.conjugate.counts import GammaPoisson
from bayeszoo.analytic.conjugate.trials import UntilSuccess
from bayeszoo.analytic.core.data import Data
from bayeszoo.analytic.core.types import Array, Real
from bayeszoo.analytic.exponential.form import Form, one_parameter, vector


def _log_factorial(n: Real) -> Real:
    return scipy.special.gammaln(n + 1)


def binomial(model: BetaBernoulli | BetaBinomial) -> Form:
    """eta = logit p; the statistic is x, and A = log(1 + exp eta) for each trial."""
    if np.ndim(model.a):
        return _bits(model)

    def trials(data: Data) -> Real:
        return data.arrays.get("trials", 1.0)

    def log_coefficient(data: Data) -> Real:
        n, x = trials(data), data["x"]
        return _log_factorial(n) - _log_factorial(x) - _log_factorial(n - x)

    return one_parameter(
        "p",
        "x",
        natural=scipy.special.logit,
        usual=scipy.special.expit,
        statistic=lambda data: data["x"],
        log_base=log_coefficient,
        log_normaliser=lambda eta: np.logaddexp(0, eta),
        size=trials,
        size_terms=("trials",),
        count=model.a + model.b - 2,
        total=model.a - 1,
        hyperparameters=_beta,
    )


def _beta(trials: Real, successes: Real) -> dict[str, Any]:
    return {"a": successes + 1, "b": trials - successes + 1}


def _bits(model: BetaBernoulli | BetaBinomial) -> Form:
    labels = model.coords["feature"]
    return Form(
        terms=[f"x[{label}]" for label in labels],
        natural=lambda values: scipy.special.logit(values["p"]),
        usual=lambda eta: {"p": scipy.special.expit(eta)},
        statistic=lambda data: data["x"],
        parts=lambda eta: np.logaddexp(0, eta),
        size_terms=[f"trials[{label}]" for label in labels],
        count=model.a + model.b - 2,
        total=model.a - 1,
        hyperparameters=_beta,
    )


def multinomial(model: DirichletPrior) -> Form:
    """eta = log(p[k] / p[last]) for all but the last category; A = log(1 + Σ exp eta) for each trial."""
    labels = model.coords["category"]

    def counts(data: Data) -> Array:
        is_counts = isinstance(model, DirichletMultinomial)
        return data["x"] if is_counts else np.equal.outer(data["x"], np.arange(len(labels))).astype(float)

    def with_last(eta: Array) -> Array:
        return np.insert(eta, eta.shape[-1], 0.0, axis=-1)

    return Form(
        terms=[f"count[{label}]" for label in labels[:-1]],
        natural=lambda values: np.log(values["p"][..., :-1]) - np.log(values["p"][..., -1:]),
        usual=lambda eta: {"p": scipy.special.softmax(with_last(eta), axis=-1)},
        statistic=lambda data: counts(data)[:, :-1],
        log_base=lambda data: _log_factorial(counts(data).sum(1)) - _log_factorial(counts(data)).sum(1),
        parts=lambda eta: scipy.special.logsumexp(with_last(eta), axis=-1, keepdims=True),
        size=lambda data: vector(counts(data).sum(axis=1)),
        size_terms=("trials",),
        count=np.sum(model._alpha - 1),
        total=model._alpha[:-1] - 1,
        hyperparameters=lambda count, total: {"alpha": np.append(total, count - total.sum()) + 1},
    )


def poisson(model: GammaPoisson) -> Form:
    """eta = log lam; the statistic is x, and A = exp eta for each unit of exposure."""
    return one_parameter(
        "lam",
        "x",
        natural=np.log,
        usual=np.exp,
        statistic=lambda data: data["x"],
        log_base=lambda data: data["x"] * np.log(data["exposure"]) - _log_factorial(data["x"]),
        log_normaliser=np.exp,
        size=lambda data: data["exposure"],
        size_terms=("exposure",),
        count=model.rate,
        total=model.shape - 1,
        hyperparameters=lambda count, total: {"shape": total + 1, "rate": count},
    )


def negative_binomial(model: UntilSuccess) -> Form:
    """eta = log(1 - p); the statistic is x, and A = least · eta - successes · log p."""
    successes, least = model._successes, model._least

    def log_coefficient(data: Data) -> Real:
        failures = data["x"] - least
        return (
            _log_factorial(failures + successes - 1)
            - _log_factorial(failures)
            - _log_factorial(successes - 1)
        )

    return one_parameter(
        "p",
        "x",
        natural=lambda p: np.log1p(-p),
        usual=lambda eta: -np.expm1(eta),
        statistic=lambda data: data["x"],
        log_base=log_coefficient,
        log_normaliser=lambda eta: least * eta - successes * np.log(-np.expm1(eta)),
        count=(model.a - 1) / successes,
        total=model.b - 1 + least * (model.a - 1) / successes,
        hyperparameters=lambda count, total: {"a": count * successes + 1, "b": total - least * count + 1},
    )
