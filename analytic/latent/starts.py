"""Where EM starts, and how a fit searches among many starts without paying for each on all the data."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, Protocol, Self

import numpy as np

from bayeszoo.analytic.core.types import Array
from bayeszoo.analytic.latent.em import CollapseError, EMResult, Step, run_em, warn_unconverged
from bayeszoo.analytic.latent.kernels.nearest import Assignment, assign, nearest, spread_seeds
from bayeszoo.analytic.latent.lloyd import LloydSteps, random_rows

_LLOYD_STEPS = 5
_BEST_OF = 10
_SAMPLES = 3
_SAMPLE_ITERATIONS = 100
# How many times larger the second round's sample is.
_SEMIFINAL = 4
# Runs that end within this many nats of each other on a sample are taken for one optimum.
_SAME_OPTIMUM = 0.5
_SORTED_CELLS = 200_000


class Steps(Protocol):
    """A model's E and M steps, bound to weighted rows."""

    @property
    def rows(self) -> Array:
        """The data."""

    @property
    def weights(self) -> Array:
        """A positive weight for each row."""

    @property
    def coordinates(self) -> Any:
        """As in `run_em`."""

    @property
    def progress(self) -> Any:
        """As in `run_em`."""

    def e_step(self, parameters: Any, /) -> tuple[float, Any]:
        """Return the objective and the expected statistics."""

    def m_step(self, statistics: Any, /) -> Any:
        """Return the parameters that are best for those statistics."""

    def starts(self, count: int, rng: np.random.Generator) -> Iterator[Any]:
        """Yield at most `count` starts."""

    def on(self, rows: Array, weights: Array) -> Self:
        """Return the same steps on other rows."""


def climb(steps: Steps, starts: Any, tol: float, max_iter: int, warn: bool = True) -> EMResult:
    """Run the driver on `steps`. Unless they measure their own progress, `tol` is per unit of row weight."""
    return run_em(
        steps.e_step,
        steps.m_step,
        starts,
        tol=tol if steps.progress else tol * float(steps.weights.sum()),
        max_iter=max_iter,
        coordinates=steps.coordinates,
        progress=steps.progress,
        warn=warn,
    )


def search(
    steps: Steps, n_starts: int, sample_size: int | None, rng: np.random.Generator, tol: float, max_iter: int
) -> EMResult:
    """Return the best of `n_starts` runs.

    Data over twice `sample_size` are searched on samples, and only the optima that could be best run on all
    rows. Smaller data are sorted and their repeats merged, so neither order nor repetition changes the fit.
    """
    if sample_size is None or len(steps.rows) <= 2 * sample_size or tol == 0:
        if steps.rows.size <= _SORTED_CELLS:
            steps = steps.on(*_distinct(steps.rows, steps.weights))
        return climb(steps, steps.starts(n_starts, rng), tol, max_iter)
    finalists, collapsed = _finalists(steps, n_starts, sample_size, rng, tol)
    if finalists:
        with suppress(CollapseError):
            loose = max(tol, 0.1 / len(steps.rows))
            heat = climb(steps, finalists, loose, max_iter, warn=False)
            result = climb(steps, [heat.parameters], tol, max_iter - heat.n_iter, warn=False)
            result = replace(
                result, history=heat.history + result.history[1:], n_collapsed=collapsed + heat.n_collapsed
            )
            if not result.converged:
                warn_unconverged(result, max_iter)
            return result
    return climb(steps, steps.starts(n_starts, rng), tol, max_iter)


def _finalists(
    steps: Steps, n_starts: int, size: int, rng: np.random.Generator, tol: float
) -> tuple[list[Any], int]:
    """Return the optima of samples that could be the best of all rows, and how many starts collapsed."""
    chances = _chances(steps.rows, steps.weights, rng)
    collapsed = 0

    def optima(size: int, starts: Callable[[Steps], Iterable[Any]]) -> list[Step]:
        nonlocal collapsed
        sample = steps.on(*_sample(steps.rows, steps.weights, chances, size, rng))
        try:
            # A sample's optimum is off by its sampling error, so finding it exactly would be wasted.
            trial = climb(sample, starts(sample), max(tol, 1e-3 / size), _SAMPLE_ITERATIONS, warn=False)
        except CollapseError:
            return []
        collapsed += trial.n_collapsed
        return _contenders(sample, trial.ends, size, _SAME_OPTIMUM)

    # Optima that are nearly as good as each other come and go with the sample, so several are drawn.
    each = math.ceil(n_starts / _SAMPLES)
    found = [end for _ in range(_SAMPLES) for end in optima(size, lambda sample: sample.starts(each, rng))]
    scored = [Step(steps.e_step(end.parameters)[0], end.parameters) for end in found]
    finalists = [end.parameters for end in _contenders(steps, scored, size, 0)]
    if len(finalists) > _SAMPLES and len(steps.rows) > 2 * _SEMIFINAL * size:
        # Most are one optimum as different samples saw it, and these meet on a common sample.
        finalists = [end.parameters for end in optima(_SEMIFINAL * size, lambda _: finalists)] or finalists
    return finalists, collapsed


