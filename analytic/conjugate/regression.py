"""Bayesian linear regression with one output. X is the design matrix as given: no column is added."""

from abc import abstractmethod
from typing import Any, Self

import numpy as np

from bayeszoo.analytic import laws
from bayeszoo.analytic.conjugate.roots import FromRoot
from bayeszoo.analytic.core import linalg, parameters
from bayeszoo.analytic.core.data import Data, column, table
from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.linalg import lift, squared_norm
from bayeszoo.analytic.core.model import Conjugate
from bayeszoo.analytic.core.numbers import Named, Names
from bayeszoo.analytic.core.pools import Pool
from bayeszoo.analytic.core.special import (
    LOG_2PI,
    digamma_gap,
    gamma_log_ratio,
    normal_log_density,
    student_log_density,
)
from bayeszoo.analytic.core.statistics import Products
from bayeszoo.analytic.core.types import Array, Law, Real, Values
from bayeszoo.analytic.families.gamma import InverseGamma
from bayeszoo.analytic.families.normal import MvNormal
from bayeszoo.analytic.families.normal_noise import NormalGivenNoise


class Regression(Conjugate[Products]):
    """A row with normal weights, whose precision has the root `_weight_root`.

    The statistic is the triangular root of [X y]: a small design matrix and targets that stand for all rows.
    """

    loc: Array
    _weight_root: Array
    cov = FromRoot("_weight_root", singular_name="precision")
    precision = FromRoot("_weight_root")
    observed = "y"

    @staticmethod
    def _weight_prior(cov: Any, size: int, names: Names | None) -> tuple[dict[str, Any], Names | None]:
        cov, names = parameters.named_square("cov", cov, size, names)
        return {"cov": cov, "_weight_root": linalg.root_of_inverse(cov)}, names

    @property
    def _features(self) -> int:
        return int(self._weight_root.shape[-1])

    def _sizes(self) -> dict[str, int]:
        return {"feature": self._features}

    def _design(self, X: Any, *, lone_row: bool = False) -> Named:
        return table("X", X, self._features, self._labels.get("feature"), lone_row=lone_row)

    def _new_design(self, X: Any) -> Array:
        self._require_proper("predictive")
        if X is None:
            raise InputError("predictive needs X, the rows at which to predict")
        rows = self._design(X, lone_row=True).values
        is_lone = np.ndim(X) == 1 and self._features > 1
        return rows[0] if is_lone else rows

    def _paired(self, X: Any, y: Array, labels: dict[str, Names | None]) -> Data:
        design, names = self._design(X)
        if len(design) != len(y):
            raise InputError(f"X has {len(design)} rows and y has {len(y)}; expected the same number")
        return Data.of({"feature": names, **labels}, X=design, y=y)

    def _statistic(self, data: Data, pool: Pool) -> Products:
        return Products.of(pool, np.column_stack([data["X"], data["y"]]))

    def _conditioned(self, s: Products, loc: Array, noise: float = 1.0) -> linalg.Conditioned:
        X, y = np.split(s.root / noise, [self._features], axis=-1)
        return linalg.condition(loc, self._weight_root, X, y - X @ loc, proper=self.is_proper)

    def _leverage(self, X: Array) -> Real:
        """Return x' cov x for each row x."""
        return np.square(np.vecmat(X, np.linalg.inv(self._weight_root))).sum(axis=-1)

    def _least_squares(self, s: Products) -> tuple[Array, Array]:
        """Return the least-squares weights (NaN if not unique) and the root of the residual scatter."""
        size = self._features
        design = s.root[..., :size, :size]
        weights = linalg.least_squares(design, s.root[..., :size, size:])
        return np.where(lift(linalg.has_full_rank(design), 2), weights, np.nan), s.root[..., size:, size:]


class SingleOutput(Regression):
    """A regression whose target is one number."""

    @abstractmethod
    def _sd(self, values: Values) -> Real:
        """Return the standard deviation of the noise, given the unknowns."""

    def _read(self, X: Any, y: Any) -> Data:
        targets, names = column("y", y)
        return self._paired(X, targets, {"column": names})

    def _log_likelihood(self, data: Data, values: Values) -> Real:
        return normal_log_density(data["y"], np.vecdot(data["X"], values["w"]), self._sd(values))

    def _simulate(self, data: Data, values: Values, rng: "np.random.Generator") -> dict[str, Array]:
        return {"y": np.asarray(rng.normal(np.vecdot(data["X"], values["w"]), self._sd(values)))}


