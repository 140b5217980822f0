"""However a table is saved, it gives the same posterior, or a refusal that names the cause."""

import gzip
import io
import os
import threading
from datetime import date
from pathlib import Path

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, given, settings, strategies as st

import bayeszoo as bz
from bayeszoo.cli import files
from tests.cli.tables import MANY, ONE, UPDATE, X, assert_read, with_row


def european(text):
    return text.replace(",", ";").replace(".", ",")


SAME = {
    "plain": lambda text: text,
    "byte-order mark": lambda text: "\ufeff" + text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "mixed line ends": lambda text: text.replace("\n", "\r\n", 2),
    "no last line end": str.rstrip,
    "tabs": lambda text: text.replace(",", "\t"),
    "bars": lambda text: text.replace(",", "|"),
    "semicolons": lambda text: text.replace(",", ";"),
    "decimal commas": european,
    "quoted decimal commas": lambda text: (
        '"' + european(text).strip().replace(";", '","').replace("\n", '"\n"') + '"'
    ),
    "upper case": str.upper,
    "spaces": lambda text: text.replace(",", " , ").replace("\n", " \n"),
    "empty rows": lambda text: "\n" + with_row(text, 3, "") + "\n\n",
    "a row of spaces": lambda text: with_row(text, 3, "   "),
    "bare separators": lambda text: ",,\n" + with_row(text, 3, ",,") + ",,\n,\n",
    "an empty last column": lambda text: text.replace("\n", ",\n"),
    "excel's sep line": lambda text: "sep=;\n" + european(text),
    "thousands points": lambda text: european(text).replace("1250", "1.250"),
    "thousands commas": lambda text: text.replace("1250.75", '"1,250.75"'),
    "thousands spaces": lambda text: european(text).replace("1250", "1\u202f250"),
    "thousands apostrophes": lambda text: text.replace("1250", "1'250"),
    "signs and exponents": lambda text: text.replace("-4", "−4").replace("2.25", "+225E-2"),
}


@pytest.mark.parametrize("text", [ONE, MANY], ids=["one", "many"])
@pytest.mark.parametrize("form", SAME)
def test_forms_of_one_table_give_one_posterior(run, form, text):
    assert_read(run(f"{UPDATE} --column x", SAME[form](text)))


@pytest.mark.parametrize("form", SAME)
def test_a_lone_column_needs_no_naming(run, form):
    assert_read(run(UPDATE, SAME[form](ONE)))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.floats(-1e12, 1e12), min_size=1, max_size=8), st.sampled_from([str, european]))
def test_any_number_is_read_exactly(run, values, form):
    text = form("i,x\n0,0.5\n" + "".join(f"1,{value!r}\n" for value in values))
    outcome = run(f"{UPDATE} --column x --totals keep --prior loc=0 kappa=1 shape=2 rate=1", text)
    assert outcome.json["posterior"] == bz.NormalGamma(0, 1, 2, 1).update([0.5, *values]).hyperparameters


@pytest.mark.parametrize("text", [ONE, MANY], ids=["one", "many"])
@pytest.mark.parametrize(
    ("form", "cause", "remedy"),
    [
        (lambda text: text.encode("utf-16"), "--encoding", "--encoding utf-16"),
        (lambda text: text.encode("utf-16-le"), "--encoding", "--encoding utf-16-le"),
        (lambda text: text.replace("x", "x é").encode("cp1252"), "--encoding", "--encoding cp1252"),
        (lambda text: "Report\n\n" + text, "--header-row", "--header-row 3"),
        (lambda text: "Report, March\n" + european(text), "--header-row", "--header-row 2"),
        (lambda text: "Report,,\n,,\n" + text, "--header-row", "--header-row 3"),
        (lambda text: text.partition("\n")[2], "no header", "--header-row 0"),
    ],
)
def test_a_refusal_names_a_remedy_that_works(run, text, form, cause, remedy):
    text = (
        text.replace(",other", "")
        .replace(",3\n", "\n")
        .replace(",1\n", "\n")
        .replace(",4\n", "\n")
        .replace(",5\n", "\n")
    )
    assert cause in run(UPDATE, form(text)).error
    assert_read(run(f"{UPDATE} {remedy}"))


