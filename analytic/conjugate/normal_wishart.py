"""Rows of normal data whose mean vector and covariance are both unknown."""

from abc import abstractmethod
from typing import Any, Self

import numpy as np

from bayeszoo.analytic.conjugate.mvnormal import SQUARE, MvNormalData, wishart_arguments
from bayeszoo.analytic.conjugate.roots import FromRoot
from bayeszoo.analytic.core import linalg, parameters
from bayeszoo.analytic.core.data import Data
from bayeszoo.analytic.core.linalg import lift
from bayeszoo.analytic.core.special import share, weighted_mean
from bayeszoo.analytic.core.statistics import VectorMoments
from bayeszoo.analytic.core.types import Array, Law, Real, Values
from bayeszoo.analytic.families.normal_noise import NormalGivenNoise
from bayeszoo.analytic.families.wishart import InverseWishart, Wishart


class UnknownMeanAndCovariance(MvNormalData):
    """A row whose precision is Wishart(df, (R'R)⁻¹), and whose mean is worth kappa rows at loc."""

    loc: Array
    kappa: float
    df: float
    _state = ("loc", "kappa", "df", "_root")

    @abstractmethod
    def _noise(self) -> Wishart: ...

    def _validate(self, loc: Any, kappa: float, df: float, scale: Any, *, inverse: bool) -> None:
        loc, names = parameters.vector("loc", loc)
        noise, names = wishart_arguments(df, scale, len(loc), names, inverse=inverse)
        self._store({"feature": names}, loc=loc, kappa=parameters.positive("kappa", kappa), **noise)

    @classmethod
    def _limit(cls, df: int, size: int) -> Self:
        return cls._unchecked(loc=np.zeros(size), kappa=0.0, df=float(df), _root=np.zeros((size, size)))

    def predictive(self) -> Law:
        """Return the multivariate t with df - D + 1 degrees of freedom, centred on loc."""
        self._require_proper("predictive")
        root = lift((1 + 1 / self.kappa) ** -0.5, 2)
        return NormalGivenNoise("x", "row", self.loc, root, self._noise()).marginal("x")

    def _family(self) -> NormalGivenNoise:
        return NormalGivenNoise("mu", "row", self.loc, lift(np.sqrt(self.kappa), 2), self._noise())

    def _mean_and_root(self, values: Values) -> tuple[Array, Array]:
        noise = self._noise()
        return values["mu"], noise.precision_root(values[noise.name])

    def _deviations(self, s: VectorMoments) -> Array:
        """Return rows whose outer products sum to the data's scatter, plus that of x̄ about loc."""
        weight = share(self.kappa * s.count, self.kappa + s.count)
        return linalg.stack_rows(s.root, lift(np.sqrt(weight), 2) * (s.mean - self.loc)[..., None, :])

    def _update(self, s: VectorMoments) -> Self:
        return self._with(
            loc=weighted_mean(self.loc, lift(self.kappa), s.mean, lift(s.count)),
            kappa=self.kappa + s.count,
            df=self.df + s.count,
            _root=linalg.absorb(self._root, self._deviations(s)).root,
        )

    def _log_evidence(self, s: VectorMoments) -> Real:
        of_precision = linalg.wishart_log_ratio(self.df, self._root, s.count, self._deviations(s))
        return of_precision - self._width / 2 * np.log1p(s.count / self.kappa)

    def _log_predictive(self, data: Data) -> Real:
        return self._noise().log_predictive(data["x"] - self.loc, 1 + 1 / self.kappa)

    def _expected_log_likelihood(self, data: Data) -> Real:
        return self._noise().expected_log_normal(data["x"] - self.loc) - self._width / (2 * self.kappa)

    def _mle(self, s: VectorMoments) -> dict[str, Real]:
        return {"mu": s.mean, **self._noise().estimate(s.count, s.root)}


class NormalWishart(UnknownMeanAndCovariance):
    """An unknown mean vector and precision matrix.

        precision ~ Wishart(df, scale)      mu ~ N(loc, (kappa precision)⁻¹)      row ~ N(mu, precision⁻¹)

        kappa'   = kappa + n        loc' = (kappa loc + n x̄) / kappa'        df' = df + n
        scale'⁻¹ = scale⁻¹ + Σ (x - x̄)(x - x̄)' + kappa n (x̄ - loc)(x̄ - loc)' / kappa'

    >>> NormalWishart(loc=[0], kappa=1, df=2, scale=[[2]]).update([[1], [2], [3]])
    NormalWishart(loc=[1.5], kappa=4, df=5, scale=[[0.181818]])
    """

    scale = FromRoot("_root", singular_name="inverse_scale")
    inverse_scale = FromRoot("_root")
    _dims = {"mu": ("feature",), "precision": SQUARE}

    def __init__(self, loc: Any, kappa: float, df: float, scale: Any) -> None:
        self._validate(loc, kappa, df, scale, inverse=False)

    @classmethod
    def _noninformative(cls, flat: bool, *, n_features: int) -> Self:
        size = parameters.whole("n_features", n_features, 1)
        # The density keeps the factor sqrt(det precision) of mu's normal, which these df allow for.
        return cls._limit(size if flat else -1, size)

    def _noise(self) -> Wishart:
        return Wishart("precision", self.df, self._root)


class NormalInverseWishart(UnknownMeanAndCovariance):
    """An unknown mean vector and covariance matrix.

        covariance ~ InvWishart(df, scale)      mu ~ N(loc, covariance/kappa)      row ~ N(mu, covariance)

        kappa' = kappa + n        loc' = (kappa loc + n x̄) / kappa'        df' = df + n
        scale' = scale + Σ (x - x̄)(x - x̄)' + kappa n (x̄ - loc)(x̄ - loc)' / kappa'

    >>> NormalInverseWishart(loc=[0, 0], kappa=1, df=3, scale=[[1, 0], [0, 1]]).update([[2, 4]])
    NormalInverseWishart(loc=[1, 2], kappa=2, df=4, scale=[[3, 4], [4, 9]])
    """

    scale = FromRoot("_root")
    _dims = {"mu": ("feature",), "covariance": SQUARE}

    def __init__(self, loc: Any, kappa: float, df: float, scale: Any) -> None:
        self._validate(loc, kappa, df, scale, inverse=True)

    @classmethod
    def _noninformative(cls, flat: bool, *, n_features: int) -> Self:
        size = parameters.whole("n_features", n_features, 1)
        return cls._limit(-size - 2 if flat else -1, size)

    def _noise(self) -> Wishart:
        return InverseWishart("covariance", self.df, self._root)
