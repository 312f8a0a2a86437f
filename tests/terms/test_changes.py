"""Every term's statistics and changes against a formula on the adjacency matrix."""

from dataclasses import replace
from functools import cache
from itertools import combinations, permutations

import networkx as nx
import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from scipy.special import comb
from vocabulary_cases import recorded

import tiewise as tw
from tiewise.engine import graph
from tiewise.formula.calls import parse
from tiewise.measures.triads import TRIADS
from tiewise.network import masks
from tiewise.terms import changes
from tiewise.terms.definition import TERMS
from tiewise.terms.design import build

KINDS = {"d": "directed", "u": "undirected", "t": "two-mode"}


class Matrices:
    """A graph as matrices. ``Y`` is symmetric without direction, and ``T`` holds each tie once."""

    def __init__(self, net, ties):
        n, self.directed = net.n_nodes, net.directed
        self.T = np.zeros((n, n))
        self.T[tuple(ties.T)] = 1
        self.Y = self.T if net.directed else self.T + self.T.T
        self.a, self.x, self.W = net.nodes["a"].to_numpy(), net.nodes["x"].to_numpy(), net.covariates["w"]
        self.together = (net.group_codes[:, None] == net.group_codes) & ~np.eye(n, dtype=bool)
        self.pairs = self.together if net.directed else np.triu(self.together)
        self.same, self.gap = self.a[:, None] == self.a, self.x[:, None] - self.x
        self.modes = {"b1": np.arange(n) < net.first_mode, "b2": np.arange(n) >= net.first_mode}
        self.across = np.outer(*self.modes.values()) if net.two_mode else True

    def over(self, *matrices):
        return [(self.T * matrix).sum() for matrix in matrices]

    def degrees(self, side, within=True, level=None):
        among = self.modes.get(side, np.ones(len(self.a), bool)) & (level is None or self.a == level)
        return (self.Y * within).sum(axis=0 if side == "i" else 1)[among]

    def partners(self, family, kind):
        Y, M = self.Y, self.Y * self.Y.T
        shared = {"OTP": Y @ Y, "ITP": (Y @ Y).T, "OSP": Y @ Y.T, "ISP": Y.T @ Y, "RTP": M @ M}[kind]
        among = {"esp": Y > 0, "nsp": Y == 0, "dsp": True} | {f"{k}dsp": np.outer(v, v) for k, v in self.modes.items()}
        return shared[self.pairs & among[family]]

    def like_paths(self, mode, alpha=1, beta=1):
        like = self.same & np.outer(*[self.modes[mode]] * 2) & self.together
        counts = (self.Y @ self.Y)[like] if beta == 1 else (like @ self.Y)[(self.Y > 0) & self.modes[mode][:, None]]
        return (counts[counts > 0] ** (alpha * beta)).sum() / 2

    def triples(self, within=True):
        Y = self.Y * within
        return (Y @ Y * Y).sum(), np.trace(Y @ Y @ Y) / 3

    def triangles(self, within=True):
        return sum(self.triples(within)) if self.directed else self.triples(within)[0] / 6

    def cycles(self, k):
        walks = np.array([*permutations(range(len(self.Y)), k)])
        return self.Y[walks, np.roll(walks, 1, axis=1)].prod(axis=1).sum() / (k if self.directed else 2 * k)

    def census(self):
        trios = [list(t) for t in combinations(range(len(self.Y)), 3) if self.together[t[0], t[1:]].all()]
        blocks = [self.Y[np.ix_(trio, trio)] for trio in trios]
        if not self.directed:
            return np.bincount([int(block.sum()) // 2 for block in blocks], minlength=4)
        types = [triad_type(block.tobytes()) for block in blocks]
        return np.array([types.count(name) for name in TRIADS])


@cache
def triad_type(cells):
    return nx.triad_type(nx.DiGraph(np.frombuffer(cells).reshape(3, 3)))


def gw(counts, decay):
    return np.exp(decay) * (1 - (1 - np.exp(-decay)) ** counts).sum()


def gw_with_slope(counts, decay):
    return [gw(counts, decay), gw(counts, decay + 1e-30j).imag * 1e30]


def row(values):
    return values[:, None]


CASES = [
    ("dut", "edges", lambda m: m.over(1)),
    ("dut", "nodematch('a')", lambda m: m.over(m.same)),
    ("dut", "nodematch('a', levels=-1)", lambda m: m.over(m.same * (m.a > 0))),
    ("dut", "nodematch('a', TRUE)", lambda m: m.over(*(m.same * (m.a == k) for k in range(2)))),
    ("dt", "nodemix('a')", lambda m: m.over(*(np.outer(m.a == i, m.a == j) for i, j in [(1, 0), (0, 1), (1, 1)]))),
    ("u", "nodemix('a')", lambda m: m.over(~m.same, m.same * m.a)),
    ("dut", "nodefactor('a')", lambda m: m.over(row(m.a) + m.a)),
    ("dut", "nodecov('x')", lambda m: m.over(row(m.x) + m.x)),
    ("d", "nodeofactor('a') + nodeifactor('a')", lambda m: m.over(row(m.a), m.a)),
    ("d", "nodeocov('x') + nodeicov('x')", lambda m: m.over(row(m.x), m.x)),
    ("t", "b1factor('a') + b2factor('a')", lambda m: m.over(row(m.a), m.a)),
    ("t", "b1cov('x') + b2cov('x')", lambda m: m.over(row(m.x), m.x)),
    ("d", "sender + receiver", lambda m: [*m.degrees("o")[1:], *m.degrees("i")[1:]]),
    ("ut", "sociality", lambda m: m.degrees("")[1:]),
    ("t", "b1sociality + b2sociality", lambda m: [*m.degrees("b1")[1:], *m.degrees("b2")[1:]]),
    ("dut", "absdiff('x') + absdiff('x', 1.5)", lambda m: m.over(abs(m.gap), abs(m.gap) ** 1.5)),
    ("dut", "similarity('x')", lambda m: m.over(1 - abs(m.gap) / np.ptp(m.x))),
    ("dt", "diff('x') + diff('x', 2, 'h-t', 'posonly')", lambda m: m.over(m.gap, np.minimum(m.gap, 0) ** 2)),
    ("dut", "absdiffcat('x')", lambda m: m.over(*(abs(m.gap) == size for size in np.unique(abs(m.gap))[1:]))),
    ("dut", "hamming(w)", lambda m: [(((m.W != 0) != m.T) & m.pairs & m.across).sum()]),
    ("ut", "dyadcov(w)", lambda m: m.over(m.W)),
    ("dut", "edgecov('w')", lambda m: m.over(m.W)),
    ("dut", "edgecov('w'):nodefactor('a'):absdiff('x')", lambda m: m.over(m.W * (row(m.a) + m.a) * abs(m.gap))),
    ("d", "mutual + mutual('a')", lambda m: m.over(m.Y.T / 2, m.Y.T * m.same / 2)),
    ("d", "mutual(by='a')", lambda m: m.over(*(m.Y.T * (m.a == k) for k in range(2)))),
    ("d", "asymmetric + asymmetric('a')", lambda m: m.over(1 - m.Y.T, (1 - m.Y.T) * m.same)),
    ("dut", "isolates", lambda m: [(~(m.Y + m.Y.T).any(axis=0)).sum()]),
    ("dut", "twopath + m2star", lambda m: [(m.Y @ m.Y)[m.pairs].sum()] * 2),
    ("ut", "altkstar(3, TRUE)", lambda m: [sum(comb(m.degrees(""), k).sum() / (-3) ** (k - 2) for k in range(2, 9))]),
    ("du", "triangle + triangle('a')", lambda m: [m.triangles(), m.triangles(m.same)]),
    ("du", "triangle('a', TRUE, levels=2)", lambda m: [m.triangles(m.same * m.a)]),
    ("d", "ttriple + ctriple + ttriple('a') + ctriple('a')", lambda m: [*m.triples(), *m.triples(m.same)]),
    ("d", "cycle(2:4)", lambda m: [m.cycles(k) for k in (2, 3, 4)]),
    ("u", "cycle(c(4, 3))", lambda m: [m.cycles(4), m.cycles(3)]),
    ("t", "cycle(4)", lambda m: [m.cycles(4)]),
    ("du", "transitiveties + cyclicalties", lambda m: m.over(m.Y @ m.Y > 0, (m.Y @ m.Y).T > 0)),
    ("d", "triadcensus(0:15) + balance", lambda m: [*(census := m.census()), census[2] + census[15]]),
    ("u", "triadcensus(0:3) + balance", lambda m: [*(census := m.census()), census[1] + census[3]]),
]


def degree_cases(kinds, p):
    yield f"{p or 'k'}star(1:3)", lambda m: [comb(m.degrees(p), k).sum() for k in (1, 2, 3)]
    yield f"{p or 'k'}star(2, 'a')", lambda m: [comb(m.degrees(p, m.same), 2).sum()]
    yield f"{p}degree(c(3, 0, 1))", lambda m: [(m.degrees(p) == k).sum() for k in (3, 0, 1)]
    yield f"{p}degree(0:1, 'a')", lambda m: [(m.degrees(p, level=a) == k).sum() for a in (0, 1) for k in (0, 1)]
    yield f"{p}degree(0:1, 'a', homophily=TRUE)", lambda m: [(m.degrees(p, m.same) == k).sum() for k in (0, 1)]
    yield f"{p}degrange(c(0, 3), c(2, Inf))", lambda m: [(m.degrees(p) < 2).sum(), (m.degrees(p) >= 3).sum()]
    yield f"gw{p}degree(0.7)", lambda m: gw_with_slope(m.degrees(p), 0.7)
    yield f"gw{p}degree(0, TRUE)", lambda m: [(m.degrees(p) > 0).sum()]
    yield f"gw{p}degree(2, TRUE, 'a', levels=2)", lambda m: [gw(m.degrees(p, level=1), 2)]
    if kinds != "d":
        yield f"{p}concurrent", lambda m: [(m.degrees(p) >= 2).sum()]
    if kinds == "t":
        yield f"{p}mindegree(2)", lambda m: [(m.degrees(p) >= 2).sum()]
        yield f"{p}nodematch('a')", lambda m: [m.like_paths(p)]
        yield f"{p}nodematch('a', alpha=0.3)", lambda m: [m.like_paths(p, alpha=0.3)]
        yield f"{p}nodematch('a', beta=0.6)", lambda m: [m.like_paths(p, beta=0.6)]
        yield f"{p}nodematch('a', beta=0)", lambda m: [m.like_paths(p, beta=0)]
    else:
        yield f"{p}degree1.5", lambda m: [(m.degrees(p) ** 1.5).sum()]


def partner_cases(family, kind):
    yield f"{family}(0:2, type='{kind}')", lambda m: [(m.partners(family, kind) == k).sum() for k in range(3)]
    yield f"gw{family}(0.7, type='{kind}')", lambda m: gw_with_slope(m.partners(family, kind), 0.7)


for _kinds, _side in [("ut", ""), ("d", "i"), ("d", "o"), ("t", "b1"), ("t", "b2")]:
    CASES += [(_kinds, *case) for case in degree_cases(_kinds, _side)]
for _family, _kinds in {"esp": "du", "nsp": "du", "dsp": "dut", "b1dsp": "t", "b2dsp": "t"}.items():
    CASES += [(_kinds, *case) for case in partner_cases(_family, "OTP")]
    if "d" in _kinds:
        CASES += [("d", *case) for kind in ("ITP", "OSP", "ISP", "RTP") for case in partner_cases(_family, kind)]


@st.composite
def networks(draw, kind):
    rng, n = np.random.default_rng(draw(st.integers(0, 2**32))), draw(st.integers(5, 8))
    grouped, density = draw(st.booleans()), draw(st.sampled_from([0.5, 0.25, 0.8, 0, 1]))
    nodes = {"a": np.arange(n) % 2, "x": rng.permutation(n) % 4 / 2 - 1, "class": np.arange(n) % 3 == 0}
    W = rng.integers(-1, 3, (n, n)) / 2
    net = replace(tw.Network.empty(n, directed=kind == "d"), first_mode=(kind == "t") * (n // 2)).with_attributes(
        **nodes
    )
    net = net.with_covariates(w=W if net.directed else W + W.T).with_groups("class" if grouped else None)
    pairs = np.array([*(permutations if net.directed else combinations)(range(n), 2)], np.int32)
    pairs = pairs[masks.exists(net, pairs)]
    return net.with_pairs(pairs[rng.random(len(pairs)) < density]), pairs[rng.permutation(len(pairs))[:6]]


def without_bitsets(*arguments):
    fields = vars(graph.empty_graph(*arguments))
    fields["rows"][:, graph._SIGNATURE] = 0
    return graph.Graph(**{name: fields[name] for name in graph.Graph._layout} | {"bits": fields["bits"][:, :0]})


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=10, phases=[Phase.generate])
@given(data=st.data())
def test_statistics_and_changes_follow_the_matrix_formulas(kind, data):
    net, pairs = data.draw(networks(kind))
    others = [net.pairs[(net.pairs != pair).any(axis=1)] for pair in pairs]
    states = [
        (Matrices(net, np.vstack([rest, pair])), Matrices(net, rest)) for pair, rest in zip(pairs, others, strict=True)
    ]
    for kinds, formula, count in CASES:
        if kind not in kinds:
            continue
        design, steps = build(net, formula), [np.subtract(count(present), count(absent)) for present, absent in states]
        for new_graph in (graph.empty_graph, without_bitsets):
            with pytest.MonkeyPatch.context() as patch:
                patch.setattr(changes, "empty_graph", new_graph)
                assert design.statistics(net.pairs) == pytest.approx(count(Matrices(net, net.pairs)), abs=1e-9), formula
                assert design.rows(pairs) == pytest.approx(np.array(steps), abs=1e-9), formula


def test_every_term_has_a_formula_for_each_kind_of_graph():
    calls = [(kinds, call) for kinds, formula, _ in CASES for call in parse(formula) if call.name != ":"]
    calls += [(kind[0], x) for kind, each in recorded().items() for f in each for x in parse(f) if x.name in TERMS]
    tested = {(TERMS[call.name].build, KINDS[kind]) for kinds, call in calls for kind in kinds}
    built_in = {name: term for name, term in TERMS.items() if not term.predictor}
    assert not {
        (name, kind) for name, term in built_in.items() for kind in term.graphs if (term.build, kind) not in tested
    }


def test_shared_partners_counts_two_step_paths():
    net = tw.datasets.load("sampson").wave(1)
    Y = np.zeros((18, 18))
    Y[tuple(net.pairs.T)] = 1
    pairs = np.array([*permutations(range(18), 2)])
    assert build(net, "shared_partners", predictors=True).rows(pairs)[:, 0].tolist() == (Y @ Y)[tuple(pairs.T)].tolist()


@pytest.mark.parametrize("directed", [True, False])
def test_a_large_sparse_graph_with_a_hub(directed):
    n = 30_000
    ring = np.column_stack([np.arange(1, n - 1), np.arange(2, n)])
    net = tw.Network.empty(n, directed=directed).with_pairs(np.vstack([ring, [(0, k) for k in range(1, 3001)]]))
    counts = tw.statistics(net, f"triangle + esp(1:2) + {'ostar' if directed else 'kstar'}(4)")
    assert counts.tolist() == [2999, 2999 if directed else 3001, 0 if directed else 2998, comb(3000, 4, exact=True)]


def test_terms_by_group_are_scaled_sums_over_the_groups():
    rng = np.random.default_rng(1)
    nets = [tw.Network.from_matrix(1.0 * (rng.random((n, n)) < 0.2), directed=True) for n in (5, 70, 9)]
    formula = "edges + mutual + idegree(0) + gwesp(0.5, TRUE) + dsp(0) + triadcensus(0:1)"
    apart = np.array([tw.statistics(net, formula) for net in nets])
    together = tw.statistics(tw.Network.stack(nets), f"N(~{formula}, lm=~log(n))")
    assert together.filter(like="N(1)").tolist() == pytest.approx(apart.sum(axis=0))
    assert together.filter(like="N(log(n))").tolist() == pytest.approx(np.log([5, 70, 9]) @ apart)
