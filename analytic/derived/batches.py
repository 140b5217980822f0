"""Tables of a batch of posteriors, such as one for each group or for each step of a path."""

import inspect
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from bayeszoo.analytic.core.data import Data
from bayeszoo.analytic.core.errors import ImproperError, InputError
from bayeszoo.analytic.core.model import _OVERFLOW, Conjugate
from bayeszoo.analytic.core.numbers import Names
from bayeszoo.analytic.core.statistics import Statistic
from bayeszoo.analytic.core.summary import Interval, element_label, summary_columns
from bayeszoo.analytic.core.types import Array

if TYPE_CHECKING:
    import pandas as pd

type Model = Conjugate[Any]

SUMMARY_COLUMNS = ("mean", "sd", "median", "lower", "upper")
_BLOCK_CELLS = 1 << 18
_ROWS_TO_REPAY_A_CALL = 200


def require_model(argument: str, value: Any) -> Model:
    """Return a conjugate model, or say that the value is none."""
    if not isinstance(value, Conjugate):
        raise InputError(
            f"{argument} is {value!r:.60}; expected a conjugate model, such as BetaBernoulli(1, 1)"
        )
    return value


def require_alike(argument: str, value: Any, like: Model) -> None:
    """Refuse a model unless it makes the same statistic of any data as `like` does."""
    model = require_model(argument, value)
    if not (
        type(model) is type(like)
        and model._sizes() == like._sizes()
        and all(np.array_equal(constant, like.constants[name]) for name, constant in model.constants.items())
        and all(
            like._labels.get(dim, names) == names for dim, names in model._labels.items() if dim != "column"
        )
    ):
        raise InputError(
            f"{argument} is {model!r:.80}; expected the class, constants and labels of {like!r:.80}"
        )


def labelled(model: Model, labels: Mapping[str, Names]) -> Model:
    """Return the model with the names that its data came with."""
    if all(model._labels.get(dim) == names for dim, names in labels.items()):
        return model
    copy = object.__new__(type(model))
    vars(copy).update(vars(model), _labels={**model._labels, **labels})
    return copy


def flat_like(model: Model) -> Model:
    """Return the flat prior with this model's class, constants and sizes."""
    options = {"n_features": "feature", "n_outputs": "output", "n_categories": "category"}
    accepted, sizes = inspect.signature(model._noninformative).parameters, model._sizes()
    given = {option: sizes[dim] for option, dim in options.items() if option in accepted and dim in sizes}
    return model.flat(**model.constants, **given)


def require_finite(statistic: Statistic) -> None:
    """Refuse a statistic that has overflowed."""
    if not all(np.isfinite(field).all() for name, field in vars(statistic).items() if name != "log_base"):
        raise InputError(_OVERFLOW)


def posteriors(prior: Model, statistic: Statistic) -> Model:
    """Return a batch of posteriors in which all of the state has the batch's axes."""
    require_finite(statistic)
    with np.errstate(over="ignore", invalid="ignore"):
        batch = prior._posterior(statistic)
    state = {}
    for name in prior._state_names():
        before, after = np.asarray(vars(prior)[name]), vars(batch)[name]
        # With no rows the posterior is the prior, to the last bit.
        is_empty = np.reshape(statistic.count == 0, batch._batch + (1,) * before.ndim)
        state[name] = np.where(is_empty, before, after)
        if not (np.isfinite(state[name]) | is_empty).all():
            raise InputError(_OVERFLOW)
    return batch._with(**state)


def proper_members(batch: Model) -> Array:
    """Say which members of a batch are proper."""
    with np.errstate(all="ignore"):
        return np.broadcast_to(batch._known_proper or batch._family().proper(), batch._batch)


def paired_log_predictive(batch: Model, members: Array, rows: Data) -> Array:
    """Return the log predictive density of each row under the member of the batch that it is paired with."""
    if len(rows) >= _ROWS_TO_REPAY_A_CALL * batch._batch[0] > 0:
        order, scores = np.argsort(members, kind="stable"), np.empty(len(rows))
        for member, own in enumerate(np.split(order, np.cumsum(np.bincount(members))[:-1])):
            model = batch._at(member)
            scores[own] = np.concatenate([model._log_predictive(block) for block in rows.take(own).blocks()])
        return scores
    blocks = block_slices(len(rows), sum(np.size(vars(batch)[name][:1]) for name in batch._state_names()))
    return np.concatenate(
        [np.empty(0), *(batch._at(members[b])._log_predictive(rows.take(b)) for b in blocks)]
    )


def block_slices(rows: int, cells_per_row: int) -> list[slice]:
    """Cut rows into blocks whose statistics or states, one for each row, stay near the cache."""
    size = max(_BLOCK_CELLS // max(cells_per_row, 1), 16)
    return [slice(start, start + size) for start in range(0, rows, size)]


def hyperparameter_arrays(batch: Model) -> dict[str, Array]:
    """Return each hyperparameter along a first axis; a matrix that is infinite for a member is NaN there."""
    arrays = {}
    for name in batch.hyperparameter_names:
        try:
            arrays[name] = np.array(getattr(batch, name), dtype=float)
        except ImproperError:
            proper = proper_members(batch)
            finite = getattr(batch._at(proper)._with(_known_proper=True), name)
            arrays[name] = np.full(batch._batch + finite.shape[1:], np.nan)
            arrays[name][proper] = finite
    return arrays


def hyperparameter_table(batch: Model, index: "pd.Index") -> "pd.DataFrame":
    """Return one row for each member and one column for each element of each hyperparameter."""
    import pandas as pd

    coords, columns = batch.coords, {}
    for name, array in hyperparameter_arrays(batch).items():
        # `loc` and `cov` lie along the first unknown's dimensions, and a matrix `scale` along the last one's.
        dims = list(batch.unknowns.values())[-1 if name == "scale" else 0]
        axes = [coords[dim] for dim in (dims[:1] * 2 if name == "cov" else dims)[: array.ndim - 1]]
        for place in np.ndindex(array.shape[1:]):
            columns[element_label(name, axes, place)] = array[:, *place]
    return pd.DataFrame(columns, index=index)


def summary_cells(batch: Model, prob: float, kind: Interval) -> tuple[list[str], Array]:
    """Return the elements' labels, and summaries by member, element and column; NaN where improper."""
    proper = proper_members(batch)
    elements = {name: list(batch._elements(name)) for name in batch.unknowns}
    labels = [label for name in elements for label in elements[name]]
    cells = np.full((len(proper), len(labels), len(SUMMARY_COLUMNS)), np.nan)
    if proper.any():
        family = batch._at(proper)._family()
        parts = [summary_columns(family.elements(name), prob, kind) for name in elements]
        for position, column in enumerate(SUMMARY_COLUMNS):
            cells[proper, :, position] = np.hstack([part[column].reshape(proper.sum(), -1) for part in parts])
    return labels, cells


def summary_of_batch(batch: Model, index: "pd.Index", prob: float, kind: Interval) -> "pd.DataFrame":
    """Return one row for each element of each unknown of each member."""
    import pandas as pd

    labels, cells = summary_cells(batch, prob, kind)
    members = index.repeat(len(labels))
    levels = [members.get_level_values(level) for level in range(members.nlevels)]
    unknown = pd.Index(labels, name="unknown")[np.tile(np.arange(len(labels)), len(index))]
    rows = pd.MultiIndex.from_arrays([*levels, unknown])
    return pd.DataFrame(cells.reshape(-1, len(SUMMARY_COLUMNS)), index=rows, columns=list(SUMMARY_COLUMNS))
