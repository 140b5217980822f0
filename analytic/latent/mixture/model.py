"""A finite mixture of any conjugate row."""

from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from bayeszoo.analytic.core import parameters
from bayeszoo.analytic.core.data import Data, flatten_column
from bayeszoo.analytic.core.distribution import Distribution
from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.model import Conjugate
from bayeszoo.analytic.core.numbers import Names, as_array, require
from bayeszoo.analytic.core.special import log_rising, proportions
from bayeszoo.analytic.core.statistics import concatenate
from bayeszoo.analytic.core.types import Array, Seed, Values
from bayeszoo.analytic.families.dirichlet import Dirichlet
from bayeszoo.analytic.latent.mixture.arrays import choose, log_sum, spans
from bayeszoo.analytic.latent.mixture.family import MixtureFamily

if TYPE_CHECKING:
    from bayeszoo.analytic.latent.mixture.exact import ExactFit
    from bayeszoo.analytic.latent.mixture.gibbs import GibbsFit
    from bayeszoo.analytic.latent.mixture.variational import VariationalFit

type Row = Conjugate[Any]

_CELLS_AT_ONCE = 1 << 19
_LARGEST = 1e150


class Mixture(Distribution):
    """Rows that each come from one of K components, where it is not known which.

        weights ~ Dirichlet(`weights`)      θ[k] ~ `component`, for k = 0 … K - 1
        z ~ Categorical(weights)            x ~ the component's likelihood at θ[z]

    `component` is a proper prior of the zoo whose rows are independent, or a list of K priors of one class.
    `weights` has one concentration for each component, and names them if it is a mapping.

    Given the labels z the model is conjugate (`update`). Without them the posterior is a sum over all
    K^N labellings, which `exact` adds up, `variational` approximates and `gibbs` samples.

    >>> import bayeszoo as bz
    >>> mix = bz.Mixture(bz.NormalGamma(loc=0, kappa=0.1, shape=2, rate=1), weights=[1, 1])
    >>> fit = mix.exact([-3, -2, -2.5, 4, 5])
    >>> fit.co_clustering[0].round(1)
    array([1., 1., 1., 0., 0.])
    """

    components: tuple[Row, ...]
    weights: Array
    _state = ("components", "weights")

    def __init__(self, component: Row | Sequence[Row], weights: Any) -> None:
        if np.isscalar(weights):
            raise InputError(f"weights is {weights!r}; expected one number for each component, as in [1, 1]")
        alpha, names = parameters.vector("weights", weights)
        require("weights", alpha > 0, alpha, "a number above 0")
        components = _components(component, len(alpha))
        self._store({**components[0].labels, "component": names}, components=components, weights=alpha)

    @property
    def component(self) -> Row | tuple[Row, ...]:
        """The prior that the components share, or each one's own where they differ."""
        return self.components[0] if self._shared else self.components

    @property
    def n_components(self) -> int:
        """The number of components, K."""
        return len(self.weights)

    @property
    def unknowns(self) -> dict[str, tuple[str, ...]]:
        """The name of each unknown, with the names of its dimensions."""
        return {name: ("component", *dims) for name, dims in {"weights": (), **self._row.unknowns}.items()}

    def exact(self, *data: Any, **known: Any) -> "ExactFit":
        """Return the exact posterior, or raise `TooLargeError` at once. See `ExactFit` for its reach.

        The data arguments are those of the component's `update`.
        """
        from bayeszoo.analytic.latent.mixture.exact import ExactFit

        return ExactFit(*self._bound_to("exact", data, known))

    def variational(
        self,
        *data: Any,
        n_init: int = 10,
        start: Any = None,
        tol: float = 1e-10,
        max_iter: int = 2000,
        seed: Seed = 0,
        **known: Any,
    ) -> "VariationalFit":
        """Return the best mean-field approximation from `n_init` starts. See `VariationalFit`.

        `start` gives a label for each row, to begin there alone. A run stops when the bound can gain
        under `tol` for each row; `tol=0` takes exactly `max_iter` plain steps.
        """
        from bayeszoo.analytic.latent.mixture.variational import fit_variational

        rows = self._read(data, known)
        labels = None if start is None else self._codes("start", start, len(rows))
        n_init, rng = parameters.whole("n_init", n_init, 1), parameters.generator(seed)
        return fit_variational(self._labelled(rows.labels), rows, labels, n_init, tol, max_iter, rng)

    def gibbs(
        self, *data: Any, draws: int = 1000, tune: int = 500, chains: int = 4, seed: Seed = 0, **known: Any
    ) -> "GibbsFit":
        """Return `chains` chains of `draws` labellings, after `tune` sweeps each. See `GibbsFit`."""
        from bayeszoo.analytic.latent.mixture.gibbs import run_gibbs

        sizes = parameters.whole("chains", chains, 1), parameters.whole("draws", draws, 1)
        tune, rng = parameters.whole("tune", tune), parameters.generator(seed)
        return run_gibbs(*self._bound_to("gibbs", data, known), *sizes, tune, rng)

    def update(self, *data: Any, labels: Any = None, **known: Any) -> Self:
        """Return the posterior given each row's component: 0 to K - 1, or its name.

            weights'[k] = weights[k] + the number of rows labelled k
            component'[k] = component[k], updated with those rows

        >>> import bayeszoo as bz
        >>> bz.Mixture(bz.GammaPoisson(2, 1), [1, 1]).update([0, 9, 1], labels=[0, 1, 0])
        Mixture(component=[GammaPoisson(shape=3, rate=3), GammaPoisson(shape=11, rate=2)], weights=[3, 2])
        """
        if labels is None:
            raise InputError("update needs labels=; where they are unknown, use exact, variational or gibbs")
        statistic, names = self._by_label(data, labels, known, scored=False)
        updated = [
            own._finished(statistic[k], names) if statistic.count[k] > 0 else own
            for k, own in enumerate(self.components)
        ]
        return self._with(components=tuple(updated), weights=self.weights + statistic.count)._labelled(names)

    def log_evidence(self, *data: Any, labels: Any = None, **known: Any) -> float:
        """Return log p(data), summed exactly over all labellings; or with `labels`, log p(data, labels)."""
        if labels is None:
            return self.exact(*data, **known).log_evidence
        statistic, _ = self._by_label(data, labels, known, scored=True)
        terms = self._stack._evidence(statistic) + log_rising(self.weights, statistic.count)
        return float(terms.sum() - log_rising(self.weights.sum(), statistic.count.sum()))

    def log_predictive(self, *data: Any, **known: Any) -> Array:
        """Return log Σ E[weights[k]] p(row | component k) for each new row taken alone."""
        return np.asarray(log_sum(self._log_joint(self._row._unweighted("log_predictive", data, known))))

    def responsibilities(self, *data: Any, **known: Any) -> Array:
        """Return, for each new row taken alone, the probability of each component."""
        joint = self._log_joint(self._row._unweighted("responsibilities", data, known))
        return np.asarray(np.exp(joint - log_sum(joint)).T)

    def log_likelihood(self, values: Values, /, *data: Any, **known: Any) -> Array:
        """Return log Σ weights[k] p(row | θ[k]), with the rows along a last axis after any of the values."""
        rows = self._row._unweighted("log_likelihood", data, known)
        return self._log_likelihood(rows, self._checked_values(values))

    @property
    def _row(self) -> Row:
        """One component, for what all have in common: how data are read and pooled."""
        return self.components[0]

    @cached_property
    def _shared(self) -> bool:
        return all(other is self._row or other == self._row for other in self.components)

    @cached_property
    def _exchangeable(self) -> bool:
        """Whether renaming the components leaves the prior as it is."""
        return self._shared and bool((self.weights == self.weights[0]).all())

    @cached_property
    def _alike(self) -> list[tuple[Row, list[int]]]:
        """Priors with the components that have them, so that work on a shared one is done once."""
        if self._shared:
            return [(self._row, list(range(self.n_components)))]
        return [(own, [k]) for k, own in enumerate(self.components)]

    @cached_property
    def _stack(self) -> Row:
        """The components as one model, with a batch axis of length K."""
        names = self._row._state_names()
        state = {name: np.array([vars(own)[name] for own in self.components]) for name in names}
        return self._row._with(**state, _batch=(self.n_components,))

    def _family(self) -> MixtureFamily:
        members = tuple(own._family() for own in self.components)
        return MixtureFamily(Dirichlet(self.weights), self._stack._family(), members)

    def _sizes(self) -> Mapping[str, int]:
        return {"component": self.n_components, **self._row._sizes()}

    def _labelled(self, names: Mapping[str, Names]) -> Self:
        """Return this mixture with the data's column names, which later data must then match."""
        components = tuple(own._with(_labels={**own.labels, **names}) for own in self.components)
        return self._with(components=components, _labels={**self._labels, **names})._settle()

    def _bound_to(self, method: str, data: tuple[Any, ...], known: Mapping[str, Any]) -> tuple[Self, Data]:
        if known.get("weights") is not None:
            raise InputError(f"{method} gives each row a label of its own and takes no weights; repeat rows")
        rows = self._read(data, known)
        return self._labelled(rows.labels), rows

    def _read(self, data: tuple[Any, ...], known: Mapping[str, Any]) -> Data:
        rows = self._row._data(*data, **known)
        for name, array in rows.arrays.items():
            if max(array.max(initial=0), -array.min(initial=0)) > _LARGEST:
                expected = f"at most {_LARGEST:g} in size, since its square is too large; rescale the data"
                require(name, np.abs(array) <= _LARGEST, array, expected)
        return rows

    def _codes(self, argument: str, labels: Any, count: int) -> Array:
        given = flatten_column(argument, as_array(argument, labels).values)
        if len(given) != count:
            raise InputError(f"{argument} has {len(given)} values; expected {count}, one for each row")
        names = self.coords["component"]
        if given.dtype.kind in "biuf" and "component" not in self._labels:
            codes = np.where(np.isin(given, range(len(names))), given, -1).astype(np.intp)
        else:
            position = {name: k for k, name in enumerate(names)}
            codes = np.array([position.get(z, -1) if isinstance(z, Hashable) else -1 for z in given.tolist()])
        require(argument, codes >= 0, given, f"one of {list(names)!s:.200}")
        return codes.astype(np.intp, copy=False)

    def _by_label(
        self, data: tuple[Any, ...], labels: Any, known: Mapping[str, Any], *, scored: bool
    ) -> tuple[Any, Mapping[str, Names]]:
        rows = self._row._data(*data, **known)
        codes = self._codes("labels", labels, len(rows))
        with np.errstate(over="ignore", invalid="ignore"):
            return self._row._grouped(rows, codes, self.n_components, scored=scored), rows.labels

    def _statistics(self, rows: Data, labels: Array, *, scored: bool = False) -> Any:
        """Return the statistic of each component under each labelling: a batch of (labellings, K)."""
        K, parts = self.n_components, []
        for span in spans(len(labels), _CELLS_AT_ONCE // max(cells(rows), K)):
            count = span.stop - span.start
            codes = (labels[span] + K * np.arange(count)[:, None]).ravel()
            copies = rows.take(np.tile(np.arange(len(rows)), count))
            parts.append(self._row._grouped(copies, codes, count * K, scored=scored))
        return concatenate(parts).map(lambda field: field.reshape(len(labels), K, *field.shape[1:]))

    def _draw_given(self, statistics: Any, rng: "np.random.Generator") -> dict[str, Array]:
        """Return one draw of the unknowns for each labelling, from the statistics of its components."""
        family = MixtureFamily(
            Dirichlet(self.weights + statistics.count), self._stack._posterior(statistics)._family()
        )
        return family.sample((), rng)

    def _log_joint(self, rows: Data) -> Array:
        """Return log p(z = k, row), by component and row."""
        column = self._stack._at((slice(None), None))
        densities = np.concatenate([column._log_predictive(block) for block in rows.blocks()], axis=-1)
        return np.asarray(np.log(proportions(self.weights))[:, None] + densities)

    def _log_terms(self, rows: Data, values: Values) -> Array:
        """Return log weights[k] p(row | θ[k]), with components and rows along the last two axes."""
        by_row = {name: np.expand_dims(values[name], -len(dims)) for name, dims in self.unknowns.items()}
        with np.errstate(divide="ignore", over="ignore"):
            return np.asarray(np.log(by_row.pop("weights")) + self._row._log_likelihood(rows, by_row))

    def _log_likelihood(self, rows: Data, values: Values) -> Array:
        size = _CELLS_AT_ONCE * len(rows) // max(np.size(values["weights"]) * cells(rows), 1)
        parts = [log_sum(self._log_terms(rows.take(s), values), -2) for s in spans(len(rows), max(size, 16))]
        return np.concatenate(parts, axis=-1)

    def _simulate(self, rows: Data, values: Values, rng: "np.random.Generator") -> dict[str, Array]:
        """Draw each row anew, for each draw of the unknowns along a first axis."""
        with np.errstate(divide="ignore"):
            logs = np.log(values["weights"])[:, None]
        labels = choose(np.broadcast_to(logs, (len(logs), len(rows), self.n_components)), rng)
        own = {name: values[name][np.arange(len(logs))[:, None], labels] for name in self._row.unknowns}
        return self._row._simulate(rows, own, rng)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Mixture):
            return NotImplemented
        return self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def _identity(self) -> tuple[Any, ...]:
        return self.components, tuple(self.weights), self._labels.get("component")

    def __repr__(self) -> str:
        shown = [f"{weight:.6g}" for weight in self.weights]
        if names := self._labels.get("component"):
            weights = "{" + ", ".join(f"{n!r}: {w}" for n, w in zip(names, shown, strict=True)) + "}"
        else:
            weights = f"[{', '.join(shown)}]"
        component = self._row if self._shared else list(self.components)
        return f"Mixture(component={component!r}, weights={weights})"


def cells(rows: Data) -> int:
    """Return how many numbers the rows hold."""
    return sum(array.size for array in rows.arrays.values())


def _components(component: Any, count: int) -> tuple[Row, ...]:
    given = tuple(component) if isinstance(component, list | tuple) else (component,) * count
    if len(given) != count:
        raise InputError(f"component has {len(given)} priors and weights has {count}; expected as many")
    for own in given:
        if not isinstance(own, Conjugate):
            raise InputError(f"component is {own!r:.80}; expected a prior of the zoo, such as NormalGamma(…)")
        if not own.independent_rows:
            raise InputError(f"the rows of {type(own).__name__} are not independent, so it cannot be mixed")
        own._require_proper("evidence, which a component that no row falls in needs")
        same_constants = type(own) is type(given[0]) and all(
            np.array_equal(value, given[0].constants[name]) for name, value in own.constants.items()
        )
        if not same_constants or own.coords != given[0].coords:
            raise InputError(
                f"component holds {given[0]!r:.80} and {own!r:.80}; "
                "expected priors of one class, with the same constants and columns"
            )
    return given
