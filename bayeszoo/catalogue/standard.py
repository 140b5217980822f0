"""The rest of the standard conjugate table."""

from bayeszoo.analytic.conjugate.circular import VonMisesConcentration, VonMisesMean
from bayeszoo.analytic.conjugate.counts import GammaPoisson
from bayeszoo.analytic.conjugate.gamma_data import GammaRate, InverseGammaScale
from bayeszoo.analytic.conjugate.hypergeometric import Hypergeometric
from bayeszoo.analytic.conjugate.lifetimes import GammaExponential, GammaPareto, WeibullScale
from bayeszoo.analytic.conjugate.log_normal import LogNormal
from bayeszoo.analytic.conjugate.shapes import BetaShapes, GammaShape, GammaShapeRate
from bayeszoo.analytic.conjugate.trials import BetaGeometric, BetaNegativeBinomial
from bayeszoo.analytic.conjugate.uniform import ParetoUniform
from bayeszoo.catalogue.entry import Entry

_SIZES = [2.9, 1.4, 5.6, 2.2, 0.7, 3.5, 4.1, 1.8]
_ANGLES = [2.4, 1.3, -2.9, 2.0, 2.8, 1.7, 3.0]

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
    Entry(
        "gamma-exponential",
        "lifetimes:gamma_exponential",
        "lam ~ Gamma(shape, rate)",
        "x ~ Exponential(rate lam), perhaps censored",
        GammaExponential(3.5, 2),
        (_SIZES,),
        {"censored": [0, 0, 1, 0, 0, 0, 1, 0]},
    ),
    Entry(
        "beta-geometric",
        "trials:beta_geometric",
        "p ~ Beta(a, b)",
        "x ~ Geometric(p): trials up to the first success",
        BetaGeometric(4.5, 2),
        ([3, 7, 1, 4, 2, 6],),
    ),
    Entry(
        "beta-negative-binomial",
        "trials:beta_negative_binomial",
        "p ~ Beta(a, b)",
        "x ~ NegativeBinomial(successes, p): failures",
        BetaNegativeBinomial(4.5, 1.5, successes=2.5),
        ([4, 7, 0, 5, 3],),
    ),
    Entry(
        "hypergeometric",
        "hypergeometric:hypergeometric",
        "marked - found ~ BetaBinomial(population, a, b)",
        "x marked items in draws, never replaced",
        Hypergeometric(1.5, 4, population=60, found=3),
        ([3, 4, 1, 2],),
        {"draws": [4, 6, 2, 3]},
    ),
    Entry(
        "pareto-uniform",
        "uniform:pareto_uniform",
        "upper ~ Pareto(shape, scale)",
        "x ~ Uniform(0, upper)",
        ParetoUniform(2.5, 1.2),
        (_SIZES,),
    ),
    Entry(
        "gamma-pareto",
        "lifetimes:gamma_pareto",
        "index ~ Gamma(shape, rate)",
        "x ~ Pareto(index, minimum)",
        GammaPareto(4.5, 1.2, minimum=0.6),
        (_SIZES,),
    ),
    Entry(
        "gamma-rate",
        "gamma_data:gamma_rate",
        "lam ~ Gamma(shape, rate)",
        "x ~ Gamma(known_shape, rate lam)",
        GammaRate(4.5, 2, known_shape=1.5),
        (_SIZES,),
    ),
    Entry(
        "inverse-gamma-scale",
        "gamma_data:inverse_gamma_scale",
        "beta ~ Gamma(shape, rate)",
        "x ~ InvGamma(known_shape, scale beta)",
        InverseGammaScale(2.5, 1.3, known_shape=3.2),
        (_SIZES[:5],),
    ),
    Entry(
        "weibull-scale",
        "lifetimes:weibull_scale",
        "theta ~ InvGamma(shape, scale)",
        "x^known_shape ~ Exponential(mean theta)",
        WeibullScale(3.5, 6, known_shape=1.7),
        (_SIZES,),
    ),
    Entry(
        "log-normal",
        "log_normal:log_normal",
        "tau ~ Gamma(shape, rate); mu ~ N(loc, 1/(kappa·tau))",
        "log x ~ N(mu, 1/tau)",
        LogNormal(-0.7, 1.5, 3, 0.8),
        (_SIZES,),
    ),
    Entry(
        "von-mises-mean",
        "circular:von_mises_mean",
        "mu ~ VonMises(loc, kappa)",
        "x ~ VonMises(mu, concentration)",
        VonMisesMean(0.4, 3.5, concentration=2.2),
        (_ANGLES,),
    ),
    Entry(
        "gamma-shape",
        "shapes:gamma_shape",
        "shape ∝ the likelihood of count values with this sum_log",
        "x ~ Gamma(shape, rate)",
        GammaShape(2.5, -1.2, rate=1.4),
        (_SIZES,),
    ),
    Entry(
        "gamma-shape-rate",
        "shapes:gamma_shape_rate",
        "shape, rate ∝ the likelihood of count values with this total and sum_log",
        "x ~ Gamma(shape, rate)",
        GammaShapeRate(3.5, 4.2, -0.6),
        (_SIZES,),
    ),
    Entry(
        "beta-shapes",
        "shapes:beta_shapes",
        "a, b ∝ the likelihood of count values with this sum_log and sum_log1m",
        "x ~ Beta(a, b)",
        BetaShapes(3.5, -4.6, -1.7),
        ([0.72, 0.55, 0.91, 0.38, 0.66, 0.83, 0.6, 0.77],),
    ),
    Entry(
        "von-mises-concentration",
        "circular:von_mises_concentration",
        "concentration ∝ the likelihood of count angles with this sum_cos",
        "x ~ VonMises(mu, concentration)",
        VonMisesConcentration(2.5, 0.6, mu=2.2),
        (_ANGLES,),
    ),
)
