"""Each command as a whole process, beside the script that one would write in its place."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from benchmarks.harness import Job

# Each script gives what the command gives, the interval included.
MEAN = """
import pandas as pd, scipy.stats
x = pd.read_csv(FILE, usecols=["value"])["value"]
print(scipy.stats.t(len(x) - 1, x.mean(), x.sem()).interval(0.95)[1])
"""
RATES = """
import pandas as pd, scipy.stats
table = pd.read_csv(FILE, usecols=["variant", "converted"])
sums = table.groupby("variant")["converted"].agg(["sum", "count"])
print(scipy.stats.beta(sums["sum"] + 0.5, sums["count"] - sums["sum"] + 0.5).interval(0.95)[1][0])
"""
MIXTURE = """
import pandas as pd
from sklearn.mixture import GaussianMixture
X = pd.read_csv(FILE, usecols=["value", "other"]).to_numpy()
print(GaussianMixture(2, random_state=0).fit(X).score(X) * len(X))
"""


def python(*arguments: str) -> Any:
    # The peers were compiled to bytecode when they were installed, so a checkout may cache its own.
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": ""}
    done = subprocess.run([sys.executable, *arguments], capture_output=True, check=True, env=environment)
    return json.loads(done.stdout)


def command(words: str, file: Path | None, answer: Callable[[Any], Any]) -> Callable[[], Any]:
    arguments = [str(file) if word == "FILE" else word for word in words.split()]
    return lambda: answer(python("-m", "bayeszoo", *arguments, "--json"))


def script(text: str, file: Path) -> Callable[[], Any]:
    return lambda: python("-c", text.replace("FILE", repr(str(file))))


def visits(rows: int) -> pa.Table:
    rng = np.random.default_rng(0)
    centres = 8 * rng.integers(2, size=rows)
    return pa.table(
        {
            "variant": pa.array(["A", "B", "C"]).take(rng.integers(3, size=rows)),
            "converted": rng.binomial(1, 0.1, rows),
            "value": rng.normal(centres).round(4),
            "other": rng.normal(centres).round(4),
        }
    )


def jobs() -> Iterator[Job]:
    def job(name: str, size: str, ours: Callable[[], Any], peer: Any = None, peer_name: str = "") -> Job:
        return Job(f"bayeszoo {name}", size, ours, peer, peer_name, rtol=1e-4, in_process=False)

    def upper(printed: Any) -> Any:
        return printed["summary"]["mu"]["upper"]

    def verdict(printed: Any) -> Any:
        return printed[0]["verdict"]

    yield job("list", "all", command("list", None, len))
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "visits.csv")
        mean = command("update normal-gamma FILE --column value", file, upper)
        for rows in (100, 100_000, 10_000_000):
            pyarrow.csv.write_csv(visits(rows), file, pyarrow.csv.WriteOptions(quoting_style="none"))
            size = f"{rows:,} rows"
            if rows != 100_000:
                yield job("update", size, mean, script(MEAN, file), "pandas and SciPy")
                rates = command(
                    "update beta-bernoulli FILE --column converted --by variant",
                    file,
                    lambda printed: printed["groups"]["A"]["summary"]["p"]["upper"],
                )
                yield job("update --by", size, rates, script(RATES, file), "pandas and SciPy")
                yield job("explain", size, command("explain normal-gamma FILE --column value", file, len))
            if rows != 10_000_000:
                words = "fit gaussian-mixture FILE --components 2 --column value other"
                fit = command(words, file, lambda printed: printed["log_likelihood"])
                yield job("fit", size, fit, script(MIXTURE, file), "pandas and scikit-learn")
        for rows in (100, 1000):
            pyarrow.csv.write_csv(visits(rows).select(["value"]), file)
            words = "check normal-gamma FILE --prior loc=0 kappa=1 shape=2 rate=2"
            yield job("check", f"{rows:,} rows", command(words, file, verdict))