def test_a_title_is_never_taken_for_a_column_of_decimal_commas(run):
    assert "--header-row 2" in run(f"{UPDATE} --skip-bad", "Report\na,b\n1,2\n3,4\n5,9\n").error


def test_a_column_of_labels_without_a_header_loses_no_row(run):
    command = "update dirichlet-categorical data.csv --json"
    assert "no header" in run(command, "red\nblue\nred\n").error
    assert run(f"{command} --header-row 0").json["posterior"] == {"alpha": {"blue": 1.5, "red": 2.5}}


def test_decimal_commas_without_a_header(run):
    assert "no header" in run(UPDATE, "1,5\n2,5\n7,5\n").error
    assert_read(run(f"{UPDATE} --header-row 0 --decimal comma"), [1.5, 2.5, 7.5])


@pytest.mark.parametrize("text", ["x\n950\n1,250\n3,500\n", "g;x\na;950\nb;1,250\nc;3,500\n"])
def test_a_comma_before_three_digits_is_not_guessed(run, text):
    assert "row 3, column 'x' is '1,250', which may be 1.250 or 1250" in run(UPDATE, text).error
    assert_read(run(f"{UPDATE} --decimal point"), [950, 1250, 3500])
    assert_read(run(f"{UPDATE} --decimal comma"), [950, 1.25, 3.5])


def test_points_that_may_set_off_thousands_are_noted(run):
    outcome = run(UPDATE, "x\n950\n1.250\n3.512\n")
    assert_read(outcome, [950, 1.25, 3.512])
    assert "the point of '1.250' in the column 'x'" in outcome.err
    assert_read(run(f"{UPDATE} --decimal comma"), [950, 1250, 3512])
    for plain in ["x\n9.000\n1.250\n3.512\n", "x\n9\n1.251\n3.512\n", "x\n9\n1.250\n3.5\n"]:
        assert "thousands" not in run(UPDATE, plain).err


def test_the_unit_of_a_duration_is_noted(run):
    pq.write_table(pa.table({"x": pa.array([1000, 2000, 9000], pa.duration("ms"))}), "data.parquet")
    outcome = run("update normal-gamma data.parquet --json")
    assert_read(outcome, [1000, 2000, 9000])
    assert "durations of 'x' in their stored unit, 'ms'" in outcome.err


def test_three_decimals_throughout_a_semicolon_file_are_decimals(run):
    outcome = run(UPDATE, "g;x\na;1,250\nb;3,500\nc;2,125\n")
    assert_read(outcome, [1.25, 3.5, 2.125])
    assert "decimal mark" in outcome.err


def test_two_decimal_marks_are_refused(run):
    assert "row 4, column 'x' is '3,5'" in run(UPDATE, "x\n1.5\n2.5\n3,5\n").error


@pytest.mark.parametrize(
    "cell", ['""', "n/a", "NaN", "inf", "1e999", "#DIV/0!", "12%", "no", "1.2.3", "10²", "0x10"]
)
@pytest.mark.parametrize(("text", "row"), [(ONE, "{}"), (MANY, "z,{},2")], ids=["one", "many"])
def test_a_bad_cell_is_refused_by_row_and_column_or_counted(run, text, row, cell):
    data = with_row(with_row(text, 4, row.format(cell)), 3, "")
    assert "data.csv: row 5, column 'x' is " in run(f"{UPDATE} --column x", data).error
    outcome = run(f"{UPDATE} --column x --skip-bad")
    assert_read(outcome)
    assert outcome.json["skipped"] == 1
    assert "left out 1 bad row" in outcome.err


def test_a_gap_in_a_lone_column_is_pointed_out(run):
    assert "1 empty row" in run(UPDATE, with_row(ONE, 3, "")).err
    assert "empty row" not in run(UPDATE, ONE + "\n\n").err


