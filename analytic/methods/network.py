"""A network with one hidden layer of sigmoid units, trained by back-propagation."""

import warnings
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from scipy.optimize import minimize
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning

from bayeszoo.analytic.core.estimator import queries, validated
from bayeszoo.analytic.core.parameters import generator, positive, whole
from bayeszoo.analytic.core.types import Array, Seed
from bayeszoo.analytic.latent.options import row_weights
from bayeszoo.analytic.methods.arguments import encode_classes, number, option
from bayeszoo.analytic.methods.standard_units import StandardUnits

_BLOCK = 2048


def _sigmoid_in_place(a: Array) -> Array:
    # Several times faster than SciPy's expit, which does not use vector instructions.
    with np.errstate(over="ignore"):
        np.exp(np.negative(a, out=a), out=a)
    a += 1
    return np.asarray(np.reciprocal(a, out=a))


def forward(first: Array, second: Array, inputs: Array) -> tuple[Array, Array]:
    """Return the hidden units and the outputs, with a column for each case.

    Each layer's weights have a row for each unit, ending in its bias, and `inputs` ends in a row of ones.
    """
    hidden = _sigmoid_in_place(first @ inputs)
    return hidden, _sigmoid_in_place(second[:, :-1] @ hidden + second[:, -1:])


def backpropagate(
    first: Array, second: Array, inputs: Array, targets: Array, importance: Array, decay: float
) -> tuple[float, Array, Array]:
    """Return E = ½ Σ importance (y - t)² + ½ decay |w|², and its gradient for each layer."""
    error = decay * (np.vdot(first, first) + np.vdot(second, second)) / 2
    first_gradient, second_gradient = decay * first, decay * second
    for start in range(0, inputs.shape[1], _BLOCK):
        cases = np.s_[:, start : start + _BLOCK]
        z, y = forward(first, second, inputs[cases])
        miss = y - targets[cases]
        weighted_miss = importance[cases] * miss
        error += np.vdot(weighted_miss, miss) / 2
        output_delta = weighted_miss * y * (1 - y)
        hidden_delta = second[:, :-1].T @ output_delta * z * (1 - z)
        second_gradient[:, :-1] += output_delta @ z.T
        second_gradient[:, -1] += output_delta.sum(axis=1)
        first_gradient += hidden_delta @ inputs[cases].T
    return float(error), first_gradient, second_gradient


