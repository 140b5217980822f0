"""The density test: a model's joint log density less the claimed posterior's must be the log evidence."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np
import pytensor.tensor as pt
from pymc.distributions.transforms import Ordered, _default_transform
from pymc.logprob.basic import transformed_conditional_logp
from pymc.logprob.transforms import ChainedTransform, IntervalTransform, LogOddsTransform, LogTransform
from pymc.logprob.utils import replace_rvs_by_values

from bayeszoo.analytic.core.types import Array, Values
from bayeszoo.checks.engine.graph import Graph, jostled

type Verdict = Literal["pass", "fail", "inconclusive"]

POINTS = 24
# A gap between log densities is a relative error of the density, so these do not depend on units.
TOLERANCE = 1e-9
# A larger gap is excused only up to this many times the rounding error measured at the same point.
ROUNDING_MARGIN = 32
# Where that excuses more than this, the point proves nothing.
COARSEST = 1e-6
_BOUNDING = (ChainedTransform, IntervalTransform, LogOddsTransform, LogTransform, Ordered)


@dataclass(frozen=True)
class DensityResult:
    """The verdict, its reason as a clause, and the largest gap between log densities that it rests on."""

    verdict: Verdict
    reason: str
    error: float
    # True where the claim has the model's shape, and only the evidence or the normalising constant is off.
    constant_only: bool = False


class JointDensity:
    """A model's joint log density, over its free variables as declared and with no transforms."""

    def __init__(self, model: Any, *, prior_only: bool = False) -> None:
        self._variables = model.free_RVs
        values = model.rvs_to_values | {rv: rv.type(name=rv.name) for rv in model.free_RVs}
        terms = transformed_conditional_logp(
            model.basic_RVs, rvs_to_values=values, rvs_to_transforms=dict.fromkeys(model.basic_RVs)
        )
        terms = terms[: len(model.free_RVs)] if prior_only else terms
        extra = [*_walls(model), *([] if prior_only else model.potentials)]
        terms += replace_rvs_by_values(extra, rvs_to_values=values)
        total = pt.add(0.0, *(pt.as_tensor(term, allow_xtensor_conversion=True).sum() for term in terms))
        self._graph = Graph([values[rv] for rv in model.free_RVs], [total])

    def __call__(self, points: Values) -> Array:
        """Return the log density at each point along the first axis."""
        return self._at_each(points, lambda point: self._graph(*point)[0], -np.inf)

    def rounding(self, points: Values, rng: np.random.Generator) -> Array:
        """Return the size of the rounding error at each point."""

        def size(point: list[Array]) -> Any:
            value, errors = self._graph.rounding_errors(*point, rng=rng, repeats=2)
            return np.abs(errors).max() if np.isfinite(value) else 0.0

        return self._at_each(points, size, np.inf)

    def _at_each(self, points: Values, function: Callable[[list[Array]], Any], singular: float) -> Array:
        columns = [np.asarray(points[rv.name], dtype=rv.dtype) for rv in self._variables]
        results = np.empty(len(columns[0]))
        for i in range(len(results)):
            try:
                results[i] = function([column[i, ...] for column in columns])
            except np.linalg.LinAlgError:
                results[i] = singular
        return results


def _walls(model: Any) -> Iterator[Any]:
    """Yield terms that are -inf where a `transform=`, such as `ordered`, keeps an unknown out."""
    for rv in model.free_RVs:
        transform = model.rvs_to_transforms[rv]
        if isinstance(transform, _BOUNDING) and type(transform) is not type(
            _default_transform(rv.owner.op, rv)
        ):
            yield pt.switch(pt.isnan(transform.forward(rv, *rv.owner.inputs)), -np.inf, 0.0)


