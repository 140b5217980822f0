"""Every update rule and predictive, as `explain` and the conjugate table show them.

The formulas are in the notation of `notation.py`. They are for reading only: the tests evaluate them as
written, and hold them against `update` and `log_predictive`.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayeszoo.analytic.core.linalg import gram
from bayeszoo.analytic.core.types import Array, Real

# Takes the row's sufficient statistic and its posterior.
type Summary = Callable[[Any, Any], Real]


@dataclass(frozen=True)
class Rule:
    """A row's update and predictive, and how to find each summary of the data that the update names."""

    updates: tuple[str, ...]
    predictive: str
    summaries: Mapping[str, Summary]
    # The normaliser of a prior that has no standard name.
    normaliser: str | None = None


def _design(s: Any, model: Any) -> Array:
    """Return a few rows that have the same products as all of X; `_targets` has their y."""
    return np.asarray(s.root[:, : model._features])


def _targets(s: Any, model: Any) -> Array:
    return np.asarray(s.root[:, model._features :].reshape(-1, *model.loc.shape[1:]))


def _residual_products(s: Any, model: Any) -> Real:
    residuals = _targets(s, model) - _design(s, model) @ model.loc
    return residuals.T @ residuals


COUNT: dict[str, Summary] = {"n": lambda s, _: s.count}
_MEAN: dict[str, Summary] = {**COUNT, "x̄": lambda s, _: s.mean}
_MOMENTS: dict[str, Summary] = {**_MEAN, "Σ (x - x̄)²": lambda s, _: s.scatter}
_ABOUT_MU: dict[str, Summary] = {**COUNT, "Σ (x - mu)²": lambda s, model: model._squares(s)}
_VECTOR_MOMENTS: dict[str, Summary] = {**_MEAN, "Σ (x - x̄)·(x - x̄)ᵀ": lambda s, _: gram(s.root)}
_VECTORS_ABOUT_MU: dict[str, Summary] = {
    **COUNT,
    "Σ (x - mu)·(x - mu)ᵀ": lambda s, model: gram(model._deviations(s)),
}


def outcomes(successes: str, failures: str) -> dict[str, Summary]:
    """Return the summaries of a tally of successes and failures, under these names."""
    return {successes: lambda s, _: s.counts[..., 0], failures: lambda s, _: s.counts[..., 1]}


def _products(targets: str) -> dict[str, Summary]:
    return {
        **COUNT,
        "XᵀX": lambda s, model: gram(_design(s, model)),
        f"Xᵀ{targets}": lambda s, model: _design(s, model).T @ _targets(s, model),
    }


_KAPPA_AND_LOC = ("kappa′ = kappa + n", "loc′ = (kappa·loc + n·x̄)/kappa′")


def _normal_gamma(rate: str) -> Rule:
    return Rule(
        (
            *_KAPPA_AND_LOC,
            "shape′ = shape + n/2",
            f"{rate}′ = {rate} + Σ (x - x̄)²/2 + kappa·n·(x̄ - loc)²/(2·kappa′)",
        ),
        f"x ~ t(2·shape, loc, {rate}·(kappa + 1)/(shape·kappa))",
        _MOMENTS,
    )


def _normal_spread(rate: str) -> Rule:
    return Rule(
        ("shape′ = shape + n/2", f"{rate}′ = {rate} + Σ (x - mu)²/2"),
        f"x ~ t(2·shape, mu, {rate}/shape)",
        _ABOUT_MU,
    )


_SCATTER = "Σ (x - x̄)·(x - x̄)ᵀ + (kappa·n/kappa′)·(x̄ - loc)·(x̄ - loc)ᵀ"

