"""A non-respondent is one entry, and gives the results of the list of its missing pairs."""

from dataclasses import replace
from itertools import product
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from saom_data import in_layout, with_stays

import tiewise as tw
from tiewise.engine.random import stream
from tiewise.models.saom.simulation.simulator import Simulator
from tiewise.models.saom.specification import Specification
from tiewise.network import unseen
from tiewise.network.checks import check_network
from tiewise.network.masks import exists, same_missing, spelled_out
from tiewise.network.pairs import as_matrix, both_ways, canonical, contains
from tiewise.network.prepare import take
from tiewise.network.transitions import filled_waves
from tiewise.sampling.constraints import Constraints
from tiewise.sampling.graphs import GraphSampler
from tiewise.sampling.space import Space
from tiewise.sampling.target import Target
from tiewise.terms.design import build

DESIGNS = list(product(["directed", "undirected", "two-mode"], [False, True]))


def surveyed(kind, grouped, n=24, seed=1):
    """Return a network with four non-respondents, and with missing and impossible pairs among the others."""
    rng = np.random.default_rng(seed)
    shape = (14, n - 14) if kind == "two-mode" else n
    net = tw.Bernoulli(shape, 0.4, directed=kind == "directed").sample(seed=seed)[0]
    net = net.with_attributes(x=rng.integers(3, size=n), age=rng.random(n), room=np.arange(n) % 2)
    net = net.with_groups("room", drop_between=True) if grouped else net
    untied = [
        (i, j) for i, j in [(4, 20), (5, 21), (6, 22), (7, 23), (8, 20)] if [i - 1, j - 1] not in net.pairs.tolist()
    ]
    return net.mark(nonrespondents=[1, 2, 3, 17], missing=[(9, 19), (10, 22), (9, 1)], impossible=untied)


@pytest.mark.parametrize(("kind", "grouped"), DESIGNS)
def test_results_are_those_of_the_listed_pairs_and_need_no_list(kind, grouped, monkeypatch, tmp_path):
    listed = spelled_out(surveyed(kind, grouped))
    net, later = surveyed(kind, grouped), surveyed(kind, grouped, seed=2).mark(nonrespondents=[11])
    formula = "edges + nodematch('x')" + " + mutual" * net.directed
    jobs = [
        lambda x: pd.Series(x.counts() | {"n_pairs": x.n_pairs}),
        lambda x: pd.Series(tw.describe(x).values, dtype=float),
        lambda x: tw.describe(x).degrees,
        lambda x: tw.describe(x).within["x"],
        lambda x: tw.mixing(x, "x").pairs,
        lambda x: tw.homophily_test(x, "x", draws=20, seed=1).draws,
        lambda x: tw.homophily_test(x, "age", draws=20, seed=1).draws,
        lambda x: tw.ergm(x, formula).to_frame()[["estimate", "se"]],
        lambda x: tw.ergm(x, formula).bic,
        lambda x: tw.logit(x, "edges + absdiff('age')").coef,
        lambda x: tw.gof(tw.Bernoulli.fit(x, "x"), draws=19, seed=1).p_values,
        lambda x: tw.impute(x.with_attributes(x=x.nodes.x.mask(x.labels == 5)), count=2, seed=1).donors["x"],
        *[tw.triad_census, lambda x: tw.centrality(x, ["degree", "clustering"])] * (not net.two_mode),
        *[lambda x: tw.FixedDyads.fit(x).log_prob()] * net.directed,
    ]
    expected = [job(listed) for job in jobs]
    changes = tw.describe(tw.Panel.from_waves([listed, spelled_out(later)])).changes
    later = surveyed(kind, grouped, seed=2).mark(nonrespondents=[11])
    monkeypatch.setattr(unseen, "MAX_MASKED_PAIRS", 0)
    for job, value in zip(jobs, expected, strict=True):
        np.testing.assert_allclose(job(net), value, rtol=1e-7)
    assert tw.describe(tw.Panel.from_waves([net, later])).changes.equals(changes)
    for model in [tw.FixedTies, tw.Configuration, *[tw.FixedDyads] * net.directed]:
        for drawn in model.fit(net).sample(5, seed=1):
            assert (
                same_missing(drawn, listed) and drawn.n_ties == net.n_ties and not net.unseen.holds(drawn.pairs).any()
            )
    for name in ("a.graphml", "a.paj", "a.tiewise"):
        (tw.save if "tiewise" in name else tw.write)(net, tmp_path / name)
        back = (tw.load if "tiewise" in name else tw.read)(tmp_path / name)
        assert len(back.nonrespondents) == 4 and back.counts() == listed.counts()


