"""A file's observations as the arguments of a model, with errors that point back into the file."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any

import numpy as np

from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.numbers import Names
from bayeszoo.analytic.core.types import Array
from bayeszoo.analytic.derived.grouping import Coded, combine
from bayeszoo.cli.cells import plain_label, reading_order
from bayeszoo.cli.columns import names_of
from bayeszoo.cli.files import Block, Table, open_table
from bayeszoo.cli.layout import Layout, for_model
from bayeszoo.cli.priors import PriorChoice
from bayeszoo.cli.problem import Request
from bayeszoo.cli.reader import Reader
from bayeszoo.cli.terminal import listed

# As many rows as a picture can show.
_DRAWN_ROWS = 5000
_ROWS_PER_LABEL = 5


class Dataset:
    """Reads a table by a layout, in chunks or whole."""

    def __init__(self, table: Table, layout: Layout) -> None:
        self.table, self.layout = table, layout
        self.reader = self._new_reader()
        # For labels that a saved posterior holds as numbers, the label that each text stands for.
        self._meanings: dict[int, dict[str, Hashable]] = {}
        self._decoded: dict[int, Array] = {}
        self._block, self._rows_before = self._joined([]), 0
        self._drawn = self._block

    def _new_reader(self) -> Reader:
        numbers: list[int] = []
        labels: list[int] = []
        for argument, columns in self.layout.columns.items():
            (labels if argument in self.layout.labelled else numbers).extend(columns)
        return Reader(self.table, numbers, labels)

    @property
    def rows(self) -> Array:
        """The file's number for each row of the latest chunk."""
        return self._block.rows

    def prior(self, choice: PriorChoice) -> Any:
        """Return the chosen prior, labelled for this file."""
        labels = self.layout.labels(self.table)
        if "x" in self.layout.labelled and choice.given is None:
            labels["category"] = self._categories()
        prior = choice.resolve(labels)
        if "x" in self.layout.labelled:
            self.expect(self.layout.columns["x"][0], prior.labels["category"])
        return prior

    def expect(self, column: int, labels: Names) -> None:
        """Take a column's texts for these labels, where they spell them."""
        self._meanings[column] = {plain_label(str(label)): label for label in labels}

    def _categories(self) -> Names:
        """Return the outcomes that occur, by a pass of its own; a prior must know them all from the start."""
        reader, (column,) = self._new_reader(), self.layout.columns["x"]
        codes = {code for block in reader.blocks() for code in np.unique(block.values[column]).tolist()}
        found = sorted(
            (label for label, code in reader.labels[column].codes.items() if code in codes), key=reading_order
        )
        if len(found) < 2:
            raise InputError(
                f"{self.table.title} has fewer than two outcomes ({listed(found) or 'none'}), "
                """so name them all: --prior 'alpha={"red":1,"blue":1}'"""
            )
        return tuple(found)

    def chunks(self, *, drawn: bool = False) -> Iterator[dict[str, Any]]:
        """Yield the arguments for each block of rows. `drawn` keeps some rows for a picture."""
        for block in self._long_blocks():
            self._block, self._rows_before = block, self._rows_before + len(self._block.rows)
            if drawn:
                self._drawn = _thinned(self._joined([self._drawn, block]))
            yield self._arguments(block)

    def _long_blocks(self) -> Iterator[Block]:
        """Join blocks until each label has several rows, since every chunk costs a step for each label."""
        held: list[Block] = []
        rows = 0
        for block in self.reader:
            held, rows = [*held, block], rows + len(block.rows)
            if rows >= _ROWS_PER_LABEL * sum(len(labels.codes) for labels in self.reader.labels.values()):
                yield block if len(held) == 1 else self._joined(held)
                held, rows = [], 0
        if held:
            yield self._joined(held)

    def whole(self) -> dict[str, Any]:
        """Return the arguments for all the rows."""
        self._block = self._joined(list(self.reader))
        return self._arguments(self._block)

    def drawn(self) -> dict[str, Any]:
        """Return the arguments for all the rows of a small file, or an even sample of a large one."""
        return self._arguments(self._drawn)

    @contextmanager
    def naming_cells(self) -> Iterator[None]:
        """Restate a model's refusal of a value with the row and column that the value has in the file."""
        try:
            yield
        except InputError as error:
            argument = error.argument or ""
            if argument in self.layout.fixed:
                raise InputError(f"--{argument} {error.problem}") from None
            row = error.place[0] - self._rows_before if error.place else -1
            if argument not in self.layout.columns or not 0 <= row < len(self.rows):
                raise
            position = error.place[1] - (argument == "X" and self.layout.intercept) if error.place[1:] else 0
            place = self.table.place(self.rows[row], self.layout.columns[argument][position])
            raise InputError(f"{place} {error.problem}") from None

    def _arguments(self, block: Block) -> dict[str, Any]:
        if (ones := self.layout.ones) is not None and (block.values[ones] != 1).any():
            place = self.table.place(block.rows[np.argmax(block.values[ones] != 1)], ones)
            raise InputError(
                f"{place} is not 1, as the cells above it are. Say --intercept or --no-intercept."
            )
        arguments: dict[str, Any] = {}
        for argument, columns in self.layout.columns.items():
            values = [block.values[column] for column in columns]
            if argument == "by":
                arguments[argument] = self._groups(columns, values)
            elif argument in self.layout.labelled:
                arguments[argument] = self._labels(columns[0])[values[0]]
            elif self.layout.dims.get(argument, "column") == "column":
                arguments[argument] = values[0]
            else:
                added = [np.ones(len(block.rows))] if argument == "X" and self.layout.intercept else []
                arguments[argument] = np.column_stack([*added, *values])
        return {**arguments, **self.layout.fixed}

    def _labels(self, column: int) -> Array:
        """Return the label of each code so far."""
        codes, meanings = self.reader.labels[column].codes, self._meanings.get(column, {})
        known = self._decoded.get(column, np.empty(0, object))
        newest_first = [meanings.get(text, text) for text in islice(reversed(codes), len(codes) - len(known))]
        self._decoded[column] = np.concatenate([known, np.fromiter(reversed(newest_first), object)])
        return self._decoded[column]

    def _groups(self, columns: Sequence[int], values: list[Array]) -> Coded:
        """Return the rows' groups by their codes, so that no row needs a Python string."""
        coded = [(codes, self._labels(column)) for column, codes in zip(columns, values, strict=True)]
        return combine(coded, names_of(self.table, columns))

    def _joined(self, blocks: list[Block]) -> Block:
        whole = np.arange(0)
        values = {
            column: np.concatenate([whole, *(block.values[column] for block in blocks)])
            for columns in self.layout.columns.values()
            for column in columns
        }
        return Block(np.concatenate([whole, *(block.rows for block in blocks)]), values)


@contextmanager
def open_dataset(asked: Request, choice: PriorChoice, by: Sequence[str] = ()) -> Iterator[Dataset]:
    """Open the file that was asked for, laid out for the model."""
    with open_table(str(asked.file), asked.reading) as table:
        data = Dataset(table, for_model(table, choice, asked.columns, asked.known, by))
        with data.naming_cells():
            yield data


def _thinned(block: Block) -> Block:
    """Keep the rows with the lowest keys, which the golden ratio spreads evenly over any length of file."""
    if len(block.rows) <= _DRAWN_ROWS:
        return block
    keys = block.rows * 0.6180339887498949 % 1
    return block.take(np.sort(np.argpartition(keys, _DRAWN_ROWS)[:_DRAWN_ROWS]))


def split(arguments: dict[str, Any]) -> tuple[list[Any], dict[str, Any]]:
    """Return the data that a model takes by position, and what it takes by name."""
    known = dict(arguments)
    return [known.pop(name) for name in ("x", "X", "y") if name in known], known
