"""Rows of totals and other summaries, which are refused unless an option says what to do with them."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.types import Array
from bayeszoo.cli.files import Block, Rows, Table
from bayeszoo.cli.texts import as_text, distinct, has, is_text, mask, matches

_TOTALS = r"(?i)^\W*(?:grand |sub-?)?totals?\W*$"
# These may also be labels or remarks, so they count only at the end of a table, and if they do not recur.
_FOOTERS = (
    r"(?i)^\W*(?:(?:\S+ ){1,2}totals?|totals?(?: \S+){1,2}|sum|summe|gesamt|totale|totaal|合計|合计|итого"
    r"|suma|soma|somma|somme|mittelwert|durchschnitt|moyenne|promedio|média|gemiddelde|平均|среднее"
    r"|mean|average|avg|median|count|all|overall)\W*$"
)
_MORE_FOOTERS = (
    r"(?i)^\W*(?:n|min\w*|max\w*|range|var|variance|s\.?[de]|sem|st[d. ]*(?:dev|err)\w*|std|standard .*)\W*$"
)
_FOOTER_ROWS = 8
# A spreadsheet's subtotal of the group "North" is "North Total", or in some versions "Total North".
_BESIDE_A_GROUP = r"(?i)^totals? | totals?$"


class Totals:
    """Watches one pass over a table. `dropped` has the numbers of the rows that it left out."""

    def __init__(self, table: Table, numeric: Sequence[int], notes: dict[str, str]) -> None:
        self.table, self.numeric, self._notes = table, numeric, notes
        self.dropped: list[int] = []
        self._count = 0
        self._last_cells: dict[int, str | None] = {}
        # Whether the last row alone leaves some column empty, as a row of sums leaves the rows' names.
        self._ends_unnamed = False
        self._sums = {column: np.zeros(3) for column in self.numeric}

    def add(self, block: Block) -> None:
        """Count accepted rows towards the sums that a last row may repeat."""
        self._count += len(block.rows)
        for column in self.numeric:
            self._sums[column] += _sums(block.values[column])

    def without_named_totals(self, rows: Rows, is_last: bool) -> Rows:
        """Judge rows that have a cell such as "Total", and a last row that has one such as "Mean"."""
        if self.table.reading.totals == "keep":
            return rows
        totals, first = np.zeros(len(rows.numbers), dtype=bool), ""
        for column, cells in enumerate(rows.cells.columns):
            if not is_text(cells):
                continue
            cells, above = as_text(cells), self._last_cells.get(column)
            self._last_cells[column] = cells[-1].as_py()
            if not (is_last or has(cells, "otal", "OTAL")):
                continue
            text, places = distinct(cells)
            found = (matches(text, _TOTALS) | _subtotals(text, above))[places]
            if is_last:
                found |= _footers(text, places)
                self._ends_unnamed |= cells.null_count == 1 and not cells[-1].is_valid
            if found.any() and not first:
                at = int(np.argmax(found))
                first = f"{self.table.place(rows.numbers[at], column)} is {text[places[at]].as_py()!r:.60}"
            totals |= found
        if not first:
            return rows
        self._refuse_or_drop(first, rows.numbers[totals])
        return rows.kept(~totals)

    def without_sums(self, block: Block) -> Block:
        """Judge a last row whose numbers are the sums of those above, or two with the sums and means."""
        if self.table.reading.totals == "keep" or self.dropped:
            return block
        for column in self.numeric:
            if self._ends_in_sum_and_mean(block.values[column], column):
                place = self.table.place(block.rows[-2], column)
                self._refuse_or_drop(
                    f"{place} and the next are the sum and mean of the rest", block.rows[-2:]
                )
                return block.take(slice(-2))
            last = block.values[column][-1]
            total, size, nonzero = self._sums[column] + _sums(block.values[column][:-1])
            # Totals of rounded cells are a little off. Where signs cancel, so near a miss would be chance.
            slack = 2e-3 if size == abs(total) and nonzero >= 5 else 1e-12
            if last == 0 or nonzero < 2 or abs(last - total) > slack * size:
                continue
            found = f"{self.table.place(block.rows[-1], column)} is {last:.15g}, the sum of the rows above"
            if nonzero > 2 or self._ends_unnamed or self.table.reading.totals == "drop":
                self._refuse_or_drop(found, block.rows[-1:])
                return block.take(slice(-1))
            self._notes["sum"] = f"{found}; among so few that may be chance, so it counts (see --totals)"
        return block

    def _ends_in_sum_and_mean(self, values: Array, column: int) -> bool:
        total, _, nonzero = self._sums[column] + _sums(values[:-2])
        if len(values) < 2 or nonzero < 3 or total == 0:
            return False
        mean, summed = sorted(values[-2:], key=abs)
        # A mean is often shown to two digits. Both are seldom this near by chance.
        count = self._count + len(values) - 2
        return bool(abs(summed / total - 1) <= 2e-3 and abs(mean * count / total - 1) <= 0.05)

    def _refuse_or_drop(self, found: str, rows: Array) -> None:
        if self.table.reading.totals != "drop":
            raise InputError(
                f"{found}, so it looks like a row of totals. "
                "Leave it out with --totals drop, or count it as an observation with --totals keep."
            )
        self.dropped += rows.tolist()


def _subtotals(text: pa.Array, above: str | None) -> Array:
    """Say which of a block's distinct texts are the word "total" beside another of them, or the one above."""
    if not (named := matches(text, _BESIDE_A_GROUP)).any():
        return named
    groups = pc.replace_substring_regex(text, _BESIDE_A_GROUP, "")
    return named & mask(pc.or_(pc.is_in(groups, text), pc.equal(groups, above or "")))


def _footers(text: pa.Array, places: Array) -> Array:
    """Say which cells of the last block name a summary: Sum or Mean near the end, and SD below those."""
    is_late = np.arange(len(places)) >= len(places) - _FOOTER_ROWS
    is_alone = is_late & (np.bincount(places) == 1)[places]
    found = is_alone & matches(text, _FOOTERS)[places]
    below = is_alone & (np.cumsum(found) > 0) & matches(text, _MORE_FOOTERS)[places]
    return np.asarray(found | below)


def _sums(values: Array) -> Array:
    with np.errstate(over="ignore", invalid="ignore"):
        return np.array([values.sum(), np.abs(values).sum(), np.count_nonzero(values)])
