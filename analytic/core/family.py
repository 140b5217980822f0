"""What a prior family provides. A row of the catalogue gets all of these from its family."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import partial
from typing import Self

import numpy as np

from bayeszoo.analytic import laws
from bayeszoo.analytic.core.linalg import entry
from bayeszoo.analytic.core.types import Array, Law, Real, Values


class Family(ABC):
    """A joint distribution over named unknowns, whose parameters may carry leading batch axes."""

    @abstractmethod
    def requirements(self) -> Iterator[tuple[Real, str]]:
        """Yield each condition for being proper: whether it holds, and what is missing if it does not."""

    @abstractmethod
    def log_density(self, values: Values) -> Real:
        """Return the joint log density; the values' leading axes broadcast against the batch."""

    @abstractmethod
    def sample(self, size: tuple[int, ...], rng: "np.random.Generator") -> dict[str, Real]:
        """Return draws of shape size + batch + the unknown's own."""

    @abstractmethod
    def elements(self, name: str) -> Law:
        """Return the marginal law of every element of an unknown, as one law with array parameters."""

    @abstractmethod
    def mode(self) -> dict[str, Real]:
        """Return the joint mode, with NaN where there is no single one."""

    @abstractmethod
    def entropy(self) -> Real:
        """Return the entropy in nats."""

    @abstractmethod
    def kl_divergence(self, other: Self) -> Real:
        """Return KL(self ‖ other) in nats."""

    def require_meaningful(self, values: Values) -> None:  # noqa: B027
        """Refuse values that describe no distribution of data, such as a negative variance."""

    def marginal(self, name: str) -> Law:
        """Return the marginal law of a whole unknown. Families whose elements are dependent override it."""
        return self.elements(name)

    def element(self, name: str, index: tuple[int, ...]) -> Law:
        """Return the marginal law of one element of an unknown."""
        law = self.elements(name)
        return law.dist(*(entry(parameter, index) for parameter in np.broadcast_arrays(*law.args)))

    def joint(
        self,
        name: str,
        covariance: Callable[[], Array] | None = None,
        log_density: Callable[[Array], Real] | None = None,
        entropy: Callable[[], Real] | None = None,
    ) -> Law:
        """Return the law of a vector or matrix, with the family's own density and entropy by default."""
        return laws.Joint(
            self.elements(name),
            log_density or partial(self._log_density_of, name),
            partial(self._draws_of, name),
            covariance,
            entropy or self.entropy,
        )

    def _log_density_of(self, name: str, value: Array) -> Real:
        return self.log_density({name: value})

    def _draws_of(self, name: str, size: tuple[int, ...], rng: "np.random.Generator") -> Real:
        return self.sample(size, rng)[name]

    def proper(self) -> Real:
        """Say, for each member of the batch, whether it is proper."""
        return np.all(np.broadcast_arrays(True, *(holds for holds, _ in self.requirements())), axis=0)
