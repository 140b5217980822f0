"""The exponential forms of the normal rows. Matrices enter a vector whole, row by row."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bayeszoo.analytic.conjugate.log_normal import LogNormal
from bayeszoo.analytic.conjugate.mvnormal import MvNormalMean
from bayeszoo.analytic.conjugate.normal import NormalMean
from bayeszoo.analytic.conjugate.regression import KnownNoiseRegression
from bayeszoo.analytic.core import linalg
from bayeszoo.analytic.core.data import Data
from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.linalg import lift
from bayeszoo.analytic.core.model import Conjugate
from bayeszoo.analytic.core.special import LOG_2PI, normal_log_density
from bayeszoo.analytic.core.types import Array, Real, Values
from bayeszoo.analytic.exponential.form import Form, one_parameter
from bayeszoo.analytic.families.noise import Noise
from bayeszoo.analytic.families.normal_noise import NormalGivenNoise


def _flat(*matrices: Array) -> Array:
    """Lay matrices end to end along one last axis."""
    batch = np.broadcast_shapes(*(m.shape[:-2] for m in matrices))
    rows = [
        np.broadcast_to(m, batch + m.shape[-2:]).reshape(*batch, m.shape[-2] * m.shape[-1]) for m in matrices
    ]
    return np.concatenate(rows, axis=-1)


def _outer(left: Array, right: Array) -> Array:
    return np.asarray(left[..., :, None] * right[..., None, :])


def _names(name: str, model: Conjugate[Any], dim: str) -> list[str]:
    return [f"{name}[{label}]" for label in model.coords[dim]] if dim in model.coords else [name]


def _products(left: Sequence[str], right: Sequence[str]) -> list[str]:
    return [b if a == "1" else f"{a}²" if a == b else f"{a}·{b}" for a in left for b in right]


def _inverse(name: str, matrix: Array) -> Array:
    if not np.isfinite(_log_determinant(matrix)):
        raise InputError(f"these sums make no proper prior: their {name} is not positive definite")
    return np.linalg.inv(matrix)


def _log_determinant(matrix: Array) -> Real:
    """Return log det, or NaN for a matrix that is not positive definite, in any units."""
    spread = np.sqrt(linalg.diagonal(matrix))
    correlation = np.nan_to_num(matrix / _outer(spread, spread), posinf=0.0, neginf=0.0)
    return (np.log(np.linalg.eigvalsh(correlation)) + 2 * np.log(spread)).sum(axis=-1)


def normal_mean(model: NormalMean) -> Form:
    """eta = mu/sigma²; the statistic is x, and A = sigma² eta²/2."""
    variance, count = model.sigma**2, (model.sigma / model.scale) ** 2
    return one_parameter(
        "mu",
        "x",
        natural=lambda mu: mu / variance,
        usual=lambda eta: eta * variance,
        statistic=lambda data: data["x"],
        log_base=lambda data: normal_log_density(data["x"], 0.0, model.sigma),
        log_normaliser=lambda eta: variance * eta**2 / 2,
        count=count,
        total=count * model.loc,
        hyperparameters=lambda count, total: {"loc": total / count, "scale": model.sigma / np.sqrt(count)},
    )


def _known_noise(model: MvNormalMean | KnownNoiseRegression, noise: Array, **rest: Any) -> Form:
    """eta = noise⁻¹ mean, and A = eta · mean/2. The count is a matrix, noise cov⁻¹."""
    (name,), count = model.unknowns, noise @ model.precision

    def hyperparameters(count: Array, total: Array) -> dict[str, Any]:
        cov = _inverse("count", np.linalg.solve(noise, count.reshape(noise.shape)))
        return {"loc": cov @ np.linalg.solve(noise, total), "cov": cov}

    return Form(
        natural=lambda values: np.linalg.solve(noise, lift(values[name]))[..., 0],
        usual=lambda eta: {name: eta @ noise},
        parts=lambda eta: _flat(_outer(eta, eta @ noise)) / 2,
        count=count.ravel(),
        total=count @ model.loc,
        hyperparameters=hyperparameters,
        **rest,
    )


def mvnormal_mean(model: MvNormalMean) -> Form:
    """The statistic is x, and each row adds the identity to the count."""
    labels = model.coords["feature"]
    return _known_noise(
        model,
        model.noise_cov,
        terms=_names("x", model, "feature"),
        statistic=lambda data: data["x"],
        log_base=lambda data: linalg.mvnormal_log_density(data["x"], model._noise_root),
        size_terms=[f"rows[{first}, {second}]" for first in labels for second in labels],
        unit=np.eye(len(labels)).ravel(),
    )


def known_noise_regression(model: KnownNoiseRegression) -> Form:
    """The statistic is x y, and each row adds x x' to the count."""
    inputs = _names("X", model, "feature")
    return _known_noise(
        model,
        model.sigma**2 * np.eye(len(inputs)),
        terms=_products(inputs, ["y"]),
        statistic=lambda data: data["X"] * lift(data["y"]),
        log_base=lambda data: normal_log_density(data["y"], 0.0, model.sigma),
        size_terms=_products(inputs, inputs),
        unit=None,
        size=lambda data: _flat(_outer(data["X"], data["X"])),
    )


