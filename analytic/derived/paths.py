"""The posteriors along the way, one observation or batch at a time."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from bayeszoo.analytic.core import parameters, streams
from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.numbers import Names
from bayeszoo.analytic.core.record import read_only
from bayeszoo.analytic.core.statistics import Statistic, concatenate, stack
from bayeszoo.analytic.core.summary import Interval
from bayeszoo.analytic.core.types import Array
from bayeszoo.analytic.derived import batches
from bayeszoo.analytic.derived.batches import Model

if TYPE_CHECKING:
    import pandas as pd


class Path(Sequence[Model]):
    """The prior, and then the posterior after each step. `rows` is how many rows each has seen."""

    def __init__(self, prior: Model, steps: Statistic, sizes: Array) -> None:
        nothing = steps.map(lambda field: np.zeros((1, *field.shape[1:])))
        with np.errstate(over="ignore", invalid="ignore"):
            self._prior, self._totals = prior, concatenate([nothing, steps.cumulative()])
        self._posteriors = batches.posteriors(prior, self._totals)
        self.rows: Array = read_only(np.append(0, np.cumsum(sizes)))

    @property
    def hyperparameters(self) -> dict[str, Array]:
        """Each hyperparameter, with the steps along a first axis."""
        return batches.hyperparameter_arrays(self._posteriors)

    def summary(self, prob: float = 0.95, kind: Interval = "equal-tailed") -> "pd.DataFrame":
        """Return the mean, sd, median and interval of each unknown at each step; NaN while improper."""
        return batches.summary_of_batch(self._posteriors, self._index(), prob, kind)

    def table(self) -> "pd.DataFrame":
        """Return the hyperparameters at each step and, from a proper prior, the log evidence so far."""
        table = batches.hyperparameter_table(self._posteriors, self._index())
        if self._prior.is_proper:
            table["log_evidence"] = np.where(self._totals.count > 0, self._prior._evidence(self._totals), 0.0)
        return table

    @overload
    def __getitem__(self, step: int) -> Model: ...
    @overload
    def __getitem__(self, step: slice) -> list[Model]: ...
    def __getitem__(self, step: int | slice) -> Model | list[Model]:
        if isinstance(step, slice):
            return [self[own] for own in range(len(self))[step]]
        position = range(len(self))[step]
        return self._posteriors._at(position) if position else self._prior

    def __len__(self) -> int:
        return len(self.rows)

    def __repr__(self) -> str:
        return f"Path of {len(self) - 1} steps from {self[0]!r} to {self[-1]!r}"

    def _index(self) -> "pd.Index":
        import pandas as pd

        return pd.Index(self.rows, name="rows")


def _path_of_chunks(prior: Model, data: tuple[Any, ...], known: Mapping[str, Any]) -> Path:
    steps, sizes = [], []
    labels: dict[str, Names] = {}
    for rows, _ in streams.read_chunks(prior, data, known):
        steps.append(prior._pooled(rows, scored=prior.is_proper))
        sizes.append(len(rows))
        labels.update(rows.labels)
    if not steps:
        raise InputError("the iterator gave no chunks; expected one for each step")
    return Path(batches.labelled(prior, labels), stack(steps), np.array(sizes))


def update_path(prior: Model, /, *data: Any, every: int = 1, **known: Any) -> Path:
    """Return the posteriors after 0, `every`, 2·`every`, … and all rows. The rest is as for `update`.

    With an iterator of chunks, each chunk is one step. Time and memory are linear in the rows and steps.

    >>> import bayeszoo as bz
    >>> bz.update_path(bz.BetaBernoulli(a=1, b=1), [1, 1, 0]).table().round(3).reset_index()
       rows    a    b  log_evidence
    0     0  1.0  1.0         0.000
    1     1  2.0  1.0        -0.693
    2     2  3.0  1.0        -1.099
    3     3  3.0  2.0        -2.485
    """
    prior, every = batches.require_model("prior", prior), parameters.whole("every", every, 1)
    if streams.is_stream(data, known):
        if every != 1 or streams.uses_dask(data, known):
            raise InputError("a path takes data in memory, or an iterator whose every chunk is one step")
        return _path_of_chunks(prior, data, known)
    rows = prior._data(*data, **known)
    codes = np.arange(len(rows)) // min(every, len(rows) + 1)
    sizes = np.bincount(codes)
    with np.errstate(over="ignore", invalid="ignore"):
        if every == 1:
            steps = prior._each(rows, scored=prior.is_proper)
        else:
            steps = prior._grouped(rows, codes, len(sizes), scored=prior.is_proper)
    return Path(batches.labelled(prior, rows.labels), steps, sizes)
