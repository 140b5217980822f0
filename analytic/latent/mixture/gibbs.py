"""Collapsed Gibbs sampling of a mixture's labels."""

from collections.abc import Callable
from functools import cached_property, partial
from itertools import cycle, islice
from typing import Any

import numpy as np

from bayeszoo.analytic.core.data import Data
from bayeszoo.analytic.core.record import read_only
from bayeszoo.analytic.core.special import log_rising
from bayeszoo.analytic.core.types import Array
from bayeszoo.analytic.families.dirichlet import pair
from bayeszoo.analytic.latent.mixture import forms, jumps, sweeps
from bayeszoo.analytic.latent.mixture.arrays import choose, label_type, quantile, spans
from bayeszoo.analytic.latent.mixture.fit import Fit, Terms, TooLargeError
from bayeszoo.analytic.latent.mixture.model import Mixture
from bayeszoo.analytic.latent.mixture.starts import as_matrix, first_labels

# Redraws every label in place, by chain and row, given one uniform number for each.
type Sweep = Callable[[Array, Array], None]

MOST_LABELS = 2e9
# So many chains look for modes during the first eighth of the warm-up.
_SCOUTS = 16
_SWEEPS_PER_JUMP = 8


class GibbsFit(Fit):
    """Markov chains over the labels, with the weights and the components' unknowns integrated out.

        P(z[i] = k | the other labels, x) ∝ (weights[k] + n[k]) · p(x[i] | the other rows labelled k)

    Every eighth sweep also proposes a whole new labelling, like one that the warm-up found, so that the
    chains pass between modes. `labels` holds the chains, by chain, draw and row.
    `bz.to_arviz(fit)` converts the fit for ArviZ.

    >>> import bayeszoo as bz
    >>> mix = bz.Mixture(bz.GammaPoisson(shape=2, rate=0.5), weights=[1, 1])
    >>> fit = mix.gibbs([0, 1, 0, 18, 17], draws=500)
    >>> fit.co_clustering[0].round(1), fit.draws["lam"].shape
    (array([1., 1., 1., 0., 0.]), (4, 500, 2))
    """

    def __init__(self, prior: Mixture, rows: Data, labels: Array, seed: int) -> None:
        super().__init__(prior, rows)
        self.labels: Array = read_only(labels)
        self._flat = labels.reshape(labels.shape[0] * labels.shape[1], len(rows))
        self._seed = seed

    @cached_property
    def draws(self) -> dict[str, Array]:
        """One draw of the unknowns given each labelling, by chain, draw and component."""
        flat = self.prior._draw_given(self._statistics, np.random.default_rng(self._seed))
        return {name: x.reshape(*self.labels.shape[:2], *x.shape[1:]) for name, x in flat.items()}

    @cached_property
    def _statistics(self) -> Any:
        return self.prior._statistics(self._rows, self._flat)

    def _terms(self) -> Terms:
        total = (self.prior.weights.sum() + len(self._rows)) * len(self._flat)
        for k, prior in enumerate(self.prior.components):
            statistic = self._statistics[:, k]
            yield np.log((self.prior.weights[k] + statistic.count) / total), prior._posterior(statistic)

    def _together(self) -> Array:
        together = np.zeros((len(self._rows), len(self._rows)))
        for span in spans(len(self._flat), 4096):
            for k in range(self.prior.n_components):
                members = (self._flat[span] == k).astype(np.float32)
                together += members.T @ members
        together /= len(self._flat)
        return together

    def _sample(self, n: int, rng: "np.random.Generator") -> dict[str, Array]:
        return self.prior._draw_given(self._statistics[rng.integers(len(self._flat), size=n)], rng)

    def __repr__(self) -> str:
        chains, draws, rows = self.labels.shape
        return f"GibbsFit({self.prior!r}, rows={rows}, chains={chains}, draws={draws})"


