"""What the catalogue knows of one model."""

import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Entry:
    """A closed form, its twin and an example.

    Examples are small, with a prior that conflicts with the data, unequal hyperparameters and
    non-diagonal matrices, so that every term of an update matters to the result.
    """

    name: str
    # The twin's place under `bayeszoo.models`, as "module:function". It is imported only when needed.
    twin_path: str
    prior_text: str
    data_text: str
    prior: Any
    data: tuple[Any, ...]
    known: Mapping[str, Any] = field(default_factory=dict)

    @property
    def model(self) -> Any:
        """The closed form's class."""
        return type(self.prior)

    @property
    def twin(self) -> Callable[..., Any]:
        """The function that builds the PyMC model."""
        twin: Callable[..., Any] = pkgutil.resolve_name(f"bayeszoo.models.{self.twin_path}")
        return twin
