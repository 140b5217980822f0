"""A mixture and its data, as a twin, as a subject to check, and as draws for ArviZ."""

from dataclasses import replace
from functools import partial
from itertools import permutations
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from bayeszoo.analytic.core.data import Data
from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.linalg import lift
from bayeszoo.analytic.core.special import dirichlet_log_density
from bayeszoo.analytic.core.types import Array, Values
from bayeszoo.analytic.latent.mixture.arrays import log_sum
from bayeszoo.analytic.latent.mixture.exact import ExactFit, subset_load
from bayeszoo.analytic.latent.mixture.fit import Fit, TooLargeError
from bayeszoo.analytic.latent.mixture.gibbs import GibbsFit, run_gibbs
from bayeszoo.analytic.latent.mixture.model import Mixture
from bayeszoo.analytic.latent.mixture.relabel import relabel
from bayeszoo.analytic.latent.mixture.subsets import Subsets
from bayeszoo.analytic.latent.mixture.variational import VariationalFit
from bayeszoo.checks.conjugate import MOST_CELLS, len_of, require_same_unknowns
from bayeszoo.checks.mixture_modes import GIBBS_CHAINS, allowing_for_modes
from bayeszoo.checks.mixture_quantities import label_free, naming
from bayeszoo.checks.mixture_twins import name_of, twin_of_rows
from bayeszoo.checks.subject import Subject

# The density test sums over subsets at every point, so it takes only a small share of their limit.
_DENSITY_LOAD = 1 / 2000
_MOST_PERMUTED = 5
_GIBBS_TUNE = 500


def twin(mix: Mixture, *data: Any, **known: Any) -> Any:
    """Return the PyMC model of a mixture and its data, with the labels summed out."""
    return twin_of_rows(*_read(mix, data, known))


def subject(mix: Mixture, *data: Any, claim: Any = None, **known: Any) -> Subject:
    """Return the twin, with the exact posterior, Gibbs draws or `claim` as what is claimed of it."""
    mix, rows = _read(mix, data, known)
    if _is_relabelled(mix):
        # Relabelled draws are in sorted order, so a component's name would be put on another's draws.
        mix = Mixture(mix.components, mix.weights)
    about = _summed(mix, rows) if claim is None else _claimed(mix, rows, claim)
    details = {
        "prior": {"weights": mix.weights, **mix._stack.hyperparameters},
        "constants": mix._row.constants,
    }
    if mix._shared:
        details["prior"] |= mix._row.hyperparameters
    return _in_the_twins_terms(
        mix, _allowing_for_labels(mix, replace(about, details={**details, **about.details}))
    )


def exact_groups(
    source: Any, *data: Any, chains: int, samples: int, seed: np.random.Generator, **known: Any
) -> tuple[Any, dict[str, Values]]:
    """Return the twin, and ArviZ's groups of draws from a fit, or from a mixture's exact posterior."""
    if isinstance(source, Fit) and (data or known):
        raise InputError("a fit holds its data already; pass it alone")
    fit = source if isinstance(source, Fit) else ExactFit(*_read(source, data, known))
    mix, rows = fit.prior, fit._rows
    if rows.weights is not None:
        raise InputError("to_arviz gives one log likelihood for each row and takes no weights")
    if isinstance(fit, GibbsFit):
        chains, samples = fit.labels.shape[:2]
    if (cells := chains * samples * rows[mix._row.observed].size) > MOST_CELLS:
        raise TooLargeError(
            f"{chains * samples} draws of {len(rows)} rows make {cells:.2g} predictions, and the limit is "
            f"{MOST_CELLS:.0g}; ask for fewer, or take draws of the unknowns alone with the fit's `sample`"
        )
    posterior = _flat(fit.draws) if isinstance(fit, GibbsFit) else fit.sample(chains * samples, seed)
    observed, prior = mix._row.observed, mix.sample(chains * samples, seed)
    groups = {
        "posterior": posterior,
        "posterior_predictive": {observed: mix._simulate(rows, posterior, seed)[observed]},
        "log_likelihood": {observed: mix._log_likelihood(rows, posterior)},
        "prior": prior,
        "prior_predictive": {observed: mix._simulate(rows, prior, seed)[observed]},
    }
    return twin_of_rows(mix, rows), {
        group: {name: x.reshape(chains, samples, *x.shape[1:]) for name, x in draws.items()}
        for group, draws in groups.items()
    }


