"""Realistic slips, each written as a person would write the formula."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.linalg import inv
from scipy import special, stats

import bayeszoo as bz
from bayeszoo.catalogue import entry_named


class Slip(NamedTuple):
    model: str
    what: str
    function: Callable
    # Words that the diagnosis should contain, where the checker knows the pattern.
    diagnosis: str | None = None
    role: str = "update"

    def report(self):
        entry = entry_named(self.model)
        if self.role != "density":
            return bz.check_formula(entry.prior, **{self.role: self.function})
        posterior = entry.prior.update(*entry.data)
        return bz.check_model(bz.to_pymc(entry.prior, *entry.data), self.function(posterior))

    def diagnosed(self, report):
        """What the report says that the slip was, or an empty string."""
        return getattr(getattr(report, "finding", None), "slip", None) or ""


def normal_gamma(prior, x, *, half=0.5, prior_mean_term=1.0, shape_extra=0.0):
    n, kappa = len(x), prior.kappa + len(x)
    between = prior_mean_term * prior.kappa * n / kappa * (x.mean() - prior.loc) ** 2
    return {
        "loc": (prior.kappa * prior.loc + x.sum()) / kappa,
        "kappa": kappa,
        "shape": prior.shape + half * n + shape_extra,
        "rate": prior.rate + (n * x.var() + between) / 2,
    }


def normal_mean(prior, x, noise_variance):
    precision = prior.scale**-2 + len(x) / noise_variance
    return {
        "loc": (prior.loc / prior.scale**2 + x.sum() / noise_variance) / precision,
        "scale": precision**-0.5,
    }


def normal_wishart(prior, x, combine):
    n, kappa, mean = len(x), prior.kappa + len(x), x.mean(axis=0)
    scatter = (x - mean).T @ (x - mean) + prior.kappa * n / kappa * np.outer(
        mean - prior.loc, mean - prior.loc
    )
    loc = (prior.kappa * prior.loc + n * mean) / kappa
    return {"loc": loc, "kappa": kappa, "df": prior.df + n, "scale": combine(prior.scale, scatter)}


def linear_regression(prior, X, y, *, prior_mean=1.0, shift=1.0):
    cov = inv(inv(prior.cov) + X.T @ X)
    loc = cov @ (prior_mean * inv(prior.cov) @ prior.loc + X.T @ y)
    squares = np.sum((y - X @ loc) ** 2) + shift * (loc - prior.loc) @ inv(prior.cov) @ (loc - prior.loc)
    return {"loc": loc, "cov": cov, "shape": prior.shape + len(y) / 2, "scale": prior.scale + squares / 2}


def known_noise(prior, X, y, noise_variance):
    cov = inv(inv(prior.cov) + X.T @ X / noise_variance)
    return {"loc": cov @ (inv(prior.cov) @ prior.loc + X.T @ y / noise_variance), "cov": cov}


def known_noise_evidence(prior, X, y):
    return stats.multivariate_normal(
        X @ prior.loc, X @ prior.cov @ X.T + prior.sigma**2 * np.eye(len(y))
    ).logpdf(y)


def squares(prior, x):
    return np.sum((x - prior.mu) ** 2)


def von_mises(prior, x, weight):
    resultant = prior.kappa * np.exp(1j * prior.loc) + weight * np.exp(1j * x).sum()
    return np.angle(resultant), abs(resultant)


SLIPS = (
    Slip(
        "beta-bernoulli",
        "successes and failures swapped",
        lambda p, x: (p.a + (1 - x).sum(), p.b + x.sum()),
        "swapped",
    ),
    Slip(
        "beta-bernoulli",
        "the mode's -1 kept",
        lambda p, x: (p.a + x.sum() - 1, p.b + (1 - x).sum() - 1),
        "constant -1",
    ),
    Slip("beta-binomial", "trials for failures", lambda p, x, trials: (p.a + x.sum(), p.b + trials.sum())),
    Slip("dirichlet-multinomial", "mean for sum", lambda p, x: (p.alpha + x.mean(axis=0),), "mean for a sum"),
    Slip(
        "normal-mean",
        "sigma used as a variance",
        lambda p, x: normal_mean(p, x, p.sigma),
        "variance for standard",
    ),
    Slip(
        "normal-mean",
        "variance for precision",
        lambda p, x: normal_mean(p, x, p.sigma**-2),
        "variance for precision",
    ),
    Slip(
        "normal-precision",
        "1/2 lost",
        lambda p, x: (p.shape + len(x) / 2, p.rate + squares(p, x)),
        "factor of 1/2",
    ),
    Slip(
        "normal-precision",
        "scale for rate",
        lambda p, x: (p.shape + len(x) / 2, 1 / (1 / p.rate + squares(p, x) / 2)),
        "rate for scale",
    ),
    Slip(
        "normal-variance",
        "scatter about the sample mean",
        lambda p, x: (p.shape + len(x) / 2, p.scale + len(x) * x.var() / 2),
    ),
    Slip("normal-gamma", "n for n/2", lambda p, x: normal_gamma(p, x, half=1), "n for n/2"),
    Slip(
        "normal-gamma",
        "prior-mean term lost",
        lambda p, x: normal_gamma(p, x, prior_mean_term=0),
        "prior-mean term",
    ),
    Slip(
        "normal-gamma", "(n + 1)/2 for n/2", lambda p, x: normal_gamma(p, x, shape_extra=0.5), "constant +0.5"
    ),
    Slip(
        "normal-wishart",
        "scatter added to scale",
        lambda p, x: normal_wishart(p, x, np.add),
        "belongs to its inverse",
    ),
    Slip(
        "normal-wishart",
        "result not inverted",
        lambda p, x: normal_wishart(p, x, lambda w, s: inv(w) + s),
        "its inverse",
    ),
    Slip(
        "normal-wishart",
        "prior scale not inverted",
        lambda p, x: normal_wishart(p, x, lambda w, s: inv(w + s)),
        "its inverse",
    ),
    Slip(
        "mvnormal-covariance",
        "squares for outer products",
        lambda p, x: (p.df + len(x), p.scale + np.diag(((x - p.mu) ** 2).sum(axis=0))),
        "off-diagonal",
    ),
    Slip(
        "regression-known-noise",
        "sigma used as a variance",
        lambda p, X, y: known_noise(p, X, y, p.sigma),
        "variance for standard",
    ),
    Slip(
        "linear-regression",
        "prior mean taken as 0",
        lambda p, X, y: linear_regression(p, X, y, prior_mean=0),
        "prior-mean term",
    ),
    Slip(
        "linear-regression",
        "residuals alone in scale",
        lambda p, X, y: linear_regression(p, X, y, shift=0),
        "prior-mean term",
    ),
    Slip(
        "gamma-poisson",
        "exposure ignored",
        lambda p, x, exposure: (p.shape + x.sum(), p.rate + len(x)),
        "exposure is ignored",
    ),
    Slip(
        "gamma-exponential", "the Poisson rule", lambda p, x: (p.shape + x.sum(), p.rate + len(x)), "swapped"
    ),
    Slip(
        "gamma-exponential",
        "censoring ignored",
        lambda p, x, censored: (p.shape + len(x), p.rate + x.sum()),
        "censored is ignored",
    ),
    Slip(
        "beta-geometric",
        "trials for failures",
        lambda p, x: (p.a + len(x), p.b + x.sum()),
        "for each observation",
    ),
    Slip(
        "hypergeometric",
        "draws left in the population",
        lambda p, x, draws: (p.a + x.sum(), p.b + (draws - x).sum(), p.population, p.found),
        "never updated",
    ),
    Slip("pareto-uniform", "the prior's minimum lost", lambda p, x: (p.shape + len(x), x.max())),
    Slip("von-mises-mean", "concentration lost", lambda p, x: von_mises(p, x, 1)),
    Slip(
        "regression-known-noise",
        "evidence without 2π",
        lambda p, X, y: known_noise_evidence(p, X, y) + len(y) / 2 * np.log(2 * np.pi),
        "dropped constant",
        "evidence",
    ),
    Slip(
        "beta-binomial",
        "evidence without binomial coefficients",
        lambda p, x, trials: (
            special.betaln(p.a + x.sum(), p.b + (trials - x).sum()) - special.betaln(p.a, p.b)
        ),
        None,
        "evidence",
    ),
    Slip(
        "gamma-exponential",
        "predictive with 1/rate",
        lambda p: stats.lomax(p.shape, scale=1 / p.rate),
        "rate for scale",
        "predictive",
    ),
    Slip(
        "beta-geometric",
        "predictive counts failures",
        lambda p: stats.betanbinom(1, p.a, p.b),
        None,
        "predictive",
    ),
    Slip(
        "gamma-poisson",
        "predictive scales the shape by exposure",
        lambda p, exposure: stats.nbinom(p.shape * exposure, p.rate / (p.rate + 1)),
        None,
        "predictive",
    ),
    Slip(
        "mvnormal-covariance",
        "inverse Wishart density without its Jacobian",
        lambda post: lambda covariance: stats.wishart.logpdf(inv(covariance), post.df, inv(post.scale)),
        None,
        "density",
    ),
)
