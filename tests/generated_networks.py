"""Random small networks with every feature, and a view of a network that does not depend on its node order."""

import itertools
import warnings

import numpy as np
import pandas as pd
from hypothesis import strategies as st

import tiewise as tw
from tiewise.network.checks import check_network

AWKWARD = [
    "007",
    "NA",
    "7",
    "a b",
    "Zoë",
    "名",
    "a,b",
    "x;y",
    "=1+1",
    "-x",
    "'q",
    "<b>&",
    "1.5",
    "from",
    "%c",
    "*v",
    "#1",
]


@st.composite
def networks(draw, masks=True, extras=True, values=True, modes=True):
    labels = draw(
        st.lists(st.sampled_from(AWKWARD), min_size=2, max_size=7, unique=True)
        | st.lists(st.integers(0, 30), min_size=2, max_size=7, unique=True)
    )
    n, rng = len(labels), np.random.default_rng(draw(st.integers(0, 2**32)))
    kind = draw(st.sampled_from(["directed", "undirected", "two-mode"][: 3 if modes else 2]))
    first = draw(st.integers(1, n - 1)) if kind == "two-mode" else 0
    groups = rng.integers(2, size=n) if extras and not first and draw(st.booleans()) else np.zeros(n, int)
    pairs = itertools.permutations(range(n), 2) if kind == "directed" else itertools.combinations(range(n), 2)
    pairs = [(labels[i], labels[j]) for i, j in pairs if groups[i] == groups[j] and (not first or i < first <= j)]
    states = rng.choice(
        5, len(pairs), p=[0.35, 0.35, 0.1, 0.1, 0.1] if masks and draw(st.booleans()) else [0.5, 0.5, 0, 0, 0]
    )
    _, ties, missing, impossible, forced = ([p for p, s in zip(pairs, states, strict=True) if s == k] for k in range(5))
    frame = pd.DataFrame(ties, columns=["from", "to"])
    if values and not forced and draw(st.booleans()):
        frame["weight"] = rng.choice([0.5, 2, 3, -1.25, 1e-7], len(ties))
    nodes = pd.DataFrame(
        {
            "id": labels,
            "age": rng.integers(-5, 50, n),
            "score": np.where(rng.random(n) < 0.2, np.nan, rng.normal(size=n)),
            "club": rng.choice(np.array(["a,b", "é", "=x", None], object), n),
            "keen": rng.random(n) < 0.5,
        }
    )
    net = tw.Network.from_ties(
        frame,
        nodes.assign(side=np.arange(n) >= first) if first else nodes.assign(room=groups),
        directed=kind == "directed",
        two_mode="side" if first else None,
        group="room" if groups.any() else None,
        missing=missing,
        impossible=impossible,
        forced=forced,
    )
    if extras and draw(st.booleans()):
        net = net.with_covariates(distance=rng.integers(0, 3, (n, n)) / 2)
    return net.mark(absent=[labels[-1]]) if extras and draw(st.booleans()) else net


def by_label(net, pairs):
    ends = net.labels.astype(str).to_numpy()[pairs].tolist()
    return [tuple(pair) if net.directed else tuple(sorted(pair)) for pair in ends]


def content(net):
    """Everything that a network says, by label."""
    check_network(net)
    labels = list(net.labels.astype(str))
    values = net.ties[net.valued] if net.valued else [1] * net.n_ties
    known = {
        name: {k: x for k, x in zip(labels, column, strict=True) if pd.notna(x)} for name, column in net.nodes.items()
    }
    with warnings.catch_warnings(action="ignore"):
        dense = {name: m if isinstance(m, np.ndarray) else m.toarray() for name, m in net.covariates.items()}
    return {
        "kind": net.kind,
        "nodes": set(labels),
        "first_mode": set(labels[: net.first_mode]),
        "ties": dict(zip(by_label(net, net.pairs), values, strict=True)),
        **{name: set(by_label(net, getattr(net, name))) for name in ("missing", "impossible", "forced")},
        "absent": {labels[k] for k in net.absent},
        "group": net.group,
        "attributes": {name: column for name, column in known.items() if column},
        "covariates": {name: {(labels[i], labels[j]): m[i, j] for i, j in np.argwhere(m)} for name, m in dense.items()},
    }


def ties(net):
    return set(by_label(net, net.pairs))


def said(result):
    return " ".join(repr(result).split())
