"""A posterior for each group of rows, from one prior."""

from collections.abc import Hashable, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from bayeszoo.analytic.core.errors import ImproperError, InputError
from bayeszoo.analytic.core.numbers import Names
from bayeszoo.analytic.core.statistics import Statistic
from bayeszoo.analytic.core.summary import Interval
from bayeszoo.analytic.core.types import Array
from bayeszoo.analytic.derived import batches
from bayeszoo.analytic.derived.batches import Model
from bayeszoo.analytic.derived.grouping import Partition, merge, partition, read_grouped

if TYPE_CHECKING:
    import pandas as pd


class Groups(Mapping[Hashable, Model]):
    """A read-only mapping from each group's label to its posterior, in sorted order.

        θ[g] ~ prior, independently for each group g        x ~ p(x | θ[its group])

    It holds the prior and one statistic for each group. `Groups(prior)` has seen no rows yet.

    >>> import bayeszoo as bz
    >>> groups = bz.Groups(bz.BetaBernoulli(1, 1)).update([1, 0, 1], by=["a", "b", "a"])
    >>> groups.update([1], by=["b"])["b"]
    BetaBernoulli(a=2, b=2)
    """

    _posteriors: Model

    def __init__(self, prior: Model) -> None:
        self._prior = batches.require_model("prior", prior)
        self._seen: Partition | None = None

    @classmethod
    def _of(cls, prior: Model, seen: Partition | None) -> "Groups":
        groups = cls(prior)
        if seen is not None:
            groups._prior, groups._seen = batches.labelled(prior, seen.data_labels), seen
            groups._posteriors = batches.posteriors(groups._prior, seen.statistic)
        return groups

    @property
    def prior(self) -> Model:
        """The prior that every group starts from."""
        return self._prior

    @property
    def by(self) -> Names:
        """The names of the columns that gave the labels, if they had any."""
        return self._seen.by if self._seen else ()

    @property
    def counts(self) -> "pd.Series":
        """The weighted number of rows in each group."""
        import pandas as pd

        return pd.Series(self._statistic().count, index=self._index(), name="count", copy=True)

    @property
    def hyperparameters(self) -> dict[str, Array]:
        """Each hyperparameter of the posteriors, with the groups along a first axis."""
        return batches.hyperparameter_arrays(self._batch())

    def update(self, *data: Any, **known: Any) -> "Groups":
        """Return the groups after more rows, labelled by `by=`. A new label starts from the prior."""
        seen = merge([self._seen, partition(self._prior, data, known, scored=False)])
        return self._of(self._prior, seen and seen.in_order())

    def with_prior(self, prior: Model) -> "Groups":
        """Return the posteriors that the same rows give under another prior of the same model."""
        batches.require_alike("prior", prior, self._prior)
        return self._of(batches.labelled(prior, self._prior._labels), self._seen)

    def pooled(self) -> Model:
        """Return the one posterior that all the rows give if the groups do not differ."""
        total = self._seen.statistic.total_of_batch() if self._seen else None
        return self._prior._finished(total, {}) if total is not None and total.count > 0 else self._prior

    def log_evidence(self, *data: Any, **known: Any) -> float:
        """Return the log probability of new rows, labelled by `by=`, summed over their groups."""
        if (new := partition(self._prior, data, known, scored=True)) is None:
            return 0.0
        batches.require_finite(new.statistic)
        return float(np.sum(self._before(new.labels, new.statistic, "evidence")._evidence(new.statistic)))

    def log_predictive(self, *data: Any, **known: Any) -> Array:
        """Return log p(row) for each new row taken alone, under the posterior of its group, `by=`."""
        if known.get("weights") is not None:
            raise InputError("log_predictive gives one value for each row and takes no weights")
        rows, coded = read_grouped(self._prior, *data, **known)
        used, codes = np.unique(coded.codes, return_inverse=True)
        like = self._prior._pooled(rows.take(slice(0)), scored=False)[None]
        before = self._before(tuple(coded.labels[used].tolist()), like, "predictive")
        return batches.paired_log_predictive(before, codes, rows)

    def summary(self, prob: float = 0.95, kind: Interval = "equal-tailed") -> "pd.DataFrame":
        """Return each group's count, and the mean, sd, median and interval of each of its unknowns.

        A group with too few rows to make an improper prior proper has NaN there.
        """
        table = batches.summary_of_batch(self._batch(), self._index(), prob, kind)
        table.insert(0, "count", np.repeat(self._statistic().count, len(table) // len(self)))
        return table

    def table(self) -> "pd.DataFrame":
        """Return one row for each group, with its count of rows and its posterior's hyperparameters."""
        table = batches.hyperparameter_table(self._batch(), self._index())
        table.insert(0, "rows" if "count" in table else "count", self._statistic().count)
        return table

    def __getitem__(self, label: Hashable) -> Model:
        position = self._positions[label]
        return self._posteriors._at(position)

    def __contains__(self, label: object) -> bool:
        return label in self._positions

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._seen.labels if self._seen else ())

    def __len__(self) -> int:
        return len(self._seen.labels) if self._seen else 0

    def __repr__(self) -> str:
        shown = [f"  {label!r}: {self[label]!r}" for label, _ in zip(self, range(10), strict=False)]
        more = [f"  … and {len(self) - 10} more"] if len(self) > 10 else []
        return "\n".join([f"{len(self)} groups from {self._prior!r}", *shown, *more])

    @cached_property
    def _positions(self) -> dict[Hashable, int]:
        return {label: position for position, label in enumerate(self)}

    def _statistic(self) -> Statistic:
        if self._seen is None:
            raise InputError("there are no groups yet; update with some rows first")
        return self._seen.statistic

    def _batch(self) -> Model:
        self._statistic()
        return self._posteriors

    def _index(self) -> "pd.Index":
        import pandas as pd

        index = pd.Index(list(self), tupleize_cols=len(self.by) > 1)
        return index.set_names(list(self.by) if len(self.by) == index.nlevels else ["group"])

    def _before(self, labels: Names, like: Statistic, wanted: str) -> Model:
        """Return a batch with these groups' posteriors; a group not yet seen has the prior."""
        places = np.array([self._positions.get(label, -1) for label in labels], dtype=np.intp)
        statistic = like.map(lambda field: np.zeros((len(labels), *field.shape[1:])))
        for name, field in vars(self._seen.statistic).items() if self._seen else ():
            vars(statistic)[name][places >= 0] = field[places[places >= 0]]
        batch = batches.posteriors(self._prior, statistic)
        if not (proper := batches.proper_members(batch)).all():
            label = labels[int(np.argmin(proper))]
            raise ImproperError(f"the group {label!r} is still improper, so it has no {wanted}")
        return batch._with(_known_proper=True)


def update_groups(prior: Model | Groups, /, *data: Any, **known: Any) -> Groups:
    """Return a posterior for each group of rows. `by=` gives each row's label; the rest is as for `update`.

    `by` may have several columns, and the labels are then tuples. The data may be an iterator of mappings
    such as {"x": …, "by": …}, or Dask collections; memory then grows only with the number of groups.

    >>> import bayeszoo as bz
    >>> groups = bz.update_groups(bz.BetaBinomial(1, 1), [0, 7, 2], trials=[12, 20, 5], by=["a", "b", "b"])
    >>> groups["b"]
    BetaBinomial(a=10, b=17)
    """
    return (prior if isinstance(prior, Groups) else Groups(prior)).update(*data, **known)
