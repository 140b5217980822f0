"""The priors that twins share, each added to the model in context.

A proper prior is PyMC's own distribution. An improper one, which arrives as limiting values of the same
hyperparameters, is a flat variable with the kernel of the density as a `Potential`.
"""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.distributions.shape_utils import rv_size_is_none

from bayeszoo.models.layout import Dims, Tensor


def beta(name: str, a: Tensor, b: Tensor, dims: Dims = None) -> Tensor:
    """Add p with density proportional to p^(a-1) (1-p)^(b-1)."""
    if _positive(a, b):
        return pm.Beta(name, alpha=a, beta=b, dims=dims)
    p = pm.Uniform(name, dims=dims)
    return with_kernel(p, (a - 1) * pt.log(p) + (b - 1) * pt.log1p(-p))


def gamma(name: str, shape: Tensor, rate: Tensor, dims: Dims = None) -> Tensor:
    """Add t with density proportional to t^(shape-1) exp(-rate t)."""
    if _positive(shape, rate):
        return pm.Gamma(name, alpha=shape, beta=rate, dims=dims)
    t = pm.HalfFlat(name, dims=dims)
    return with_kernel(t, (shape - 1) * pt.log(t) - rate * t)


def inverse_gamma(name: str, shape: Tensor, scale: Tensor, dims: Dims = None) -> Tensor:
    """Add v with density proportional to v^(-shape-1) exp(-scale / v)."""
    if _positive(shape, scale):
        return pm.InverseGamma(name, alpha=shape, beta=scale, dims=dims)
    v = pm.HalfFlat(name, dims=dims)
    return with_kernel(v, -(shape + 1) * pt.log(v) - scale / v)


def normal(name: str, loc: Tensor, scale: Tensor, dims: Dims = None) -> Tensor:
    """Add mu ~ N(loc, scale²), which is flat at an infinite scale."""
    if np.all(np.isfinite(scale)):
        return pm.Normal(name, mu=loc, sigma=scale, dims=dims)
    return pm.Flat(name, dims=dims)


def conditional_normal(name: str, loc: Tensor, kappa: Tensor, variance: Tensor, dims: Dims = None) -> Tensor:
    """Add mu ~ N(loc, variance / kappa). At kappa = 0 only the factor variance^(-1/2) is left."""
    if _positive(kappa):
        return pm.Normal(name, mu=loc, sigma=pt.sqrt(variance / kappa), dims=dims)
    return with_kernel(pm.Flat(name, dims=dims), -pt.log(variance) / 2)


def mvnormal(
    name: str, loc: Tensor, cov: Tensor, precision: Tensor, variance: Tensor = 1.0, dims: Dims = "feature"
) -> Tensor:
    """Add w ~ N(loc, variance · cov). Where `cov` is None, `precision` is its singular inverse."""
    if cov is not None:
        return pm.MvNormal(name, mu=loc, cov=variance * pt.as_tensor(cov), dims=dims)
    w = pm.Flat(name, dims=dims)
    return with_kernel(w, -(len(loc) * pt.log(variance) + (w - loc) @ precision @ (w - loc) / variance) / 2)


def conditional_mvnormal(
    name: str, loc: Tensor, kappa: Tensor, covariance: Tensor, dims: Dims = "feature"
) -> Tensor:
    """Add mu ~ N(loc, covariance / kappa). At kappa = 0 only the factor |covariance|^(-1/2) is left."""
    if _positive(kappa):
        return pm.MvNormal(name, mu=loc, cov=covariance / kappa, dims=dims)
    return with_kernel(pm.Flat(name, dims=dims), -_log_det(covariance) / 2)


def matrix_normal(
    name: str, loc: Tensor, cov: Tensor, precision: Tensor, covariance: Tensor, dims: Dims
) -> Tensor:
    """Add a matrix whose rows covary by `cov` and columns by `covariance`; `precision` as in `mvnormal`."""
    if cov is not None:
        return pm.MatrixNormal(name, mu=loc, rowcov=pt.as_tensor(cov), colcov=covariance, dims=dims)
    w = pm.Flat(name, dims=dims)
    scatter = (w - loc).T @ precision @ (w - loc)
    return with_kernel(w, -(len(loc) * _log_det(covariance) + _trace(scatter, inverse(covariance))) / 2)


