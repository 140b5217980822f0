"""Exact cross-validation: each row's predictive density under a posterior that never saw it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayeszoo.analytic.core import parameters
from bayeszoo.analytic.core.data import Data
from bayeszoo.analytic.core.errors import ImproperError, InputError
from bayeszoo.analytic.core.record import read_only
from bayeszoo.analytic.core.statistics import Statistic, concatenate, stack
from bayeszoo.analytic.core.types import Array, Seed
from bayeszoo.analytic.derived import batches
from bayeszoo.analytic.derived.batches import Model
from bayeszoo.analytic.derived.grouping import encode


@dataclass(frozen=True, eq=False)
class Scores:
    """The held-out log predictive density of each row. `a - b` pairs two models' scores row by row."""

    pointwise: Array

    @property
    def elpd(self) -> float:
        """The sum over the rows; higher is better."""
        return float(self.pointwise.sum())

    @property
    def se(self) -> float:
        """The standard error of that sum, sqrt(n · variance), as ArviZ gives it."""
        rows = len(self.pointwise)
        return float(np.sqrt(rows * self.pointwise.var(ddof=1))) if rows > 1 else np.nan

    def __sub__(self, other: "Scores") -> "Scores":
        if len(self.pointwise) != len(other.pointwise):
            raise InputError(
                f"the scores have {len(self.pointwise)} and {len(other.pointwise)} rows; expected the same"
            )
        return Scores(read_only(self.pointwise - other.pointwise))

    def __repr__(self) -> str:
        return f"Scores(elpd={self.elpd:.6g}, se={self.se:.3g}, rows={len(self.pointwise)})"


def _all_but_each[S: Statistic](parts: S, outside: S) -> S:
    """Return, for each member of a batch, the total of `outside` and of all the others.

    Subtracting a member from the total would lose every digit where that member is an outlier. So members
    are paired off, and each gets its partner plus all that lies outside the pair: three merges a member.
    """
    size = len(parts.count)
    if size == 1:
        return outside[None]
    even = concatenate([parts, parts[:1].empty()]) if size % 2 else parts
    places = np.arange(size)
    return _all_but_each(even[0::2] + even[1::2], outside)[places // 2] + even[places ^ 1]


def _rows(method: str, prior: Model, data: tuple[Any, ...], known: Mapping[str, Any]) -> Data:
    rows = batches.require_model("prior", prior)._unweighted(method, data, known)
    if not len(rows):
        raise InputError(f"{method} needs at least one row")
    # Updating once refuses what no single row shows, such as more draws than a population holds.
    prior._finished(prior._pooled(rows, scored=False), {})
    return rows


def _trained(prior: Model, statistic: Statistic, part: str, labels: Any) -> Model:
    trained = batches.posteriors(prior, statistic)
    if not (proper := batches.proper_members(trained)).all():
        raise ImproperError(
            f"without {part} {labels[int(np.argmin(proper))]!r} the posterior is improper, so it cannot be "
            "scored. Start from a proper prior."
        )
    return trained._with(_known_proper=True)


def loo(prior: Model, /, *data: Any, **known: Any) -> Scores:
    """Return the exact leave-one-out scores, log p(row i | all other rows), in time linear in the rows.

    >>> import bayeszoo as bz, numpy as np
    >>> np.exp(bz.loo(bz.BetaBernoulli(a=1, b=1), [1, 1, 0]).pointwise).round(6)
    array([0.5 , 0.5 , 0.25])
    """
    rows = _rows("loo", prior, data, known)
    first = prior._pooled(rows.take(slice(1)), scored=False)
    blocks = batches.block_slices(len(rows), sum(map(np.size, vars(first).values())))
    totals = stack([prior._pooled(rows.take(block), scored=False) for block in blocks])
    outside, scores = _all_but_each(totals, first.empty()), np.empty(len(rows))
    for number, block in enumerate(blocks):
        own = rows.take(block)
        others = _all_but_each(prior._each(own, scored=False), outside[number])
        scores[block] = _trained(prior, others, "row", range(len(rows))[block])._log_predictive(own)
    return Scores(read_only(scores))


def kfold(prior: Model, /, *data: Any, folds: Any = 10, seed: Seed = 0, **known: Any) -> Scores:
    """Return the exact K-fold scores, log p(row i | the rows of all other folds).

    `folds` is a number of random folds of equal size, or a label for each row, to leave out whole groups.

    >>> import bayeszoo as bz, numpy as np
    >>> scores = bz.kfold(bz.BetaBernoulli(a=1, b=1), [1, 1, 0], folds=["a", "a", "b"])
    >>> np.exp(scores.pointwise).round(3)
    array([0.333, 0.333, 0.25 ])
    """
    rows = _rows("kfold", prior, data, known)
    if np.isscalar(folds):
        if (count := parameters.whole("folds", folds, 2)) > len(rows):
            raise InputError(f"folds is {count}; expected no more than the {len(rows)} rows")
        folds = parameters.generator(seed).permutation(len(rows)) % count
    coded = encode("folds", folds, len(rows))
    used = np.bincount(coded.codes, minlength=len(coded.labels)) > 0
    codes, labels = (np.cumsum(used) - 1)[coded.codes], coded.labels[used].tolist()
    if len(labels) < 2:
        raise InputError("folds has one label; expected two or more")
    parts = prior._grouped(rows, codes, len(labels), scored=False)
    trained = _trained(prior, _all_but_each(parts, parts[0].empty()), "fold", labels)
    return Scores(read_only(batches.paired_log_predictive(trained, codes, rows)))
