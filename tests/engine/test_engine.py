"""The graph state and the splitting of work."""

import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tiewise
from tiewise.engine import graph, progress
from tiewise.engine.compile import kernel
from tiewise.engine.random import below, stream, uniform
from tiewise.engine.work import Runner, split


@kernel
def toggle_and_compare(g, pairs, out):
    for row in range(len(pairs)):
        i, j = pairs[row, 0], pairs[row, 1]
        if graph.has(g, i, j):
            graph.remove(g, i, j)
        else:
            graph.add(g, i, j)
        count = graph.common(g, i, j + g.back)
        out[row, 0], out[row, 1], out[row, 2] = graph.degree(g, i), graph.count_common(g, i, j + g.back), 0
        for place in range(count):
            out[row, 2] += g.found[place]


@given(
    st.integers(0, 10**6), st.booleans(), st.sampled_from([(12, 12), (700, 700), (700, 30), (700, 100), (10**5,) * 2])
)
def test_graph_state_follows_a_matrix(seed, directed, sizes):
    rng, (n, group) = np.random.default_rng(seed), sizes
    nodes = rng.choice(group, 12, replace=False) + group * rng.integers(n // group)
    picks = np.array([rng.choice(12, 2, replace=False) for _ in range(200)])
    state = graph.empty_graph(n, directed, np.empty((0, 2), np.int32), np.arange(n) // group)
    found = np.zeros((200, 3), np.int64)
    toggle_and_compare(state, nodes[picks], found)
    y = np.zeros((12, 12), int)
    for (i, j), row in zip(picks, found, strict=True):
        y[i, j] ^= 1
        y[j, i] ^= not directed
        assert row.tolist() == [y[i].sum(), y[i] @ y[:, j], (y[i] * y[:, j]) @ nodes]
    assert (state.bits.size > 0) == (group < 100_000)


@kernel
def fill(rng, out):
    for k in range(len(out)):
        out[k] = below(rng, 7) + uniform(rng)


def test_streams_are_uniform_and_separate():
    a, b = np.empty((2, 70_000))
    fill(stream(1, 0), a), fill(stream(1, 1), b)
    assert np.abs(np.histogram(a, 70, (0, 7))[0] - 1000).max() < 130 and abs(np.corrcoef(a, b)[0, 1]) < 0.015


@given(st.integers(1, 10**6), st.integers(1, 40), st.integers(1, 500))
def test_split_covers_the_work(total, most, least):
    sizes = split(total, most, least)
    assert sum(sizes) == total and len(sizes) <= most and max(sizes) - min(sizes) <= 1


def test_a_failing_unit_stops_its_siblings():
    started = threading.Event()

    def unit(fails):
        if fails:
            started.wait()
            raise tiewise.InputError("bad")
        started.set()
        while True:
            progress.check()

    with pytest.raises(tiewise.InputError):
        Runner(threads=2).map(unit, [(True,), (False,)])
