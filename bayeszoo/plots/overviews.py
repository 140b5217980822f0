"""One call that chooses the pictures for any result."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bayeszoo.analytic.conjugate.categorical import DirichletPrior
from bayeszoo.analytic.conjugate.regression import Regression, SingleOutput
from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.model import Conjugate
from bayeszoo.analytic.core.numbers import as_numbers
from bayeszoo.analytic.derived.batches import Model, require_model
from bayeszoo.analytic.latent.mixture.fit import Fit
from bayeszoo.plots import bands, contours, curves, intervals, learning, mixtures, predictions, style
from bayeszoo.plots.curves import Element
from bayeszoo.plots.mixture_fits import fit_panels

# A panel draws itself when it is called with `ax=`.
type Panel = Callable[..., object]

_MOST_DENSITIES = 6
_MOST_FORESTS = 6


def overview(
    result: Any,
    *data: Any,
    prior: Model | None = None,
    prob: float = 0.95,
    names: Sequence[Hashable] | None = None,
    figure: Figure | None = None,
    **known: Any,
) -> Figure:
    """Draw a posterior, a mapping of groups to posteriors, a fitted estimator or the fit of a `Mixture`.

    The data are optional and only drawn, so a sample of them will do. `prior` adds the prior and
    likelihood to a posterior, and `names` names the columns of an estimator's bare array.

    >>> import bayeszoo as bz
    >>> x = [4.1, 5.2, 3.8, 4.6, 4.9]
    >>> figure = bz.plots.overview(bz.NormalGamma.reference().update(x), x)
    >>> [ax.get_xlabel() for ax in figure.axes]
    ['mu', 'tau', 'mu', 'x']
    """
    if isinstance(result, Conjugate):
        panels, lines = _posterior(result, prior, prob, data, known)
    elif isinstance(result, Mapping):
        panels, lines = _groups(result, prob)
    elif isinstance(result, Fit):
        panels, lines = fit_panels(result, prob, names, data, known)
    elif hasattr(result, "history_"):
        panels, lines = _estimator(result, prob, tuple(names) if names is not None else None, data)
    else:
        raise InputError(f"cannot draw {result!r:.60}; expected a posterior, groups or a fitted mixture")
    size = (4.2 if len(panels) > 1 else 6.0, max(3.2, intervals.forest_height(lines)))
    figure, axes = style.panels(len(panels), figure, 2 if len(panels) == 4 else 3, size)
    for panel, ax in zip(panels, axes, strict=True):
        panel(ax=ax)
    return figure


def _posterior(
    model: Model, prior: Model | None, prob: float, data: tuple[Any, ...], known: Mapping[str, Any]
) -> tuple[list[Panel], int]:
    """Return the panels for a posterior, and the most lines that any of them has."""
    model._require_proper("picture")
    if prior is not None and type(prior) is not type(model):
        raise InputError(f"prior is {prior!r:.60}; expected a {type(model).__name__}, as the posterior is")
    panels: list[Panel] = []
    elements, lines = curves.elements_of(model), 0
    for name, dims in model.unknowns.items():
        own = [element for element in elements if element.name == name]
        if len(own) == 1:
            panels.append(partial(_marginal, own[0], prior, model, prob))
        elif len(own) <= intervals.MOST_NAMES or not dims[-1].endswith("_bis"):
            panels.append(partial(intervals.forest, model, unknown=name, prob=prob))
            lines = max(lines, len(own))
    if isinstance(model, DirichletPrior):
        panels += [partial(contours.simplex, model)] * (len(elements) == 3)
    elif len(elements) == 2 and "p" not in model.unknowns:
        panels.append(partial(contours.joint, model))
    if data or model.observed in known:
        panels += _over_data(model, data, known)
    return panels, lines


def _marginal(element: Element, prior: Model | None, model: Model, prob: float, ax: Axes) -> None:
    learning.draw_update(ax, element, prior, model)
    law = element.law(model)
    marks = curves.quantiles(law, intervals.quantile_levels(prob))
    level = [0.02 * ax.get_ylim()[1]] * 2
    ax.plot(marks[[0, -1]], level, color="black", linewidth=2.5, solid_capstyle="butt")
    ends = intervals.ends_in_words(marks, circular=curves.is_circular(law))
    ax.set_title(f"{100 * prob:g}% from {ends}", fontsize="medium")


def _over_data(model: Model, data: tuple[Any, ...], known: Mapping[str, Any]) -> list[Panel]:
    if not model.independent_rows:  # its predictive is of what the data have left, not of data like them
        return []
    if not len(rows := model._data(*data, **known)):
        return []
    if isinstance(model, SingleOutput) and len(varying := np.flatnonzero(np.ptp(rows["X"], axis=0))) == 1:
        return [partial(_line, model, rows, int(varying[0]))]
    return [partial(predictions.predictive, model, *data, **known)]


def _line(model: Regression, rows: Any, k: int, ax: Axes) -> None:
    """Draw a regression in which only column k varies."""
    is_input = np.arange(rows["X"].shape[1]) == k
    bands.regression(
        model, rows["X"][:, k], rows["y"], basis=lambda x: np.where(is_input, x[:, None], rows["X"][0]), ax=ax
    )
    labels = {**model.labels, **rows.labels}
    ax.set_xlabel(style.text(labels["feature"][k] if "feature" in labels else "x"))
    ax.set_ylabel(style.text(labels.get("column", "y")[0]))


def _groups(groups: Mapping[Any, Model], prob: float) -> tuple[list[Panel], int]:
    if not groups:
        raise InputError("there are no groups to draw")
    first = next(iter(groups.values()))
    require_model("the first group", first)
    elements = curves.elements_of(first)[:_MOST_FORESTS]
    panels: list[Panel] = [partial(intervals.forest, groups, unknown=e.label, prob=prob) for e in elements]
    if len(groups) <= _MOST_DENSITIES and len(elements) <= 2:
        proper = {intervals.group_name(name): model for name, model in groups.items() if model.is_proper}
        panels = [partial(learning.densities, proper)] * bool(proper) + panels
    return panels, len(groups)


def _estimator(fit: Any, prob: float, names: Any, data: tuple[Any, ...]) -> tuple[list[Panel], int]:
    names = names or mixtures.column_names(fit)
    if hasattr(fit, "posterior_"):
        model, constant = fit.posterior_, ("intercept",) * fit.fit_intercept
        model = model._with(_labels={"feature": (*constant, *names)}) if names else model
        if data:
            X = as_numbers("X", data[0]).values
            data = (np.column_stack([np.ones((len(X), len(constant))), X]), *data[1:])
        return _posterior(model, None, prob, data, {})
    if hasattr(fit, "covariances_") or hasattr(fit, "cluster_centers_"):
        return [partial(mixtures.ellipses, fit, *data, names=names), partial(_ascent, fit)], 0
    return [partial(mixtures.draw_chances, fit.means_, fit.weights_, names), partial(_ascent, fit)], 0


def _ascent(fit: Any, ax: Axes) -> None:
    name, values = mixtures.objective(fit, np.array([step.objective for step in fit.history_]))
    ax.plot(values, ".-", color=style.POSTERIOR)
    ax.set(xlabel="iteration", ylabel=name)
    ax.locator_params(axis="x", integer=True)
