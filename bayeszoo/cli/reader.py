"""One pass over a table, from rows of cells to blocks of observations.

Nothing is guessed or dropped in silence. A reading is either plain, or noted on standard error, or refused
with the row, the column and the option that settles it.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import repeat

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.types import Array
from bayeszoo.cli.cells import folded, is_observation, plain_label, title_hint
from bayeszoo.cli.files import SEPARATORS, Block, ParquetTable, Rows, Table
from bayeszoo.cli.numerals import Numerals
from bayeszoo.cli.terminal import counted, listed, note, progress_bar
from bayeszoo.cli.texts import as_text, distinct, has, mask, matches, tidied
from bayeszoo.cli.totals import Totals

_FAILED_FORMULA = re.compile(r"#(N/A|(DIV/0|VALUE|REF|NUM|NULL|SPILL|CALC)!|NAME\?)")
_MAY_BE_MISSING = ("NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", "\\N")


@dataclass
class Labels:
    """The labels of one column, coded from 0 in the order of their appearance."""

    codes: dict[str, int] = field(default_factory=dict)

    def read(self, cells: pa.Array) -> Array:
        """Return each cell's code, or -1 if it is empty or a formula's error."""
        found, places = distinct(cells)
        texts = found.to_pylist()
        # Most texts are labels that were met before, and only the others need a step in Python.
        codes = np.fromiter(map(self.codes.get, texts, repeat(-1)), np.intp, len(texts))
        for new in np.flatnonzero(codes < 0).tolist():
            if (label := plain_label(texts[new] or "")) and not _FAILED_FORMULA.fullmatch(label):
                codes[new] = self.codes.setdefault(label, len(self.codes))
        return codes[places]

    def lookalikes(self) -> tuple[str, str] | None:
        """Return two labels that differ only in case, spacing or punctuation, if there are such."""
        seen: dict[str, str] = {}
        for label in self.codes:
            if (earlier := seen.setdefault(folded(label), label)) != label and not is_observation(label):
                return earlier, label
        return None


class Reader:
    """One pass over a table, which yields observations in blocks and then says what it left out."""

    def __init__(self, table: Table, numbers: Sequence[int], labels: Sequence[int] = ()) -> None:
        self.table, self.options = table, table.reading
        self.numeric = list(dict.fromkeys(numbers))
        self.labels = {column: Labels() for column in labels}
        self.used = self.skipped = 0
        self._notes: dict[str, str] = {}
        self._numerals = Numerals(table, self.numeric, self._notes)
        self._totals = Totals(table, self.numeric, self._notes)
        self._first_skipped, self._gaps = "", 0

    def __iter__(self) -> Iterator[Block]:
        yield from self.blocks()
        self._finish()

    def blocks(self) -> Iterator[Block]:
        """Yield the observations, and say nothing."""
        with progress_bar(f"Reading {self.table.title}") as show:
            held = None
            for rows, is_last in self._filled_blocks():
                block = self._observations(self._totals.without_named_totals(rows, is_last))
                show(rows.done)
                # The last block is held back, because its last row may turn out to be the sum of the others.
                if len(block.rows):
                    if held:
                        yield self._accepted(held)
                    held = block
            if held and len((held := self._totals.without_sums(held)).rows):
                yield self._accepted(held)

    def _filled_blocks(self) -> Iterator[tuple[Rows, bool]]:
        """Yield the blocks without their wholly empty rows, and whether each is the last."""
        held, last_row = None, 0
        for rows in self.table.blocks_ahead():
            for number, width in rows.ragged:
                found = f"row {number} has {counted(width, 'cell')}, split at {self.table.separator!r}"
                self._refuse_or_skip(
                    1, number, f"{self.table.title}: {found}; expected {len(self.table.names)}"
                )
            if len((rows := self._without_empty_rows(rows)).numbers):
                self._note_rows_in_a_cell(rows)
                self._gaps += rows.numbers[-1] - (last_row or rows.numbers[0] - 1) - len(rows.numbers)
                if held:
                    yield held, False
                held, last_row = rows, rows.numbers[-1]
        if held:
            yield held, True

    def _note_rows_in_a_cell(self, rows: Rows) -> None:
        """Note a cell whose lines are as wide as rows. Two stray quotation marks make one, in valid CSV."""
        if not self.table.separator or "quotes" in self._notes:
            return
        for column, cells in enumerate(rows.cells.columns):
            if not has(cells, "\n", "\r"):
                continue
            breaks = pc.count_substring_regex(cells, r"[\r\n]+")
            needed = pc.multiply(breaks, len(self.table.names) - 1)
            fits = mask(pc.equal(pc.count_substring(cells, self.table.separator), needed))
            if (found := fits & mask(pc.greater(breaks, 0))).any():
                at = int(np.argmax(found))
                self._notes["quotes"] = (
                    f"{self.table.place(rows.numbers[at], column)} has {breaks[at].as_py() + 1:,} lines that "
                    "look like rows, but count as one cell. If they are rows, remove its quotation mark."
                )
                return

    def _without_empty_rows(self, rows: Rows) -> Rows:
        if isinstance(self.table, ParquetTable) or not len(rows.numbers):
            return rows
        empty = np.ones(len(rows.numbers), dtype=bool)
        for cells in rows.cells.columns:
            blank = mask(cells.is_null()) | mask(pc.utf8_is_space(cells))
            # Alone on a line, "" is how programs write a missing value that must not pass for an empty row.
            if rows.cells.num_columns > 1:
                blank |= mask(pc.invert(pc.binary_length(cells).cast(pa.bool_())))
            elif has(cells, *SEPARATORS):
                blank |= matches(cells, f"^[{SEPARATORS} ]+$")
            if not (empty := empty & blank).any():
                return rows
        return rows.kept(~empty)

    def _observations(self, rows: Rows) -> Block:
        if not len(rows.numbers):
            return Block(rows.numbers, {})
        values = self._numerals.read(rows)
        good = {column: np.isfinite(numbers) for column, numbers in values.items()}
        for column, labels in self.labels.items():
            values[column] = labels.read(rows.cells[column])
            good[column] = values[column] >= 0
            if (
                self.table.header_row
                and len(self.table.names) > 1
                and self.table.names[column] in labels.codes
            ):
                good[column] &= ~self._repeats_header(rows)
        block, usable = Block(rows.numbers, values), np.logical_and.reduce(list(good.values()))
        if usable.all():
            return block
        first = int(np.argmin(usable))
        column = next(column for column in good if not good[column][first])
        text = (as_text(rows.cells[column])[first].as_py() or "").strip()
        expected = "a label" if column in self.labels else self._numerals.expected(column, text)
        expected = "data, not the header again" if text == self.table.names[column] else expected
        problem = f"is {text!r:.60}; expected {expected}" if text else "is empty"
        self._refuse_or_skip(
            int((~usable).sum()),
            rows.numbers[first],
            f"{self.table.place(rows.numbers[first], column)} {problem}",
        )
        return block.take(usable)

    def _repeats_header(self, rows: Rows) -> Array:
        """Say which rows are the header again, as where files were joined."""
        same = np.ones(len(rows.numbers), dtype=bool)
        for cells, name in zip(rows.cells.columns, self.table.names, strict=True):
            same &= mask(pc.equal(tidied(as_text(cells).fill_null("")), name))
            if not same.any():
                break
        return same

    def _refuse_or_skip(self, count: int, first_row: int, problem: str) -> None:
        if not self.options.skip_bad:
            title = title_hint(self.table, first_row)
            raise InputError(f"{problem}. Mend the row, or leave such rows out with --skip-bad.{title}")
        self.skipped += count
        self._first_skipped = self._first_skipped or problem

    def _accepted(self, block: Block) -> Block:
        self.used += len(block.rows)
        self._totals.add(block)
        return block

    def _finish(self) -> None:
        if self.skipped and not self.used:
            raise InputError(f"every row is bad. The first: {self._first_skipped}")
        if dropped := self._totals.dropped:
            note(f"left out {counted(len(dropped), 'row')} of totals: row {listed(dropped)}")
        if self.skipped:
            note(f"left out {counted(self.skipped, 'bad row')}. The first: {self._first_skipped}")
        if self._gaps and len(self.table.names) == 1:
            note(
                f"passed over {counted(self._gaps, 'empty row')} among the data, which may be missing values"
            )
        for message in self._notes.values():
            note(message)
        for column, labels in self.labels.items():
            name = self.table.names[column]
            if found := [label for label in _MAY_BE_MISSING if label in labels.codes]:
                note(
                    f"{listed(found)} in the column {name!r} may mean a missing value, but counts as a label"
                )
            if self.table.header_row and len(self.table.names) == 1 and name in labels.codes:
                note(f"{name!r} in the column {name!r} may be a repeated header, but counts as a label")
            if pair := labels.lookalikes():
                note(
                    f"{pair[0]!r} and {pair[1]!r} in the column {name!r} look alike, but count as two labels"
                )
        if not self.used:
            note(f"{self.table.title} has no rows of data")
