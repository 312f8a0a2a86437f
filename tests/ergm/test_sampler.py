"""Each sampler against the exact distribution over its whole sample space."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from enumeration import agrees, all_graphs, key, statistics, tiny, with_sparse_covariate
from scipy.signal import lfilter
from scipy.special import softmax
from scipy.stats import chi2
from shared_data import network

import tiewise as tw
from tiewise.engine.random import stream
from tiewise.estimation.ensemble import Batch
from tiewise.estimation.reweight import WeightedMoments
from tiewise.sampling import space
from tiewise.sampling.chain import GraphChain
from tiewise.sampling.constraints import Constraints, read_constraints
from tiewise.sampling.graphs import GraphSampler
from tiewise.sampling.proposals import fringe
from tiewise.sampling.series import correlation_time, variance_of_mean, without_controls
from tiewise.sampling.target import Target
from tiewise.terms.design import build

KITE = [(0, 1), (0, 2), (1, 2), (2, 3)]
ARROWS = [(0, 1), (1, 0), (1, 2), (0, 2), (2, 3)]
CIRCUIT = "edges + nodematch('sex') + gwesp(0.5, fixed=TRUE)"
DIRECTED = "edges + nodeicov('age') + mutual + ttriple"


def degrees(ties, *columns):
    return np.bincount(ties[:, columns].ravel(), minlength=8).tolist()


def same_degrees(net, *ends):
    return lambda ties: all(degrees(ties, *end) == degrees(net.pairs, *end) for end in ends)


def assert_distribution(draws, graphs, scores):
    counts, expected = Counter(map(key, draws)), softmax(scores)
    seen = np.array([counts.pop(key(ties), 0) for ties in graphs])
    assert not counts, "a draw lies outside the sample space"
    expected *= seen.sum()
    cells = np.where(expected < 5, 0, np.arange(1, len(graphs) + 1))
    seen, expected = np.bincount(cells, seen), np.bincount(cells, expected)
    used = expected > 0
    assert chi2.sf(((seen - expected)[used] ** 2 / expected[used]).sum(), used.sum() - 1) > 0.001


def walk(graphs, target, count=20_000):
    chain = GraphChain(graphs, target, graphs.free_ties, stream(1))
    for _ in range(count):
        last = chain.run(1, 300)[0, :-1]
        yield chain.ties
    assert last == pytest.approx(graphs.design.statistics(chain.ties), abs=1e-6)


PLAIN, ARCS = tiny(5, KITE, False), tiny(4, ARROWS, True)
SIX = tiny(6, [*KITE, (3, 4), (4, 5), (3, 5)], False)
CYCLE = tiny(4, [(0, 1), (1, 2), (2, 0), (0, 3), (1, 3), (2, 3)], True)
MODES = tiny(6, [(0, 3), (0, 4), (1, 3), (2, 5), (2, 4)], False, first_mode=3)
GROUPS = tiny(7, [(0, 1), (0, 3), (1, 3), (2, 4)], False, group=[0, 0, 1, 0, 1, 1, 0])
CASES = {
    "undirected": (PLAIN, CIRCUIT, [-1.2, 0.6, 0.5], None, None),
    "often empty": (PLAIN, CIRCUIT, [-3, 0.6, 1], None, None),
    "often complete": (PLAIN, CIRCUIT, [1, 0.6, 0.3], None, None),
    "directed": (ARCS, DIRECTED, [-1.5, 0.1, 1, 0.3], None, None),
    "masks": (
        tiny(4, ARROWS, True, forced=[(0, 1)], impossible=[(3, 0), (3, 2)]),
        DIRECTED,
        [-1, 0.1, 1, 0.3],
        None,
        None,
    ),
    "groups": (
        GROUPS,
        CIRCUIT,
        [-1, 0.6, 0.5],
        None,
        None,
    ),
    "two modes": (MODES, "edges + b1cov('age') + cycle(4)", [-1, 0.2, 0.4], None, None),
    "cap": (PLAIN, CIRCUIT, [0, 0.6, 0.5], "bd(maxout=3)", lambda t: max(degrees(t, 0, 1)) <= 3),
    "caps": (
        ARCS,
        DIRECTED,
        [0, 0.1, 1, 0.3],
        "bd(maxout=2, maxin=2)",
        lambda t: max(degrees(t, 0) + degrees(t, 1)) <= 2,
    ),
    "blocks": (
        PLAIN,
        CIRCUIT,
        [-1, 0.6, 0.5],
        "blocks('sex', levels2=1)",
        lambda t: not key(t) & {(0, 3), (0, 4), (3, 4)},
    ),
    "edges": (PLAIN, CIRCUIT, [0, 0.6, 0.5], "edges", lambda t: len(t) == 4),
    "edges by group": (
        GROUPS,
        CIRCUIT,
        [0, 0.6, 0.5],
        "edges",
        lambda t: (len(t), np.isin(t[:, 0], [2, 4]).sum()) == (4, 1),
    ),
    "edges over groups": (GROUPS, CIRCUIT, [0, 0.6, 0.5], "totaledges", lambda t: len(t) == 4),
    "edges and masks": (
        replace(ARCS, forced=ARCS.pairs[:1].copy()),
        DIRECTED,
        [0, 0.1, 1, 0.3],
        "edges",
        lambda t: len(t) == 5,
    ),
    "directed edges": (ARCS, DIRECTED, [0, 0.1, 1, 0.3], "edges", lambda t: len(t) == 5),
    "degrees": (SIX, CIRCUIT, [0, 0.6, 0.3], "degrees", same_degrees(SIX, (0, 1))),
    "directed degrees": (ARCS, DIRECTED, [0, 0, 1, 0.3], "degrees", same_degrees(ARCS, (0,), (1,))),
    "cycle reverses": (CYCLE, DIRECTED, [0, 0, 1, 0.3], "degrees", same_degrees(CYCLE, (0,), (1,))),
    "two-mode degrees": (MODES, "nodematch('sex') + cycle(4)", [0.7, 0.4], "degrees", same_degrees(MODES, (0,), (1,))),
    "out-degrees": (ARCS, DIRECTED, [0, 0.2, 1, 0.3], "odegrees", same_degrees(ARCS, (0,))),
    "in-degrees": (ARCS, DIRECTED, [0, 0.2, 1, 0.3], "idegrees", same_degrees(ARCS, (1,))),
    "second-mode degrees": (MODES, "b1cov('age') + cycle(4)", [0.3, 0.4], "b2degrees", same_degrees(MODES, (1,))),
}


@pytest.mark.parametrize("case", CASES)
def test_chain_has_the_exact_distribution(case):
    net, formula, theta, constraints, keep = CASES[case]
    graphs = all_graphs(net, keep or (lambda ties: True))
    model = space.Space.of(build(net, formula), read_constraints(net, constraints)), Target(np.array(theta, float))
    assert len(graphs) > 1
    assert_distribution(walk(*model), graphs, statistics(net, formula, graphs) @ theta)


def test_terms_computed_pair_by_pair():
    formula, theta = "edges + mutual('age') + absdiff('age') + nodeofactor('sex')", np.array([-1, 1, 0.2, 0.4])
    net = tiny(4, ARROWS, True)
    net = replace(net, node_table=net.node_table.assign(age=[1, 1, 2, 4]))
    sparse = space.Space.of(build(net, formula), Constraints(), most_strata=1)
    assert len(sparse.strata.left_out) == 2
    graphs = all_graphs(net)
    assert_distribution(walk(sparse, Target(theta)), graphs, statistics(net, formula, graphs) @ theta)


@pytest.mark.parametrize(
    ("net", "constraints"),
    [(tiny(5, KITE, False), None), (tiny(4, ARROWS, True, forced=[(0, 1)]), None), (tiny(5, KITE, False), "edges")],
)
def test_pairs_of_a_sparse_covariate(net, constraints, monkeypatch):
    net = with_sparse_covariate(net, 0.4, monkeypatch)
    design, theta = build(net, "edges + edgecov('c') + triangle"), np.array([-1.5, 1, 0.3])
    listed = space.Space.of(design, read_constraints(net, constraints), most_strata=1)
    assert len(listed.marked)
    graphs = all_graphs(net, lambda ties: not constraints or len(ties) == net.n_ties)
    assert_distribution(walk(listed, Target(theta), 8000), graphs, [design.statistics(ties) @ theta for ties in graphs])


@pytest.mark.parametrize("constraints", [None, "edges"])
def test_tapered_chain(constraints):
    theta, taper, centre = np.array([-1, 0.5, 1]), np.array([0.1, 0.2, 0.05]), np.array([4.0, 1, 3])
    graphs = all_graphs(PLAIN, lambda ties: not constraints or len(ties) == 4)
    values = statistics(PLAIN, CIRCUIT, graphs)
    model = space.Space.of(build(PLAIN, CIRCUIT), read_constraints(PLAIN, constraints)), Target(theta, taper, centre)
    assert_distribution(walk(*model), graphs, values @ theta - (values - centre) ** 2 @ taper)


@pytest.mark.parametrize("tapered", [False, True])
@pytest.mark.parametrize("case", ["undirected", "groups", "cap", "blocks", "forced"])
def test_bursts_keep_the_exact_distribution(case, tapered, monkeypatch):
    forced = tiny(5, KITE, False, forced=[(0, 1)], impossible=[(3, 4)]), CIRCUIT, None, None, None
    net, formula, _, constraints, keep = CASES.get(case, forced)
    graphs = all_graphs(net, keep or (lambda ties: True))
    values, theta = statistics(net, formula, graphs), np.array([-2.5, 0.6, 1.6])
    taper, centre = np.array([0.1, 0.2, 0.05]) * tapered, np.array([4.0, 1, 3])
    monkeypatch.setattr(fringe.ToggleWithFringe, "suits", lambda _: True)
    # Paces this high leave the bursts nearly all the work, and make the load vary.
    monkeypatch.setattr(fringe, "paces", lambda _: np.array([30.0, 0, 90, 10, 40, 0]))
    model = space.Space.of(build(net, formula), read_constraints(net, constraints)), Target(theta, taper, centre)
    assert_distribution(walk(*model, 8000), graphs, values @ theta - (values - centre) ** 2 @ taper)


def test_chain_given_the_observed_pairs():
    net, theta = tiny(4, ARROWS, True, missing=[(0, 3), (2, 1), (3, 0), (3, 1), (3, 2)]), np.array([-1, 0.1, 1, 0.3])
    graphs = all_graphs(net)
    graphs = [ties for ties, kept in zip(graphs, agrees(net, graphs), strict=True) if kept]
    model = space.Space.of(build(net, DIRECTED), Constraints()).given_observed(), Target(theta)
    assert_distribution(walk(*model), graphs, statistics(net, DIRECTED, graphs) @ theta)


@pytest.mark.parametrize(
    ("net", "formula", "theta"),
    [
        (ARCS, "edges + nodeicov('age') + nodeofactor('sex') + mutual", [-1.5, 0.2, 0.5, 1]),
        (tiny(5, KITE, False, forced=[(0, 1)], impossible=[(3, 4)]), "edges + nodematch('sex')", [-0.5, 1.5]),
        (MODES, "edges + b2cov('age')", [-1, 0.2]),
        (PLAIN, CIRCUIT, [-1.2, 0.6, 0.5]),
    ],
)
def test_public_draws(net, formula, theta):
    graphs = all_graphs(net)
    draws = tw.ERGM(net, formula, theta).draws(10_000, 1, 0)
    assert_distribution(draws, graphs, statistics(net, formula, graphs) @ theta)


def test_a_chain_outgrows_its_first_room():
    model = tw.ERGM(tw.Network.empty(300, directed=False), "edges + gwdegree(0.1, fixed=TRUE)", [0, 0])
    assert np.mean([net.n_ties for net in model.sample(4, seed=1)]) == pytest.approx(300 * 299 / 4, abs=250)


CLASS = "edges + absdiff('delinquency') + mutual + gwesp(0.5, fixed=TRUE) + twopath"
SCHOOL = "edges + nodematch('Grade') + gwesp(0.5, fixed=TRUE) + gwdegree(1, fixed=TRUE)"
ADVICE = "edges + nodematch('city') + mutual + gwidegree(1, fixed=TRUE) + gwesp(0.5, fixed=TRUE)"


@pytest.mark.parametrize(
    ("name", "formula", "theta", "constraints", "far"),
    [
        ("mesa", SCHOOL, [-6, 2, 1, 0.3], None, True),
        ("physicians_advice", ADVICE, [-7, 2, 1, -0.5, 0.8], None, True),
        ("knecht_wave3", CLASS, [-3, -0.2, 1.5, 0.7, -0.1], None, False),
        ("knecht_wave3", CLASS, [-1, -0.2, 1.5, 0.7, -0.1], "bd(maxout=13)", False),
    ],
)
def test_controls_have_mean_zero_and_lower_the_error(name, formula, theta, constraints, far):
    net = network(name)
    net = replace(net, forced=net.pairs[::9].copy())
    sampler = GraphSampler(space.Space.of(build(net, formula), read_constraints(net, constraints)))
    target, along = Target(np.array(theta, float)), np.arange(len(theta)) == len(theta) - 2
    chain, controls = sampler.chain(target, sampler.start, stream(1)), sampler.controls(target, 1.0 * along)
    chain.run(1, 50_000)
    series, values = chain.run_with_controls(3000, 500, controls, 1)
    assert (len(controls.pairs) == 0) == far
    assert (np.abs(values.mean(axis=0)) <= 4 * np.sqrt(variance_of_mean(values[None]))).all()
    plain = series[:, :-1] @ along
    errors = variance_of_mean(np.column_stack([plain, without_controls(plain, values)])[None])
    assert errors[1] < errors[0] / 1.5


@pytest.mark.parametrize(("length", "memory"), [(5, 0.5), (33, 0), (64, 0.9), (1001, 0.99)])
def test_the_correlation_time_follows_geyers_formula(length, memory):
    series = 1000 + lfilter([1], [1, -memory], np.random.default_rng(length).normal(size=(3, length, 2)), axis=1)
    for x, found in zip((series - series.mean(axis=(0, 1))).T, correlation_time(series), strict=True):
        products = np.array([(x[: length - lag] * x[lag:]).sum() for lag in range(length // 2 * 2)])
        pairs = np.minimum.accumulate(products.reshape(-1, 2).sum(axis=1)).clip(0)
        assert found == pytest.approx(max(2 * pairs.sum() / products[0] - 1, 1))


@pytest.mark.parametrize("constant", [3.0, 0.1, 1e6 / 3])
def test_a_statistic_that_never_moves_has_no_variance_under_any_weights(constant):
    """Rounding would otherwise pass for information, and give a standard error where there is no estimate."""
    series = np.stack([np.random.default_rng(1).normal(size=(2, 333)), np.full((2, 333), constant)], axis=2)
    batch = Batch(np.zeros(2), series, np.ones((2, 333)), 666, np.ones(2))
    for theta in np.linspace(0, 1, 20):
        cov = WeightedMoments.at(np.array([theta, 0]), [batch], np.ones(2, bool)).cov
        assert (cov != 0).tolist() == [[True, False], [False, False]]
