"""A normal unknown whose spread scales with an unknown noise.

This one family is the normal-gamma, the normal-Wishart, their inverse forms and both regression priors:

    noise ~ Gamma, InverseGamma, Wishart or InverseWishart, with covariance C (D by D)
    W | noise ~ MatrixNormal(loc, rows (R'R)⁻¹, columns C)      (F by D)

A mean has F = 1 and R = sqrt(kappa); a single output has D = 1.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from bayeszoo.analytic import laws
from bayeszoo.analytic.core import linalg
from bayeszoo.analytic.core.family import Family
from bayeszoo.analytic.core.linalg import lift, log_determinant, squared_norm
from bayeszoo.analytic.core.special import LOG_2PI
from bayeszoo.analytic.core.types import Array, Law, Real, Values
from bayeszoo.analytic.families.noise import Noise
from bayeszoo.analytic.families.normal import kl_of_spreads, undetermined

type Layout = Literal["scalar", "row", "column", "matrix"]

# The axes of the F by D matrix that the unknown does not have.
_ABSENT_AXES = {"scalar": (-2, -1), "row": (-2,), "column": (-1,), "matrix": ()}


@dataclass(frozen=True)
class NormalGivenNoise(Family):
    """The joint distribution of W, called `name` and shaped by `layout`, and of the noise."""

    name: str
    layout: Layout
    loc: Real
    root: Array
    noise: Noise

    def requirements(self) -> Iterator[tuple[Real, str]]:
        """Yield the conditions for being proper."""
        is_mean = self.layout in ("scalar", "row")
        yield (
            linalg.has_full_rank(self.root),
            f"{self.name} needs one observation" if is_mean else undetermined(self.name),
        )
        yield from self.noise.requirements()

    def log_density(self, values: Values) -> Real:
        """Return the joint log density."""
        of_noise = self.noise.log_density(values)
        inside = of_noise > -np.inf
        noise = values[self.noise.name]
        is_matrix = self.layout in ("row", "matrix")
        usable = (
            np.where(lift(inside, 2), noise, np.eye(self._outputs))
            if is_matrix
            else np.where(inside, noise, 1.0)
        )
        precision_root = self.noise.precision_root(usable)
        distance = squared_norm(self._standardised(values[self.name]) @ precision_root.mT)
        return of_noise + self._log_peak() + self._features * log_determinant(precision_root) - distance / 2

    def require_meaningful(self, values: Values) -> None:
        """Refuse an impossible noise."""
        self.noise.require_meaningful(values)

    def marginal_entropy(self) -> Real:
        """Return the entropy of W alone."""
        more = self.noise.with_more_df(self._features)
        growth = more.expected_log_determinant() - self.noise.expected_log_determinant()
        return more.as_wishart()[0] / 2 * growth - self.marginal_log_density(self.loc)

    def marginal_log_density(self, value: Real) -> Real:
        """Return the log density of W alone, which is a (matrix) Student's t."""
        df, noise_root = self.noise.as_wishart()
        rows = linalg.wishart_log_ratio(df, noise_root, self._features, self._standardised(value))
        return rows + self._outputs * log_determinant(self.root)

    def sample(self, size: tuple[int, ...], rng: "np.random.Generator") -> dict[str, Real]:
        """Return joint draws."""
        loc = self._matrix(self.loc)
        # Predictives give W a batch axis that the noise lacks; its draws then serve the whole batch.
        extra = (1,) * (loc.ndim - self.noise.as_wishart()[1].ndim)
        noise, factor = self.noise.sample_with_factor(size + extra, rng)
        draws = loc + np.linalg.inv(self.root) @ rng.standard_normal(size + loc.shape) @ factor
        return {self.name: self._unknown(draws), self.noise.name: noise}

    def elements(self, name: str) -> Law:
        """Return the marginals, which are Student's t for W."""
        if name != self.name:
            return self.noise.elements(name)
        df, noise_root = self._student_df(), self.noise.as_wishart()[1]
        rows = np.linalg.norm(np.linalg.inv(self.root), axis=-1, keepdims=True)
        scale = rows * np.linalg.norm(noise_root, axis=-2, keepdims=True) / np.sqrt(df)
        return laws.student_t(self._unknown(df), self.loc, self._unknown(scale))

    def element(self, name: str, index: tuple[int, ...]) -> Law:
        """Return the marginal of one element."""
        return super().element(name, index) if name == self.name else self.noise.element(name, index)

    def marginal(self, name: str) -> Law:
        """Return the distribution of W alone or of the noise alone."""
        if name != self.name:
            return self.noise.marginal(name)
        if self.layout == "scalar":
            return self.elements(name)
        covariance = None if self.layout == "matrix" else self._covariance
        return self.joint(name, covariance, self.marginal_log_density, self.marginal_entropy)

    def mode(self) -> dict[str, Real]:
        """Return the joint mode, whose noise is not the mode of the noise's own marginal."""
        return {self.name: self.loc, **self.noise.with_more_df(self._features).mode()}

    def entropy(self) -> Real:
        """Return the joint entropy."""
        of_normal = self._features * (self._outputs - self.noise.expected_log_determinant()) / 2
        return self.noise.entropy() + of_normal - self._log_peak()

    def kl_divergence(self, other: Self) -> Real:
        """Return KL(self ‖ other)."""
        df, noise_root = self.noise.as_wishart()
        shift = df * squared_norm(other._standardised(self.loc) @ np.linalg.inv(noise_root)) / 2
        return (
            self.noise.kl_divergence(other.noise)
            + shift
            + self._outputs * kl_of_spreads(self.root, other.root)
        )

    @property
    def _features(self) -> int:
        return int(self.root.shape[-1])

    @property
    def _outputs(self) -> int:
        return int(self._matrix(self.loc).shape[-1])

    def _matrix(self, value: Real) -> Array:
        return np.expand_dims(value, _ABSENT_AXES[self.layout])

    def _unknown(self, matrix: Array) -> Real:
        return np.squeeze(matrix, _ABSENT_AXES[self.layout])[()]

    def _standardised(self, value: Real) -> Real:
        return self.root @ self._matrix(value - self.loc)

    def _log_peak(self) -> Real:
        """Return the log density of W at its centre, for unit noise."""
        return self._outputs * (log_determinant(self.root) - self._features * LOG_2PI / 2)

    def _student_df(self) -> Array:
        return lift(self.noise.as_wishart()[0] - self._outputs + 1, 2)

    def _covariance(self) -> Array:
        df = self._student_df()
        spread = linalg.inverse_gram(self.root) * linalg.gram(self.noise.as_wishart()[1])
        return np.where(df > 2, spread / np.where(df > 2, df - 2, 1.0), np.nan)
