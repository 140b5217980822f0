"""A prior from what a person can state: an interval, and perhaps a mean."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import optimize, special, stats

from bayeszoo.analytic.core import parameters
from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.numbers import require
from bayeszoo.analytic.core.record import call_checked
from bayeszoo.analytic.core.types import Real
from bayeszoo.analytic.derived.batches import Model
from bayeszoo.analytic.derived.conversions import family_name

type _Pair = tuple[Real, Real]


class _Shape(NamedTuple):
    """A family of two parameters. With its mean or one quantile fixed, a strength s is left to choose."""

    support: tuple[float, float]
    cdf: Callable[[Real, Real, float], Real]
    with_mean: Callable[[Real, float], _Pair]
    with_quantile: Callable[[Real, float, float], _Pair] | None = None


_SHAPES = {
    "beta": _Shape(
        (0, 1),
        special.betainc,
        lambda s, mean: (s * mean, s * (1 - mean)),
        lambda s, x, q: (special.btdtria(q, s, x), s),
    ),
    "gamma": _Shape(
        (0, np.inf),
        lambda shape, rate, x: special.gammainc(shape, rate * x),
        lambda s, mean: (s, s / mean),
        lambda s, x, q: (s, special.gammaincinv(s, q) / x),
    ),
    "inverse gamma": _Shape(
        (0, np.inf),
        lambda shape, scale, x: special.gammaincc(shape, scale / x),
        lambda s, mean: (s + 1, s * mean),
        lambda s, x, q: (s, special.gammainccinv(s, q) * x),
    ),
    "Pareto": _Shape(
        (0, np.inf),
        lambda shape, scale, x: -np.expm1(shape * np.log(np.minimum(scale / x, 1))),
        lambda s, mean: (s + 1, mean * s / (s + 1)),
        lambda s, x, q: (s, x * (1 - q) ** (1 / s)),
    ),
    "von Mises": _Shape(
        (-np.inf, np.inf), lambda loc, kappa, x: stats.vonmises.cdf(x - loc, kappa), lambda s, mean: (mean, s)
    ),
}
_LOG_STRENGTHS = np.arange(40, -25, -0.25)


def _interval(argument: str, value: Any, support: tuple[float, float]) -> tuple[float, float]:
    ends = parameters.vector(argument, value).values
    if len(ends) != 2 or not support[0] <= ends[0] < ends[1] <= support[1]:
        raise InputError(
            f"{argument} is {value!r:.60}; expected (lower, upper), in order, "
            f"from {support[0]:g} to {support[1]:g}"
        )
    return ends[0], ends[1]


def _mean(value: Any, lower: float, upper: float) -> float:
    mean = parameters.real("mean", value)
    require("mean", lower < mean < upper, mean, f"a number inside the interval, from {lower:g} to {upper:g}")
    return mean


def _strength(mass: Callable[[Real], Real], prob: float) -> float:
    """Return the greatest strength at which the interval holds just `prob`."""
    with np.errstate(all="ignore"):
        masses = mass(np.exp(_LOG_STRENGTHS))
        crossings = np.flatnonzero((masses[:-1] >= prob) & (masses[1:] < prob))
        if not len(crossings):
            raise InputError(
                f"no prior of this family puts {prob:g} of its mass in that interval; restate it"
            )
        # A little wider than the step, in case the answer lies on its end.
        bracket = _LOG_STRENGTHS[crossings[0] : crossings[0] + 2] + np.array([1e-6, -1e-6])
        return float(np.exp(optimize.brentq(lambda log: mass(np.exp(log)) - prob, *bracket, xtol=1e-14)))


def _fit(shape: _Shape, interval: Any, mean: Any, prob: float, argument: str = "interval") -> _Pair:
    lower, upper = _interval(argument, interval, shape.support)
    if mean is not None or (with_quantile := shape.with_quantile) is None:
        centre = _mean((lower + upper) / 2 if mean is None else mean, lower, upper)

        def mass(s: Real) -> Real:
            return shape.cdf(*shape.with_mean(s, centre), upper) - shape.cdf(
                *shape.with_mean(s, centre), lower
            )

        return shape.with_mean(_strength(mass, prob), centre)
    if lower in shape.support or upper in shape.support:
        raise InputError(
            f"{argument} reaches the edge of what is possible, so it has no tail there; give a mean"
        )
    tail = (1 - prob) / 2
    strength = _strength(lambda s: shape.cdf(*with_quantile(s, lower, tail), upper) - tail, prob)
    return with_quantile(strength, lower, tail)


def _location(interval: Any, mean: Any, prob: float, cdf: Callable[[Real], Real]) -> _Pair:
    """Return the centre and scale of a symmetric distribution."""
    lower, upper = _interval("interval", interval, (-np.inf, np.inf))
    loc, width = _mean((lower + upper) / 2 if mean is None else mean, lower, upper), upper - lower
    return loc, width / _strength(
        lambda s: cdf(s * (upper - loc) / width) - cdf(s * (lower - loc) / width), prob
    )


def _dirichlet(interval: Any, mean: Any, prob: float) -> Any:
    if mean is None:
        raise InputError("a Dirichlet prior needs mean, with one probability for each category")
    chances, names = parameters.vector("mean", mean)
    require("mean", np.isclose(chances.sum(), 1), chances.sum(), "probabilities that sum to 1")
    alpha = sum(_fit(_SHAPES["beta"], interval, chances[0], prob)) * chances
    return dict(zip(names, alpha, strict=True)) if names else alpha


def elicit[M: Model](
    model: type[M],
    /,
    *,
    interval: Any,
    mean: Any = None,
    prob: float = 0.95,
    sd_interval: Any = None,
    **constants: Any,
) -> M:
    """Return the prior whose unknown has this mean, and lies in the interval with chance `prob`.

    Without a mean, the two tails are equal. For an unknown mean and spread, `interval` is that of mu and
    `sd_interval` that of the data's standard deviation. For a Dirichlet, `mean` has every category's
    probability and `interval` is that of the first.

    >>> import bayeszoo as bz
    >>> prior = bz.elicit(bz.BetaBernoulli, mean=0.03, interval=(0.01, 0.06))
    >>> law = prior.marginal()
    >>> round(float(law.mean()), 6), round(float(law.cdf(0.06) - law.cdf(0.01)), 6)
    (0.03, 0.95)
    """
    family, prob = family_name(model), parameters.probability("prob", prob)
    values: tuple[Any, ...]
    if (sd_interval is not None) != (family in ("normal-gamma", "normal-inverse-gamma")):
        raise InputError("sd_interval is needed for an unknown mean and spread together, and only there")
    if sd_interval is not None:
        lower, upper = _interval("sd_interval", sd_interval, (0, np.inf))
        shape, rate = _fit(_SHAPES["inverse gamma"], (lower**2, upper**2), None, prob, "sd_interval")
        loc, scale = _location(interval, mean, prob, partial(special.stdtr, 2 * shape))
        values = loc, rate / (shape * scale**2), shape, rate
    elif family == "normal":
        values = _location(interval, mean, prob, special.ndtr)
    elif family == "Dirichlet":
        values = (_dirichlet(interval, mean, prob),)
    elif family in _SHAPES:
        if family == "von Mises" and np.ptp(_interval("interval", interval, (-np.inf, np.inf))) >= 2 * np.pi:
            raise InputError("interval covers the whole circle; expected an arc, in radians")
        values = _fit(_SHAPES[family], interval, mean, prob)
    else:
        raise InputError(
            f"one mean and interval cannot set the prior of {model.__name__}; give its hyperparameters"
        )
    return call_checked(model.__name__, partial(model, *values), **constants)