def density_test(
    joint: JointDensity,
    log_density: Callable[[Values], Array],
    points: Values,
    log_evidence: float | None,
    rng: np.random.Generator,
) -> DensityResult:
    """Compare the two densities at the points; without `log_evidence`, up to a constant."""
    held = np.all([_representable(np.asarray(x)) for x in points.values()], axis=0)
    points = {name: np.asarray(x)[held] for name, x in points.items()}
    with np.errstate(all="ignore"):
        true, claimed = joint(points), np.asarray(log_density(points), dtype=float)
        # A draw that rounds onto the edge of the support, where both are infinite, says nothing.
        usable = np.isfinite(true) | np.isfinite(claimed)
        usable &= (true != np.inf) & (claimed != np.inf)
        points = {name: x[usable] for name, x in points.items()}
        gaps = true[usable] - claimed[usable]
        if len(gaps) < 2 or (log_evidence is None and all((x == x[0]).all() for x in points.values())):
            reason = "the density test found too few distinct points that float64 can hold"
            return DensityResult("inconclusive", reason, np.nan)
        level = float(np.median(gaps[np.isfinite(gaps)])) if np.isfinite(gaps).any() else 0.0
        errors = _magnitude(gaps - (level if log_evidence is None else log_evidence))
        allowed = _allowances(errors, partial(_rounding, joint, log_density, points, rng))

    if (errors > allowed).any():
        worst = float(errors[errors > allowed].max())
        if np.isinf(worst):
            reason = "the claimed density is zero or undefined where the model's is not, or the reverse"
        elif log_evidence is not None and (_magnitude(gaps - level) <= allowed).all():
            reason = (
                f"the claim has the right shape, but its constant or the log evidence is off by {worst:.2g}"
            )
            return DensityResult("fail", reason, worst, constant_only=True)
        else:
            reason = f"the claimed log density differs from the model's by up to {worst:.2g}"
        return DensityResult("fail", reason, worst)
    sharp = (allowed <= COARSEST) | (errors <= TOLERANCE)
    if sharp.mean() < 0.5:
        reason = (
            f"float64 cannot decide the density test: rounding alone moves the log density by about "
            f"{np.median(allowed) / ROUNDING_MARGIN:.1g}, as happens with data far from zero, huge counts or "
            "nearly collinear columns"
        )
        return DensityResult("inconclusive", reason, float(errors.max()))
    error = float(errors[sharp].max())
    constant = "up to a constant" if log_evidence is None else "and evidence"
    reason = (
        f"the density {constant} {'matches' if log_evidence is None else 'match'} the model's to {error:.1g}"
    )
    return DensityResult("pass", reason, error)


def _representable(x: Array) -> Array:
    """Say which draws survived rounding: a diffuse claim's may overflow, or be singular matrices."""
    held: Array = np.isfinite(x).all(axis=tuple(range(1, x.ndim)))
    if _symmetric(x[held]) and (np.diagonal(x[held], axis1=-2, axis2=-1) > 0).all():
        spread = np.sqrt(np.diagonal(x[held], axis1=-2, axis2=-1))
        condition = np.linalg.cond(x[held] / spread[..., None] / spread[..., None, :])
        held[held] = (condition < 1e12).all(axis=tuple(range(1, condition.ndim)))
    return held


def _symmetric(x: Array) -> bool:
    return (
        x.ndim > 2
        and x.size > 0
        and x.dtype.kind == "f"
        and x.shape[-1] == x.shape[-2]
        and np.allclose(x, x.mT, atol=0)
    )


def _magnitude(gaps: Array) -> Array:
    return np.where(np.isnan(gaps), np.inf, np.abs(gaps))


def _allowances(errors: Array, rounding: Callable[[int], float]) -> Array:
    """Return the gap excused at each point, measuring rounding only as far as the verdict needs."""
    if errors.max() <= TOLERANCE:
        return np.full(len(errors), TOLERANCE)
    # One measurement may be small by chance, so the typical size is a floor for all.
    typical = float(np.median([rounding(i) for i in np.linspace(0, len(errors) - 1, 5, dtype=int)]))
    allowed = np.full(len(errors), TOLERANCE + ROUNDING_MARGIN * typical)
    for i in np.argsort(-errors):
        if errors[i] > allowed[i]:
            allowed[i] = max(allowed[i], TOLERANCE + ROUNDING_MARGIN * rounding(i))
        if errors[i] > allowed[i]:
            break
    return allowed


def _rounding(
    joint: JointDensity,
    log_density: Callable[[Values], Array],
    points: Values,
    rng: np.random.Generator,
    i: int,
) -> float:
    """Return the rounding error of both routes at one point. A density that is zero there has none."""
    point = {name: x[i : i + 1] for name, x in points.items()}
    claimed, nearby = log_density(point), log_density({name: _nudged(x, rng) for name, x in point.items()})
    of_claim = np.where(np.isfinite(claimed), _magnitude(np.subtract(nearby, claimed)), 0.0)
    return float(of_claim[0] + _magnitude(joint.rounding(point, rng))[0])


def _nudged(x: Array, rng: np.random.Generator) -> Any:
    """Jostle the points, leaving symmetric matrices symmetric."""
    moved = jostled(x, rng)
    return (moved + moved.mT) / 2 if _symmetric(x) else moved
