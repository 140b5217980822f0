"""Reading numbers as people write them: decimal marks, thousands, and yes and no."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.types import Array
from bayeszoo.cli.cells import (
    BITS,
    INITIALS,
    NUMBER,
    OTHER_MARK,
)
from bayeszoo.cli.files import Rows, Table
from bayeszoo.cli.texts import as_text, distinct, has, is_text, mask, matches, tidied


class Numerals:
    """The numbers of some columns, and what one pass has learnt of how they are written."""

    def __init__(self, table: Table, numeric: Sequence[int], notes: dict[str, str]) -> None:
        self.table, self.numeric, self._notes = table, numeric, notes
        self._mark = {"point": ".", "comma": ",", None: ""}[table.reading.decimal]
        if not table.separator:
            self._mark = self._mark or "."
        self._worded: dict[int, bool] = {}

    def read(self, rows: Rows) -> dict[int, Array]:
        """Return each column's numbers, with NaN for each cell that is not one."""
        if not self._mark:
            self._settle_mark(rows)
        return {column: self._numbers(rows, column) for column in self.numeric}

    def expected(self, column: int, text: str) -> str:
        """Return what a cell that could not be read should have held."""
        if self._worded.get(column):
            return "yes or no, true or false, or 1 or 0"
        if re.match(NUMBER[OTHER_MARK[self._mark or "."]], text) and set(text) & {".", ","}:
            return f"a number with the decimal mark {self._mark!r} (see --decimal)"
        return "a finite number"

    def _settle_mark(self, rows: Rows) -> None:
        """Take the decimal mark that most cells need, once a block has any mark at all."""
        columns = [c for c in self.numeric if has(rows.cells[c], ".", ",")]
        if self.table.separator != ";" and not any(has(rows.cells[c], ",") for c in columns):
            self._mark = "." if columns else ""
            for column in columns:
                self._note_points_like_thousands(rows, column)
            return
        if not columns:
            return
        text = tidied(pa.concat_arrays([rows.cells[column] for column in columns]))
        point, comma = (matches(text, NUMBER[mark]) for mark in ".,")
        marked = point & comma & matches(text, "[.,]")
        if (point != comma).any():
            self._mark = "," if (comma & ~point).sum() > (point & ~comma).sum() else "."
        elif marked.any():
            # Every mark has three digits after it. Thousands would seldom do that in every cell of a file
            # with semicolons, which are there to leave the comma free.
            at = int(np.argmax(marked))
            cell, (column, row) = text[at].as_py(), divmod(at, len(rows.numbers))
            self._mark = "," if "," in cell else "."
            if self.table.separator != ";" or (point & ~marked).any() or has(text, OTHER_MARK[self._mark]):
                raise InputError(
                    f"{self.table.place(rows.numbers[row], columns[column])} is {cell!r}, which may be "
                    f"{cell.replace(',', '.')} or {cell.replace(self._mark, '')}. "
                    "Say what the decimal mark is: --decimal comma or --decimal point."
                )
        if self._mark == "," or (self._mark and not (point != comma).any()):
            self._notes["mark"] = f"took {self._mark!r} for the decimal mark; --decimal says otherwise"

    def _note_points_like_thousands(self, rows: Rows, column: int) -> None:
        """Note 1.250 beside 950: a format with three decimals would have written 950.000."""
        text = tidied(rows.cells[column].drop_null())
        whole, padded = matches(text, r"^[+-]?\d{1,3}$"), matches(text, r"\.\d\d0$")
        if whole.any() and padded.any() and matches(text, NUMBER[","]).all():
            cell, name = text[int(np.argmax(padded))].as_py(), self.table.names[column]
            self._notes["mark"] = (
                f"took the point of {cell!r} in the column {name!r} for the decimal mark; "
                "if it sets off thousands, give --decimal comma"
            )

    def _numbers(self, rows: Rows, column: int) -> Array:
        cells, mark = rows.cells[column], self._mark or "."
        if pa.types.is_duration(cells.type):
            name, unit = self.table.names[column], cells.type.unit
            self._notes[f"unit {column}"] = f"read the durations of {name!r} in their stored unit, {unit!r}"
        if is_text(cells):
            cells = as_text(cells)
            if mark == "," and not has(cells, "."):
                cells = pc.replace_substring(cells, ",", ".")
            elif mark == ",":
                return self._spelled_numbers(rows, column)
        try:
            # Arrow is slow to fail on a whole column of words, so the first cells are tried alone.
            cells[:8].cast(pa.float64(), safe=False)
            numbers = cells.cast(pa.float64(), safe=False)
        except pa.ArrowInvalid:
            return self._spelled_numbers(rows, column)
        if numbers.null_count:
            return np.asarray(numbers.to_numpy(zero_copy_only=False))
        return np.from_dlpack(numbers)

    def _spelled_numbers(self, rows: Rows, column: int) -> Array:
        """Read the numbers that take more than a cast: words, outer spaces and thousands separators."""
        (text, places), mark = distinct(rows.cells[column]), self._mark or "."
        text, numbers = tidied(text), np.full(len(text), np.nan)
        valid = pc.match_substring_regex(text, NUMBER[mark])
        digits = pc.replace_substring_regex(text.filter(valid), f"[{OTHER_MARK[mark]} '’]", "")
        numbers[mask(valid)] = np.from_dlpack(pc.replace_substring(digits, mark, ".").cast(pa.float64()))
        if (grouped := (mask(valid) & matches(text, f"[{OTHER_MARK[mark]} ]"))[places]).any():
            row = int(np.argmax(grouped))
            read = f"is {text[places[row]].as_py()!r}, read as {numbers[places[row]]:.15g}"
            self._notes.setdefault("thousands", f"{self.table.place(rows.numbers[row], column)} {read}")
        bits = BITS | INITIALS
        words = {word: matches(text, f"(?i)^{word}$") for word in bits}
        if worded := np.logical_or.reduce(list(words.values()))[places].sum():
            # Among measurements, a stray "no" is not the number 0.
            measured = (np.isfinite(numbers) & (numbers != 0) & (numbers != 1))[places].sum()
            if self._worded.setdefault(column, worded > measured):
                for word, found in words.items():
                    numbers[found] = bits[word]
                if measured:
                    name = self.table.names[column]
                    self._notes[f"words {column}"] = (
                        f"read yes and no as 1 and 0 among the numbers of {name!r}"
                    )
        return numbers[places]
