"""A model, a prior and data, as the commands `explain`, `update` and `check` are given them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from bayeszoo.analytic.core.errors import InputError
from bayeszoo.catalogue import Entry, entry_named
from bayeszoo.cli import priors
from bayeszoo.cli.options import Columns, Known, Reading


@dataclass(frozen=True)
class Request:
    """What the user typed."""

    model: str
    file: str | None
    prior: Sequence[str]
    columns: Columns
    known: Known
    reading: Reading

    def __post_init__(self) -> None:
        if self.file is None and (self.columns, self.known, self.reading) != (Columns(), Known(), Reading()):
            raise InputError(
                "options about columns need a FILE, after the model's name and before the options"
            )
        if self.prior and not self.model:
            raise InputError("--prior needs a MODEL, before the options")

    @cached_property
    def entry(self) -> Entry:
        """The model's entry in the catalogue."""
        return entry_named(self.model)

    @cached_property
    def choice(self) -> priors.PriorChoice:
        """The prior that the words after --prior describe."""
        return priors.from_words(self.entry, self.prior)

    def example_prior(self) -> object:
        """Return the prior for the built-in data: the user's if they gave one, and else the example's."""
        if not self.prior:
            return self.entry.prior
        given = self.choice.given
        return self.choice.whole(self.choice.resolve(self.entry.prior.coords) if given is None else given)