class KnownNoiseRegression(SingleOutput):
    """Unknown weights, with known noise.

        w ~ N(loc, cov)        y ~ N(Xw, sigma²)

        cov'⁻¹ = cov⁻¹ + X'X / sigma²
        loc'   = cov' (cov⁻¹ loc + X'y / sigma²)

    >>> KnownNoiseRegression(loc=[0], cov=[[1]], sigma=1).update([[1], [2]], [1, 3])
    KnownNoiseRegression(loc=[1.16667], cov=[[0.166667]], sigma=1)
    """

    sigma: float
    _state = ("loc", "_weight_root")
    _dims = {"w": ("feature",)}

    def __init__(self, loc: Any, cov: Any, *, sigma: float) -> None:
        loc, names = parameters.vector("loc", loc)
        sigma = parameters.positive("sigma", sigma)
        weights, names = self._weight_prior(cov, len(loc), names)
        self._store({"feature": names}, loc=loc, **weights, sigma=sigma)

    @classmethod
    def _noninformative(cls, flat: bool, *, n_features: int, sigma: float) -> Self:
        size, sigma = parameters.whole("n_features", n_features, 1), parameters.positive("sigma", sigma)
        return cls._unchecked(loc=np.zeros(size), _weight_root=np.zeros((size, size)), sigma=sigma)

    def predictive(self, X: Any = None) -> Law:
        """Return N(x'loc, sigma² + x' cov x) for each row x of X, taken alone."""
        return laws.normal(*self._normal(self._new_design(X)))

    def _normal(self, X: Array) -> tuple[Real, Real]:
        return np.vecdot(X, self.loc), np.sqrt(self.sigma**2 + self._leverage(X))

    def _family(self) -> MvNormal:
        return MvNormal("w", self.loc, self._weight_root)

    def _sd(self, values: Values) -> Real:
        return self.sigma

    def _update(self, s: Products) -> Self:
        fit = self._conditioned(s, lift(self.loc), self.sigma)
        return self._with(loc=fit.loc[..., 0], _weight_root=fit.root)

    def _log_evidence(self, s: Products) -> Real:
        fit = self._conditioned(s, lift(self.loc), self.sigma)
        return -(squared_norm(fit.misfit) + fit.log_growth + s.count * LOG_2PI) / 2 - s.count * np.log(
            self.sigma
        )

    def _log_predictive(self, data: Data) -> Real:
        return normal_log_density(data["y"], *self._normal(data["X"]))

    def _expected_log_likelihood(self, data: Data) -> Real:
        return self._log_likelihood(data, {"w": self.loc}) - self._leverage(data["X"]) / (2 * self.sigma**2)

    def _mle(self, s: Products) -> dict[str, Real]:
        return {"w": self._least_squares(s)[0][..., 0]}


class LinearRegression(SingleOutput):
    """Unknown weights and noise variance.

        variance ~ InvGamma(shape, scale)      w ~ N(loc, variance · cov)      y ~ N(Xw, variance)

        cov'⁻¹ = cov⁻¹ + X'X           loc'   = cov' (cov⁻¹ loc + X'y)
        shape' = shape + n/2           scale' = scale + ‖y - X loc'‖²/2 + (loc' - loc)' cov⁻¹ (loc' - loc)/2

    `cov` is relative to the variance, so error bars come from `marginal("w")`.

    >>> X = [[1, 0], [1, 1], [1, 2], [1, 3]]
    >>> LinearRegression.reference(n_features=2).update(X, [1, 3, 4, 7]).loc.round(6)
    array([0.9, 1.9])
    """

    shape: float
    scale: float
    _state = ("loc", "_weight_root", "shape", "scale")
    _dims = {"w": ("feature",), "variance": ()}

    def __init__(self, loc: Any, cov: Any, shape: float, scale: float) -> None:
        loc, names = parameters.vector("loc", loc)
        shape, scale = parameters.positive("shape", shape), parameters.positive("scale", scale)
        weights, names = self._weight_prior(cov, len(loc), names)
        self._store({"feature": names}, loc=loc, **weights, shape=shape, scale=scale)

    @classmethod
    def _noninformative(cls, flat: bool, *, n_features: int) -> Self:
        size = parameters.whole("n_features", n_features, 1)
        # The density keeps the factor variance^(-size/2) of w's normal, which this shape allows for.
        shape = -size / 2 - (1 if flat else 0)
        return cls._unchecked(loc=np.zeros(size), _weight_root=np.zeros((size, size)), shape=shape, scale=0.0)

    def predictive(self, X: Any = None) -> Law:
        """Return Student's t, centred on x'loc, for each row x of X, taken alone."""
        return laws.student_t(*self._student(self._new_design(X)))

    def _student(self, X: Array) -> tuple[Real, Real, Real]:
        return (
            2 * self.shape,
            np.vecdot(X, self.loc),
            np.sqrt(self.scale / self.shape * (1 + self._leverage(X))),
        )

    def _noise(self) -> InverseGamma:
        return InverseGamma("variance", self.shape, self.scale)

    def _family(self) -> NormalGivenNoise:
        return NormalGivenNoise("w", "column", self.loc, self._weight_root, self._noise())

    def _sd(self, values: Values) -> Real:
        return np.sqrt(values["variance"])

    def _update(self, s: Products) -> Self:
        fit = self._conditioned(s, lift(self.loc))
        return self._with(
            loc=fit.loc[..., 0],
            _weight_root=fit.root,
            shape=self.shape + s.count / 2,
            scale=self.scale + squared_norm(fit.misfit) / 2,
        )

    def _log_evidence(self, s: Products) -> Real:
        fit = self._conditioned(s, lift(self.loc))
        of_variance = gamma_log_ratio(self.shape, self.scale, s.count / 2, squared_norm(fit.misfit) / 2)
        return of_variance - (fit.log_growth + s.count * LOG_2PI) / 2

    def _log_predictive(self, data: Data) -> Real:
        return student_log_density(data["y"], *self._student(data["X"]))

    def _expected_log_likelihood(self, data: Data) -> Real:
        at_means = self._log_likelihood(data, {"w": self.loc, "variance": self.scale / self.shape})
        return at_means - (digamma_gap(self.shape) + self._leverage(data["X"])) / 2

    def _mle(self, s: Products) -> dict[str, Real]:
        weights, residuals = self._least_squares(s)
        return {"w": weights[..., 0], **self._noise().estimate(s.count, squared_norm(residuals))}
