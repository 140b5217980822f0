"""Reports as HTML. Every piece of text is escaped, and the page loads nothing from elsewhere."""

import base64
import io
from collections.abc import Sequence
from html import escape
from typing import TYPE_CHECKING

import numpy as np

from bayeszoo.checks.render.words import cells

if TYPE_CHECKING:
    from bayeszoo.checks.report import Report

_COLOURS = {"pass": "#007a58", "fail": "#c04a00", "inconclusive": "#8a6d00"}
_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>bayeszoo check</title>
<style>
body { font: 16px/1.5 system-ui, sans-serif; color: #222; max-width: 64rem; margin: auto; padding: 1rem }
section { margin-bottom: 3rem; overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .1rem .7rem; text-align: right }
th:first-child, td:first-child { text-align: left }
thead th, tr.first td { border-top: 1px solid #ccc }
figure { margin: 1rem 0 }
img { max-width: 100% }
figcaption, ul { color: #555; font-size: .9rem }
</style>
"""


def html_summary(report: "Report") -> str:
    """Return the verdict, the table and the meaning of its diagnostics, as a notebook shows them."""
    header, rows = cells(report)
    body = "".join(f'<tr class="{"first" if row[0] else "second"}">{_tagged("td", row)}</tr>' for row in rows)
    table = (
        f"<table><thead><tr>{_tagged('th', header)}</tr></thead><tbody>{body}</tbody></table>" if rows else ""
    )
    terms = "".join(f"<li><b>{term}</b>: {escape(text)}</li>" for term, text in report.explanation.items())
    # The classes keep a notebook from typesetting a name with dollars in it.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{escape(report.name)}</b>: {_verdict(report)}. '
        f"{escape(report.reason)}</p>{_tagged('p', report.notes)}{table}<ul>{terms}</ul></div>"
    )


def html_page(reports: Sequence["Report"]) -> str:
    """Return one self-contained page, with a section and pictures for each report."""
    index = "".join(
        f'<tr><td><a href="#check-{k}">{escape(report.name)}</a></td><td>{_verdict(report)}</td></tr>'
        for k, report in enumerate(reports)
    )
    sections = "".join(
        f'<section id="check-{k}">{html_summary(report)}{_picture(report)}</section>'
        for k, report in enumerate(reports)
    )
    contents = f"<table>{index}</table>" if len(reports) > 1 else ""
    return f"{_HEAD}<h1>Closed form against PyMC</h1>{contents}{sections}</html>\n"


def _tagged(tag: str, texts: Sequence[str]) -> str:
    return "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)


def _verdict(report: "Report") -> str:
    return f'<b style="color: {_COLOURS[report.verdict]}">{report.verdict}</b>'


def _picture(report: "Report") -> str:
    if not any(np.isfinite(one.chains).all() for one in report.series):
        return ""
    from matplotlib.figure import Figure

    from bayeszoo.checks.render.figure import CAPTION

    png = io.BytesIO()
    report.plot(Figure(layout="constrained")).savefig(png, format="png", dpi=100)
    source = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
    image = f'<img src="{source}" alt="Density, trace, rank and error plots for {escape(report.name)}">'
    return f"<figure>{image}<figcaption>{CAPTION}</figcaption></figure>"
