"""The mixtures."""

from bayeszoo.catalogue.entry import Entry

MIXTURES: tuple[Entry, ...] = ()
