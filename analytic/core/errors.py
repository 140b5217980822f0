"""The errors that bayeszoo raises."""

from collections.abc import Iterable


class InputError(ValueError):
    """Data, a hyperparameter or an option that cannot be used; the message names the cause."""


class ImproperError(InputError):
    """An improper distribution was asked for what only a proper one has."""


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