class _UnknownNoise:
    """y ~ N(W'x, P⁻¹), with W of F by D. A mean has the one input x = 1, and a known mean has none.

    eta = (W P, -P/2), the statistic is (x y', y y'), and A = x'W P W'x / 2 - (log det P) / 2.
    """

    def __init__(self, model: Conjugate[Any]) -> None:
        family: Any = model._family()
        self.model, self.is_regression = model, model.observed == "y"
        self.joint: NormalGivenNoise | None = family if isinstance(family, NormalGivenNoise) else None
        self.noise: Noise = family.noise if self.joint else family
        self.is_inverse, self.is_scalar = "variance" in self.noise.name, not model.unknowns[self.noise.name]
        self.outputs = self.noise.as_wishart()[1].shape[-1]
        self.loc = self.joint._matrix(self.joint.loc) if self.joint else np.zeros((0, self.outputs))
        self.inputs = len(self.loc)
        # The df at which the prior's density has no power of det P left.
        self.flat_df = (-1 if self.is_inverse else 1) * (self.outputs + 1) - self.inputs

    def form(self) -> Form:
        model = self.model
        if self.is_regression:
            inputs, outputs = _names("X", model, "feature"), _names("y", model, "output")
        else:
            plain = _names("x", model, "feature")
            logs = ["(log x)"] if isinstance(model, LogNormal) else plain
            inputs, outputs = (["1"], logs) if self.joint else ([], [f"({x} - mu{x[1:]})" for x in plain])
        df, root = self.noise.as_wishart()
        weight = linalg.gram(self.joint.root) if self.joint else np.zeros((0, 0))
        return Form(
            terms=_products(inputs, outputs) + _products(outputs, outputs),
            natural=self.natural,
            usual=self.usual,
            statistic=lambda data: _flat(_outer(self.x(data), y := self.y(data)), _outer(y, y)),
            log_base=self.log_base,
            parts=self.parts,
            size_terms=(_products(inputs, inputs) if self.is_regression else ["rows for mu"] * self.inputs)
            + [f"rows for {self.noise.name}" if self.joint else "rows"],
            unit=None if self.is_regression else 1.0,
            size=lambda data: _flat(_outer(self.x(data), self.x(data)), np.ones((1, 1))),
            count=np.append(weight, df - self.flat_df),
            total=_flat(weight @ self.loc, linalg.gram(root) + self.loc.T @ weight @ self.loc),
            hyperparameters=self.hyperparameters,
        )

    def x(self, data: Data) -> Array:
        return data["X"] if self.is_regression else np.ones((len(data), self.inputs))

    def y(self, data: Data) -> Array:
        y = data[self.model.observed].reshape(len(data), self.outputs)
        return np.asarray(
            np.log(y) if isinstance(self.model, LogNormal) else y - self.model.constants.get("mu", 0)
        )

    def log_base(self, data: Data) -> Real:
        return -self.outputs * LOG_2PI / 2 - (np.log(data["x"]) if isinstance(self.model, LogNormal) else 0.0)

    def natural(self, values: Values) -> Array:
        given = lift(values[self.noise.name], 2 * self.is_scalar)
        precision = np.linalg.inv(self._usable(given)) if self.is_inverse else given
        weights = self.joint._matrix(values[self.joint.name]) if self.joint else self.loc
        return _flat(weights @ precision, -precision / 2)

    def usual(self, eta: Array) -> dict[str, Real]:
        weights, precision = self._unpacked(eta)
        noise = np.linalg.inv(precision) if self.is_inverse else precision
        mean = {self.joint.name: self.joint._unknown(weights)} if self.joint else {}
        return mean | {self.noise.name: noise[..., 0, 0] if self.is_scalar else noise}

    def parts(self, eta: Array) -> Array:
        weights, precision = self._unpacked(eta)
        return _flat(weights @ precision @ weights.mT, -lift(_log_determinant(precision), 2)) / 2

    def hyperparameters(self, count: Array, total: Array) -> dict[str, Any]:
        weight, (cross, squares) = count[:-1].reshape(self.inputs, self.inputs), self._split(total)
        cov = _inverse("count", weight)
        df, scale = count[-1] + self.flat_df, squares - cross.T @ cov @ cross
        values: dict[str, Any] = {"cov": cov, "df": df, "shape": df / 2}
        if self.joint:
            values |= {"loc": self.joint._unknown(cov @ cross), "kappa": weight[0, 0]}
        if self.is_scalar:
            values |= dict.fromkeys(("rate", "scale"), scale[0, 0] / 2)
        else:
            values["scale"] = scale if self.is_inverse else _inverse("scatter", scale)
        return {name: values[name] for name in self.model.hyperparameter_names}

    def _split(self, flat: Array) -> tuple[Array, Array]:
        rows = flat.reshape(*flat.shape[:-1], self.inputs + self.outputs, self.outputs)
        square = rows[..., self.inputs :, :]
        return rows[..., : self.inputs, :], (square + square.mT) / 2

    def _usable(self, matrix: Array) -> Array:
        """Turn each matrix that is not positive definite into NaN, which inverts without an error."""
        return np.where(lift(np.isfinite(_log_determinant(matrix)), 2), matrix, np.nan)

    def _unpacked(self, eta: Array) -> tuple[Array, Array]:
        """Return W and P."""
        linear, quadratic = self._split(eta)
        precision = self._usable(-2 * quadratic)
        return linear @ np.linalg.inv(precision), precision


def unknown_noise(model: Conjugate[Any]) -> Form:
    """The form of any normal row whose variance, precision or covariance is unknown."""
    return _UnknownNoise(model).form()
