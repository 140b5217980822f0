"""Named dimensions for a twin."""

from collections.abc import Mapping, Sequence
from typing import Any

import pymc as pm

type Coords = Mapping[str, Sequence[Any]] | None
type Dims = str | tuple[str, ...] | None
# A number, an array or a PyTensor variable. PyMC takes all three alike.
type Tensor = Any


def labelled_model(coords: Coords, **sizes: int) -> pm.Model:
    """Return an empty model with these dimensions, labelled by `coords` or else from 0.

    "feature" and "output" each get a copy ending in "_bis", for the second axis of a square matrix.
    """
    labels: dict[str, Any] = {dim: range(size) for dim, size in sizes.items()} | dict(coords or {})
    copies = {f"{dim}_bis": labels[dim] for dim in ("feature", "output") if dim in labels}
    return pm.Model(coords=copies | labels)