@pytest.mark.parametrize("row", ["z,1,5,2", "z"])
@pytest.mark.parametrize("number", [2, 4, 7])
def test_a_row_of_another_width_is_refused_or_counted(run, row, number):
    assert f"row {number} has" in run(f"{UPDATE} --column x", with_row(MANY, number, row)).error
    assert_read(run(f"{UPDATE} --column x --skip-bad"))


@pytest.mark.parametrize("row", ['"z,1,2', 'z,1,"2'])
def test_an_open_quote_swallows_no_rows(run, row):
    error = run(f"{UPDATE} --column x --skip-bad", with_row(MANY, 4, row)).error
    assert "row 4 opens a quotation mark" in error


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "text",
    [
        'x,remark\n1,"big\n2,small\n4,"fine"\n9,good\n',
        'remark,x\n",4\nsmall,2\n",1\ngood,9\n',
    ],
    ids=["unclosed", "ditto marks"],
)
def test_rows_between_two_stray_quotes_are_noted(run, text, end):
    outcome = run(f"{UPDATE} --column x", text.replace("\n", end))
    assert_read(outcome, [1, 9])
    assert "row 2, column 'remark' has 3 lines that look like rows" in outcome.err


def test_lines_of_prose_in_a_cell_need_no_note(run):
    outcome = run(f"{UPDATE} --column x", MANY.replace("b,", '"one, two\nthree",'))
    assert_read(outcome)
    assert "look like rows" not in outcome.err


def test_a_repeated_header_among_labels_is_noted(run):
    command = "update dirichlet-categorical data.csv --column colour"
    assert "may be a repeated header" in run(command, "colour\nred\nblue\ncolour\nred\n").err
    assert "repeated header" not in run(command, "colour\nred\nblue\nred\n").err


def test_a_line_break_in_a_cell_is_not_a_row(run):
    text = MANY.replace("b,", '"b,\nb",').replace("other", '"other\n;"')
    assert_read(run(f"{UPDATE} --column x", text))
    assert_read(run(f"{UPDATE} --column x", text.removesuffix("5\n") + '"one\ntwo, three, four"\n'))
    assert "row 7," in run(f"{UPDATE} --column x", text + "f,?,1\n").error


@pytest.mark.parametrize("block", [64, 101, 1000])
def test_rows_keep_their_numbers_across_blocks(run, monkeypatch, block):
    monkeypatch.setattr(files, "_BLOCK_BYTES", block)
    values = np.arange(300) % 17 + 0.5
    rows = ["g,x"] + [row for i, x in enumerate(values) for row in [f"a,{x}", *["", "  ", ",,,"][: i % 4]]]
    assert_read(run(UPDATE, "\n".join(rows)), values)
    for late in ["a,?", "a,1,2", "Total,7"]:
        assert f"row {len(rows) + 1}" in run(UPDATE, "\n".join([*rows, late, *rows[1:]])).error
    assert (
        "the sum of the rows above" in run(UPDATE, "\n".join([*rows, f"a,{values.sum()}", *[""] * 200])).error
    )
    counts = [row.removesuffix(".5") for row in rows]
    error = run("update gamma-poisson data.csv", "\n".join([*counts, "a,-1", *counts[1:]])).error
    assert f"row {len(rows) + 1}, column 'x' is -1" in error


def test_a_decimal_comma_may_first_appear_late(run, monkeypatch):
    monkeypatch.setattr(files, "_BLOCK_BYTES", 64)
    assert_read(run(UPDATE, "x\n" + "1\n2\n" * 100 + "2,5\n"), [1, 2] * 100 + [2.5])


def test_words_are_bits(run):
    outcome = run("update beta-bernoulli data.csv --json --prior a=1 b=1", "ok\nYes\nno\nTRUE\n false \n1\n")
    assert outcome.json["posterior"] == {"a": 4, "b": 3}
    assert (
        "row 4, column 'ok' is 'maybe'" in run("update beta-bernoulli data.csv", "ok\nyes\nno\nmaybe\n").error
    )
    assert (
        "row 4, column 'ok' is 2; expected 0 or 1"
        in run("update beta-bernoulli data.csv", "ok\nyes\nno\n2\n").error
    )


