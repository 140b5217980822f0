"""Matrix hyperparameters that a model holds as triangular roots and shows as matrices.

An update never passes through the matrices themselves, since forming them squares the condition number.
"""

from collections.abc import Callable
from typing import Any

from bayeszoo.analytic.core import linalg
from bayeszoo.analytic.core.errors import ImproperError
from bayeszoo.analytic.core.record import read_only
from bayeszoo.analytic.core.types import Array


class FromRoot:
    """A read-only attribute, R'R or its inverse for a root R in the model's state.

    A constructor stores the matrix that it was given under the same name, and that then takes precedence.
    `singular_name` is the attribute that stands in for an inverse where the root is singular.
    """

    def __init__(self, root: str, singular_name: str | None = None) -> None:
        self.root, self.singular_name = root, singular_name
        self.derive: Callable[[Array], Array] = linalg.inverse_gram if singular_name else linalg.gram

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, model: Any, owner: type | None = None) -> Any:
        if model is None:
            return self
        root = vars(model)[self.root]
        if self.singular_name and not (model._known_proper or linalg.has_full_rank(root).all()):
            raise ImproperError(
                f"this {type(model).__name__} is improper, and its {self.name} is infinite; "
                f"{self.singular_name} holds the inverse",
                stand_in=self.singular_name,
            )
        matrix = vars(model)[self.name] = read_only(self.derive(root))
        return matrix
