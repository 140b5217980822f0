"""Generated priors and data sets: small, well conditioned, and easy to work by hand."""

import inspect
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from bayeszoo.analytic.core.data import Data
from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.model import Conjugate
from bayeszoo.analytic.core.types import Array
from bayeszoo.catalogue import entry_of
from bayeszoo.checks.answers import call, natural_dtype

SIZES = (1, 2, 3, 5, 8, 13)
_LARGEST_VALUE = 200
_ATTEMPTS = 2000


@dataclass(frozen=True)
class Case:
    """A prior, and the arguments to update it with."""

    prior: Conjugate[Any]
    data: tuple[Array, ...]
    known: Mapping[str, Any]

    @property
    def size(self) -> int:
        """The number of observations."""
        return len(self.data[0])

    def apply[T](self, function: Callable[..., T]) -> T:
        """Return function(prior, *data, **known)."""
        result: T = call(function, self.prior, self.data, self.known)
        return result

    def changed(self, **changes: Any) -> "Case":
        """Return the case with these hyperparameters or constants in its prior."""
        prior = self.prior
        return replace(self, prior=type(prior)(**{**prior.hyperparameters, **prior.constants, **changes}))

    def posterior(self) -> Conjugate[Any]:
        """Return the closed form's posterior."""
        return self.prior.update(*self.data, **self.known)

    def __str__(self) -> str:
        positional = [name for name, p in _data_arguments(self.prior).items() if p.kind is not p.KEYWORD_ONLY]
        arrays = {**dict(zip(positional, self.data, strict=True)), **self.known}
        return "\n".join([f"prior = {self.prior!r}", *(f"{k} = {v.tolist()}" for k, v in arrays.items())])


def cases(
    like: Conjugate[Any], count: int, accepted: Collection[str], rng: np.random.Generator
) -> Iterator[Case]:
    """Yield cases with the class, sizes and labels of `like`, the smallest first.

    Optional data, such as exposures, are given only if their names are in `accepted`.
    """
    for k in range(count):
        yield _until_valid(partial(_case, like, SIZES[k * len(SIZES) // count], accepted, rng))


def _until_valid[T](attempt: Callable[[], T]) -> T:
    for _ in range(_ATTEMPTS - 1):
        try:
            return attempt()
        except InputError:
            continue
    return attempt()


def _case(like: Conjugate[Any], size: int, accepted: Collection[str], rng: np.random.Generator) -> Case:
    constants = {name: _value(like, name, rng) for name in like.constant_names}
    # The data come from a second prior, so they conflict with the first and every term of the update matters.
    prior, source = (_until_valid(lambda: _prior(like, constants, rng)) for _ in range(2))
    rows = _design(source, size, accepted, rng)
    with np.errstate(all="ignore"):
        arrays = {**rows.arrays, **source._simulate(rows, source.sample(1, rng), rng)}
    arrays = {name: _plain(name, array) for name, array in arrays.items()}
    if not np.abs(arrays[prior.observed]).max() < _LARGEST_VALUE:
        raise InputError("the simulated data are too large to work by hand")
    if isinstance(getattr(prior, "alpha", None), Mapping):
        arrays["x"] = np.array(prior.labels["category"], dtype=object)[arrays["x"]]
    arguments = _data_arguments(prior)
    data = tuple(arrays[name] for name, p in arguments.items() if p.kind is not p.KEYWORD_ONLY)
    case = Case(prior, data, {name: arrays[name] for name in _wanted(prior, accepted)})
    case.posterior()
    return case


def _data_arguments(model: Conjugate[Any]) -> Mapping[str, inspect.Parameter]:
    return inspect.signature(model._read).parameters


def _wanted(model: Conjugate[Any], accepted: Collection[str]) -> list[str]:
    """Return the names of the keyword data that the model requires or the formula accepts."""
    keywords = {name: p for name, p in _data_arguments(model).items() if p.kind is p.KEYWORD_ONLY}
    return [name for name, p in keywords.items() if p.default is p.empty or name in accepted]


def _design(model: Conjugate[Any], size: int, accepted: Collection[str], rng: np.random.Generator) -> Data:
    """Return rows whose given parts (trials, a design matrix) are random, ready to be simulated."""
    entry = entry_of(model)
    known = {name: value for name, value in entry.known.items() if name in _wanted(model, accepted)}
    example = entry.prior._data(*entry.data, **known)
    rows: Data = example.take(rng.integers(len(example), size=size))
    widths = [len(labels) for dim, labels in model.coords.items() if not dim.endswith("_bis")]
    arrays = dict(rows.arrays)
    if model.observed == "y":
        arrays |= {"X": rng.normal(0, 1.2, (size, widths[0])).round(1), "y": np.zeros((size, *widths[1:]))}
    elif arrays["x"].ndim == 2 or "feature" in model.coords:
        arrays["x"] = rng.integers(4, size=(size, widths[0])).astype(float)
    return replace(rows, arrays=arrays)


def _prior(like: Conjugate[Any], constants: Mapping[str, Any], rng: np.random.Generator) -> Conjugate[Any]:
    values = {name: _value(like, name, rng) for name in like.hyperparameter_names}
    if labels := like.labels.get("category"):
        values["alpha"] = dict(zip(labels, values["alpha"], strict=True))
    return type(like)(**values, **constants)


def _value(like: Conjugate[Any], name: str, rng: np.random.Generator) -> Any:
    """Return a value for one argument, in the shape that `like` has and of the size of the example's."""
    example = getattr(entry_of(like).prior, name)
    # An improper model shows an infinite matrix by its inverse, in the same place.
    own = dict(zip(like.hyperparameter_names, like.hyperparameters.values(), strict=True)) | like.constants
    shape = (len(own[name]),) if isinstance(own[name], Mapping) else np.shape(own[name])
    if name in ("loc", "mu"):
        return rng.normal(0, 1.5, shape).round(1)
    if len(shape) == 2:
        factor = rng.normal(0, 1, (shape[0], shape[0] + 1))
        return (factor @ factor.T / shape[0] + np.diag(rng.uniform(0.4, 1.5, shape[0]))).round(2)
    if name == "df":
        return round(len([*like.coords.values()][-1]) + rng.uniform(1, 6), 1)
    if isinstance(example, int):
        return round(example * rng.uniform(0.8, 2)) + int(rng.integers(3))
    return (np.mean(example) * np.exp(rng.uniform(-0.7, 0.7, shape))).round(2)


def _plain(name: str, array: Array) -> Array:
    """Round an array as a person would write it, with the dtype that a formula would expect."""
    array = natural_dtype(name, array)
    return array.round(2) if array.dtype.kind == "f" else array
