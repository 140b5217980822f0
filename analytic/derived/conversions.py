"""The same prior in another parameterisation, or from another library."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from bayeszoo.analytic.conjugate.normal import NormalPrecision, NormalVariance
from bayeszoo.analytic.conjugate.normal_gamma import NormalGamma, NormalInverseGamma
from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.model import Conjugate
from bayeszoo.analytic.core.parameters import positive
from bayeszoo.analytic.core.record import call_checked
from bayeszoo.analytic.derived.batches import Model

# A precision form and its variance form hold the same state, so passing between them rounds nothing.
_TWO_FORMS = (
    {"NormalPrecision", "NormalVariance"},
    {"NormalGamma", "NormalInverseGamma"},
    {"MvNormalPrecision", "MvNormalCovariance"},
    {"NormalWishart", "NormalInverseWishart"},
)
_FAMILY_BY_HYPERPARAMETERS = {
    "a b": "beta",
    "alpha": "Dirichlet",
    "shape rate": "gamma",
    "shape scale": "inverse gamma",
    "loc scale": "normal",
    "loc cov": "multivariate normal",
    "loc kappa": "von Mises",
    "df scale": "Wishart",
    "loc kappa shape rate": "normal-gamma",
    "loc kappa shape scale": "normal-inverse-gamma",
}
_FAMILY_BY_CLASS = {"ParetoUniform": "Pareto", "MvNormalCovariance": "inverse Wishart"}

type _Reading = tuple[str, tuple[Any, ...]]

# Each gives a family and its hyperparameters in order. SciPy's take their shapes, then loc and scale.
_SCIPY: dict[str, Callable[..., _Reading]] = {
    "beta": lambda a, b, loc=0, scale=1: ("beta", (a, b)),
    "uniform": lambda loc=0, scale=1: ("beta", (1, 1)),
    "gamma": lambda a, loc=0, scale=1: ("gamma", (a, 1 / scale)),
    "erlang": lambda a, loc=0, scale=1: ("gamma", (a, 1 / scale)),
    "expon": lambda loc=0, scale=1: ("gamma", (1, 1 / scale)),
    "chi2": lambda df, loc=0, scale=1: ("gamma", (df / 2, 0.5 / scale)),
    "invgamma": lambda a, loc=0, scale=1: ("inverse gamma", (a, scale)),
    "norm": lambda loc=0, scale=1: ("normal", (loc, scale)),
    "pareto": lambda b, loc=0, scale=1: ("Pareto", (b, scale)),
    "vonmises": lambda kappa, loc=0, scale=1: ("von Mises", (loc, kappa)),
}
_BY_ATTRIBUTES: dict[str, Callable[[Any], _Reading]] = {
    "scipy.dirichlet_frozen": lambda d: ("Dirichlet", (d.alpha,)),
    "scipy.multivariate_normal_frozen": lambda d: ("multivariate normal", (d.mean, d.cov)),
    "scipy.wishart_frozen": lambda d: ("Wishart", (d.df, d.scale)),
    "scipy.invwishart_frozen": lambda d: ("inverse Wishart", (d.df, d.scale)),
    "scipy.Normal": lambda d: ("normal", (d.mu, d.sigma)),
    "preliz.Beta": lambda d: ("beta", (d.alpha, d.beta)),
    "preliz.Gamma": lambda d: ("gamma", (d.alpha, d.beta)),
    "preliz.Exponential": lambda d: ("gamma", (1, d.lam)),
    "preliz.ChiSquared": lambda d: ("gamma", (d.nu / 2, 0.5)),
    "preliz.InverseGamma": lambda d: ("inverse gamma", (d.alpha, d.beta)),
    "preliz.Normal": lambda d: ("normal", (d.mu, d.sigma)),
    "preliz.Pareto": lambda d: ("Pareto", (d.alpha, d.m)),
    "preliz.VonMises": lambda d: ("von Mises", (d.mu, d.kappa)),
    "preliz.Dirichlet": lambda d: ("Dirichlet", (d.alpha,)),
    "preliz.MvNormal": lambda d: ("multivariate normal", (d.mu, d.cov)),
}


def family_name(kind: Any) -> str:
    """Return the name of a model class's prior family, or the class's own where it has no common one."""
    if not (isinstance(kind, type) and issubclass(kind, Conjugate)):
        raise InputError(f"expected a model's class, such as bayeszoo.BetaBernoulli, but got {kind!r:.60}")
    for ancestor in kind.__mro__:
        if ancestor.__name__ in _FAMILY_BY_CLASS:
            return _FAMILY_BY_CLASS[ancestor.__name__]
    return _FAMILY_BY_HYPERPARAMETERS.get(" ".join(kind.hyperparameter_names), kind.__name__)


def in_form_of(model: Model, kind: type[Model]) -> Model:
    """Return the model as a `kind` if the two are precision and variance forms, and else as it is."""
    if {type(model).__name__, kind.__name__} not in _TWO_FORMS:
        return model
    twin = object.__new__(kind)
    vars(twin).update(vars(model._with()))
    return twin


def _read_scipy(law: Any) -> _Reading:
    read = _SCIPY[law.dist.name]
    given = inspect.signature(read).bind(*law.args, **law.kwds).arguments
    if not np.all(np.greater(given.get("scale", 1), 0)):
        raise InputError(f"the distribution's scale is {given['scale']}; expected a number above 0")
    family, values = read(**given)
    is_shifted = np.any(given.get("loc", 0)) and family not in ("normal", "von Mises")
    if is_shifted or (np.any(given.get("scale", 1) != 1) and family in ("beta", "von Mises")):
        raise InputError(f"this {law.dist.name} distribution is shifted or stretched, so it is no {family}")
    return family, values


def _read(source: Any) -> _Reading:
    if isinstance(source, Conjugate):
        source._require_proper("counterpart in another model")
        values = source.hyperparameters
        # A vector that is named, such as alpha, takes its names along.
        dims = next(iter(source.unknowns.values()))
        if len(dims) == 1 and (names := source.labels.get(dims[0])):
            values = {
                k: dict(zip(names, v, strict=True)) if np.ndim(v) == 1 else v for k, v in values.items()
            }
        return family_name(type(source)), tuple(values.values())
    if getattr(getattr(source, "dist", None), "name", None) in _SCIPY and hasattr(source, "kwds"):
        return _read_scipy(source)
    name = f"{type(source).__module__.partition('.')[0]}.{type(source).__name__}"
    if name not in _BY_ATTRIBUTES or not getattr(source, "is_frozen", True):
        raise InputError(
            f"{source!r:.60} cannot be converted; expected a model, or a SciPy or PreliZ distribution of a "
            "conjugate family with all its parameters given"
        )
    return _BY_ATTRIBUTES[name](source)


def convert[M: Model](source: Any, to: type[M], /, **constants: Any) -> M:
    """Return a prior of the class `to` that says the same as `source`.

    The source is the precision or variance form of `to`, another model with the same prior family, or a
    frozen SciPy or PreliZ distribution over the unknown. `constants` are those that `to` needs.

    >>> import bayeszoo as bz, scipy.stats
    >>> bz.convert(bz.NormalPrecision(shape=3, rate=2, mu=0), bz.NormalVariance)
    NormalVariance(shape=3, scale=2, mu=0)
    >>> bz.convert(scipy.stats.gamma(3, scale=0.5), bz.GammaPoisson)
    GammaPoisson(shape=3, rate=2)
    """
    wanted = family_name(to)
    if isinstance(source, Conjugate):
        source = in_form_of(source, to)
        if type(source) is to and not constants:
            return source
        constants = {k: v for k, v in source.constants.items() if type(source) is to} | constants
    family, values = _read(source)
    if family != wanted:
        raise InputError(f"the prior of {to.__name__} is {wanted}, but the source is {family}")
    return call_checked(to.__name__, partial(to, *values), **constants)


def from_scaled_inverse_chi2(
    df: float,
    variance: float,
    *,
    mu: float | None = None,
    loc: float | None = None,
    kappa: float | None = None,
) -> NormalVariance | NormalInverseGamma:
    """Return the prior under which the variance is Scaled-Inv-χ²(df, s²), where `variance` is s².

        shape = df / 2        scale = df s² / 2

    Give `mu` for a known mean, or `loc` and `kappa` for an unknown one.

    >>> import bayeszoo as bz
    >>> bz.from_scaled_inverse_chi2(df=4, variance=9, loc=0, kappa=1)
    NormalInverseGamma(loc=0, kappa=1, shape=2, scale=18)
    """
    shape = positive("df", df) / 2
    scale = shape * positive("variance", variance)
    if mu is not None and loc is None and kappa is None:
        return NormalVariance(shape, scale, mu=mu)
    if mu is None and loc is not None and kappa is not None:
        return NormalInverseGamma(loc, kappa, shape, scale)
    raise InputError("give either mu, a known mean, or both loc and kappa, for an unknown one")


def to_scaled_inverse_chi2(model: Model) -> dict[str, float]:
    """Return the arguments of `from_scaled_inverse_chi2` that give this distribution.

    >>> import bayeszoo as bz
    >>> bz.to_scaled_inverse_chi2(bz.NormalGamma(loc=0, kappa=1, shape=2, rate=18))
    {'df': 4.0, 'variance': 9.0, 'loc': 0.0, 'kappa': 1.0}
    """
    if isinstance(model, NormalPrecision | NormalVariance):
        of_mean = {"mu": model.mu}
    elif isinstance(model, NormalGamma | NormalInverseGamma):
        of_mean = {"loc": model.loc, "kappa": model.kappa}
    else:
        raise InputError(f"{model!r:.60} is not a model of one normal variance or precision")
    model._require_proper("scaled inverse chi-squared form")
    return {"df": 2 * model.shape, "variance": model.rate / model.shape, **of_mean}
