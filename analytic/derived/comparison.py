"""Comparing models by their evidence, and posteriors by their divergence."""

from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy

from bayeszoo.analytic.core import parameters, streams
from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.model import Conjugate
from bayeszoo.analytic.core.numbers import require
from bayeszoo.analytic.core.types import Array
from bayeszoo.analytic.derived.batches import Model, require_model
from bayeszoo.analytic.derived.conversions import in_form_of

if TYPE_CHECKING:
    import pandas as pd


def _prior_probabilities(probabilities: Any, names: list[Hashable]) -> Array:
    if probabilities is None:
        return np.ones(len(names))
    values, given = parameters.vector("probabilities", probabilities)
    if len(values) != len(names) or (given and set(given) != set(names)):
        raise InputError(f"probabilities does not match the models; expected one for each of {names!s:.200}")
    require("probabilities", values > 0, values, "a number above 0")
    return values[[given.index(name) for name in names]] if given else values


def compare(
    models: Mapping[Any, Any], /, *data: Any, probabilities: Any = None, **known: Any
) -> "pd.DataFrame":
    """Return a table of models by evidence, best first, with Bayes factors against the best.

        p(model | data) ∝ p(data | model) p(model)

    Each value of `models` is a prior, which is given the data that follow; a tuple of a prior and data of
    its own, such as (prior, X, y); or a log evidence. `probabilities` is p(model), equal by default.

    >>> import bayeszoo as bz
    >>> coins = {"fair": bz.BetaBernoulli(1e9, 1e9), "bent": bz.BetaBernoulli(1, 1)}
    >>> bz.compare(coins, [1, 1, 1])["probability"].round(3).to_dict()
    {'bent': 0.667, 'fair': 0.333}
    """
    import pandas as pd

    if not isinstance(models, Mapping) or not models:
        raise InputError(f"models is {models!r:.60}; expected a mapping from names to priors")
    if streams.is_stream(data, known) and not streams.uses_dask(data, known):
        raise InputError("an iterator can be read only once; compare each model's log_evidence of it instead")
    evidences, observed = [], None
    for name, value in models.items():
        model, *own = value if isinstance(value, tuple) and value else (value, *data)
        if not hasattr(model, "log_evidence"):
            evidences.append(parameters.real(f"the log evidence of {name!r}", value))
            continue
        try:
            evidences.append(model.log_evidence(*own, **known))
        except InputError as error:
            error.args = (f"model {name!r}: {error}",)
            raise
        has_own_data = any(isinstance(other, tuple) for other in models.values())
        if has_own_data and own and isinstance(model, Conjugate) and not streams.is_stream(tuple(own), known):
            seen = np.sort(model._data(*own, **known)[model.observed], axis=None)
            if observed is not None and not np.array_equal(seen, observed):
                raise InputError(
                    f"model {name!r} has other observations; evidence compares only the same data"
                )
            observed = seen
    log_evidence = np.array(evidences)
    if not np.isfinite(log_evidence.max()):
        raise InputError("no model gives these data a finite log evidence")
    log_factor = log_evidence - log_evidence.max()
    log_prior = np.log(_prior_probabilities(probabilities, list(models)))
    table = pd.DataFrame(
        {
            "log_evidence": log_evidence,
            "log_bayes_factor": log_factor,
            "bayes_factor": np.exp(log_factor),
            "probability": scipy.special.softmax(log_factor + log_prior),
        },
        index=pd.Index(list(models), name="model", tupleize_cols=False),
    )
    return table.iloc[np.argsort(-log_factor - log_prior, kind="stable")]


def kl_divergence(p: Model, q: Model) -> float:
    """Return KL(p ‖ q) = E_p[log p(θ) - log q(θ)] in nats, for two distributions over the same unknowns.

    KL(posterior ‖ prior) is the information that the data gave.

    >>> import bayeszoo as bz
    >>> round(bz.kl_divergence(bz.BetaBernoulli(2, 1), bz.BetaBernoulli(1, 1)), 6)  # log 2 - 1/2
    0.193147
    """
    p, q = require_model("p", p), in_form_of(require_model("q", q), type(p))
    first, second = p._proper_family("divergence"), q._proper_family("divergence")
    dims = p._labels.keys() & q._labels.keys() - {"column"}
    same = type(first) is type(second) and p.unknowns == q.unknowns and p._sizes() == q._sizes()
    if not same or any(p._labels[dim] != q._labels[dim] for dim in dims):
        raise InputError(f"{p!r:.80} and {q!r:.80} differ in their family, unknowns, sizes or labels")
    # Rounding may leave the divergence of two nearly equal distributions just below its true bound.
    return max(float(first.kl_divergence(second)), 0.0)
