"""Fit one ERGM with tiewise or ergmx, at its defaults and in a process of its own."""

import json
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd

import tiewise as tw
from tiewise.results import Summary, Table

SHARED = Path(__file__).resolve().parents[2] / "shared"
DIRECTED = "knecht_wave3", "law_friends", "dixon", "physicians_advice"


def reference_network(name):
    folder = SHARED / "data" / name
    return tw.read(folder / "edges.csv", nodes=folder / "nodes.csv", directed=name in DIRECTED)


def reference_case(name):
    case = {each["name"]: each for each in json.loads((SHARED / "reference" / "ergm_cases.json").read_text())}[name]
    return reference_network(case["data"]), case["formula"]


def show(title, rows, formats=()):
    """Print a table, with a format for each of its first columns."""
    frame = pd.DataFrame(rows).T
    table = Table(frame, formats=dict(zip(frame, formats, strict=False)))
    print(tw.render(Summary(title, [table]), "markdown"), end="\n\n", flush=True)


def alone(function, *arguments):
    """Return a function's dict from a fresh process, with that process's whole time and peak memory."""
    start = time.perf_counter()
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        found = pool.submit(_with_memory, function, *arguments).result()
    return found | {"process": time.perf_counter() - start}


def _with_memory(function, *arguments):
    found = function(*arguments)
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return found | {"MB": int(status["VmHWM"].split()[0]) / 1024, "CPU": time.process_time()}


def ours(net, formula, seed=1, loglik=True):
    start = time.perf_counter()
    fit = tw.ergm(net, formula, seed=seed)
    value, error = fit.compute_loglik() if loglik else (np.nan, np.nan)
    numbers = {"coef": fit.coef.to_numpy(), "se": fit.se.to_numpy(), "mc_error": fit.mc_error.to_numpy()}
    return numbers | {"seconds": time.perf_counter() - start, "loglik": value, "loglik_error": error}


def warm(fitter, *arguments):
    """Return the mean figures of two seeds, after a fit that has loaded the program's code."""
    fitter(*arguments, seed=0)
    start = time.process_time()
    runs = [fitter(*arguments, seed=seed) for seed in (1, 2)]
    means = {name: np.mean([run[name] for run in runs], axis=0) for name in runs[0]}
    return means | {"fit CPU": (time.process_time() - start) / len(runs)}


def as_igraph(net):
    import igraph

    attributes = {name: values.tolist() for name, values in net.nodes.items()}
    return igraph.Graph(net.n_nodes, net.pairs.tolist(), directed=net.directed, vertex_attrs=attributes)


def marked_graph(net):
    """Return an igraph graph with its missing pairs and its modes marked as ergmx reads them."""
    graph = as_igraph(net.handle_missing("mode"))
    graph.add_edges(net.missing.tolist())
    graph.es["na"] = [False] * net.n_ties + [True] * len(net.missing)
    graph.vs["type"] = (np.arange(net.n_nodes) >= net.first_mode).tolist()
    return graph


def ergmx(net, formula, seed=1):
    import ergmx

    layers = {name: as_igraph(each) for name, each in getattr(net, "relations", {}).items()}
    graph, start = ergmx.Layer(**layers) if layers else as_igraph(net), time.perf_counter()
    fit = ergmx.ergm(graph, formula, seed=seed)
    seconds = time.perf_counter() - start
    coef, se = (np.array(list(values.values())) for values in (fit.coef, fit.stderr))
    error = np.sqrt(np.diag(fit._estimate.mc_cov))
    return {
        "coef": coef,
        "se": se,
        "mc_error": error,
        "seconds": seconds,
        "loglik": fit.loglik,
        "loglik_error": fit.loglik_se,
    }
