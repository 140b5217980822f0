"""The normal family, over one number or a vector."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from bayeszoo.analytic import laws
from bayeszoo.analytic.core import linalg
from bayeszoo.analytic.core.family import Family
from bayeszoo.analytic.core.special import LOG_2PI, normal_log_density
from bayeszoo.analytic.core.types import Array, Law, Real, Values


@dataclass(frozen=True)
class Normal(Family):
    """N(loc, scale²); an infinite scale is the flat prior."""

    name: str
    loc: Real
    scale: Real

    def requirements(self) -> Iterator[tuple[Real, str]]:
        """Yield the condition for being proper."""
        yield np.isfinite(self.scale), f"{self.name} needs one observation"

    def log_density(self, values: Values) -> Real:
        """Return the log density."""
        return normal_log_density(values[self.name], self.loc, self.scale)

    def sample(self, size: tuple[int, ...], rng: "np.random.Generator") -> dict[str, Real]:
        """Return draws."""
        return {self.name: rng.normal(self.loc, self.scale, size + np.shape(self.loc))}

    def elements(self, name: str) -> Law:
        """Return the normal distribution."""
        return laws.normal(self.loc, self.scale)

    def mode(self) -> dict[str, Real]:
        """Return the mean."""
        return {self.name: self.loc}

    def entropy(self) -> Real:
        """Return the entropy."""
        return (1 + LOG_2PI) / 2 + np.log(self.scale)

    def kl_divergence(self, other: Self) -> Real:
        """Return KL(self ‖ other)."""
        ratio = self.scale / other.scale
        return (ratio**2 - 1 + ((self.loc - other.loc) / other.scale) ** 2) / 2 - np.log(ratio)


@dataclass(frozen=True)
class MvNormal(Family):
    """N(loc, (R'R)⁻¹); a singular root R is flat in some directions."""

    name: str
    loc: Array
    root: Array

    def requirements(self) -> Iterator[tuple[Real, str]]:
        """Yield the condition for being proper."""
        yield linalg.has_full_rank(self.root), undetermined(self.name)

    def log_density(self, values: Values) -> Real:
        """Return the log density."""
        return linalg.mvnormal_log_density(values[self.name] - self.loc, self.root)

    def sample(self, size: tuple[int, ...], rng: "np.random.Generator") -> dict[str, Real]:
        """Return draws."""
        return {
            self.name: self.loc
            + np.matvec(np.linalg.inv(self.root), rng.standard_normal(size + self.loc.shape))
        }

    def elements(self, name: str) -> Law:
        """Return the normal marginals."""
        return laws.normal(self.loc, np.linalg.norm(np.linalg.inv(self.root), axis=-1))

    def marginal(self, name: str) -> Law:
        """Return the distribution of the whole vector."""
        return self.joint(name, partial(linalg.inverse_gram, self.root))

    def mode(self) -> dict[str, Real]:
        """Return the mean."""
        return {self.name: self.loc}

    def entropy(self) -> Real:
        """Return the entropy."""
        return self.root.shape[-1] * (1 + LOG_2PI) / 2 - linalg.log_determinant(self.root)

    def kl_divergence(self, other: Self) -> Real:
        """Return KL(self ‖ other)."""
        shift = np.square(np.matvec(other.root, self.loc - other.loc)).sum(axis=-1)
        return shift / 2 + kl_of_spreads(self.root, other.root)


def kl_of_spreads(root: Array, other_root: Array) -> Real:
    """Return the KL divergence between two normals with the same mean."""
    ratio = other_root @ np.linalg.inv(root)
    return (linalg.squared_norm(ratio) - root.shape[-1]) / 2 - linalg.log_determinant(ratio)


def undetermined(name: str) -> str:
    """Say what a singular precision lacks."""
    return f"{name} is not determined in every direction, which takes more rows, with no redundant column"
