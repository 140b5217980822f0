"""A mixture of Gaussians, fitted by EM."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.estimator import validated
from bayeszoo.analytic.core.numbers import require
from bayeszoo.analytic.core.types import Array
from bayeszoo.analytic.latent.aliasing import Aliasing, free_columns, select, varying
from bayeszoo.analytic.latent.em import CollapseError, EMResult, Step, check_number
from bayeszoo.analytic.latent.gaussian_prior import gaussian_prior
from bayeszoo.analytic.latent.gaussian_steps import SHAPES, Gaussians, GaussianSteps, Shape, factor
from bayeszoo.analytic.latent.kernels.gaussian import gaussian_pass, gaussian_scores, overall_moments
from bayeszoo.analytic.latent.kernels.nearest import nearest
from bayeszoo.analytic.latent.mixture_estimator import MixtureEstimator, WeightPrior, reordered
from bayeszoo.analytic.latent.options import check_choice, finite_array

_REMEDY = 'Use fewer components, or the MAP fit: prior="auto", or a NormalWishart prior of your own'


class GaussianMixture(MixtureEstimator):
    """A mixture of Gaussians, p(x) = Σₖ πₖ N(x | μₖ, Σₖ), by maximum likelihood or MAP.

    E step: rₙₖ ∝ πₖ N(xₙ | μₖ, Σₖ). M step, with Nₖ = Σₙ rₙₖ:
    πₖ = Nₖ / N, μₖ = Σₙ rₙₖ xₙ / Nₖ, Σₖ = Σₙ rₙₖ (xₙ - μₖ)(xₙ - μₖ)' / Nₖ.

    Arguments and attributes are named as in scikit-learn. The defaults differ: up to 30 starts, accelerated
    steps, a tight `tol` and nothing added to the covariances. A start that collapses is discarded, and
    `CollapseError` is raised if all do. For the MAP fit, give as `prior` a `NormalWishart`,
    `NormalInverseWishart`, `NormalGamma` or `NormalInverseGamma`, or "auto" for a weak one scaled to X.

    `log_likelihood_` is the total over rows, and `history_` holds the objective and the parameters at the
    start and after each iteration. `tol=0` runs exactly `max_iter` plain steps.

    >>> import bayeszoo as bz
    >>> fit = bz.GaussianMixture(2).fit([[-3], [-2], [-1], [4], [5], [7]])
    >>> fit.means_.ravel().round(2).tolist(), round(fit.log_likelihood_, 2)
    ([-2.0, 5.33], -12.73)
    """

    _most_starts = 30

    def __init__(
        self,
        n_components: int = 1,
        *,
        covariance_type: str = "full",
        prior: Any = None,
        weight_concentration_prior: float | None = None,
        tol: float = 1e-10,
        reg_covar: float = 0.0,
        max_iter: int = 2000,
        n_init: int | str = "auto",
        init_params: str = "kmeans",
        weights_init: Any = None,
        means_init: Any = None,
        precisions_init: Any = None,
        accelerate: bool = True,
        warm_start: bool = False,
        random_state: Any = None,
    ) -> None:
        self.n_components = n_components
        self.covariance_type = covariance_type
        self.prior = prior
        self.weight_concentration_prior = weight_concentration_prior
        self.tol = tol
        self.reg_covar = reg_covar
        self.max_iter = max_iter
        self.n_init = n_init
        self.init_params = init_params
        self.weights_init = weights_init
        self.means_init = means_init
        self.precisions_init = precisions_init
        self.accelerate = accelerate
        self.warm_start = warm_start
        self.random_state = random_state

    def _rows(self, X: Any, *, reset: bool) -> Array:
        rows: Array = validated(self, X, reset=reset, order="C", ensure_min_samples=2 if reset else 1)
        return rows

    def _run(self, rows: Array, weights: Array) -> EMResult:
        check_choice("covariance_type", self.covariance_type, SHAPES)
        check_choice("init_params", self.init_params, ["kmeans", "k-means++", "random", "random_from_data"])
        check_number("reg_covar", self.reg_covar, minimum=0)
        shape = SHAPES[self.covariance_type]
        mean, covariance = overall_moments(rows, weights, shape.diagonal)
        if not np.isfinite(covariance).all():
            raise InputError("X is too large: its variance overflows; rescale it")
        spreads = np.sqrt(covariance if shape.diagonal else np.diag(covariance))
        free = self._free_columns(shape, rows, mean, spreads, covariance)
        steps = self._steps(shape, rows, weights, free, mean, spreads)
        K, size = self.n_components, int(free.sum()) ** (1 if shape.diagonal else 2)
        try:
            result = self._climb(steps, self._start(steps), 10 * K * size, K * (size + 40))
        except CollapseError as collapse:
            raise CollapseError(f"{collapse}. {_REMEDY}") from None
        if not steps.given:
            result = reordered(result, result.parameters.means[:, 0])
        roots, constants = factor(result.parameters, steps.spreads)
        if self.reg_covar:
            unpenalised = gaussian_pass(steps.rows, result.parameters.means, roots, constants, weights)
            result = replace(result, statistics=unpenalised)
        if not free.all():
            fits = Aliasing(free, mean, covariance).restore([step.parameters for step in result.history])
            result = replace(result, history=list(map(Step, result.objectives, fits)))
            embedding = np.eye(len(free))[free]
            roots = roots @ embedding if shape.diagonal else embedding.T @ roots @ embedding
        upper = roots if shape.diagonal else roots.mT
        self.aliased_ = ~free
        self.covariances_ = shape.compact(result.parameters.covariances)
        self.precisions_cholesky_ = shape.compact(upper)
        self.precisions_ = shape.compact(roots**2 if shape.diagonal else upper @ roots)
        return result

    def _free_columns(
        self, shape: Shape, rows: Array, mean: Array, spreads: Array, covariance: Array
    ) -> Array:
        """Return which columns to model. The likelihood of any other is unbounded in every fit."""
        free = np.ones(len(mean), bool)
        if self.reg_covar or not (self.prior is None or isinstance(self.prior, str)):
            return free
        if not varying(mean, spreads).any():
            raise CollapseError("X has one distinct row, so every fit collapses; give a NormalWishart prior")
        if not shape.spherical:
            free = (
                free_columns(rows, mean, spreads, covariance)
                if self.prior is None
                else varying(mean, spreads)
            )
        if not free.all():
            warnings.warn(
                f"columns {np.flatnonzero(~free).tolist()} of X are constant or linear functions of earlier "
                "ones, so densities are those of the other columns; a NormalWishart prior models them all",
                stacklevel=4,
            )
        return free

    def _steps(
        self, shape: Shape, rows: Array, weights: Array, free: Array, mean: Array, spreads: Array
    ) -> GaussianSteps:
        given = self._given(shape, free)
        # A constant column that is modelled all the same borrows its unit from elsewhere.
        units = np.where(varying(mean, spreads), spreads, spreads.max() or np.sqrt(self.reg_covar) or 1)[free]
        K = self.n_components
        return GaussianSteps(
            select(rows, free),
            weights,
            units,
            K,
            shape,
            None if self.prior is None else gaussian_prior(self.prior, mean[free], units, K),
            WeightPrior(self.weight_concentration_prior),
            self.reg_covar,
            self.init_params,
            self.accelerate,
            given,
            rejects_slivers=self.prior is None and not self.reg_covar and "means" not in given,
        )

    def _given(self, shape: Shape, free: Array) -> dict[str, Array]:
        """Return the starting values that the user gave, or those of the last fit for a warm start."""
        K, D = self.n_components, len(free)
        resumes = self._resumes()
        means, precisions = (
            (self.means_, self.precisions_) if resumes else (self.means_init, self.precisions_init)
        )
        given = {}
        if (weights := self._given_weights()) is not None:
            given["weights"] = weights
        if means is not None:
            given["means"] = select(finite_array("means_init", means, (K, D)), free)
        if precisions is not None:
            layout = shape.compact(np.empty((K, D) if shape.diagonal else (K, D, D))).shape
            stack = shape.expand(finite_array("precisions_init", precisions, layout), K, D)
            given["covariances"] = _inverted(select(stack, free))
        return given

    def _start(self, steps: GaussianSteps) -> Gaussians | None:
        """Return the one start that given means fix: what is not given comes from the rows nearest each."""
        if len(steps.given) == len(Gaussians._fields):
            return Gaussians(**steps.given)
        if "means" not in steps.given:
            return None
        rows, centres = steps.rows / steps.spreads, steps.given["means"] / steps.spreads
        return steps.start_from(nearest(rows, centres)[1])

    def _components(self) -> tuple[Array, Array]:
        """Return each component's covariance and precision root, over all columns."""
        shape = SHAPES[self.covariance_type]
        upper = shape.expand(self.precisions_cholesky_, *self.means_.shape)
        return shape.expand(self.covariances_, *self.means_.shape), upper if shape.diagonal else upper.mT

    def _scores(self, rows: Array) -> Array:
        roots, free = self._components()[1], ~self.aliased_
        pivots = (roots if roots.ndim == 2 else np.diagonal(roots, axis1=1, axis2=2))[:, free]
        constants = np.log(self.weights_) + np.log(pivots / np.sqrt(2 * np.pi)).sum(axis=1)
        return gaussian_scores(rows, self.means_, roots, constants)

    def _draw(self, labels: Array, rng: np.random.Generator) -> Array:
        rows = rng.standard_normal((len(labels), self.means_.shape[1]))
        for k, (covariance, root) in enumerate(zip(*self._components(), strict=True)):
            # W Σ is a square root of Σ even where Σ is singular.
            noise = rows[labels == k]
            rows[labels == k] = noise * (root * covariance) if root.ndim == 1 else noise @ (root @ covariance)
        return rows + self.means_[labels]

    def _n_parameters(self) -> int:
        shape, K, D = SHAPES[self.covariance_type], len(self.weights_), int((~self.aliased_).sum())
        each = 1 if shape.spherical else D if shape.diagonal else D * (D + 1) // 2
        return K - 1 + K * D + each * (1 if shape.tied else K)


def _inverted(precisions: Array) -> Array:
    """Return the covariances of `precisions_init`."""
    if precisions.ndim == 2:
        require("precisions_init", precisions > 0, precisions, "a positive number")
        return 1 / precisions
    try:
        roots = np.linalg.inv(np.linalg.cholesky(precisions))
    except np.linalg.LinAlgError as error:
        raise InputError("precisions_init is not positive definite") from error
    scales = np.sqrt(np.diagonal(precisions, axis1=1, axis2=2))
    symmetric = np.abs(precisions - precisions.mT) <= 1e-6 * scales[:, :, None] * scales[:, None, :]
    require("precisions_init", symmetric, precisions, "a symmetric matrix")
    covariances: Array = roots.mT @ roots
    return covariances
