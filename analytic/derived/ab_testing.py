"""Decisions between arms whose posteriors are independent."""

from collections.abc import Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from bayeszoo.analytic.core import parameters
from bayeszoo.analytic.core.errors import ImproperError, InputError, unknown_name
from bayeszoo.analytic.core.types import Array, Law
from bayeszoo.analytic.derived.axes import Axis, Placed
from bayeszoo.analytic.derived.contest import continuous_contest, discrete_contest, whole_masses
from bayeszoo.analytic.derived.differences import Difference, discrete_difference
from bayeszoo.analytic.derived.mixed_law import is_circular, is_discrete

if TYPE_CHECKING:
    import pandas as pd

MOST_ARMS = 1000


def _scalar_law(title: str, arm: Any, name: str | None, index: tuple[Hashable, ...]) -> Law:
    if hasattr(arm, "marginal"):
        try:
            law = arm.marginal(name, *index)
        except ImproperError as error:
            raise ImproperError(f"{title}: {error}") from None
        name = name or next(iter(arm.unknowns))
        if len(arm.unknowns[name]) > 0 and not index:
            raise InputError(f"{name} has several elements; pick one, as in (…, {name!r}, 0)")
        return law
    if not all(hasattr(arm, method) for method in ("cdf", "ppf", "dist")) or np.ndim(arm.median()):
        raise InputError(f"{title} is {arm!r:.60}; expected a posterior or a frozen SciPy distribution")
    if np.isnan(arm.median()):
        raise InputError(f"{title} is a distribution whose parameters are not valid")
    return arm


class _Arms:
    """Distributions made ready, once, for any contest or difference among them."""

    def __init__(self, laws: Sequence[Law]) -> None:
        if any(map(is_circular, laws)):
            raise InputError("an angle has no order, so no arm's can be highest; compare draws from `sample`")
        if len(kinds := set(map(is_discrete, laws))) > 1:
            raise InputError("some arms are whole numbers and some are continuous; expected one kind")
        self.laws, self.axis = laws, None if kinds.pop() else Axis.for_laws(laws)
        self.ready: list[Any] = [Placed(law, self.axis) if self.axis else whole_masses(law) for law in laws]

    def contest(self, *, highest: bool) -> tuple[Array, Array]:
        if self.axis is None:
            return discrete_contest(self.ready, highest=highest)
        return continuous_contest(self.ready, self.axis, highest=highest)

    def difference(self, b: int, a: int) -> Law:
        if self.axis is None:
            return discrete_difference(self.ready[b], self.ready[a])
        return Difference(self.laws[b], self.laws[a], self.axis, self.ready[b], self.ready[a])


def difference(b: Any, a: Any, name: str | None = None, *index: Hashable) -> Law:
    """Return the distribution of an unknown under `b` minus the same under `a`, like a frozen SciPy one.

    `name` and `index` pick the unknown, as for `marginal`.

    >>> import bayeszoo as bz
    >>> lift = bz.difference(bz.BetaBernoulli(2, 1), bz.BetaBernoulli(1, 1))
    >>> round(float(lift.sf(0)), 6), round(lift.mean(), 6)  # 2/3 and 1/6
    (0.666667, 0.166667)
    """
    return _Arms([_scalar_law("b", b, name, index), _scalar_law("a", a, name, index)]).difference(0, 1)


def ab_test(
    arms: Mapping[Any, Any] | Sequence[Any],
    name: str | None = None,
    *index: Hashable,
    control: Hashable = None,
    best: Literal["highest", "lowest"] = "highest",
    prob: float = 0.95,
) -> "pd.DataFrame":
    """Compare two or more arms on one scalar unknown, picked as for `marginal`, by quadrature.

        prob_best           P(this arm's value is the best of all)
        expected_loss       E[|best value - this arm's value|], the cost of choosing it
        prob_beats_control  P(this arm's value is better than the control's); the first arm by default
        difference          the mean of this arm's value minus the control's, with an interval of `prob`

    >>> import bayeszoo as bz
    >>> arms = bz.update_groups(bz.BetaBinomial(1, 1), [120, 150], trials=1000, by=["A", "B"])
    >>> bz.ab_test(arms)["prob_best"].round(3).to_dict()
    {'A': 0.025, 'B': 0.975}
    """
    import pandas as pd

    columns = compare_arms(arms, name, index, control, best, prob)
    labels = list(arms if isinstance(arms, Mapping) else range(len(arms)))
    return pd.DataFrame(columns, index=pd.Index(labels, name="arm", tupleize_cols=False))


def compare_arms(
    arms: Any, name: str | None, index: tuple[Hashable, ...], control: Hashable, best: str, prob: float
) -> dict[str, Array]:
    """Return the columns of `ab_test`."""
    prob = parameters.probability("prob", prob)
    if best not in ("highest", "lowest"):
        raise unknown_name("kind of best", best, ("highest", "lowest"))
    if not isinstance(arms, Mapping | list | tuple):
        raise InputError(f"arms is {arms!r:.60}; expected groups, or a mapping from labels to posteriors")
    if not 2 <= len(arms) <= MOST_ARMS:
        raise InputError(f"arms has {len(arms)} members; expected from 2 to {MOST_ARMS}")
    named = dict(arms.items() if isinstance(arms, Mapping) else enumerate(arms))
    if control is not None and control not in named:
        raise unknown_name("control", control, named)
    base, highest = 0 if control is None else list(named).index(control), best == "highest"
    ready = _Arms([_scalar_law(f"arm {label!r}", arm, name, index) for label, arm in named.items()])
    means = np.array([law.mean() for law in ready.laws], dtype=float)
    chances, losses = ready.contest(highest=highest)
    against_control = np.full((len(named), 4), np.nan)
    for arm in set(range(len(named))) - {base}:
        gap = ready.difference(arm, base)
        wins = gap.sf(0) if highest else gap.cdf(0 if ready.axis else -1)
        against_control[arm] = wins, gap.mean(), *gap.interval(prob)
    return {
        "mean": means,
        "prob_best": chances,
        "expected_loss": np.where(np.isfinite(means).all(), losses, np.nan),
        **dict(zip(("prob_beats_control", "difference", "lower", "upper"), against_control.T, strict=True)),
    }
