"""The Wald ratio's standard error is the delta method's, and its interval covers the truth."""

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime

from colocnb import InputError, wald_ratio
from colocnb.coloc.wald import pooled_ratio

EFFECT = st.floats(0.05, 2) | st.floats(-2, -0.05)
SE = st.floats(0.001, 0.5)


@given(EFFECT, SE, EFFECT, SE, st.floats(-0.95, 0.95))
def test_the_standard_error_agrees_with_a_numerical_gradient(beta1, se1, beta2, se2, correlation):
    gradient = approx_fprime([beta1, beta2], lambda beta: beta[0] / beta[1])
    covariance = np.outer([se1, se2], [se1, se2]) * [[1, correlation], [correlation, 1]]
    expected = beta1 / beta2, np.sqrt(gradient @ covariance @ gradient)
    np.testing.assert_allclose(wald_ratio(beta1, se1, beta2, se2, correlation), expected, rtol=1e-4)
    np.testing.assert_allclose(wald_ratio(-beta1, se1, -beta2, se2, correlation), expected, rtol=1e-4)


@given(EFFECT, SE, st.floats(0.1, 10))
def test_a_trait_against_itself_in_other_units_has_no_error(beta, se, units):
    np.testing.assert_allclose(wald_ratio(units * beta, units * se, beta, se, 1), (units, 0), atol=1e-9)


@pytest.mark.parametrize("correlation", [-0.6, 0, 0.8])
@pytest.mark.parametrize(("z1", "z2"), [(0, 12), (6, 8), (-40, 8), (10, -30)])
def test_the_interval_covers_about_95_percent(z1, z2, correlation):
    errors = np.random.default_rng(0).multivariate_normal([0, 0], [[1, correlation], [correlation, 1]], 20_000)
    beta1, beta2 = ((np.array([z1, z2]) + errors) * [0.01, 0.05]).T
    ratio, se = wald_ratio(beta1, 0.01, beta2, 0.05, correlation)
    assert np.mean(abs(ratio - 0.01 * z1 / (0.05 * z2)) < 1.96 * se) == pytest.approx(0.95, abs=0.015)


@pytest.mark.parametrize("arguments", [(1, -0.1, 1, 0.1), (1, 0.1, 1, np.array([0.1, -0.1])), (1, 0.1, 1, 0.1, 1.5)])
def test_impossible_errors_are_refused(arguments):
    with pytest.raises(InputError, match="must not be negative"):
        wald_ratio(*arguments)


@given(st.lists(st.tuples(EFFECT, SE, EFFECT), min_size=2, max_size=5))
def test_with_exact_exposures_pooling_is_weighted_least_squares(signals):
    beta1, se1, beta2 = np.transpose(signals)
    fit = sm.WLS(beta1, beta2, weights=se1**-2).fit()
    se = np.sqrt(fit.normalized_cov_params[0, 0] * max(1, fit.scale))
    np.testing.assert_allclose(pooled_ratio(beta1, se1, beta2, 0 * se1)[:2], (fit.params[0], se), atol=1e-9)


@pytest.mark.parametrize("correlation", [0, 0.7])
def test_the_pooled_interval_covers_and_heterogeneity_is_not_overcalled(correlation):
    errors = np.random.default_rng(0).multivariate_normal([0, 0], [[1, correlation], [correlation, 1]], (1000, 3))
    z2, ones = np.array([12, -8, 6]), np.ones(3)
    found = [pooled_ratio(2 * z2 + one[:, 0], ones, z2 + one[:, 1], ones, correlation) for one in errors]
    ratio, se, p = np.transpose(found)
    assert 0.93 < np.mean(abs(ratio - 2) < 1.96 * se) < 0.98 and 0.03 < np.mean(p < 0.05) < 0.07
