"""Quadrature over several distributions at once, on panels that follow each one's quantiles.

The panels lie on an axis z where every tail is smooth: the logit of a probability, the log of a positive
number, or the inverse hyperbolic sine of any other. A posterior from a billion trials gets as many nodes as
a prior does, and a density that is infinite at 0 or 1 is an ordinary exponential tail in z.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np
from numpy.polynomial import legendre
from scipy import special

from bayeszoo.analytic import laws
from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.types import Array, Law, Real

_NODES, _WEIGHTS = legendre.leggauss(10)
_FIT_NODES = legendre.leggauss(18)[0]
_FIT = np.linalg.inv(legendre.legvander(_FIT_NODES, len(_FIT_NODES) - 1))
_MASS_TOLERANCE = 1e-6
# The mass beyond each quantile that bounds a panel: from a half down to 2e-33.
_TAILS = special.ndtr(-np.concatenate([np.arange(0, 4, 0.5), np.arange(4, 13)]))
# Past this |z|, x would soon leave float64, and a tail is continued as the exponential that it has become.
_LIMIT = 600.0
_DECAYS = np.array([0, 0.5, 1, 2, 3, 4, 6, 8, 12, 16, 20, 24, 30, 36, 44, 52, 60, 70])
_WIDEST_PANEL = 2.0


@dataclass(frozen=True)
class Axis:
    """An increasing map from z to the values x of an unknown."""

    kind: Literal["logit", "log", "asinh"]
    centre: float = 0.0
    scale: float = 1.0

    @classmethod
    def for_laws(cls, distributions: Sequence[Law]) -> "Axis":
        """Choose by the distributions' common support."""
        parts = [part for law in distributions for part in getattr(law, "components", (law,))]
        if all(_is_beta(part) for part in parts):
            return cls("logit")
        if all(part.support()[0] >= 0 for part in parts):
            return cls("log")
        lower, middle, upper = np.array([part.ppf([0.25, 0.5, 0.75]) for part in parts]).T
        narrowest = np.argmin(upper - lower)
        return cls(
            "asinh", middle[narrowest], max((upper - lower)[narrowest], np.spacing(abs(middle[narrowest])))
        )

    def z(self, x: Real) -> Real:
        """Return the places of values."""
        with np.errstate(divide="ignore", over="ignore"):
            if self.kind == "asinh":
                return np.arcsinh((x - self.centre) / self.scale)
            return special.logit(np.clip(x, 0, 1)) if self.kind == "logit" else np.log(np.maximum(x, 0))

    def x(self, z: Real) -> Real:
        """Return the values at places."""
        return self.centre + self.offset(z)

    def offset(self, z: Real) -> Real:
        """Return x less the centre."""
        z = np.clip(z, -_LIMIT, _LIMIT)
        if self.kind == "asinh":
            return self.scale * np.sinh(z)
        return special.expit(z) if self.kind == "logit" else np.exp(z)

    def slope(self, z: Real) -> Real:
        """Return dx/dz."""
        z = np.clip(z, -_LIMIT, _LIMIT)
        if self.kind == "asinh":
            return self.scale * np.cosh(z)
        return special.expit(z) * special.expit(-z) if self.kind == "logit" else np.exp(z)


def _is_beta(law: Law) -> bool:
    return getattr(law.dist, "name", "") == "beta" and tuple(law.support()) == (0, 1)


class Profile(NamedTuple):
    """The mass below and above some places, and the density there per unit of z."""

    below: Array
    above: Array
    density: Array


