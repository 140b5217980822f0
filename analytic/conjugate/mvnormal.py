"""Rows of normal data with an unknown mean vector or an unknown covariance.

Below, n is the number of rows and x̄ their mean. Each row here also takes a published summary,
`update(n=50, mean=[…], cov=[[…]])`, where cov has the usual n - 1 in its denominator.
"""

from abc import abstractmethod
from collections.abc import Mapping
from functools import cached_property
from typing import Any, Self

import numpy as np

from bayeszoo.analytic.conjugate.roots import FromRoot
from bayeszoo.analytic.core import linalg, parameters
from bayeszoo.analytic.core.data import Data, table
from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.linalg import lift, mvnormal_log_density, squared_norm
from bayeszoo.analytic.core.model import Conjugate
from bayeszoo.analytic.core.numbers import Names, as_array
from bayeszoo.analytic.core.pools import Pool
from bayeszoo.analytic.core.special import LOG_2PI
from bayeszoo.analytic.core.statistics import VectorMoments
from bayeszoo.analytic.core.types import Array, Law, Real, Values
from bayeszoo.analytic.families.normal import MvNormal
from bayeszoo.analytic.families.normal_noise import NormalGivenNoise
from bayeszoo.analytic.families.wishart import InverseWishart, Wishart

SQUARE = ("feature", "feature_bis")


class MvNormalData(Conjugate[VectorMoments]):
    """A row whose observation is a normal vector. `_root` is D by D."""

    _root: Array

    @abstractmethod
    def _mean_and_root(self, values: Values) -> tuple[Array, Array]:
        """Return the mean of an observation and the root of its precision, given the unknowns."""

    @property
    def _width(self) -> int:
        return int(self._root.shape[-1])

    def _sizes(self) -> dict[str, int]:
        return {"feature": self._width}

    def _read(self, x: Any) -> Data:
        rows, names = table("x", x, self._width, self._labels.get("feature"))
        return Data.of({"feature": names}, x=rows)

    def _statistic(self, data: Data, pool: Pool) -> VectorMoments:
        return VectorMoments.of(pool, data["x"])

    def _summarised(self, *, n: int, mean: Any, cov: Any) -> VectorMoments:
        count = np.float64(parameters.whole("n", n))
        centre, names = parameters.vector("mean", mean, self._labels.get("feature"))
        if len(centre) != self._width:
            raise InputError(f"mean has {len(centre)} values; expected {self._width}")
        root = linalg.root_of(parameters.named_square("cov", cov, self._width, names).values)
        return VectorMoments(count, 0.0, centre, np.sqrt(max(count - 1, 0)) * root)

    def _summary_labels(self, summaries: Mapping[str, Any]) -> dict[str, Names]:
        names = parameters.vector("mean", summaries["mean"], self._labels.get("feature")).names
        names = names or as_array("cov", summaries["cov"]).names
        return {"feature": names} if names else {}

    def _log_likelihood(self, data: Data, values: Values) -> Real:
        mean, root = self._mean_and_root(values)
        return mvnormal_log_density(data["x"] - mean, root)

    def _simulate(self, data: Data, values: Values, rng: "np.random.Generator") -> dict[str, Array]:
        mean, root = self._mean_and_root(values)
        shape = np.broadcast_shapes(data["x"].shape, mean.shape, root.shape[:-1])
        return {"x": mean + np.matvec(np.linalg.inv(root), rng.standard_normal(shape))}


