"""Numbers that do not depend on which component has which label, so chains can agree on them."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np

from bayeszoo.analytic.core.data import Data
from bayeszoo.analytic.core.types import Array, Values
from bayeszoo.analytic.families.wishart import Wishart
from bayeszoo.analytic.latent.mixture.arrays import log_sum
from bayeszoo.analytic.latent.mixture.exact import ExactFit
from bayeszoo.analytic.latent.mixture.model import Mixture
from bayeszoo.analytic.latent.mixture.starts import as_matrix
from bayeszoo.checks.subject import Quantity

# The bulk of the data. In the tails a density is carried by rare draws, and its average raises false alarms.
_QUANTILES = (0.2, 0.4, 0.6, 0.8)
_MOST_SKEW = 2.0
_PILOT_DRAWS = 2000
_MOST_PAIRS = 2
_MOST_ROWS_FOR_PAIRS = 200


def label_free(mix: Mixture, rows: Data, fit: ExactFit | None) -> Iterator[Quantity]:
    """Yield order statistics over the components, densities at some rows, and chances that rows go together.

    With an exact `fit`, those with little skew also get its predictive or co-clustering as their mean.
    """
    if mix.n_components > 1:
        yield Quantity("largest weight", lambda values: values["weights"].max(axis=1))
    for name in mix._row.unknowns:
        label = next(iter(mix._row._elements(name)))
        yield Quantity(f"lowest {label}", partial(_extreme, np.min, name))
        if mix.n_components > 1:
            yield Quantity(f"highest {label}", partial(_extreme, np.max, name))
    chosen = _bulk(rows)
    densities = [
        Quantity(f"density at row {i}", partial(_density, mix, rows.take(np.array([i])))) for i in chosen
    ]
    if fit is None:
        yield from densities
        return
    pilot = fit.sample(_PILOT_DRAWS, seed=0)

    def with_mean(quantity: Quantity, mean: float) -> Quantity:
        draws = quantity.of(pilot) / mean
        steady = abs(np.mean((draws - draws.mean()) ** 3)) < _MOST_SKEW * draws.std() ** 3
        return replace(quantity, mean=float(mean)) if steady else quantity

    yield from map(with_mean, densities, np.exp(fit._log_predictive(rows.take(chosen))))
    if len(rows) <= _MOST_ROWS_FOR_PAIRS:
        doubt = {pair: abs(fit.co_clustering[pair] - 0.5) for pair in combinations(chosen, 2)}
        for i, j in sorted((pair for pair in doubt if doubt[pair] < 0.48), key=doubt.__getitem__)[
            :_MOST_PAIRS
        ]:
            together = partial(_together, mix, rows.take(np.array([i, j])))
            yield with_mean(Quantity(f"rows {i} and {j} together", together), fit.co_clustering[i, j])


def naming(mix: Mixture) -> Quantity:
    """Return which component is lowest. Chains that never change it have seen only part of the posterior."""
    name = next(iter(mix._row.unknowns))
    return Quantity(f"which {name} is lowest", partial(_extreme, np.argmin, name), group=None)


def _bulk(rows: Data) -> Array:
    """Return the positions of a few distinct rows, spread through the data's sorted order."""
    matrix = as_matrix(rows)
    if not len(matrix):
        return np.zeros(0, dtype=int)
    chosen = np.lexsort(matrix.T[::-1])[(np.array(_QUANTILES) * len(matrix)).astype(int)]
    distinct: Array = chosen[np.unique(matrix[chosen], axis=0, return_index=True)[1]]
    return np.sort(distinct)


def _extreme(pick: Callable[..., Any], name: str, values: Values) -> Array:
    draws = values[name]
    return np.asarray(pick(draws.reshape(*draws.shape[:2], -1)[..., 0], axis=1))


def _usable(mix: Mixture, values: Values) -> Values:
    """Give no weight to a component whose matrix rounded to a singular one, as an empty one's may."""
    for name, dims in mix.unknowns.items():
        if dims[-1].endswith("_bis"):
            inside, matrices = Wishart(name, 0, values[name]).positive_definite(values[name])
            values = {**values, name: matrices, "weights": values["weights"] * inside}
    return values


def _density(mix: Mixture, row: Data, values: Values) -> Array:
    return np.asarray(np.exp(mix._log_likelihood(row, _usable(mix, values))[:, 0]))


def _together(mix: Mixture, pair: Data, values: Values) -> Array:
    terms = mix._log_terms(pair, _usable(mix, values))
    return np.asarray(np.exp((terms - log_sum(terms, 1)[:, None]).sum(axis=-1)).sum(axis=1))
