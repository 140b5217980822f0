"""Parzen's kernel density estimate."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.spatial import KDTree
from sklearn.utils.validation import check_is_fitted

from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.estimator import validated
from bayeszoo.analytic.core.linalg import triangular_root
from bayeszoo.analytic.core.numbers import require
from bayeszoo.analytic.core.parameters import generator, whole
from bayeszoo.analytic.core.types import Array, Seed
from bayeszoo.analytic.methods.arguments import numbers, option
from bayeszoo.analytic.methods.density import Density, require_spread
from bayeszoo.analytic.methods.gaussian_sums import log_gaussian_sums
from bayeszoo.analytic.methods.kernel_sums import log_kernel_sums
from bayeszoo.analytic.methods.standard_units import centred

MAX_LEAVE_ONE_OUT_ROWS = 20_000


class KernelDensity(Density):
    """p(x) = (1/N) Σ_n k((x - x_n) / h) / h^D, summed exactly.

    `kernel` is "gaussian", "cube" (Parzen's window, of side h) or a function that maps an (M, D) array
    to M values of a density. `bandwidth` is h, one h for each feature, or a way to choose it:

    - "scott": the data's standard deviation times N^(-1/(D+4));
    - "silverman": the same with N(D+2)/4 for N;
    - "leave-one-out": the multiple of Scott's under which each row is best predicted by the others.

    Under these rules the Gaussian kernel also takes on the data's correlations, and the cube is √12
    times as wide, which gives it the same variance. `bandwidth_` is the result: a number, or one for each
    feature. The Gaussian estimate's log is right however far out the query lies.

    >>> import bayeszoo as bz
    >>> kde = bz.KernelDensity().fit([[1], [2], [4], [8]])
    >>> round(kde.bandwidth_, 3), kde.score_samples([[3], [1000]]).round(2).tolist()
    (2.346, [-2.19, -89395.59])
    """

    def __init__(
        self, *, bandwidth: Any = "scott", kernel: str | Callable[[Array], Array] = "gaussian"
    ) -> None:
        self.bandwidth = bandwidth
        self.kernel = kernel

    def fit(self, X: Any, y: Any = None) -> Self:
        """Keep the rows and choose the bandwidth."""
        if not callable(self.kernel):
            option("kernel", self.kernel, ("gaussian", "cube"))
        self._points = X = validated(self, X).copy()
        self._centre = np.median(X[:: 1 + len(X) // 1000], axis=0)
        # The kernel is stretched by this lower-triangular matrix.
        root = self._root_by_rule(X) if isinstance(self.bandwidth, str) else self._given_root(X.shape[1])
        if isinstance(self.bandwidth, str) and self.bandwidth == "leave-one-out":
            root = root * self._best_multiple(root)
        self._root = root
        widths = np.hypot.reduce(root, axis=1)
        self.bandwidth_ = float(widths[0]) if (widths == widths[0]).all() else widths
        return self

    def leave_one_out(self) -> Array:
        """Return the log density of each training row under the estimate made from the others."""
        check_is_fitted(self)
        if len(self._points) < 2:
            raise InputError("X has 1 sample; leaving one out needs at least two")
        return self._log_estimate(self._points, self._root, leave_out=True)

    def sample(self, n_samples: int = 1, random_state: Seed = None) -> Array:
        """Draw a training row, and add noise from the kernel."""
        check_is_fitted(self)
        if callable(self.kernel):
            raise InputError("kernel is a function; only 'gaussian' and 'cube' can be sampled")
        rng = generator(random_state)
        shape = (whole("n_samples", n_samples, 1), self.n_features_in_)
        noise = rng.standard_normal(shape) if self.kernel == "gaussian" else rng.uniform(-0.5, 0.5, shape)
        return np.asarray(rng.choice(self._points, shape[0]) + noise @ self._root.T)

    def _log_density(self, X: Array) -> Array:
        return self._log_estimate(X, self._root)

    def _whitened(self, X: Array, root: Array) -> Array:
        with np.errstate(over="ignore", invalid="ignore"):
            u: Array = (X - self._centre) @ np.linalg.inv(root.T)
        u[np.isnan(u)] = np.inf  # from a query so far out that it overflowed
        return u

    def _log_estimate(self, X: Array, root: Array, *, leave_out: bool = False) -> Array:
        points, widths = self._points, np.diag(root)
        if self.kernel == "gaussian":
            sums = log_gaussian_sums(
                self._whitened(X, root), self._whitened(points, root), leave_out=leave_out
            )
            sums -= len(widths) * np.log(2 * np.pi) / 2
        elif self.kernel == "cube":
            # With equal sides nothing is rescaled, so a point exactly on a face is always counted.
            origin, stretch = (0, 1) if (widths == widths[0]).all() else (self._centre, widths[0] / widths)
            tree = KDTree((points - origin) * stretch)
            counts = tree.query_ball_point(
                (X - origin) * stretch, widths[0] / 2, p=np.inf, return_length=True
            )
            with np.errstate(divide="ignore"):
                sums = np.log(counts - int(leave_out))
        else:
            assert callable(self.kernel)
            sums = log_kernel_sums(self.kernel, X, points, widths, leave_out=leave_out)
        return np.asarray(sums - np.log(len(points) - leave_out) - np.log(widths).sum())

    def _given_root(self, n_features: int) -> Array:
        widths = numbers("bandwidth", self.bandwidth)
        require("bandwidth", widths > 0, widths, "a number above 0")
        if widths.shape not in ((), (n_features,)):
            raise InputError(f"bandwidth has shape {widths.shape}; expected one number or {n_features}")
        return np.diag(np.broadcast_to(widths, n_features))

    def _root_by_rule(self, X: Array) -> Array:
        rule = option("bandwidth", self.bandwidth, ("scott", "silverman", "leave-one-out"))
        require_spread(X, "no rule can choose a bandwidth, so give one")
        n, d = X.shape
        factor = (n * (d + 2) / 4 if rule == "silverman" else n) ** (-1 / (d + 4))
        root = triangular_root(centred(X)[1]).T / np.sqrt(n - 1)
        sd = np.hypot.reduce(root, axis=1)
        if self.kernel != "gaussian":
            return np.diag(factor * sd * (np.sqrt(12) if self.kernel == "cube" else 1))
        if n <= d or (np.diag(root) < 1e-10 * sd).any():
            raise InputError(
                f"X: its {n} rows span fewer than {d} dimensions; give a number as the bandwidth"
            )
        return np.asarray(factor * root)

    def _best_multiple(self, root: Array) -> float:
        n, d = self._points.shape
        if n > MAX_LEAVE_ONE_OUT_ROWS:
            raise InputError(f"X has {n:,} rows; leave-one-out takes at most {MAX_LEAVE_ONE_OUT_ROWS:,}")
        u = self._whitened(self._points, root)
        nearest = KDTree(u).query(u, k=2)[0][:, 1]
        if not nearest.any():
            raise InputError(
                "X: every row has a copy, so leave-one-out would shrink the bandwidth to 0; use a rule"
            )

        def loss(log_multiple: float) -> float:
            return -float(self._log_estimate(self._points, root * np.exp(log_multiple), leave_out=True).sum())

        # At a Gaussian optimum D h² is a weighted mean of squared distances between rows, which bounds it.
        low, high = np.log(np.mean(nearest**2) / d) / 2, np.log(3 * np.linalg.norm(np.ptp(u, axis=0)))
        step = 0.5 if self.kernel == "gaussian" else 0.1  # other kernels may make the score jagged
        grid = np.arange(high, low - 2 * step, -step)
        losses = [loss(point) for point in grid]
        best, least = grid[np.argmin(losses)], min(losses)
        if not np.isfinite(least):
            raise InputError("kernel: at every bandwidth some row has no density under the others")
        with np.errstate(invalid="ignore"):
            refined = minimize_scalar(loss, bounds=(best - step, best + step), options={"xatol": 1e-5})
        return float(np.exp(refined.x if refined.fun < least else best))
