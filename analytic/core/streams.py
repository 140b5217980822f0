"""Data larger than memory. Statistics merge, so chunks can be pooled one at a time, or in a tree by Dask."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial, reduce
from typing import TYPE_CHECKING, Any

import numpy as np

from bayeszoo.analytic.core.data import Data
from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.numbers import Names
from bayeszoo.analytic.core.statistics import Statistic, stack

if TYPE_CHECKING:
    from bayeszoo.analytic.core.model import Conjugate

# The arguments of one call: positional ones by their place, and the others by name.
type Arguments = dict[int | str, Any]

_BRANCHES = 8


def _is_dask(value: Any) -> bool:
    return hasattr(type(value), "__dask_graph__") and hasattr(type(value), "to_delayed")


def uses_dask(data: tuple[Any, ...], known: Mapping[str, Any]) -> bool:
    """Say whether any argument is a Dask array, series or frame."""
    return any(map(_is_dask, (*data, *known.values())))


def is_stream(data: tuple[Any, ...], known: Mapping[str, Any]) -> bool:
    """Say whether any argument arrives in pieces: as an iterator of chunks, or from Dask."""
    return uses_dask(data, known) or any(isinstance(value, Iterator) for value in (*data, *known.values()))


def _joined(data: tuple[Any, ...], known: Mapping[str, Any]) -> Arguments:
    return dict([*enumerate(data), *known.items()])


def _called[T](function: Callable[..., T], arguments: Arguments) -> T:
    positional = [arguments[key] for key in sorted(key for key in arguments if isinstance(key, int))]
    return function(*positional, **{key: value for key, value in arguments.items() if isinstance(key, str)})


def _require_one_value(key: int | str, value: Any) -> None:
    if np.ndim(value) > 0:
        name = key if isinstance(key, str) else f"argument {key + 1}"
        raise InputError(f"{name} is whole, but the data are in chunks; pass it in the same chunks")


def _chunks(arguments: Arguments) -> Iterator[Arguments]:
    """Yield the arguments of each chunk, from iterators that advance together."""
    streams = {key: value for key, value in arguments.items() if isinstance(value, Iterator)}
    fixed = {key: value for key, value in arguments.items() if key not in streams}
    for key, value in fixed.items():
        _require_one_value(key, value)
    is_packed = 0 in streams and 1 not in arguments
    ended = object()
    while True:
        chunk = {key: next(stream, ended) for key, stream in streams.items()}
        if any(ends := [value is ended for value in chunk.values()]):
            if not all(ends):
                raise InputError("the iterators have different numbers of chunks")
            return
        if is_packed and isinstance(chunk[0], Mapping | tuple):
            packed: Any = chunk.pop(0)
            chunk.update(packed if isinstance(packed, Mapping) else enumerate(packed))
        for key in chunk.keys() & fixed.keys():
            raise InputError(f"{key} is given both in the chunks and beside them")
        yield {**fixed, **chunk}


def read_chunks(
    model: "Conjugate[Any]",
    data: tuple[Any, ...],
    known: Mapping[str, Any],
    read: Callable[..., tuple[Data, Any]] | None = None,
) -> Iterator[tuple[Data, Any]]:
    """Yield each chunk, validated. An error counts its row from the start of the stream.

    A chunk is the data, a tuple of arguments such as (X, y), or a mapping of arguments by name.
    `read(model, *data, **known)` returns a chunk's rows, and whatever else it takes from the arguments.
    """
    seen = 0
    for chunk in _chunks(_joined(data, known)):
        try:
            rows, more = _called(partial(read or _read_rows, model), chunk)
        except InputError as error:
            if error.place:
                row, *rest = error.place
                error.args = (str(error).replace(f"row {row}", f"row {seen + row}", 1),)
                error.place = (seen + row, *rest)
            raise
        seen += len(rows)
        # Later chunks must match the first one's columns by name.
        model = model._with(_labels={**model._labels, **rows.labels})
        yield rows, more


def _read_rows(model: "Conjugate[Any]", /, *data: Any, **known: Any) -> tuple[Data, None]:
    return model._data(*data, **known), None


def _partitions(arguments: Arguments) -> list[Arguments]:
    """Return the arguments of each partition, not yet computed, with every array cut at the same rows."""
    lazy = {key: value for key, value in arguments.items() if _is_dask(value)}
    arrays = {key: value for key, value in lazy.items() if hasattr(value, "chunks") and value.ndim > 0}
    heights = next((array.chunks[0] for array in arrays.values()), (np.nan,))
    is_measured = len(arrays) == len(lazy) and not any(np.isnan(a.shape[0]) for a in arrays.values())
    pieces: dict[int | str, list[Any]] = {}
    for key, value in arguments.items():
        if is_measured and np.ndim(value) > 0 and len(value) != sum(heights):
            raise InputError(f"the arguments have {sum(heights)} and {len(value)} rows; expected the same")
        if key in arrays:
            chunks = {0: heights} if is_measured else {}
            whole_rows = value.rechunk(chunks | dict.fromkeys(range(1, value.ndim), -1))
            pieces[key] = list(whole_rows.to_delayed().ravel())
        elif key in lazy and np.ndim(value) > 0:
            pieces[key] = value.to_delayed()
        elif is_measured and np.ndim(value) > 0:
            ends, rows = np.cumsum(heights), value.iloc if hasattr(value, "iloc") else value
            pieces[key] = [rows[end - height : end] for end, height in zip(ends, heights, strict=True)]
        else:
            _require_one_value(key, value)
    if len(counts := {len(parts) for parts in pieces.values()}) > 1:
        raise InputError(f"the arguments have {sorted(counts)} partitions; expected the same partitions")
    count = max(counts, default=1)
    return [{**arguments, **{key: parts[i] for key, parts in pieces.items()}} for i in range(count)]


@dataclass(frozen=True)
class _OnPartition[T]:
    function: Callable[..., T]
    keys: tuple[int | str, ...]
    number: int

    def __call__(self, *values: Any) -> T:
        try:
            return _called(self.function, dict(zip(self.keys, values, strict=True)))
        except InputError as error:
            error.args = (f"partition {self.number}: {error}",)
            raise


def reduce_tree[T](
    pool: Callable[..., T], merge: Callable[..., T], data: tuple[Any, ...], known: Mapping[str, Any]
) -> T:
    """Have Dask call `pool` on the arguments of each partition, and `merge` on a few results at a time."""
    from dask import delayed

    level = [
        delayed(_OnPartition(pool, tuple(arguments), number))(*arguments.values())
        for number, arguments in enumerate(_partitions(_joined(data, known)))
    ]
    while len(level) > 1:
        level = [delayed(merge)(*level[i : i + _BRANCHES]) for i in range(0, len(level), _BRANCHES)]
    result: T = level[0].compute()
    return result


type _Pooled[S] = tuple[S, Mapping[str, Names]]


def _pool[S: Statistic](model: "Conjugate[S]", scored: bool, /, *data: Any, **known: Any) -> _Pooled[S]:
    rows = model._data(*data, **known)
    return model._pooled(rows, scored=scored), rows.labels


def _merge[S: Statistic](*parts: _Pooled[S]) -> _Pooled[S]:
    with np.errstate(over="ignore", invalid="ignore"):
        return stack([statistic for statistic, _ in parts]).total_of_batch(), parts[0][1]


def reduce_stream[S: Statistic](
    model: "Conjugate[S]", data: tuple[Any, ...], known: Mapping[str, Any], *, scored: bool
) -> tuple[S | None, Mapping[str, Names]]:
    """Return the statistic and labels of all chunks or partitions."""
    if uses_dask(data, known):
        return reduce_tree(partial(_pool, model, scored), _merge, data, known)
    # Totals of 1, 2, 4, … chunks: merging like with like keeps rounding from growing with the stream.
    totals: list[S] = []
    labels: dict[str, Names] = {}
    for number, (rows, _) in enumerate(read_chunks(model, data, known), 1):
        labels.update(rows.labels)
        totals.append(model._pooled(rows, scored=scored))
        with np.errstate(over="ignore", invalid="ignore"):
            for _ in range((number & -number).bit_length() - 1):
                totals[-2:] = [totals[-2] + totals[-1]]
    with np.errstate(over="ignore", invalid="ignore"):
        return (reduce(lambda later, earlier: earlier + later, totals[::-1]) if totals else None), labels
