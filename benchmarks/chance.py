"""Time the tests, measures and random graphs beside sna, igraph and NetworKit, each on one core.

python -m benchmarks.chance [peers] [scale] [--seed 1]

sna is run through the ``Rscript`` on the path, and skipped without it.
"""

import argparse
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

import numpy as np
import pandas as pd

import tiewise as tw
from benchmarks.fitters import alone, reference_network, show
from tiewise.measures.graph import EdgeList
from tiewise.measures.paths import distance_counts
from tiewise.network.pairs import canonical, contains

LAW = "edges + nodematch('office') + nodematch('gender') + absdiff('age')"
MILLION = 1_000_000
LISTS = "We make an array of ties; NetworKit makes adjacency lists"


def best(work, times=5):
    """Return the least of several CPU times, after one run that compiles and warms up."""
    seconds = []
    for _ in range(times + 1):
        start = time.process_time()
        work()
        seconds.append(time.process_time() - start)
    return min(seconds[1:])


def sna_seconds(caltech, law):
    """Return sna's seconds for 1,000 permutations in each of three tests, from 20 of them."""
    if not shutil.which("Rscript") or subprocess.run(["Rscript", "-e", "library(sna)"], capture_output=True).returncode:
        return [np.nan] * 3
    dorm, office, gender, age = caltech.numbers("dorm"), *map(law.numbers, ["office", "gender", "age"])
    matrices = {"caltech": tw.export(caltech, "numpy"), "law": tw.export(law, "numpy"), "dorm": dorm[:, None] == dorm}
    matrices |= {"x1": office[:, None] == office, "x2": gender[:, None] == gender, "x3": abs(age[:, None] - age)}
    with tempfile.TemporaryDirectory() as folder:
        for name, matrix in matrices.items():
            np.savetxt(Path(folder, name), matrix, "%d")
        printed = subprocess.check_output(["Rscript", Path(__file__).with_name("sna.R"), folder, "20"])
    return [1000 * float(word) for word in printed.split()]