def run_gibbs(
    mix: Mixture, rows: Data, chains: int, draws: int, tune: int, rng: np.random.Generator
) -> GibbsFit:
    """Run the chains side by side, each from a start of its own."""
    if chains * draws * len(rows) > MOST_LABELS:
        raise TooLargeError(
            f"{chains} chains of {draws:,} draws of {len(rows):,} labels are over the limit of "
            f"{MOST_LABELS:,.0f} labels; lower draws or chains, or use variational(…)"
        )
    kept = np.zeros((chains, draws, len(rows)), label_type(mix.n_components))
    if len(rows) and mix.n_components > 1:
        sweep = sweep_for(mix, rows)

        def step(labels: Array) -> None:
            if not mix._exchangeable:
                swap_names(mix, rows, labels, rng)
            sweep(labels, rng.random(labels.shape))

        scouting = tune // 8 if jumps.affordable(2 * _SCOUTS, mix.n_components, len(rows)) else 0
        labels, guides = _starts(mix, rows, max(chains, _SCOUTS) if scouting else chains, rng), []
        for left in reversed(range(scouting)):
            step(labels)
            if left in (0, scouting // 4):
                guides.append(labels[np.linspace(0, len(labels) - 1, _SCOUTS, dtype=int)])
        labels, jump = labels[:chains], jumps.Jumps(mix, rows, np.concatenate(guides)) if guides else None
        for draw in range(scouting - tune, draws):
            if jump and draw % _SWEEPS_PER_JUMP == 0:
                jump(labels, rng)
            step(labels)
            kept[:, max(draw, 0)] = labels
    return GibbsFit(mix, rows, kept, int(rng.integers(2**62)))


def _starts(mix: Mixture, rows: Data, count: int, rng: np.random.Generator) -> Array:
    """Return K-means groupings and, last of many, random ones: these find components that share a centre."""
    K, random = mix.n_components, count // 4 if count >= _SCOUTS else 0
    groupings = first_labels(mix, K, as_matrix(rows), np.ones(len(rows)), count - random, rng)
    return np.array([*islice(cycle(groupings), count - random), *rng.integers(K, size=(random, len(rows)))])


def sweep_for(mix: Mixture, rows: Data) -> Sweep:
    """Return a compiled sweep where the component has one, and else the general one."""
    if (gaussians := forms.as_gaussians(mix._stack)) is not None:
        seen, size = np.arange(len(rows)), gaussians.loc.shape[1]
        kappa, df = gaussians.kappa[:, None] + seen, gaussians.df[:, None] + seen
        # The terms of the score that depend only on how many rows a component has.
        peaks = log_rising((df + 1 - size) / 2, size / 2) - size / 2 * np.log1p(1 / kappa)
        peaks += np.log(mix.weights[:, None] + seen)
        return partial(sweeps.gaussian, as_matrix(rows), *map(np.ascontiguousarray, gaussians), peaks)
    each = mix._row._each(rows, scored=False)
    if (alpha := forms.concentrations(mix._stack)) is not None:
        counts = np.ascontiguousarray(each.counts.reshape(len(rows), *alpha.shape[1:]))
        return partial(sweeps.counted, counts, np.ascontiguousarray(alpha), False, mix.weights)
    if (gammas := forms.shapes_and_rates(mix._stack)) is not None:
        return partial(sweeps.counted, pair(each.events, each.exposure)[:, None], gammas, True, mix.weights)
    return partial(general_sweep, mix, rows)


def general_sweep(mix: Mixture, rows: Data, labels: Array, uniforms: Array) -> None:
    """Sweep by the component's own methods. A row is left out by merging those before it and after it."""
    each = mix._row._each(rows, scored=False)

    def placed(at: Any, z: Array) -> Any:
        """Return statistics that are the rows' in their own components, and empty in the others."""
        member = z[..., None] == np.arange(mix.n_components)
        return each[at, None, None].map(
            lambda field: np.where(
                member.reshape(member.shape + (1,) * (field.ndim - member.ndim)), field, 0.0
            )
        )

    onward = placed(slice(None), labels.T)[::-1].cumulative()[::-1]
    before = onward[0].empty()
    for i in range(len(rows)):
        others = before + onward[i + 1] if i + 1 < len(rows) else before
        densities = mix._stack._posterior(others)._log_predictive(rows.take(slice(i, i + 1)))
        labels[:, i] = quantile(np.log(mix.weights + others.count) + densities, uniforms[:, i])
        before = before + placed(i, labels[:, i])


def swap_names(mix: Mixture, rows: Data, labels: Array, rng: np.random.Generator) -> None:
    """Let two components exchange all their rows, or not, in proportion to the posterior.

    Where their priors differ, which group has which name matters, and one row at a time never changes it.
    """
    K = mix.n_components
    names = np.tile(np.arange(K), (2, 1))
    chosen = rng.permutation(K)[:2]
    names[1, chosen] = chosen[::-1]
    sizes = (labels[:, :, None] == np.arange(K)).sum(axis=1)
    scores = log_rising(mix.weights, sizes[:, names])
    if not mix._shared:
        scores += mix._stack._log_evidence(mix._statistics(rows, labels)[:, names])
    labels[:] = np.take_along_axis(names[choose(scores.sum(axis=-1), rng)], labels, axis=1)
