"""Access to other people's data, which is kept beside the project and not in it."""

import json
from pathlib import Path

import pandas as pd
import pytest

CASES = Path(__file__).resolve().parents[2] / "shared" / "cases"


def shared_file(name):
    path = CASES / name
    if not path.exists():
        pytest.skip(f"{name} is third-party data and is not distributed with the project")
    return path


def shared_table(name):
    return pd.read_csv(shared_file(f"data/{name}.csv"))


def published(name):
    """The published figures for one data set, by name."""
    figures = json.loads(shared_file("published.json").read_text())[name]["figures"]
    return {key: figure["value"] for key, figure in figures.items()}
