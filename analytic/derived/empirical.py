"""Empirical Bayes: the prior that makes the data of all groups most probable."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import scipy

from bayeszoo.analytic.core import linalg
from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.special import share
from bayeszoo.analytic.core.statistics import Statistic
from bayeszoo.analytic.core.types import Array, Real
from bayeszoo.analytic.derived.batches import Model, flat_like, labelled
from bayeszoo.analytic.derived.conversions import family_name
from bayeszoo.analytic.derived.groups import Groups, update_groups

MOST_FREE_VALUES = 200
# How far below one group's worth of data, in logarithms, the search may take a prior's strength.
_WEAKEST = 60.0


class _Knob(NamedTuple):
    """Free values that set one piece of a prior's state; at 0 they give that of the pooled posterior.

    `power` is how fast each grows with the log of the number of rows, and is 0 for a location.
    """

    power: Array
    state: Callable[[Array, dict[str, Real]], Real]


def _location_knob(pooled: Model, groups: int) -> _Knob:
    loc = np.asarray(vars(pooled)["loc"])
    # Steps are in units of one group's uncertainty, along its principal directions.
    count = 50 + 4 * loc.size
    draws = next(iter(pooled.sample(count, seed=0).values())).reshape(count, -1) - loc.ravel()
    spread = linalg.triangular_root(draws) * np.sqrt(groups / count)
    return _Knob(np.zeros(loc.size), lambda free, _: loc + (free @ spread).reshape(loc.shape))


def _root_knob(root: Array) -> _Knob:
    rows, columns = np.triu_indices(len(root))

    def state(free: Array, _: dict[str, Real]) -> Real:
        factor = np.zeros_like(root)
        factor[rows, columns] = np.where(rows == columns, 1.0, free)
        return np.exp(free[rows == columns])[:, None] * factor @ root

    return _Knob((rows == columns) / 2, state)


def _knob(name: str, pooled: Model, groups: Groups) -> _Knob:
    values = vars(pooled)
    value = np.asarray(values[name])
    if name == "loc":
        return _location_knob(pooled, len(groups))
    if name.endswith("root"):
        return _root_knob(value)
    if name == "scale" and "sigma" in values:  # a standard deviation, which data shrink
        return _Knob(np.array([0.5]), lambda free, _: value * np.exp(-free[0]))
    if "count" in values and name != "count":  # a sum over pseudo-observations, free through their mean
        own = groups.hyperparameters
        mean, step = value / values["count"], np.nanstd(share(own[name], own["count"]))
        return _Knob(np.zeros(1), lambda free, state: state["count"] * (mean + free[0] * step))
    floor = len(values["_root"]) - 1 if name == "df" else 0
    return _Knob(
        np.ones(value.size), lambda free, _: floor + (value - floor) * np.exp(free.reshape(value.shape))
    )


def _distinct(statistic: Statistic) -> tuple[Statistic, Array]:
    """Return each different statistic once, and how many groups have it; small counts repeat a lot."""
    fields = [field.reshape(len(field), -1) for name, field in vars(statistic).items() if name != "log_base"]
    _, first, repeats = np.unique(np.hstack(fields), axis=0, return_index=True, return_counts=True)
    return statistic[first], repeats


def _minimum(cost: Callable[[Array], float], start: Array, bounds: Any, *, is_smooth: bool) -> Array:
    options: dict[str, Any]
    if is_smooth:
        options = {"ftol": 1e-15, "gtol": 1e-9, "maxiter": 1000, "maxfun": 10**6, "maxcor": 30}
        result = scipy.optimize.minimize(
            cost, start, method="L-BFGS-B", jac="3-point", bounds=bounds, options=options
        )
    else:
        simplex = np.vstack([start, start - np.eye(len(start)) / 2])
        options = {"xatol": 1e-4, "fatol": 1e-8, "maxiter": 2000, "initial_simplex": simplex}
        result = scipy.optimize.minimize(cost, start, method="Nelder-Mead", bounds=bounds, options=options)
    if result.nit >= options["maxiter"] or not np.isfinite(result.fun):
        raise InputError("the search for the best prior did not converge; state a prior instead")
    return np.asarray(result.x)


class _Candidates:
    """The priors among which to search, each given by a vector of free values."""

    def __init__(self, groups: Groups) -> None:
        prior, self._facts = groups.prior, {}
        if "population" in prior.hyperparameter_names:
            # Each group has a population of its own, whose size is a fact and is not fitted.
            self._facts = {name: vars(prior)[name] for name in ("population", "found")}
            groups = groups.with_prior(prior._with(population=self._facts["population"] * len(groups)))
        else:
            # Starting from the data alone keeps the given prior's values, and their units, out of the fit.
            with suppress(InputError):  # a user's own model may have no flat prior
                from_flat = groups.with_prior(flat_like(prior))
                groups = from_flat if from_flat.pooled().is_proper else groups
        self._pooled = groups.pooled()
        self._pooled._require_proper("empirical prior")
        # Sums over pseudo-observations constrain each other, so only a constructor can judge them.
        self._has_sums = "count" in prior.hyperparameter_names
        self.is_smooth = not self._has_sums and family_name(type(prior)) != "Pareto"
        names = prior.hyperparameter_names if self._has_sums else prior._state_names()
        self._knobs = {name: _knob(name, self._pooled, groups) for name in names if name not in self._facts}
        self.power = np.concatenate([knob.power for knob in self._knobs.values()])

    def prior(self, free: Array) -> Model:
        state: dict[str, Real] = dict(self._facts)
        for name, knob in self._knobs.items():
            state[name], free = knob.state(free[: len(knob.power)], state), free[len(knob.power) :]
        if self._has_sums:
            return type(self._pooled)(**state, **self._pooled.constants)
        return self._pooled._with(**state, _known_proper=True)


def empirical_bayes(groups: Groups | Model, /, *data: Any, **known: Any) -> Model:
    """Return the prior that maximises the evidence of all groups, Σ log p(rows of group g | prior).

    Pass `Groups`, or the arguments of `update_groups`. `groups.with_prior(…)` then shrinks each group
    towards the others. Where groups differ no more than chance would have it, the maximum is a prior of
    infinite strength; the search stops at the strength of all the rows pooled.

    >>> import bayeszoo as bz
    >>> hits, tries = [0, 30, 12, 45, 8, 21], [12, 100, 100, 120, 90, 110]
    >>> groups = bz.update_groups(bz.BetaBinomial(1, 1), hits, trials=tries, by=list("abcdef"))
    >>> round(float(groups.with_prior(bz.empirical_bayes(groups))["a"].marginal().mean()), 2)
    0.1
    """
    if data or known or not isinstance(groups, Groups):
        groups = update_groups(groups, *data, **known)
    if (count := int(np.count_nonzero(groups._statistic().count))) < 2:
        raise InputError("there is one group; a prior can be fitted only across two or more")
    candidates = _Candidates(groups)
    if len(power := candidates.power) > MOST_FREE_VALUES:
        raise InputError(f"this prior has {len(power)} free values; at most {MOST_FREE_VALUES} can be fitted")
    statistic, repeats = _distinct(groups._statistic())
    start = -power * np.log(count)
    # Measured from the start, the cost is free of the data's units and of their number.
    at_start = candidates.prior(start)._log_evidence(statistic)

    def cost(free: Array) -> float:
        try:
            with np.errstate(all="ignore"):
                loss = repeats @ (at_start - candidates.prior(free)._log_evidence(statistic)) / count
        except InputError:
            return np.inf
        return float(loss) if np.isfinite(loss) else np.inf

    bounds = [(own - _WEAKEST * p, 0.0) if p else (None, None) for own, p in zip(start, power, strict=True)]
    best = _minimum(cost, start, bounds, is_smooth=candidates.is_smooth)
    # Without a maximum, some strength, or all of them together, could go on falling at no cost.
    least, is_at_bound = cost(best), np.any((best - start)[power > 0] < (3 - _WEAKEST) * power[power > 0])
    for weaker in (power, *np.diag(power)[power > 0]):
        if is_at_bound or cost(best - 3 * weaker) < least + 1e-7:
            raise InputError(
                "these groups do not determine a prior: the evidence grows as it tends to an improper one. "
                "That happens when no group varies within itself, or an outcome never occurs. "
                "State a prior instead."
            )
    fitted = candidates.prior(best)._settle()
    if fitted._sizes():
        return fitted
    # The constructor puts scalars in their usual range, such as an angle between -pi and pi.
    return labelled(type(fitted)(**fitted.hyperparameters, **fitted.constants), groups.prior._labels)
