"""The expected fall in a conjugate model's entropy from one more observation."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.model import Conjugate
from bayeszoo.analytic.core.parameters import generator
from bayeszoo.analytic.core.record import call_checked
from bayeszoo.analytic.core.types import Array, Law, Real, Seed
from bayeszoo.analytic.methods.arguments import accepted
from bayeszoo.analytic.methods.expectation import draws, expectation, is_discrete, is_scalar


def gain_in_nats(prior: Conjugate[Any], X: Any, known: Mapping[str, Any], n_draws: int, seed: Seed) -> Real:
    """Return H[θ] - E_x H[θ | x]; for a regression, one value for each row of X."""
    if not isinstance(prior, Conjugate):
        raise InputError(f"prior is a {type(prior).__name__}; expected a conjugate model")
    before = prior.entropy()
    law = call_checked("expected_information_gain", prior.predictive, *([] if X is None else [X]), **known)

    def fall(given: Array | None, x: Array) -> Array:
        """Return the fall in entropy that each of the observations x would bring, taken alone."""
        design = [] if given is None else [np.tile(given, (len(x), 1))]
        blocks = prior._data(*design, x, **accepted(prior._read, known)).blocks()
        posteriors = (prior._posterior(prior._each(block, scored=False)) for block in blocks)
        return np.concatenate([before - np.broadcast_to(p._family().entropy(), p._batch) for p in posteriors])

    rng = generator(seed)
    if X is None:
        return _mean(law, partial(fall, None), n_draws, rng)
    rows = np.atleast_2d(prior._new_design(X))  # type: ignore[attr-defined]
    return np.array([_mean(prior.predictive(row), partial(fall, row), n_draws, rng) for row in rows])


def _mean(law: Law, f: Callable[[Array], Array], n_draws: int, rng: np.random.Generator) -> float:
    if hasattr(law, "probabilities"):
        labels = np.fromiter(law.probabilities, dtype=object)
        return float(law.pmf(labels) @ f(labels))
    if not is_scalar(law):
        return float(f(draws(law, n_draws, rng)).mean())
    if is_discrete(law):
        return expectation(law, f)
    # The model would refuse the extremes that quadrature visits, which round to an end or overflow.
    ends = np.array(law.support(), dtype=float)
    low, high = np.clip(np.nextafter(ends, ends[::-1]), -1e290, 1e290)
    with np.errstate(over="ignore"):
        beyond = law.cdf(low) + law.sf(high)
    if beyond > 1e-5:
        raise InputError(
            "prior: its predictive reaches beyond float64; update it with a few observations first"
        )
    return expectation(law, lambda x: f(np.clip(x, low, high)), reach=1e-13, rtol=1e-8)
