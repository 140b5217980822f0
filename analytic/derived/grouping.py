"""Turning a label for each row into a statistic for each group, whole or a chunk at a time."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from bayeszoo.analytic.core import streams
from bayeszoo.analytic.core.data import Data
from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.numbers import Names, require, unwrap
from bayeszoo.analytic.core.statistics import Statistic
from bayeszoo.analytic.core.types import Array
from bayeszoo.analytic.derived.batches import Model

# NumPy scalars that equal a plain Python value.
_NUMPY_LABELS = (np.number, np.bool_, np.str_)


class Coded(NamedTuple):
    """Each row's position among `labels`, some of which may have no rows, and the names of the columns."""

    codes: Array
    labels: Array
    names: Names


def _column_codes(argument: str, column: Any) -> tuple[Array, Array]:
    is_whole = isinstance(column.dtype, np.dtype) and column.dtype.kind in "iu"
    if is_whole and len(column) and np.can_cast(column.dtype, np.intp):
        values = np.asarray(column, dtype=np.intp)
        # Whole numbers from 0 are codes already. Seen as unsigned, a negative one is huge.
        if (largest := int(values.view(np.uintp).max())) < len(values):
            return values, np.arange(largest + 1)
    import pandas as pd

    try:
        codes, labels = pd.factorize(pd.Series(column, copy=False), sort=is_whole)
    except TypeError:
        raise InputError(f"{argument} holds lists or the like; expected labels, such as text") from None
    require(argument, codes >= 0, np.asarray("missing"), "a label")
    plain = labels.tolist()
    if any(issubclass(kind, _NUMPY_LABELS) for kind in set(map(type, plain))):
        plain = [label.item() if isinstance(label, _NUMPY_LABELS) else label for label in plain]
    return codes, np.fromiter(plain, dtype=object, count=len(plain))


def _columns(argument: str, labels: Any) -> tuple[list[Any], Names]:
    if getattr(labels, "nlevels", 1) > 1:  # a pandas MultiIndex
        labels = labels.to_frame(index=False)
    table = unwrap(labels)
    if hasattr(table, "to_native"):
        series = list(table.iter_columns()) if hasattr(table, "columns") else [table]
        names = tuple(str(column.name) for column in series if column.name not in (None, ""))
        # Integers with a missing value would pass through NumPy as floats, which merges long identifiers.
        return [
            column.to_native() if hasattr(labels, "iloc") else _from_series(column) for column in series
        ], names
    if isinstance(labels, list | tuple | range):
        return [np.fromiter(labels, dtype=object, count=len(labels))], ()
    if isinstance(labels, np.ma.MaskedArray):
        require(argument, ~np.ma.getmaskarray(labels), np.asarray("masked"), "a label")
    if np.ndim(labels) not in (1, 2):
        raise InputError(f"{argument} is {labels!r:.60}; expected one label for each row, such as a column")
    array = labels if hasattr(labels, "factorize") else np.asarray(labels)
    return ([array] if array.ndim == 1 else list(array.T)), ()


def _from_series(column: Any) -> Any:
    import narwhals as nw

    if column.dtype in (nw.String, nw.Categorical, nw.Enum):
        import pandas as pd

        # Through Arrow, no row needs a Python string.
        return pd.arrays.ArrowExtensionArray(column.cast(nw.String).to_arrow())
    # NumPy would turn dates into instants, and drop time zones.
    is_plain = column.dtype.is_integer() or column.dtype.is_float()
    return np.asarray(column.to_numpy()) if is_plain else np.fromiter(column.to_list(), dtype=object)


def encode(argument: str, labels: Any, rows: int) -> Coded:
    """Number the labels of the rows. Several columns make labels that are tuples."""
    if isinstance(labels, Coded):
        return labels
    columns, names = _columns(argument, labels)
    if not columns or len(columns[0]) != rows:
        given = len(columns[0]) if columns else 0
        raise InputError(f"{argument} has {given} labels; expected {rows}: one a row")
    return combine([_column_codes(argument, column) for column in columns], names)


