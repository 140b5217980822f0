"""Expectations under any scalar distribution that has SciPy's methods."""

from collections.abc import Callable, Iterable
from types import SimpleNamespace
from typing import Any

import numpy as np
from scipy.integrate import tanhsinh

from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.types import Array, Law

MAX_OUTCOMES = 1 << 22
_DIVERGES = "the expectation does not converge: the distribution's tails are too heavy for it"


def as_frozen(law: Any) -> Any:
    """Return one of SciPy's newer distributions, such as `Normal()`, under the frozen ones' method names."""
    if not hasattr(law, "iccdf"):
        return law
    # They all have both a density and a mass function, and a discrete one has mass at its median.
    kind = ("pmf", "logpmf") if np.any(law.pmf(law.median()) > 0) else ("pdf", "logpdf")
    same = {name: getattr(law, name) for name in (*kind, "cdf", "support", "mean", "entropy")}
    return SimpleNamespace(**same, ppf=law.icdf, isf=law.iccdf, sf=law.ccdf)


def is_law(value: object) -> bool:
    """Whether `value` is a distribution object, as opposed to a table of numbers."""
    return hasattr(value, "logpdf") or is_discrete(value)


def is_discrete(law: Law) -> bool:
    """Whether `law` has a probability mass function."""
    return hasattr(getattr(law, "elements", law), "logpmf")


def log_density(law: Law, x: Array) -> Array:
    """Return the log of the density or of the mass."""
    return np.asarray(law.logpmf(x) if is_discrete(law) else law.logpdf(x))


def is_elementwise(law: Law) -> bool:
    """Whether `law` treats each number on its own, as SciPy's scalar laws do with vector parameters."""
    return hasattr(law, "support") and not hasattr(law, "elements")


def is_scalar(law: Law) -> bool:
    """Whether `law` is one valid distribution of one number."""
    return is_elementwise(law) and np.size(median := law.ppf(0.5)) == 1 and bool(np.isfinite(median).all())


def require_scalar(name: str, law: Law) -> None:
    """Refuse all but one distribution of one number."""
    if not is_scalar(law):
        raise InputError(f"{name}: expected a valid distribution of one scalar variable")


def draws(law: Law, count: int, rng: np.random.Generator) -> Array:
    """Return a row for each of `count` draws, also from SciPy's laws of independent elements."""
    shape = np.shape(law.mean()) if is_elementwise(law) else ()
    return np.reshape(law.rvs(size=(count, *shape) if shape else count, random_state=rng), (count, -1))


def outcomes(law: Law) -> Array:
    """Return the values of a discrete law, in order, out to where its tails are negligible."""
    if hasattr(law, "xk"):  # SciPy's `rv_discrete(values=...)`, whose values need not be whole
        return np.asarray(law.xk, dtype=float)
    (lowest, highest), median = law.support(), law.ppf(0.5)
    # Quantiles far out in a heavy tail can take for ever, so a window about the median is widened instead.
    reach, inside = 16, 0.0
    while True:
        x = np.arange(max(lowest, median - reach), min(highest, median + reach) + 1, dtype=float)
        total = law.pmf(x).sum()
        added, inside = total - inside, total
        is_last = 2 * reach >= MAX_OUTCOMES
        if total > 1 - 1e-5 and added < (1e-6 if is_last else 1e-13):
            return x
        if is_last:
            raise InputError(
                f"the distribution spreads over more than {MAX_OUTCOMES:,} values, which is the limit"
            )
        reach *= 2


def expectation(
    law: Law,
    f: Callable[[Array], Array],
    kinks: Iterable[float] = (),
    *,
    reach: float = 0,
    rtol: float = 1e-11,
) -> float:
    """Return E f(x), by a sum or by quadrature over quantiles, which knows nothing of the units of x.

    `f` maps a vector to a vector, and `kinks` are points where it is not smooth. Within a probability of
    `reach` from either end, it is taken as constant.
    """
    if is_discrete(law):
        x = outcomes(law)
        mass = law.pmf(x)
        x = x[mass > 0]
        terms = mass[mass > 0] * f(x)
        # Only a tail that falls as a power reaches this far, and the sum must have settled before its end.
        if (
            len(x) > 1000
            and law.support()[1] > x[-1]
            and np.abs(terms[-len(x) // 4 :]).sum() > 1e-4 * np.abs(terms).sum()
        ):
            raise InputError(_DIVERGES)
        return float(terms.sum())

    def at_quantiles(u: Array, quantile: Callable[[Array], Array]) -> Array:
        return f(quantile(np.maximum(u.ravel(), reach))).reshape(u.shape)

    total = size = error = 0.0
    # Each half is measured from its own tail, where small probabilities keep their digits.
    for quantile, tail in ((law.ppf, law.cdf), (law.isf, law.sf)):
        cuts = np.unique(np.minimum([0, 0.01, 0.1, 0.25, 0.5, *(tail(kink) for kink in kinks)], 0.5))
        cuts = cuts[np.append(np.diff(cuts) > 1e-12 * cuts[1:], True)]
        with np.errstate(all="ignore"):
            parts = tanhsinh(
                lambda u, quantile=quantile: at_quantiles(u, quantile),
                cuts[:-1],
                cuts[1:],
                rtol=rtol,
                maxlevel=7,
            )
        total += parts.integral.sum()
        size += np.abs(parts.integral).sum()
        error += parts.error[~parts.success].sum()
    if not error <= 1e-4 * size:
        raise InputError(_DIVERGES)
    return float(total)