def test_labels_that_look_the_same_are_one_or_pointed_out(run):
    outcome = run("update dirichlet-categorical data.csv --json", "c\né\ne\u0301\n é \nB\nb\n01\n1\n")
    assert outcome.json["posterior"]["alpha"] == {"01": 1.5, "1": 1.5, "B": 1.5, "b": 1.5, "é": 3.5}
    assert "'B' and 'b'" in outcome.err


@pytest.mark.parametrize("name", ["d*.csv", "d[a]ta.csv", 'it\'s "x".CSV', "é ?.tsv", "~", "no extension"])
def test_a_file_name_is_only_a_name(run, name):
    Path(name).write_text(ONE)
    assert_read(run(["update", "normal-gamma", name, "--json"], "x\n1\n5\n9\n"))


@pytest.mark.parametrize(
    "name", ['a "b"', "it's", "[bold]x[/]", "<b>$x_</b>", "a,b", "a;b", "\x1b[31mx", "2020"]
)
def test_a_column_name_is_only_a_name(run, name):
    text = 'y,"{}"\n1,2\n2,1\n4,5\n3,3\n'.format(name.replace('"', '""'))
    outcome = run(["update", "normal-inverse-wishart", "data.csv", "--column", "y", name], text)
    assert f"mu[{name}]".replace("\x1b", "\\x1b") in outcome.out
    assert "\x1b" not in outcome.out + outcome.err


def test_columns_are_chosen_only_where_there_is_no_doubt(run):
    assert "--column with one of 'x', 'other'" in run(UPDATE, MANY).error
    assert "--column" in run(UPDATE, "weight,price\n1,$2\n2,$3\n").error
    outcome = run(UPDATE, ",id,day,who,x\n0,7,2026-01-02,a1,1\n1,8,2026-01-03,a2,5\n2,9,2026-01-04,a3,2\n")
    assert_read(outcome, [1, 5, 2])
    assert "using the column 'x'" in outcome.err
    assert "both named" in run(f"{UPDATE} --column x", "x,x\n1,2\n").error


def save_workbook(rows, **other_sheets):
    book = openpyxl.Workbook()
    for sheet, own in [(book.active, rows), *((book.create_sheet(n), r) for n, r in other_sheets.items())]:
        for row in own:
            sheet.append(row)
    book.save("data.xlsx")


def test_workbooks(run):
    command = "update normal-gamma data.xlsx --json"
    rows = [[], [None, "day", "x"], *([None, date(2026, 1, 1), x] for x in X), []]
    save_workbook(rows, second=[["x"], [1], ["2"], [4.5]])
    assert_read(outcome := run(command))
    assert "--sheet" in outcome.err
    assert_read(run(f"{command} --decimal comma"))
    assert_read(run(f"{command} --sheet second"), [1, 2, 4.5])
    assert "did you mean 'second'" in run(f"{command} --sheet secnd").error
    for cell in ["=SUM(C3:C7)", date(2026, 1, 2), None]:
        save_workbook([*rows, [None, "late", cell]])
        assert "row 9, column 'x' is" in run(command).error


def test_parquet(run):
    command = "update normal-gamma data.parquet --json --column x"
    for column in [pa.array(X), pa.array(X, pa.float32()), pa.array(map(str, X)).dictionary_encode()]:
        pq.write_table(pa.table({"x": column, "nested": [[1]] * 5}), "data.parquet", row_group_size=2)
        assert_read(run(command))
    assert "row 1, column 'nested'" in run(command.replace(" x", " nested")).error
    for bad in [None, np.nan]:
        pq.write_table(pa.table({"x": [*X, bad]}), "data.parquet")
        assert "row 6, column 'x'" in run(command).error
    pq.write_table(pa.table({"ok": [True, False, True], "g": [7, 8, 7]}), "data.parquet")
    outcome = run("update beta-bernoulli data.parquet --by g --json")
    assert outcome.json["posterior"] == {"7": {"a": 2.5, "b": 0.5}, "8": {"a": 0.5, "b": 1.5}}


