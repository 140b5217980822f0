"""Data sets drawn from a model's own prior."""

import inspect
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from bayeszoo.analytic.core import parameters
from bayeszoo.analytic.core.data import Data, per_row, table
from bayeszoo.analytic.core.errors import InputError, unknown_name
from bayeszoo.analytic.core.model import Conjugate
from bayeszoo.analytic.core.numbers import require, require_counts
from bayeszoo.analytic.core.types import Array, Values
from bayeszoo.analytic.latent.mixture.model import Mixture
from bayeszoo.catalogue import entry_of
from bayeszoo.checks.answers import natural_dtype


class Simulated(NamedTuple):
    """Values of the unknowns, and data drawn given them, as `update(*data, **known)` takes them."""

    truth: Values
    data: tuple[Any, ...]
    known: dict[str, Array]


class Design:
    """All that is fixed about n rows of data before they are observed: trials, exposures, a design matrix.

    Where `given` has no X for a regression, its entries are drawn from a standard normal.
    """

    def __init__(
        self, model: Conjugate[Any] | Mixture, n: int, given: Mapping[str, Any], rng: np.random.Generator
    ) -> None:
        self._model = model
        self._row = prior = model._row if isinstance(model, Mixture) else model
        n, sizes = parameters.whole("n", n, 1), {dim: len(labels) for dim, labels in prior.coords.items()}
        arguments = dict(inspect.signature(prior._read).parameters)
        del arguments[prior.observed]
        # The rows of a multinomial carry their own number of trials, as their sum.
        counted = "category" in sizes and np.ndim(entry_of(prior).data[-1]) == 2
        for name in given.keys() - arguments.keys() - ({"trials"} if counted else set()):
            raise unknown_name("argument", name, ["n", "replicates", "update", "twin", "seed", *arguments])

        def each_row(name: str, default: Any = inspect.Parameter.empty) -> Array:
            if name not in given and default is inspect.Parameter.empty:
                raise InputError(
                    f"{type(prior).__name__} needs {name}=, one number or one for each of the {n} rows"
                )
            values = per_row(name, given.get(name, default), n)
            require(name, values >= 0, values, "a number, 0 or more")
            if name in ("trials", "draws"):
                require_counts(name, values)
            return values

        arrays = {
            name: each_row(name, argument.default) for name, argument in arguments.items() if name != "X"
        }
        # A formula is not handed optional data, such as exposures, that nobody asked for.
        self._passed = [
            name for name in arrays if name in given or arguments[name].default is inspect.Parameter.empty
        ]
        if "X" in arguments:
            X = given["X"] if "X" in given else rng.normal(size=(n, sizes["feature"]))
            arrays["X"] = table("X", X, sizes["feature"], prior.labels.get("feature")).values
            if len(arrays["X"]) != n:
                raise InputError(f"X has {len(arrays['X'])} rows, but n is {n}")
        width = sizes.get("output" if "X" in arguments else "category" if counted else "feature")
        arrays[prior.observed] = np.zeros((n, width) if width else n)
        if counted:
            arrays["x"][:, 0] = each_row("trials")
        self.rows = Data(arrays)

    def simulate(self, rng: np.random.Generator) -> Simulated:
        """Draw the unknowns from the prior, and data given them."""
        prior, drawn = self._row, self._model.sample(1, rng)
        truth = {name: x[0] for name, x in drawn.items()}
        try:
            if isinstance(self._model, Mixture):
                observed = self._model._simulate(self.rows, drawn, rng)[prior.observed][0]
                arrays = {**self.rows.arrays, prior.observed: observed}
            else:
                arrays = {**self.rows.arrays, **prior._simulate(self.rows, truth, rng)}
        except ValueError as error:  # NumPy refuses, say, more draws than the population holds.
            raise InputError(f"{prior!r} cannot produce these {len(self.rows)} rows: {error}") from error
        arrays = {name: natural_dtype(name, np.asarray(array, float)) for name, array in arrays.items()}
        if "category" in prior.labels and arrays["x"].ndim == 1:
            arrays["x"] = np.array(prior.labels["category"], dtype=object)[arrays["x"].astype(int)]
        data = tuple(arrays.pop(name) for name in ("X", prior.observed) if name in arrays)
        return Simulated(truth, data, {name: arrays[name] for name in self._passed})
