"""Which column is which. A choice that the user did not make is noted; an ambiguous one is left to them."""

import csv
import re
from collections.abc import Collection, Sequence
from itertools import pairwise

from bayeszoo.analytic.core.errors import InputError, unknown_name
from bayeszoo.cli.cells import INITIALS, folded, is_observation, is_quantity, plain_label, title_hint
from bayeszoo.cli.files import SEPARATORS, Table
from bayeszoo.cli.terminal import listed, note
from bayeszoo.cli.texts import as_text

_ROW_NAMES = re.compile(r"#|id|nr|idx|row ?(names?|number)?|unnamed: 0|index level 0|.* id")
_SAMPLED_CELLS = 200


def matching(table: Table, name: str) -> list[int]:
    """Return the columns of this name, exactly if there are such, and else whatever its case and spacing."""
    for form in (plain_label, folded):
        if found := [i for i, own in enumerate(table.names) if form(own) == form(name)]:
            return found
    return []


def find(table: Table, name: str) -> int:
    """Return the one column of this name."""
    found = matching(table, name)
    if len(found) > 1:
        places = " and ".join(str(i + 1) for i in found)
        raise InputError(f"{table.title}: columns {places} are both named {name!r}; rename one of them")
    if found:
        return found[0]
    for number, row in enumerate(_split_again(table), 1):
        if number > table.header_row > 0 and folded(name) in map(folded, row):
            raise _header_lower_down(table, number)
    if table.reading.header_row is None and any(map(is_observation, table.names)):
        raise _no_header(table, next(filter(is_observation, table.names)))
    raise unknown_name("column", name, table.names)


def find_all(table: Table, names: Sequence[str]) -> list[int]:
    """Return the columns of these names; "a,b" stands for two, unless one column is called that."""
    return [
        find(table, part) for name in names for part in ([name] if matching(table, name) else name.split(","))
    ]


def names_of(table: Table, columns: Sequence[int]) -> tuple[str, ...]:
    """Return the columns' names; one that has none goes by its position."""
    return tuple(table.names[column] or str(column + 1) for column in columns)


def first_cells(table: Table, column: int) -> list[str]:
    """Return the filled cells among a column's first."""
    if table.sample is None:
        return []
    cells = as_text(table.sample[column].drop_null()[:_SAMPLED_CELLS]).to_pylist()
    return [cell.strip() for cell in cells if cell.strip()]


def choose(
    table: Table, taken: Collection[int], *, several: bool, labels: bool = False, quiet: bool = False
) -> list[int]:
    """Return the columns that hold the observations, when the user has named none."""
    free = [i for i, name in enumerate(table.names) if i not in taken and (name or first_cells(table, i))]
    if not free:
        raise InputError(
            f"{table.title} has no column left for the observations; it has {listed(table.names)}"
        )
    _require_header(table, free, labels=labels)
    # An unnamed column may be pandas' index or a name left out, so only its cells can tell.
    chosen = [
        i for i in free if not (_ROW_NAMES.fullmatch(folded(table.names[i])) or _is_index(table, i))
    ] or free
    if not labels:
        chosen = [i for i in chosen if any(map(is_quantity, first_cells(table, i)))] or chosen
    shown, others = listed(names_of(table, chosen)), names_of(table, [i for i in free if i not in chosen])
    if len(chosen) > 1 and not several:
        raise InputError(
            f"say which column of {table.title} holds the observations: --column with one of {shown}."
            + title_hint(table, table.header_row + 1)
        )
    if unnamed := [i + 1 for i in chosen if not table.names[i] and len(free) > 1]:
        raise InputError(
            f"column {unnamed[0]} of {table.title} has no name; name those to use after --column"
        )
    if others or labels or (len(table.names) > 1 and not quiet):
        left = f"; not {listed(others)}, taken for text or the rows' names" if others else ""
        note(f"using the column{'s' * (len(chosen) > 1)} {shown}{left}")
    return chosen


def _is_index(table: Table, column: int) -> bool:
    cells = first_cells(table, column)
    return not table.names[column] and all(map(str.isdecimal, cells)) and len(set(cells)) == len(cells)


def require_one_table(table: Table) -> None:
    """Refuse a title above a table: a row of names stands below it, and is wider than it."""
    if table.reading.header_row is not None or not table.header_row:
        return
    rows = _split_again(table) if len(table.names) == 1 else table.top
    for number, (row, below) in enumerate(pairwise(rows), 1):
        if any(map(is_observation, below)) and number >= table.header_row:
            is_names = len(row) == len(below) and not any(map(is_observation, row))
            if is_names and number > table.header_row and _filled(row) > _filled(table.names):
                raise _header_lower_down(table, number)
            if len(row) == len(below) and any(map(is_observation, row)):
                return


def _filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _require_header(table: Table, chosen: Sequence[int], *, labels: bool) -> None:
    """Refuse a first row that may as well be data: taken for names, it would be lost without a word."""
    if table.reading.header_row is not None or not table.header_row:
        return
    for column in chosen:
        name = table.names[column]
        cells = first_cells(table, column)
        are_initials = bool(cells) and all(cell.lower() in INITIALS for cell in (name, *cells))
        if is_observation(name) or are_initials or (labels and name in cells):
            raise _no_header(table, name)


def _split_again(table: Table) -> list[list[str]]:
    """Return the first rows split at every separator, since a title does not show which one the table has."""
    if not table.separator:
        return [list(row) for row in table.top]
    alike = str.maketrans(dict.fromkeys(SEPARATORS + "\r\n", ","))
    return list(csv.reader(",".join(row).translate(alike) for row in table.top))


def _header_lower_down(table: Table, number: int) -> InputError:
    return InputError(
        f"{table.title}: the header seems to be in row {number}, with a title or other lines above it. "
        f"If so, give --header-row {number}."
    )


def _no_header(table: Table, name: str) -> InputError:
    return InputError(
        f"{table.title} seems to have no header: row {table.header_row} has {name!r}, which looks like data. "
        f"If it is data, give --header-row 0; if it is a name, give --header-row {table.header_row}."
    )
