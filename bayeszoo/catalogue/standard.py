"""The rest of the standard conjugate table."""

from bayeszoo.analytic.conjugate.counts import GammaPoisson
from bayeszoo.catalogue.entry import Entry

STANDARD = (
    Entry(
        "gamma-poisson",
        "counts:gamma_poisson",
        "lam ~ Gamma(shape, rate)",
        "x ~ Poisson(lam·exposure)",
        GammaPoisson(2.5, 3),
        ([4, 1, 7, 3, 0, 5],),
        {"exposure": [1.5, 0.5, 2, 1, 0.4, 1.2]},
    ),
)
