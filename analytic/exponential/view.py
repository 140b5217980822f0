"""A model's likelihood as an exponential family, and its prior as pseudo-observations."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from bayeszoo.analytic.conjugate import binary, categorical, circular, counts, mvnormal, regression, shapes
from bayeszoo.analytic.conjugate.gamma_data import KnownShape
from bayeszoo.analytic.conjugate.lifetimes import ExponentialData
from bayeszoo.analytic.conjugate.normal import NormalData, NormalMean
from bayeszoo.analytic.conjugate.trials import UntilSuccess
from bayeszoo.analytic.core.data import Data
from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.model import Conjugate
from bayeszoo.analytic.core.numbers import as_numbers
from bayeszoo.analytic.core.types import Array, Real, Values
from bayeszoo.analytic.exponential import continuous, custom, discrete, normal
from bayeszoo.analytic.exponential.form import Form

# A model takes the form of the nearest class here that it inherits from.
_FORMS: Mapping[type, Callable[[Any], Form]] = {
    binary.BetaBernoulli: discrete.binomial,
    binary.BetaBinomial: discrete.binomial,
    categorical.DirichletPrior: discrete.multinomial,
    counts.GammaPoisson: discrete.poisson,
    UntilSuccess: discrete.negative_binomial,
    NormalMean: normal.normal_mean,
    mvnormal.MvNormalMean: normal.mvnormal_mean,
    regression.KnownNoiseRegression: normal.known_noise_regression,
    NormalData: normal.unknown_noise,
    mvnormal.MvNormalData: normal.unknown_noise,
    regression.Regression: normal.unknown_noise,
    KnownShape: continuous.known_shape,
    ExponentialData: continuous.waits,
    shapes.GammaShape: continuous.gamma_shape,
    shapes.GammaShapeRate: continuous.gamma_shape_rate,
    shapes.BetaShapes: continuous.beta_shapes,
    circular.VonMisesMean: continuous.von_mises_mean,
    circular.VonMisesConcentration: continuous.von_mises_concentration,
    custom.OneParameterFamily: custom.from_pieces,
}


class PseudoObservations(NamedTuple):
    """The summed sizes and statistics of the data that would turn the flat prior into this one."""

    count: Real
    total: Array


class ExponentialFamily[M: Conjugate[Any]]:
    """A model in the form log p(row | eta) = log_base(row) + statistic(row) · eta - log_normaliser(eta).

    eta and the statistic are vectors, whose entries `terms` names. Leading axes of eta broadcast. These are
    the textbook's raw sums, so they lose digits on data with a large offset; the model itself does not.
    """

    def __init__(self, model: M, form: Form) -> None:
        self.model, self._form = model, form
        self.terms, self.size_terms = tuple(form.terms), tuple(form.size_terms)

    @np.errstate(all="ignore")
    def natural(self, values: Values | None = None, /, **by_name: Any) -> Array:
        """Return eta for values of the unknowns, given by name."""
        checked = self.model._checked_values(values, **by_name)
        eta = self._form.natural(checked)
        if not (np.isfinite(eta).all() and np.isfinite(self._form.parts(eta)).all()):
            raise InputError(
                f"{' or '.join(checked)} is on or beyond the edge of its range, where eta is not finite"
            )
        return eta

    @np.errstate(all="ignore")
    def usual(self, eta: Any) -> dict[str, Real]:
        """Return the unknowns, by name, that have this natural parameter."""
        eta = self._checked(eta)
        if np.isfinite(self._form.parts(eta)).all():
            values = self._form.usual(eta)
            if all(np.isfinite(value).all() for value in values.values()):
                return {name: x if np.ndim(x) else float(x) for name, x in values.items()}
        raise InputError(f"eta is outside the natural parameter space of {type(self.model).__name__}")

    def statistic(self, *data: Any, **known: Any) -> Array:
        """Return each row's sufficient statistic. The data are as for the model's `update`."""
        return np.array(self._form.statistic(self._rows("statistic", data, known)))

    def log_base(self, *data: Any, **known: Any) -> Array:
        """Return the log of each row's base measure."""
        rows = self._rows("log_base", data, known)
        return np.asarray(np.zeros(len(rows)) + self._form.log_base(rows))

    def size(self, *data: Any, **known: Any) -> Array:
        """Return what each row adds to the count, such as its trials; `size_terms` names the columns."""
        return self._sizes(self._rows("size", data, known)).copy()

    @np.errstate(all="ignore")
    def log_normaliser(self, eta: Any, /, *data: Any, **known: Any) -> Real:
        """Return A(eta) for one trial or unit of exposure, or for each row if data are given.

        It is infinite outside the natural parameter space. Its gradient is the mean of the statistic.
        """
        parts = self._form.parts(self._checked(eta))
        if data or known:
            value = parts @ self._sizes(self._rows("log_normaliser", data, known)).T
        elif self._form.unit is None:
            raise InputError("the log normaliser of a regression depends on X; pass the data after eta")
        else:
            value = (parts * self._form.unit).sum(axis=-1)
        return np.where(np.isfinite(value), value, np.inf)[()]

    def log_likelihood(self, eta: Any, /, *data: Any, **known: Any) -> Array:
        """Return log p(row | eta), with the rows along a last axis."""
        linear = self._checked(eta) @ self.statistic(*data, **known).T
        return np.asarray(self.log_base(*data, **known) + linear - self.log_normaliser(eta, *data, **known))

    def pseudo_observations(self) -> PseudoObservations:
        """Return the count and total for which the model's density is ∝ exp(total · eta - count · A(eta)).

        That density is over the usual unknowns. An update adds the rows' sizes to the count, and their
        statistics to the total. The count is a vector where there are several `size_terms`.
        """
        count = np.array(self._form.count, dtype=float).ravel()
        total = np.array(self._form.total, dtype=float).ravel()
        return PseudoObservations(count.item() if len(count) == 1 else count, total)

    @np.errstate(all="ignore")
    def from_pseudo_observations(self, count: Any, total: Any) -> M:
        """Return the proper prior with this count and total, and the model's constants.

        One number as the count stands for that many plain observations.
        """
        count, total = as_numbers("count", count).values, as_numbers("total", total).values.ravel()
        if count.ndim == 0 and self._form.unit is not None:
            count = count * self._form.unit * np.ones(len(self.size_terms))
        for name, given, terms in (("count", count, self.size_terms), ("total", total, self.terms)):
            if given.size != len(terms):
                raise InputError(f"{name} has {given.size} values; expected one for each of {terms!s:.200}")
        prior = type(self.model)(**self._form.hyperparameters(count.ravel(), total), **self.model.constants)
        return prior._with(_labels=self.model.labels)

    def __repr__(self) -> str:
        return f"ExponentialFamily({type(self.model).__name__}, terms={self.terms})"

    def _rows(self, method: str, data: tuple[Any, ...], known: Mapping[str, Any]) -> Data:
        return self.model._unweighted(method, data, known)

    def _sizes(self, rows: Data) -> Array:
        sizes = self._form.unit if self._form.size is None else self._form.size(rows)
        return np.broadcast_to(np.asarray(sizes, dtype=float), (len(rows), len(self.size_terms)))

    def _checked(self, eta: Any) -> Array:
        array = np.atleast_1d(as_numbers("eta", eta).values)
        if array.shape[-1] != len(self.terms):
            raise InputError(f"eta has shape {array.shape}; expected a last axis of {self.terms!s:.200}")
        return array


def exponential_family[M: Conjugate[Any]](model: M) -> ExponentialFamily[M]:
    """Return a model's exponential form: log p(x | eta) = log h(x) + T(x) · eta - A(eta).

    >>> import bayeszoo as bz
    >>> view = bz.exponential_family(bz.NormalGamma(loc=1, kappa=2, shape=2, rate=3))
    >>> view.terms, view.natural(mu=1, tau=4)
    (('x', 'x²'), array([ 4., -2.]))
    >>> bz.exponential_family(bz.BetaBernoulli(a=3, b=5)).pseudo_observations()
    PseudoObservations(count=6.0, total=array([2.]))
    """
    for ancestor in type(model).__mro__:
        if ancestor in _FORMS:
            return ExponentialFamily(model, _FORMS[ancestor](model))
    if isinstance(model, Conjugate):
        raise InputError(
            f"{type(model).__name__} is not an exponential family: its data's range depends on the unknown"
        )
    raise InputError(f"model is {model!r:.80}; expected a conjugate model, such as NormalGamma(…)")
