"""Chains, direct draws and whole fits against every graph of a tiny space."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import gammaln, logsumexp, softmax
from valued_cases import by_matrix, every_pair, log_reference, matrix, valued

import tiewise as tw
from tiewise.engine.random import stream
from tiewise.models.ergm.valued import graph
from tiewise.models.ergm.valued.posing import margins_of
from tiewise.models.ergm.valued.reference import read_reference
from tiewise.models.ergm.valued.sampler import ValuedSampler
from tiewise.network.pairs import contains
from tiewise.sampling.series import correlation_time, variance_of_mean
from tiewise.sampling.target import Target

GWESP = "Thresholds(~gwesp(0.5, fixed=TRUE))"


def tiny(kind, n, values):
    nodes, y = pd.DataFrame({"g": np.arange(n) % 3 == 0}), np.zeros((n, n))
    pairs = every_pair(valued(y, kind))
    y[tuple(pairs.T)] = np.resize(values, len(pairs))
    return valued(y, kind, nodes)


def enumerated(net, terms, reference, values, free=None):
    """Return every graph that differs from a network only in the free pairs, its statistics and its log-weight."""
    held = np.concatenate([net.impossible, net.forced])
    free = every_pair(net)[~contains(held[np.lexsort(held.T[::-1])], every_pair(net))] if free is None else free
    states = np.array(list(product(values, repeat=len(free))), float)
    y = np.repeat(matrix(net)[None], len(states), axis=0)
    for i, j in [free.T] if net.directed else [free.T, free.T[::-1]]:
        y[:, i, j] = states
    statistics = np.column_stack([by_matrix(term, y, net.directed, net.nodes["g"].to_numpy()) for term in terms])
    return y, statistics, log_reference(reference, y[:, *every_pair(net).T]).sum(axis=1)


def agree(net, terms, reference, target, statistics, log_weights, constraints=None, given=False):
    margins = margins_of(net, " + ".join(terms), read_reference(reference), constraints, 10)
    sampler = ValuedSampler(margins, margins.space, np.linspace(-1, -0.3, len(terms)))
    sampler = sampler.given_observed() if given else sampler
    chain = sampler.chain(target, sampler.start, stream(1))
    series = chain.run(20_000, 20)[100:, :-1]
    assert chain.latest[:-1] == pytest.approx(margins.design.statistics(chain.ties), abs=1e-6)
    chances = softmax(log_weights + statistics @ target.theta - target.penalty(statistics))
    for drawn, exact in [(series, statistics), (series**2, statistics**2)]:
        assert (np.abs(drawn.mean(axis=0) - chances @ exact) < 4.5 * variance_of_mean(drawn[None]) ** 0.5 + 1e-6).all()
    assert series.std(axis=0).max() > 0.1


@pytest.mark.parametrize(
    ("kind", "n", "reference", "values", "model"),
    [
        ("undirected", 3, "Poisson", range(40), {"sum": 1.5, "nonzero": -6, "CMP": 0.1, "transitiveweights": 0.2}),
        ("undirected", 3, "Geometric", range(45), {"sum": -0.7, "nodecovar(TRUE, 'sqrt')": 0.4, "sum(pow=0.5)": 0.3}),
        ("undirected", 4, "Binomial(3)", range(4), {"sum": -1.5, "nodematch('g')": 0.6, GWESP: 0.5}),
        ("undirected", 4, "DiscUnif(1, 4)", range(1, 5), {"sum": -0.8, "transitiveweights": 0.6}),
        ("directed", 3, "DiscUnif(-1, 2)", range(-1, 3), {"sum": -0.5, "nonzero": -1, "mutual": 0.8}),
        (
            "directed",
            3,
            "DiscUnif(0, 3)",
            range(4),
            {"sum": -1.4, "mutual": 1, "cyclicalweights('min', 'sum', 'geomean')": 0.4},
        ),
        ("undirected", 3, "Geometric", range(90), {"sum": -1.0, "nonzero": -2.5, "transitiveweights": 0.85}),
        ("directed", 2, "Poisson", range(40), {"sum": -0.2, "nonzero": -5, "mutual": 3.3}),
        ("directed", 3, "Binomial(5)", range(6), {"sum": -2, "nonzero": -2, "mutual": 2, "transitiveweights": 1}),
        ("directed", 4, "Binomial(1)", range(2), {"sum": -2, "mutual": 2, "transitiveweights": 0.5}),
        ("two-mode", 5, "Binomial(2)", range(3), {"sum": -1, "B(~cycle(4), 'nonzero')": 0.7}),
    ],
)
def test_chain_draws_the_exact_distribution(kind, n, reference, values, model):
    net, theta = tiny(kind, n, [1, 2, 1]), np.array([*model.values()], float)
    agree(net, model, reference, Target(theta), *enumerated(net, model, reference, values)[1:])


def test_strong_mutual_ties_form_quickly_in_a_sparse_network():
    n, theta, y = 2000, np.array([0.4, -7.7, 2.2]), np.arange(40)
    own, least = theta[0] * y + theta[1] * (y > 0) - gammaln(y + 1), np.minimum.outer(y, y)
    expected = n * (n - 1) / 2 * (softmax(own[:, None] + own + theta[2] * least) * least).sum()
    ties = {"from": np.arange(n), "to": (np.arange(n) + 1) % n, "value": 1 + np.random.default_rng(1).poisson(1.5, n)}
    net = tw.Network.from_ties(pd.DataFrame(ties), directed=True, values="value")
    margins = margins_of(net, "sum + nonzero + mutual", read_reference("Poisson"), None, 10)
    sampler = ValuedSampler(margins, margins.space, theta)
    assert sampler.chain(Target(theta), sampler.start, stream(1)).run(1, 400_000)[0, 2] == pytest.approx(expected, 0.1)


def test_strong_triangles_come_and_go_quickly_in_a_sparse_network():
    """Moved one tie at a time, they stay for 15 to 30 sweeps."""
    nodes, formula = tw.Network.empty(2000, directed=False), "sum + nonzero + transitiveweights"
    drawing = tw.ValuedERGM(nodes, formula, [-0.74, -5.87, 0.5], "Geometric").distribution
    chain = drawing.sampler.chain(drawing.target, drawing.sampler.start, stream(1))
    series = chain.run(250, drawing.sampler.sweep)[20:, 2:3]
    assert series.mean() > 300
    assert correlation_time(series[None]) < 6


@pytest.mark.parametrize("given", [False, True])
@pytest.mark.parametrize(("kind", "n"), [("directed", 3), ("undirected", 4)])
def test_chain_draws_what_non_respondents_send(kind, n, given):
    net = tiny(kind, n, [2, 1, 1, 0, 3]).mark(nonrespondents=[1], missing=[(2, 3)])
    model = {"sum": -1.2, "nodematch('g')": 0.4, "transitiveweights": 0.6} | ({"mutual": 0.7} if net.directed else {})
    exact = enumerated(net, model, "Binomial(3)", range(4), net.missing if given else None)[1:]
    agree(net, model, "Binomial(3)", Target(np.array([*model.values()])), *exact, given=given)


def test_chain_heeds_masks_tapers_and_a_full_hash_table(monkeypatch):
    monkeypatch.setattr(graph, "_DENSE_CELLS", 0)
    monkeypatch.setattr(graph, "_CELLS_EACH", 0)
    net = tiny("directed", 3, [2, 0, 1, 0, 0, 1]).mark(forced=[(1, 2)], impossible=[(1, 3)], missing=[(2, 3), (3, 1)])
    terms, target = (
        ["sum", "mutual", "transitiveweights"],
        Target(np.array([-1, 0.5, 0.5]), np.full(3, 0.1), np.ones(3)),
    )
    agree(net, terms, "Binomial(3)", target, *enumerated(net, terms, "Binomial(3)", range(4))[1:])
    agree(
        net, terms, "Binomial(3)", target, *enumerated(net, terms, "Binomial(3)", range(4), net.missing)[1:], given=True
    )
    model = tw.ValuedERGM(tw.Network.empty(400, directed=True), "sum + mutual", [-5, 0], "Poisson")
    sampler = model.distribution.sampler
    chain = sampler.chain(model.distribution.target, sampler.start, stream(1))
    first, series = chain.compiled, chain.run(100, 5000)
    assert chain.compiled is not first
    assert series[:, 0].mean() == pytest.approx(400 * 399 * np.exp(-5), rel=0.02)


@pytest.mark.parametrize(
    ("kind", "n", "values", "constraints", "model"),
    [
        ("undirected", 5, [1, 2, 0, 0, 0, 1, 2, 2, 1, 0], "degrees", {"nodematch('g')": 0.5, "transitiveweights": 0.7}),
        ("undirected", 4, [1, 2, 0, 0, 2, 1], "edges", {"nodematch('g')": 0.5, GWESP: 0.7}),
        (
            "directed",
            4,
            [1, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 1],
            "degrees",
            {"nodematch('g')": 0.5, "mutual": 1, GWESP: 0.1},
        ),
        ("directed", 3, [1, 2, 0, 2, 1, 0], "odegrees", {"nodematch('g')": 0.5, "mutual": 1}),
        ("directed", 3, [1, 2, 0, 1, 2, 0], "idegrees", {"nodematch('g')": 0.5, "mutual": 1}),
        (
            "two-mode",
            6,
            [1, 2, 0, 1, 0, 2, 0, 1, 1],
            "degrees",
            {"nodematch('g')": 0.5, "B(~cycle(4), 'nonzero')": 0.7},
        ),
    ],
)
def test_swaps_draw_the_exact_distribution(kind, n, values, constraints, model):
    net, levels = tiny(kind, n, values), range(max(values) + 1)
    y, statistics, _ = enumerated(net, model, "DiscUnif", levels)
    axes = {"degrees": [1, 2], "edges": [(1, 2)], "odegrees": [2], "idegrees": [1]}[constraints]
    same = [(y == k).sum(axis) == (matrix(net)[None] == k).sum(axis) for k in levels for axis in axes]
    kept = np.column_stack(same).all(axis=1)
    agree(net, model, "DiscUnif(0, 2)", Target(np.array([*model.values()])), statistics[kept], 0, constraints)


def test_direct_draws_have_the_exact_distribution():
    net = tiny("undirected", 4, [2, 0, 1]).mark(forced=[(1, 2)], impossible=[(1, 3)])
    model = {"sum": 0.2, "nonzero": -2, "nodematch('g')": 1.2}
    _, statistics, log_weights = enumerated(net, model, "Binomial(4)", range(5))
    chances = softmax(log_weights + statistics @ [*model.values()])
    drawing = tw.ValuedERGM(net, " + ".join(model), [*model.values()], "Binomial(4)").distribution
    drawn = np.array([drawing.sampler.design.statistics(ties) for ties in drawing.draws(1000, 1, 0)])
    assert drawing.is_direct
    assert (np.abs(drawn.mean(axis=0) - chances @ statistics) < 4 * drawn.std(axis=0) / 1000**0.5).all()


@pytest.mark.parametrize("missing", [[], [(1, 3)]], ids=["complete", "missing"])
def test_fit_and_likelihood_are_those_of_enumeration(missing):
    net, terms = (
        tiny("undirected", 5, [2, 0, 1, 0, 1, 1, 0, 0, 0, 2]).mark(missing=missing),
        ["sum", "transitiveweights"],
    )
    sides = [enumerated(net, terms, "Binomial(2)", range(3), free)[1:] for free in (net.missing, None)]

    def loglik(theta):
        data, model = (logsumexp(log_weights + statistics @ theta) for statistics, log_weights in sides)
        return data - model

    best = minimize(lambda theta: -loglik(theta), [0, 0]).x
    fit = tw.ergm(net, " + ".join(terms), reference="Binomial(2)", seed=1)
    assert (np.abs(fit.coef - best) < 0.15 * fit.se).all()
    assert fit.loglik == pytest.approx(loglik(best), abs=0.1)
    steps = 1e-3 * np.eye(2)
    curvature = [
        [loglik(best + a + b) - loglik(best + a) - loglik(best + b) + loglik(best) for a in steps] for b in steps
    ]
    assert fit.se.tolist() == pytest.approx(np.diag(np.linalg.inv(-1e6 * np.array(curvature))) ** 0.5, rel=0.1)


def test_predictions_are_conditional_on_the_other_pairs():
    net, terms = example_net(), ["sum", "nonzero", "transitiveweights"]
    fit = tw.ergm(net, " + ".join(terms), reference="Poisson", seed=1, tolerance=0.2)
    table = fit.predict([(2, 1), (3, 5)])
    for row, pair in zip(table.itertuples(), [[0, 1], [2, 4]], strict=True):
        y, statistics, log_weights = enumerated(net, terms, "Poisson", range(60), np.array([pair]))
        chances = softmax(log_weights + statistics @ fit.coef.to_numpy())
        assert (row.tie, row.expected, row.probability) == pytest.approx(
            (matrix(net)[*pair], chances @ y[:, *pair], 1 - chances[0])
        )


def example_net():
    return tiny("undirected", 9, [3, 0, 1, 0, 0, 2, 0, 5, 0, 0, 1])


def test_chain_finds_the_pairs_of_a_sparse_covariate():
    n, theta = 1000, np.array([-7.0, 6.5, 0.0])
    ring = tw.Network.from_ties([(k, (k + 1) % n) for k in range(n)], directed=True)
    net = ring.with_values(ring.pairs, np.ones(n)).with_covariates(ring=ring)
    margins = margins_of(net, "sum + edgecov('ring') + mutual", read_reference("Poisson"), None, 10)
    sampler = ValuedSampler(margins, margins.space, theta * [1, 0, 0])
    series = sampler.chain(Target(theta), sampler.start, stream(1)).run(400, sampler.sweep)[20:]
    assert len(margins.space.marked) == n
    assert series[:, :2].mean(axis=0) == pytest.approx(
        n * np.exp(-0.5) + np.array([n * (n - 2) * np.exp(-7), 0]), 0.015
    )
