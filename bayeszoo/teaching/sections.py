"""The parts of an explanation, and how they show as plain text and in a notebook."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from bayeszoo.analytic.core.model import Conjugate
from bayeszoo.catalogue import Entry
from bayeszoo.teaching import notation
from bayeszoo.teaching.rules import Rule

# A longer equation goes on over several lines.
_WIDTH = 96
_INVERSES = {"precision": "cov⁻¹", "inverse_scale": "scale⁻¹"}
_GLOSSARY = {
    "n": "n is the number of observations",
    "x̄": "x̄ is their mean",
    "m": "m is the mean of log(x)",
    "counts": "counts has the number in each category",
    "D": "D is the length of an observation",
    "t": "t(df, centre, squared scale) is Student's t",
    "B": "B is the beta function",
    "C": "C is the binomial coefficient",
    "Z": "Z normalises the prior, and is found by quadrature",
    "I₀": "I₀ is the modified Bessel function",
}


@dataclass(frozen=True)
class Line:
    """A formula, values to put in place of its names, and the value that it then comes to."""

    formula: str
    values: Mapping[str, Any] = field(default_factory=dict)
    result: Any = None

    def plain(self) -> str:
        """Return the line as Unicode text."""
        if self.result is None:
            return notation.plain(self.formula, self.values)
        name, _, right = self.formula.partition(" = ")
        steps = [notation.plain(right, self.values)] * bool(right) + [notation.plain_value(self.result)]
        text = " = ".join([name, *steps])
        return text if len(text) <= _WIDTH else f"{name} = " + f"\n{' ' * len(name)} = ".join(steps)

    def latex(self) -> str:
        """Return the line as rows of an `aligned` environment."""
        if self.result is None:
            return re.sub(
                r" (=|\\sim|\\propto) ", r" &\1 ", notation.latex(self.formula, self.values), count=1
            )
        name, _, right = self.formula.partition(" = ")
        steps = [notation.latex(right, self.values)] * bool(right) + [notation.latex_value(self.result)]
        return f"{notation.latex(name)} &= " + (r" \\ &= " if "\n" in self.plain() else " = ").join(steps)


@dataclass(frozen=True)
class Section:
    """Formulas under a heading, with a remark, and with any names that the user gave."""

    heading: str
    lines: tuple[Line, ...] = ()
    remark: str = ""
    names: str = ""
    # Whether the lines are short values, which can share a row.
    inline: bool = False


@dataclass(frozen=True, repr=False)
class Explanation:
    """Plain text under `print`, and typeset in a notebook. `posterior` is None without data."""

    title: str
    sections: tuple[Section, ...]
    posterior: Any = None

    def __str__(self) -> str:
        blocks = [self.title]
        for section in self.sections:
            texts = [line.plain() for line in section.lines]
            if section.inline and len(row := ",   ".join(texts)) <= _WIDTH:
                texts = [row]
            body = "\n".join(filter(None, [*texts, section.remark, section.names]))
            blocks.append(f"{section.heading}\n  " + body.replace("\n", "\n  "))
        return "\n\n".join(blocks)

    __repr__ = __str__

    def _repr_markdown_(self) -> str:
        blocks = [f"**{self.title}**"]
        for section in self.sections:
            rows = [line.latex() for line in section.lines]
            blocks.append(f"*{section.heading}*")
            if section.inline and rows:
                blocks[-1] += ": " + ", ".join(f"${row.replace(' &', ' ', 1)}$" for row in rows)
            elif rows:
                blocks.append("$$\n\\begin{aligned}\n" + " \\\\\n".join(rows) + "\n\\end{aligned}\n$$")
            # Names go in a code span, where neither Markdown, HTML nor mathematics is read.
            blocks += [section.remark, section.names and "`" + section.names.replace("`", r"\x60") + "`"]
        return "\n\n".join(filter(None, blocks))

    def to_dict(self) -> dict[str, Any]:
        """Return the sections as plain text and LaTeX, ready for JSON."""
        sections = [
            {
                "heading": section.heading,
                "text": [line.plain() for line in section.lines],
                "latex": [
                    line.latex().replace(" &", " ", 1).replace(r"\\ &=", "=") for line in section.lines
                ],
                "remark": " ".join(filter(None, [section.remark, section.names])),
            }
            for section in self.sections
        ]
        return {"model": self.title.split()[0], "sections": sections}


def model_lines(entry: Entry) -> tuple[Line, ...]:
    """Return the prior and the law of the data, one statement a line."""
    return tuple(Line(text) for text in f"{entry.prior_text}; {entry.data_text}".split("; "))


def glossary(*formulas: str) -> str:
    """Return a sentence that defines the symbols in some formulas."""
    terms = [text for name, text in _GLOSSARY.items() if any(notation.mentions(f, name) for f in formulas)]
    return f"Here {'; '.join(terms)}." if terms else ""


def rule_section(heading: str, rule: Rule) -> Section:
    """Return a rule in symbols."""
    remark = f"A prime marks the posterior. {glossary(*rule.updates)}".strip()
    return Section(heading, tuple(map(Line, rule.updates)), remark)


def prior_section(heading: str, model: Conjugate[Any]) -> Section:
    """Return a model's hyperparameters and constants."""
    lines = tuple(Line(name, result=value) for name, value in values_of(model).items() if name != "D")
    remark = "" if model.is_proper else "This prior is improper: a limit of its family."
    return Section(heading, lines, remark, _names(model.labels), inline=True)


def worked_sections(
    rule: Rule, prior: Conjugate[Any], statistic: Any, posterior: Conjugate[Any], *, weighted: bool = False
) -> Iterator[Section]:
    """Yield the summaries of the data, and the rule with them put in. The results are those of `update`."""
    summaries = {name: summary(statistic, posterior) for name, summary in rule.summaries.items()}
    new_labels = {dim: names for dim, names in posterior.labels.items() if dim not in prior.labels}
    yield Section(
        "Data",
        tuple(Line(name, result=value) for name, value in summaries.items()),
        "Each row counts as many times as its weight." * weighted,
        _names(new_labels),
        inline=True,
    )
    results = {f"{name}′": value for name, value in values_of(posterior).items()}
    values = {**values_of(prior), **results, **summaries}
    lines = []
    for formula in rule.updates:
        name, _, right = formula.partition(" = ")
        # A singular matrix has no inverse to show, so its line ends with the sum that would be inverted.
        lines.append(
            Line(formula, values, results[name])
            if name in results
            else Line(f"{name}⁻¹ = {right[1:-3]}", values, results[f"{name[:-1]}⁻¹′"])
        )
    remark = "" if posterior.is_proper else "The posterior is still improper: it needs more data."
    yield Section("The rule with these numbers", tuple(lines), remark)


def values_of(model: Conjugate[Any]) -> dict[str, Any]:
    """Return a model's numbers by the names that formulas use for them."""
    values = {
        _INVERSES.get(name, name): np.array(list(value.values())) if isinstance(value, Mapping) else value
        for name, value in {**model.hyperparameters, **model.constants}.items()
    }
    length = model.coords.get("output") or model.coords.get("feature")
    return {**values, "D": len(length)} if length else values


def _names(labels: Mapping[str, Any]) -> str:
    return "; ".join(f"{dim}: {', '.join(map(repr, names)):.300}" for dim, names in labels.items())
