"""Real-data models of each study design, against the fits that statnet recorded."""

import numpy as np
import pytest
from real_designs import RECORDED, fit_case, load
from scipy.special import comb

import tiewise as tw


@pytest.mark.parametrize("name", RECORDED)
def test_fit_agrees_with_statnet(name):
    case, fit = RECORDED[name], fit_case(name, seed=1)
    coef, se = np.array(case["coef"], float), np.array(case["se"], float)
    estimated = se > 0
    assert list(fit.coef.index) == case["terms"]
    assert fit.coef[~estimated].tolist() == coef[~estimated].tolist()
    assert (abs(fit.coef[estimated] - coef[estimated]) <= 0.25 * se[estimated]).all()
    assert fit.se[estimated].to_numpy() == pytest.approx(se[estimated], rel=0.15)
    if "loglik" in case:
        assert fit.loglik == pytest.approx(case["loglik"], abs=1)


def test_an_infinite_offset_has_the_likelihood_of_the_matching_constraint():
    """statnet's likelihood leaves such an offset out, so the reference is the same model written with bd()."""
    offset = fit_case("infinite-class", seed=1)
    formula = offset.formula.removesuffix(" + offset(odegrange(6))")
    capped = fit_case("infinite-class", formula=formula, constraints="bd(maxout=5)", offset_coef=None, seed=1)
    uniform = -24 * np.log(comb(23, range(6)).sum())
    assert offset.loglik == pytest.approx(capped.loglik + uniform, abs=1)


def test_a_likelihood_with_non_respondents_is_next_to_that_of_the_exact_dyadic_model():
    """statnet's is 2.4 above the dyadic one, which its own Wald test of the one further term rules out."""
    case, dyadic = RECORDED["missing-sorority"], tw.ergm(load("sorority"), "edges + mutual")
    gain = (case["coef"][2] / case["se"][2]) ** 2 / 2
    assert fit_case("missing-sorority", seed=1).loglik == pytest.approx(dyadic.loglik + gain, abs=0.5)
