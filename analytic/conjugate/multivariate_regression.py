"""Bayesian linear regression with several outputs whose noise is correlated."""

from typing import Any, Self

import numpy as np

from bayeszoo.analytic.conjugate.mvnormal import wishart_arguments
from bayeszoo.analytic.conjugate.regression import Regression
from bayeszoo.analytic.conjugate.roots import FromRoot
from bayeszoo.analytic.core import linalg, parameters
from bayeszoo.analytic.core.data import Data, table
from bayeszoo.analytic.core.numbers import as_array, index_names
from bayeszoo.analytic.core.statistics import Products
from bayeszoo.analytic.core.types import Array, Law, Real, Values
from bayeszoo.analytic.families.normal_noise import NormalGivenNoise
from bayeszoo.analytic.families.wishart import InverseWishart


class MultivariateRegression(Regression):
    """Unknown weights, features by outputs, and an unknown covariance of the outputs' noise.

        covariance ~ InvWishart(df, scale)
        w ~ MatrixNormal(loc, rows cov, columns covariance)        row of Y ~ N(xw, covariance)

        cov'⁻¹ = cov⁻¹ + X'X        loc' = cov' (cov⁻¹ loc + X'Y)        df' = df + n
        scale' = scale + (Y - X loc')'(Y - X loc') + (loc' - loc)' cov⁻¹ (loc' - loc)

    >>> prior = MultivariateRegression(loc=[[0, 0]], cov=[[1]], df=3, scale=[[1, 0], [0, 1]])
    >>> prior.update([[1]], [[2, 4]])
    MultivariateRegression(loc=[[1, 2]], cov=[[0.5]], df=4, scale=[[3, 4], [4, 9]])
    """

    df: float
    _root: Array
    scale = FromRoot("_root")
    _state = ("loc", "_weight_root", "df", "_root")
    _dims = {"w": ("feature", "output"), "covariance": ("output", "output_bis")}

    def __init__(self, loc: Any, cov: Any, df: float, scale: Any) -> None:
        features, outputs, loc = index_names(loc), as_array("loc", loc).names, parameters.matrix("loc", loc)
        noise, outputs = wishart_arguments(df, scale, loc.shape[1], outputs, inverse=True)
        weights, features = self._weight_prior(cov, len(loc), features)
        self._store({"feature": features, "output": outputs}, loc=loc, **weights, **noise)

    @classmethod
    def _noninformative(cls, flat: bool, *, n_features: int, n_outputs: int) -> Self:
        features = parameters.whole("n_features", n_features, 1)
        outputs = parameters.whole("n_outputs", n_outputs, 1)
        return cls._unchecked(
            loc=np.zeros((features, outputs)),
            _weight_root=np.zeros((features, features)),
            df=float(-features - (outputs + 1 if flat else 0)),
            _root=np.zeros((outputs, outputs)),
        )

    def predictive(self, X: Any = None) -> Law:
        """Return the multivariate t, centred on x loc, for each row x of X, taken alone."""
        rows = self._new_design(X)
        root = linalg.lift((1 + self._leverage(rows)) ** -0.5, 2)
        return NormalGivenNoise("y", "row", rows @ self.loc, root, self._noise()).marginal("y")

    @property
    def _outputs(self) -> int:
        return int(self.loc.shape[-1])

    def _sizes(self) -> dict[str, int]:
        return {"feature": self._features, "output": self._outputs}

    def _noise(self) -> InverseWishart:
        return InverseWishart("covariance", self.df, self._root)

    def _family(self) -> NormalGivenNoise:
        return NormalGivenNoise("w", "matrix", self.loc, self._weight_root, self._noise())

    def _read(self, X: Any, y: Any) -> Data:
        targets, names = table("y", y, self._outputs, self._labels.get("output"))
        return self._paired(X, targets, {"output": names})

    def _update(self, s: Products) -> Self:
        fit = self._conditioned(s, self.loc)
        root = linalg.absorb(self._root, fit.misfit).root
        return self._with(loc=fit.loc, _weight_root=fit.root, df=self.df + s.count, _root=root)

    def _log_evidence(self, s: Products) -> Real:
        fit = self._conditioned(s, self.loc)
        of_covariance = linalg.wishart_log_ratio(self.df, self._root, s.count, fit.misfit)
        return of_covariance - self._outputs / 2 * fit.log_growth

    def _residuals(self, data: Data, weights: Array) -> Real:
        return data["y"] - np.vecmat(data["X"], weights)

    def _log_predictive(self, data: Data) -> Real:
        return self._noise().log_predictive(self._residuals(data, self.loc), 1 + self._leverage(data["X"]))

    def _log_likelihood(self, data: Data, values: Values) -> Real:
        root = linalg.root_of_inverse(values["covariance"])
        return linalg.mvnormal_log_density(self._residuals(data, values["w"]), root)

    def _expected_log_likelihood(self, data: Data) -> Real:
        at_mean = self._noise().expected_log_normal(self._residuals(data, self.loc))
        return at_mean - self._outputs * self._leverage(data["X"]) / 2

    def _simulate(self, data: Data, values: Values, rng: "np.random.Generator") -> dict[str, Array]:
        mean = np.vecmat(data["X"], values["w"])
        return {"y": mean + np.vecmat(rng.standard_normal(mean.shape), linalg.root_of(values["covariance"]))}

    def _mle(self, s: Products) -> dict[str, Real]:
        weights, residuals = self._least_squares(s)
        return {"w": weights, **self._noise().estimate(s.count, residuals)}