def _summed(mix: Mixture, rows: Data) -> Subject:
    """Claim the sum over labellings, as far as it can be taken."""
    notes, fit = [], None
    try:
        fit = ExactFit(mix, rows)
    except TooLargeError:
        notes.append(
            f"{len(rows):,} rows are too many to enumerate, so MCMC is compared with collapsed Gibbs "
            "sampling, and not with an exact answer."
        )
    count = len(rows)
    if mix.n_components > 1:
        sizes = range(min(count, 16), 0, -1)
        count = next(
            (n for n in sizes if subset_load(mix, rows.take(slice(n))) <= _DENSITY_LOAD), min(count, 1)
        )
    head, tail = ExactFit(mix, rows.take(slice(count))), rows.take(slice(count, None))
    if len(tail):
        notes.append(
            f"The density test sums over the labels of the first {count} rows; "
            "the other rows enter by their likelihood."
        )

    def log_density(values: Values) -> Array:
        if isinstance(head._sum, Subsets):
            return np.asarray(head._sum.log_density(values) + mix._log_likelihood(tail, values).sum(axis=-1))
        ((_, alone),) = head._terms()
        return np.asarray(alone._family().log_density(values)[:, 0])

    def by_gibbs(n: int, rng: np.random.Generator) -> Values:
        return _flat(run_gibbs(mix, rows, GIBBS_CHAINS, -(-n // GIBBS_CHAINS), _GIBBS_TUNE, rng).draws)

    return Subject(
        name_of(mix),
        twin_of_rows(mix, rows),
        tuple(label_free(mix, rows, fit)),
        log_density=log_density,
        log_evidence=head.log_evidence,
        draw=by_gibbs if fit is None else fit.sample,
        correlated=fit is None,
        points=partial(_points, head),
        reconsider=allowing_for_modes,
        notes=tuple(notes),
        details={"reference": "gibbs"}
        if fit is None
        else {"reference": "exact", "log_evidence": fit.log_evidence},
    )


def _points(fit: ExactFit, n: int, rng: np.random.Generator) -> Values:
    """Return posterior draws, but with a component that has no rows drawn as if it had them all.

    Drawn from a vague prior alone, it would lie where the twin's arithmetic underflows.
    """
    mix, rows = fit.prior, fit._rows
    statistics = mix._statistics(rows, fit.sample_labels(n, rng))
    empty = statistics.count == 0
    filled = statistics.map(
        lambda own, whole: np.where(lift(empty, np.ndim(whole)), whole, own), mix._row._pooled(rows)
    )
    return mix._draw_given(filled, rng)


def _claimed(mix: Mixture, rows: Data, claim: Any) -> Subject:
    """Claim that the posterior is one product of conjugate factors, such as a variational fit."""
    claim = claim.posterior if isinstance(claim, VariationalFit) else claim
    require_same_unknowns(claim, {name: len_of(mix, dims) for name, dims in mix.unknowns.items()})
    return Subject(
        name_of(mix),
        twin_of_rows(mix, rows),
        tuple(label_free(mix, rows, None)),
        log_density=claim.log_density,
        draw=claim.sample,
        points=claim.sample,
        details={"reference": "claim"},
    )


def _is_relabelled(mix: Mixture) -> bool:
    """Say whether every naming of the components is equally likely, or can be made so."""
    return mix._exchangeable or (mix._shared and mix.n_components <= _MOST_PERMUTED)


def _allowing_for_labels(mix: Mixture, about: Subject) -> Subject:
    """Allow for NUTS keeping to one naming of the components, which matters unless all are equally likely."""
    if not _is_relabelled(mix):
        note = "The components' priors differ, so MCMC can decide only if its chains exchange the labels."
        return replace(about, quantities=(naming(mix), *about.quantities), notes=(*about.notes, note))
    note = "MCMC is judged on quantities that no relabelling changes; its draws are shown relabelled."
    about = replace(about, tidy=relabel, notes=(*about.notes, note))
    if mix._exchangeable:
        return about
    # Averaging the weights' prior over its orders makes every naming alike, and moves no label-free quantity.
    orders, claimed = np.array(list(permutations(mix.weights))), about.log_density
    with about.model:
        weights = about.model["weights"]
        pm.Potential(
            "any_order", pt.logsumexp((orders - mix.weights) @ pt.log(weights)) - np.log(len(orders))
        )

    def log_density(values: Values) -> Array:
        assert claimed is not None
        by_order = dirichlet_log_density(values["weights"], orders[:, None])
        return np.asarray(claimed(values) + log_sum(by_order) - by_order[0] - np.log(len(orders)))

    return replace(about, log_density=log_density)


def _in_the_twins_terms(mix: Mixture, about: Subject) -> Subject:
    """Translate for a twin that has one free variable for each component, `mu_0`, `mu_1` and so on."""
    free = {rv.name for rv in about.model.free_RVs}
    parts = {name: [f"{name}_{k}" for k in range(mix.n_components)] for name in mix._row.unknowns}
    parts = {name: own for name, own in parts.items() if name not in free}

    def points(n: int, rng: np.random.Generator) -> Values:
        assert about.points is not None
        drawn = about.points(n, rng)
        whole = {name: x for name, x in drawn.items() if name not in parts}
        return whole | {part: drawn[name][:, k] for name, own in parts.items() for k, part in enumerate(own)}

    def log_density(values: Values) -> Array:
        assert about.log_density is not None
        stacked = {name: np.stack([values[part] for part in own], axis=1) for name, own in parts.items()}
        return about.log_density({name: values[name] for name in mix.unknowns if name not in parts} | stacked)

    def tidy(draws: Values) -> Values:
        return about.tidy({name: draws[name] for name in mix.unknowns})

    return replace(about, points=points, log_density=log_density, tidy=tidy)


def _read(mix: Any, data: tuple[Any, ...], known: dict[str, Any]) -> tuple[Mixture, Data]:
    if not isinstance(mix, Mixture):
        raise InputError(f"expected a model of the zoo, such as Mixture(…), but got {mix!r:.80}")
    return mix._bound_to("a mixture's twin", data, known)


def _flat(draws: Values) -> dict[str, Array]:
    return {name: x.reshape(-1, *x.shape[2:]) for name, x in draws.items()}
