"""The distribution of a mixture's unknowns: Dirichlet weights, and independent components."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from bayeszoo.analytic.core.family import Family
from bayeszoo.analytic.core.types import Law, Real, Values
from bayeszoo.analytic.families.dirichlet import Dirichlet


@dataclass(frozen=True)
class MixtureFamily(Family):
    """`stacked` is the K components' families as one, with the components on its last batch axis."""

    weights: Dirichlet
    stacked: Family
    members: tuple[Family, ...] = ()

    def requirements(self) -> Iterator[tuple[Real, str]]:
        """Yield nothing, since a mixture is only ever built from proper parts."""
        yield from ()

    def log_density(self, values: Values) -> Real:
        """Return the joint log density."""
        of_components = self.stacked.log_density(values).sum(axis=-1)
        return self.weights.log_density({"p": values["weights"]}) + of_components

    def sample(self, size: tuple[int, ...], rng: "np.random.Generator") -> dict[str, Real]:
        """Return joint draws."""
        return {"weights": self.weights.sample(size, rng)["p"], **self.stacked.sample(size, rng)}

    def elements(self, name: str) -> Law:
        """Return the marginal law of every element, with the components along the first axis."""
        return self.weights.elements("p") if name == "weights" else self.stacked.elements(name)

    def marginal(self, name: str) -> Law:
        """Return the Dirichlet law of the weights, or the laws of the elements of another unknown."""
        return self.weights.marginal("p") if name == "weights" else self.elements(name)

    def element(self, name: str, index: tuple[int, ...]) -> Law:
        """Return the law of one element; the first index is the component."""
        if name == "weights":
            return self.weights.element("p", index)
        member = self.members[index[0]]
        return member.element(name, index[1:]) if index[1:] else member.marginal(name)

    def mode(self) -> dict[str, Real]:
        """Return the joint mode."""
        return {"weights": self.weights.mode()["p"], **self.stacked.mode()}

    def entropy(self) -> Real:
        """Return the entropy."""
        return self.weights.entropy() + self.stacked.entropy().sum(axis=-1)

    def kl_divergence(self, other: Self) -> Real:
        """Return KL(self ‖ other)."""
        of_components = self.stacked.kl_divergence(other.stacked).sum(axis=-1)
        return self.weights.kl_divergence(other.weights) + of_components
