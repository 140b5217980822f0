from . import plots as plots
from .analytic.conjugate.binary import BetaBernoulli as BetaBernoulli, BetaBinomial as BetaBinomial
from .analytic.conjugate.categorical import (
    DirichletCategorical as DirichletCategorical,
    DirichletMultinomial as DirichletMultinomial,
)
from .analytic.conjugate.circular import (
    VonMisesConcentration as VonMisesConcentration,
    VonMisesMean as VonMisesMean,
)
from .analytic.conjugate.counts import GammaPoisson as GammaPoisson
from .analytic.conjugate.gamma_data import GammaRate as GammaRate, InverseGammaScale as InverseGammaScale
from .analytic.conjugate.hypergeometric import Hypergeometric as Hypergeometric
from .analytic.conjugate.lifetimes import (
    GammaExponential as GammaExponential,
    GammaPareto as GammaPareto,
    WeibullScale as WeibullScale,
)
from .analytic.conjugate.log_normal import LogNormal as LogNormal
from .analytic.conjugate.multivariate_regression import MultivariateRegression as MultivariateRegression
from .analytic.conjugate.mvnormal import (
    MvNormalCovariance as MvNormalCovariance,
    MvNormalMean as MvNormalMean,
    MvNormalPrecision as MvNormalPrecision,
)
from .analytic.conjugate.normal import (
    NormalMean as NormalMean,
    NormalPrecision as NormalPrecision,
    NormalVariance as NormalVariance,
)
from .analytic.conjugate.normal_gamma import (
    NormalGamma as NormalGamma,
    NormalInverseGamma as NormalInverseGamma,
)
from .analytic.conjugate.normal_wishart import (
    NormalInverseWishart as NormalInverseWishart,
    NormalWishart as NormalWishart,
)
from .analytic.conjugate.regression import (
    KnownNoiseRegression as KnownNoiseRegression,
    LinearRegression as LinearRegression,
)
from .analytic.conjugate.shapes import (
    BetaShapes as BetaShapes,
    GammaShape as GammaShape,
    GammaShapeRate as GammaShapeRate,
)
from .analytic.conjugate.trials import (
    BetaGeometric as BetaGeometric,
    BetaNegativeBinomial as BetaNegativeBinomial,
)
from .analytic.conjugate.uniform import ParetoUniform as ParetoUniform
from .analytic.core.errors import ImproperError as ImproperError, InputError as InputError
from .analytic.core.model import Conjugate as Conjugate
from .analytic.derived.ab_testing import ab_test as ab_test, difference as difference
from .analytic.derived.comparison import compare as compare, kl_divergence as kl_divergence
from .analytic.derived.conversions import (
    convert as convert,
    from_scaled_inverse_chi2 as from_scaled_inverse_chi2,
    to_scaled_inverse_chi2 as to_scaled_inverse_chi2,
)
from .analytic.derived.elicitation import elicit as elicit
from .analytic.derived.empirical import empirical_bayes as empirical_bayes
from .analytic.derived.groups import Groups as Groups, update_groups as update_groups
from .analytic.derived.paths import Path as Path, update_path as update_path
from .analytic.derived.prior_mixture import PriorMixture as PriorMixture
from .analytic.derived.scores import Scores as Scores, kfold as kfold, loo as loo
from .analytic.exponential.custom import OneParameterFamily as OneParameterFamily
from .analytic.exponential.view import (
    ExponentialFamily as ExponentialFamily,
    exponential_family as exponential_family,
)
from .analytic.latent.bases import (
    gaussian_basis as gaussian_basis,
    polynomial_basis as polynomial_basis,
    sigmoid_basis as sigmoid_basis,
)
from .analytic.latent.bernoulli_mixture import BernoulliMixture as BernoulliMixture
from .analytic.latent.em import CollapseError as CollapseError, EMResult as EMResult, run_em as run_em
from .analytic.latent.evidence_regression import EvidenceRegression as EvidenceRegression
from .analytic.latent.gaussian_mixture import GaussianMixture as GaussianMixture
from .analytic.latent.kmeans import KMeans as KMeans
from .analytic.latent.mixture.fit import TooLargeError as TooLargeError
from .analytic.latent.mixture.model import Mixture as Mixture
from .analytic.latent.mixture.relabel import relabel as relabel
from .analytic.methods import decisions as decisions, information as information
from .analytic.methods.conjugate_classifier import ConjugateClassifier as ConjugateClassifier
from .analytic.methods.gaussian_classifier import GaussianClassifier as GaussianClassifier
from .analytic.methods.histogram import HistogramDensity as HistogramDensity
from .analytic.methods.karhunen_loeve import KarhunenLoeve as KarhunenLoeve
from .analytic.methods.kernel_density import KernelDensity as KernelDensity
from .analytic.methods.neighbors import (
    NeighborsClassifier as NeighborsClassifier,
    NeighborsDensity as NeighborsDensity,
)
from .analytic.methods.network import BackpropNetwork as BackpropNetwork
from .analytic.methods.perceptron import Perceptron as Perceptron
from .analytic.methods.selection import compare_degrees as compare_degrees
from .checks.assertion import assert_passes as assert_passes
from .checks.calibration import Calibration as Calibration, calibrate as calibrate
from .checks.claims import check_model as check_model
from .checks.formula.check import check_formula as check_formula
from .checks.report import Report as Report
from .checks.zoo import check as check, check_zoo as check_zoo, to_arviz as to_arviz, to_pymc as to_pymc
from .storage import load as load, save as save
from .teaching.explanation import explain as explain
from .teaching.explorer import explore as explore
from .teaching.sections import Explanation as Explanation
