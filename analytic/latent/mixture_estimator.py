"""What the Gaussian and Bernoulli mixture estimators share."""

import math
from abc import ABCMeta, abstractmethod
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import gammaln, logsumexp, softmax
from sklearn.base import BaseEstimator, DensityMixin
from sklearn.utils.validation import check_is_fitted

from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.numbers import require
from bayeszoo.analytic.core.parameters import generator
from bayeszoo.analytic.core.types import Array
from bayeszoo.analytic.latent.em import EMResult, Step, check_count, check_number
from bayeszoo.analytic.latent.options import (
    count_starts,
    finite_array,
    row_weights,
    weighted_rows,
)
from bayeszoo.analytic.latent.starts import Steps, climb, search

_FEWEST_STARTS = 8
# Fewer starts are tried once one pass of each, together, would cost more multiply-adds than this.
_SEARCH_BUDGET = 4e7


@dataclass(frozen=True)
class WeightPrior:
    """A symmetric Dirichlet prior on the mixing weights, or none if the concentration is None."""

    concentration: float | None

    def mode(self, counts: Array) -> Array:
        """Return the weights that are best for these expected counts."""
        if self.concentration is not None:
            counts = counts + (self.concentration - 1)
        return counts / math.fsum(counts.tolist())

    def log_density(self, weights: Array) -> float:
        """Return the prior's part of the objective."""
        if self.concentration is None:
            return 0.0
        a, K = self.concentration, len(weights)
        return float(gammaln(K * a) - K * gammaln(a) + (a - 1) * np.log(weights).sum())


