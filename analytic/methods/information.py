"""Entropy and the measures built on it, in nats or bits.

A table holds probabilities that sum to 1, or whole counts. A distribution is one of SciPy's, a
marginal or a predictive; `differential_entropy` and `kl_divergence` also take whole priors and posteriors.
"""

from typing import Any

import numpy as np
from scipy.special import entr, rel_entr

from bayeszoo.analytic.core.distribution import Distribution
from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.linalg import log_determinant, root_of
from bayeszoo.analytic.core.model import Conjugate
from bayeszoo.analytic.core.parameters import positive_definite, whole
from bayeszoo.analytic.core.types import Array, Law, Real, Seed
from bayeszoo.analytic.derived import comparison
from bayeszoo.analytic.methods.arguments import distribution, labels_of, numbers, option
from bayeszoo.analytic.methods.coding import Code, huffman_code
from bayeszoo.analytic.methods.expectation import (
    as_frozen,
    expectation,
    is_discrete,
    is_law,
    log_density,
    require_scalar,
)
from bayeszoo.analytic.methods.information_gain import gain_in_nats
from bayeszoo.analytic.methods.maximum_entropy import MaximumEntropy, maximum_entropy

__all__ = [
    "Code",
    "MaximumEntropy",
    "conditional_entropy",
    "cross_entropy",
    "differential_entropy",
    "entropy",
    "expected_information_gain",
    "gaussian_mutual_information",
    "huffman_code",
    "kl_divergence",
    "maximum_entropy",
    "mutual_information",
]

_NATS_IN = {"nats": 1.0, "bits": float(np.log(2))}


def _nats_in(unit: str) -> float:
    return _NATS_IN[option("unit", unit, _NATS_IN)]


def _is_table(p: Any) -> bool:
    return not (is_law(p) or isinstance(p, Distribution))


def _joint(joint: Any) -> Array:
    table = distribution("joint", joint)
    if table.ndim != 2:
        raise InputError(f"joint has shape {table.shape}; expected a row for each x and a column for each y")
    return table


def entropy(p: Any, unit: str = "nats") -> float:
    """Return H = -Σ p log p of a table with any number of axes, or the entropy of a distribution.

    >>> import bayeszoo as bz
    >>> round(bz.information.entropy([1 / 2, 1 / 4, 1 / 8, 1 / 16] + [1 / 64] * 4, "bits"), 12)
    2.0
    """
    if _is_table(p):
        return float(entr(distribution("p", p)).sum() / _nats_in(unit))
    if not hasattr(p, "entropy"):
        raise InputError(f"p is a {type(p).__name__}, whose entropy has no closed form")
    if np.size(nats := p.entropy()) != 1:
        raise InputError(f"p holds {np.size(nats)} distributions; expected one")
    return float(np.sum(nats) / _nats_in(unit))


def differential_entropy(p: Any, unit: str = "nats") -> float:
    """Return -∫ p log p of a continuous distribution, or Vasicek's estimate of it from scalar draws.

    Unlike the other measures it has units: multiplying x by c adds log c.

    >>> import bayeszoo as bz
    >>> from scipy.stats import uniform
    >>> bz.information.differential_entropy(uniform(0, 0.25), "bits")
    -2.0
    """
    if is_discrete(as_frozen(p)):
        raise InputError("p is discrete; use entropy")
    if not _is_table(p):
        return entropy(p, unit)
    from scipy.stats import differential_entropy as from_draws

    draws = numbers("p", p)
    if draws.ndim != 1 or len(draws) < 5:
        raise InputError(f"p has shape {draws.shape}; expected a distribution, or five or more scalar draws")
    with np.errstate(divide="ignore"):
        return float(from_draws(draws) / _nats_in(unit))


def conditional_entropy(joint: Any, unit: str = "nats") -> float:
    """Return H[y | x] = -Σ p(x, y) log p(y | x), where x picks the row and y the column.

    >>> import bayeszoo as bz
    >>> bz.information.conditional_entropy([[0.5, 0], [0.25, 0.25]], "bits")
    0.5
    """
    table = _joint(joint)
    return float(abs(rel_entr(table, table.sum(axis=1, keepdims=True)).sum()) / _nats_in(unit))


def mutual_information(joint: Any, unit: str = "nats") -> float:
    """Return I[x, y] = KL(p(x, y) ‖ p(x) p(y)) = H[y] - H[y | x].

    >>> import bayeszoo as bz
    >>> bz.information.mutual_information([[1, 0], [0, 1]], "bits")
    1.0
    """
    table = _joint(joint)
    return max(0.0, float(rel_entr(table, np.outer(table.sum(axis=1), table.sum(axis=0))).sum())) / _nats_in(
        unit
    )


