"""Chooses and builds a mixture's twin."""

from typing import Any

import numpy as np

from bayeszoo.analytic.core.data import Data
from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.latent.mixture.model import Mixture
from bayeszoo.catalogue import MIXTURES, Entry, entry_of
from bayeszoo.checks import conjugate
from bayeszoo.models.mixtures import mixture_of


def name_of(mix: Mixture) -> str:
    """Return the name of the mixture's entry, or one made from its component's."""
    entry = _entry(mix)
    return entry.name if entry else f"{entry_of(mix._row).name} mixture"


def twin_of_rows(mix: Mixture, rows: Data) -> Any:
    """Return the catalogue's twin, or else the components' own twins mixed. It gets no statistic."""
    entry = _entry(mix)
    if entry and mix._shared:
        return entry.twin(**rows.arrays, weights=mix.weights, **mix._row.hyperparameters, coords=mix.coords)
    if entry and entry.name == "bernoulli-mixture":
        own = {name: np.array([getattr(one, name) for one in mix.components]) for name in ("a", "b")}
        return entry.twin(**rows.arrays, weights=mix.weights, **own, coords=mix.coords)
    twins = [conjugate.twin_of_rows(component, rows) for component in mix.components]
    if not mix._row.weighted_rows:
        # Its twin bounds the unknown by the data, which is wrong for a component that holds only some.
        raise InputError(
            f"a mixture of {type(mix._row).__name__} has no twin: its support depends on the labels"
        )
    return mixture_of(twins, weights=mix.weights, coords=mix.coords)


def _entry(mix: Mixture) -> Entry | None:
    row = mix._row
    alike = (
        e for e in MIXTURES if isinstance(row, type(e.prior._row)) and row.unknowns == e.prior._row.unknowns
    )
    return next(alike, None)
