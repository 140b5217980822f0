"""`bayeszoo fit` gives what the estimators give."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bayeszoo as bz
from tests.cli.examples import LINE
from tests.shared import shared_file


def test_assignments_are_not_written_under_the_name_of_another_format(run):
    command = "fit k-means data.csv --components 2 --assignments clusters.xlsx"
    assert "end its name in .csv" in run(command, "x\n1\n2\n8\n9\n").error
    assert not Path("clusters.xlsx").exists()


@pytest.mark.parametrize(
    ("method", "name", "options", "key", "value"),
    [
        ("gaussian-mixture", "old_faithful", "--components 2", "log_likelihood", -1130.264),
        ("bernoulli-mixture", "carcinoma", "--components 3", "log_likelihood", -293.705),
        ("k-means", "iris", "--components 3", "inertia", 78.851),
    ],
)
def test_fit_reaches_the_known_optimum(run, method, name, options, key, value):
    command = f"fit {method} data.csv {options}"
    printed = run(f"{command} --json --assignments to.csv", shared_file(f"data/{name}.csv").read_bytes()).json
    assert printed[key] == pytest.approx(value, abs=1e-3)
    assert pd.read_csv("to.csv")["row"].tolist() == list(range(2, printed["rows"] + 2))
    assert f"{printed[key]:.7g}" in run(command).out


@pytest.mark.parametrize("covariance", ["full", "tied", "diag", "spherical"])
def test_fit_prints_every_form_of_covariance(run, covariance):
    X = np.random.default_rng(0).normal(size=(60, 2)) * [1, 3] + np.repeat([[0], [20]], 30, axis=0)
    pd.DataFrame(X, columns=["a", "b"]).to_csv("data.csv", index=False)
    model = bz.GaussianMixture(2, covariance_type=covariance, random_state=0).fit(X)
    out = run(f"fit gaussian-mixture data.csv --components 2 --covariance {covariance}").out
    assert all(f"{value:#.4g}" in out for value in model.covariances_.ravel())


@pytest.mark.parametrize("intercept", [True, False])
def test_fit_evidence_regression(run, intercept):
    printed = run(
        f"fit evidence-regression data.csv --json {'' if intercept else '--no-intercept'}", LINE
    ).json
    table = pd.read_csv("data.csv")
    model = bz.EvidenceRegression(fit_intercept=intercept).fit(table[["x"]], table["y"])
    assert printed["log_evidence"] == pytest.approx(model.log_evidence_)
    assert printed["summary"]["w[x]"]["mean"] == pytest.approx(model.coef_[0])
    assert ("w[intercept]" in printed["summary"]) == intercept
