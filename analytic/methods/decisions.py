"""From probabilities to actions: least expected loss, the reject option and point predictions.

A loss matrix has a row for each true class and a column for each action. Probabilities have a column
for each class, as `predict_proba` of any classifier returns them. Where both name their classes, as data
frames can, the names are matched. An action is always a column number of the loss matrix.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bayeszoo.analytic.core.errors import InputError, unknown_name
from bayeszoo.analytic.core.numbers import require
from bayeszoo.analytic.core.parameters import real
from bayeszoo.analytic.core.types import Array
from bayeszoo.analytic.methods.arguments import SUM_TOLERANCE, column_labels, loss_matrix, number, numbers
from bayeszoo.analytic.methods.bayes_rule import BayesRule, BayesTable, bayes_table
from bayeszoo.analytic.methods.point_prediction import minkowski_risk, point_prediction

__all__ = [
    "BayesRule",
    "BayesTable",
    "ErrorRejectCurve",
    "bayes_table",
    "decide",
    "decision_threshold",
    "error_reject_curve",
    "expected_loss",
    "minkowski_risk",
    "point_prediction",
    "reject",
]


def _class_probabilities(probabilities: Any) -> Array:
    p = numbers("probabilities", probabilities, non_negative=True)
    if p.ndim not in (1, 2):
        raise InputError(f"probabilities has shape {p.shape}; expected a column for each class")
    total = p @ np.ones(p.shape[-1])
    require(
        "the sum of probabilities",
        np.abs(total - 1) <= SUM_TOLERANCE,
        total,
        "1, over one column for each class",
    )
    return p


def expected_loss(probabilities: Any, loss: Any = None) -> Array:
    """Return Σ_k p(k | x) loss[k, j] for each action j. By default every mistake costs 1.

    >>> import bayeszoo as bz
    >>> bz.decisions.expected_loss([0.99, 0.01], [[0, 1], [1000, 0]]).tolist()
    [10.0, 0.99]
    """
    p = _class_probabilities(probabilities)
    return np.asarray(p @ loss_matrix(loss, p.shape[-1], column_labels(probabilities)))


def decide(probabilities: Any, loss: Any = None) -> Array:
    """Return the index of the action of least expected loss; in a tie, the first.

    >>> import bayeszoo as bz
    >>> bz.decisions.decide([[0.99, 0.01], [0.9999, 0.0001]], [[0, 1], [1000, 0]]).tolist()
    [1, 0]
    """
    return np.asarray(expected_loss(probabilities, loss).argmin(axis=-1))


def decision_threshold(loss: Any) -> float:
    """Return the probability of class 1 above which action 1 is the better of two.

    >>> import bayeszoo as bz
    >>> bz.decisions.decision_threshold([[0, 1], [1000, 0]]) == 1 / 1001
    True
    """
    matrix = loss_matrix(loss, 2)
    if matrix.shape != (2, 2):
        raise InputError(f"loss has shape {matrix.shape}; expected two classes and two actions")
    false_alarm, miss = matrix[0, 1] - matrix[0, 0], matrix[1, 0] - matrix[1, 1]
    if min(false_alarm, miss) < 0 or false_alarm + miss == 0:
        raise InputError("loss has no threshold; expected a wrong action to cost more than the right one")
    return float(false_alarm / (false_alarm + miss))


def reject(
    probabilities: Any, *, threshold: float | None = None, cost: float | None = None, loss: Any = None
) -> Array:
    """Return True for each row on which it is better to decline to decide.

    Give either `threshold`, to reject where no class has a probability above it, or the `cost` of
    rejecting, to reject where every action's expected loss is at least that.

    >>> import bayeszoo as bz
    >>> bz.decisions.reject([[0.6, 0.4], [0.05, 0.95]], threshold=0.9).tolist()
    [True, False]
    """
    if (threshold is None) == (cost is None) or (cost is None and loss is not None):
        raise InputError("expected either threshold=, or cost= with an optional loss=")
    if cost is None:
        limit = number("threshold", threshold, 0, 1)
        return np.asarray(_class_probabilities(probabilities).max(axis=-1) <= limit)
    return np.asarray(expected_loss(probabilities, loss).min(axis=-1) >= real("cost", cost))


@dataclass(frozen=True)
class ErrorRejectCurve:
    """What each cost of rejecting leads to, from rejecting nothing to rejecting all but the surest rows.

    `rejected` is the share of rows that `reject(..., cost=cost)` declines, and `error` the mean loss on
    the others. With the default loss, the matching probability threshold is 1 - cost.
    """

    cost: Array
    rejected: Array
    error: Array


def error_reject_curve(
    probabilities: Any, y: Any = None, *, classes: Any = None, loss: Any = None
) -> ErrorRejectCurve:
    """Return the error on accepted rows against the share rejected.

    `y` holds the true classes: column numbers, or labels from `classes` (a classifier's `classes_`).
    Without it, the error is the one that the probabilities themselves expect.

    >>> import bayeszoo as bz
    >>> curve = bz.decisions.error_reject_curve([[0.6, 0.4], [0.1, 0.9]], [1, 1])
    >>> curve.rejected.tolist(), curve.error.tolist()
    ([0.0, 0.5], [0.5, 0.0])
    """
    p = np.atleast_2d(_class_probabilities(probabilities))
    classes = column_labels(probabilities) if classes is None else list(classes)
    matrix = loss_matrix(loss, p.shape[1], classes)
    risks = p @ matrix
    actions = risks.argmin(axis=1)
    risk = risks[np.arange(len(p)), actions]
    paid = risk if y is None else matrix[_columns(y, classes, p.shape), actions]
    order = np.argsort(risk)
    risk = np.append(risk[order], np.inf)
    # Rows of equal risk are accepted or rejected together.
    accepted = np.flatnonzero(np.diff(risk))[::-1] + 1
    error = np.cumsum(paid[order])[accepted - 1] / accepted
    return ErrorRejectCurve(risk[accepted], 1 - accepted / len(p), error)


def _columns(y: Any, classes: Any, shape: tuple[int, ...]) -> Array:
    """Return the column of each true class."""
    labels = np.asarray(y)
    names = np.arange(shape[1]) if classes is None else np.asarray(classes)
    if labels.shape != shape[:1] or names.shape != shape[1:]:
        raise InputError(f"expected y with {shape[0]} labels, and {shape[1]} classes")
    matches = labels[:, None] == names
    if not (known := matches.any(axis=1)).all():
        row = int(known.argmin())
        raise InputError(f"y: row {row}: {unknown_name('class', labels.tolist()[row], names.tolist())}")
    return np.asarray(matches.argmax(axis=1))
