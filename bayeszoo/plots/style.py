"""The look that all plots share. Nothing here changes matplotlib's global settings."""

import math
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Okabe and Ito's colours, which stay distinct under the common kinds of colour blindness.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#B8AE14")
POSTERIOR, LIKELIHOOD, PRIOR = PALETTE[0], PALETTE[2], PALETTE[4]
DATA, TRUTH = "#555555", PALETTE[1]
SEQUENTIAL = "Blues"

_LONGEST_TEXT = 48


def colour(k: int) -> str:
    """Return the colour of the kth series."""
    return PALETTE[k % len(PALETTE)]


def text(name: object) -> str:
    """Return a user's name for something as a label that matplotlib draws as it is, on one line."""
    label = " ".join(str(name).split())
    if len(label) > _LONGEST_TEXT:
        label = f"{label[: _LONGEST_TEXT - 13]}…{label[-12:]}"
    # Dollars would start mathematics, and a legend leaves out a label that starts with an underscore.
    return (" " if label.startswith("_") else "") + label.replace("$", r"\$")


def axes(ax: Axes | None = None) -> Axes:
    """Return the given axes, or those of a new figure, without the top and right of their frame."""
    if ax is None:
        return panels(1, size=(5.6, 3.4))[1][0]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def panels(
    count: int, figure: Figure | None = None, columns: int = 3, size: tuple[float, float] = (3.6, 2.8)
) -> tuple[Figure, list[Axes]]:
    """Return a figure, resized to hold this many panels of `size` inches, and their axes."""
    if figure is None:
        from matplotlib import pyplot

        figure = pyplot.figure(layout="constrained")
    rows = math.ceil(count / columns)
    columns = math.ceil(count / rows)
    figure.set_size_inches(columns * size[0], rows * size[1])
    return figure, [axes(figure.add_subplot(rows, columns, k + 1)) for k in range(count)]


def legend(ax: Axes, **options: Any) -> None:
    """Add a light legend, if anything has a label."""
    if ax.get_legend_handles_labels()[0]:
        ax.legend(**{"frameon": False, "fontsize": "small", "loc": "best", **options})
