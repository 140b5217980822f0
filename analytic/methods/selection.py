"""Choosing a polynomial's degree: hold-out, cross-validation and the evidence side by side."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from bayeszoo.analytic.core.data import column
from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.model import Conjugate
from bayeszoo.analytic.core.parameters import generator, probability, whole
from bayeszoo.analytic.core.types import Array, Seed
from bayeszoo.analytic.derived.scores import kfold, loo
from bayeszoo.analytic.latent.bases import polynomial_basis


def compare_degrees(
    x: Any,
    y: Any,
    prior: Callable[[int], Conjugate[Any]],
    *,
    degrees: Iterable[int] = range(10),
    folds: int = 5,
    holdout: float = 0.25,
    seed: Seed = 0,
) -> pd.DataFrame:
    """Score the polynomial of each degree. `prior(n)` returns a proper regression prior for n weights.

    - `training_rms`, `leave_one_out_rms`: the errors of least squares, which has no prior. The second is
      exact, by residual / (1 - leverage), and NaN where the other rows do not fix the curve.
    - `holdout`, `s_fold`, `leave_one_out`: the mean log predictive density of unseen rows. The share
      `holdout` and the `folds` are drawn once, so all degrees meet the same splits.
    - `log_evidence`, and the `probability` of each degree if all were equally likely beforehand.

    >>> import bayeszoo as bz
    >>> import numpy as np
    >>> x = np.linspace(-1, 1, 20)
    >>> def prior(n):
    ...     return bz.KnownNoiseRegression(np.zeros(n), np.eye(n), sigma=0.1)
    >>> int(bz.compare_degrees(x, 1 - x**2, prior).probability.idxmax())
    2
    """
    inputs, targets = column("x", x).values, column("y", y).values
    n, n_folds = len(inputs), whole("folds", folds, 2)
    if len(targets) != n or n < n_folds:
        raise InputError(f"x has {n} rows and y {len(targets)}; expected the same number, {n_folds} or more")
    places = generator(seed).permutation(n)
    held = places < np.clip(round(probability("holdout", holdout) * n), 1, n - 1)
    rows = {}
    for degree in (whole("degrees", each) for each in degrees):
        model = prior(degree + 1) if callable(prior) else None
        if not isinstance(model, Conjugate) or model.observed != "y":
            raise InputError("prior: expected a function from the number of weights to a regression model")
        X = polynomial_basis(inputs, degree)
        rows[degree] = {
            **_least_squares_errors(inputs, targets, degree),
            "holdout": model.update(X[~held], targets[~held]).log_predictive(X[held], targets[held]).mean(),
            "s_fold": kfold(model, X, targets, folds=places % n_folds).elpd / n,
            "leave_one_out": loo(model, X, targets).elpd / n,
            "log_evidence": model.log_evidence(X, targets),
        }
    if not rows:
        raise InputError("degrees is empty; expected at least one")
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("degree")
    return table.assign(probability=softmax(table["log_evidence"].to_numpy()))


def _least_squares_errors(x: Array, y: Array, degree: int) -> dict[str, float]:
    # Any basis of the polynomials gives the same fit, and this one is well conditioned in any units.
    u = 2 * (x - x.min()) / (np.ptp(x) or 1) - 1
    distinct = len(np.unique(u))
    basis = np.linalg.qr(np.polynomial.chebyshev.chebvander(u, min(degree, distinct - 1)))[0]
    residuals = (centred := y - y.mean()) - basis @ (centred @ basis)
    freedom = 1 - np.square(basis).sum(axis=1)
    left_out = residuals / freedom if freedom.min() > 1e-12 else np.nan
    return {
        "training_rms": np.sqrt(np.mean(residuals**2)),
        "leave_one_out_rms": np.sqrt(np.mean(left_out**2)),
    }