TEXTBOOK = {
    "beta-bernoulli": Rule(
        ("a′ = a + Σ x", "b′ = b + Σ (1 - x)"),
        "x ~ Bernoulli(a/(a + b))",
        outcomes("Σ x", "Σ (1 - x)"),
    ),
    "beta-binomial": Rule(
        ("a′ = a + Σ x", "b′ = b + Σ (trials - x)"),
        "x ~ BetaBinomial(trials, a, b)",
        outcomes("Σ x", "Σ (trials - x)"),
    ),
    "dirichlet-categorical": Rule(
        ("alpha′ = alpha + counts",),
        "x ~ Categorical(alpha/Σ alpha)",
        {"counts": lambda s, _: s.counts},
    ),
    "dirichlet-multinomial": Rule(
        ("alpha′ = alpha + Σ x",),
        "x ~ DirichletMultinomial(trials, alpha)",
        {"Σ x": lambda s, _: s.counts},
    ),
    "normal-mean": Rule(
        ("scale′ = 1/√(1/scale² + n/sigma²)", "loc′ = scale′²·(loc/scale² + n·x̄/sigma²)"),
        "x ~ N(loc, scale² + sigma²)",
        _MEAN,
    ),
    "normal-precision": _normal_spread("rate"),
    "normal-variance": _normal_spread("scale"),
    "normal-gamma": _normal_gamma("rate"),
    "normal-inverse-gamma": _normal_gamma("scale"),
    "mvnormal-mean": Rule(
        ("cov′ = (cov⁻¹ + n·noise_cov⁻¹)⁻¹", "loc′ = cov′·(cov⁻¹·loc + n·noise_cov⁻¹·x̄)"),
        "x ~ N(loc, cov + noise_cov)",
        _MEAN,
    ),
    "mvnormal-precision": Rule(
        ("df′ = df + n", "scale′ = (scale⁻¹ + Σ (x - mu)·(x - mu)ᵀ)⁻¹"),
        "x ~ t(df - D + 1, mu, scale⁻¹/(df - D + 1))",
        _VECTORS_ABOUT_MU,
    ),
    "mvnormal-covariance": Rule(
        ("df′ = df + n", "scale′ = scale + Σ (x - mu)·(x - mu)ᵀ"),
        "x ~ t(df - D + 1, mu, scale/(df - D + 1))",
        _VECTORS_ABOUT_MU,
    ),
    "normal-wishart": Rule(
        (*_KAPPA_AND_LOC, "df′ = df + n", f"scale′ = (scale⁻¹ + {_SCATTER})⁻¹"),
        "x ~ t(df - D + 1, loc, ((kappa + 1)/(kappa·(df - D + 1)))·scale⁻¹)",
        _VECTOR_MOMENTS,
    ),
    "normal-inverse-wishart": Rule(
        (*_KAPPA_AND_LOC, "df′ = df + n", f"scale′ = scale + {_SCATTER}"),
        "x ~ t(df - D + 1, loc, ((kappa + 1)/(kappa·(df - D + 1)))·scale)",
        _VECTOR_MOMENTS,
    ),
    "regression-known-noise": Rule(
        ("cov′ = (cov⁻¹ + XᵀX/sigma²)⁻¹", "loc′ = cov′·(cov⁻¹·loc + Xᵀy/sigma²)"),
        "y ~ N(xᵀ·loc, sigma² + xᵀ·cov·x)",
        _products("y"),
    ),
    "linear-regression": Rule(
        (
            "cov′ = (cov⁻¹ + XᵀX)⁻¹",
            "loc′ = cov′·(cov⁻¹·loc + Xᵀy)",
            "shape′ = shape + n/2",
            "scale′ = scale + (y - X·loc′)ᵀ·(y - X·loc′)/2 + (loc′ - loc)ᵀ·cov⁻¹·(loc′ - loc)/2",
        ),
        "y ~ t(2·shape, xᵀ·loc, (scale/shape)·(1 + xᵀ·cov·x))",
        {**_products("y"), "(y - X·loc′)ᵀ·(y - X·loc′)": _residual_products},
    ),
    "multivariate-regression": Rule(
        (
            "cov′ = (cov⁻¹ + XᵀX)⁻¹",
            "loc′ = cov′·(cov⁻¹·loc + XᵀY)",
            "df′ = df + n",
            "scale′ = scale + (Y - X·loc′)ᵀ·(Y - X·loc′) + (loc′ - loc)ᵀ·cov⁻¹·(loc′ - loc)",
        ),
        "y ~ t(df - D + 1, locᵀ·x, ((1 + xᵀ·cov·x)/(df - D + 1))·scale)",
        {**_products("Y"), "(Y - X·loc′)ᵀ·(Y - X·loc′)": _residual_products},
    ),
}
