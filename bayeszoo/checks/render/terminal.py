"""A report in a terminal. Everything is plain `Text`, so that no name is read as markup."""

import io
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

from bayeszoo.checks.render.words import cells
from bayeszoo.text import printable

if TYPE_CHECKING:
    from bayeszoo.checks.report import Report

VERDICT_STYLES = {"pass": "bold green", "fail": "bold red", "inconclusive": "bold yellow"}


def plain_text(report: "Report") -> str:
    """Return the terminal view without colour."""
    text = io.StringIO()
    Console(file=text, width=110, color_system=None, force_jupyter=False).print(terminal_view(report))
    return "\n".join(line.rstrip() for line in text.getvalue().splitlines()).strip()


def terminal_view(report: "Report") -> Group:
    """Return the verdict, the table and the meaning of its diagnostics."""
    verdict = (report.verdict, VERDICT_STYLES[report.verdict])
    name, reason = printable(report.name), printable(report.reason)
    parts: list[RenderableType] = [Text.assemble((f"{name}: ", "bold"), verdict, f". {reason}")]
    parts += [Text(printable(note)) for note in report.notes]
    header, rows = cells(report)
    if rows:
        table = Table(box=box.SIMPLE_HEAD, padding=(0, 0, 0, 1), pad_edge=False)
        # Folding keeps every digit in a narrow terminal, where the default would cut them off.
        table.add_column("exact", overflow="fold")
        for title in header[2:]:
            table.add_column(title, justify="right", overflow="fold")
        for quantity, source, *figures in rows:
            table.add_row(Text(printable(quantity) or f"  by {source}"), *figures)
        parts.append(table)
    parts += [
        Text.assemble((f"{term}: ", "bold"), text, style="dim") for term, text in report.explanation.items()
    ]
    return Group(*parts)
