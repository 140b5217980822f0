"""What a check examines: a PyMC model, and what is claimed about its posterior."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from bayeszoo.analytic.core.types import Array, Law, Values

type Draw = Callable[[int, np.random.Generator], Values]


@dataclass(frozen=True)
class Quantity:
    """One number computed from the unknowns: a row of the report's table.

    It is tested against its `law`, its `mean`, and the subject's exact draws, whichever of them exist.
    """

    name: str
    # Takes draws of the unknowns along a first axis, and returns one number for each draw.
    of: Callable[[Values], Array]
    # Has the `cdf`, `ppf`, `mean` and `std` of a frozen SciPy distribution.
    law: Law = None
    # Give it only for a bounded quantity: the average of a heavy-tailed one raises false alarms.
    mean: float | None = None
    # Dependence is tested among quantities of one group, and never for None.
    group: str | None = "all"


@dataclass(frozen=True)
class Subject:
    """A model and a claim. Every callable here takes or returns draws along a first axis."""

    name: str
    model: Any
    quantities: tuple[Quantity, ...] = ()
    # The claimed joint log density of the model's free variables. None leaves out the density test.
    log_density: Callable[[Values], Array] | None = None
    # What the model's joint log density must exceed the claim's by. None allows any constant.
    log_evidence: float | None = None
    # Independent draws from the claim, or successive ones of a Markov chain if `correlated`.
    draw: Draw | None = None
    correlated: bool = False
    # Names of quantities that are only diagnosed, because the claim says nothing of them.
    unclaimed: frozenset[str] = frozenset()
    # Where to test the density. By default, at draws from the claim and from the model's chains.
    points: Draw | None = None
    # Applied to the chains, by chain and draw, before they are shown or judged: to relabel, or to unwrap.
    tidy: Callable[[Values], Values] = field(default=dict)
    # Takes the finished report and returns it, perhaps with a verdict that allows for this kind of model.
    reconsider: Callable[[Any], Any] | None = None
    # Sentences for the report, such as what was not tested.
    notes: tuple[str, ...] = ()
    # Whatever else belongs in the report's JSON, such as the claimed hyperparameters.
    details: Mapping[str, Any] = field(default_factory=dict)


def element(name: str, index: tuple[int, ...]) -> Callable[[Values], Array]:
    """Return the `of` of a quantity that is one element of an unknown."""
    return lambda values: values[name][:, *index]


def is_circular(model: Any, name: str) -> bool:
    """Say whether a model's variable is an angle."""
    return getattr(model.rvs_to_transforms.get(model[name]), "name", None) == "circular"


def unwrapped(values: Values, centres: Values) -> dict[str, Array]:
    """Turn each angle named in `centres` to within π of its centre, so that linear summaries make sense."""
    turned = {name: (values[name] - at + np.pi) % (2 * np.pi) - np.pi + at for name, at in centres.items()}
    return {**values, **turned}
