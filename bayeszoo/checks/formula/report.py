"""The result of checking a formula."""

from dataclasses import dataclass
from textwrap import indent
from typing import Any

import numpy as np

from bayeszoo.checks.density import Verdict
from bayeszoo.checks.formula.cases import Case


@dataclass(frozen=True)
class Finding:
    """The smallest input on which a formula fails.

    `name` is the hyperparameter at fault, "log evidence" or "log predictive", with the formula's value in
    `got` and the right one in `want`. `problem` describes an exception or an invalid result.
    """

    case: Case
    name: str | None = None
    got: Any = None
    want: Any = None
    slip: str | None = None
    problem: str | None = None
    # Further hyperparameters that are wrong on the same input.
    others: tuple[str, ...] = ()

    def __str__(self) -> str:
        lines = ["Smallest failing input:", indent(str(self.case), "    ")]
        if self.name is not None:
            lines += [f"{self.name}:", f"    yours  {_shown(self.got)}", f"    right  {_shown(self.want)}"]
        if self.others:
            lines.append(f"Also wrong: {', '.join(self.others)}.")
        if self.slip:
            lines.append(f"Likely slip: {self.slip}.")
        return "\n".join(lines)


@dataclass(frozen=True, repr=False)
class FormulaReport:
    """A verdict on a formula, its reason in a sentence, and on failure what was found."""

    name: str
    verdict: Verdict
    reason: str
    finding: Finding | None = None

    def __str__(self) -> str:
        return f"{self.name}: {self.verdict}. {self.reason}" + (f"\n{self.finding}" if self.finding else "")

    __repr__ = __str__


def _shown(value: Any) -> str:
    return str(np.vectorize(lambda number: float(f"{number:.9g}"), otypes=[float])(value).tolist())
