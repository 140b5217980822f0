"""Files and options for the commands."""

import numpy as np
import pandas as pd

from bayeszoo.cli import priors

AB = "variant,converted\n" + "A,yes\nA,no\nA,no\nA,no\nB,yes\nB,yes\nB,no\n" * 10
LINE = "y,x\n1.1,0\n2.9,1\n5.2,2\n6.8,3\n9.3,4\n"


def example_file(entry):
    """Write an entry's example as data.csv, and return the words that read it."""
    columns, words = {}, []
    for stem, values in zip("xy", entry.data, strict=False):
        columns |= {f"{stem}{i}": column for i, column in enumerate(np.reshape(values, (len(values), -1)).T)}
    for name, values in entry.known.items():
        columns[f"known {name}"] = values
        words += [f"--{name}", f"known {name}"]
    if "y0" in columns:
        words += ["--target", *(name for name in columns if name.startswith("y"))]
    pd.DataFrame(columns).to_csv("data.csv", index=False)
    return [entry.name, "data.csv", *words, "--json"]


def prior_words(entry):
    return ["--prior", *priors.example_words(entry).split()]
