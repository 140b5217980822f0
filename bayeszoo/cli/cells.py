"""What makes a cell an observation: numbers, bits and labels; and rows that are empty, bad or totals.

Nothing is guessed or dropped in silence. A reading is either plain, or noted on standard error, or refused
with the row, the column and the option that settles it.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import repeat
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.types import Array
from bayeszoo.cli.files import SEPARATORS, ParquetTable, Rows, Table
from bayeszoo.cli.terminal import counted, listed, note, progress_bar

BITS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
# These are bits in a cell, but in a first row they are more often names.
INITIALS = {"y": 1.0, "n": 0.0}
_OTHER_MARK = {".": ",", ",": "."}
# A number under each decimal mark. Its thousands may be set off by the other mark, a space or an apostrophe.
_NUMBER = {
    mark: rf"^[+-]?(?:(?:\d+[{mark}]?\d*|[{mark}]\d+)(?:[eE][+-]?\d+)?"
    rf"|[1-9]\d{{0,2}}(?:[{other} '’]\d{{3}})+(?:[{mark}]\d*)?)$"
    for mark, other in _OTHER_MARK.items()
}
_TOTALS = r"(?i)^\W*(?:grand |sub-?)?totals?\W*$"
# These may also be labels or remarks, so they count only at the end of a table, and if they do not recur.
_FOOTERS = (
    r"(?i)^\W*(?:(?:\S+ ){1,2}totals?|totals?(?: \S+){1,2}|sum|summe|gesamt|totale|totaal|合計|合计|итого"
    r"|mean|average|avg|median|count|all|overall)\W*$"
)
_MORE_FOOTERS = (
    r"(?i)^\W*(?:n|min\w*|max\w*|range|var|variance|s\.?[de]|sem|st[d. ]*(?:dev|err)\w*|std|standard .*)\W*$"
)
_FOOTER_ROWS = 8
# A spreadsheet's subtotal of the group "North" is "North Total", or in some versions "Total North".
_BESIDE_A_GROUP = r"(?i)^totals? | totals?$"
_FAILED_FORMULA = re.compile(r"#(N/A|(DIV/0|VALUE|REF|NUM|NULL|SPILL|CALC)!|NAME\?)")
_MAY_BE_MISSING = ("NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", "\\N")
_PLAIN_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?")
_DATE_OR_TIME = r"\d+([-/.])\d+\1\d+|\d+:\d\d"


def is_observation(text: str) -> bool:
    """Say whether a cell reads as a number or a bit."""
    return text.strip().lower() in BITS or any(re.match(form, text.strip()) for form in _NUMBER.values())


def is_quantity(text: str) -> bool:
    """Say whether a cell seems meant as a number or a bit: 12, $12 and 12 kg, but not A12 or a date."""
    return is_observation(text) or bool(re.match(r"\W*\d", text) and not re.match(_DATE_OR_TIME, text))


def title_hint(table: Table, row: int) -> str:
    """Return advice to add to an error, if no number stands between the header and the end of this row."""
    cells = (cell for above in table.top[table.header_row : row] for cell in above)
    may_be_title = row <= len(table.top) and not any(map(is_observation, cells))
    return " If a title stands above the header, give --header-row." if may_be_title else ""


def plain_label(text: str) -> str:
    """Return a label without what cannot be seen: outer spaces, and how its accents are stored."""
    return unicodedata.normalize("NFC", text.strip())


def folded(text: str) -> str:
    """Return what is left of a name without its letter case, spacing and punctuation."""
    return re.sub(r"[\s_.-]+", " ", unicodedata.normalize("NFKC", text).casefold()).strip()


def reading_order(label: object) -> tuple[object, ...]:
    """Return a key that sorts labels as a spreadsheet does: 5 before 10, and numbers before text."""
    if isinstance(label, tuple):
        return tuple(map(reading_order, label))
    text = str(label)
    return (0, float(text.replace(",", ".")), text) if _PLAIN_NUMBER.fullmatch(text) else (1, 0, text)


def as_text(cells: pa.Array) -> pa.Array:
    """Return cells of any type as text; those that have none, such as lists, give the name of their type."""
    try:
        return cells.cast(pa.string())
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
        return pa.repeat(f"<{cells.type}>", len(cells))


def _mask(flags: pa.Array) -> Array:
    # Unlike `to_numpy`, this route does not make Arrow import pandas.
    return np.from_dlpack(pc.and_kleene(flags, flags.is_valid()).cast(pa.uint8())).view(bool)


def _matches(text: pa.Array, pattern: str) -> Array:
    return _mask(pc.match_substring_regex(text, pattern))


def _distinct(cells: pa.Array) -> tuple[pa.Array, Array]:
    """Return the distinct texts, and each cell's place among them."""
    encoded = as_text(cells).dictionary_encode(null_encoding="encode")
    return encoded.dictionary, np.from_dlpack(encoded.indices)


