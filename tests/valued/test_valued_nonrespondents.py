"""Models of values work from the list of non-respondents, and find what they find with every missing pair listed."""

import numpy as np
import pandas as pd
import pytest
from valued_cases import valued

import tiewise as tw
from tiewise.network import unseen
from tiewise.network.masks import spelled_out


def surveyed(kind):
    rng = np.random.default_rng(1)
    y, nodes = rng.poisson(1.5, (20, 20)) * (rng.random((20, 20)) < 0.3), pd.DataFrame({"g": np.arange(20) % 3})
    return valued(y, kind, nodes).mark(nonrespondents=[2, 5, 17], missing=[(1, 20)])


@pytest.mark.parametrize("kind", ["directed", "undirected", "two-mode"])
def test_exact_fits_are_equal(kind, monkeypatch):
    net, formula = surveyed(kind), "sum + nonzero + nodematch('g')"
    listed = spelled_out(surveyed(kind))
    monkeypatch.setattr(unseen, "MAX_MASKED_PAIRS", 0)
    ours, theirs = (tw.ergm(each, formula, reference="Poisson") for each in (net, listed))
    assert [*ours.coef, *ours.se, ours.loglik, ours.bic] == pytest.approx(
        [*theirs.coef, *theirs.se, theirs.loglik, theirs.bic]
    )
    pd.testing.assert_frame_equal(ours.predict(), theirs.predict())
    pd.testing.assert_frame_equal(ours.marginal_effects(), theirs.marginal_effects())
    assert str(ours) == str(theirs)
    totals = [[drawn.tie_values.sum() for drawn in fit.sample(100, seed=1)] for fit in (ours, theirs)]
    assert abs(np.diff(np.mean(totals, axis=1))) < 4 * np.sqrt(np.var(totals, axis=1).sum() / 100)


@pytest.mark.parametrize("constraints", [None, "edges"])
def test_simulated_fits_agree(constraints, monkeypatch):
    net, listed = surveyed("directed"), spelled_out(surveyed("directed"))
    monkeypatch.setattr(unseen, "MAX_MASKED_PAIRS", 0)
    formula = "sum + nonzero + " * (not constraints) + "mutual + transitiveweights"
    ours, theirs = (tw.ergm(x, formula, reference="Poisson", constraints=constraints, seed=1) for x in (net, listed))
    assert (np.abs(ours.coef - theirs.coef) < 0.25 * ours.se).all()
    assert ours.loglik == pytest.approx(theirs.loglik, abs=0.5)
    assert str(tw.gof(ours, draws=19, seed=1))


def test_latent_fits_are_equal(monkeypatch):
    net, listed = surveyed("directed"), spelled_out(surveyed("directed"))
    monkeypatch.setattr(unseen, "MAX_MASKED_PAIRS", 0)
    ours, theirs = (tw.latent(x, "euclidean(d=2)", family="poisson", draws=400, seed=1) for x in (net, listed))
    pd.testing.assert_frame_equal(ours.predict(), theirs.predict())
    assert tw.gof(ours, draws=19, seed=1).p_values.equals(tw.gof(theirs, draws=19, seed=1).p_values)


@pytest.mark.parametrize("kind", ["directed", "undirected"])
def test_tests_against_chance_keep_to_the_observed_pairs(kind, monkeypatch):
    net, listed = surveyed(kind), spelled_out(surveyed(kind))
    monkeypatch.setattr(unseen, "MAX_MASKED_PAIRS", 0)
    for given in ["strengths", *["dyads"] * net.directed]:
        ours, theirs = (tw.cug_test(x, "transitiveweights", given=given, draws=400, seed=1) for x in (net, listed))
        assert ours.observed == theirs.observed
        assert ours.expected == pytest.approx(theirs.expected, rel=1e-12 if given == "strengths" else 0.05)
