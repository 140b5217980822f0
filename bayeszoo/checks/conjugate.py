"""A conjugate row and its data, as a twin, as a subject to check, and as exact draws."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pymc as pm
from pymc.logprob.basic import conditional_logp
from pytensor.graph.replace import graph_replace

from bayeszoo.analytic.core.data import Data
from bayeszoo.analytic.core.distribution import Distribution
from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.model import Conjugate
from bayeszoo.analytic.core.types import Array, Values
from bayeszoo.catalogue import entry_of
from bayeszoo.checks.answers import as_model
from bayeszoo.checks.marginals import is_law
from bayeszoo.checks.subject import Quantity, Subject, element, is_circular, unwrapped

# Each of three groups holds this many numbers at most: 2.4 GB in all.
MOST_CELLS = 1e8


def twin(prior: Conjugate[Any], *data: Any, **known: Any) -> Any:
    """Return the PyMC model of a prior and its data."""
    return twin_of_rows(prior, _rows(prior, data, known))


def twin_of_rows(prior: Conjugate[Any], rows: Data) -> Any:
    """Return the twin for data that are already validated. It gets no statistic of them."""
    given = {**prior.hyperparameters, **prior.constants}
    given = {name: np.array([*x.values()]) if isinstance(x, Mapping) else x for name, x in given.items()}
    labelled = prior._with(_labels={**prior.labels, **rows.labels})
    model = entry_of(prior).twin(**rows.arrays, **given, coords=labelled.coords)
    if rows.weights is not None:
        _weigh_rows(model, model[prior.observed], rows.weights)
    return model


def _weigh_rows(model: Any, observed: Any, weights: Array) -> None:
    """Add to each row's log likelihood what makes it count `weights` times."""
    # `pm.logp` would cut the unknowns off from a derived likelihood, such as a censored one.
    stand_ins, data = {rv: rv.type() for rv in model.free_RVs}, model.rvs_to_values[observed]
    by_row = conditional_logp({**stand_ins, observed: data})[data]
    by_row = graph_replace(by_row, {stand_in: rv for rv, stand_in in stand_ins.items()})
    pm.Potential("row_weights", by_row.T * (weights - 1), model=model)


def subject(prior: Conjugate[Any], *data: Any, claim: Any = None, **known: Any) -> Subject:
    """Return the twin, with the closed form's posterior or `claim` as what is claimed of it."""
    model = twin(prior, *data, **known)
    posterior = prior.update(*data, **known)
    posterior._require_proper("posterior to check")
    claim = as_model(prior, claim)
    if is_law(claim) or isinstance(claim, Mapping) or callable(claim):
        from bayeszoo.checks.claims import subject_of  # It builds on this module.

        details = {"prior": prior.hyperparameters, "constants": prior.constants}
        return replace(subject_of(model, claim), name=entry_of(prior).name, details=details)
    if claim is not None:
        require_same_unknowns(
            claim, {name: len_of(posterior, dims) for name, dims in posterior.unknowns.items()}
        )
    claimed = posterior if claim is None else claim

    def points(n: int, rng: np.random.Generator) -> Values:
        # The claim's own draws alone would miss a support that is too narrow.
        halves = posterior.sample(n // 2, rng), claimed.sample(n - n // 2, rng)
        return {name: np.concatenate([half[name] for half in halves]) for name in posterior.unknowns}

    notes = () if prior.is_proper else ("The prior is improper, so there is no evidence to test.",)
    return Subject(
        entry_of(prior).name,
        model,
        log_evidence=prior.log_evidence(*data, **known) if prior.is_proper else None,
        points=points,
        notes=notes,
        details={
            "prior": prior.hyperparameters,
            "constants": prior.constants,
            "posterior": claimed.hyperparameters,
        },
        **claims_of(claimed, model, labelled_like=posterior),
    )


def exact_groups(
    prior: Conjugate[Any], *data: Any, chains: int, samples: int, seed: np.random.Generator, **known: Any
) -> tuple[Any, dict[str, Values]]:
    """Return the twin, and ArviZ's groups of exact draws by chain and draw."""
    rows = _rows(prior, data, known)
    if rows.weights is not None:
        raise InputError("to_arviz gives one log likelihood for each row and takes no weights")
    if (cells := chains * samples * rows[prior.observed].size) > MOST_CELLS:
        raise InputError(
            f"{chains * samples} draws of {len(rows)} rows make {cells:.2g} predictions, and the limit is "
            f"{MOST_CELLS:.0g}; lower `samples`, or take draws of the unknowns alone with `sample`"
        )
    groups: dict[str, Values] = {}
    sources = {"posterior": prior.update(*data, **known)} | ({"prior": prior} if prior.is_proper else {})
    for group, source in sources.items():
        flat = source.sample(chains * samples, seed)
        groups[group] = values = {name: x.reshape(chains, samples, *x.shape[1:]) for name, x in flat.items()}
        by_row = {name: np.expand_dims(x, 2) for name, x in values.items()}
        groups[f"{group}_predictive"] = {prior.observed: prior._simulate(rows, by_row, seed)[prior.observed]}
        if group == "posterior":
            groups["log_likelihood"] = {prior.observed: prior._log_likelihood(rows, by_row)}
    return twin_of_rows(prior, rows), groups


def claims_of(claim: Distribution, model: Any, labelled_like: Distribution) -> dict[str, Any]:
    """Return the fields of a `Subject` that say what a closed form claims."""
    centres = {
        name: claim._family().elements(name).median() for name in claim.unknowns if is_circular(model, name)
    }
    tidy: Callable[[Values], Values] = partial(unwrapped, centres=centres)
    return {
        "quantities": tuple(quantities_of(claim, labelled_like)),
        "log_density": claim.log_density,
        "draw": lambda n, rng: tidy(claim.sample(n, rng)),
        "tidy": tidy,
    }


def quantities_of(claim: Distribution, labelled_like: Distribution) -> Iterator[Quantity]:
    """Yield each element of each unknown with its marginal law; of a symmetric matrix, the upper half."""
    family = claim._proper_family("marginals")
    for name, dims in claim.unknowns.items():
        symmetric = bool(dims) and dims[-1].endswith("_bis")
        for label, index in labelled_like._elements(name).items():
            if not symmetric or index[-2] <= index[-1]:
                law = family.element(name, index) if index else family.marginal(name)
                yield Quantity(label, element(name, index), law)


def len_of(distribution: Distribution, dims: tuple[str, ...]) -> tuple[int, ...]:
    """Return the shape that these dimensions make."""
    return tuple(len(distribution.coords[dim]) for dim in dims)


def require_same_unknowns(claim: Any, shapes: Mapping[str, tuple[int, ...]], what: str = "claim") -> None:
    """Raise an `InputError` unless the claim is a closed form over unknowns of these names and shapes."""
    if not isinstance(claim, Distribution):
        raise InputError(f"{what} is {claim!r:.80}; expected a model of the zoo, as `update` returns")
    own = {name: len_of(claim, dims) for name, dims in claim.unknowns.items()}
    if own != shapes:
        raise InputError(f"{what} has unknowns of the shapes {own}; the model has {dict(shapes)}")


def _rows(prior: Conjugate[Any], data: tuple[Any, ...], known: Mapping[str, Any]) -> Data:
    entry = entry_of(prior)
    if not data and prior.observed not in known:
        raise InputError(f"the PyMC twin needs the observations themselves, {prior.observed}, not a summary")
    if "draws" in known and "draws" not in entry.known:
        raise InputError(f"{entry.name} has no data called draws; the length of each chain is `samples`")
    return prior._data(*data, **known)
