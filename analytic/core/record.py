"""The immutable value that a model is: its hyperparameters, constants and labels."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Self

import numpy as np

from bayeszoo.analytic.core.errors import ImproperError, InputError, unknown_name
from bayeszoo.analytic.core.numbers import Names
from bayeszoo.analytic.core.types import Real


def call_checked[T](title: str, function: Callable[..., T], *arguments: Any, **keywords: Any) -> T:
    """Call a function, turning a missing or unknown argument into an `InputError` that names it."""
    try:
        return function(*arguments, **keywords)
    except TypeError:
        signature = inspect.signature(function)
        try:
            signature.bind(*arguments, **keywords)
        except TypeError as mismatch:
            for name in sorted(keywords.keys() - signature.parameters.keys()):
                raise unknown_name(f"{title} argument", name, signature.parameters) from None
            names = ", ".join(signature.parameters) or "nothing"
            raise InputError(f"{title} takes {names}: {mismatch}") from None
        raise


class Record:
    """Holds a model's values, never changes them, and makes changed copies.

    Constructor arguments before `*` are hyperparameters and those after it are constants. The *state* is
    what an update changes: the hyperparameters, unless `_state` names a better-conditioned form of them.
    Inside the library, all of the state may carry leading batch axes, of shape `_batch`.
    """

    hyperparameter_names: ClassVar[tuple[str, ...]] = ()
    constant_names: ClassVar[tuple[str, ...]] = ()
    _state: ClassVar[tuple[str, ...]] = ()

    _labels: Mapping[str, Names]
    _batch: tuple[int, ...]
    # True for a proper prior and all that descends from it, however ill-conditioned that becomes.
    _known_proper: bool

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "__init__" in vars(cls):
            _, *arguments = inspect.signature(cls.__init__).parameters.values()
            cls.hyperparameter_names = tuple(a.name for a in arguments if a.kind is a.POSITIONAL_OR_KEYWORD)
            cls.constant_names = tuple(a.name for a in arguments if a.kind is a.KEYWORD_ONLY)

    @property
    def hyperparameters(self) -> dict[str, Any]:
        """The values that an update changes, by name. An infinite matrix gives way to its inverse."""
        values = {}
        for name in self.hyperparameter_names:
            try:
                values[name] = getattr(self, name)
            except ImproperError as error:
                values[str(error.stand_in)] = getattr(self, str(error.stand_in))
        return values

    @property
    def constants(self) -> dict[str, Any]:
        """The known constants, by name."""
        return {name: getattr(self, name) for name in self.constant_names}

    @property
    def labels(self) -> dict[str, Names]:
        """The names along each dimension that has them; a single column's is under "column"."""
        return dict(self._labels)

    @classmethod
    def _state_names(cls) -> tuple[str, ...]:
        return cls._state or cls.hyperparameter_names

    def _store(self, labels: Mapping[str, Names | None] | None = None, **values: Any) -> None:
        """Fill a new model with validated values."""
        named = {dim: names for dim, names in (labels or {}).items() if names}
        vars(self).update(values, _labels=named, _batch=(), _known_proper=True)
        self._settle()

    @classmethod
    def _unchecked(cls, labels: Mapping[str, Names | None] | None = None, **values: Any) -> Self:
        """Return a model with this state and these constants, which may be improper."""
        model = object.__new__(cls)
        model._store(labels, **values)
        vars(model)["_known_proper"] = False
        return model

    def _with(self, **changes: Any) -> Self:
        """Return a copy with some values changed, and nothing that was cached."""
        model = object.__new__(type(self))
        kept = (*self._state_names(), *self.constant_names, "_labels", "_batch", "_known_proper")
        vars(model).update({name: vars(self)[name] for name in kept}, **changes)
        return model

    def _at(self, index: Any) -> Self:
        """Index the batch axes, as NumPy would."""
        state = {name: np.asarray(vars(self)[name])[index] for name in self._state_names()}
        batch = np.broadcast_to(0, self._batch)[index].shape
        model = self._with(**state, _batch=batch)
        return model if batch else model._settle()

    def _settle(self) -> Self:
        """Make a new, unbatched model fit to hand out: plain floats, and arrays that are read-only."""
        for name, value in vars(self).items():
            if isinstance(value, np.ndarray | np.generic):
                vars(self)[name] = value.item() if value.ndim == 0 else read_only(np.array(value))
        return self

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"{type(self).__name__} is immutable; make a new one to change {name}")

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Record) or type(other) is not type(self):
            return NotImplemented
        names = (*self._state_names(), *self.constant_names)
        same_labels = {**self._labels, "column": None} == {**other._labels, "column": None}
        return same_labels and all(np.array_equal(vars(self)[name], vars(other)[name]) for name in names)

    def __hash__(self) -> int:
        return hash((type(self), *(tuple(np.ravel(vars(self)[name])) for name in self._state_names())))

    def __repr__(self) -> str:
        shown = {**self.hyperparameters, **self.constants}
        return f"{type(self).__name__}({', '.join(f'{k}={_format(v)}' for k, v in shown.items())})"


def read_only(array: Real) -> Real:
    """Return an array that refuses writes, so that no caller can change a model through it."""
    array.flags.writeable = False
    return array


def _format(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{label!r}: {_format(item)}" for label, item in value.items()) + "}"
    if np.ndim(value) == 0:
        # Six digits, but never fewer than the whole part has: a count of 1234567 is not 1.23457e+06.
        value += 0.0  # turns -0.0 into 0.0
        return f"{value:.0f}" if 1e6 <= abs(value) < 1e15 else f"{value:.6g}"
    if len(value) > 8:
        return f"[{', '.join(map(_format, value[:3]))}, ..., {_format(value[-1])}]"
    return f"[{', '.join(map(_format, value))}]"
