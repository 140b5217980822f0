"""Each command gives what the library gives, with the exit statuses that scripts rely on."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bayeszoo as bz
from bayeszoo.catalogue import ENTRIES, ROWS
from tests.cli.examples import AB, LINE, example_file, prior_words


def assert_same(printed, model):
    assert list(printed) == list(model.hyperparameters)
    for name, value in model.hyperparameters.items():
        np.testing.assert_allclose(printed[name], value, rtol=1e-10)


@pytest.mark.parametrize("entry", ROWS, ids=lambda entry: entry.name)
def test_update_saves_and_continues_as_the_library_does(run, entry):
    words = ["update", *example_file(entry)]
    once = entry.prior.update(*entry.data, **entry.known)
    printed = run([*words, "--save", "post.json", *prior_words(entry)]).json
    assert_same(printed["posterior"], once)
    assert printed["log_evidence"] == pytest.approx(entry.prior.log_evidence(*entry.data, **entry.known))
    np.testing.assert_allclose(
        [row["median"] for row in printed["summary"].values()], once.summary()["median"]
    )
    if entry.model.independent_rows:
        again = run([*words, "--from", "post.json"]).json
        assert_same(again["posterior"], once.update(*entry.data, **entry.known))


@pytest.mark.parametrize("entry", ROWS, ids=lambda entry: entry.name)
def test_without_a_prior_update_says_which_it_took_or_asks(run, entry):
    constants = [
        word
        for word in prior_words(entry)
        if word.split("=")[0] in (*entry.model.constant_names, "population")
    ]
    outcome = run(["update", *example_file(entry), *(["--prior", *constants] if constants else [])])
    if outcome.status:
        assert "A prior is written like this" in outcome.error
    else:
        assert outcome.json["prior_kind"] == "reference"
        assert "reference prior" in outcome.err


@pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: entry.name)
def test_explain_works_on_the_example_and_on_a_file(run, entry):
    outcome = run(["explain", entry.name])
    assert str(bz.explain(entry.prior, *entry.data, **entry.known)) in outcome.out
    assert run(["explain", *example_file(entry), *prior_words(entry)]).json["model"] == entry.name


def test_list_names_every_model(run):
    names = [entry.name for entry in ENTRIES]
    assert [model["model"] for model in run("list --json").json] == names
    assert [line.split()[0] for line in run("list").out.splitlines()[2:]] == names


def test_groups_are_compared_drawn_and_continued(run):
    outcome = run(
        "update beta-bernoulli data.csv --column converted --by variant --plot ab.png --save ab.json", AB
    )
    arms = {"A": bz.BetaBernoulli(10.5, 30.5), "B": bz.BetaBernoulli(20.5, 10.5)}
    best = bz.ab_test(arms)["prob_best"]
    line = next(line for line in outcome.out.splitlines() if line.startswith("B "))
    lower, upper = arms["B"].marginal().interval(0.95)
    assert all(text in line for text in ["0.6613", f"{lower:.4f} to {upper:.4f}", f"{best['B']:.4f}"])
    assert Path("ab.png").read_bytes().startswith(b"\x89PNG")
    again = run("update beta-bernoulli data.csv --from ab.json --json", "converted,variant\n1,C\n0,A\n").json
    assert again["posterior"] == {
        "A": {"a": 10.5, "b": 31.5},
        "B": {"a": 20.5, "b": 10.5},
        "C": {"a": 1.5, "b": 0.5},
    }
    lowest = run("update beta-bernoulli data.csv --by variant --best lowest --control B --json", AB).json[
        "groups"
    ]
    assert lowest["A"]["prob_best"] == pytest.approx(best["B"])
    assert lowest["A"]["difference"]["mean"] == pytest.approx(10.5 / 41 - 20.5 / 31)


def test_the_picture_of_groups_has_their_chances(run):
    run("update beta-bernoulli data.csv --by variant --plot ab.svg", AB)
    groups = run("update beta-bernoulli data.csv --by variant --json").json["groups"]
    assert f"B, P(best) {groups['B']['prob_best']:.4f}" in Path("ab.svg").read_text(encoding="utf-8")


def test_groups_may_first_appear_in_any_block(run, monkeypatch):
    monkeypatch.setattr("bayeszoo.cli.files._BLOCK_BYTES", 64)
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"g": [f"g{rng.integers(1 + i // 9)}" for i in range(200)], "x": rng.poisson(3, 200)}
    )
    printed = run(
        "update gamma-poisson data.csv --by g --json --prior shape=1 rate=1", table.to_csv(index=False)
    ).json
    sums = table.groupby("g")["x"].agg(shape="sum", rate="count") + 1
    assert printed["posterior"] == sums.to_dict(orient="index")


def test_groups_by_two_columns_and_one_too_small(run):
    outcome = run("update normal-gamma data.csv --by g h", "g,h,x\na,u,1\na,u,2\na,u,7\na,v,4\n")
    assert outcome.status == 0
    assert "a / u" in outcome.out
    assert "too few data for this prior in 'a / v'" in outcome.err


def test_labels_saved_as_numbers_are_continued(run):
    bz.save(bz.update_groups(bz.BetaBernoulli(1, 1), [1, 0], by=[1, 2]), "groups.json")
    outcome = run("update beta-bernoulli data.csv --from groups.json --by g --json", "g,x\n2,1\n")
    assert outcome.json["posterior"] == {"1": {"a": 2, "b": 1}, "2": {"a": 2, "b": 2}}
    bz.save(bz.DirichletCategorical({1: 1, 6: 1}), "die.json")
    command = "update dirichlet-categorical data.csv --from die.json --json"
    assert run(command, "face\n6\n6\n").json["posterior"] == {"alpha": {"1": 1, "6": 3}}
    assert "row 3, column 'face' is '7'" in run(command, "face\n6\n7\n").error


def test_what_is_known_of_each_row(run):
    table = "wins,trials,n\n3,10,2\n9,20,1\n"
    command = "update beta-binomial data.csv --column wins --json --prior a=1 b=1"
    assert run(command, table).json["posterior"] == {"a": 13, "b": 19}
    assert run(f"{command} --trials 12").json["posterior"] == {"a": 13, "b": 13}
    assert run(f"{command} --weights n").json["posterior"] == {"a": 16, "b": 26}
    assert "row 3, column 'wins' is 9; expected no more" in run(f"{command} --trials 8").error
    assert "--trials is 2.5" in run(f"{command} --trials 2.5").error
    assert "row 2, column 'n' is -2" in run(f"{command} --weights n", table.replace(",2\n", ",-2\n")).error


def test_the_intercept_follows_the_prior_and_is_announced(run):
    command = "update linear-regression data.csv --json"
    for options, features, said in [
        ("", ["intercept", "x"], "with an intercept"),
        ("--no-intercept", ["x"], "no intercept"),
        ("--prior loc=[0] cov=[[9]] shape=1 scale=1", ["x"], "no intercept"),
        ("--prior loc=[0, 0] cov=[[9, 0], [0, 9]] shape=1 scale=1", ["intercept", "x"], "with an intercept"),
    ]:
        outcome = run(f"{command} {options}", LINE)
        assert outcome.json["labels"] == {"feature": features, "column": ["y"]}
        assert "regressing 'y' on 'x'" in outcome.err
        assert said in outcome.err
    assert outcome.json["posterior"]["loc"][1] == pytest.approx(2.03, abs=0.02)
    assert run(command, LINE.replace("\n", ",1\n").replace("x,1", "x,one")).json["labels"]["feature"] == [
        "x",
        "one",
    ]
    assert "--target with one of 'a', 'x'" in run(command, LINE.replace("y", "a")).error
    assert run(f"{command} --column x").json["labels"]["column"] == ["a"]


def test_a_saved_posterior_finds_its_columns_in_any_order(run):
    run(
        "update linear-regression data.csv --target b --save post.json", "b,u,v\n1,0,2\n3,1,1\n5,2,7\n8,3,0\n"
    )
    outcome = run("update linear-regression data.csv --from post.json --json", "V,more,B,U\n5,9,4,1\n")
    assert_same(outcome.json["posterior"], bz.load("post.json").update([[1, 1, 5]], [4]))


@pytest.mark.parametrize(
    ("model", "option"), [("gamma-poisson", "--exposure"), ("gamma-exponential", "--censored")]
)
def test_continuing_without_an_option_that_is_not_saved_is_noted(run, model, option):
    command = f"update {model} data.csv --column x"
    assert option not in run(f"{command} --save post.json", "x,known\n3,1\n5,1\n").err
    assert f"had {option}, give it again" in run(f"{command} --from post.json").err
    assert option not in run(f"{command} --from post.json {option} known").err


def test_the_flat_prior_is_offered_as_it_is_typed(run):
    assert "use --prior flat" in run("update beta-shapes data.csv", "x\n0.2\n0.5\n0.6\n").error
    assert run("update beta-shapes data.csv --prior flat --json").json["prior_kind"] == "flat"


def test_a_failed_command_leaves_old_files_whole(run, monkeypatch):
    run("update beta-bernoulli data.csv --save post.json", AB)
    before = Path("post.json").read_bytes()
    command = "update beta-bernoulli data.csv --from post.json --save post.json"
    assert run(command, AB + "A,2\n").error

    def full_disk(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full_disk)
    assert "No space left" in run(command, AB).error
    assert Path("post.json").read_bytes() == before
    assert sorted(path.name for path in Path().iterdir()) == ["data.csv", "post.json"]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("updat", "update"),
        ("update normal-gama data.csv", "did you mean 'normal-gamma'"),
        ("update normal-gamma", "FILE"),
        ("update normal-gamma missing.csv", "missing.csv: No such file"),
        ("update normal-gamma .", "Is a directory"),
        ("update normal-gamma data.csv --colum y", "--column"),
        ("update normal-gamma data.csv --column yy", "did you mean 'y'"),
        ("update normal-gamma data.csv --column x y", "takes one column"),
        ("update normal-gamma data.csv --column x --by x", "given twice"),
        ("update normal-gamma data.csv --column x --trials y", "takes no --trials"),
        ("update normal-gamma data.csv --target y", "for regression"),
        ("update normal-gamma data.csv --column x --prob 95", "--prob is 95"),
        ("update normal-gamma data.csv --column x --control A", "need --by"),
        ("update normal-gamma data.csv --prior loc=1 kapa=1", "did you mean 'kappa'"),
        ("update normal-gamma data.csv --prior loc=1", "needs kappa, shape, rate"),
        ("update normal-gamma data.csv --prior loc=1 kappa=-1 shape=1 rate=1", "kappa is -1"),
        ("update normal-gamma data.csv --prior loc=1,kappa=1", "spaces between"),
        ("update normal-gamma data.csv --prior loc=nan kappa=1 shape=1 rate=1", "finite"),
        ("update normal-gamma data.csv --prior loc= kappa=1", "expected a number or JSON"),
        ("update normal-gamma data.csv --prior 3", "name=value"),
        ("update normal-gamma data.csv --prior flat loc=1", "flat prior takes no loc"),
        ("update normal-mean data.csv --column x", "needs sigma"),
        ("update beta-binomial data.csv --column x", "needs --trials"),
        ("update normal-wishart data.csv --prior loc=[0] kappa=1 df=2 scale=[[1]]", "prior is for 1 column"),
        (
            "update normal-wishart data.csv --prior loc=[0,0] kappa=1 df=3 scale=[[1,2],[2,1]]",
            "positive-definite",
        ),
        (
            "update linear-regression data.csv --intercept --prior loc=[0] cov=[[1]] shape=1 scale=1",
            "1 weight",
        ),
        ("update gamma-poisson data.csv --column y", "row 2, column 'y' is 1.1; expected a whole number"),
        ("update gaussian-mixture data.csv", "bayeszoo fit"),
        ("update normal-gamma data.csv --from data.csv", "data.csv"),
        ("update normal-gamma data.csv --from a.json --prior flat", "not both"),
        ("update normal-gamma data.csv --save data.csv", "would overwrite the file of data"),
        ("update normal-gamma data.csv --save no/post.json", "no folder"),
        ("update normal-gamma data.csv --plot picture", ".png"),
        ("update normal-gamma data.csv --encoding utf-9", "unknown encoding"),
        ("update normal-gamma data.csv --separator ab", "one character"),
        ("update normal-gamma data.csv --header-row 99", "no row 99"),
        ("update normal-gamma data.csv --sheet a", "not a workbook"),
        ("fit kmeans data.csv", "did you mean 'k-means'"),
        ("fit k-means data.csv", "needs --components"),
        ("fit k-means data.csv --components 0", "--components is 0"),
        ("fit k-means data.csv --components 2 --covariance tied", "takes no --covariance"),
        ("fit bernoulli-mixture data.csv --components 2", "row 2, column 'y' is 1.1; expected 0 or 1"),
        ("fit gaussian-mixture data.csv --components 4", "--prior auto"),
        ("check --save draws.nc", "needs a MODEL"),
        ("check normal-gamma --column x", "need a FILE"),
        ("check gaussian-mixture data.csv --column x", "weights="),
    ],
)
def test_bad_input_is_one_line_and_status_2(run, command, message):
    assert message in run(command, LINE).error
    assert Path("data.csv").read_text() == LINE


def test_a_progress_bar_is_drawn_only_on_a_terminal(run, monkeypatch):
    assert "Reading" not in run("update beta-bernoulli data.csv", AB).err
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    outcome = run("update beta-bernoulli data.csv --json")
    assert "Reading data.csv" in outcome.err
    assert outcome.json["rows"] == 70


@pytest.mark.parametrize(
    ("command", "unwanted"),
    [
        ("update --help", "numpy pyarrow"),
        ("list", "scipy.stats pandas pyarrow pymc"),
        ("update beta-bernoulli data.csv", "pandas pymc arviz matplotlib numba sklearn openpyxl"),
    ],
)
def test_a_command_imports_only_what_it_needs(run, command, unwanted):
    Path("data.csv").write_text(AB)
    python = [sys.executable, "-X", "importtime", "-m", "bayeszoo"]
    done = subprocess.run([*python, *command.split()], capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "cyclopts" in imported
    assert not imported & set(unwanted.split())


def test_labels_that_are_numbers_go_by_value_so_the_lowest_dose_is_the_control(run):
    data = "dose,cured\n10,1\n5,0\nplacebo,0\n20,1\n-1,0\n2.5,1\n"
    printed = run("update beta-bernoulli data.csv --column cured --by dose --json", data).json
    assert list(printed["groups"]) == ["-1", "2.5", "5", "10", "20", "placebo"]
    assert [group["a"] for group in printed["posterior"].values()] == [0.5, 1.5, 0.5, 1.5, 1.5, 0.5]
    assert printed["comparison"]["control"] == "-1"
    outcomes = run("update dirichlet-categorical data.csv --column dose --json").json["posterior"]["alpha"]
    assert list(outcomes) == list(printed["groups"])


def test_an_unknown_control_is_refused_even_where_groups_cannot_be_compared(run):
    outcome = run("update normal-gamma data.csv --column x --by g --control c", "g,x\na,1\nb,2.5\n")
    assert "'c'" in outcome.error


def test_many_labels_in_many_blocks_keep_their_rows_and_their_row_numbers(run, monkeypatch):
    monkeypatch.setattr("bayeszoo.cli.files._BLOCK_BYTES", 256)
    data = "g,x\n" + "".join(f"u{row % 150},{row % 7}\n" for row in range(2000))
    command = "update gamma-poisson data.csv --column x --by g --prior shape=1 rate=1 --json"
    shapes = {name: group["shape"] for name, group in run(command, data).json["posterior"].items()}
    assert shapes == {f"u{g}": 1 + sum(row % 7 for row in range(g, 2000, 150)) for g in range(150)}
    assert "row 2002, column 'x' is 1.5" in run(command, data + "u1,1.5\nu2,1\n").error


def test_common_updates_load_neither_pandas_nor_scipy_stats(tmp_path):
    (tmp_path / "data.csv").write_text("g,x\na,1\nb,0\na,0\nb,1\na,1\nb,1\nb,0\n")
    script = """
import sys
from bayeszoo.cli import main
for model in ("beta-bernoulli", "gamma-poisson", "normal-gamma"):
    for more in ([], ["--by", "g"]):
        assert main(["update", model, "data.csv", "--column", "x", *more]) == 0
assert not {"pandas", "scipy.stats"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True, capture_output=True)
