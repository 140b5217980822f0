"""The textbook's conjugate table, and regression."""

from bayeszoo.analytic.conjugate.binary import BetaBernoulli, BetaBinomial
from bayeszoo.analytic.conjugate.categorical import DirichletCategorical, DirichletMultinomial
from bayeszoo.analytic.conjugate.multivariate_regression import MultivariateRegression
from bayeszoo.analytic.conjugate.mvnormal import MvNormalCovariance, MvNormalMean, MvNormalPrecision
from bayeszoo.analytic.conjugate.normal import NormalMean, NormalPrecision, NormalVariance
from bayeszoo.analytic.conjugate.normal_gamma import NormalGamma, NormalInverseGamma
from bayeszoo.analytic.conjugate.normal_wishart import NormalInverseWishart, NormalWishart
from bayeszoo.analytic.conjugate.regression import KnownNoiseRegression, LinearRegression
from bayeszoo.catalogue.entry import Entry

_NUMBERS = [2.9, 1.4, 3.6, 2.2, 0.7, 2.5, 4.1, 1.8]
_ROWS = [[2.1, 0.4], [3.4, 1.9], [1.2, 0.8], [2.8, 2.6], [0.9, -0.7], [2.5, 1.1], [3.9, 1.5], [1.7, 1.8]]
_DESIGN = [[1, -1.1], [1, -0.6], [1, -0.2], [1, 0.3], [1, 0.7], [1, 1.2], [1, 1.6], [1, 2.3]]
_TARGETS = [0.2, 1.5, 1.1, 2.7, 2.4, 4.1, 3.8, 5.6]
_LOC = [-0.8, 0.5]
_COV = [[1.3, -0.4], [-0.4, 0.7]]
_SCALE = [[0.9, 0.3], [0.3, 1.6]]

TEXTBOOK = (
    Entry(
        "beta-bernoulli",
        "binary:beta_bernoulli",
        "p ~ Beta(a, b)",
        "x ~ Bernoulli(p)",
        BetaBernoulli(2.5, 6),
        ([1, 1, 0, 1, 1, 1, 0, 1, 1, 0],),
    ),
    Entry(
        "beta-binomial",
        "binary:beta_binomial",
        "p ~ Beta(a, b)",
        "x ~ Binomial(trials, p)",
        BetaBinomial(1.5, 7),
        ([4, 7, 2, 5, 3],),
        {"trials": [6, 9, 5, 7, 3]},
    ),
    Entry(
        "dirichlet-categorical",
        "categorical:dirichlet_categorical",
        "p ~ Dirichlet(alpha)",
        "x ~ Categorical(p)",
        DirichletCategorical([4, 1.5, 2.5]),
        ([1, 2, 1, 1, 0, 1, 2, 1, 1, 2],),
    ),
    Entry(
        "dirichlet-multinomial",
        "categorical:dirichlet_multinomial",
        "p ~ Dirichlet(alpha)",
        "row ~ Multinomial(its sum, p)",
        DirichletMultinomial([4, 1.5, 2.5]),
        ([[0, 3, 1], [1, 4, 2], [0, 2, 0], [1, 1, 3]],),
    ),
    Entry(
        "normal-mean",
        "normal:normal_mean",
        "mu ~ N(loc, scale²)",
        "x ~ N(mu, sigma²)",
        NormalMean(-1.2, 0.8, sigma=1.3),
        (_NUMBERS,),
    ),
    Entry(
        "normal-precision",
        "normal:normal_precision",
        "tau ~ Gamma(shape, rate)",
        "x ~ N(mu, 1/tau)",
        NormalPrecision(3, 0.7, mu=1.5),
        (_NUMBERS,),
    ),
    Entry(
        "normal-variance",
        "normal:normal_variance",
        "variance ~ InvGamma(shape, scale)",
        "x ~ N(mu, variance)",
        NormalVariance(3.5, 0.6, mu=1.5),
        (_NUMBERS,),
    ),
    Entry(
        "normal-gamma",
        "normal:normal_gamma",
        "tau ~ Gamma(shape, rate); mu ~ N(loc, 1/(kappa·tau))",
        "x ~ N(mu, 1/tau)",
        NormalGamma(-1.2, 1.5, 3, 0.8),
        (_NUMBERS,),
    ),
    Entry(
        "normal-inverse-gamma",
        "normal:normal_inverse_gamma",
        "variance ~ InvGamma(shape, scale); mu ~ N(loc, variance/kappa)",
        "x ~ N(mu, variance)",
        NormalInverseGamma(-1.2, 1.5, 3.5, 0.6),
        (_NUMBERS,),
    ),
    Entry(
        "mvnormal-mean",
        "mvnormal:mvnormal_mean",
        "mu ~ N(loc, cov)",
        "row ~ N(mu, noise_cov)",
        MvNormalMean(_LOC, _COV, noise_cov=_SCALE),
        (_ROWS,),
    ),
    Entry(
        "mvnormal-precision",
        "mvnormal:mvnormal_precision",
        "precision ~ Wishart(df, scale)",
        "row ~ N(mu, precision⁻¹)",
        MvNormalPrecision(4.5, _SCALE, mu=[1.5, 0.5]),
        (_ROWS,),
    ),
    Entry(
        "mvnormal-covariance",
        "mvnormal:mvnormal_covariance",
        "covariance ~ InvWishart(df, scale)",
        "row ~ N(mu, covariance)",
        MvNormalCovariance(6.5, _SCALE, mu=[1.5, 0.5]),
        (_ROWS,),
    ),
    Entry(
        "normal-wishart",
        "mvnormal:normal_wishart",
        "precision ~ Wishart(df, scale); mu ~ N(loc, (kappa·precision)⁻¹)",
        "row ~ N(mu, precision⁻¹)",
        NormalWishart(_LOC, 1.5, 4.5, _SCALE),
        (_ROWS,),
    ),
    Entry(
        "normal-inverse-wishart",
        "mvnormal:normal_inverse_wishart",
        "covariance ~ InvWishart(df, scale); mu ~ N(loc, covariance/kappa)",
        "row ~ N(mu, covariance)",
        NormalInverseWishart(_LOC, 1.5, 6.5, _SCALE),
        (_ROWS,),
    ),
    Entry(
        "regression-known-noise",
        "regression:regression_known_noise",
        "w ~ N(loc, cov)",
        "y ~ N(Xw, sigma²)",
        KnownNoiseRegression(_LOC, _COV, sigma=0.8),
        (_DESIGN, _TARGETS),
    ),
    Entry(
        "linear-regression",
        "regression:linear_regression",
        "variance ~ InvGamma(shape, scale); w ~ N(loc, variance·cov)",
        "y ~ N(Xw, variance)",
        LinearRegression(_LOC, _COV, 3.5, 0.6),
        (_DESIGN, _TARGETS),
    ),
    Entry(
        "multivariate-regression",
        "regression:multivariate_regression",
        "covariance ~ InvWishart(df, scale); w ~ MatrixNormal(loc, cov, covariance)",
        "row of Y ~ N(xw, covariance)",
        MultivariateRegression([[-0.8, 0.5], [1.1, -0.6]], _COV, 6.5, _SCALE),
        (_DESIGN, _ROWS),
    ),
)
