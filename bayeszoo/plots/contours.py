"""Two unknowns at once: regions that hold given shares of their joint distribution, and the simplex."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Polygon
from matplotlib.ticker import MaxNLocator
from scipy import ndimage

from bayeszoo.analytic.conjugate.categorical import DirichletPrior
from bayeszoo.analytic.core import parameters
from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.types import Array, Law
from bayeszoo.analytic.derived.batches import Model
from bayeszoo.analytic.families.dirichlet import Dirichlet
from bayeszoo.plots import curves, style
from bayeszoo.plots.curves import Element, Unknown

MASSES = (0.5, 0.8, 0.95)
_CELLS = 121
_CORNERS = np.array([[0, 0], [1, 0], [0.5, np.sqrt(0.75)]])


def ellipse(centre: Array, scale: Array, radius: float) -> Array:
    """Return points at a Mahalanobis distance from a centre, for a 2 by 2 scale matrix in any units."""
    sd = np.sqrt(np.diag(scale))
    phase = np.arccos(np.clip(scale[0, 1] / sd[0] / sd[1], -1, 1))
    angle = np.linspace(0, 2 * np.pi, 120)
    return np.asarray(centre + radius * sd * np.column_stack([np.cos(angle), np.cos(angle + phase)]))


def draw_elliptical(ax: Axes, law: Law, pair: Sequence[int], colour: str) -> bool:
    """Draw two elements of a normal or Student vector exactly; say whether the law was such a one."""
    each = getattr(law, "elements", None)
    if each is None or each.dist.name not in ("norm", "t") or law.covariance is None:
        return False
    cov = law.cov()[np.ix_(pair, pair)]
    if not np.isfinite(cov).all():
        return False
    for mass in MASSES:
        squared = -2 * np.log1p(-mass)
        if each.dist.name == "t":
            df = float(np.ravel(each.args[0])[0])
            squared = (df - 2) * np.expm1(squared / df)
        edge = ellipse(law.mean()[list(pair)], cov, np.sqrt(squared))
        ax.fill(*edge.T, color=colour, alpha=0.18, linewidth=0)
        ax.plot(*edge.T, color=colour, linewidth=1)
    return True


def _central(draws: Array) -> Array:
    """Return the ends of the range that holds the draws, without the reach of heavy tails."""
    far_low, low, high, far_high = np.quantile(draws, [0.0005, 0.02, 0.98, 0.9995])
    low, high = max(far_low, low - (high - low)), min(far_high, high + (high - low))
    return np.array([low - (high - low) / 20, high + (high - low) / 20])


def draw_regions(ax: Axes, x: Array, y: Array, colour: str, log_density: Any = None) -> None:
    """Draw the densest regions of a law, from its log density if there is one, and else from its draws."""
    # The grid is sheared along the draws' trend, so a thin diagonal ridge is as finely drawn as a round hill.
    (left, right), (bottom, top) = _central(x), _central(y)
    inside = (left < x) & (x < right) & (bottom < y) & (y < top)
    centre = np.median(x)
    if not inside.any():
        raise InputError("this distribution is narrower than float64 can resolve, so it has no contours")
    slope = np.polyfit((x[inside] - centre) / (right - left), y[inside], 1)[0] / (right - left)
    if abs(slope) * np.std(x[inside] - centre) < np.std(y[inside]) / 2:
        slope = 0.0  # a weak trend is noise, and would tilt the grid against the edge of the support
    residual = y - slope * (x - centre)
    edges = [np.linspace(start, end, _CELLS + 1) for start, end in ((left, right), _central(residual))]
    if log_density is not None:
        # More lines where the draws crowd resolve the thin mouth of a funnel.
        shares = np.linspace(0.002, 0.998, _CELLS)
        edges = [np.union1d(e, np.quantile(v, shares)) for e, v in zip(edges, (x, residual), strict=True)]
    across, up = np.meshgrid(*((e[1:] + e[:-1]) / 2 for e in edges), indexing="ij")
    up = up + slope * (across - centre)
    if log_density is None:
        height = ndimage.gaussian_filter(np.histogram2d(x, residual, edges)[0], 3, mode="constant") / len(x)
        ranked = np.sort(height, axis=None)[::-1]
        levels = ranked[np.minimum(np.searchsorted(ranked.cumsum(), MASSES), len(ranked) - 1)]
    else:
        with np.errstate(all="ignore"):
            levels = np.quantile(log_density(x, y), 1 - np.array(MASSES))
            height = np.nan_to_num(log_density(across, up), nan=-np.inf).clip(levels[-1] - 9, levels[0] + 9)
    reached = height >= levels[-1]
    for level in levels[levels < height.max()]:
        ax.contourf(across, up, height, [level, height.max()], colors=[colour], alpha=0.18)
        ax.contour(across, up, height, [level], colors=[colour], linewidths=1, linestyles="solid")
    for set_limits, values in ((ax.set_xlim, across[reached]), (ax.set_ylim, up[reached])):
        if values.size and (width := np.ptp(values)):
            set_limits(values.min() - width / 8, values.max() + width / 8)


def _draw_joint(ax: Axes, model: Model, x: Element, y: Element, colour: str) -> bool:
    """Draw the regions, and say whether they are exact."""
    in_one_vector = x.name == y.name and len(x.position) == 1
    if in_one_vector and draw_elliptical(ax, model.marginal(x.name), x.position + y.position, colour):
        return True
    is_exact = len(curves.elements_of(model)) == 2 and x.position[1:] == y.position[1:] == ()

    def log_density(*coordinates: Array) -> Any:
        shapes = {name: [len(model.coords[dim]) for dim in dims] for name, dims in model.unknowns.items()}
        values = {name: np.empty((*coordinates[0].shape, *shape)) for name, shape in shapes.items()}
        for element, coordinate in zip((x, y), coordinates, strict=True):
            values[element.name][..., *element.position] = coordinate
        return model._family().log_density(values)

    # The draws hold every unknown, so a large model gets fewer of them at a time.
    total, rng = 8000 if is_exact else 50_000, np.random.default_rng(0)
    batches = min(1 + total * len(curves.elements_of(model)) // 2_000_000, total)
    picked = []
    for _ in range(batches):
        draws = model.sample(total // batches, rng)
        picked.append(np.array([x.of(draws), y.of(draws)]))
    across, up = np.hstack(picked)
    draw_regions(ax, across, up, colour, log_density if is_exact else None)
    return is_exact


def joint(
    model: Model, x: Unknown = None, y: Unknown = None, *, truth: Any = None, ax: Axes | None = None
) -> Axes:
    """Draw the densest regions that hold 50, 80 and 95% of two unknowns, by default the first two.

    They are exact for a model of two unknowns, or two elements of a normal or Student vector; otherwise
    they are smoothed from draws, and the legend says so. `truth` is a point to mark.

    >>> import bayeszoo as bz
    >>> ax = bz.plots.joint(bz.NormalGamma(loc=0, kappa=2, shape=5, rate=6))
    >>> ax.get_xlabel(), ax.get_ylabel()
    ('mu', 'tau')
    """
    first = curves.element_of(model, x)
    others = [element for element in curves.elements_of(model) if element != first]
    if not others or (isinstance(model, DirichletPrior) and len(others) == 1):
        raise InputError(f"this {type(model).__name__} has one free unknown; densities(model) draws it")
    second = others[0] if y is None else curves.element_of(model, y)
    if first == second:
        raise InputError(f"x and y are both {first.label}; expected two different unknowns")
    model._require_proper("picture")
    ax = style.axes(ax)
    is_exact = _draw_joint(ax, model, first, second, style.POSTERIOR)
    ax.plot([], [], color=style.POSTERIOR, lw=1, label="50, 80, 95%" + ("" if is_exact else ", from draws"))
    if truth is not None:
        point = parameters.vector("truth", truth).values
        if len(point) != 2:
            raise InputError(f"truth has {len(point)} values; expected 2, for x and y")
        ax.plot(*point, "+", color=style.TRUTH, markersize=11, markeredgewidth=2, label="truth")
    curves.label_axis(ax.xaxis, style.text(first.label))
    curves.label_axis(ax.yaxis, style.text(second.label))
    style.legend(ax)
    return ax


def _three_parts(model: DirichletPrior, corners: Sequence[Hashable] | None) -> tuple[Array, list[str]]:
    """Return the concentrations and names of two categories and the rest, which are again Dirichlet."""
    names = model.coords["category"]
    chosen = [0, 1] if corners is None else [model._positions("p", (key,))[0] for key in corners]
    if len(names) < 3 or len(chosen) != 2 or chosen[0] == chosen[1]:
        raise InputError("a simplex needs three or more categories, and corners names two different ones")
    rest = np.delete(np.arange(len(names)), chosen)
    labels = [style.text(f"p[{names[k]}]") for k in (*chosen, rest[0])]
    alpha = np.append(model._alpha[chosen], model._alpha[rest].sum())
    return alpha, labels if len(rest) == 1 else [*labels[:2], "the rest"]


def simplex(model: Model, *, corners: Sequence[Hashable] | None = None, ax: Axes | None = None) -> Axes:
    """Draw a Dirichlet's density on the triangle of all probability vectors, with a dot at its mean.

    Of more than three categories, `corners` names two, and the third corner is all the rest. A narrow
    distribution gets the small triangle around it, as the ticks show.

    >>> import bayeszoo as bz
    >>> ax = bz.plots.simplex(bz.DirichletCategorical({"win": 8, "draw": 3, "loss": 5}))
    >>> [label.get_text() for label in ax.texts[:3]]
    ['p[win]', 'p[draw]', 'p[loss]']
    """
    if not isinstance(model, DirichletPrior):
        raise InputError(f"model is {model!r:.60}; expected a DirichletCategorical or DirichletMultinomial")
    alpha, labels = _three_parts(model, corners)
    family = Dirichlet(alpha)
    least = family.elements("p").ppf(1e-4)
    least = least if least.sum() > 0.8 else np.zeros(3)
    side = 1 - least.sum()
    steps = 90
    i, j = np.triu_indices(steps + 1)
    weights = np.column_stack([i, j - i, steps - j]) / steps
    # The density may be infinite on an edge, so it is taken a little way inside.
    log_height = family.log_density({"p": least + side * (weights + 0.003) / 1.009})
    top = np.quantile(log_height, 0.92 if alpha.min() < 1 else 1)
    height = np.full(len(i), 0.4) if (alpha == 1).all() else np.exp(np.minimum(log_height - top, 0))
    ax = style.axes(ax)
    across, up = (weights @ _CORNERS).T
    ax.tricontourf(across, up, height, np.linspace(0, 1.01, 15), cmap=style.SEQUENTIAL, vmax=1.15)
    ax.add_patch(Polygon(_CORNERS, fill=False, edgecolor=style.DATA, linewidth=0.8))
    ax.plot(*((alpha / alpha.sum() - least) / side @ _CORNERS), "o", color=style.TRUTH, markersize=3.5)
    for label, corner, down in zip(labels, _CORNERS, (True, True, False), strict=True):
        offset = (0, -24 if down else 6)
        ax.annotate(label, corner, offset, textcoords="offset points", ha="center", annotation_clip=False)
    # Each edge carries the scale of the corner that it runs towards, anticlockwise.
    for k, (offset, align) in enumerate((((-4, 0), "right"), ((0, -9), "center"), ((4, 0), "left"))):
        for tick in MaxNLocator(5 if side == 1 else 3).tick_values(least[k], least[k] + side):
            if 0.05 < (share := (tick - least[k]) / side) < 0.95:
                place = share * _CORNERS[k] + (1 - share) * _CORNERS[k - 1]
                ax.plot(*place, ".", color=style.DATA, markersize=3)
                look: dict[str, Any] = {
                    "ha": align,
                    "va": "center",
                    "fontsize": "x-small",
                    "color": style.DATA,
                }
                ax.annotate(f"{tick:.12g}", place, offset, textcoords="offset points", **look)
    ax.set(aspect="equal", xlim=(-0.1, 1.1), ylim=(-0.14, 0.98))
    ax.set_axis_off()
    return ax
