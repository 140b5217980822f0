"""A mixture of independent bits, also called latent class analysis, fitted by EM."""

import math
from typing import Any

import numpy as np

from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.estimator import validated
from bayeszoo.analytic.core.numbers import require
from bayeszoo.analytic.core.types import Array
from bayeszoo.analytic.latent.bernoulli_steps import (
    MISSING,
    Bernoullis,
    BernoulliSteps,
    indicators,
    inside,
    linear_form,
)
from bayeszoo.analytic.latent.em import EMResult, check_number
from bayeszoo.analytic.latent.mixture_estimator import MixtureEstimator, WeightPrior, reordered
from bayeszoo.analytic.latent.options import check_choice, finite_array


class BernoulliMixture(MixtureEstimator):
    """A mixture of rows of independent bits, p(x) = Σₖ πₖ Πⱼ μₖⱼ^xⱼ (1 - μₖⱼ)^(1 - xⱼ).

    E step: rₙₖ ∝ πₖ p(xₙ | μₖ). M step: πₖ = Σₙ rₙₖ / N and μₖⱼ = Σₙ rₙₖ xₙⱼ / Σₙ rₙₖ.

    NaN is a missing answer: it leaves the product, and both sums of its column. Any other value but 0 and 1
    is refused, unless `binarize` gives a threshold above which a value counts as 1. A `BetaBernoulli` as
    `prior` gives the MAP fit. `means_` holds the probabilities; all else is as in `GaussianMixture`.

    >>> import bayeszoo as bz
    >>> answers = [[1, 1, 1], [1, 1, float("nan")], [1, 1, 1], [0, 0, 0]]
    >>> bz.BernoulliMixture(2, random_state=0).fit(answers).weights_.round(3).tolist()
    [0.25, 0.75]
    """

    # An optimum that one start in five finds is missed by all of these about once in a million fits.
    _most_starts = 60

    def __init__(
        self,
        n_components: int = 1,
        *,
        prior: Any = None,
        weight_concentration_prior: float | None = None,
        binarize: float | None = None,
        tol: float = 1e-10,
        max_iter: int = 2000,
        n_init: int | str = "auto",
        init_params: str = "random",
        weights_init: Any = None,
        means_init: Any = None,
        accelerate: bool = True,
        warm_start: bool = False,
        random_state: Any = None,
    ) -> None:
        self.n_components = n_components
        self.prior = prior
        self.weight_concentration_prior = weight_concentration_prior
        self.binarize = binarize
        self.tol = tol
        self.max_iter = max_iter
        self.n_init = n_init
        self.init_params = init_params
        self.weights_init = weights_init
        self.means_init = means_init
        self.accelerate = accelerate
        self.warm_start = warm_start
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _rows(self, X: Any, *, reset: bool) -> Array:
        # Bytes and booleans stay as they are: in float64 they would take eight times the memory.
        X = validated(self, X, reset=reset, dtype=[np.float64, np.uint8, np.bool_], ensure_all_finite=False)
        if self.binarize is None:
            ones, zeros = X == 1, X == 0
        else:
            check_number("binarize", self.binarize, minimum=-math.inf)
            require("X", ~np.isinf(X), X, "a finite number or NaN, not inf")
            ones, zeros = self.binarize < X, self.binarize >= X
        rows: Array = ones.view(np.uint8)
        if np.count_nonzero(ones) + np.count_nonzero(zeros) < X.size:
            missing = np.isnan(X)
            require("X", ones | zeros | missing, X, "0, 1 or NaN for a missing answer")
            rows[missing] = MISSING
        return rows

    def _run(self, rows: Array, weights: Array) -> EMResult:
        check_choice("init_params", self.init_params, ["random", "kmeans", "k-means++", "random_from_data"])
        K, D = self.n_components, rows.shape[1]
        given_weights = self._given_weights()
        steps = BernoulliSteps(
            rows,
            weights,
            K,
            self._beta_prior(D),
            WeightPrior(self.weight_concentration_prior),
            self.init_params,
            self.accelerate,
            given_weights,
        )
        start = None
        if (given := self.means_ if self._resumes() else self.means_init) is not None:
            means = finite_array("means_init", given, (K, D))
            require("means_init", (means >= 0) & (means <= 1), means, "a probability")
            start = Bernoullis(np.full(K, 1 / K) if given_weights is None else given_weights, inside(means))
        result = self._climb(steps, start, 200 * K, K * (D + 20))
        if start is None and given_weights is None:
            return reordered(result, result.parameters.means.sum(axis=1))
        return result

    def _beta_prior(self, n_columns: int) -> tuple[Array, Array] | None:
        if self.prior is None:
            return None
        if type(self.prior).__name__ != "BetaBernoulli":
            raise InputError(f"prior is a {type(self.prior).__name__}; expected None or a BetaBernoulli")
        a, b = np.broadcast_arrays(np.atleast_1d(self.prior.a), self.prior.b)
        if np.ndim(self.prior.a) and len(a) != n_columns:
            raise InputError(f"prior describes {len(a)} column(s); expected {n_columns}, as in X")
        for name, values in (("a", a), ("b", b)):
            require(
                f"prior.{name}", values >= 1, values, "at least 1, below which a beta density has no mode"
            )
        return a, b

    def _scores(self, rows: Array) -> Array:
        bits, gaps = indicators(rows)
        slopes, constants = linear_form(Bernoullis(self.weights_, self.means_), gaps)
        chunks = np.array_split(bits, 1 + bits.size // 100_000)
        return np.concatenate([chunk.astype(float) @ slopes.T + constants for chunk in chunks])

    def _draw(self, labels: Array, rng: np.random.Generator) -> Array:
        return (rng.random((len(labels), self.means_.shape[1])) < self.means_[labels]).astype(int)

    def _n_parameters(self) -> int:
        return self.means_.size + len(self.weights_) - 1
