"""Frozen SciPy distributions whose areas and quantiles come from quadrature, angles among them."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import stats

from bayeszoo.analytic.core.angles import wrap
from bayeszoo.analytic.core.types import Array, Law, Real
from bayeszoo.analytic.numerical.curves import Curve


class _Tabulated(stats.rv_continuous):  # type: ignore[misc]
    """`curve` takes one value of each parameter. Array parameters are served one member at a time."""

    def __init__(self, curve: Callable[..., Curve], **options: Any) -> None:
        self.curve = curve
        super().__init__(**options)

    def _updated_ctor_param(self) -> dict[str, Any]:
        return {**super()._updated_ctor_param(), "curve": self.curve}

    def _argcheck(self, *parameters: Real) -> Real:
        return np.isfinite(np.broadcast_arrays(*parameters)).all(axis=0)

    def _each(self, method: Callable[[Curve, Array], Real], x: Real, parameters: tuple[Real, ...]) -> Array:
        x, *columns = np.broadcast_arrays(x, *parameters)
        if not x.size:
            return np.zeros(x.shape)
        rows, flat = np.stack(columns, axis=-1).reshape(x.size, -1), x.ravel()
        results = np.empty(x.size)
        order = np.arange(x.size) if np.all(rows == rows[:1]) else np.lexsort(rows.T)
        for group in np.split(order, 1 + np.flatnonzero(np.diff(rows[order], axis=0).any(axis=1))):
            results[group] = method(self.curve(*rows[group[0]].tolist()), flat[group])
        return results.reshape(x.shape)

    def _logpdf(self, x: Real, *parameters: Real) -> Real:
        return self._each(Curve.logpdf, x, parameters)

    def _pdf(self, x: Real, *parameters: Real) -> Real:
        return np.exp(self._logpdf(x, *parameters))

    def _cdf(self, x: Real, *parameters: Real) -> Real:
        return self._each(Curve.cdf, x, parameters)

    def _sf(self, x: Real, *parameters: Real) -> Real:
        return self._each(Curve.sf, x, parameters)

    def _ppf(self, q: Real, *parameters: Real) -> Real:
        return self._each(Curve.ppf, q, parameters)

    def _isf(self, q: Real, *parameters: Real) -> Real:
        return self._each(Curve.isf, q, parameters)

    def _stats(self, *parameters: Real, moments: str = "mv") -> tuple[Real, ...]:
        mean = self._each(lambda curve, _: curve.mean, 0.0, parameters)
        variance = self._each(lambda curve, _: curve.variance, 0.0, parameters)
        if not {"s", "k"} & set(moments):
            return mean, variance, None, None
        third = self._each(lambda curve, _: curve.moment(3, curve.mean), 0.0, parameters)
        fourth = self._each(lambda curve, _: curve.moment(4, curve.mean), 0.0, parameters)
        with np.errstate(invalid="ignore"):
            return mean, variance, third / variance**1.5, fourth / variance**2 - 3

    def _munp(self, order: int, *parameters: Real) -> Real:
        return self._each(lambda curve, _: curve.moment(order), 0.0, parameters)

    def _entropy(self, *parameters: Real) -> Real:
        return self._each(lambda curve, _: curve.entropy, 0.0, parameters)


def _periodic(name: str) -> Callable[..., Real]:
    """Return the method of this name, made to accept an angle from any turn."""

    def method(self: _Tabulated, x: Real, *arguments: Real, **placement: Real) -> Real:
        # A frozen law passes its centre last, but SciPy's `expect` passes it as loc.
        *parameters, centre = (*arguments, placement["loc"]) if placement else arguments
        with np.errstate(invalid="ignore"):
            deviation = np.subtract(x, centre)
            # The two ends of the turn are one direction, but no mass lies below one and all below the other.
            on_turn = np.isinf(deviation) | (np.abs(deviation) <= np.pi + 4 * np.spacing(np.pi))
            deviation = np.where(on_turn, np.clip(deviation, -np.pi, np.pi), wrap(deviation))
        return getattr(_Tabulated, name)(self, deviation, *parameters)

    return method


class _Circular(_Tabulated):
    """An angle that is symmetric about its centre.

    Draws and intervals are wrapped to (-π, π], so an interval that crosses π has its lower end above its
    upper end. `cdf` and `ppf` rise over the turn about the centre, and `var` is the mean squared arc from it.
    """

    circular = True
    pdf, logpdf, cdf, logcdf, sf, logsf = map(_periodic, ("pdf", "logpdf", "cdf", "logcdf", "sf", "logsf"))

    def rvs(self, *arguments: Any, **options: Any) -> Real:
        return wrap(super().rvs(*arguments, **options))

    def interval(self, confidence: Real, *arguments: Any) -> tuple[Real, Real]:
        lower, upper = super().interval(confidence, *arguments)
        return wrap(lower), wrap(upper)

    def median(self, *arguments: Any) -> Real:
        return np.broadcast_arrays(*arguments)[-1][()]


def _names(parameters: tuple[Real, ...]) -> str:
    return ", ".join(f"p{k}" for k in range(len(parameters)))


def tabulated(curve: Callable[..., Curve], low: float, high: float, *parameters: Real) -> Law:
    """Return the distribution on (low, high) that `curve(*parameters)` describes."""
    return _Tabulated(curve, a=low, b=high, name="tabulated", shapes=_names(parameters))(*parameters)


def circular(curve: Callable[..., Curve], centre: Real, *parameters: Real) -> Law:
    """Return the distribution of an angle whose deviation from `centre` is `curve(*parameters)`."""
    family = _Circular(curve, a=-np.pi, b=np.pi, name="circular", shapes=_names(parameters))
    return family(*parameters, wrap(centre))