def _tidied(text: pa.Array) -> pa.Array:
    """Return text with plain digits, spaces and minus signs, and no outer spaces."""
    if not _mask(pc.string_is_ascii(text)).all():
        # Full compatibility folding would turn 10² into 102, so only spaces and signs are replaced.
        text = pc.replace_substring(pc.replace_substring_regex(text, r"\p{Zs}", " "), "−", "-")
    return pc.utf8_trim_whitespace(text)


def _is_text(cells: pa.Array) -> bool:
    return not any(
        test(cells.type) for test in (pa.types.is_floating, pa.types.is_integer, pa.types.is_boolean)
    )


def _has(text: pa.Array, *parts: str) -> bool:
    """Say whether any of these parts is in the cells, by a search of the bytes of them all."""
    _, offsets, data = text.buffers()
    start, end = np.frombuffer(offsets, np.int32)[[text.offset, text.offset + len(text)]]
    joined = data[start:end].to_pybytes() if end > start else b""
    # The search for one byte is many times faster, and clears most columns.
    return any(part.encode()[0] in joined and part.encode() in joined for part in parts)


class Block(NamedTuple):
    """Observations: the rows' numbers in the file, and each column's numbers or codes of labels."""

    rows: Array
    values: dict[int, Array]

    def take(self, index: slice | Array) -> "Block":
        """Return some of the rows."""
        return Block(self.rows[index], {column: values[index] for column, values in self.values.items()})