def combine(coded: Sequence[tuple[Array, Array]], names: Names) -> Coded:
    """Join columns, each given by its codes and the labels that they stand for."""
    if len(coded) == 1:
        return Coded(*coded[0], names)
    import pandas as pd

    rows = len(coded[0][0])
    codes = np.zeros(rows, dtype=np.intp)
    for own, distinct in coded:
        codes, combinations = pd.factorize(codes * len(distinct) + own)
    example = np.zeros(len(combinations), dtype=np.intp)
    example[codes] = np.arange(rows)
    tuples = zip(*(distinct[own[example]].tolist() for own, distinct in coded), strict=True)
    return Coded(codes, np.fromiter(tuples, dtype=object, count=len(example)), names)


def read_grouped(model: Model, /, *data: Any, by: Any = None, **known: Any) -> tuple[Data, Coded]:
    """Validate rows and their labels."""
    if by is None:
        raise InputError("by is missing; expected one label for each row")
    rows = model._data(*data, **known)
    return rows, encode("by", by, len(rows))


@dataclass(frozen=True)
class Partition:
    """A statistic for each label, with the names of the labels' columns and of the data's."""

    labels: Names
    statistic: Statistic
    by: Names
    data_labels: Mapping[str, Names]

    @classmethod
    def of(cls, model: Model, rows: Data, coded: Coded, scored: bool) -> "Partition":
        """Pool each group's rows."""
        size = len(coded.labels)
        with np.errstate(over="ignore", invalid="ignore"):
            statistic = model._grouped(rows, coded.codes, size, scored=scored)
        sizes = statistic.count if rows.weights is None else np.bincount(coded.codes, minlength=size)
        kept = slice(None) if sizes.all() else sizes > 0
        return cls(tuple(coded.labels[kept].tolist()), statistic[kept], coded.names, rows.labels)

    def in_order(self, key: Callable[[Any], Any] | None = None) -> "Partition":
        """Sort the groups by label; labels of kinds that cannot be compared stay as they came."""
        labels = self.labels
        keys: Any = labels if key is None else list(map(key, labels))
        try:
            order = sorted(range(len(labels)), key=keys.__getitem__)
        except TypeError:
            return self
        ordered = tuple(map(labels.__getitem__, order))
        return (
            self
            if ordered == labels
            else replace(self, labels=ordered, statistic=self.statistic[np.array(order)])
        )


def merge(parts: Iterable[Partition | None]) -> Partition | None:
    """Merge partitions by label, each in time that grows with its own groups and not with all of them."""
    filled = (part for part in parts if part is not None and part.labels)
    if (first := next(filled, None)) is None:
        return None
    positions: dict[Hashable, int] = {}
    total, by, data_labels = first.statistic, first.by, dict(first.data_labels)
    for part in filled:
        if by and part.by and len(by) != len(part.by):
            raise InputError(f"by has the columns {list(part.by)}; the groups so far have {list(by)}")
        if len(by) > 1 and part.by != by and set(part.by) == set(by):
            raise InputError(f"by has the columns {list(part.by)}; expected them in the order {list(by)}")
        by, data_labels = by or part.by, {**data_labels, **part.data_labels}
        positions = positions or {label: position for position, label in enumerate(first.labels)}
        places = np.array([positions.setdefault(label, len(positions)) for label in part.labels])
        if total is first.statistic or len(positions) > len(total.count):
            total = total.map(partial(_lengthened, rows=len(positions) * 3 // 2))
        with np.errstate(over="ignore", invalid="ignore"):
            merged = total[places] + part.statistic
        for name, field in vars(merged).items():
            vars(total)[name][places] = field
    return Partition(tuple(positions), total[: len(positions)], by, data_labels) if positions else first


def _lengthened(field: Array, rows: int) -> Array:
    return np.concatenate([field, np.zeros((rows - len(field), *field.shape[1:]))])


def _of_arguments(model: Model, scored: bool, /, *data: Any, **known: Any) -> Partition | None:
    return Partition.of(model, *read_grouped(model, *data, **known), scored)


def _merge_each(*parts: Partition | None) -> Partition | None:
    return merge(parts)


def partition(
    model: Model, data: tuple[Any, ...], known: Mapping[str, Any], *, scored: bool
) -> Partition | None:
    """Return the statistic of each group in whatever `update_groups` accepts, or None for no rows."""
    if streams.uses_dask(data, known):
        return merge([streams.reduce_tree(partial(_of_arguments, model, scored), _merge_each, data, known)])
    if streams.is_stream(data, known):
        chunks = streams.read_chunks(model, data, known, read_grouped)
        return merge(Partition.of(model, rows, coded, scored) for rows, coded in chunks)
    return merge([_of_arguments(model, scored, *data, **known)])
