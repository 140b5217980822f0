"""The mixtures."""

from bayeszoo.analytic.conjugate.binary import BetaBernoulli
from bayeszoo.analytic.conjugate.counts import GammaPoisson
from bayeszoo.analytic.conjugate.normal_gamma import NormalGamma
from bayeszoo.analytic.conjugate.normal_wishart import NormalWishart
from bayeszoo.analytic.latent.mixture.model import Mixture
from bayeszoo.catalogue.entry import Entry

MIXTURES: tuple[Entry, ...] = (
    Entry(
        "gaussian-mixture",
        "mixtures:gaussian_mixture",
        "weights ~ Dirichlet; each tau ~ Gamma(shape, rate), mu ~ N(loc, 1/(kappa·tau))",
        "x ~ Σ weights[k]·N(mu[k], 1/tau[k])",
        Mixture(NormalGamma(1.5, 0.6, 6, 4), [4, 4]),
        ([2.3, 0.7, -1.5, 2.9, 1.9, -1.8, 1.5, -1.2, -1.9, -2.2],),
    ),
    Entry(
        "gaussian-mixture-2d",
        "mixtures:mvgaussian_mixture",
        "weights ~ Dirichlet; each precision ~ Wishart(df, scale), mu ~ N(loc, (kappa·precision)⁻¹)",
        "rows ~ Σ weights[k]·N(mu[k], precision[k]⁻¹)",
        Mixture(NormalWishart([1, -0.5], 0.8, 12.5, [[0.12, -0.04], [-0.04, 0.2]]), [4, 4]),
        (
            [
                [-1.5, -1.3],
                [-1.9, -0.5],
                [2.3, 0.6],
                [-1.8, -1.8],
                [1.8, 1.2],
                [-2.5, -1],
                [2.6, 1.5],
                [2.1, 0.2],
            ],
        ),
    ),
    Entry(
        "bernoulli-mixture",
        "mixtures:bernoulli_mixture",
        "weights ~ Dirichlet; each p ~ Beta(a, b)",
        "rows ~ Σ weights[k]·Π Bernoulli(p[k, d])",
        Mixture(BetaBernoulli([2, 1.2, 1.5, 1], [1, 1.8, 1.1, 1.6]), [3, 3]),
        ([[1, 1, 0, 0]] * 4 + [[0, 0, 1, 1]] * 4 + [[1, 0, 0, 0], [0, 0, 0, 1], [1, 1, 0, 1], [0, 0, 1, 0]],),
    ),
    Entry(
        "poisson-mixture",
        "mixtures:poisson_mixture",
        "weights ~ Dirichlet; each lam ~ Gamma(shape, rate)",
        "x ~ Σ weights[k]·Poisson(lam[k]·exposure)",
        Mixture(GammaPoisson(2.5, 0.8), [3, 3]),
        ([3, 9, 7, 11, 0, 1, 0, 1, 8, 0, 2, 10],),
    ),
)