class _Source:
    """One distribution's density and quantiles, read on an axis."""

    def __init__(self, law: Law, axis: Axis) -> None:
        self.law, self.axis, self.mirror = law, axis, None
        name, arguments = getattr(law.dist, "name", ""), list(getattr(law, "args", ()))
        if axis.kind == "logit":
            # Floats are sparse near 1, so the upper half of the axis is read from the law of 1 - p.
            shapes = {**dict(zip("ab", arguments, strict=False)), **law.kwds}
            self.law, self.mirror = laws.beta(shapes["a"], shapes["b"]), laws.beta(shapes["b"], shapes["a"])
        elif len(arguments) == {"norm": 2, "t": 3}.get(name):
            # Nor do they resolve a narrow law at a large offset, so that is moved to the centre.
            *others, loc, scale = arguments
            self.law, self.axis = law.dist(*others, loc - axis.centre, scale), replace(axis, centre=0.0)

    def log_density(self, z: Array) -> Array:
        """Return the log density per unit of z, continued as a line past the limit."""
        inside = z.clip(-_LIMIT, _LIMIT)
        if self.mirror is None:
            logs = self.law.logpdf(self.axis.x(inside))
        else:
            logs = np.where(
                z > 0, self.mirror.logpdf(self.axis.x(-inside)), self.law.logpdf(self.axis.x(inside))
            )
        logs = logs + np.log(self.axis.slope(inside))
        for side in (-1.0, 1.0):
            if (beyond := side * z > _LIMIT).any():
                logs[beyond] -= self._decay(side) * (side * z[beyond] - _LIMIT)
        return np.asarray(logs)

    def _decay(self, side: float) -> float:
        inner, outer = self.log_density(side * np.array([_LIMIT / 2, _LIMIT]))
        return float((inner - outer) / (_LIMIT / 2))

    def _quantiles(self) -> Array:
        z = self.axis.z
        if self.mirror is None:
            return np.asarray(z(np.concatenate([self.law.ppf(_TAILS), self.law.isf(_TAILS)])))
        lower, upper = z(self.law.ppf(_TAILS)), -z(self.mirror.ppf(_TAILS))
        lower = np.where(lower > 0, -z(self.mirror.isf(_TAILS)), lower)
        return np.concatenate([lower, np.where(upper < 0, z(self.law.isf(_TAILS)), upper)])

    def edges(self) -> Array:
        """Return the edges of panels on which the density is nearly a polynomial."""
        quantiles, support = self._quantiles(), self.axis.z(np.array(self.law.support()))
        places = [quantiles[np.abs(quantiles) < _LIMIT]]
        for side in (-1.0, 1.0):
            if (side * quantiles >= _LIMIT).any() and (decay := self._decay(side)) > 0:
                mass = np.exp(self.log_density(np.array([side * _LIMIT]))[0]) / decay
                places += [side * (_LIMIT + _DECAYS / decay)] if mass > _TAILS[-1] else []
        z = np.unique(np.concatenate(places))
        # Rounded to powers of two, distributions of like width share their edges.
        gaps = np.diff(z, prepend=-np.inf, append=np.inf)
        steps = 2.0 ** np.floor(np.log2(np.minimum(np.minimum(gaps[:-1], gaps[1:]), _WIDEST_PANEL)))
        regular = np.arange(np.ceil(max(z[0], -_LIMIT) / _WIDEST_PANEL), min(z[-1], _LIMIT) / _WIDEST_PANEL)
        # A density may jump where its support ends.
        parts = [np.round(z / steps) * steps, support[np.isfinite(support)], regular * _WIDEST_PANEL]
        return np.unique(np.concatenate(parts).clip(*support))


class _Interpolant:
    """A density as one Legendre series on each panel, and its tails as their integrals.

    Only the density is trusted: SciPy's incomplete beta and gamma functions lose digits at huge parameters.
    """

    def __init__(self, source: _Source) -> None:
        with np.errstate(all="ignore"):
            self.edges = source.edges()
            self._halves = np.diff(self.edges) / 2
            z = self.edges[:-1] + self._halves * (1 + _FIT_NODES[:, None])
            series = _FIT @ np.exp(source.log_density(z))
        masses = 2 * self._halves * series[0]
        if not abs(masses.sum() - 1) < _MASS_TOLERANCE:
            raise InputError("a distribution is too narrow, wide or rough to integrate in float64 arithmetic")
        series, masses = series / masses.sum(), masses / masses.sum()
        below = legendre.legint(series * self._halves, lbnd=-1)
        above = -legendre.legint(series * self._halves, lbnd=1)
        below[0, 1:] += np.cumsum(masses)[:-1]
        above[0, :-1] += np.cumsum(masses[::-1])[-2::-1]
        self._series = np.stack([below, above, np.pad(series, [(0, 1), (0, 0)])], axis=1)

    def profile(self, z: Array) -> Array:
        panels = np.searchsorted(self.edges[1:-1], z)
        local = ((z - self.edges[panels]) / self._halves[panels] - 1).clip(-1, 1)
        values = np.einsum("nk,kin->in", legendre.legvander(local, len(_FIT)), self._series[..., panels])
        values[2, (z < self.edges[0]) | (z > self.edges[-1])] = 0.0
        return np.asarray(values.clip(0, [[1], [1], [np.inf]]))


class Placed:
    """A continuous distribution, or a mixture of them, on an axis."""

    def __init__(self, law: Law, axis: Axis) -> None:
        self._parts = [_Interpolant(_Source(part, axis)) for part in getattr(law, "components", (law,))]
        self._weights = getattr(law, "weights", (1.0,))
        self.edges: Array = np.unique(np.concatenate([part.edges for part in self._parts]))

    def profile(self, z: Array) -> Profile:
        """Return the tails and density at these places."""
        weighted = [weight * part.profile(z) for weight, part in zip(self._weights, self._parts, strict=True)]
        return Profile(*np.sum(weighted, axis=0))


def panel_nodes(edges: Array) -> tuple[Array, Array]:
    """Return Gauss-Legendre nodes and weights, one row for each panel between increasing edges."""
    halves = np.diff(edges)[:, None] / 2
    return edges[:-1, None] + halves * (1 + _NODES), halves * _WEIGHTS
