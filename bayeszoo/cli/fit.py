"""`bayeszoo fit`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow
import pyarrow.csv

import bayeszoo as bz
from bayeszoo.analytic.core import parameters
from bayeszoo.analytic.core.errors import InputError, unknown_name
from bayeszoo.analytic.core.numbers import require
from bayeszoo.analytic.core.types import Array
from bayeszoo.cli import columns as named, layout, outputs
from bayeszoo.cli.dataset import Dataset, split
from bayeszoo.cli.files import open_table
from bayeszoo.cli.options import Columns, Reading
from bayeszoo.cli.posterior import print_summary
from bayeszoo.cli.terminal import counted, figure, print_facts, print_json, print_table

# Each method's estimator, and the argument that each option becomes.
_METHODS = {
    "gaussian-mixture": (
        "GaussianMixture",
        {"components": "n_components", "covariance": "covariance_type", "prior": "prior"},
    ),
    "bernoulli-mixture": ("BernoulliMixture", {"components": "n_components"}),
    "k-means": ("KMeans", {"components": "n_clusters"}),
    "evidence-regression": ("EvidenceRegression", {}),
}
_NOT_CONVERGED = 3


def estimator(method: str, seed: int, **options: Any) -> tuple[str, Any]:
    """Return a method's name and its estimator, refusing options that it has no use for."""
    if (name := method.lower()) not in _METHODS:
        raise unknown_name("method", method, _METHODS)
    class_name, arguments = _METHODS[name]
    given = {option: value for option, value in options.items() if value is not None}
    for option in given.keys() - arguments.keys():
        raise InputError(f"{name} takes no --{option}")
    settings = {arguments[option]: value for option, value in given.items()}
    if "components" in arguments:
        if "components" not in given:
            raise InputError(f"{name} needs --components: how many to fit")
        parameters.whole("--components", given["components"], 1)
        settings["random_state"] = parameters.whole("--seed", seed)
    return name, getattr(bz, class_name)(**settings)


def run(
    method: str,
    model: Any,
    file: str,
    columns: Columns,
    reading: Reading,
    *,
    assignments: Path | None,
    plot: Path | None,
    as_json: bool,
) -> int:
    """Fit an estimator to a whole file, print the fit, and return the exit status."""
    is_regression = method == "evidence-regression"
    if not is_regression:
        layout.refuse_regression_options(method, columns)
    elif assignments:
        raise InputError(f"{method} takes no --assignments")
    outputs.require_writable(file, assignments=assignments, plot=plot)
    with open_table(file, reading) as table:
        named.require_one_table(table)
        if is_regression:
            chosen = layout.for_regression(table, columns, (), None, several=False)
            model.set_params(fit_intercept=chosen.intercept)
        else:
            chosen = layout.for_points(table, columns)
        # The estimator adds its own intercept, to which it gives a flat prior.
        data = Dataset(table, replace(layout.distinct(table, chosen), intercept=False))
        arrays, _ = split(data.whole())
        names = data.layout.labels(table)["feature"]
        if not len(data.rows):
            raise InputError("there is nothing to fit")
        with data.naming_cells():
            if method == "bernoulli-mixture":
                require("X", (arrays[0] == 0) | (arrays[0] == 1), arrays[0], "0 or 1")
            try:
                model.fit(*arrays)
            except bz.CollapseError as error:
                raise InputError(str(error).replace('prior="auto"', "--prior auto")) from None
    found = (
        _of_regression(model, chosen.labels(table)["feature"])
        if is_regression
        else _of_clusters(model, *arrays)
    )
    progress = {"converged": bool(model.converged_), "iterations": model.n_iter_}
    if plot:
        outputs.write_plot(plot, model, *arrays, names=names)
    if assignments:
        outputs.write(assignments, partial(_write_assignments, model, arrays[0], data.rows))
    if as_json:
        counts = {"rows": data.reader.used, "skipped": data.reader.skipped}
        print_json({"model": method, **counts, "columns": names, **progress, **found})
    else:
        _print(method, data.reader.used, names, {**progress, **found}, _covariances(model, names))
    return 0 if model.converged_ else _NOT_CONVERGED


def _of_regression(model: Any, names: Sequence[object]) -> dict[str, Any]:
    rows = model.posterior_.summary().to_dict(orient="records")
    return {
        "log_evidence": model.log_evidence_,
        "weight_precision": model.alpha_,
        "noise_precision": model.beta_,
        "effective_parameters": model.effective_parameters_,
        "summary": {f"w[{name}]": row for name, row in zip(names, rows, strict=True)},
    }


def _of_clusters(model: Any, X: Array) -> dict[str, Any]:
    if hasattr(model, "cluster_centers_"):
        sizes = np.bincount(model.labels_, minlength=model.n_clusters)
        return {"inertia": model.inertia_, "sizes": sizes, "means": model.cluster_centers_}
    scores = {"log_likelihood": model.log_likelihood_, "bic": model.bic(X), "aic": model.aic(X)}
    spreads = {"covariances": model.covariances_} if hasattr(model, "covariances_") else {}
    return {**scores, "weights": model.weights_, "means": model.means_, **spreads}


def _write_assignments(model: Any, X: Array, rows: Array, path: Path) -> None:
    columns = {"row": rows, "component": model.predict(X)}
    if hasattr(model, "predict_proba"):
        columns |= {f"p{k}": chances for k, chances in enumerate(model.predict_proba(X).T)}
    options = pyarrow.csv.WriteOptions(quoting_header="none")
    with path.open("wb") as file:
        pyarrow.csv.write_csv(pyarrow.table(columns), file, options)


def _covariances(model: Any, names: Sequence[object]) -> dict[str, Array]:
    """Return each distinct entry of a Gaussian mixture's covariances, with a value for every component."""
    if not hasattr(model, "covariances_"):
        return {}
    values, size = model.covariances_, len(names)
    if model.covariance_type == "spherical":
        return {"variance": values}
    if model.covariance_type == "diag":
        return {f"variance[{name}]": values[:, i] for i, name in enumerate(names)}
    values = np.broadcast_to(values, (model.n_components, size, size))
    variances = {f"variance[{name}]": values[:, i, i] for i, name in enumerate(names)}
    return variances | {
        f"covariance[{names[i]}, {names[j]}]": values[:, i, j] for i, j in combinations(range(size), 2)
    }


def _print(
    method: str, rows: int, names: Sequence[object], found: Mapping[str, Any], spreads: Mapping[str, Array]
) -> None:
    outcome = "converged" if found["converged"] else "did not converge"
    facts = {
        "model": method,
        "data": counted(rows, "row"),
        "fit": f"{outcome} in {counted(found['iterations'], 'iteration')}",
    }
    print_facts(facts | {k.replace("_", " "): f"{v:.7g}" for k, v in found.items() if isinstance(v, float)})
    if "summary" in found:
        print_summary(found["summary"], "95% interval")
        return
    shares = "weight" if "weights" in found else "size"
    lines = [(shares, *(figure(v) if shares == "weight" else f"{v:,}" for v in found[f"{shares}s"]))]
    means = found["means"].T
    lines += [
        (f"mean[{name}]", *(figure(v, np.ptp(row) / 10) for v in row))
        for name, row in zip(names, means, strict=True)
    ]
    lines += [(label, *map(figure, values)) for label, values in spreads.items()]
    print_table(("component", *map(str, range(means.shape[1]))), lines)
