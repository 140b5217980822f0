"""A model seen as a distribution over its unknowns: marginals, draws, density and summary."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from bayeszoo.analytic.core import parameters
from bayeszoo.analytic.core.errors import ImproperError, InputError, unknown_name
from bayeszoo.analytic.core.family import Family
from bayeszoo.analytic.core.numbers import Names, as_numbers, index_names, order_of
from bayeszoo.analytic.core.record import Record
from bayeszoo.analytic.core.summary import Interval, element_label, summary_table
from bayeszoo.analytic.core.types import Array, Law, Real, Seed, Values

if TYPE_CHECKING:
    import pandas as pd


class Distribution(Record, ABC):
    """The methods that a model takes from its prior family, with validation and labels added."""

    # Each unknown's dimensions. The second axis of a square matrix is its first with "_bis" added.
    _dims: ClassVar[Mapping[str, tuple[str, ...]]]

    @abstractmethod
    def _family(self) -> Family:
        """Return the prior family with this model's hyperparameters."""

    def _sizes(self) -> Mapping[str, int]:
        """Return the length of each dimension."""
        return {}

    @property
    def unknowns(self) -> dict[str, tuple[str, ...]]:
        """The name of each unknown, with the names of its dimensions."""
        return dict(self._dims)

    @property
    def coords(self) -> dict[str, Names]:
        """The labels along each dimension of the unknowns: names where known, else positions."""
        used = {dim: dim.removesuffix("_bis") for dims in self.unknowns.values() for dim in dims}
        return {dim: self._labels.get(own) or tuple(range(self._sizes()[own])) for dim, own in used.items()}

    @cached_property
    def is_proper(self) -> bool:
        """Whether the density has a finite integral, so that draws, moments and evidence exist."""
        return self._known_proper or bool(np.all(self._family().proper()))

    def marginal(self, name: str | None = None, *index: Hashable) -> Law:
        """Return the distribution of one unknown, which acts like a frozen SciPy distribution.

        Positions or labels after the name pick one element. The name is optional if there is only one.

        >>> import bayeszoo as bz
        >>> float(bz.NormalGamma(loc=0, kappa=1, shape=3, rate=2).marginal("tau").mean())
        1.5
        """
        name = self._unknown(name)
        family = self._proper_family("marginals")
        if len(index) == 1 and isinstance(index[0], tuple) and len(self.unknowns[name]) > 1:
            index = index[0]
        return family.element(name, self._positions(name, index)) if index else family.marginal(name)

    def sample(self, n: int = 1000, seed: Seed = None) -> dict[str, Array]:
        """Return n independent draws of each unknown, along a first axis."""
        size = parameters.whole("n", n)
        return self._proper_family("draws").sample((size,), parameters.generator(seed))

    def log_density(self, values: Values | None = None, /, **by_name: Any) -> Real:
        """Return the joint log density of the unknowns, given by name; leading axes broadcast.

        >>> import bayeszoo as bz
        >>> round(bz.BetaBernoulli(a=2, b=2).log_density(p=0.5), 6)  # log(3/2)
        0.405465
        """
        checked = self._checked_values(values, **by_name)
        with np.errstate(over="ignore"):
            density = np.asarray(self._proper_family("normalised density").log_density(checked))
        return density if density.ndim else float(density)

    def mode(self) -> dict[str, Real]:
        """Return the values of the unknowns at which their joint density is highest."""
        with np.errstate(all="ignore"):
            mode = self._proper_family("mode").mode()
        return self._plain(mode, f"{self!r} has no single mode")

    def entropy(self) -> float:
        """Return the entropy of the unknowns, -E[log p(θ)], in nats."""
        return float(self._proper_family("entropy").entropy())

    def summary(self, prob: float = 0.95, kind: Interval = "equal-tailed") -> "pd.DataFrame":
        """Return the exact mean, sd, median and interval of each element of each unknown.

        The interval holds `prob` of the mass, and is "equal-tailed" or "hdi", the shortest.

        >>> import bayeszoo as bz
        >>> bz.BetaBernoulli(a=5, b=3).summary().round(3)
            mean     sd  median  lower  upper
        p  0.625  0.161   0.636   0.29  0.901
        """
        family = self._proper_family("moments")
        laws = {name: family.elements(name) for name in self.unknowns}
        table = summary_table(laws, {name: self._elements(name) for name in laws}, prob, kind)
        table.columns.name = self._labels.get("column", (None,))[0]
        return table

    def _elements(self, name: str) -> dict[str, tuple[int, ...]]:
        """Return the label and index of each element of an unknown."""
        axes = [self.coords[dim] for dim in self.unknowns[name]]
        return {element_label(name, axes, index): index for index in np.ndindex(*map(len, axes))}

    def _unknown(self, name: str | None) -> str:
        if name is None and len(self.unknowns) == 1:
            return next(iter(self.unknowns))
        if name is None:
            raise InputError(f"name the unknown: one of {', '.join(self.unknowns)}")
        if not isinstance(name, str) or name not in self.unknowns:
            raise unknown_name("variable", name, self.unknowns)
        return name

    def _positions(self, name: str, index: tuple[Hashable, ...]) -> tuple[int, ...]:
        dims = self.unknowns[name]
        if len(index) != len(dims):
            raise InputError(f"{name} has {len(dims)} dimensions, but {len(index)} indices were given")
        return tuple(_position(dim, self.coords[dim], key) for dim, key in zip(dims, index, strict=True))

    def _checked_values(self, values: Any, /, **by_name: Any) -> dict[str, Array]:
        """Validate a value for each unknown. A lone unknown's needs no name."""
        if values is not None and not isinstance(values, Mapping):
            values = {self._unknown(None): values}
        values = {**(values or {}), **by_name}
        for name in values:
            self._unknown(name)
        checked = {}
        for name, dims in self.unknowns.items():
            if name not in values:
                raise InputError(f"no value was given for {name}")
            checked[name] = array = self._in_order(name, values[name])
            shape = tuple(len(self.coords[dim]) for dim in dims)
            if array.shape[array.ndim - len(shape) :] != shape:
                raise InputError(f"{name} has shape {array.shape}; expected its last axes to be {shape}")
        leading = {name: a.shape[: a.ndim - len(self.unknowns[name])] for name, a in checked.items()}
        try:
            np.broadcast_shapes(*leading.values())
        except ValueError:
            raise InputError(f"the values have the leading axes {leading}, which do not broadcast") from None
        return checked

    def _in_order(self, name: str, value: Any) -> Array:
        """Return a value of an unknown as an array; a mapping, series or frame is matched by name."""
        known = [self._labels.get(dim.removesuffix("_bis")) for dim in self.unknowns[name]]
        if len(known) == 1 and (isinstance(value, Mapping) or (index_names(value) and value.ndim == 1)):
            return parameters.vector(name, value, known[0]).values
        array, columns = as_numbers(name, value)
        if known and array.ndim == 2:
            array = array[:, order_of(name, columns, known[-1], "columns")]
        if len(known) == 2 == array.ndim:
            is_square = self.unknowns[name][1].endswith("_bis")
            array = array[
                order_of(name, index_names(value) or (columns if is_square else None), known[0], "rows")
            ]
        return array

    def _plain(self, values: Values, otherwise: str) -> dict[str, Real]:
        if not all(np.isfinite(value).all() for value in values.values()):
            raise InputError(otherwise)
        return {
            name: np.array(values[name]) if dims else float(values[name])
            for name, dims in self.unknowns.items()
        }

    def _require_proper(self, wanted: str) -> None:
        if not self.is_proper:
            missing = "; ".join(text for holds, text in self._family().requirements() if not np.all(holds))
            raise ImproperError(
                f"this {type(self).__name__} is improper, so it has no {wanted}: {missing}. "
                "Update it with enough data first, or start from a proper prior."
            )

    def _proper_family(self, wanted: str) -> Family:
        self._require_proper(wanted)
        return self._family()


def _position(dim: str, labels: Names, key: Hashable) -> int:
    if key in labels:
        return labels.index(key)
    # Where the labels are themselves numbers, such as the faces of a die, a number is never a position.
    numbered = labels != tuple(range(len(labels))) and any(isinstance(label, int | float) for label in labels)
    if isinstance(key, int | np.integer) and -len(labels) <= key < len(labels) and not numbered:
        return int(key) % len(labels)
    raise unknown_name(dim.removesuffix("_bis"), key, labels)
