"""Results follow a shift or a change of units, and the matrix rows reduce to the scalar ones."""

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import bayeszoo as bz
from bayeszoo.catalogue import entry_named
from tests.laws.examples import assert_same, call, posterior

# The power of the data's unit that each hyperparameter or constant carries.
UNITS = {
    "normal-mean": {"loc": 1, "scale": 1, "sigma": 1},
    "normal-precision": {"mu": 1, "rate": 2},
    "normal-variance": {"mu": 1, "scale": 2},
    "normal-gamma": {"loc": 1, "rate": 2},
    "normal-inverse-gamma": {"loc": 1, "scale": 2},
    "mvnormal-mean": {"loc": 1, "cov": 2, "noise_cov": 2},
    "mvnormal-precision": {"mu": 1, "scale": -2},
    "mvnormal-covariance": {"mu": 1, "scale": 2},
    "normal-wishart": {"loc": 1, "scale": -2},
    "normal-inverse-wishart": {"loc": 1, "scale": 2},
    "regression-known-noise": {"loc": 1, "cov": 2, "sigma": 1},
    "linear-regression": {"loc": 1, "scale": 2},
    "multivariate-regression": {"loc": 1, "scale": 2},
}


def converted(model, powers, unit, shift):
    values = {**model.hyperparameters, **model.constants}
    for name in {"loc", "mu"} & values.keys():
        values[name] = np.array(values[name])
        # In the regression examples, the first weight is the intercept.
        values[name][0 if model.observed == "y" else ...] += shift
    return type(model)(**{name: value * unit ** powers.get(name, 0) for name, value in values.items()})


@pytest.mark.parametrize("name", UNITS)
@settings(max_examples=8)
@given(exponent=st.integers(-40, 40), shift=st.floats(-1e4, 1e4))
def test_results_follow_a_shift_and_a_change_of_units(name, exponent, shift):
    entry, unit = entry_named(name), 10.0**exponent
    *design, observed = entry.data
    data = (*design, (np.array(observed) + shift) * unit)
    prior = converted(entry.prior, UNITS[name], unit, shift)
    assert_same(prior.update(*data), converted(posterior(entry), UNITS[name], unit, shift), rtol=1e-9)
    jacobian = np.size(observed) * np.log(unit)
    assert prior.log_evidence(*data) + jacobian == pytest.approx(
        call(entry.prior.log_evidence, entry), rel=1e-9
    )


X = [2.9, 1.4, 3.6, 2.2]
ONES = np.ones((4, 1))


@pytest.mark.parametrize(
    ("scalar", "matrix", "data"),
    [
        (bz.NormalMean(1, 2, sigma=3), bz.MvNormalMean([1], [[4]], noise_cov=[[9]]), (X,)),
        (bz.NormalPrecision(3, 2, mu=1), bz.MvNormalPrecision(6, [[0.25]], mu=[1]), (X,)),
        (bz.NormalVariance(3, 2, mu=1), bz.MvNormalCovariance(6, [[4]], mu=[1]), (X,)),
        (bz.NormalGamma(1, 5, 3, 2), bz.NormalWishart([1], 5, 6, [[0.25]]), (X,)),
        (bz.NormalInverseGamma(1, 5, 3, 2), bz.NormalInverseWishart([1], 5, 6, [[4]]), (X,)),
        (bz.NormalMean(1, 2, sigma=3), bz.KnownNoiseRegression([1], [[4]], sigma=3), (ONES, X)),
        (bz.NormalInverseGamma(1, 5, 3, 2), bz.LinearRegression([1], [[0.2]], 3, 2), (ONES, X)),
        (bz.NormalInverseGamma(1, 5, 3, 2), bz.MultivariateRegression([[1]], [[0.2]], 6, [[4]]), (ONES, X)),
    ],
    ids=lambda value: type(value).__name__,
)
def test_matrix_rows_in_one_dimension_equal_the_scalar_rows(scalar, matrix, data):
    np.testing.assert_allclose(matrix.update(*data).summary(), scalar.update(X).summary(), rtol=1e-10)
    np.testing.assert_allclose(matrix.log_predictive(*data), scalar.log_predictive(X), rtol=1e-12)
    assert matrix.log_evidence(*data) == pytest.approx(scalar.log_evidence(X), rel=1e-12)
    assert matrix.entropy() == pytest.approx(scalar.entropy(), rel=1e-12)