@dataclass
class Labels:
    """The labels of one column, coded from 0 in the order of their appearance."""

    codes: dict[str, int] = field(default_factory=dict)

    def read(self, cells: pa.Array) -> Array:
        """Return each cell's code, or -1 if it is empty or a formula's error."""
        distinct, places = _distinct(cells)
        texts = distinct.to_pylist()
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
        self._mark = {"point": ".", "comma": ",", None: ""}[self.options.decimal]
        if not table.separator:
            self._mark = self._mark or "."
        self._worded: dict[int, bool] = {}
        self._notes: dict[str, str] = {}
        self._first_skipped, self._gaps = "", 0
        self._totals: list[int] = []
        self._last_cells: dict[int, str | None] = {}
        # Whether the last row alone leaves some column empty, as a row of sums leaves the rows' names.
        self._ends_unnamed = False
        self._sums = {column: np.zeros(3) for column in self.numeric}

    def place(self, row: int, column: int) -> str:
        """Return the words that name a cell."""
        return f"{self.table.title}: row {row}, column {self.table.names[column] or column + 1!r:.60}"

    def __iter__(self) -> Iterator[Block]:
        yield from self.blocks()
        self._finish()

    def blocks(self) -> Iterator[Block]:
        """Yield the observations, and say nothing."""
        with progress_bar(f"Reading {self.table.title}") as show:
            held = None
            for rows, is_last in self._filled_blocks():
                block = self._observations(self._without_named_totals(rows, is_last))
                show(rows.done)
                # The last block is held back, because its last row may turn out to be the sum of the others.
                if len(block.rows):
                    if held:
                        yield self._accepted(held)
                    held = block
            if held and len((held := self._without_sums(held)).rows):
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
                self._gaps += rows.numbers[-1] - (last_row or rows.numbers[0] - 1) - len(rows.numbers)
                if held:
                    yield held, False
                held, last_row = rows, rows.numbers[-1]
        if held:
            yield held, True

    def _without_empty_rows(self, rows: Rows) -> Rows:
        if isinstance(self.table, ParquetTable) or not len(rows.numbers):
            return rows
        empty = np.ones(len(rows.numbers), dtype=bool)
        for cells in rows.cells.columns:
            blank = _mask(cells.is_null()) | _mask(pc.utf8_is_space(cells))
            # Alone on a line, "" is how programs write a missing value that must not pass for an empty row.
            if rows.cells.num_columns > 1:
                blank |= _mask(pc.invert(pc.binary_length(cells).cast(pa.bool_())))
            elif _has(cells, *SEPARATORS):
                blank |= _matches(cells, f"^[{SEPARATORS} ]+$")
            if not (empty := empty & blank).any():
                return rows
        return _kept(rows, ~empty)

    def _observations(self, rows: Rows) -> Block:
        if not len(rows.numbers):
            return Block(rows.numbers, {})
        if not self._mark:
            self._settle_mark(rows)
        values = {column: self._numbers(rows, column) for column in self.numeric}
        good = {column: np.isfinite(numbers) for column, numbers in values.items()}
        for column, labels in self.labels.items():
            values[column] = labels.read(rows.cells[column])
            good[column] = values[column] >= 0
        block, usable = Block(rows.numbers, values), np.logical_and.reduce(list(good.values()))
        if usable.all():
            return block
        first = int(np.argmin(usable))
        column = next(column for column in good if not good[column][first])
        text = (as_text(rows.cells[column])[first].as_py() or "").strip()
        problem = f"is {text!r:.60}; expected {self._expected(column, text)}" if text else "is empty"
        self._refuse_or_skip(
            int((~usable).sum()), rows.numbers[first], f"{self.place(rows.numbers[first], column)} {problem}"
        )
        return block.take(usable)

    def _expected(self, column: int, text: str) -> str:
        if column in self.labels:
            return "a label"
        if self._worded.get(column):
            return "yes or no, true or false, or 1 or 0"
        if re.match(_NUMBER[_OTHER_MARK[self._mark or "."]], text) and set(text) & {".", ","}:
            return f"a number with the decimal mark {self._mark!r} (see --decimal)"
        return "a finite number"

    def _refuse_or_skip(self, count: int, first_row: int, problem: str) -> None:
        if not self.options.skip_bad:
            title = title_hint(self.table, first_row)
            raise InputError(f"{problem}. Mend the row, or leave such rows out with --skip-bad.{title}")
        self.skipped += count
        self._first_skipped = self._first_skipped or problem

    def _settle_mark(self, rows: Rows) -> None:
        """Take the decimal mark that most cells need, once a block has any mark at all."""
        columns = [c for c in self.numeric if _has(rows.cells[c], ".", ",")]
        if self.table.separator != ";" and not any(_has(rows.cells[c], ",") for c in columns):
            self._mark = "." if columns else ""
            return
        if not columns:
            return
        text = _tidied(pa.concat_arrays([rows.cells[column] for column in columns]))
        point, comma = (_matches(text, _NUMBER[mark]) for mark in ".,")
        marked = point & comma & _matches(text, "[.,]")
        if (point != comma).any():
            self._mark = "," if (comma & ~point).sum() > (point & ~comma).sum() else "."
        elif marked.any():
            # Every mark has three digits after it. Thousands would seldom do that in every cell of a file
            # with semicolons, which are there to leave the comma free.
            at = int(np.argmax(marked))
            cell, (column, row) = text[at].as_py(), divmod(at, len(rows.numbers))
            self._mark = "," if "," in cell else "."
            if self.table.separator != ";" or (point & ~marked).any() or _has(text, _OTHER_MARK[self._mark]):
                raise InputError(
                    f"{self.place(rows.numbers[row], columns[column])} is {cell!r}, which may be "
                    f"{cell.replace(',', '.')} or {cell.replace(self._mark, '')}. "
                    "Say what the decimal mark is: --decimal comma or --decimal point."
                )
        if self._mark == "," or (self._mark and not (point != comma).any()):
            self._notes["mark"] = f"took {self._mark!r} for the decimal mark; --decimal says otherwise"

    def _numbers(self, rows: Rows, column: int) -> Array:
        """Return a column's numbers, with NaN for each cell that is not one."""
        cells, mark = rows.cells[column], self._mark or "."
        if _is_text(cells):
            cells = as_text(cells)
            if mark == "," and not _has(cells, "."):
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
        (text, places), mark = _distinct(rows.cells[column]), self._mark or "."
        text, numbers = _tidied(text), np.full(len(text), np.nan)
        valid = pc.match_substring_regex(text, _NUMBER[mark])
        digits = pc.replace_substring_regex(text.filter(valid), f"[{_OTHER_MARK[mark]} '’]", "")
        numbers[_mask(valid)] = np.from_dlpack(pc.replace_substring(digits, mark, ".").cast(pa.float64()))
        if (grouped := (_mask(valid) & _matches(text, f"[{_OTHER_MARK[mark]} ]"))[places]).any():
            row = int(np.argmax(grouped))
            read = f"is {text[places[row]].as_py()!r}, read as {numbers[places[row]]:.15g}"
            self._notes.setdefault("thousands", f"{self.place(rows.numbers[row], column)} {read}")
        bits = BITS | INITIALS
        words = {word: _matches(text, f"(?i)^{word}$") for word in bits}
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

    def _without_named_totals(self, rows: Rows, is_last: bool) -> Rows:
        """Judge rows that have a cell such as "Total", and a last row that has one such as "Mean"."""
        if self.options.totals == "keep":
            return rows
        totals, first = np.zeros(len(rows.numbers), dtype=bool), ""
        for column, cells in enumerate(rows.cells.columns):
            if not _is_text(cells):
                continue
            cells, above = as_text(cells), self._last_cells.get(column)
            self._last_cells[column] = cells[-1].as_py()
            if not (is_last or _has(cells, "otal", "OTAL")):
                continue
            text, places = _distinct(cells)
            found = (_matches(text, _TOTALS) | _subtotals(text, above))[places]
            if is_last:
                found |= _footers(text, places)
                self._ends_unnamed |= cells.null_count == 1 and not cells[-1].is_valid
            if found.any() and not first:
                at = int(np.argmax(found))
                first = f"{self.place(rows.numbers[at], column)} is {text[places[at]].as_py()!r:.60}"
            totals |= found
        if not first:
            return rows
        self._refuse_or_drop(first, rows.numbers[totals])
        return _kept(rows, ~totals)

    def _without_sums(self, block: Block) -> Block:
        """Judge a last row whose numbers are the sums of those above."""
        if self.options.totals == "keep" or self._totals:
            return block
        for column in self.numeric:
            last = block.values[column][-1]
            total, size, nonzero = self._sums[column] + _sums(block.values[column][:-1])
            # Totals of rounded cells are a little off. Where signs cancel, so near a miss would be chance.
            slack = 2e-3 if size == abs(total) and nonzero >= 5 else 1e-12
            if last == 0 or nonzero < 2 or abs(last - total) > slack * size:
                continue
            found = f"{self.place(block.rows[-1], column)} is {last:.15g}, the sum of the rows above"
            if nonzero > 2 or self._ends_unnamed or self.options.totals == "drop":
                self._refuse_or_drop(found, block.rows[-1:])
                return block.take(slice(-1))
            self._notes["sum"] = f"{found}; among so few that may be chance, so it counts (see --totals)"
        return block

    def _refuse_or_drop(self, found: str, rows: Array) -> None:
        if self.options.totals != "drop":
            raise InputError(
                f"{found}, so it looks like a row of totals. "
                "Leave it out with --totals drop, or count it as an observation with --totals keep."
            )
        self._totals += rows.tolist()

    def _accepted(self, block: Block) -> Block:
        self.used += len(block.rows)
        for column in self.numeric:
            self._sums[column] += _sums(block.values[column])
        return block

    def _finish(self) -> None:
        if self.skipped and not self.used:
            raise InputError(f"every row is bad. The first: {self._first_skipped}")
        if self._totals:
            note(f"left out {counted(len(self._totals), 'row')} of totals: row {listed(self._totals)}")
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
            if pair := labels.lookalikes():
                note(
                    f"{pair[0]!r} and {pair[1]!r} in the column {name!r} look alike, but count as two labels"
                )
        if not self.used:
            note(f"{self.table.title} has no rows of data")


