"""Print the table of docs/benchmarks/valued.md: ``python -m benchmarks.valued FOLDER [MODEL ...]``.

FOLDER is the data folder of the R package networkdata. Both sides use their defaults, find the log-likelihood, and are
timed after a first simulated fit. For ergmx, which compiles nothing, that is of a tiny network.
"""

import argparse
import multiprocessing
import time
from pathlib import Path

import numpy as np

import tiewise as tw
from benchmarks.fitters import as_igraph, reference_network, show

MODELS = {
    "zach": (
        "Poisson",
        "sum + nonzero + nodefactor('leader') + absdiff('faction') + sum(pow=0.5) + "
        "transitiveweights('min', 'max', 'min')",
    ),
    "bkoffb": ("Geometric", "sum + nonzero + nodecovar(center=TRUE, transform='sqrt') + transitiveweights"),
    "rhesus": ("Poisson", "sum + nonzero + sum(pow=0.5) + nodematch('gender') + mutual"),
}
WARM_UP = tw.Network.from_matrix(np.array([[0, 2, 0], [1, 0, 1], [3, 0, 0]])), "Poisson", "sum + mutual"


def ours(net, reference, formula, seed):
    start = time.perf_counter()
    fit = tw.ergm(net, formula, reference=reference, seed=seed)
    fit.compute_loglik()
    return fit, time.perf_counter() - start


def theirs(net, reference, formula):
    import ergmx

    graph = as_igraph(net)
    graph.es["y"] = net.tie_values.tolist()
    start = time.perf_counter()
    fit = ergmx.ergm(graph, formula, response="y", reference=reference, seed=1)
    return list(fit.coef.values()), time.perf_counter() - start


def compared(net, reference, formula, limit):
    runs = [ours(net, reference, formula, seed) for seed in range(3)][1:]
    fit, seconds = runs[0][0], np.mean([run[1] for run in runs])
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        pool.apply(theirs, WARM_UP)
        try:
            (coef, other), over = pool.apply_async(theirs, (net, reference, formula)).get(limit), ""
        except multiprocessing.TimeoutError:
            coef, other, over = np.nan, limit, "over "
    times = {"tiewise, s": seconds, "ergmx, s": f"{over}{other:.1f}", "times faster": f"{over}{other // seconds:.0f}"}
    gap = ((fit.coef - coef) / fit.se).abs().max()
    return {"nodes": net.n_nodes, "ties": net.n_ties, "reference": reference, **times, "gap, se": gap}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("models", nargs="*", help=f"any of {', '.join(MODELS)}; by default all")
    parser.add_argument("--limit", type=float, default=30, help="the seconds after which ergmx is stopped")
    asked, rows = parser.parse_args(), {}
    for name in asked.models or MODELS:
        net = reference_network(name) if name == "zach" else tw.read(asked.folder / f"{name}.rda", values=True)
        rows[name] = compared(net, *MODELS[name], asked.limit)
    show("Valued ERGMs", rows, [",.0f", ",.0f", "", ".2f", "", "", ".2f"])


if __name__ == "__main__":
    main()
