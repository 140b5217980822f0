"""Linear regression whose two precisions maximise the evidence."""

import math
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.linalg import solve_triangular
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from bayeszoo.analytic.conjugate.regression import KnownNoiseRegression
from bayeszoo.analytic.core import linalg, parameters
from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.estimator import check_magnitude, queries, validated
from bayeszoo.analytic.core.numbers import as_numbers
from bayeszoo.analytic.core.types import Array
from bayeszoo.analytic.latent.em import run_em
from bayeszoo.analytic.latent.options import check_choice, row_weights
from bayeszoo.analytic.latent.spectrum import Precisions, Spectrum, reduce_rows


def _logs(precisions: Precisions) -> Array:
    return np.log(precisions)


def _from_logs(logs: Array) -> Precisions:
    with np.errstate(over="ignore"):
        return Precisions(*np.exp(logs).tolist())


class EvidenceRegression(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Regression with w ~ N(0, I / α) and y ~ N(Xw, 1 / β), where α and β maximise the evidence p(y | α, β).

    The posterior of w is N(m, Σ), with Σ⁻¹ = αI + βX'X and m = βΣX'y, and γ = D - α tr Σ is the effective
    number of parameters. Both methods have the same fixed points:

        "em"           α = D / (m'm + tr Σ)    β = N / (|y - Xm|² + tr XΣX')
        "fixed-point"  α = γ / m'm             β = (N - γ) / |y - Xm|²

    `alpha_` is the precision of the weights and `beta_` that of the noise (`BayesianRidge` calls them
    `lambda_` and `alpha_`). The intercept has a flat prior and is integrated out; it comes first in
    `posterior_`, a `KnownNoiseRegression`. With `fit_intercept=False`, X is the whole design matrix.

    >>> import bayeszoo as bz
    >>> fit = bz.EvidenceRegression().fit([[0], [1], [2], [3]], [1.1, 2.9, 5.2, 6.8])
    >>> fit.coef_.round(2).tolist(), round(fit.intercept_, 2), round(fit.effective_parameters_, 2)
    ([1.94], 1.1, 1.0)
    """

    def __init__(
        self,
        *,
        method: str = "fixed-point",
        fit_intercept: bool = True,
        alpha_init: float | None = None,
        beta_init: float | None = None,
        tol: float = 1e-10,
        max_iter: int = 2000,
        accelerate: bool = True,
    ) -> None:
        self.method = method
        self.fit_intercept = fit_intercept
        self.alpha_init = alpha_init
        self.beta_init = beta_init
        self.tol = tol
        self.max_iter = max_iter
        self.accelerate = accelerate

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Find α and β. A `sample_weight` of 3 counts as three copies of the row."""
        check_choice("method", self.method, ["fixed-point", "em"])
        X, y = validated(self, X, y, y_numeric=True, ensure_min_samples=2)
        y = as_numbers("y", y).values
        check_magnitude("y", y)
        weights = row_weights(sample_weight, len(X))
        if not weights.all():
            X, y, weights = X[weights > 0], y[weights > 0], weights[weights > 0]
        count = float(weights.sum())
        if self.fit_intercept and count <= 1 + 1e-9:
            raise InputError(f"sample_weight sums to {count:g}; weights count rows, so expected more than 1")
        means, root = reduce_rows(X, y, weights, self.fit_intercept)
        if not root[:, -1].any():
            raise InputError(f"y is {y[0]:g} in every row, so its noise has no finite precision")
        # Integrating the intercept out uses up one row, and leaves a factor of 1 / sqrt(N).
        rows_left, log_constant = (count - 1, -math.log(count) / 2) if self.fit_intercept else (count, 0.0)
        spectrum = Spectrum.of(root, rows_left, log_constant)
        result = run_em(
            spectrum.e_step,
            spectrum.em_step if self.method == "em" else spectrum.fixed_point_step,
            [self._start(spectrum)],
            tol=self.tol,
            max_iter=self.max_iter,
            coordinates=(_logs, _from_logs) if self.accelerate else None,
            progress=spectrum.progress,
        )
        self.alpha_, self.beta_ = result.parameters
        self.log_evidence_, self.scores_, self.history_ = result.objective, result.objectives, result.history
        self.n_iter_, self.converged_ = result.n_iter, result.converged
        self.effective_parameters_ = result.statistics.effective
        self.coef_ = result.statistics.mean @ spectrum.directions
        self.intercept_ = float(means[-1] - means[:-1] @ self.coef_)
        intercept_row = math.sqrt(count) * np.concatenate([[1], means[:-1]]) if self.fit_intercept else None
        self._summary = spectrum, intercept_row
        self.__dict__.pop("posterior_", None)
        return self

    def predict(self, X: Any, return_std: bool = False) -> Any:
        """Return the predictive mean of each row and, on request, its standard deviation, noise included."""
        X = queries(self, X)
        mean = X @ self.coef_ + self.intercept_
        if not return_std:
            return mean
        root = self.posterior_._weight_root
        design = X if len(root) == X.shape[1] else np.column_stack([np.ones(len(X)), X])
        leverage = np.square(solve_triangular(root, design.T, trans="T", check_finite=False)).sum(axis=0)
        return mean, np.sqrt(1 / self.beta_ + leverage)

    def _start(self, spectrum: Spectrum) -> Precisions:
        given = {"alpha": self.alpha_init, "beta": self.beta_init}
        values = {name: parameters.positive(f"{name}_init", v) for name, v in given.items() if v is not None}
        return Precisions(**values) if len(values) == len(given) else spectrum.scan()._replace(**values)

    @property
    def sigma_(self) -> Array:
        """The posterior covariance of `coef_`."""
        first = len(self.posterior_.loc) - len(self.coef_)
        return linalg.inverse_gram(self.posterior_._weight_root[first:, first:])

    @cached_property
    def posterior_(self) -> KnownNoiseRegression:
        """The posterior of the weights. It holds D² numbers, so it is made when first asked for."""
        check_is_fitted(self, "coef_")
        spectrum, intercept_row = self._summary
        data = math.sqrt(self.beta_) * spectrum.singular[:, None] * spectrum.directions
        root = linalg.triangular_root(np.vstack([data, math.sqrt(self.alpha_) * np.eye(len(self.coef_))]))
        loc, names = self.coef_.copy(), tuple(getattr(self, "feature_names_in_", ()))
        if intercept_row is not None:
            root = np.pad(root, (1, 0))
            root[0] = math.sqrt(self.beta_) * intercept_row
            loc, names = np.append(self.intercept_, loc), names and ("intercept", *names)
        posterior: KnownNoiseRegression = KnownNoiseRegression._unchecked(
            {"feature": names or None}, loc=loc, _weight_root=root, sigma=1 / math.sqrt(self.beta_)
        )
        vars(posterior)["_known_proper"] = True
        return posterior
