"""Files as numbered rows of cells. Arrow and openpyxl decode and split; `reader` judges what they return."""

import csv
import io
import re
import shutil
import sys
import tempfile
import warnings
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from datetime import datetime
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv

from bayeszoo.analytic.core.errors import InputError, unknown_name
from bayeszoo.analytic.core.types import Array
from bayeszoo.cli.options import Reading
from bayeszoo.cli.terminal import listed, note

# In order of preference: names and numbers may hold commas, but seldom a tab or a semicolon.
SEPARATORS = "\t;,|"
_ONE_COLUMN = "\x1f"
# Arrow reads some 32 blocks ahead, so this sets the memory that a file of any length takes.
_BLOCK_BYTES = 1 << 20
_BLOCK_CELLS = 1 << 18
_TOP_ROWS = 50
_TOP_CHARACTERS = 1 << 17


class Rows(NamedTuple):
    """Consecutive rows: their numbers as a spreadsheet shows them, and their cells."""

    numbers: Array
    cells: pa.RecordBatch
    # The share of the file that has been read, and the numbers and widths of rows that did not fit.
    done: float
    ragged: Sequence[tuple[int, int]] = ()

    def kept(self, keep: Array) -> "Rows":
        """Return the rows that a mask keeps."""
        return self._replace(numbers=self.numbers[keep], cells=self.cells.filter(pa.array(keep)))


class Block(NamedTuple):
    """Observations: the rows' numbers in the file, and each column's numbers or codes of labels."""

    rows: Array
    values: dict[int, Array]

    def take(self, index: slice | Array) -> "Block":
        """Return some of the rows."""
        return Block(self.rows[index], {column: values[index] for column, values in self.values.items()})


class Table(ABC):
    """A file that can be read any number of times, a block of rows at a time."""

    names: list[str]
    # The first rows as text, the header and anything above it included; and the header's number, or 0.
    top: Sequence[Sequence[str]] = ()
    header_row = 0
    separator = ""

    def __init__(self, path: Path, title: str, reading: Reading) -> None:
        self.path, self.title, self.reading = path, title, reading

    def place(self, row: int, column: int) -> str:
        """Return the words that name a cell."""
        return f"{self.title}: row {row}, column {self.names[column] or column + 1!r:.60}"

    @abstractmethod
    def blocks(self) -> Iterator[Rows]:
        """Yield the rows below the header."""

    def blocks_ahead(self) -> Iterator[Rows]:
        """Yield the same rows, while another thread splits the next block."""
        blocks = self.blocks()
        with ThreadPoolExecutor(1) as thread:
            coming = thread.submit(next, blocks, None)
            while (rows := coming.result()) is not None:
                coming = thread.submit(next, blocks, None)
                yield rows

    @cached_property
    def sample(self) -> pa.RecordBatch | None:
        """The first block, from which columns are chosen."""
        return next((rows.cells for rows in self.blocks() if len(rows.numbers)), None)

    def _take_header(self, top: Sequence[Sequence[str]]) -> None:
        asked = self.reading.header_row
        first = asked or next((n for n, row in enumerate(top, 1) if not _is_filler("".join(row))), 0)
        if not 0 < first <= len(top):
            raise InputError(f"{self.title} has no row {asked}" if asked else f"{self.title} is empty")
        self.top, self.header_row = top, 0 if asked == 0 else first
        header = top[first - 1]
        self.names = [name.strip() if self.header_row else str(i) for i, name in enumerate(header, 1)]
        if not self.names:
            raise InputError(f"{self.title}: row {first} is empty; expected the columns' names")


def _is_filler(line: str) -> bool:
    """Say whether a line is bare separators, or the "sep=;" by which a file tells Excel its separator."""
    return line.strip(f'{SEPARATORS}" \r\n\xa0') in ("", "sep=")


