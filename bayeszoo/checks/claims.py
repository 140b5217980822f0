"""A verdict on claims about the posterior of any PyMC model."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pymc as pm

from bayeszoo.analytic.core.distribution import Distribution
from bayeszoo.analytic.core.errors import InputError, unknown_name
from bayeszoo.analytic.core.summary import element_label
from bayeszoo.analytic.core.types import Array, Seed, Values
from bayeszoo.checks.conjugate import claims_of, require_same_unknowns
from bayeszoo.checks.engine.sampling import Unconstrained
from bayeszoo.checks.judge import SAMPLES, judge
from bayeszoo.checks.marginals import Marginal, is_law
from bayeszoo.checks.mcmc import FALSE_ALARM_RATE
from bayeszoo.checks.report import Report
from bayeszoo.checks.subject import Quantity, Subject, element, is_circular, unwrapped

type Shapes = Mapping[str, tuple[int, ...]]


def check_model(
    model: Any,
    claims: Any,
    *,
    mcmc: bool = True,
    samples: int = SAMPLES,
    tune: int = 400,
    chains: int = 4,
    seed: Seed = 0,
    rate: float = FALSE_ALARM_RATE,
) -> Report:
    """Check what you claim about the posterior of a `pm.Model`. The options are those of `check`.

    `claims` is one of:

    - a mapping from names of unknowns or deterministics to SciPy, PreliZ or bayeszoo distributions.
      These are marginals and get the MCMC test; a claim for a model's only unknown gets both tests,
      and needs no name.
    - a function that takes the unknowns, by name or as one mapping, and returns their joint log density,
      normalised or not. It gets the density test.
    - a bayeszoo model with the same unknowns, such as `NormalGamma(…)`. It gets both tests.

    >>> import bayeszoo as bz, pymc as pm, scipy.stats
    >>> with pm.Model() as model:
    ...     p = pm.Beta("p", 2, 2)
    ...     x = pm.Bernoulli("x", p, observed=[1, 1, 0, 1])
    >>> bz.check_model(model, {"p": scipy.stats.beta(5, 3)}).verdict
    'pass'
    """
    subject = subject_of(model, claims)
    return judge(subject, mcmc=mcmc, samples=samples, tune=tune, chains=chains, seed=seed, rate=rate)


def subject_of(model: Any, claims: Any) -> Subject:
    """Return a model with claims of any kind that `check_model` takes."""
    if not isinstance(model, pm.Model) or not model.free_RVs:
        raise InputError(f"model is {model!r:.80}; expected a pm.Model with at least one unknown")
    space = Unconstrained(model)
    start = {name: x[0] for name, x in space.constrain(space.start[None]).items()}
    shapes = {name: np.shape(x) for name, x in start.items()}
    free = {rv.name: shapes[rv.name] for rv in model.free_RVs}
    subject = Subject(model.name or "model", model)
    if len(free) == 1 and is_law(claims):
        claims = dict.fromkeys(free, claims)
    if isinstance(claims, Distribution):
        require_same_unknowns(claims, free)
        subject = replace(subject, **claims_of(claims, model, labelled_like=claims))
    elif isinstance(claims, Mapping) and claims:
        subject = _with_marginals(subject, claims, shapes)
    elif callable(claims) and not is_law(claims):
        note = "A joint density has no exact summaries: MCMC only chose the points at which it was tested."
        of_point = _of_mapping(claims, {name: start[name] for name in free})
        subject = replace(subject, log_density=_batched(of_point), notes=(note,))
        subject = _with_unclaimed(subject, free)
    else:
        raise InputError(
            f"claims is {claims!r:.80}; expected a mapping from names to distributions, "
            "a function that returns the joint log density, or a bayeszoo model"
        )
    return subject


def _with_marginals(subject: Subject, claims: Mapping[str, Any], shapes: Shapes) -> Subject:
    model = subject.model
    for name in claims:
        if name not in shapes:
            raise unknown_name("variable", name, shapes)
    marginals = {
        name: Marginal(name, claim, shapes[name], model[name].dtype) for name, claim in claims.items()
    }
    centres = {name: marginal.centre() for name, marginal in marginals.items() if is_circular(model, name)}
    tidy = partial(unwrapped, centres=centres)
    quantities = [
        Quantity(label, element(name, index), marginal.law_of(index), group=name if marginal.joint else None)
        for name, marginal in marginals.items()
        for label, index in _elements(model, name, shapes[name])
    ]
    subject = replace(
        subject,
        quantities=tuple(quantities),
        draw=lambda n, rng: tidy({name: marginal.draw(n, rng) for name, marginal in marginals.items()}),
        tidy=tidy,
    )
    free = [rv.name for rv in model.free_RVs]
    if len(free) == 1 and free[0] in marginals and marginals[free[0]].joint:
        return replace(
            subject, log_density=_batched(lambda values: marginals[free[0]].log_density(values[free[0]]))
        )
    left = {name: shapes[name] for name in free if name not in marginals}
    untested = ["the joint density", "dependence between the claimed marginals"][: 1 + (len(quantities) > 1)]
    untested += [f"{name}, of which nothing was claimed" for name in left]
    return _with_unclaimed(replace(subject, notes=(f"Not tested: {'; '.join(untested)}.",)), left)


def _with_unclaimed(subject: Subject, shapes: Shapes) -> Subject:
    """Add rows for unknowns that have no claimed summaries, since their chains too must be sound."""
    model = subject.model
    extra = [
        Quantity(label, element(name, index), group=None)
        for name, shape in shapes.items()
        for label, index in _elements(model, name, shape)
    ]
    angles = [name for name in shapes if is_circular(model, name)]

    def tidy(draws: Values) -> Values:
        centres = {name: np.angle(np.exp(1j * draws[name]).sum(axis=(0, 1))) for name in angles}
        return unwrapped(subject.tidy(draws), centres)

    unclaimed = frozenset(quantity.name for quantity in extra)
    return replace(subject, quantities=(*subject.quantities, *extra), unclaimed=unclaimed, tidy=tidy)


def _elements(model: Any, name: str, shape: tuple[int, ...]) -> Iterator[tuple[str, tuple[int, ...]]]:
    dims = model.named_vars_to_dims.get(name) or (None,) * len(shape)
    axes = [model.coords.get(dim) or tuple(range(size)) for dim, size in zip(dims, shape, strict=True)]
    return ((element_label(name, axes, index), index) for index in np.ndindex(*shape))


def _of_mapping(function: Callable[..., Any], point: Values) -> Callable[[Values], Any]:
    """Return the user's function as one of a mapping. A call at `point` shows how it takes the unknowns."""
    signature = inspect.signature(function)
    ways: list[Callable[[Values], Any]] = []
    if _accepts(signature, **point):
        ways.append(lambda values: function(**values))
    if _accepts(signature, point):
        ways.append(function)
        if len(point) == 1:
            ways.append(lambda values: function(*values.values()))
    if not ways:
        raise InputError(
            f"claims takes {signature}; expected it to take {', '.join(point)}, or one mapping of them"
        )
    for way in ways:
        with suppress(TypeError, LookupError, AttributeError, ValueError), np.errstate(all="ignore"):
            way(point)
            return way
    return ways[0]


def _batched(function: Callable[[Values], Any]) -> Callable[[Values], Array]:
    """Return a function of many points from a function of one."""

    def at(point: dict[str, Any]) -> float:
        value = np.asarray(function(point))
        if value.size != 1 or value.dtype.kind not in "iuf":
            raise InputError(f"claims returned {value!r:.80}; expected one number, the joint log density")
        return float(value.item())

    return lambda points: np.array(
        [at(dict(zip(points, point, strict=True))) for point in zip(*points.values(), strict=True)]
    )


def _accepts(signature: inspect.Signature, /, *arguments: Any, **keywords: Any) -> bool:
    try:
        signature.bind(*arguments, **keywords)
    except TypeError:
        return False
    return True