class MvNormalMean(MvNormalData):
    """An unknown mean vector, with known noise.

        mu ~ N(loc, cov)        row ~ N(mu, noise_cov)

        cov'⁻¹ = cov⁻¹ + n noise_cov⁻¹
        loc'   = cov' (cov⁻¹ loc + n noise_cov⁻¹ x̄)

    >>> unit = [[1, 0], [0, 1]]
    >>> MvNormalMean([0, 0], unit, noise_cov=unit).update([[2, 4]]).loc.round(6)
    array([1., 2.])
    """

    loc: Array
    noise_cov: Array
    cov = FromRoot("_root", singular_name="precision")
    precision = FromRoot("_root")
    _state = ("loc", "_root")
    _dims = {"mu": ("feature",)}

    def __init__(self, loc: Any, cov: Any, *, noise_cov: Any) -> None:
        loc, names = parameters.vector("loc", loc)
        cov, names = parameters.named_square("cov", cov, len(loc), names)
        noise_cov, names = parameters.named_square("noise_cov", noise_cov, len(loc), names)
        self._store(
            {"feature": names}, loc=loc, cov=cov, _root=linalg.root_of_inverse(cov), noise_cov=noise_cov
        )

    @classmethod
    def _noninformative(cls, flat: bool, *, noise_cov: Any, n_features: int | None = None) -> Self:
        noise_cov, names = parameters.named_square("noise_cov", noise_cov, n_features, None)
        return cls._unchecked(
            {"feature": names},
            loc=np.zeros(len(noise_cov)),
            _root=np.zeros_like(noise_cov),
            noise_cov=noise_cov,
        )

    def predictive(self) -> Law:
        """Return N(loc, cov + noise_cov)."""
        self._require_proper("predictive")
        return MvNormal("x", self.loc, self._predictive_root()).marginal("x")

    @cached_property
    def _noise_root(self) -> Array:
        return linalg.root_of_inverse(self.noise_cov)

    def _predictive_root(self) -> Array:
        of_covariance = linalg.absorb(linalg.root_of(self.noise_cov), np.linalg.inv(self._root).mT).root
        return np.linalg.inv(of_covariance).mT

    def _family(self) -> MvNormal:
        return MvNormal("mu", self.loc, self._root)

    def _mean_and_root(self, values: Values) -> tuple[Array, Array]:
        return values["mu"], self._noise_root

    def _conditioned(self, s: VectorMoments) -> linalg.Conditioned:
        """Observe x̄, whose precision is n times the noise's."""
        inputs = lift(np.sqrt(s.count), 2) * self._noise_root
        residuals = inputs @ lift(s.mean - self.loc)
        return linalg.condition(lift(self.loc), self._root, inputs, residuals, proper=self.is_proper)

    def _update(self, s: VectorMoments) -> Self:
        fit = self._conditioned(s)
        return self._with(loc=fit.loc[..., 0], _root=fit.root)

    def _log_evidence(self, s: VectorMoments) -> Real:
        fit = self._conditioned(s)
        misfit = squared_norm(fit.misfit) + squared_norm(s.root @ self._noise_root.T)
        peak = linalg.log_determinant(self._noise_root) - self._width * LOG_2PI / 2
        return s.count * peak - (misfit + fit.log_growth) / 2

    def _log_predictive(self, data: Data) -> Real:
        return mvnormal_log_density(data["x"] - self.loc, self._predictive_root())

    def _expected_log_likelihood(self, data: Data) -> Real:
        spread = squared_norm(self._noise_root @ np.linalg.inv(self._root))
        return self._log_likelihood(data, {"mu": self.loc}) - spread / 2

    def _mle(self, s: VectorMoments) -> dict[str, Real]:
        return {"mu": s.mean}


