"""Posteriors and evidences against values computed with 60 digits."""

import json
from pathlib import Path

import numpy as np
import pytest

import bayeszoo as bz

CASES = json.loads((Path(__file__).parents[1] / "cases" / "conjugate.json").read_text())


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_reference_case(case):
    prior = getattr(bz, case["class"])(**case["prior"])
    posterior = prior.update(*case["args"], **case["kwargs"])
    for name, want in case["posterior"].items():
        got = getattr(posterior, name)
        if isinstance(want, dict):
            got, want = [got[label] for label in want], list(want.values())
        assert np.max(np.abs(np.subtract(got, want))) <= case["rtol"] * np.max(np.abs(want)), name
    want = case["log_evidence"]
    assert abs(prior.log_evidence(*case["args"], **case["kwargs"]) - want) <= case["rtol"] * max(1, abs(want))
