"""The twin for draws without replacement."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from bayeszoo.models.layout import Coords, Tensor, labelled_model


def hypergeometric(
    x: Tensor, *, draws: Tensor, a: float, b: float, population: int, found: int = 0, coords: Coords = None
) -> pm.Model:
    """marked - found ~ BetaBinomial(population, a, b); each x is hypergeometric in what is then left."""
    x, draws = np.broadcast_arrays(np.asarray(x, dtype=np.int64), np.asarray(draws, dtype=np.int64))

    def prior(size: Tensor) -> Tensor:
        return pm.BetaBinomial.dist(n=population, alpha=a, beta=b, size=size) + found

    # From an impossible start, no chain would ever move.
    seen, drawn = int(x.sum()), int(draws.sum())
    start = found + seen + (population - drawn) * seen // max(drawn, 1)
    with labelled_model(coords, obs=len(x)) as model:
        marked = pm.CustomDist(
            "marked", dist=prior, support_point=lambda k, size: pt.constant(start, dtype="int64")
        )
        items_left, marked_left = population - (draws.cumsum() - draws), marked - found - (x.cumsum() - x)
        # PyMC would cut observed integers down to 32 bits.
        pm.HyperGeometric("x", N=items_left, k=marked_left, n=draws, observed=x.astype(float), dims="obs")
    return model
