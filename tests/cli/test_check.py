"""`bayeszoo check` on files, with its outputs and exit statuses."""

import json
import re
from pathlib import Path

import pytest

import bayeszoo as bz
from bayeszoo.catalogue import MIXTURES, ROWS
from tests.cli.examples import LINE, example_file, prior_words
from tests.shared import shared_file


@pytest.mark.mcmc
@pytest.mark.parametrize(
    ("model", "name", "prior"),
    [
        ("normal-gamma", "midge", "loc=1.9 kappa=1 shape=0.5 rate=0.005"),
        ("normal-wishart", "old_faithful", "loc=[3,70] kappa=1 df=4 scale=[[1,0],[0,0.01]]"),
        ("linear-regression", "norris", "loc=[0,1] cov=[[100,0],[0,1]] shape=2 scale=1"),
    ],
)
def test_check_passes_on_published_data(run, model, name, prior):
    outcome = run(f"check {model} data.csv --prior {prior}", shared_file(f"data/{name}.csv").read_bytes())
    assert outcome.status == 0
    assert f"{model}: pass" in outcome.out
    assert name != "midge" or re.search(r"\bmu\D+1\.814 ", outcome.out)


@pytest.mark.mcmc
def test_check_writes_draws_and_a_page_with_the_files_names(run):
    import xarray

    text = LINE.replace("x", "<b>$x_</b>")
    prior = "loc=[0,1] cov=[[9,0],[0,9]] shape=3 scale=1"
    (report,) = run(
        f"check linear-regression data.csv --json --save d.nc --report r.html --prior {prior}", text
    ).json
    assert (report["model"], report["verdict"]) == ("linear-regression", "pass")
    with xarray.open_datatree("d.nc") as draws:
        assert draws["posterior"]["feature"].values.tolist() == ["intercept", "<b>$x_</b>"]
    page = Path("r.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;$x_&lt;/b&gt;" in page
    assert "<b>$x_" not in page


@pytest.mark.mcmc
@pytest.mark.parametrize("entry", MIXTURES, ids=lambda entry: entry.name)
def test_check_takes_a_mixture_and_a_file(run, entry):
    (report,) = run(["check", *example_file(entry), "--no-mcmc", *prior_words(entry)]).json
    assert (report["model"], report["verdict"]) == (entry.name, "pass")


@pytest.mark.mcmc
def test_the_exit_status_is_the_worst_verdict(run, monkeypatch):
    monkeypatch.setattr("bayeszoo.cli.check.ENTRIES", ROWS[:3])
    outcome = run("check")
    assert (outcome.status, outcome.out.splitlines()[-1]) == (0, "3 models: 3 pass")
    assert run("check --samples 20").status == 3
    right = bz.BetaBinomial._update
    monkeypatch.setattr(bz.BetaBinomial, "_update", lambda self, s: right(self, s + s))
    outcome = run("check --samples 20 --json")
    assert outcome.status == 1
    assert [report["verdict"] for report in json.loads(outcome.out)] == [
        "inconclusive",
        "fail",
        "inconclusive",
    ]
    assert "beta-binomial: fail" in run("check --no-mcmc").out
