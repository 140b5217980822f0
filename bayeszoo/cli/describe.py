"""`bayeszoo list` and `bayeszoo explain`."""

import bayeszoo as bz
from bayeszoo.catalogue import ENTRIES, MIXTURES
from bayeszoo.cli import priors
from bayeszoo.cli.problem import Request
from bayeszoo.cli.terminal import note, print_json, print_table
from bayeszoo.text import printable


def list_models(*, as_json: bool) -> None:
    """Print every model of the catalogue."""
    if not as_json:
        rows = [(entry.name, entry.data_text, entry.prior_text) for entry in ENTRIES]
        print_table(("model", "data", "prior"), rows, text_columns=3)
        return
    print_json(
        [
            {
                "model": entry.name,
                "class": entry.model.__name__,
                "prior": entry.prior_text,
                "data": entry.data_text,
                "hyperparameters": [*priors.row_of(entry).hyperparameter_names]
                + ["weights"] * (entry in MIXTURES),
                "constants": priors.row_of(entry).constant_names,
                "unknowns": list(entry.prior.unknowns),
            }
            for entry in ENTRIES
        ]
    )


def explain(asked: Request, *, as_json: bool) -> None:
    """Print a model's rule, worked for the user's file or for the built-in example."""
    entry = asked.entry
    if asked.file is None:
        note("the data are a built-in example; give a FILE and --prior to see your own numbers")
        explanation = bz.explain(asked.example_prior(), *entry.data, **entry.known)
    else:
        from bayeszoo.cli.dataset import open_dataset, split

        with open_dataset(asked, asked.choice) as data:
            prior = asked.choice.whole(data.prior(asked.choice))
            arrays, known = split(data.whole()) if entry in MIXTURES else ([data.chunks()], {})
            explanation = bz.explain(prior, *arrays, **known)
    if as_json:
        print_json({**explanation.to_dict(), "model": entry.name})
        return
    print("\n".join(map(printable, str(explanation).split("\n"))))
    if not asked.prior:
        print(f"\n{priors.usage(entry)}")
