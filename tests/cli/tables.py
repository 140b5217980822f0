"""One small table, and what reading it should give."""

import pytest

import bayeszoo as bz

X = [1.5, 2.25, -4.0, 1250.75, 7.0]
ONE = "x\n1.5\n2.25\n-4\n1250.75\n7\n"
MANY = "name,x,other\na,1.5,3\nb,2.25,1\nc,-4,4\nd,1250.75,1\ne,7,5\n"
UPDATE = "update normal-gamma data.csv --json"


def assert_read(outcome, values=X):
    assert outcome.json["rows"] == len(values)
    assert outcome.json["posterior"] == pytest.approx(
        bz.NormalGamma.reference().update(values).hyperparameters
    )


def with_row(text, number, row):
    lines = text.splitlines()
    return "\n".join([*lines[: number - 1], row, *lines[number - 1 :]]) + "\n"
