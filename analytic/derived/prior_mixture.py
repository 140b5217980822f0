"""A weighted sum of conjugate priors, which is conjugate too."""

from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy

from bayeszoo.analytic.core import parameters
from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.model import _OVERFLOW
from bayeszoo.analytic.core.numbers import Names, require
from bayeszoo.analytic.core.record import read_only
from bayeszoo.analytic.core.summary import Interval, summary_columns
from bayeszoo.analytic.core.types import Array, Law, Real, Seed, Values
from bayeszoo.analytic.derived.batches import Model, labelled, require_alike, require_model

if TYPE_CHECKING:
    import pandas as pd


class PriorMixture:
    """One θ for all the data, drawn from one of several priors of the same model.

        θ ~ Σ weights[k] prior[k]        component'[k] = prior[k] updated with the data
                                         weights'[k]   ∝ weights[k] · evidence[k]

    A vague component beside an informed one lets the data overrule the informed one. For data in which
    each row has a component of its own, see `Mixture`.

    >>> import bayeszoo as bz
    >>> fair_or_not = bz.PriorMixture([bz.BetaBernoulli(50, 50), bz.BetaBernoulli(1, 1)], [0.9, 0.1])
    >>> fair_or_not.update(successes=18, trials=20).weights.round(3)
    array([0.084, 0.916])
    """

    def __init__(self, components: Iterable[Model], weights: Any = None) -> None:
        if not isinstance(components, Iterable) or not (models := tuple(components)):
            raise InputError(f"components is {components!r:.60}; expected a list of priors")
        labels: dict[str, Names] = {}
        for number, model in enumerate(models):
            require_alike(
                f"component {number}", model, labelled(require_model("component 0", models[0]), labels)
            )
            model._require_proper("weight in a mixture")
            labels.update(model._labels)
        given = np.ones(len(models)) if weights is None else parameters.vector("weights", weights).values
        if len(given) != len(models):
            raise InputError(f"weights has {len(given)} values; expected {len(models)}: one a component")
        require("weights", given > 0, given, "a number above 0")
        self._components = tuple(labelled(model, labels) for model in models)
        # Logarithms, so that a component that data have all but ruled out can still come back.
        self._log_weights: Array = scipy.special.log_softmax(np.log(given))

    @classmethod
    def _of(cls, components: Iterable[Model], log_weights: Array) -> "PriorMixture":
        mixture = cls(components)
        mixture._log_weights = log_weights
        return mixture

    @property
    def components(self) -> tuple[Model, ...]:
        """The priors or posteriors that are mixed."""
        return self._components

    @property
    def weights(self) -> Array:
        """The probability of each component."""
        return np.asarray(read_only(np.exp(self._log_weights)))

    @property
    def unknowns(self) -> dict[str, tuple[str, ...]]:
        """The name of each unknown, with the names of its dimensions."""
        return self._components[0].unknowns

    def update(self, *data: Any, **known: Any) -> "PriorMixture":
        """Return the posterior. The arguments are those of the components' `update`, read once."""
        statistic, labels = self._components[0]._gather(data, known, scored=False)
        if statistic is None:
            return self
        components = [model._finished(statistic, labels) for model in self._components]
        return self._of(components, scipy.special.log_softmax(self._log_joint(statistic)))

    def log_evidence(self, *data: Any, **known: Any) -> float:
        """Return log Σ weights[k] · evidence[k]."""
        statistic, _ = self._components[0]._gather(data, known, scored=True)
        if statistic is None:
            return 0.0
        return float(statistic.log_base + scipy.special.logsumexp(self._log_joint(statistic)))

    def log_predictive(self, *data: Any, **known: Any) -> Array:
        """Return log p(row) for each new row taken alone."""
        return np.asarray(self._mixed([model.log_predictive(*data, **known) for model in self._components]))

    def log_density(self, values: Values | None = None, /, **by_name: Any) -> Real:
        """Return the joint log density of the unknowns."""
        return self._mixed([model.log_density(values, **by_name) for model in self._components])

    def marginal(self, name: str | None = None, *index: Hashable) -> Law:
        """Return the distribution of one unknown, or of one element of it."""
        return self._law([model.marginal(name, *index) for model in self._components])

    def predictive(self, *arguments: Any, **known: Any) -> Law:
        """Return the distribution of one new observation."""
        return self._law([model.predictive(*arguments, **known) for model in self._components])

    def sample(self, n: int = 1000, seed: Seed = None) -> dict[str, Array]:
        """Return n independent draws of each unknown, along a first axis."""
        rng, size = parameters.generator(seed), parameters.whole("n", n)
        sizes = rng.multinomial(size, self.weights / self.weights.sum())
        draws = [model.sample(own, rng) for model, own in zip(self._components, sizes, strict=True)]
        order = rng.permutation(size)
        return {name: np.concatenate([own[name] for own in draws])[order] for name in self.unknowns}

    def summary(self, prob: float = 0.95, kind: Interval = "equal-tailed") -> "pd.DataFrame":
        """Return the mean, sd, median and equal-tailed interval of each element of each unknown."""
        import pandas as pd

        if kind == "hdi":
            raise InputError("a mixture's densest region need not be one interval; use kind='equal-tailed'")
        first, rows = self._components[0], {}
        for name in self.unknowns:
            law = self._law([model._family().elements(name) for model in self._components])
            columns = summary_columns(law, prob, kind)
            for label, index in first._elements(name).items():
                rows[label] = {column: float(np.asarray(values)[index]) for column, values in columns.items()}
        return pd.DataFrame.from_dict(rows, orient="index")

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, PriorMixture):
            return NotImplemented
        return self._components == other._components and np.array_equal(self._log_weights, other._log_weights)

    def __hash__(self) -> int:
        return hash(self._components)

    def __repr__(self) -> str:
        weights = ", ".join(f"{weight:.6g}" for weight in self.weights)
        return f"PriorMixture({list(self._components)}, weights=[{weights}])"

    def _log_joint(self, statistic: Any) -> Array:
        with np.errstate(over="ignore", invalid="ignore"):
            joint = self._log_weights + [model._log_evidence(statistic) for model in self._components]
        if not np.isfinite(joint.max()):
            raise InputError(_OVERFLOW)
        return np.asarray(joint)

    def _mixed(self, logs: list[Real]) -> Real:
        return scipy.special.logsumexp(np.stack(logs, axis=-1) + self._log_weights, axis=-1)

    def _law(self, laws: list[Law]) -> Law:
        from bayeszoo.analytic.derived.mixed_law import mixed_law

        return mixed_law(laws, self._log_weights)
