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
    whole = math.floor(math.log10(abs(value))) + 1
    digits = whole if 4 < whole <= 15 else 4
    if 0 < spread < math.inf:
        digits = max(digits, whole - math.floor(math.log10(spread)) + 1)
    return f"{value:#.{min(digits, 16)}g}".removesuffix(".")


def print_facts(facts: Mapping[str, str]) -> None:
    """Print a name and a value on each line, and an empty line after them."""
    width = max(map(len, facts))
    print(*(f"{name:{width}}  {printable(value)}" for name, value in facts.items()), "", sep="\n")


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], text_columns: int = 1) -> None:
    """Print aligned columns, text first and then numbers. No cell is ever cut short to fit the terminal."""
    columns = [
        _aligned(cells, left=i < text_columns) for i, cells in enumerate(zip(header, *rows, strict=True))
    ]
    sys.stdout.writelines("  ".join(line).rstrip() + "\n" for line in zip(*columns, strict=True))


def _aligned(column: Sequence[object], *, left: bool) -> list[str]:
    """Return a heading, its rule and the cells below it, all of one width on the screen."""
    cells = list(map(printable, column))
    widths = list(map(len if all(map(str.isascii, cells)) else cell_len, cells))
    pad, widest = str.ljust if left else str.rjust, max(widths)
    padded = [pad(cell, widest + len(cell) - width) for cell, width in zip(cells, widths, strict=True)]
    return [padded[0], "-" * widest, *padded[1:]]


def print_json(value: Any) -> None:
    """Print strict JSON, in which a number that is not finite is null. Only a terminal gets it indented."""
    print(json.dumps(_plain(value), indent=2 if sys.stdout.isatty() else None, allow_nan=False))


def _plain(value: Any) -> Any:
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, dict | Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return _plain(value.tolist()) if hasattr(value, "tolist") else value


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
