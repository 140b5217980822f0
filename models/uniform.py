"""The twin for uniform data with an unknown upper end."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from bayeszoo.models.layout import Coords, Tensor, labelled_model


def pareto_uniform(x: Tensor, *, shape: float, scale: float, coords: Coords = None) -> pm.Model:
    """upper ~ Pareto(shape, minimum scale); x ~ Uniform(0, upper)."""
    # The density is 0 below the largest value, so chains must start above it and never step there.
    least = np.float64(np.max(x, initial=scale))

    def proper(size: Tensor) -> Tensor:
        return pm.Pareto.dist(alpha=shape, m=scale, size=size)

    def kernel(upper: Tensor) -> Tensor:
        return pm.math.switch(upper >= scale, -(shape + 1) * pm.math.log(upper), -np.inf)

    with labelled_model(coords, obs=len(x)) as model:
        upper = pm.CustomDist(
            "upper",
            **({"dist": proper} if shape > 0 and scale > 0 else {"logp": kernel}),
            support_point=lambda upper, size: pt.constant(1.5 * least, dtype="float64"),
            default_transform=pm.distributions.transforms.Interval(least, None),
        )
        pm.Uniform("x", lower=0, upper=upper, observed=x, dims="obs")
    return model
