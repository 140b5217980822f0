"""The best possible classifier and its error, when the classes' priors and densities are known."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import eigh, solve
from scipy.special import ndtr, roots_legendre, softmax

from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.types import Array, Law
from bayeszoo.analytic.methods.arguments import (
    column_labels,
    distribution,
    labels_of,
    loss_matrix,
    numbers,
    places,
)
from bayeszoo.analytic.methods.expectation import (
    as_frozen,
    is_discrete,
    is_elementwise,
    is_law,
    is_scalar,
    log_density,
    outcomes,
    require_scalar,
)


@dataclass(frozen=True)
class BayesTable:
    """The Bayes rule for each cell of a table.

    `best[cell]` lists every action of least expected loss, so a tie has several. `error` is the rule's
    probability of a mistake, or its expected loss if a loss matrix was given. An empty cell has no
    posterior (NaN), and all actions tie in it.
    """

    posterior: Array
    best: list[tuple[Any, ...]]
    error: float

    @property
    def decisions(self) -> list[Any]:
        """The action for each cell, or None where there is a tie."""
        return [actions[0] if len(actions) == 1 else None for actions in self.best]


def bayes_table(counts: Any, *, loss: Any = None) -> BayesTable:
    """Return the Bayes rule for counts or joint probabilities, with a row for each class.

    A mapping from class to row, or a data frame's index, gives the classes their names. A `loss` that is
    a data frame is matched to them by its index, and its columns name the actions.

    >>> import bayeszoo as bz
    >>> rule = bz.decisions.bayes_table({"healthy": [50, 10, 5, 5], "ill": [2, 3, 20, 5]})
    >>> rule.decisions, round(rule.error, 12)
    (['healthy', 'healthy', 'ill', None], 0.15)
    """
    joint, labels = distribution("counts", counts), labels_of(counts)
    if joint.ndim != 2:
        raise InputError(
            f"counts has shape {joint.shape}; expected a row for each class and a column for each cell"
        )
    matrix = loss_matrix(loss, len(joint), labels)
    # Unnamed actions go with the loss's own rows, if there is one for each class.
    names = column_labels(loss) or labels_of(loss) or labels or []
    if len(names) != matrix.shape[1]:
        names = list(range(matrix.shape[1]))
    risks = joint.T @ matrix
    least = risks.min(axis=1, keepdims=True)
    tied = np.isclose(risks, least, rtol=1e-13, atol=0)
    with np.errstate(invalid="ignore"):
        posterior = (joint / joint.sum(axis=0)).T
    return BayesTable(
        posterior, [tuple(names[j] for j in np.flatnonzero(row)) for row in tied], float(least.sum())
    )


class BayesRule:
    """Decide for the class of greatest p(k) p(x | k), or for the action of least expected loss.

    `densities` holds a frozen SciPy distribution, or a predictive, for each class. Classes come in the
    order of `priors`; if those are named, named `densities` and rows of `loss` are matched to them.

    >>> import bayeszoo as bz
    >>> from scipy.stats import norm
    >>> rule = bz.decisions.BayesRule([0.5, 0.5], [norm(0, 1), norm(2, 1)])
    >>> rule.boundaries().round(6).tolist(), round(rule.error(), 4)
    ([1.0], 0.1587)
    """

    def __init__(
        self, priors: Any, densities: Sequence[Law] | Mapping[Any, Law], *, loss: Any = None
    ) -> None:
        self.priors = distribution("priors", priors)
        classes = labels_of(priors) or labels_of(densities)
        laws = list(densities.values() if isinstance(densities, Mapping) else densities)
        order = np.arange(len(laws))[places("densities", labels_of(densities), classes)]
        self.densities = [as_frozen(laws[at]) for at in order]
        if self.priors.shape != (len(self.densities),) or not all(map(is_law, self.densities)):
            raise InputError(f"densities: expected a distribution for each of the {self.priors.size} priors")
        if len(set(map(is_discrete, self.densities))) > 1:
            raise InputError("densities: expected all to be discrete or all continuous")
        self.loss = loss_matrix(loss, len(self.priors), classes)

    def discriminant(self, x: Any) -> Array:
        """Return g_k(x) = log p(k) + log p(x | k), with a column for each class."""
        points = numbers("x", x)
        with np.errstate(divide="ignore"):
            logs = np.stack([_log_density_of_rows(law, points) for law in self.densities], axis=-1)
            return np.asarray(logs + np.log(self.priors))

    def posterior(self, x: Any) -> Array:
        """Return p(k | x), with a column for each class."""
        scores = self.discriminant(x)
        if (impossible := np.isneginf(scores).all(axis=-1)).any():
            raise InputError(f"x: row {impossible.argmax()} is impossible in every class")
        return np.asarray(softmax(scores, axis=-1))

    def decide(self, x: Any) -> Array:
        """Return the index of the best action for each x."""
        return np.asarray((self.posterior(x) @ self.loss).argmin(axis=-1))

    def boundaries(self) -> Array:
        """Return the points at which the decision changes, for continuous scalar x."""
        if is_discrete(self.densities[0]):
            raise InputError("densities: boundaries need continuous distributions")
        return self._regions()[0]

    def error(self) -> float:
        """Return the exact probability of a mistake, or the expected loss if a loss matrix was given.

        It is known for any number of classes of a scalar x, and for two multivariate Gaussians.
        """
        if not all(map(is_scalar, self.densities)):
            return self._error_of_two_gaussians()
        if is_discrete(self.densities[0]):
            x = np.unique(np.concatenate([outcomes(law) for law in self.densities]))
            return float((np.exp(self.discriminant(x)) @ self.loss).min(axis=1).sum())
        cuts, actions = self._regions()
        edges = np.concatenate([[-np.inf], cuts, [np.inf]])
        total = 0.0
        for prior, law, losses in zip(self.priors, self.densities, self.loss, strict=True):
            below = law.cdf(edges)
            mass = np.where(below[:-1] < 0.5, np.diff(below), -np.diff(law.sf(edges)))
            total += prior * (mass @ losses[actions])
        return float(total)

    def _regions(self) -> tuple[Array, Array]:
        """Return the cuts and the action between them, by refining a grid of every class's quantiles."""
        for law in self.densities:
            require_scalar("densities", law)
        tails = np.concatenate([np.geomspace(1e-15, 1e-3, 100), np.linspace(1e-3, 0.5, 1000)])
        grid = np.unique([quantile(tails) for law in self.densities for quantile in (law.ppf, law.isf)])
        grid = grid[np.isfinite(grid)]
        grid = grid[np.isfinite(self.discriminant(grid).max(axis=1))]
        actions = self.decide(grid)
        changes = np.flatnonzero(np.diff(actions))
        cuts, taken = [], [actions[0]]
        for at in changes:
            low = grid[at]
            # A third action may have a sliver between two points of the grid.
            while taken[-1] != actions[at + 1]:
                low, action = self._next_change(low, grid[at + 1], taken[-1], actions[at + 1])
                cuts.append(low)
                taken.append(action)
        return np.array(cuts), np.array(taken)

    def _next_change(self, low: float, high: float, current: int, following: int) -> tuple[float, int]:
        for _ in range(10):  # each round narrows the bracket 64 times
            x = np.linspace(low, high, 65)[1:-1]
            scores = self.discriminant(x)
            possible = np.isfinite(scores.max(axis=1))
            actions = np.full(65, current)
            actions[1:-1][possible] = (softmax(scores[possible], axis=1) @ self.loss).argmin(axis=1)
            actions[-1] = following
            first = int((actions != current).argmax())
            low, high = np.concatenate([[low], x, [high]])[first - 1 : first + 1]
            following = actions[first]
        return high, following

    def _error_of_two_gaussians(self) -> float:
        if self.loss.shape != (2, 2) or not all(hasattr(law, "cov_object") for law in self.densities):
            raise InputError("densities: the exact error needs a scalar x, or two multivariate normals")
        paid = self.priors[:, None] * self.loss
        regret = np.abs(paid[:, 0] - paid[:, 1])
        if (paid[0, 0] - paid[0, 1]) * (paid[1, 0] - paid[1, 1]) >= 0:
            return float(paid.sum(axis=0).min())  # one action is best for both classes
        return float(paid.min(axis=1).sum() + _overlap(regret, *self.densities))