class MixtureEstimator(DensityMixin, BaseEstimator, metaclass=ABCMeta):  # type: ignore[misc]
    """A mixture fitted by EM. A subclass supplies its steps, its scores and its draws."""

    n_components: int
    weight_concentration_prior: float | None
    tol: float
    max_iter: int
    n_init: int | str
    weights_init: Any
    warm_start: bool
    random_state: Any
    weights_: Array
    means_: Array
    _most_starts: int

    @abstractmethod
    def _rows(self, X: Any, *, reset: bool) -> Array:
        """Return X, validated."""

    @abstractmethod
    def _run(self, rows: Array, weights: Array) -> EMResult:
        """Fit by `_climb`, and set the attributes that are the subclass's own."""

    @abstractmethod
    def _scores(self, rows: Array) -> Array:
        """Return log(weight × density) for each row and component."""

    @abstractmethod
    def _draw(self, labels: Array, rng: np.random.Generator) -> Array:
        """Return a row from each of these components."""

    @abstractmethod
    def _n_parameters(self) -> int:
        """Return the number of free parameters."""

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Fit by EM. `y` is ignored; a `sample_weight` of 3 counts as three copies of the row."""
        check_number("tol", self.tol, minimum=0)
        if self.weight_concentration_prior is not None:
            # Below 1 the Dirichlet density has no mode.
            check_number("weight_concentration_prior", self.weight_concentration_prior, minimum=1)
        X = self._rows(X, reset=not self._resumes())
        rows, weights = weighted_rows(X, sample_weight, "n_components", self.n_components)
        result = self._run(rows, weights)
        self.weights_, self.means_ = result.parameters.weights, result.parameters.means
        self.history_, self.n_iter_, self.converged_ = result.history, result.n_iter, result.converged
        self.n_collapsed_ = result.n_collapsed
        self.log_likelihood_ = result.statistics[0]
        self.lower_bounds_ = result.objectives[1:] / weights.sum()
        self.lower_bound_ = result.objective / weights.sum()
        return self

    def fit_predict(self, X: Any, y: Any = None, sample_weight: Any = None) -> Array:
        """Fit, and return each row's most probable component."""
        return self.fit(X, sample_weight=sample_weight).predict(X)

    def predict(self, X: Any) -> Array:
        """Return each row's most probable component."""
        labels: Array = self._checked_scores(X).argmax(axis=1)
        return labels

    def predict_proba(self, X: Any) -> Array:
        """Return the responsibilities: the probability of each component given each row."""
        responsibilities: Array = softmax(self._checked_scores(X), axis=1)
        return responsibilities

    def score_samples(self, X: Any) -> Array:
        """Return the log density of each row."""
        densities: Array = logsumexp(self._checked_scores(X), axis=1)
        return densities

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Return the mean log density of the rows."""
        log_likelihood, count = self._log_likelihood(X, sample_weight)
        return log_likelihood / count

    def bic(self, X: Any, sample_weight: Any = None) -> float:
        """Return -2 log likelihood + parameters × log(rows); lower is better."""
        log_likelihood, count = self._log_likelihood(X, sample_weight)
        return -2 * log_likelihood + self._n_parameters() * math.log(count)

    def aic(self, X: Any, sample_weight: Any = None) -> float:
        """Return -2 log likelihood + 2 parameters; lower is better."""
        return -2 * self._log_likelihood(X, sample_weight)[0] + 2 * self._n_parameters()

    def sample(self, n_samples: int = 1, random_state: Any = None) -> tuple[Array, Array]:
        """Return rows drawn from the fit and the component of each. The seed defaults to the fit's own."""
        check_is_fitted(self, "weights_")
        check_count("n_samples", n_samples)
        rng = generator(self.random_state if random_state is None else random_state)
        labels = rng.choice(len(self.weights_), n_samples, p=self.weights_)
        return self._draw(labels, rng), labels

    def _checked_scores(self, X: Any) -> Array:
        check_is_fitted(self, "weights_")
        scores = self._scores(self._rows(X, reset=False))
        if not math.isfinite(scores.sum()):
            best = scores.max(axis=1)
            require("the log density of X", np.isfinite(best), best, "a row whose distances can be squared")
        return scores

    def _log_likelihood(self, X: Any, sample_weight: Any) -> tuple[float, float]:
        densities = self.score_samples(X)
        weights = row_weights(sample_weight, len(densities))
        return float(weights @ densities), float(weights.sum())

    def _resumes(self) -> bool:
        return bool(self.warm_start) and hasattr(self, "weights_")

    def _given_weights(self) -> Array | None:
        given = self.weights_ if self._resumes() else self.weights_init
        if given is None:
            return None
        weights = finite_array("weights_init", given, (self.n_components,))
        require("weights_init", weights > 0, weights, "a positive weight")
        if abs(weights.sum() - 1) > 1e-6:
            raise InputError(f"weights_init sums to {weights.sum()}; expected 1")
        return weights / float(weights.sum())

    def _climb(self, steps: Steps, start: Any, sample_size: int, work_per_row: int) -> EMResult:
        """Run from `start`, or search if that is None, on samples of at least `sample_size` rows."""
        rng = generator(self.random_state)
        cheap = int(_SEARCH_BUDGET / (work_per_row * self._most_starts))
        sample_size = max(sample_size, cheap, 2000, min(len(steps.rows) // 20, 100_000))
        affordable = _SEARCH_BUDGET / (min(len(steps.rows), sample_size) * work_per_row)
        n_starts = count_starts(self.n_init, int(np.clip(affordable, _FEWEST_STARTS, self._most_starts)))
        if start is not None:
            return climb(steps, [start], self.tol, self.max_iter)
        if self.n_components == 1:
            return climb(steps, steps.starts(1, rng), self.tol, self.max_iter)
        size = sample_size if self.n_init == "auto" else None
        return search(steps, n_starts, size, rng, self.tol, self.max_iter)


def reordered(result: EMResult, key: Array) -> EMResult:
    """Return the run with its components sorted by `key`, so that labels do not depend on the seed."""
    order = np.argsort(key, kind="stable")
    history = [
        Step(objective, parameters._make([values[order] for values in parameters]))
        for objective, parameters in result.history
    ]
    return EMResult(history, result.statistics, result.converged, result.ends, result.n_collapsed)