class TextTable(Table):
    """CSV and its relatives, plain or gzipped."""

    def __init__(self, path: Path, title: str, reading: Reading) -> None:
        super().__init__(path, title, reading)
        with self._opened() as (_, stream):
            text = io.TextIOWrapper(stream, reading.encoding, newline="").read(_TOP_CHARACTERS)
        text = text.removeprefix("\ufeff")
        if "\0" in text.partition("\n")[0]:
            raise self._not_text()
        self.separator = {"tab": "\t", "\\t": "\t"}.get(given := reading.separator or "", given)
        if len(self.separator) > 1 or not self.separator.isascii() or self.separator in ('"', "\n", "\r"):
            raise InputError(f"--separator is {given!r}; expected one character, such as ';', or 'tab'")
        self.separator = self.separator or self._separator_of_header(text)
        rows = csv.reader(io.StringIO(text, newline=""), delimiter=self.separator)
        self._take_header(list(islice(rows, (reading.header_row or 0) + _TOP_ROWS)))

    def _separator_of_header(self, text: str) -> str:
        unquoted = re.sub(rf'(?<![^{SEPARATORS}\r\n])"(?:[^"]|"")*"', "_", text)
        lines = re.split(r"\r\n?|\n", unquoted)[(self.reading.header_row or 1) - 1 :]
        header = next((line for line in lines if not _is_filler(line)), "")
        if self.reading.decimal == "comma" and self.reading.header_row == 0:
            header = header.replace(",", "")
        return next((separator for separator in SEPARATORS if separator in header), _ONE_COLUMN)

    def _not_text(self) -> InputError:
        return InputError(
            f"{self.title} is not {self.reading.encoding} text. Give its --encoding, such as utf-16 "
            "(Excel's Unicode Text) or cp1252 (Excel's CSV on Windows), or save it as UTF-8."
        )

    @contextmanager
    def _opened(self) -> Iterator[tuple[pa.NativeFile, pa.NativeFile]]:
        """Yield the file and its uncompressed bytes. The file closes when Arrow's threads let go of it."""
        file = pa.OSFile(bytes(self.path))
        try:
            yield file, pa.input_stream(file, "gzip" if self.path.suffix.lower() == ".gz" else None)
        except UnicodeError:
            raise self._not_text() from None
        except (pa.ArrowInvalid, OSError) as error:
            if "UTF8" in str(error):
                raise self._not_text() from None
            cause = (
                "a quotation mark is never closed, or a row is over 1 MB"
                if "straddl" in str(error)
                else error
            )
            raise InputError(f"{self.title} cannot be read: {cause}") from None

    def blocks(self) -> Iterator[Rows]:
        """Yield the rows below the header, as text. A cell with nothing in it, not even quotes, is null."""
        odd_rows: deque[Any] = deque()

        def set_aside(row: Any) -> str:
            odd_rows.append(row)
            return "skip"

        keys, size = [str(i) for i in range(len(self.names))], self.path.stat().st_size
        with self._opened() as (file, stream):
            reader = pyarrow.csv.open_csv(
                stream,
                # Arrow numbers the rows that do not fit only when it parses on one thread.
                pyarrow.csv.ReadOptions(
                    column_names=keys,
                    block_size=_BLOCK_BYTES,
                    encoding=self.reading.encoding,
                    use_threads=False,
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=self.separator,
                    newlines_in_values=True,
                    ignore_empty_lines=False,
                    invalid_row_handler=set_aside,
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(keys, pa.string()),
                    null_values=[""],
                    strings_can_be_null=True,
                    quoted_strings_can_be_null=False,
                ),
            )
            passed, last_cell = 0, None
            for cells in reader:
                odd: list[Any] = []
                while odd_rows and odd_rows[0].number <= passed + len(cells) + len(odd) + 1:
                    odd.append(odd_rows.popleft())
                numbers = np.arange(passed + 1, passed + len(cells) + len(odd) + 1)
                if odd:
                    numbers = np.delete(numbers, [row.number - passed - 1 for row in odd])
                passed += len(cells) + len(odd)
                if len(cells):
                    last_cell = (numbers[-1], cells.columns[-1][-1].as_py() or "")
                above = int(np.searchsorted(numbers, self.header_row, side="right"))
                yield Rows(numbers[above:], cells[above:], file.tell() / size, self._ragged(odd))
            if ragged := self._ragged(list(odd_rows)):
                yield Rows(np.arange(0), pa.RecordBatch.from_pylist([], reader.schema), 1.0, ragged)
        if last_cell:
            self._require_closed_quote(*last_cell)

    def _ragged(self, odd: Sequence[Any]) -> list[tuple[int, int]]:
        below = [row for row in odd if row.number > self.header_row and not _is_filler(row.text)]
        for row in below:
            if re.search(r"[\r\n]", row.text) and row.text.count('"') % 2:
                raise self._open_quote(row.number)
        return [(row.number, row.actual_columns) for row in below]

    def _require_closed_quote(self, number: int, last_cell: str) -> None:
        """Refuse a last cell that has swallowed the rows below it, which Arrow takes for one long text."""
        if len(last_cell.splitlines()) > 1:
            with self._opened() as (_, stream):
                ending = b""
                while part := stream.read(_BLOCK_BYTES):
                    ending = (ending + part).rstrip(b"\r\n\0")[-1:]
            if ending != b'"':
                raise self._open_quote(number)

    def _open_quote(self, number: int) -> InputError:
        return InputError(f"{self.title}: row {number} opens a quotation mark that is never closed")


