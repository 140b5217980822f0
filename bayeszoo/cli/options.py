"""Options that several commands share. The string below each field is its help."""

from dataclasses import dataclass
from typing import Annotated, Literal

from cyclopts import Group, Parameter

Several = Annotated[tuple[str, ...], Parameter(consume_multiple=True, negative="", show_default=False)]
Flag = Annotated[bool, Parameter(negative="", show_default=False)]
FileName = Annotated[str, Parameter(allow_leading_hyphen=True)]


@Parameter(name="*", group=Group("Columns", sort_key=1))
@dataclass(frozen=True)
class Columns:
    """The columns that hold the data."""

    column: Several = ()
    "The observed column or columns; in a regression, the predictors. By default, those that hold numbers."
    target: Several = ()
    "What a regression predicts. By default, the column named y or target."
    intercept: bool | None = None
    "Put a column of ones before a regression's predictors. By default, yes unless the prior has no room."


@Parameter(name="*", group=Group("Known for each row", sort_key=2))
@dataclass(frozen=True)
class Known:
    """What is given with each observation. The fields are named as the arguments of `update` are."""

    trials: str | None = None
    "The number of trials (beta-binomial): a column, or one number for all rows."
    exposure: str | None = None
    "The time or size over which events were counted (gamma-poisson): a column, or one number."
    draws: str | None = None
    "The number of items drawn (hypergeometric): a column, or one number."
    censored: str | None = None
    "A column that marks the times at which watching stopped with no event (gamma-exponential)."
    weights: str | None = None
    "A column that says how many times each row counts."


@Parameter(name="*", group=Group("Reading the file", sort_key=3))
@dataclass(frozen=True)
class Reading:
    """How a file is to be read, where that cannot be told from the file."""

    skip_bad: Flag = False
    "Leave out rows with an empty or unreadable cell, and count them. By default they are refused."
    totals: Literal["drop", "keep"] | None = None
    "What to do with a row that looks like totals. By default it is refused."
    header_row: int | None = None
    "The row that holds the columns' names, counted from 1. With 0 there is none, and they are 1, 2, 3…"
    separator: str | None = None
    "The character between cells. By default, the tab, semicolon, comma or bar that the header has."
    decimal: Literal["point", "comma"] | None = None
    "The decimal mark. By default, the one that the numbers show."
    encoding: str = "utf-8"
    "The encoding of a text file, such as utf-16 or cp1252."
    sheet: str | None = None
    "The sheet of a workbook. By default, the first."
