"""The prior that the words after --prior, or a file after --from, describe."""

import inspect
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import bayeszoo as bz
from bayeszoo.analytic.core.errors import InputError, unknown_name
from bayeszoo.analytic.core.numbers import Names
from bayeszoo.catalogue import MIXTURES, Entry, entry_of
from bayeszoo.cli.terminal import note

_NONINFORMATIVE = ("reference", "flat")


@dataclass(frozen=True)
class PriorChoice:
    """A prior as it was asked for. A noninformative one waits for the data, which give it its size."""

    entry: Entry
    model: Any
    values: Mapping[str, Any]
    given: Any = None
    kind: str = ""
    # A mixture's Dirichlet concentrations; the rest then describes its components.
    mixing: Any = None

    def resolve(self, labels: Mapping[str, Names]) -> Any:
        """Return the prior, with the file's names along its dimensions."""
        prior = self._noninformative(labels) if self.given is None else self.given
        return prior._with(**{**vars(prior), "_labels": {**labels, **prior.labels, **_column(labels)}})

    def whole(self, row: Any) -> Any:
        """Return the mixture of this row if a mixture was asked for, and else the row."""
        return row if self.mixing is None else bz.Mixture(row, self.mixing)

    def _noninformative(self, labels: Mapping[str, Names]) -> Any:
        accepted = inspect.signature(self.model._noninformative).parameters
        sizes = {"n_features": "feature", "n_outputs": "output", "n_categories": "category"}
        known = {name: len(labels[dim]) for name, dim in sizes.items() if name in accepted and dim in labels}
        try:
            prior = getattr(self.model, self.kind or "reference")(**known, **self.values)
        except InputError as error:
            problem = str(error).replace("flat()", "--prior flat")
            raise InputError(f"{problem}. {usage(self.entry)}") from None
        if not self.kind:
            shown = f", {prior!r}" if prior.is_proper else ", which is improper"
            note(f"no prior was given, so this uses the reference prior{shown}; choose your own with --prior")
        return prior


def _column(labels: Mapping[str, Names]) -> dict[str, Names]:
    return {dim: names for dim, names in labels.items() if dim == "column"}


def row_of(entry: Entry) -> Any:
    """Return the example's conjugate model; for a mixture, that of its components."""
    return entry.prior.component if entry in MIXTURES else entry.prior


def example_words(entry: Entry) -> str:
    """Return the example's prior as it would be typed."""
    row = row_of(entry)
    values = {**row.hyperparameters, **row.constants}
    if row is not entry.prior:
        values["weights"] = entry.prior.weights
    typed = {
        name: json.dumps(v, separators=(",", ":"), default=lambda a: a.tolist()) for name, v in values.items()
    }
    return " ".join(f"{name}={text}" for name, text in typed.items())


def usage(entry: Entry) -> str:
    """Return a sentence that shows how to give this model a prior."""
    return f"A prior is written like this: --prior {example_words(entry)}"


def parse_values(words: Sequence[str]) -> dict[str, Any]:
    """Return the values of words such as a=2 and loc=[3,70], also where a shell split them at spaces."""
    texts: dict[str, str] = {}
    name = ""
    for word in words:
        head, equals, tail = word.partition("=")
        if equals and head.isidentifier():
            if head in texts:
                raise InputError(f"--prior has {head} twice")
            name, texts[head] = head, tail
        elif name:
            texts[name] += f" {word}"
        else:
            raise InputError(f"--prior has {word!r}; expected name=value, reference or flat")
    return {name: _value(name, text) for name, text in texts.items()}


def _value(name: str, text: str) -> Any:
    try:
        # JSON has no .5 or 5., which people type.
        return float(text) if text.strip()[:1] not in "[{" else json.loads(text)
    except (ValueError, RecursionError):
        raise InputError(
            f"--prior {name} is {text!r:.80}; expected a number or JSON, such as 0.5 or [3,70], "
            "with spaces between the name=value pairs. "
            """Put labels in the shell's quotes: 'alpha={"red":1,"blue":1}'."""
        ) from None


def from_words(entry: Entry, words: Sequence[str]) -> PriorChoice:
    """Return the prior of name=value words; "reference" or "flat" may precede constants alone."""
    kind = words[0] if words and words[0] in _NONINFORMATIVE else ""
    values, model, mixing = parse_values(words[bool(kind) :]), type(row_of(entry)), None
    if entry in MIXTURES:
        if "weights" not in values:
            raise InputError(f"{entry.name} needs a proper prior, with its weights. {usage(entry)}")
        mixing = values.pop("weights")
        model = bz.NormalWishart if model is bz.NormalGamma and "df" in values else model
    names = (*model.hyperparameter_names, *model.constant_names)
    for name in values.keys() - names:
        raise unknown_name(f"{entry.name} hyperparameter", name, names)
    # The size of a finite population is a hyperparameter that even a noninformative prior needs.
    constants = {*model.constant_names, *inspect.signature(model._noninformative).parameters} & {*names}
    is_given = mixing is not None or bool(values.keys() - constants)
    if is_given and kind:
        raise InputError(f"the {kind} prior takes no {', '.join(sorted(values.keys() - constants))}")
    required = [name for name, p in inspect.signature(model).parameters.items() if p.default is p.empty]
    if missing := [name for name in required if name not in values and (is_given or name in constants)]:
        raise InputError(f"{entry.name} needs {', '.join(missing)} after --prior. {usage(entry)}")
    return PriorChoice(entry, model, values, model(**values) if is_given else None, kind, mixing)


def from_saved(entry: Entry, saved: Any, path: object) -> PriorChoice:
    """Return a saved posterior as the prior; of saved groups, the prior that they started from."""
    row = saved.prior if isinstance(saved, Mapping) else saved  # type: ignore[attr-defined]
    if type(row) is not entry.model:
        held = entry_of(row).name if isinstance(row, bz.Conjugate) else type(row).__name__
        raise InputError(f"{path} holds a {held} posterior, so it cannot be continued as {entry.name}")
    return PriorChoice(entry, entry.model, {}, row, "saved")
