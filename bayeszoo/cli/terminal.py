"""Results go to standard output; notes and progress go to standard error. Users' text stays text."""

import json
import math
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from rich.cells import cell_len

from bayeszoo.text import printable


def listed(names: Iterable[object], most: int = 8) -> str:
    """Return the first few names, quoted."""
    shown = [f"{name!r:.60}" for name in names]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most} more" if len(shown) > most else "")


def counted(count: int, noun: str) -> str:
    """Return a count with its noun, as in "1 row" and "2,000 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def note(message: str, kind: str = "note") -> None:
    """Tell the user of a choice that was made for them, or of an error."""
    print(f"{kind}: {printable(message)}", file=sys.stderr)


def figure(value: float, spread: float = math.nan) -> str:
    """Return four significant digits, or as many more as it takes to show a change of a tenth of `spread`."""
    if not math.isfinite(value) or value == 0:
        return f"{value + 0.0:g}"
    digits = max(4, math.floor(math.log10(abs(value))) + 1 if abs(value) < 1e15 else 0)
    if 0 < spread < math.inf:
        digits = max(digits, math.floor(math.log10(abs(value))) - math.floor(math.log10(spread)) + 2)
    return f"{value:#.{min(digits, 16)}g}".removesuffix(".")


def print_facts(facts: Mapping[str, str]) -> None:
    """Print a name and a value on each line, and an empty line after them."""
    width = max(map(len, facts))
    print(*(f"{name:{width}}  {printable(value)}" for name, value in facts.items()), "", sep="\n")


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], text_columns: int = 1) -> None:
    """Print aligned columns, text first and then numbers. No cell is ever cut short to fit the terminal."""
    lines = [[printable(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        padded = [width + len(cell) - _width(cell) for cell, width in zip(line, widths, strict=True)]
        cells = [
            cell.ljust(padded[i]) if i < text_columns else cell.rjust(padded[i])
            for i, cell in enumerate(line)
        ]
        print("  ".join(cells).rstrip())


def _width(cell: str) -> int:
    return len(cell) if cell.isascii() else cell_len(cell)


def print_json(value: Any) -> None:
    """Print strict JSON, in which a number that is not finite is null."""
    print(json.dumps(_plain(value), indent=2, allow_nan=False))


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float], None]]:
    """Yield a function that takes the share of the work done. The bar is drawn only on a terminal."""
    if not sys.stderr.isatty():
        yield lambda share: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    label = TextColumn("{task.description}", markup=False)
    columns = (label, BarColumn(), TaskProgressColumn(), TimeRemainingColumn())
    # Rich would otherwise send results to the bar's terminal, though standard output is a file.
    with Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()
    ) as bar:
        task = bar.add_task(printable(title), total=1.0)
        yield lambda share: bar.update(task, completed=share)
