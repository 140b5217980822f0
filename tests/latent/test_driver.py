"""The EM driver, on models that the library does not have."""

import math

import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from sklearn.exceptions import ConvergenceWarning

import bayeszoo as bz

# Exponential lifetimes, of which only 2 of 2000 ended: nearly all information is missing, so EM is slow.
EVENTS, CENSORED, EXPOSURE = 2, 1998, 50.0
LOGS = (lambda mean: np.log([mean]), lambda vector: math.exp(vector[0]))


def expect(mean):
    return -EVENTS * math.log(mean) - EXPOSURE / mean, EXPOSURE + CENSORED * mean


def maximise(total):
    return total / (EVENTS + CENSORED)


def test_a_slow_run_stops_at_the_optimum_and_acceleration_shortens_it():
    plain = bz.run_em(expect, maximise, [1.0], max_iter=50_000)
    fast = bz.run_em(expect, maximise, [1.0], coordinates=LOGS)
    for result in (plain, fast):
        assert result.converged
        assert result.objective == pytest.approx(expect(EXPOSURE / EVENTS)[0], abs=1e-9)
        assert (np.diff(result.objectives) > -1e-14).all()
    assert fast.n_iter < plain.n_iter / 100


def test_zero_tolerance_takes_exactly_max_iter_plain_steps(recwarn):
    result = bz.run_em(expect, maximise, [1.0], tol=0, max_iter=7, coordinates=LOGS)
    expected = [1.0]
    for _ in range(7):
        expected.append(maximise(expect(expected[-1])[1]))
    assert result.history == [(expect(mean)[0], mean) for mean in expected]
    assert (result.n_iter, result.converged, len(recwarn)) == (7, False, 0)


@pytest.mark.parametrize("coordinates", [None, LOGS])
def test_running_out_of_iterations_warns(coordinates):
    with pytest.warns(ConvergenceWarning, match="max_iter=3"):
        result = bz.run_em(expect, maximise, [1.0], max_iter=3, coordinates=coordinates)
    assert (result.n_iter, result.converged) == (3, False)


def test_a_wrong_m_step_is_reported():
    with pytest.warns(ConvergenceWarning, match="fell"):
        assert not bz.run_em(expect, lambda total: maximise(total) / 2, [1.0]).converged


def test_restarts_keep_the_best_optimum_and_discard_collapses():
    x = np.array([-20.0, 1, 2, 3])

    def e_step(loc):
        if loc > 100:
            raise bz.CollapseError("too far")
        squares = 0.05 + (x - loc) ** 2
        return -np.log(squares).sum(), 1 / squares

    def m_step(weights):
        return np.average(x, weights=weights)

    result = bz.run_em(e_step, m_step, [-19, 200, 2.1, 3])
    best = minimize_scalar(lambda loc: -e_step(loc)[0], bounds=(1.7, 2.3)).x
    assert result.parameters == pytest.approx(best, abs=1e-4)
    assert (len(result.ends), result.n_collapsed) == (3, 1)
    with pytest.raises(bz.CollapseError, match="too far"):
        bz.run_em(e_step, m_step, [200, 300])
    with pytest.raises(bz.InputError, match="starts is empty"):
        bz.run_em(e_step, m_step, [])


def test_the_highest_run_wins_however_loose_the_tolerance():
    result = bz.run_em(lambda height: (height, height), lambda height: height, [1.0, 1.5, 1.2], tol=0.1)
    assert result.parameters == 1.5