class Workbook(Table):
    """One sheet of an Excel file, with the values that its formulas had when it was saved."""

    def __init__(self, path: Path, title: str, reading: Reading) -> None:
        import openpyxl

        super().__init__(path, title, reading)
        # openpyxl warns of every style and extension that it would lose on saving.
        warnings.filterwarnings("ignore", module="openpyxl")
        with _refusing_damage(title, "an Excel workbook (.xlsx)"):
            book = openpyxl.load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True)
            sheets = {sheet.title: sheet for sheet in book.worksheets}
            name = reading.sheet or min(sheets, key=lambda name: sheets[name].sheet_state != "visible")
        if name not in sheets:
            raise unknown_name("sheet", name, sheets)
        if len(sheets) > 1 and reading.sheet is None:
            note(f"reading the sheet {name!r}, of {listed(sheets)}; choose another with --sheet")
        self._sheet, self._height = sheets[name], sheets[name].max_row or 1
        # Some programs write a wrong size, and openpyxl would stop at it.
        self._sheet.reset_dimensions()
        top = [
            [cell or "" for cell in row]
            for row in islice(self._rows(), (reading.header_row or 0) + _TOP_ROWS)
        ]
        width = max(map(len, top), default=0)
        self._take_header([row + [""] * (width - len(row)) for row in top])

    def _rows(self) -> Iterator[list[str | None]]:
        mark = "," if self.reading.decimal == "comma" else "."
        with _refusing_damage(self.title, "an Excel workbook (.xlsx)"):
            for row in self._sheet.iter_rows(values_only=True):
                yield [None if cell is None else _as_typed(cell, mark) for cell in row]

    def blocks(self) -> Iterator[Rows]:
        """Yield the rows below the header, as text."""
        width, passed = len(self.names), self.header_row
        remaining = islice(self._rows(), passed, None)
        while rows := list(islice(remaining, 1 + _BLOCK_CELLS // 16 // width)):
            columns = [
                pa.array([row[i] if i < len(row) else None for row in rows], pa.string())
                for i in range(width)
            ]
            numbers, passed = np.arange(len(rows)) + passed + 1, passed + len(rows)
            yield Rows(numbers, pa.record_batch(columns, self.names), min(passed / self._height, 1.0))


def _as_typed(cell: object, decimal_mark: str) -> str:
    """Return a workbook's value as a text file would have it. A date comes from openpyxl as its midnight."""
    if isinstance(cell, float):
        return repr(cell).replace(".", decimal_mark)
    return str(cell).removesuffix(" 00:00:00") if isinstance(cell, datetime) else str(cell)


class ParquetTable(Table):
    """A Parquet file. Its cells keep their types, and its first row of data is row 1."""

    def __init__(self, path: Path, title: str, reading: Reading) -> None:
        from pyarrow.parquet import ParquetFile

        super().__init__(path, title, reading)
        with _refusing_damage(title, "Parquet"):
            self._file = ParquetFile(pa.OSFile(bytes(path)), pre_buffer=False, buffer_size=_BLOCK_BYTES)
        self.names = [name.strip() for name in self._file.schema_arrow.names]

    def blocks(self) -> Iterator[Rows]:
        """Yield the rows."""
        passed = 0
        with _refusing_damage(self.title, "Parquet"):
            for cells in self._file.iter_batches(1 + _BLOCK_CELLS // len(self.names)):
                numbers, passed = np.arange(len(cells)) + passed + 1, passed + len(cells)
                yield Rows(numbers, cells, passed / self._file.metadata.num_rows)


@contextmanager
def _refusing_damage(title: str, kind: str) -> Iterator[None]:
    # A damaged file can raise nearly anything, from the zip, XML, Thrift or compression layer.
    try:
        yield
    except Exception as error:
        raise InputError(f"{title} cannot be read as {kind}: {error}") from None


@contextmanager
def open_table(name: str, reading: Reading) -> Iterator[Table]:
    """Open a file, or standard input if the name is "-". Only this machine's files are ever read."""
    path, title = Path(name), "standard input" if name == "-" else name
    if (reading.header_row or 0) < 0:
        raise InputError(f"--header-row is {reading.header_row}; expected a row's number, or 0 for no header")
    try:
        io.TextIOWrapper(io.BytesIO(), reading.encoding)
    except LookupError:
        raise unknown_name("encoding", reading.encoding, ["utf-8", "utf-16", "cp1252", "latin-1"]) from None
    with ExitStack() as stack:
        if name == "-" or not path.is_file():
            # A pipe can be read only once, so it is kept on disk, where its length costs no memory.
            source = sys.stdin.buffer if name == "-" else stack.enter_context(path.open("rb"))
            path = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "input"
            with path.open("wb") as copy:
                shutil.copyfileobj(source, copy)
        with path.open("rb") as file:
            signature = file.read(4)
        if signature == b"\xd0\xcf\x11\xe0":
            raise InputError(f"{title} is an old (.xls) or encrypted workbook; save it as plain .xlsx or CSV")
        kind = {b"PAR1": ParquetTable, b"PK\x03\x04": Workbook}.get(signature, TextTable)
        if reading.sheet is not None and kind is not Workbook:
            raise InputError(f"{title} is not a workbook, so it has no --sheet")
        yield kind(path, title, reading)
