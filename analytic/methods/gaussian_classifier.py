"""Gaussian class densities fitted by maximum likelihood: linear and quadratic discriminants."""

from typing import Any, Self

import numpy as np

from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.estimator import validated
from bayeszoo.analytic.core.linalg import gram, stack_rows, triangular_root
from bayeszoo.analytic.core.types import Array
from bayeszoo.analytic.methods.arguments import number, option
from bayeszoo.analytic.methods.generative import GenerativeClassifier, rows_by_class
from bayeszoo.analytic.methods.standard_units import centred, mean_and_variance

# A direction is flat if the data's spread along it is less than this part of the features' own spread.
_FLAT = 1e-6


def _mean_and_root(rows: Array) -> tuple[Array, Array]:
    """Return the mean, and the triangular root of the covariance."""
    mean, gaps = centred(rows)
    return mean, triangular_root(gaps) / np.sqrt(len(rows))


class GaussianClassifier(GenerativeClassifier):
    """p(x | k) = N(x | μ_k, Σ_k), with the classes' means and covariances (divided by N).

    `covariance` is "shared" (one Σ), "separate", or "diagonal" (separate, with independent features:
    Gaussian naive Bayes). With a shared Σ the quadratic terms cancel, and p(k | x) is a sigmoid or softmax of

        w_k·x + b_k,  w_k = Σ⁻¹(μ_k - m),  b_k = log p(k) - w_k·(μ_k + m)/2,  m = Σ_k p(k) μ_k,

    whose weights are `coef_` and `intercept_`. `priors` defaults to the class frequencies.

    Features that are constant, or linear in the others, over all the data tell nothing and do no harm. Any
    other singular covariance is refused. `shrinkage` s mends it, in any units, by using
    (1 - s) Σ_k + s diag(the features' pooled variances).

    >>> import bayeszoo as bz
    >>> model = bz.GaussianClassifier().fit([[0], [2], [4], [6]], ["a", "a", "b", "b"])
    >>> model.coef_.round(6).tolist(), model.intercept_.round(6).tolist()
    ([[4.0]], [-12.0])
    """

    def __init__(self, *, covariance: str = "shared", priors: Any = None, shrinkage: float = 0.0) -> None:
        self.covariance = covariance
        self.priors = priors
        self.shrinkage = shrinkage

    def fit(self, X: Any, y: Any) -> Self:
        """Estimate each class's probability, mean and covariance."""
        form = option("covariance", self.covariance, ("shared", "separate", "diagonal"))
        shrinkage = number("shrinkage", self.shrinkage, 0, 1)
        X, y = validated(self, X, y)
        codes = self._fit_classes(y)
        members = (X.take(rows, axis=0) for rows in rows_by_class(codes, self.class_count_))
        shares = self.class_count_ / len(X)
        self._diagonal = form == "diagonal"
        self._linear: tuple[Array, Array] | None = None
        if self._diagonal:
            self.means_, variances = map(np.array, zip(*map(mean_and_variance, members), strict=True))
            self._fit_variances(
                (1 - shrinkage) * variances + shrinkage * self._scale(shares @ variances) ** 2
            )
            return self

        self.means_, roots = map(np.array, zip(*map(_mean_and_root, members), strict=True))
        pooled = triangular_root(np.vstack(np.sqrt(shares)[:, None, None] * roots))
        scale = self._scale(np.square(pooled).sum(axis=0))

        def shrunk(root: Array) -> Array:
            target = np.diag(np.sqrt(shrinkage) * scale)
            return stack_rows(np.sqrt(1 - shrinkage) * root, target) if shrinkage else root

        self._fit_covariances(shrunk(pooled), shrunk(roots) if form == "separate" else None, scale)
        if form == "shared":
            centre = self.means_[0] + self.priors_ @ (self.means_ - self.means_[0])
            whitened = (self.means_ - centre) @ self._whiteners[0].T
            weights = whitened @ self._whiteners[0]
            self._linear = weights, self._log_priors - np.square(whitened).sum(axis=1) / 2 - weights @ centre
        return self

    def _scale(self, within: Array) -> Array:
        """Return each feature's spread within classes, or between them if there is none within."""
        self._constant = (within == 0) & (self.means_ == self.means_[0]).all(axis=0)
        if self._constant.all():
            raise InputError("X: all rows are the same; expected a feature that varies")
        return np.where(within > 0, np.sqrt(within), np.ptp(self.means_, axis=0))

    def _singular(self, k: int | None) -> InputError:
        where = (
            "every class"
            if k is None
            else f"class {self.classes_.tolist()[k]!r} ({self.class_count_[k]} rows)"
        )
        return InputError(
            f"X: within {where} some feature, or combination of features, does not vary, so the "
            "covariance is singular; set shrinkage=, such as 0.1, or use ConjugateClassifier"
        )

    def _fit_variances(self, variances: Array) -> None:
        live = ~self._constant
        if (lacking := (variances[:, live] == 0).any(axis=1)).any():
            raise self._singular(int(lacking.argmax()))
        self.var_ = variances
        self._precisions = np.divide(1, variances, out=np.zeros_like(variances), where=live)
        self._log_peaks = -np.log(2 * np.pi * variances[:, live]).sum(axis=1) / 2
        self._flat_directions = np.empty((0, len(live)))

    def _fit_covariances(self, pooled: Array, roots: Array | None, scale: Array) -> None:
        """Factor each class's covariance, or else the pooled one, on the span of the data."""
        live = ~self._constant
        unit = np.where(live, scale, 1)
        _, spread, live_axes = np.linalg.svd((pooled / unit)[:, live], full_matrices=False)
        axes = np.zeros((len(spread), len(unit)))
        axes[:, live] = live_axes
        span, flat = axes[spread > _FLAT], axes[spread <= _FLAT]
        gaps = (self.means_ - self.means_[0]) / unit
        if np.abs(gaps @ flat.T).max(initial=0) > 10 * _FLAT * max(1, np.abs(gaps).max()):
            raise self._singular(None)
        self._flat_directions = flat / unit
        if roots is None:
            spreads, axes = spread[None, spread > _FLAT], span[None]
        else:
            _, spreads, turns = np.linalg.svd(roots / unit @ span.T, full_matrices=False)
            axes = turns @ span
            # A class may be far tighter than the others, so flatness is judged by its own features.
            own = np.square(roots / unit).sum(axis=1)
            is_flat = spreads**2 <= _FLAT**2 * np.matvec(axes**2, own)
            if (lacking := is_flat.any(axis=1) | (own[:, live] == 0).any(axis=1)).any():
                raise self._singular(int(lacking.argmax()))
        shape = (len(self.classes_), *span.shape)
        self._whiteners = np.broadcast_to(axes / unit / spreads[..., None], shape)
        self._colourers = np.broadcast_to(axes * unit * spreads[..., None], shape)
        self._log_peaks = -np.log(np.sqrt(2 * np.pi) * spreads).sum(axis=1) - np.log(unit).sum()
        self.covariance_ = gram(pooled if roots is None else roots)

    def _log_densities(self, X: Array) -> Array:
        columns = np.ascontiguousarray(X.T)
        squares, gaps = np.empty((len(self.classes_), len(X))), np.empty_like(columns)
        for k, mean in enumerate(self.means_):
            np.subtract(columns, mean[:, None], out=gaps)
            if self._diagonal:
                squares[k] = self._precisions[k] @ np.square(gaps, out=gaps)
            else:
                whitened = self._whiteners[k] @ gaps
                squares[k] = np.einsum("ij,ij->j", whitened, whitened)
        return np.asarray(self._log_peaks[:, None] - squares / 2)

    def _scores(self, X: Array) -> Array:
        if self._linear is None:
            # Leaving the span of the data is no more evidence for one class than for another.
            return super()._log_joint(X)
        scores: Array = self._linear[0] @ X.T
        scores += self._linear[1][:, None]
        return scores

    def _linear_form(self) -> tuple[Array, Array] | None:
        return self._linear

    def _log_joint(self, X: Array) -> Array:
        joint = super()._log_joint(X)
        if self._constant.any() or len(self._flat_directions):
            gaps = X - self.means_[0]
            allowance = 100 * _FLAT * np.maximum(1, np.abs(gaps) @ np.abs(self._flat_directions).T)
            off_span = (np.abs(gaps @ self._flat_directions.T) > allowance).any(axis=1)
            joint[:, off_span | gaps[:, self._constant].any(axis=1)] = -np.inf
        return joint

    def _draw(self, k: int, count: int, rng: np.random.Generator) -> Array:
        if self._diagonal:
            return np.asarray(rng.normal(self.means_[k], np.sqrt(self.var_[k]), (count, self.n_features_in_)))
        return np.asarray(
            self.means_[k] + rng.standard_normal((count, len(self._colourers[k]))) @ self._colourers[k]
        )