@pytest.mark.parametrize("kind", ["directed", "undirected"])
def test_marks_in_any_order_give_one_form(kind):
    net = surveyed(kind, False)
    whole = net.with_pairs(net.pairs).mark(missing=net.pair_table(net.missing))
    assert whole.nonrespondents.tolist() == [0, 1, 2, 16] and np.array_equal(whole.listed_missing, net.listed_missing)
    partly = net.mark(impossible=[(2, 5)], forced=[(3, 5)])
    assert partly.nonrespondents.tolist() == [0, 16] and partly.n_missing == len(partly.missing) == net.n_missing - 2
    rooms = net.with_groups("room", drop_between=True)
    assert np.array_equal(rooms.with_groups(None).missing, rooms.missing)
    assert same_missing(tw.Network.stack(rooms.split(), "room").subset(net.labels[::2]), rooms.subset(net.labels[::2]))
    assert np.array_equal(net.mark(absent=[1, 6]).missing, spelled_out(net).mark(absent=[1, 6]).missing)


@pytest.mark.parametrize("directed", [True, False])
def test_the_chain_over_missing_pairs_has_their_exact_distribution(directed):
    net = tw.Network.from_ties([(2, 1), (2, 3), (3, 4), (4, 5), (3, 5), (5, 2)], directed=directed)
    net = net.with_attributes(x=[0, 1, 0, 1, 1]).mark(nonrespondents=[1], missing=[(2, 4)])
    formula = "edges + nodematch('x') + gwesp(0.5, fixed=TRUE)" + " + mutual" * directed
    theta = np.array([-0.7, 0.8, 0.6, 1.0])[: 3 + directed]
    sampler = GraphSampler(tw.ERGM(net, formula, theta).distribution.space).given_observed()
    graphs = (np.concatenate([net.pairs, net.missing[list(on)]]) for on in product([False, True], repeat=5))
    statistics = np.array([sampler.space.design.statistics(ties) for ties in graphs])
    weights = np.exp(statistics @ theta)
    series = sampler.chain(Target(theta), sampler.start, stream(1)).run(20_000, 20)
    assert sampler.n_units == 5
    np.testing.assert_allclose(series[:, :-1].mean(axis=0), weights @ statistics / weights.sum(), atol=0.06)


@pytest.mark.parametrize("kind", ["directed", "undirected", "two-mode"])
def test_a_block_model_draws_the_ties_of_non_respondents_with_their_chances(kind):
    fit = tw.blockmodel(net := surveyed(kind, True), blocks=2, seed=1)
    drawn = sum(as_matrix(ties, net.n_nodes) for ties in fit.draws(400, 1, 0)).toarray() / 400
    expected = fit.predict(net.pair_table(net.missing))["probability"]
    assert np.abs(drawn[tuple(net.missing.T)] - expected).max() < 0.12


