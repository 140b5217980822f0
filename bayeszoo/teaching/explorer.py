"""An interactive picture of updating, for notebooks."""

import html
import io
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from bayeszoo.analytic.core import parameters
from bayeszoo.analytic.core.data import Data
from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.types import Seed
from bayeszoo.analytic.derived.batches import Model, require_model
from bayeszoo.catalogue import entry_named, entry_of
from bayeszoo.plots import curves, learning, predictions, style

# The hyperparameters that may be negative, and those that count items; all others are positive.
_SIGNED = ("loc", "sum_log", "sum_log1m", "sum_cos")
_WHOLE = ("population", "found")


class Explorer:
    """Sliders for a prior, buttons that add observations, and a picture that follows them.

    `prior`, `posterior` and `observations` hold the present state; `sliders` and `buttons` the widgets.
    """

    def __init__(self, prior: Model, rows: Data, truth: Mapping[str, float] | None, seed: Seed) -> None:
        try:
            import ipywidgets as widgets
        except ImportError as error:
            raise ImportError("explore needs ipywidgets: install bayeszoo[notebooks]") from error
        self.prior = self.posterior = self._start = prior
        # With a truth, `rows` is one row to imitate; without, it holds all the observations to come.
        self._source, self.truth, self._rng = rows, truth, parameters.generator(seed)
        self._seen = rows.take(slice(0))
        self.sliders = {name: _slider(widgets, name, value) for name, value in prior.hyperparameters.items()}
        for slider in self.sliders.values():
            slider.observe(lambda _: self._refresh(), "value")
        actions = {
            "+1": lambda _: self.add(1),
            "+10": lambda _: self.add(10),
            "reset": lambda _: self.reset(),
        }
        self.buttons = {name: widgets.Button(description=name, layout={"width": "5em"}) for name in actions}
        for name, action in actions.items():
            self.buttons[name].on_click(action)
        self.picture, self.status = widgets.Image(format="png"), widgets.HTML()
        controls = [*self.sliders.values(), widgets.HBox(list(self.buttons.values())), self.status]
        self.widget = widgets.VBox([*controls, self.picture])
        self._refresh()

    @property
    def observations(self) -> dict[str, Any]:
        """The data so far, as keyword arguments for `update`."""
        return dict(self._seen.arrays)

    def add(self, count: int = 1) -> None:
        """Add observations, as the buttons do."""
        count, problem = parameters.whole("count", count), ""
        if self.truth is None:
            problem = "There are no more data." if len(self._seen) + count > len(self._source) else ""
            self._seen = self._source.take(slice(len(self._seen) + count))
        else:
            try:
                for _ in range(count):
                    self._simulate_one(self.truth)
            except InputError as error:
                problem = str(error)
        self._refresh(problem)

    def reset(self) -> None:
        """Forget the observations."""
        self._seen = self._source.take(slice(0))
        self._refresh()

    def _simulate_one(self, truth: Mapping[str, float]) -> None:
        # Where rows are not independent, the next one comes from what the earlier ones have left.
        state = self._start.update(**self.observations)
        template = state._data(**self._source.arrays) if not state.independent_rows else self._source
        row = {**template.arrays, **state._simulate(template, truth, self._rng)}
        self._seen = Data({name: np.append(self._seen[name], values) for name, values in row.items()})

    def _refresh(self, problem: str = "") -> None:
        try:
            values = {name: slider.value for name, slider in self.sliders.items()}
            prior = type(self._start)(**values, **self._start.constants)
            self.prior, self.posterior = prior, prior.update(**self.observations)
            self.picture.value = self._draw()
        except InputError as error:
            problem = str(error)
        state = f"n = {len(self._seen)}: {self.posterior!r}"
        self.status.value = f"<code>{html.escape(state)}</code> <b>{html.escape(problem)}</b>"

    def _draw(self) -> bytes:
        elements = curves.elements_of(self.prior)
        figure, panels = style.panels(len(elements) + 1, Figure(layout="constrained"))
        for element, ax in zip(elements, panels, strict=False):
            if len(self._seen):
                learning.draw_update(ax, element, self.prior, self.posterior)
            else:
                learning.densities({"prior": self.prior}, unknown=element.name, ax=ax)
            if self.truth is not None:
                truth = self.truth[element.name]
                if curves.is_circular(element.law(self.prior)):
                    truth = curves.nearest_turn(truth, np.mean(ax.get_xlim()))
                ax.axvline(truth, color=style.TRUTH, linestyle=":", label="truth")
                style.legend(ax)
        try:
            if len(self._seen):
                predictions.predictive(self.posterior, ax=panels[-1], **self.observations)
            else:
                settings = predictions.settings_of(self.prior, self._source)
                predictions.predictive(self.prior, ax=panels[-1], **{k: self._source[k][0] for k in settings})
        except InputError:  # an urn can run too low for another draw
            panels[-1].set_axis_off()
        png = io.BytesIO()
        figure.savefig(png, format="png", dpi=90)
        return png.getvalue()

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        """Show the widgets, or a line of text where no kernel is running."""
        return {**self.widget._repr_mimebundle_(**options), "text/plain": repr(self)}

    def __repr__(self) -> str:
        return f"Explorer({self.prior!r}, n={len(self._seen)}); run this cell to move its sliders"