class BackpropNetwork(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """y = σ(V σ(W x + b) + c), with an output for each class and targets of 1 or 0.

    Training minimises E = ½ Σ_n s_n Σ_k r_k (y_nk - t_nk)² + ½ alpha |weights|², for `sample_weight` s and
    `output_weight` r. The gradient comes from the deltas δ_k = s r_k (y_k - t_k) y_k (1 - y_k) at the
    outputs and δ_j = z_j (1 - z_j) Σ_k v_kj δ_k at the hidden units. `solver="lbfgs"` follows it by a
    quasi-Newton method, and `"gd"` by the textbook's steps, with `learning_rate_init` and `momentum`.

    Training has converged when no element of the gradient of E / Σ s exceeds `tol`, or when ten steps have
    lowered E by less than `tol` of itself each. The network sees standardised features; `coefs_` and
    `intercepts_` are in the data's units. `loss_curve_` holds E / Σ s after each step.

    >>> import bayeszoo as bz
    >>> X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> bz.BackpropNetwork().fit(X, [0, 1, 1, 0]).predict(X).tolist()
    [0, 1, 1, 0]
    """

    def __init__(
        self,
        hidden_layer_sizes: int | tuple[int] = 10,
        *,
        alpha: float = 1e-3,
        output_weight: Any = None,
        solver: str = "lbfgs",
        learning_rate_init: float = 1.0,
        momentum: float = 0.9,
        max_iter: int = 2000,
        tol: float = 1e-5,
        random_state: Seed = 0,
    ) -> None:
        self.hidden_layer_sizes = hidden_layer_sizes
        self.alpha = alpha
        self.output_weight = output_weight
        self.solver = solver
        self.learning_rate_init = learning_rate_init
        self.momentum = momentum
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Descend from random weights."""
        sizes: Any = self.hidden_layer_sizes
        n_hidden = whole("hidden_layer_sizes", sizes[0] if np.shape(sizes) == (1,) else sizes, 1)
        decay = number("alpha", self.alpha)
        X, y = validated(self, X, y)
        self.classes_, codes = encode_classes(y, minimum=2)
        X, codes, copies = _merged(X, codes, row_weights(sample_weight, len(X)))
        self._units = StandardUnits.of(X, copies)
        inputs = np.ascontiguousarray(self._units.augmented(X).T)
        n_outputs, total = len(self.classes_), copies.sum()
        targets = (codes == np.arange(n_outputs)[:, None]).astype(float)
        importance = np.outer(row_weights(self.output_weight, n_outputs, "output_weight"), copies / total)

        def layers(w: Array) -> tuple[Array, Array]:
            split = n_hidden * len(inputs)
            return w[:split].reshape(n_hidden, -1), w[split:].reshape(n_outputs, -1)

        def objective(w: Array) -> tuple[float, Array]:
            error, *gradients = backpropagate(*layers(w), inputs, targets, importance, decay / total)
            return error, np.concatenate([gradient.ravel() for gradient in gradients])

        rng = generator(self.random_state)
        # Hidden units start well into their curved range: nearly linear ones sit on a plateau.
        start = np.concatenate(
            [
                rng.normal(0, 2 / np.sqrt(len(inputs)), n_hidden * len(inputs)),
                rng.normal(0, 1 / np.sqrt(n_hidden + 1), n_outputs * (n_hidden + 1)),
            ]
        )
        weights = self._descend(objective, start)
        self._layers = layers(weights)
        self.loss_, self.n_iter_ = objective(weights)[0], len(self.loss_curve_)
        reported = self._units.in_data_units(self._layers[0]), self._layers[1]
        self.coefs_ = [layer[:, :-1].T for layer in reported]
        self.intercepts_ = [layer[:, -1] for layer in reported]
        if not self.converged_:
            warnings.warn(f"the error had not settled after {self.n_iter_} steps", ConvergenceWarning, 2)
        return self

    def _descend(self, objective: Callable[[Array], tuple[float, Array]], w: Array) -> Array:
        steps, tol = whole("max_iter", self.max_iter, 1), number("tol", self.tol)
        self.loss_curve_: list[float] = []
        self.converged_ = False

        def settled(error: float) -> bool:
            self.loss_curve_.append(float(error))
            recent = self.loss_curve_[-11:]
            self.converged_ = len(recent) == 11 and max(recent) - min(recent) < 10 * tol * error
            return self.converged_

        def record(intermediate_result: Any) -> None:
            if settled(intermediate_result.fun):
                raise StopIteration

        if option("solver", self.solver, ("lbfgs", "gd")) == "lbfgs":
            options = {"maxiter": steps, "maxfun": 50 * steps, "gtol": tol, "ftol": 0}
            result = minimize(objective, w, jac=True, method="L-BFGS-B", callback=record, options=options)
            self.converged_ |= bool(result.success)
            return np.asarray(result.x)
        rate = positive("learning_rate_init", self.learning_rate_init)
        momentum = number("momentum", self.momentum, 0, 1)
        velocity, gradient = np.zeros_like(w), objective(w)[1]
        for _ in range(steps):
            velocity = momentum * velocity - rate * gradient
            w = w + velocity
            error, gradient = objective(w)
            if settled(error) or np.abs(gradient).max() <= tol:
                self.converged_ = True
                break
        return w

    def outputs(self, X: Any) -> Array:
        """Return the output units, with a column for each class."""
        X = queries(self, X)
        return forward(*self._layers, self._units.augmented(X).T)[1].T

    def predict_proba(self, X: Any) -> Array:
        """Return the outputs, scaled to sum to 1. Squared error makes each an estimate of p(k | x)."""
        outputs = np.maximum(self.outputs(X), np.finfo(float).tiny)
        return np.asarray(outputs / outputs.sum(axis=1, keepdims=True))

    def predict_log_proba(self, X: Any) -> Array:
        """Return the log of `predict_proba`."""
        return np.asarray(np.log(self.predict_proba(X)))

    def predict(self, X: Any) -> Array:
        """Return the class with the largest output."""
        winners = self.outputs(X).argmax(axis=1)
        return np.asarray(self.classes_[winners])


def _merged(X: Array, codes: Array, weights: Array) -> tuple[Array, Array, Array]:
    """Sort the rows and merge equal ones.

    Descent magnifies rounding, and this makes the fit the same in any order of the rows, and the same for a
    weight of 2 as for a repeated row.
    """
    kept = np.flatnonzero(weights)
    order = kept[np.lexsort((*X[kept].T, codes[kept]))]
    X, codes = X[order], codes[order]
    starts = np.flatnonzero(np.append(True, (X[1:] != X[:-1]).any(axis=1) | (codes[1:] != codes[:-1])))
    return X[starts], codes[starts], np.add.reduceat(weights[order], starts)
