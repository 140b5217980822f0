"""Where in a file each argument of a model's `update` is to be found."""

import inspect
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from bayeszoo.analytic.conjugate.binary import BetaBernoulli
from bayeszoo.analytic.conjugate.categorical import DirichletCategorical, DirichletMultinomial
from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.numbers import Names
from bayeszoo.catalogue import entry_of
from bayeszoo.cli import columns as named
from bayeszoo.cli.cells import folded, is_observation, is_quantity
from bayeszoo.cli.files import Table
from bayeszoo.cli.options import Columns, Known
from bayeszoo.cli.priors import PriorChoice, row_of
from bayeszoo.cli.terminal import counted, listed, note

INTERCEPT = "intercept"
# A saved posterior does not record whether these were given, and leaving one out changes what it means.
_WITHOUT = {"exposure": "each row has an exposure of 1", "censored": "no row is censored"}


@dataclass(frozen=True)
class Layout:
    """The columns of each argument, in the order in which the model takes its data."""

    columns: Mapping[str, Sequence[int]]
    # The dimension that an argument's columns lie along; "column" if it is a single one.
    dims: Mapping[str, str] = field(default_factory=dict)
    # Arguments that hold labels and not numbers, and those that are one number for all rows.
    labelled: Collection[str] = ()
    fixed: Mapping[str, float] = field(default_factory=dict)
    intercept: bool = False
    # A column that served as the intercept because it began with ones, and so must go on that way.
    ones: int | None = None

    def labels(self, table: Table) -> dict[str, Names]:
        """Return the names along each dimension."""
        labels: dict[str, Names] = {}
        for argument, dim in self.dims.items():
            added = (INTERCEPT,) if argument == "X" and self.intercept else ()
            labels[dim] = (*added, *named.names_of(table, self.columns[argument]))
        return labels


def for_model(
    table: Table, choice: PriorChoice, asked: Columns, known: Known, by: Sequence[str] = ()
) -> Layout:
    """Return the layout for a conjugate model, or for a mixture of them."""
    named.require_one_table(table)
    given, fixed = _known_columns(table, choice, known)
    if by:
        given["by"] = named.find_all(table, by)
    taken = [column for group in given.values() for column in group]
    example = entry_of(row_of(choice.entry) if choice.given is None else choice.given)
    if example.model.observed == "y":
        layout = for_regression(table, asked, taken, choice.given, several=np.ndim(example.data[1]) == 2)
    else:
        refuse_regression_options(choice.entry.name, asked)
        layout = _for_observations(table, asked, taken, choice, several=np.ndim(example.data[0]) == 2)
    labelled = (*layout.labelled, "by")
    return distinct(
        table, replace(layout, columns={**layout.columns, **given}, fixed=fixed, labelled=labelled)
    )


def for_points(table: Table, asked: Columns) -> Layout:
    """Return the layout of rows of numbers, to which clusters are fitted."""
    chosen = named.find_all(table, asked.column) or named.choose(table, (), several=True)
    return Layout({"X": chosen}, {"X": "feature"})


def refuse_regression_options(name: str, asked: Columns) -> None:
    """Refuse options that would have no effect."""
    if asked.target or asked.intercept is not None:
        raise InputError(f"--target and --intercept are for regression; {name} takes its data from --column")


def distinct(table: Table, layout: Layout) -> Layout:
    """Return the layout, if it uses no column twice and no two of one name."""
    for column in _repeated(column for group in layout.columns.values() for column in group):
        raise InputError(f"the column {table.names[column]!r} is given twice; each can play only one part")
    for names in layout.labels(table).values():
        for name in _repeated(names):
            raise InputError(f"{table.title} has two columns named {name!r}; rename one of them")
    return layout


def _repeated[T](items: Iterable[T]) -> list[T]:
    return [item for item, count in Counter(items).items() if count > 1]


def _known_columns(
    table: Table, choice: PriorChoice, known: Known
) -> tuple[dict[str, list[int]], dict[str, float]]:
    accepted = inspect.signature(choice.model._read).parameters
    given, fixed = {}, {}
    for argument, text in asdict(known).items():
        if text is None and argument in accepted and named.matching(table, argument):
            note(f"using the column {argument!r} for --{argument}")
            text = argument
        if text is None:
            if argument in accepted and accepted[argument].default is inspect.Parameter.empty:
                raise InputError(
                    f"{choice.entry.name} needs --{argument}: a column, or one number for all rows"
                )
            if choice.kind == "saved" and argument in accepted and argument in _WITHOUT:
                note(f"{_WITHOUT[argument]}; if the saved posterior had --{argument}, give it again")
        elif argument not in accepted and (argument != "weights" or choice.mixing is not None):
            raise InputError(f"{choice.entry.name} takes no --{argument}")
        elif re.fullmatch(r"-?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", text) and not named.matching(table, text):
            fixed[argument] = float(text)
        else:
            given[argument] = [named.find(table, text)]
    return given, fixed


