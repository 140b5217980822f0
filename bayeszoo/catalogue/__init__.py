"""Every model of the zoo, with its twin and an example. The tests, command line and docs all read this."""

from typing import Any

from bayeszoo.analytic.core.errors import InputError, unknown_name
from bayeszoo.catalogue.entry import Entry
from bayeszoo.catalogue.mixtures import MIXTURES
from bayeszoo.catalogue.standard import STANDARD
from bayeszoo.catalogue.textbook import TEXTBOOK

__all__ = ["ENTRIES", "MIXTURES", "ROWS", "Entry", "entry_named", "entry_of"]

ROWS: tuple[Entry, ...] = (*TEXTBOOK, *STANDARD)
ENTRIES: tuple[Entry, ...] = (*ROWS, *MIXTURES)


def entry_named(name: str) -> Entry:
    """Return the entry with this command-line name, in any letter case."""
    by_name = {entry.name: entry for entry in ENTRIES}
    if name.lower() not in by_name:
        raise unknown_name("model", name, by_name)
    return by_name[name.lower()]


def entry_of(model: Any) -> Entry:
    """Return the entry of a conjugate model's class, or of the nearest class that it inherits from."""
    by_class = {entry.model: entry for entry in ROWS}
    for ancestor in type(model).__mro__:
        if ancestor in by_class:
            return by_class[ancestor]
    raise InputError(f"expected a model of the zoo, such as NormalGamma(…), but got {model!r:.80}")