def _contenders(steps: Steps, ends: list[Step], size: int, apart: float) -> list[Step]:
    """Return, best first, the ends that a sample of this size cannot rank below the best.

    One that is within `apart` nats of a better one, on that sample, counts as the same optimum.
    """

    def nats(low: Step, high: Step) -> float:
        if steps.progress:
            # An inertia J stands for a log likelihood of -(cells / 2) log J.
            return float(steps.progress(low, high) * size * steps.rows.shape[1] / 2)
        return (high.objective - low.objective) * size / total

    total = float(steps.weights.sum())
    kept: list[Step] = []
    for end in sorted(ends, key=lambda end: -end.objective):
        # A sum of n log densities has a sampling error of about √n, and a difference of two has less.
        if not kept or (nats(end, kept[-1]) >= apart and nats(end, kept[0]) < math.sqrt(size) / 2):
            kept.append(end)
    return kept


def _distinct(rows: Array, weights: Array) -> tuple[Array, Array]:
    order = np.lexsort(rows.T[::-1])
    rows = rows[order]
    firsts = np.flatnonzero(np.concatenate([[True], (rows[1:] != rows[:-1]).any(axis=1)]))
    return rows[firsts], np.add.reduceat(weights[order], firsts)


def _chances(rows: Array, weights: Array, rng: np.random.Generator) -> Array:
    """Return each row's relative chance of being sampled: more if far, so no small cluster is missed."""
    uniform = weights / weights.sum()
    pilot = rows[rng.integers(len(rows), size=1000)]
    centre, variance = pilot.mean(axis=0), pilot.var(axis=0)
    scale = np.divide(1, variance, out=np.zeros_like(variance), where=variance > 0)
    chunks = np.array_split(rows, 1 + rows.size // 50_000)
    far = uniform * np.concatenate([np.square(chunk - centre) @ scale for chunk in chunks])
    chances: Array = uniform + far / far.sum() if far.any() else uniform
    return chances


def _sample(
    rows: Array, weights: Array, chances: Array, size: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Return rows drawn with these chances, weighted so that they stand for all the rows."""
    edges = np.cumsum(chances)
    picks, repeats = np.unique(
        np.searchsorted(edges[:-1], edges[-1] * np.sort(rng.random(size)), "right"), return_counts=True
    )
    importance = repeats * weights[picks] / chances[picks]
    return rows[picks], importance * (weights.sum() / importance.sum())


def partitions(
    X: Array, weights: Array, count: int, n_starts: int, rng: np.random.Generator, method: str = "kmeans"
) -> Iterator[Array]:
    """Yield the distinct ones among `n_starts` ways to label the rows with `count` labels.

    "random" labels each row at random. The others label by the nearest of some centres, with the columns
    standardised so that units do not matter: rows drawn at random ("random_from_data"), or by "k-means++",
    or those moved by a few steps of "kmeans". In every other start the columns are also stretched at
    random, because K-means on one scale finds the same few partitions again and again.
    """
    shares = weights / weights.sum()
    centred = X - shares @ X
    spreads = np.sqrt(shares @ np.square(centred))
    standard = np.ascontiguousarray(centred / np.where(spreads > 0, spreads, 1))
    seen = set()
    for index in range(n_starts):
        rows = standard * np.exp(rng.standard_normal(X.shape[1])) if index % 2 else standard
        if method == "random":
            labels = rng.permutation(np.arange(len(X)) % count)
        elif method == "random_from_data":
            labels = nearest(rows, rows[random_rows(weights, count, rng)])[1]
        else:
            # K-means costs far less than EM on wide rows, so there the first start is the best of several.
            tries = min(X.shape[1], _BEST_OF) if index == 0 and method == "kmeans" else 1
            steps, greedy = _LLOYD_STEPS if method == "kmeans" else 0, index % 4 < 2
            runs = (_short_k_means(rows, weights, count, steps, rng, greedy) for _ in range(tries))
            labels = min(runs, key=lambda run: run.inertia).labels
        # Naming each group by one of its own rows makes partitions that differ only in their labels equal.
        member = np.zeros(count, np.int32)
        member[labels] = np.arange(len(X))
        key = hash(member[labels].tobytes())
        if key not in seen:
            seen.add(key)
            yield labels


def _short_k_means(
    rows: Array, weights: Array, count: int, steps: int, rng: np.random.Generator, greedy: bool
) -> Assignment:
    lloyd = LloydSteps(rows, weights, count)
    assignment = assign(rows, weights, spread_seeds(rows, weights, count, rng, greedy=greedy)[0])
    for _ in range(steps):
        assignment = assign(rows, weights, lloyd.m_step(assignment))
    return assignment