def _for_observations(
    table: Table, asked: Columns, taken: Collection[int], choice: PriorChoice, *, several: bool
) -> Layout:
    prior, chosen = choice.given, named.find_all(table, asked.column)
    if choice.model is BetaBernoulli:
        several = len(chosen) > 1 if prior is None else "feature" in prior.coords
    has_labels = choice.model is DirichletCategorical and (prior is None or "category" in prior.labels)
    dim = "column" if not several else "category" if choice.model is DirichletMultinomial else "feature"
    chosen = _as_in_prior(table, chosen, prior.labels.get(dim, ()) if prior else (), dim)
    chosen = chosen or named.choose(table, taken, several=several, labels=has_labels)
    if prior is not None and (before := prior.labels.get("column")):
        note_if_renamed("the prior is about", before, named.names_of(table, chosen))
    if not several and len(chosen) > 1:
        raise InputError(
            f"this {choice.entry.name} takes one column, but got {listed(named.names_of(table, chosen))}"
        )
    if several and prior is not None:
        _require_width(table, chosen, len(prior.coords[dim]), "--column")
    return Layout({"x": chosen}, {"x": dim}, ("x",) if has_labels else ())


def note_if_renamed(opening: str, before: Names, now: Sequence[str]) -> None:
    """Say that saved results go on with columns of other names, which may be a slip."""
    if before and [folded(str(name)) for name in before] != list(map(folded, now)):
        note(f"{opening} {listed(before)}, and goes on with {listed(now)}")


def _as_in_prior(table: Table, chosen: list[int], labels: Names, dim: str) -> list[int]:
    """Return the columns that a prior names, in its order, so that a file's own order does not matter."""
    names = [str(label) for label in labels]
    if not names or (dim == "column" and (chosen or not named.matching(table, names[0]))):
        return chosen
    if chosen and sorted(map(folded, named.names_of(table, chosen))) != sorted(map(folded, names)):
        raise InputError(f"the prior is about {listed(names)}, not {listed(named.names_of(table, chosen))}")
    if not chosen and len(table.names) > len(names):
        note(f"using {listed(names)}, as the prior does")
    return [named.find(table, name) for name in names]


def _require_width(table: Table, chosen: Sequence[int], width: int, option: str) -> None:
    if len(chosen) != width:
        found = listed(named.names_of(table, chosen))
        raise InputError(
            f"the prior is for {counted(width, 'column')}, but there are {found}. "
            f"Choose with {option}, or change the prior."
        )


def for_regression(
    table: Table, asked: Columns, taken: Collection[int], prior: Any, *, several: bool
) -> Layout:
    """Return the layout of predictors X and a target y, and say on standard error what model that makes."""
    labels, dim = prior.labels if prior else {}, "output" if several else "column"
    predictors = named.find_all(table, asked.column)
    target = _as_in_prior(table, named.find_all(table, asked.target), labels.get(dim, ()), dim)
    target = target or _usual_target(table, predictors, taken, several=several)
    if not several and len(target) > 1:
        raise InputError("this model takes one --target; multivariate-regression takes several")
    if several and prior:
        _require_width(table, target, len(prior.coords[dim]), "--target")
    features, intercept = labels.get("feature", ()), asked.intercept
    if features:
        added = features[0] == INTERCEPT and not named.matching(table, INTERCEPT)
        if intercept not in (None, added):
            raise InputError(f"the prior's weights are {listed(features)}; --intercept cannot change them")
        predictors, intercept = _as_in_prior(table, predictors, features[added:], "feature"), added
    else:
        predictors = predictors or named.choose(table, [*taken, *target], several=True, quiet=True)
    ones, how = None, ""
    if intercept is None and prior:
        intercept = len(prior.coords["feature"]) == len(predictors) + 1
        how = f" (the prior has {counted(len(prior.coords['feature']), 'weight')})"
    elif intercept is None:
        ones = next((column for column in predictors if _is_ones(named.first_cells(table, column))), None)
        intercept = ones is None
        how = " (--no-intercept leaves it out)" if ones is None else f" ({table.names[ones]!r} is all ones)"
    if prior and len(predictors) + intercept != (size := len(prior.coords["feature"])):
        terms = listed([INTERCEPT] * intercept + [*named.names_of(table, predictors)])
        raise InputError(
            f"the prior has {counted(size, 'weight')}, but the predictors are {terms}. "
            "It needs one for each, after one for the intercept if that is wanted."
        )
    terms = listed(named.names_of(table, predictors))
    which = "an intercept as the first weight" if intercept else "no intercept added"
    note(f"regressing {listed(named.names_of(table, target))} on {terms or 'nothing'}, with {which}{how}")
    return Layout({"X": predictors, "y": target}, {"X": "feature", "y": dim}, intercept=intercept, ones=ones)


def _is_ones(cells: Sequence[str]) -> bool:
    return len(cells) > 1 and all(re.fullmatch(r"1([.,]0*)?", cell) for cell in cells)


def _usual_target(
    table: Table, predictors: Sequence[int], taken: Collection[int], *, several: bool
) -> list[int]:
    free = [i for i in range(len(table.names)) if i not in predictors and i not in taken]
    usual = r"(y|target) ?\d*" if several else r"y|target"
    found = [i for i in free if re.fullmatch(usual, folded(table.names[i]))]
    numeric = [i for i in free if any(map(is_quantity, named.first_cells(table, i)))]
    if len(found) == 1 or (found and several):
        return found
    if predictors and len(numeric) == 1:
        return numeric
    hint = " If row 1 is data, give --header-row 0." if any(map(is_observation, table.names)) else ""
    options = listed(named.names_of(table, numeric or free))
    raise InputError(f"say which column of {table.title} to predict: --target with one of {options}.{hint}")
