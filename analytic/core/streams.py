"""Data larger than memory. Statistics merge, so chunks can be pooled one at a time."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from bayeszoo.analytic.core.numbers import Names
from bayeszoo.analytic.core.statistics import Statistic

if TYPE_CHECKING:
    from bayeszoo.analytic.core.model import Conjugate


def is_stream(data: tuple[Any, ...]) -> bool:
    """Say whether the data arguments are one iterator of chunks."""
    return len(data) == 1 and isinstance(data[0], Iterator)


def reduce_stream[S: Statistic](
    model: "Conjugate[S]", data: tuple[Any, ...], known: Mapping[str, Any], *, scored: bool
) -> tuple[S | None, Mapping[str, Names]]:
    """Return the statistic and labels of all chunks.

    A chunk is the data, a tuple of arguments such as (X, y), or a mapping of arguments by name.
    """
    total: S | None = None
    for chunk in data[0]:
        if isinstance(chunk, Mapping):
            rows = model._data(**{**known, **chunk})
        else:
            rows = model._data(*(chunk if isinstance(chunk, tuple) else (chunk,)), **known)
        part = model._pooled(rows, scored=scored)
        total = part if total is None else total + part
        # Later chunks must match the first one's columns by name.
        model = model._with(_labels={**model._labels, **rows.labels})
    return total, model._labels
