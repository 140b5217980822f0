"""A row of totals or other summaries is never counted as an observation by default."""

import pytest

from tests.cli.tables import MANY, ONE, UPDATE, X, assert_read, with_row


@pytest.mark.parametrize(
    "text",
    [
        ONE + "1257.5\n",
        ONE + "Total\n",
        MANY + "Total,1257.5,14\n",
        MANY + ",1257.5,14\n,,\n",
        MANY + "Grand total:,,\n",
        MANY + "Average,251.5,2.8\n",
        with_row(MANY, 4, "Subtotal,3.75,4") + "TOTAL,1257.5,14\n",
    ],
)
def test_totals_are_not_an_observation(run, text):
    assert "row of totals" in run(f"{UPDATE} --column x --skip-bad", text).error
    outcome = run(f"{UPDATE} --column x --totals drop")
    assert_read(outcome)
    assert "of totals" in outcome.err


def test_a_last_row_that_only_looks_like_totals_can_be_kept(run):
    assert "totals" in run(UPDATE, "x\n1.1\n2.1\n3.1\n4.1\n5.1\n15.51\n").error  # a sum of rounded cells
    assert_read(run(f"{UPDATE} --totals keep", ONE + "1257.5\n"), [*X, 1257.5])
    outcome = run(UPDATE, "x\n1\n2\n3\n")
    assert_read(outcome, [1, 2, 3])
    assert "the sum of the rows above" in outcome.err
    assert_read(run(UPDATE, "rating,x\naverage,1\ngood,5\naverage,2\n"), [1, 5, 2])


@pytest.mark.parametrize(
    "text",
    [
        "A,1.5\nA,2.5\nA Total,4\nB,1\nB,7\nB Total,8\nGrand Total,12\n",
        "A,1.5\nA,2.5\nTotal A,4\nB,1\nB,7\n",
        "a,1.5\nb,2.5\nc,1\nd,7\nSum,12\nMean,3\nStd. dev.,2.7\nMax,7\n",
        "Max,1.5\nb,2.5\nc,1\nd,7\nAverage,3\nN,4\n",
    ],
)
def test_subtotals_and_a_block_of_summaries_are_not_observations(run, text):
    command = "update normal-gamma data.csv --column x --json"
    assert "looks like a row of totals" in run(command, "g,x\n" + text).error
    posterior = run(f"{command} --totals drop").json["posterior"]
    assert (posterior["kappa"], posterior["loc"]) == (4, 3)


def test_a_subtotal_is_found_wherever_the_blocks_are_cut(run, monkeypatch):
    monkeypatch.setattr("bayeszoo.cli.files._BLOCK_BYTES", 64)
    text = "g,x\n" + "".join(f"g{k},1\n" * (1 + k % 5) + f"g{k} Total,9\n" for k in range(60))
    printed = run("update gamma-poisson data.csv --column x --totals drop --json", text).json
    assert printed["posterior"] == {"shape": 180.5, "rate": 180}


def test_an_unnamed_sum_below_two_arms_is_refused(run):
    outcome = run("update beta-binomial data.csv --column s --trials n", "v,s,n\nA,3,10\nB,5,12\n,8,22\n")
    assert "row 4" in outcome.error


@pytest.mark.parametrize(
    "ending",
    [",61.5\n,12.3\n", ",12\n,61.5\n", "Suma,61.5\nPromedio,12.3\n", "Mittelwert,12.3\n"],
)
def test_a_sum_beside_a_mean_is_not_two_observations(run, ending):
    rows = "plant,height\na,10.5\nb,14\nc,11\nd,13.5\ne,12.5\n"
    clean = run("update normal-gamma data.csv --column height --json", rows).json
    assert "--totals" in run("update normal-gamma data.csv --column height", rows + ending).error
    dropped = run("update normal-gamma data.csv --column height --totals drop --json").json
    assert dropped["summary"] == clean["summary"]