def test_standard_input_pipes_and_gzip(run, monkeypatch):
    save_workbook([["x"], *([x] for x in X)])
    for content in [ONE.encode(), Path("data.xlsx").read_bytes()]:
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content)))
        assert_read(run("update normal-gamma - --json"))
    Path("data.csv.gz").write_bytes(gzip.compress(ONE.encode()))
    assert_read(run("update normal-gamma data.csv.gz --json"))
    os.mkfifo("pipe")
    threading.Thread(target=Path("pipe").write_text, args=[ONE], daemon=True).start()
    assert_read(run("update normal-gamma pipe --json"))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=150)
@given(
    st.lists(
        st.sampled_from(
            [b"x", b"1", b"25", b",", b";", b".", b'"', b"\n", b"\n", b"\r", b" ", b"\xe9", b"\0", b"no"]
        ),
        max_size=25,
    ),
    st.sampled_from([b"", b"x\n", b"g,x\n", b"g;x\n1;2\n", b"PAR1", b"PK\x03\x04"]),
    st.sampled_from(["", "--skip-bad", "--column x", "--header-row 0"]),
)
def test_no_file_ends_in_a_traceback(run, parts, start, option):
    outcome = run(f"{UPDATE} {option} --prior loc=0 kappa=1 shape=2 rate=1", start + b"".join(parts))
    assert outcome.json if outcome.status == 0 else outcome.error


def test_a_file_without_rows_returns_the_prior(run):
    assert run("update beta-bernoulli data.csv --json --prior a=2 b=3", "x").json["posterior"] == {
        "a": 2,
        "b": 3,
    }
    assert "is empty" in run(UPDATE, "").error
    assert "every row is bad" in run(f"{UPDATE} --skip-bad", "x\n?\n?\n").error


def test_y_and_n_are_bits_and_never_a_lost_first_row(run):
    assert run("update beta-bernoulli data.csv --json", "ok\nY\nn\ny\n").json["posterior"] == {
        "a": 2.5,
        "b": 1.5,
    }
    assert "no header" in run("update beta-bernoulli data.csv", "Y\nN\nY\n").error
    assert run("update beta-bernoulli data.csv --json", "y\n1\n0\n").json["rows"] == 2


def test_a_failed_formula_is_no_label_and_a_missing_one_is_noted(run):
    command = "update dirichlet-categorical data.csv --json"
    assert "row 4, column 'x' is '#N/A'; expected a label" in run(command, "x\nEU\nNA\n#N/A\n").error
    outcome = run(f"{command} --skip-bad")
    assert outcome.json["posterior"]["alpha"] == {"EU": 1.5, "NA": 1.5}
    assert "'NA' in the column 'x' may mean a missing value" in outcome.err


def test_a_date_in_a_workbook_continues_the_group_of_the_same_date_in_text(run):
    run("update beta-bernoulli data.csv --column x --by day --save g.json", "day,x\n2024-01-02,1\n")
    book = openpyxl.Workbook()
    for row in (["date", "y"], [date(2024, 1, 2), True]):
        book.active.append(row)
    book.save("data.xlsx")
    outcome = run("update beta-bernoulli data.xlsx --from g.json --by date --json")
    assert outcome.json["posterior"] == {"2024-01-02": {"a": 2.5, "b": 0.5}}
    assert "'day', and goes on with 'date'" in outcome.err
    assert "'x', and goes on with 'y'" in outcome.err


def test_the_header_of_a_joined_file_is_not_an_outcome(run):
    part = "id,arm\n1,arm\n2,leg\n3,leg\n"
    command = "update dirichlet-categorical data.csv --column arm --json"
    assert run(command, part).json["rows"] == 3
    assert "row 5, column 'arm' is 'arm'; expected data, not the header" in run(command, part * 2).error
    skipping = run(f"{command} --skip-bad", "id,arm\n1,eye\n2,leg\n" * 2).json
    assert (skipping["rows"], skipping["labels"]["category"]) == (4, ["eye", "leg"])