class UnknownCovariance(MvNormalData):
    """A row with a known mean whose precision is Wishart(df, (R'R)⁻¹), where R is `_root`."""

    df: float
    mu: Array
    _state = ("df", "_root")

    @abstractmethod
    def _family(self) -> Wishart: ...

    @classmethod
    def _limit(cls, df_per_column: int, df: int, mu: Any, n_features: int | None) -> Self:
        mu, names = parameters.vector("mu", mu)
        if n_features not in (None, size := len(mu)):
            raise InputError(f"mu has {size} values; expected n_features = {n_features}")
        df += df_per_column * size
        return cls._unchecked({"feature": names}, df=float(df), _root=np.zeros((size, size)), mu=mu)

    def predictive(self) -> Law:
        """Return the multivariate t with df - D + 1 degrees of freedom, centred on mu."""
        self._require_proper("predictive")
        return NormalGivenNoise("x", "row", self.mu, np.ones((1, 1)), self._family()).marginal("x")

    def _mean_and_root(self, values: Values) -> tuple[Array, Array]:
        noise = self._family()
        return self.mu, noise.precision_root(values[noise.name])

    # The moments are those of x - mu, whose mean keeps the digits that x̄ would lose at a large offset.
    def _statistic(self, data: Data, pool: Pool) -> VectorMoments:
        return VectorMoments.of(pool, data["x"] - self.mu)

    def _summarised(self, *, n: int, mean: Any, cov: Any) -> VectorMoments:
        s = super()._summarised(n=n, mean=mean, cov=cov)
        return VectorMoments(s.count, s.log_base, s.mean - self.mu, s.root)

    def _deviations(self, s: VectorMoments) -> Array:
        """Return rows whose outer products sum to Σ (x - mu)(x - mu)'."""
        return linalg.stack_rows(s.root, lift(np.sqrt(s.count), 2) * s.mean[..., None, :])

    def _update(self, s: VectorMoments) -> Self:
        return self._with(df=self.df + s.count, _root=linalg.absorb(self._root, self._deviations(s)).root)

    def _log_evidence(self, s: VectorMoments) -> Real:
        return linalg.wishart_log_ratio(self.df, self._root, s.count, self._deviations(s))

    def _log_predictive(self, data: Data) -> Real:
        return self._family().log_predictive(data["x"] - self.mu, 1.0)

    def _expected_log_likelihood(self, data: Data) -> Real:
        return self._family().expected_log_normal(data["x"] - self.mu)

    def _mle(self, s: VectorMoments) -> dict[str, Real]:
        return self._family().estimate(s.count, linalg.triangular_root(self._deviations(s)))


def wishart_arguments(
    df: float, scale: Any, size: int, names: Names | None, *, inverse: bool
) -> tuple[dict[str, Any], Names | None]:
    """Validate the df and scale of a Wishart or inverse Wishart prior; add its root, and return its names."""
    scale, names = parameters.named_square("scale", scale, size, names)
    root = linalg.root_of(scale) if inverse else linalg.root_of_inverse(scale)
    return {"df": parameters.above("df", df, size - 1), "scale": scale, "_root": root}, names


class MvNormalPrecision(UnknownCovariance):
    """An unknown precision matrix, with a known mean.

        precision ~ Wishart(df, scale)        row ~ N(mu, precision⁻¹)

        df' = df + n                          scale'⁻¹ = scale⁻¹ + Σ (x - mu)(x - mu)'

    >>> MvNormalPrecision(df=3, scale=[[1, 0], [0, 1]], mu=[0, 0]).update([[2, 2]])
    MvNormalPrecision(df=4, scale=[[0.555556, -0.444444], [-0.444444, 0.555556]], mu=[0, 0])
    """

    scale = FromRoot("_root", singular_name="inverse_scale")
    inverse_scale = FromRoot("_root")
    _dims = {"precision": SQUARE}

    def __init__(self, df: float, scale: Any, *, mu: Any) -> None:
        mu, names = parameters.vector("mu", mu)
        noise, names = wishart_arguments(df, scale, len(mu), names, inverse=False)
        self._store({"feature": names}, **noise, mu=mu)

    @classmethod
    def _noninformative(cls, flat: bool, *, mu: Any, n_features: int | None = None) -> Self:
        return cls._limit(flat, flat, mu, n_features)

    def _family(self) -> Wishart:
        return Wishart("precision", self.df, self._root)


class MvNormalCovariance(UnknownCovariance):
    """An unknown covariance matrix, with a known mean.

        covariance ~ InvWishart(df, scale)        row ~ N(mu, covariance)

        df' = df + n                              scale' = scale + Σ (x - mu)(x - mu)'

    >>> MvNormalCovariance(df=3, scale=[[1, 0], [0, 1]], mu=[0, 0]).update([[1, 2]])
    MvNormalCovariance(df=4, scale=[[2, 2], [2, 5]], mu=[0, 0])
    """

    scale = FromRoot("_root")
    _dims = {"covariance": SQUARE}

    def __init__(self, df: float, scale: Any, *, mu: Any) -> None:
        mu, names = parameters.vector("mu", mu)
        noise, names = wishart_arguments(df, scale, len(mu), names, inverse=True)
        self._store({"feature": names}, **noise, mu=mu)

    @classmethod
    def _noninformative(cls, flat: bool, *, mu: Any, n_features: int | None = None) -> Self:
        return cls._limit(-flat, -flat, mu, n_features)

    def _family(self) -> Wishart:
        return InverseWishart("covariance", self.df, self._root)
