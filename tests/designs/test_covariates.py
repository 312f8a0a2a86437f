"""Shifting or rescaling a covariate changes no test, in any estimator."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import tiewise as tw
from tiewise.estimation.conditioning import Basis

GW = "gwesp(0.3, fixed=TRUE)"
BOTH = "nodematch('group') + nodeicov('x') + nodeicov('squared') + absdiff('x')"
ONE = "nodematch('group') + nodeicov('x')"


def waves(seed=4, n=30):
    rng = np.random.default_rng(seed)
    group, x = rng.choice(list("abc"), n), rng.integers(-20, 21, n).astype(float)
    chances = 0.07 + 0.2 * (group[:, None] == group)
    first = (rng.random((n, n)) < chances) & ~np.eye(n, dtype=bool)
    second = np.where(rng.random((n, n)) < 0.5, first, rng.random((n, n)) < chances) & ~np.eye(n, dtype=bool)
    nodes = pd.DataFrame({"id": range(n), "group": group, "x": x, "y": rng.random(n) < 0.5})
    return [tw.Network.from_matrix(tied * 1, nodes, directed=True) for tied in (first, second)]


WAVES = waves()
CLASSES = [waves(seed, 12)[0] for seed in range(6)]


def moved(net, origin, unit, values=None):
    x = origin + unit * (net.nodes["x"] if values is None else values)
    return net.with_attributes(x=x, squared=x**2)


def one(function, *arguments, **options):
    return lambda *move: function(moved(WAVES[0], *move), *arguments, **options)


def temporal(*move):
    panel = tw.Panel.from_waves([moved(wave, *move) for wave in WAVES])
    return tw.ergm(panel, f"Form(~edges + {ONE} + {GW}) + Persist(~edges + {ONE})", seed=1)


def grouped(*move):
    nets = [moved(net, *move, np.full(12, 3.0 * k)) for k, net in enumerate(CLASSES)]
    return tw.ergm(nets, f"N(~edges + {GW}, lm=~x) + nodematch('group')", seed=1)


EXACT = {
    "linear qap": one(tw.qap, f"edges + {BOTH}", family="linear", draws=200, seed=1),
    "logistic qap": one(tw.qap, f"edges + {BOTH}", draws=200, seed=1),
    "logit": one(tw.logit, f"edges + {BOTH} + mutual"),
    "logit, intercept in levels": one(tw.logit, f"nodeofactor('group', levels=TRUE) + {BOTH}"),
    "exact ergm": one(tw.ergm, f"edges + {BOTH} + mutual"),
    "p1": one(tw.ergm, f"edges + sender + {BOTH} + mutual"),
    "exact alaam": one(tw.alaam, "y", "density + nodecov('x') + nodecov('squared')"),
}
SIMULATED = {
    "ergm": one(tw.ergm, f"edges + {BOTH} + {GW}", seed=1),
    "tapered": one(tw.ergm, f"edges + {BOTH} + ttriple", taper=True, seed=1),
    "fixed edges": one(tw.ergm, f"{BOTH} + {GW}", constraints="edges", tolerance=0.025, seed=1),
    "fixed out-degrees, tapered": one(
        tw.ergm, f"{BOTH} + {GW}", constraints="odegrees", taper=True, tolerance=0.025, seed=1
    ),
    "capped": one(tw.ergm, f"edges + {BOTH}", constraints="bd(maxout=12)", seed=1),
    "temporal": temporal,
    "group predictor": grouped,
    "alaam": one(tw.alaam, "y", "density + nodecov('x') + nodecov('squared') + contagion", seed=1),
    "valued": one(tw.ergm, f"sum + {BOTH} + mutual", reference="Binomial(2)", seed=1),
    "tapered alaam": one(tw.alaam, "y", "density + nodecov('x') + contagion", taper=True, seed=1),
}


def unmoved(fit):
    """The coefficients whose meaning has no origin: not the intercepts, nor x beside its square."""
    labels = fit.coef.index
    kept = ~labels.str.contains(r"edges$|^sum$|density|nodeofactor|sender|^N\(1\)~") | labels.str.startswith("N(x)")
    return kept & ~(labels.str.contains(r"cov(?:\.sum)?\.x$") & labels.str.contains("squared").any())


@pytest.mark.parametrize("case", EXACT)
@settings(max_examples=5, deadline=None)
@given(st.floats(-3000, 3000), st.integers(-9, 9))
@example(1980, 0)
@example(26_000, -3)
def test_exact_estimators(case, origin, digits):
    plain, other = EXACT[case](0, 1), EXACT[case](origin * 10.0**digits, 10.0**digits)
    assert other.p_values[unmoved(plain)].to_numpy() == pytest.approx(plain.p_values[unmoved(plain)], rel=1e-5)


@pytest.mark.parametrize("case", SIMULATED)
def test_simulated_estimators(case):
    plain = SIMULATED[case](0, 1)
    for move in [(1980, 1), (52.2, 2e-4), (-3e9, 1e7)]:
        other = SIMULATED[case](*move)
        z = [(fit.coef / fit.se)[unmoved(plain)].to_numpy() for fit in (plain, other)]
        assert z[1] == pytest.approx(z[0], abs=0.15, rel=0.05)
        assert (other.mc_error <= 0.05 * other.se).all()


def test_a_taper_is_the_same_model_in_any_units():
    plain, other = (SIMULATED["tapered"](*move) for move in [(0, 1), (1980, 0.5)])
    ties = WAVES[1].pairs
    penalties = [fit.target.penalty(fit.statistics_of(ties).to_numpy()) for fit in (plain, other)]
    assert penalties[0] > 1 and penalties[1] == pytest.approx(penalties[0], rel=1e-6)


def test_times_in_seconds_since_1970():
    plain, other = (tw.ergm(moved(WAVES[0], *move), f"edges + {ONE} + mutual") for move in [(0, 1), (1.7e9, 10)])
    assert other.p_values.iloc[1:].to_numpy() == pytest.approx(plain.p_values.iloc[1:], rel=1e-5)
    assert other.loglik == pytest.approx(plain.loglik)


def test_the_origin_of_an_offset():
    formula = "edges + nodematch('group') + offset(nodeicov('x'))"
    plain, other = (tw.ergm(moved(WAVES[0], origin, 0.01), formula, offset_coef=[1]) for origin in (0, 1980))
    assert (other.coef - plain.coef).tolist() == pytest.approx([-1980, 0, 0], abs=1e-6)


def test_a_covariate_that_separates_is_found_at_any_origin():
    net = moved(WAVES[0].with_pairs(WAVES[0].pairs[WAVES[0].numbers("x")[WAVES[0].pairs[:, 1]] > 0]), 0, 1)
    net = net.with_attributes(x=1e5 + (net.nodes["x"] > 0))
    fit = tw.ergm(net, f"edges + {ONE}")
    assert np.isfinite(fit.coef).tolist() == [False, True, False] and fit.coef.iloc[2] > 0


@pytest.mark.parametrize("fit", [tw.ergm, tw.logit, lambda net, formula: tw.qap(net, formula, family="linear")])
def test_a_covariate_and_its_shifted_copy_are_still_collinear(fit):
    net = WAVES[0].with_attributes(year=WAVES[0].nodes["x"] / 7 + 1980)
    with pytest.raises(tw.EstimationError, match=r"'edges', 'nodeicov.x', 'nodeicov.year' are collinear"):
        fit(net, f"edges + {ONE} + nodeicov('year')")


def test_a_basis_makes_powers_orthogonal_and_can_be_undone():
    rows = np.vander(1980.0 + np.arange(-20, 21), 4, increasing=True)
    basis = Basis.of_rows(rows)
    conditioned = basis.statistics(rows)
    unit = conditioned / np.linalg.norm(conditioned, axis=0)
    assert unit.T @ unit == pytest.approx(np.eye(4), abs=1e-6)
    assert basis.inverse.statistics(conditioned) == pytest.approx(rows)
