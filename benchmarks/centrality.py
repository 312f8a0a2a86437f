"""Time each centrality beside igraph, in CPU time on one core: python -m benchmarks.centrality"""

import os
import time
import timeit
import warnings

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

import igraph
import numpy as np
import pandas as pd

import tiewise as tw
from benchmarks.fitters import reference_network, show
from tiewise.display.cells import number_text

PEER = {
    "degree": lambda g, w: g.degree(),
    "betweenness": lambda g, w: g.betweenness(weights=w and "length"),
    "closeness": lambda g, w: g.closeness(mode="out", weights=w and "length"),
    "harmonic": lambda g, w: g.harmonic_centrality(mode="out", weights=w and "length"),
    "eigenvector": lambda g, w: g.eigenvector_centrality(weights=w),
    "pagerank": lambda g, w: g.pagerank(weights=w),
    "coreness": lambda g, w: g.coreness(),
    "clustering": lambda g, w: g.transitivity_local_undirected(),
    "constraint": lambda g, w: g.constraint(weights=w),
}
ALL = "all of these: one call / a call for each"
QUADRATIC = ("betweenness", "closeness", "harmonic")


def milliseconds(work, *arguments, **options):
    timer = timeit.Timer(lambda: work(*arguments, **options), timer=time.process_time)
    first = timer.timeit(1)
    return 1000 * min(first, *timer.repeat(1 if first > 0.3 else 5, 1))


def compare(net):
    graph = igraph.Graph(net.n_nodes, net.pairs.tolist(), net.directed)
    if net.valued:
        graph.es["strength"], graph.es["length"] = net.ties[net.valued].tolist(), (1 / net.ties[net.valued]).tolist()
    names = [name for name in PEER if net.n_nodes < 10_000 or name not in QUADRATIC]
    options = {"values": bool(net.valued), "threads": 1}
    unweighted = {"clustering": {"values": False}}  # as igraph's is
    ours = {name: milliseconds(tw.centrality, net, name, **options | unweighted.get(name, {})) for name in names}
    theirs = {name: milliseconds(PEER[name], graph, net.valued and "strength") for name in names}
    ours[ALL], theirs[ALL] = milliseconds(tw.centrality, net, names, **options), sum(theirs.values())
    return {name: f"{number_text(ours[name], 0)} / {number_text(theirs[name], 0)}" for name in ours}


def main():
    warnings.simplefilter("ignore", RuntimeWarning)
    rng = np.random.default_rng(1)
    ties = tw.Bernoulli(1500, 0.005, directed=True).sample(seed=1)[0].ties
    networks = {
        "Caltech": reference_network("caltech"),
        "Directed, valued": tw.Network.from_ties(ties.assign(value=rng.integers(1, 6, len(ties))), directed=True),
        "Skewed degrees": tw.Configuration(np.minimum(2 * rng.zipf(2.2, 100_000), 200)).sample(seed=1)[0],
    }
    columns = {f"{name}: {net.n_nodes:,} nodes, {net.n_ties:,} ties": compare(net) for name, net in networks.items()}
    show("Milliseconds of CPU time: tiewise / igraph", pd.DataFrame(columns).T)


if __name__ == "__main__":
    main()
