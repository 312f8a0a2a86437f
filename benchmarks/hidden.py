"""Print the tables of docs/benchmarks/hidden.md: ``python -m benchmarks.hidden [blocks] [latent] [outcomes]``.

Times are CPU seconds, each after a first fit by the same program.
"""

import resource
import sys
import time

import numpy as np

import tiewise as tw
from benchmarks.fitters import as_igraph, show
from tests.hidden_networks import agreement, planted
from tests.shared_data import network
from tiewise.models.autocorrelation.weights import weight_matrix
from tiewise.models.latent.fit import diagnose

LATENT = [
    ("sampson", "euclidean(d=2)"),
    ("sampson", "euclidean(d=2, G=3) + rreceiver"),
    ("knecht_wave3", "nodematch('gender') + euclidean(d=2) + rsender + rreceiver"),
    ("karate", "bilinear(d=2) + rsociality"),
    ("s50_wave1", "euclidean(d=2)"),
    ("dolphins", "euclidean(d=2)"),
    ("polbooks", "euclidean(d=2, G=2)"),
    ("jazz", "euclidean(d=2) + rsociality"),
]


def timed(function, *arguments, **options):
    start = time.process_time()
    return function(*arguments, **options), time.process_time() - start


def blocks():
    for directed in (False, True):
        tw.blockmodel(planted(1, 60, 4, 8, 0.8, directed=directed)[0], seed=1)
    large = [(100_000, 1, 10, False), (100_000, 10, 10, False), (100_000, 10, 5, True), (100_000, 100, 16, False)]
    rows = {}
    for n, count, degree, directed in [(60, 4, 8, False), (1000, 10, 30, False), *large]:
        net, truth = planted(1, n, count, degree, 0.8 if count > 1 else 1, spread=0.4, directed=directed)
        if directed:  # with half of the ties returned
            net = net.with_pairs(np.vstack([net.pairs, net.pairs[::2, ::-1]]))
        fit, seconds = timed(tw.blockmodel, net, seed=1)
        rows[f"{n:,} nodes, {count} planted" + ", directed" * directed] = {
            "ties": net.n_ties,
            "blocks found": fit.n_blocks,
            "mutual information": agreement(fit.membership, truth) if count > 1 else np.nan,
            "seconds": seconds,
            "MB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024,
        }
    show("Block models", rows, [",.0f", ".0f", ".2f", ".2f", ".0f"])


def latent_pair(net, formula):
    """Return the seconds and the draws of tiewise and of ergmx, which is spared its point estimates and alignment."""
    import ergmx

    ours, fast = timed(tw.latent, net, formula, seed=1, threads=1)
    theirs, slow = timed(ergmx.ergmm, as_igraph(net), formula, seed=1, tofit=("mcmc",))
    series = np.column_stack([theirs.sample["beta"], theirs.sample["lpY"]])
    return (fast, slow), (ours.trace[..., [*range(len(ours.coef)), -1]], series.reshape(4, -1, series.shape[1]))


def latent():
    """Both with their default chains and priors."""
    monks, rows = tw.datasets.load("sampson").wave(3), {}
    latent_pair(monks, "nodematch('group') + euclidean(d=2, G=2) + rreceiver")
    for name, formula in LATENT:
        net = monks if name == "sampson" else network(name)
        (fast, slow), traces = latent_pair(net, formula)
        sizes = [diagnose(trace, range(trace.shape[2]))["effective_size"].min() for trace in traces]
        rows[f"{name}: {formula}"] = {
            "nodes": net.n_nodes,
            "times faster": slow / fast,
            "seconds": f"{fast:.2f}; {slow:.1f}",
            "effective size": "; ".join(f"{size:,.0f}" for size in sizes),
            "edges (its sd)": "; ".join(f"{x[..., 0].mean():.2f} ({x[..., 0].std():.2f})" for x in traces),
            "mean log-likelihood": "; ".join(f"{trace[..., -1].mean():,.0f}" for trace in traces),
        }
    show("Latent models: tiewise; ergmx", rows, [".0f", ".1f"])


def outcomes():
    rows = {}
    for n in [100, 100, 1500, 100_000]:  # the second row replaces the first
        net, (x, noise) = planted(1, n, 5, 5, 0.8, directed=True)[0], np.random.default_rng(1).normal(size=(2, n))
        y, matrix = x + noise, weight_matrix(net, "mean")
        for _ in range(40):
            y = 0.4 * (matrix @ y) + x + noise
        fit, seconds = timed(tw.autocorrelation, net.with_attributes(x=x, y=y), "y ~ x")
        rows[f"{n:,} nodes"] = {"seconds": seconds, "rho": fit.coef["rho"], "its standard error": fit.se["rho"]}
    show("Autocorrelation", rows, [".2f", ".3f", ".3f"])


if __name__ == "__main__":
    for part in sys.argv[1:] or ["blocks", "latent", "outcomes"]:
        {"blocks": blocks, "latent": latent, "outcomes": outcomes}[part]()
