"""The panels that `overview` draws for an exact, variational or Gibbs fit of a `Mixture`."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from bayeszoo.analytic.conjugate.binary import BetaBernoulli
from bayeszoo.analytic.conjugate.normal_wishart import UnknownMeanAndCovariance
from bayeszoo.analytic.core.data import Data
from bayeszoo.analytic.derived.batches import Model
from bayeszoo.analytic.latent.mixture.fit import Fit
from bayeszoo.analytic.latent.mixture.relabel import relabel
from bayeszoo.plots import curves, intervals, learning, mixtures, predictions, style

_DRAWS = 2000


def fit_panels(
    fit: Fit, prob: float, names: Sequence[Hashable] | None, data: tuple[Any, ...], known: Mapping[str, Any]
) -> tuple[list[Callable[..., object]], int]:
    """Return a panel of the components and a forest for each unknown, and the most lines in a forest."""
    component = fit.prior.components[0]
    rows = component._data(*data, **known) if data else fit._rows
    names = names or rows.labels.get("feature") or component.labels.get("feature")
    # Components trade labels from draw to draw, so each draw's are put in one order first.
    draws = relabel(fit.sample(_DRAWS, seed=0))
    weights = draws["weights"].mean(axis=0)
    panels: list[Callable[..., object]] = []
    if isinstance(component, UnknownMeanAndCovariance):
        spread = draws["covariance"] if "covariance" in draws else np.linalg.inv(draws["precision"])
        # A nearly empty component has heavy tails, so it is drawn at one typical draw, not at a mean.
        typical = np.argsort(np.linalg.slogdet(spread)[1], axis=0)[_DRAWS // 4 : 3 * _DRAWS // 4]
        covariances = spread[typical, np.arange(len(weights))].mean(axis=0)
        clusters = mixtures.Clusters(np.median(draws["mu"], axis=0), weights, covariances)
        panels.append(partial(mixtures.draw_clusters, clusters, rows["x"], tuple(names or ()) or None, None))
    elif isinstance(component, BetaBernoulli) and component.coords:
        panels.append(partial(mixtures.draw_chances, draws["p"].mean(axis=0), weights, names))
    elif len(rows) and not component.coords:
        panels.append(partial(_over_data, fit, component, rows))
    levels, lines = intervals.quantile_levels(prob), 0
    for name, values in draws.items():
        if values.ndim <= 3 and values[0].size <= intervals.MOST_NAMES and (name != "p" or values.ndim < 3):
            marks = np.quantile(values.reshape(_DRAWS, -1), levels, axis=0).T
            columns = names or range(values.shape[-1])
            labels = [
                f"{name}[{', '.join(map(str, (k, *(columns[j] for j in rest))))}]"
                for k, *rest in np.ndindex(values.shape[1:])
            ]
            panels.append(partial(intervals.draw_forest, names=labels, marks=marks, label=name, prob=prob))
            lines = max(lines, len(labels))
    return panels, lines


def _over_data(fit: Fit, component: Model, rows: Data, ax: Axes) -> None:
    """Draw the predictive of one number over the data, at the rows' median exposure if they have one."""
    x = rows["x"]
    settings = {
        name: np.quantile(rows[name], 0.5, method="lower")
        for name in predictions.settings_of(component, rows)
    }
    law = component.predictive(**settings)
    discrete, (first, last), margin = curves.is_discrete(law), law.support(), np.ptp(x) / 3 or 1
    shown = (max(x.min() - margin, first), min(x.max() + margin, last))
    points = curves.grid(shown, discrete=discrete)
    points = points if discrete else points[1:-1]
    height = np.exp(fit.log_predictive(points, **settings))
    peak = predictions.histogram(ax, x, rows.weights, shown, discrete=discrete)
    curves.draw_curve(ax, points, height, discrete=discrete, color=style.POSTERIOR, label="predictive")
    learning.finish(ax, str(rows.labels.get("column", "x")[0]), law, shown, max(peak, height.max()))
