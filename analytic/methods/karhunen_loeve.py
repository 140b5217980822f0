"""The Karhunen-Loève expansion, also known as principal component analysis."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.estimator import queries, require_finite, validated
from bayeszoo.analytic.core.numbers import require
from bayeszoo.analytic.core.parameters import matrix, probability, whole
from bayeszoo.analytic.core.types import Array

_BLOCK_CELLS = 1 << 15


class KarhunenLoeve(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """x ≈ m + Σ_{i ≤ M} (u_i·(x - m)) u_i, where u_i are the eigenvectors of (1/N) Σ (x - m)(x - m)'.

    No other M directions leave a smaller mean squared error, which is the sum of the discarded eigenvalues.
    `n_components` is M, or the share of the variance to keep, or None for all. m is the mean, or 0 with
    `center=False`, which expands in the eigenvectors of the autocorrelation matrix.

    `eigenvalues_` holds all of them, largest first, and `truncation_errors_[M]` the error with M terms.
    `components_` and `explained_variance_` (divided by N - 1) are as in scikit-learn's PCA. `loadings_` and
    `noise_variance_` maximise the likelihood of probabilistic PCA, x ~ N(m, W W' + σ² I).

    >>> import bayeszoo as bz
    >>> X = [[-2, 0], [2, 0], [0, -1], [0, 1]]
    >>> expansion = bz.KarhunenLoeve(1).fit(X)
    >>> expansion.eigenvalues_.round(6).tolist(), float(expansion.reconstruction_error(X).mean())
    ([2.0, 0.5], 0.5)
    """

    def __init__(self, n_components: float | None = None, *, center: bool = True) -> None:
        self.n_components = n_components
        self.center = center

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the eigenvectors."""
        # A scan for NaN would take a fifth of the time, and the sums show any.
        X = validated(self, X, ensure_all_finite=False)
        n, d = X.shape
        if n < 2:
            raise InputError("X has 1 sample; expected at least two")
        with np.errstate(invalid="ignore", over="ignore"):
            self.mean_, eigenvalues, axes = _spectrum(X, center=self.center)
        self.eigenvalues_ = eigenvalues
        self.truncation_errors_ = errors = np.append(np.cumsum(eigenvalues[::-1])[::-1], 0)
        if errors[0] == 0:
            raise InputError("X: all rows are the same; expected a feature that varies")
        self.n_components_ = self._n_features_out = m = self._terms(errors)
        # An eigenvector's sign is arbitrary: make its largest element positive.
        kept = axes[:m]
        self.components_ = kept * np.sign(kept[np.arange(m), np.abs(kept).argmax(axis=1)])[:, None]
        self.explained_variance_ = eigenvalues[:m] * n / (n - bool(self.center))
        self.singular_values_ = np.sqrt(n * eigenvalues[:m])
        self.explained_variance_ratio_ = eigenvalues[:m] / errors[0]
        self.noise_variance_ = float(errors[m] / max(d - m, 1))
        self.loadings_ = self.components_.T * np.sqrt(np.maximum(eigenvalues[:m] - self.noise_variance_, 0))
        return self

    def _terms(self, errors: Array) -> int:
        most = len(errors) - 1
        if self.n_components is None:
            return most
        if not isinstance(self.n_components, Integral):
            return int(np.argmax(errors <= (1 - probability("n_components", self.n_components)) * errors[0]))
        terms = whole("n_components", self.n_components, 1)
        require(
            "n_components", terms <= most, terms, f"at most {most}, the lesser of n_samples and n_features"
        )
        return terms

    def transform(self, X: Any) -> Array:
        """Return the coefficients u_i·(x - m)."""
        X = queries(self, X, ensure_all_finite=False)
        # With a row for each term, the mean's part comes off whole vectors.
        with np.errstate(invalid="ignore"):
            coefficients: Array = self.components_ @ X.T
        coefficients -= (self.components_ @ self.mean_)[:, None]
        if not np.isfinite(coefficients[0]).all():
            require_finite(X)
        return coefficients.T

    def inverse_transform(self, X: Any) -> Array:
        """Return m + Σ c_i u_i for rows of coefficients. Fewer columns truncate the expansion further."""
        check_is_fitted(self)
        coefficients = matrix("X", X)
        if coefficients.shape[1] > self.n_components_:
            raise InputError(f"X has {coefficients.shape[1]} columns; expected at most {self.n_components_}")
        return np.asarray(self.mean_ + coefficients @ self.components_[: coefficients.shape[1]])

    def reconstruction_error(self, X: Any) -> Array:
        """Return each row's squared distance from its truncated expansion."""
        gaps = queries(self, X) - self.mean_
        gaps -= gaps @ self.components_.T @ self.components_
        return np.asarray(np.einsum("ij,ij->i", gaps, gaps))


def _spectrum(X: Array, *, center: bool) -> tuple[Array, Array, Array]:
    """Return the centre, and the eigenvalues and eigenvectors (as rows) of the second moment about it."""
    n, d = X.shape
    size = min(n, max(1024, _BLOCK_CELLS // d))
    # Deviations from a rough mean keep their digits. Whole blocks of it subtract faster than one row would.
    rough = X[0] + (X[:: 1 + n // 128] - X[0]).mean(axis=0) if center else np.zeros(d)
    roughs, gaps = np.tile(rough, (size, 1)), np.empty((size, d))
    ones = np.ones(size)
    total, products = np.zeros(d), np.zeros((d, d) if n > d else 0)
    for start in range(0, n, size):
        rows = X[start : start + size]
        block = np.subtract(rows, roughs[: len(rows)], out=gaps[: len(rows)])
        total += ones[: len(rows)] @ block
        if n > d:
            products += block.T @ block
    if not (np.isfinite(total).all() and np.isfinite(products.trace() if n > d else 0)):
        require_finite(X)
        raise InputError("X is too large to be squared; rescale it")
    correction = total / n if center else np.zeros(d)
    if n > d:
        eigenvalues, axes = np.linalg.eigh(products / n - np.outer(correction, correction))
        if eigenvalues[0] > 1e-6 * eigenvalues[-1]:
            return rough + correction, eigenvalues[::-1], axes.T[::-1]
    # Singular values keep the small eigenvalues that the products lose.
    centred = X - rough - correction
    _, singular_values, axes = np.linalg.svd(np.linalg.qr(centred, mode="r"), full_matrices=False)
    return rough + correction, singular_values**2 / n, axes
