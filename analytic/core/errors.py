"""The errors that bayeszoo raises."""

from collections.abc import Iterable


class InputError(ValueError):
    """Data, a hyperparameter or an option that cannot be used; the message names the cause.

    Where one cell is at fault, the attributes say which, so a caller can name its line in a file.
    """

    argument: str | None = None
    place: tuple[int, ...] = ()
    problem: str = ""


class ImproperError(InputError):
    """An improper distribution was asked for what only a proper one has.

    `stand_in` names an attribute that is finite, where the one asked for is not.
    """

    def __init__(self, message: str, stand_in: str | None = None) -> None:
        super().__init__(message)
        self.stand_in = stand_in


def unknown_name(kind: str, name: object, choices: Iterable[object]) -> InputError:
    """Return the error for a name that is not among `choices`, offering the nearest one."""
    import difflib

    names = [str(choice) for choice in choices]
    by_lower_case = {choice.lower(): choice for choice in names}
    nearest = difflib.get_close_matches(str(name).lower(), by_lower_case, n=1)
    if nearest:
        return InputError(f"unknown {kind} {name!r}; did you mean {by_lower_case[nearest[0]]!r}?")
    listed = ", ".join(names[:12]) + (", …" if len(names) > 12 else "")
    return InputError(f"unknown {kind} {name!r}; expected one of: {listed}")