def _subtotals(text: pa.Array, above: str | None) -> Array:
    """Say which of a block's distinct texts are the word "total" beside another of them, or the one above."""
    if not (named := _matches(text, _BESIDE_A_GROUP)).any():
        return named
    groups = pc.replace_substring_regex(text, _BESIDE_A_GROUP, "")
    return named & _mask(pc.or_(pc.is_in(groups, text), pc.equal(groups, above or "")))


def _footers(text: pa.Array, places: Array) -> Array:
    """Say which cells of the last block name a summary: Sum or Mean near the end, and SD below those."""
    is_late = np.arange(len(places)) >= len(places) - _FOOTER_ROWS
    is_alone = is_late & (np.bincount(places) == 1)[places]
    found = is_alone & _matches(text, _FOOTERS)[places]
    below = is_alone & (np.cumsum(found) > 0) & _matches(text, _MORE_FOOTERS)[places]
    return np.asarray(found | below)


def _kept(rows: Rows, keep: Array) -> Rows:
    return rows._replace(numbers=rows.numbers[keep], cells=rows.cells.filter(pa.array(keep)))


def _sums(values: Array) -> Array:
    with np.errstate(over="ignore", invalid="ignore"):
        return np.array([values.sum(), np.abs(values).sum(), np.count_nonzero(values)])