def _log_density_of_rows(law: Law, x: Array) -> Array:
    """One of SciPy's scalar laws with vector parameters stands for independent elements."""
    shape = np.shape(law.support()[0]) if hasattr(law, "support") else (getattr(law, "dim", 1),)
    # SciPy would stretch a single column over all of them.
    if shape and shape[-1] > 1 and x.shape[-1:] != shape[-1:]:
        raise InputError(f"x has shape {x.shape}; expected {shape[-1]} columns")
    logs = log_density(law, x)
    return logs.sum(axis=-1) if shape and is_elementwise(law) else logs


def _overlap(weights: Array, first: Law, second: Law) -> float:
    """Return ∫ min(a p(x), b q(x)) dx for weights (a, b) and Gaussians p and q."""
    gap, log_ratio = second.mean - first.mean, np.log(weights[0] / weights[1])
    if np.array_equal(first.cov, second.cov):
        if not gap.any():
            return float(weights.min())
        distance = np.sqrt(gap @ solve(first.cov, gap, assume_a="pos"))
        return float(weights @ ndtr(np.array([-log_ratio, log_ratio]) / distance - distance / 2))
    # min(a, b) = (1/2π) ∫ a^s b^(1-s) / (s(1-s)) dt along s = 1/2 + it, and ∫ p^s q^(1-s) dx is Chernoff's
    # closed form. Along the axes below, p has unit variances and q has `variances`.
    variances, axes = eigh(second.cov, first.cov)
    step, reach = 0.05, 20_000.0
    nodes, node_weights = roots_legendre(500)
    near, far = np.arange(step / 2, reach, step), 2 * reach / (nodes + 1)
    s = 0.5 + 1j * np.concatenate([near, far])
    lengths = np.concatenate([np.full(len(near), step), node_weights * far**2 / (2 * reach)])
    log_chernoff = s * log_ratio
    for variance, shift in zip(variances, gap @ axes, strict=True):
        blend = 1 + s * (variance - 1)
        log_chernoff += (s * np.log(variance) - np.log(blend) - s * (1 - s) * shift**2 / blend) / 2
        # Each axis only steepens the fall from t = 0, so a point that is negligible stays so.
        kept = log_chernoff.real > log_chernoff[0].real - 35
        s, lengths, log_chernoff = s[kept], lengths[kept], log_chernoff[kept]
    return float(weights[1] * lengths @ (np.exp(log_chernoff) / (s * (1 - s))).real / np.pi)