def wishart(
    name: str,
    df: Tensor,
    scale: Tensor,
    inverse_scale: Tensor = None,
    dims: Dims = ("feature", "feature_bis"),
) -> Tensor:
    """Add P with density proportional to |P|^((df-D-1)/2) exp(-tr(scale⁻¹ P) / 2).

    Where `scale` is None, `inverse_scale` is its singular inverse.
    """
    size = len(inverse_scale if scale is None else scale)
    if scale is not None and df > size - 1:
        # PyMC truncates a plain number of degrees of freedom to an integer, and leaves a tensor alone.
        return pm.Wishart(name, nu=pt.constant(df, dtype="float64"), V=scale, dims=dims)
    inverse_scale = inverse_scale if scale is None else np.linalg.inv(scale)
    P = _flat_matrix(name, size, dims)
    return with_kernel(P, ((df - size - 1) * _log_det(P) - _trace(inverse_scale, P)) / 2)


def inverse_wishart(name: str, df: Tensor, scale: Tensor, dims: Dims = ("feature", "feature_bis")) -> Tensor:
    """Add C with density proportional to |C|^(-(df+D+1)/2) exp(-tr(scale C⁻¹) / 2). PyMC has none."""
    size = len(scale)

    def kernel(C: Tensor, df: Tensor, scale: Tensor) -> Tensor:
        return -((df + size + 1) * _log_det(C) + _trace(scale, inverse(C))) / 2

    if df <= size - 1 or not _positive_definite(scale):
        C = _flat_matrix(name, size, dims)
        return with_kernel(C, kernel(C, df, scale))

    def logp(C: Tensor, df: Tensor, scale: Tensor) -> Tensor:
        log_multigamma = pm.distributions.dist_math.multigammaln(df / 2, size)
        return kernel(C, df, scale) + df / 2 * _log_det(scale / 2) - log_multigamma

    def inverted(df: Tensor, scale: Tensor, batch: Tensor) -> Tensor:
        return pt.linalg.inv(pm.Wishart.dist(nu=df, V=pt.linalg.inv(scale), size=batch))

    return pm.CustomDist(
        name,
        pt.constant(df, dtype="float64"),
        pt.as_tensor(scale),
        dist=inverted,
        logp=logp,
        support_point=lambda C, batch, df, scale: _repeated(scale / df, batch),
        signature="(),(p,p)->(p,p)",
        default_transform=pm.distributions.transforms.CholeskyCovTransform(size),
        dims=dims,
    )


def inverse(matrix: Tensor) -> Tensor:
    """Invert a positive definite matrix through its Cholesky factor, so that the result is one too."""
    half = pt.linalg.solve_triangular(
        pt.linalg.cholesky(matrix), pt.eye(matrix.shape[-1]), lower=True, b_ndim=2
    )
    return half.mT @ half


def with_kernel(variable: Tensor, log_kernel: Tensor) -> Tensor:
    """Give a flat variable an unnormalised log density, and return the variable."""
    pm.Potential(f"{variable.name}_kernel", log_kernel)
    return variable


def _flat_matrix(name: str, size: int, dims: Dims) -> Tensor:
    """Add a matrix that is uniform over the positive definite ones."""
    return pm.CustomDist(
        name,
        np.eye(size),
        logp=lambda matrix, identity: pt.zeros_like(matrix[..., 0, 0]),
        support_point=lambda matrix, batch, identity: _repeated(identity, batch),
        signature="(p,p)->(p,p)",
        default_transform=pm.distributions.transforms.CholeskyCovTransform(size),
        dims=dims,
    )


def _repeated(matrix: Tensor, batch: Tensor) -> Tensor:
    return matrix if rv_size_is_none(batch) else pt.broadcast_to(matrix, (*batch, *matrix.shape[-2:]))


def _positive(*hyperparameters: Tensor) -> bool:
    return all(np.all(np.greater(value, 0)) for value in hyperparameters)


def _positive_definite(matrix: Tensor) -> bool:
    # Rank is judged on the correlations, so that the units of the columns do not matter.
    spread = np.sqrt(np.diag(matrix))
    return _positive(spread) and np.linalg.matrix_rank(matrix / np.outer(spread, spread)) == len(spread)


def _log_det(matrix: Tensor) -> Tensor:
    return 2 * pt.log(pt.diagonal(pt.linalg.cholesky(matrix), axis1=-2, axis2=-1)).sum(axis=-1)


def _trace(symmetric: Tensor, other: Tensor) -> Tensor:
    """Return the trace of the product."""
    return (other * symmetric).sum(axis=(-2, -1))