@st.composite
def panels(draw, n=22):
    """Three waves of any design, each with its own non-respondents, absent actors and masked pairs."""
    (kind, grouped), rng = draw(st.sampled_from(DESIGNS)), np.random.default_rng(draw(st.integers(0, 10**6)))
    shape, x, waves = (n // 2, n // 2) if kind == "two-mode" else n, rng.integers(2, size=n), []
    for _ in range(3):
        net = tw.Bernoulli(shape, 0.45, directed=kind == "directed").sample(seed=int(rng.integers(10**6)))[0]
        net = net.with_attributes(x=x, room=np.arange(n) % 2).with_groups(
            "room" if grouped else None, drop_between=True
        )
        silent, absent = (rng.choice(net.labels, draw(st.integers(0, most)), replace=False) for most in (3, 1))
        gaps, barred = (rng.choice(net.labels, (draw(st.sampled_from([0, 0, 8])), 2)) for _ in range(2))
        forced = net.ties.iloc[: draw(st.integers(0, 1))]
        net = net.mark(missing=barred).mark(impossible=barred, forced=forced[: 0 if len(barred) else 1])
        waves.append(net.mark(nonrespondents=silent, missing=gaps).mark(absent=absent))
    return tw.Panel.from_waves(waves)


def states(net):
    """Return a matrix with 1 for a tie, 0 for none, NaN for a missing pair, and -1 where no tie can be."""
    ends = np.indices((net.n_nodes, net.n_nodes)).reshape(2, -1).T
    cells = exists(net, ends).reshape(net.n_nodes, -1) - 1.0
    for pairs, state in ((net.pairs, 1), (net.missing, np.nan), (net.impossible, -1)):
        cells[tuple((pairs if net.directed else both_ways(pairs)).T)] = state
    return cells


def carried(waves):
    """Fill each missing pair from the last earlier wave in which it is known."""
    for k, wave in enumerate(waves := list(waves)):
        for before in waves[:k][::-1]:
            waves[k] = wave = np.where(np.isnan(wave) & (before >= 0), before, wave)
    return waves


@settings(max_examples=40, deadline=None, derandomize=True)
@given(panels())
def test_filling_and_symmetrising_follow_the_matrices(panel):
    forward = carried(map(states, panel))
    for wave, expected in zip(panel.carry_forward(), forward, strict=True):
        check_network(wave)
        np.testing.assert_array_equal(states(wave), expected)
    for wave, expected in zip(filled_waves(panel), carried(forward[::-1])[::-1], strict=True):
        np.testing.assert_array_equal(states(wave) == 1, expected == 1)
    for wave, (rule, join) in product(panel, [("either", np.maximum), ("both", np.minimum)]):
        half = np.nan_to_num(states(wave), nan=0.5)
        check_network(found := wave.symmetrise(rule))
        np.testing.assert_array_equal(np.nan_to_num(states(found), nan=0.5), join(half, half.T))


def figures(fit):
    return [*fit.coef, *fit.se, fit.loglik, fit.n_pairs, *(fit.scale_of(term).typical for term in fit.coef.index)]


@settings(max_examples=25, deadline=None, derandomize=True)
@given(panels(), st.sampled_from([1, 2]))
def test_models_of_waves_are_those_of_the_listed_pairs(panel, lag):
    listed = replace(panel, waves=tuple(map(spelled_out, panel)))
    terms = "edges + nodematch('x')" + " + mutual" * panel.directed
    for formula, method in [
        (f"{terms} + memory(lag={lag})", "mle"),
        (f"{terms} + memory(lag={lag})", "mple"),
        (f"Form(~{terms}) + Persist(~{terms})", "mle"),
    ]:
        fit, expected = (tw.ergm(data, formula, method=method, seed=1, threads=1) for data in (panel, listed))
        np.testing.assert_allclose(figures(fit), figures(expected), rtol=1e-5, atol=1e-6)
        assert fit.network.model_notes == expected.network.model_notes
        for ours, theirs in zip(*(getattr(each, "parts", [each]) for each in (fit, expected)), strict=True):
            check_network(ours.network)
            assert np.array_equal(ours.network.missing, theirs.network.missing)
            assert ours.network.n_missing == theirs.network.n_missing
            pd.testing.assert_frame_equal(ours.predict(), theirs.predict(), atol=1e-6)
        drawn = canonical(next(fit.draws(1, 1, 0)), panel.directed)
        assert contains(drawn, expected.network.forced).all() and not contains(drawn, expected.network.impossible).any()


def test_models_of_waves_list_no_missing_pairs(monkeypatch, tmp_path):
    panel = tw.datasets.load("sampson")
    for k in (1, 2, 3):
        panel = panel.mark(k, nonrespondents=panel.labels[k : k + 2])
    listed = replace(panel, waves=tuple(map(spelled_out, panel)))
    formulas = "edges + mutual + memory", "Form(~edges + mutual) + Persist(~edges)"
    expected = [tw.gof(tw.ergm(listed, formula), draws=19, seed=1, threads=1) for formula in formulas]
    monkeypatch.setattr(unseen, "MAX_MASKED_PAIRS", 0)
    assert panel.carry_forward().wave(3).nonrespondents.tolist() == []
    for formula, check in zip(formulas, expected, strict=True):
        tw.ergm(panel, formula).save(tmp_path / "fit.tiewise")
        fit = tw.load(tmp_path / "fit.tiewise")
        assert "stay as observed" in str(fit) and fit.forecast(seed=1)[0].n_waves == 2
        found = tw.gof(fit, draws=19, seed=1, threads=1)
        assert list(found.families) == list(check.families)
        for name, family in check.families.items():
            pd.testing.assert_series_equal(*found[name].observed.align(family.observed, fill_value=0))
    assert tw.ergm(panel, formulas[0], method="mple").pseudo


def test_the_chain_over_missing_pairs_keeps_a_non_respondents_earlier_ties():
    before = tw.Network.from_ties([(1, 2), (2, 3), (3, 4), (4, 5), (5, 1), (2, 4)], directed=True)
    after = tw.Network.from_ties([(2, 1), (2, 3), (3, 5), (4, 5), (5, 2), (4, 3)], directed=True)
    panel = tw.Panel.from_waves([before, after.mark(nonrespondents=[1], missing=[(3, 2)])])
    net = tw.ergm(panel, "Form(~edges) + Persist(~edges)").formation.network
    design, theta = build(net, "edges + mutual + gwesp(0.5, fixed=TRUE)"), np.array([-0.7, 1.0, 0.6])
    sampler = GraphSampler(Space.of(design, Constraints())).given_observed()
    assert net.missing.tolist() == [[0, 2], [0, 3], [0, 4], [2, 1]] and sampler.n_units == 4
    graphs = (np.concatenate([net.pairs, net.missing[list(on)]]) for on in product([False, True], repeat=4))
    statistics = np.array([design.statistics(ties) for ties in graphs])
    weights = np.exp(statistics @ theta)
    series = sampler.chain(Target(theta), sampler.start, stream(1)).run(20_000, 20)
    np.testing.assert_allclose(series[:, :-1].mean(axis=0), weights @ statistics / weights.sum(), atol=0.06)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(panels())
def test_a_correlation_is_that_of_the_listed_pairs(panel):
    a, b, rng = panel.wave(1), take(panel.wave(2), np.r_[1, 0, 2 : panel.n_nodes]), np.random.default_rng(1)
    distant = 1e9 + (lambda x: x + x.T)(rng.random((a.n_nodes, a.n_nodes)))
    for other, listed in [(b, spelled_out(b)), (distant, distant)]:
        expected = tw.qap_correlation(spelled_out(a), listed, draws=20, seed=1, threads=1)
        with patch.object(unseen, "MAX_MASKED_PAIRS", 0):
            found = tw.qap_correlation(a, other, draws=20, seed=1, threads=1)
        np.testing.assert_allclose([found.observed, *found.draws], [expected.observed, *expected.draws], atol=1e-9)


def specified(panel, everyone):
    kind = panel.wave(1).kind
    closure = {"directed": "nbrDist2 + endow(recip)", "undirected": "nbrDist2 + transTriads", "two-mode": "cycle4"}
    formula = f"density + inPop + egoX('x') + {closure[kind]}"
    return in_layout(everyone, Specification, panel, formula, model_type=2 if kind == "undirected" else None)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(panels(), st.booleans(), st.booleans())
def test_actor_oriented_statistics_are_those_of_the_listed_pairs(panel, everyone, joining):
    if joining and not any(wave.two_mode or len(wave.absent) for wave in panel):
        panel = with_stays(panel)
    listed = specified(replace(panel, waves=tuple(map(spelled_out, panel))), everyone)
    theta = np.r_[1.5, -0.3, np.full(len(listed.terms) - 2, 0.05)][None]
    with patch.object(unseen, "MAX_MASKED_PAIRS", 0):
        spec = specified(panel, everyone)
        np.testing.assert_allclose(spec.period_targets, listed.period_targets, atol=1e-9)
        for ours, theirs in zip(spec.periods, listed.periods, strict=True):
            assert ours.networks[None].gaps.size == len(theirs.networks[None].listed_missing)
        for plans in zip(spec.plans, listed.plans, strict=True):
            free = Simulator(plans[0].unmasked())
            end = free.end_of(free.run(theta, stream(1)))
            np.testing.assert_allclose(*(Simulator(plan, end).unchanged().statistics for plan in plans), atol=1e-9)


def test_an_actor_oriented_fit_lists_no_missing_pairs(monkeypatch, tmp_path):
    panel = tw.datasets.load("sampson")
    for k in (1, 2, 3):
        panel = panel.mark(k, nonrespondents=panel.labels[k : k + 2])
    formula = "density + recip + transTrip"
    expected = tw.saom(replace(panel, waves=tuple(map(spelled_out, panel))), formula, seed=1, threads=1)
    check = tw.gof(expected, draws=19, seed=1, threads=1)
    monkeypatch.setattr(unseen, "MAX_MASKED_PAIRS", 0)
    tw.saom(panel, formula, seed=1, threads=1).save(tmp_path / "fit.tiewise")
    fit = tw.load(tmp_path / "fit.tiewise")
    assert str(fit) == str(expected) and len(fit.simulate(1, seed=1)[0]) == 3
    pd.testing.assert_series_equal(tw.gof(fit, draws=19, seed=1, threads=1).p_values, check.p_values)
