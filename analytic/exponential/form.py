"""The pieces that put a row's likelihood in exponential form."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayeszoo.analytic.core.data import Data
from bayeszoo.analytic.core.types import Array, Real, Values


@dataclass(frozen=True, kw_only=True)
class Form:
    """log p(row) = log_base + statistic · eta - size · parts(eta), with every vector along a last axis.

    The log normaliser is split into parts where a row, or the prior, can weigh them differently.
    A part is NaN or infinite outside the natural parameter space.
    """

    terms: Sequence[str]
    natural: Callable[[Values], Array]
    usual: Callable[[Array], dict[str, Real]]
    statistic: Callable[[Data], Array]
    log_base: Callable[[Data], Real] = lambda data: 0.0
    parts: Callable[[Array], Array]
    size_terms: Sequence[str] = ("rows",)
    # The size of one plain observation, if there is such a thing, and of given rows if they differ from it.
    unit: Real | None = 1.0
    size: Callable[[Data], Array] | None = None
    # The prior, as the summed sizes and statistics of pseudo-observations, and the way back from those.
    count: Real
    total: Real
    hyperparameters: Callable[[Array, Array], dict[str, Any]]


def vector(*entries: Real) -> Array:
    """Put numbers, or batches of them, along a last axis."""
    return np.stack(np.broadcast_arrays(*entries), axis=-1).astype(float)


def one_parameter(
    name: str,
    term: str,
    *,
    natural: Callable[[Array], Real],
    usual: Callable[[Array], Real],
    statistic: Callable[[Data], Array],
    log_normaliser: Callable[[Array], Real],
    hyperparameters: Callable[[float, float], dict[str, Any]],
    size: Callable[[Data], Real] | None = None,
    **rest: Any,
) -> Form:
    """Return the form of a row with one unknown, from functions of plain numbers."""
    return Form(
        terms=(term,),
        natural=lambda values: vector(natural(values[name])),
        usual=lambda eta: {name: usual(eta[..., 0])},
        statistic=lambda data: vector(statistic(data)),
        parts=lambda eta: vector(log_normaliser(eta[..., 0])),
        size=None if size is None else lambda data: vector(size(data)),
        hyperparameters=lambda count, total: hyperparameters(count[0], total[0]),
        **rest,
    )