def peers(seed):
    import igraph
    import networkit

    networkit.setNumberOfThreads(1)
    networkit.setSeed(seed, False)
    caltech, law = reference_network("caltech"), reference_network("law_friends")
    same_dorm, one = caltech.numbers("dorm")[:, None] == caltech.numbers("dorm"), {"seed": seed, "threads": 1}
    n, m, ties = caltech.n_nodes, caltech.n_ties, caltech.pairs.tolist()
    arcs = tw.Network.from_ties([*ties, *(tie[::-1] for tie in ties[::2])], directed=True)
    graph, digraph = igraph.Graph(n, ties), igraph.Graph(n, arcs.pairs.tolist(), directed=True)
    kit = networkit.Graph(n)
    for tie in ties:
        kit.addEdge(*tie)

    def curveball():
        return networkit.randomization.GlobalCurveball(kit, 20).run().getGraph()

    sna, makers = sna_seconds(caltech, law), networkit.generators
    rows = {
        "QAP correlation with the same dorm, Caltech, 1,000 draws": (
            ("sna qaptest", sna[0]),
            best(lambda: tw.qap_correlation(caltech, same_dorm * 1.0, draws=1000, **one)),
            "",
        ),
        "Dorm homophily test, Caltech, 1,000 draws": (
            ("sna qaptest", sna[0]),
            best(lambda: tw.homophily_test(caltech, "dorm", draws=1000, **one)),
            "We shuffle the attribute and visit the ties; sna shuffles the matrix of pairs",
        ),
        "Linear QAP, law firm, 3 predictors, 1,000 draws": (
            ("sna netlm", sna[1]),
            best(lambda: tw.qap(law, LAW, family="gaussian", **one)),
            "We update a robust t; sna refits each draw, and permutes for the intercept too",
        ),
        "Logistic QAP, the same": (
            ("sna netlogit", sna[2]),
            best(lambda: tw.qap(law, LAW, **one)),
            "We use a score statistic; sna refits each draw, and permutes for the intercept too",
        ),
        "Degree-preserving draw, Caltech": (
            ("NetworKit GlobalCurveball, 20 rounds", best(curveball)),
            best(lambda: tw.Configuration.fit(caltech).sample(20, **one)) / 20,
            "Another chain. Ours is the mean of 20 draws, with its pilot",
        ),
        "G(n, m) draw and its transitivity, Caltech": (
            ("igraph", best(lambda: igraph.Graph.Erdos_Renyi(n, m=m).transitivity_undirected(), 50)),
            best(lambda: tw.cug_test(caltech, "transitivity", "ties", draws=200, **one)) / 200,
            "Ours is the mean of 200 draws, and builds no network for one",
        ),
        "Distance distribution, Caltech": (
            ("igraph", best(graph.path_length_hist)),
            best(lambda: distance_counts(EdgeList.of(caltech))),
            "",
        ),
        "Triad census, Caltech with half its ties one-way": (
            ("igraph", best(digraph.triad_census)),
            best(lambda: tw.triad_census(arcs)),
            "",
        ),
        "G(n, p), 1,000,000 nodes, mean degree 10": (
            ("NetworKit", best(makers.ErdosRenyiGenerator(MILLION, 1e-5).generate, 3)),
            best(lambda: tw.Bernoulli(MILLION, 1e-5).sample(**one)),
            LISTS,
        ),
        "Small world, 1,000,000 nodes, k = 10, p = 0.1": (
            ("NetworKit", best(makers.WattsStrogatzGenerator(MILLION, 5, 0.1).generate, 3)),
            best(lambda: tw.SmallWorld(MILLION, 10, 0.1).sample(**one)),
            LISTS,
        ),
    }
    table = {
        work: {"peer": peer, "peer, ms": 1000 * theirs, "tiewise, ms": 1000 * ours, "ratio": theirs / ours}
        | {"where the work differs": differs}
        for work, ((peer, theirs), ours, differs) in rows.items()
    }
    show("Beside the peers", table, [None, ",.1f", ",.2f", ",.1f"])
    kept = {
        "NetworKit, 20 rounds": [canonical(list(curveball().iterEdges()), False) for _ in range(40)],
        "tiewise": [tw.Configuration.fit(caltech).sample(seed=seed + k)[0].pairs for k in range(40)],
    }
    counts = pd.DataFrame({name: [contains(caltech.pairs, x).sum() for x in drawn] for name, drawn in kept.items()})
    show("Caltech's ties that are still there after one draw, in 40 draws", counts.agg(["mean", "sem"]), [",.0f"] * 2)


def _large(n, seed):
    nodes = {"house": np.arange(n) // 50, "age": np.random.default_rng(seed).normal(size=n)}
    return tw.SmallWorld(n, 6, 0.3).sample(seed=seed)[0].with_attributes(**nodes)


WORK = {
    "Degree-preserving draw": lambda net, one: tw.Configuration.fit(net).sample(**one),
    "describe": lambda net, one: tw.describe(net),
    "homophily_test, 100 draws": lambda net, one: tw.homophily_test(net, "age", draws=100, **one),
    "cug_test of transitivity, 20 draws": lambda net, one: tw.cug_test(net, "transitivity", draws=20, **one),
    "gof of G(n, p), 19 draws": lambda net, one: tw.gof(tw.Bernoulli.fit(net), draws=19, **one),
    "logit, 3 terms": lambda net, one: tw.logit(net, "edges + nodematch('house') + shared_partners", **one),
    "qap, 2 terms, 20 draws": lambda net, one: tw.qap(net, "edges + nodematch('house')", draws=20, **one),
}


def _timed(name, n, seed):
    one = {"seed": seed, "threads": 1}
    WORK[name](_large(500, seed), one)
    net, start = _large(n, seed), time.process_time()
    WORK[name](net, one)
    return {"seconds": time.process_time() - start}


def scale(seed):
    found = {name: alone(_timed, name, MILLION, seed) for name in WORK}
    rows = {name: {"seconds": each["seconds"], "peak memory, MB": each["MB"]} for name, each in found.items()}
    show(f"A small world of {MILLION:,} nodes and mean degree 6", rows, [".1f", ",.0f"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["peers", "scale"], help="peers, scale or, by default, both")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    for part in options.parts:
        {"peers": peers, "scale": scale}[part](options.seed)


if __name__ == "__main__":
    main()