def _slider(widgets: Any, name: str, value: float) -> Any:
    """Return a slider that starts at the value, with a range in proportion to it."""
    shared = {"value": value, "description": name, "continuous_update": False}
    if name in _WHOLE:
        return widgets.IntSlider(min=0, max=max(3 * int(value), 10), **shared)
    if name in _SIGNED:
        reach = 3 * max(abs(value), 1)
        return widgets.FloatSlider(
            min=value - reach, max=value + reach, step=reach / 100, readout_format=".4g", **shared
        )
    power = np.log10(value) if value > 0 else 0.0
    return widgets.FloatLogSlider(min=power - 2, max=power + 2, step=0.02, readout_format=".3g", **shared)


def explore(
    prior: Model | str, *data: Any, truth: Mapping[str, float] | None = None, seed: Seed = 0, **known: Any
) -> Explorer:
    """Return sliders for a prior, and buttons that add one or ten observations, to show in a notebook.

    The observations are the data, in order, if there are any. Otherwise they are simulated from `truth`,
    or from one draw of the prior; `trials=`, `exposure=` or `draws=` then sets the size of each.

    >>> import bayeszoo as bz
    >>> explorer = bz.explore(bz.BetaBernoulli(2, 2), [1, 1, 0, 1])
    >>> explorer.add(3)
    >>> explorer.posterior
    BetaBernoulli(a=4, b=3)
    """
    model = entry_named(prior).prior if isinstance(prior, str) else prior
    require_model("prior", model)
    if any(model.unknowns.values()):
        raise InputError(f"explore takes a model whose unknowns are numbers, but this one has {model.coords}")
    model._require_proper("sliders")
    if data or model.observed in known:
        rows = model._data(*data, **known)
        if truth is not None or rows.weights is not None or not len(rows):
            raise InputError("with data, explore needs at least one row, and takes no truth or weights")
        return Explorer(model, rows, None, seed)
    rng = parameters.generator(seed)
    drawn = {name: value[0] for name, value in model.sample(1, rng).items()}
    values = {name: parameters.real(name, value) for name, value in {**drawn, **(truth or {})}.items()}
    if not model.log_density(values) > -np.inf:
        raise InputError(f"the truth {values} is impossible under this prior")
    return Explorer(model, _template(model, values, known, rng), values, rng)


def _template(model: Model, truth: Mapping[str, float], known: Mapping[str, Any], rng: Any) -> Data:
    """Return one valid row with the known values; the catalogue's example supplies any that are missing."""
    entry = entry_of(model)
    example = entry.prior._data(*entry.data, **entry.known).take(slice(1))
    needed = {name: example[name] for name in ("trials", "draws") if name in example.arrays}
    settings = {**needed, **{name: np.array([parameters.real(name, v)]) for name, v in known.items()}}
    if settings:
        model._data(0, **settings)  # refuses a bad value before anything is simulated with it
    row = model._simulate(Data({**example.arrays, **settings}), truth, rng)
    return model._data(row["x"], **settings)