def gaussian_mutual_information(cov: Any, first: int = 1, unit: str = "nats") -> float:
    """Return ½ log(|Σ_xx| |Σ_yy| / |Σ|), where x is the `first` elements of a Gaussian vector and y the rest.

    >>> import bayeszoo as bz
    >>> round(bz.information.gaussian_mutual_information([[1, 0.6], [0.6, 1]]), 4)  # -½ log(1 - 0.6²)
    0.2231
    """
    matrix, split = positive_definite("cov", cov), whole("first", first, 1)
    if split >= len(matrix):
        raise InputError(f"first is {split}; expected fewer than the {len(matrix)} elements")
    nats = log_determinant(root_of(matrix[split:, split:])) - log_determinant(root_of(matrix)[split:, split:])
    return max(0.0, float(nats)) / _nats_in(unit)


def kl_divergence(p: Any, q: Any, unit: str = "nats") -> float:
    """Return KL(p ‖ q) = E_p log(p / q), which is infinite if p allows what q does not.

    p and q are two tables, scalar distributions, multivariate normals, or models of one family.

    >>> import bayeszoo as bz
    >>> from scipy.stats import norm
    >>> round(bz.information.kl_divergence(norm(0, 1), norm(2, 1)), 9)
    2.0
    """
    p, q = as_frozen(p), as_frozen(q)
    if _is_table(p) and _is_table(q):
        first, second = distribution("p", p), distribution("q", q, labels_of(p))
        if first.shape != second.shape:
            raise InputError(f"p has shape {first.shape} and q {second.shape}; expected the same")
        nats = rel_entr(first, second).sum()
    elif isinstance(p, Conjugate) and isinstance(q, Conjugate):
        nats = comparison.kl_divergence(p, q)
    elif is_law(p) and is_law(q) and is_discrete(p) == is_discrete(q):
        gaussians = hasattr(p, "cov_object") and hasattr(q, "cov_object")
        nats = _between_gaussians(p, q) if gaussians else _between_scalars(p, q)
    else:
        raise InputError(
            "p and q: expected two tables, two discrete or two continuous laws, or two like models"
        )
    return float(np.maximum(nats, 0)) / _nats_in(unit)


def _between_gaussians(p: Law, q: Law) -> float:
    if p.dim != q.dim:
        raise InputError(f"p has {p.dim} dimensions and q {q.dim}; expected the same")
    own, other = root_of(positive_definite("p", p.cov)), root_of(positive_definite("q", q.cov))
    whitened = np.linalg.solve(other.T, np.column_stack([own.T, p.mean - q.mean]))
    return float((np.square(whitened).sum() - p.dim) / 2 + log_determinant(other) - log_determinant(own))


def _between_scalars(p: Law, q: Law) -> float:
    require_scalar("p", p)
    require_scalar("q", q)
    (low, high), (lowest, highest) = p.support(), q.support()
    if low < lowest or high > highest:
        return np.inf
    # A density such as Laplace's has its kink at its median.
    return expectation(p, lambda x: log_density(p, x) - log_density(q, x), [q.ppf(0.5)])


def cross_entropy(p: Any, q: Any, unit: str = "nats") -> float:
    """Return -E_p log q = H[p] + KL(p ‖ q): the mean length of a code made for q when p is true.

    >>> import bayeszoo as bz
    >>> round(bz.information.cross_entropy([1, 0], [0.25, 0.75], "bits"), 12)
    2.0
    """
    return kl_divergence(p, q, unit) + entropy(p, unit)


def expected_information_gain(
    prior: Conjugate[Any],
    X: Any = None,
    *,
    unit: str = "nats",
    n_draws: int = 20_000,
    seed: Seed = 0,
    **known: Any,
) -> Real:
    """Return I[θ, x] = H[θ] - E_x H[θ | x]: what the next observation is expected to tell about the unknowns.

    Keywords describe that observation as they do for `predictive`, such as `trials=10`. For a regression,
    the answer is an array with one value for each candidate row of `X`. The mean over a scalar x is a sum
    or a quadrature; over a vector it is the mean of `n_draws` draws.

    >>> import bayeszoo as bz
    >>> round(bz.information.expected_information_gain(bz.BetaBernoulli(a=1, b=1), unit="bits"), 4)
    0.2787
    """
    return gain_in_nats(prior, X, known, whole("n_draws", n_draws, 1), seed) / _nats_in(unit)
