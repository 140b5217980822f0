"""Users' text on its way to a terminal."""

import re


def printable(text: object) -> str:
    """Return text with its control characters spelled out, so that a cell cannot command the terminal."""
    if (shown := str(text)).isprintable():
        return shown
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], shown)
