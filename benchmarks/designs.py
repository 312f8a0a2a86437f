"""Time ERGMs for real study designs beside ergmx: ``python -m benchmarks.designs [peers] [classrooms] [others]``.

Both sides run at their defaults, log-likelihood included. Where ergmx's Monte Carlo errors come out smaller than ours,
our log-likelihood is timed afresh at its error, and our fit's time is scaled up by the squared ratio of the errors.
"""

import argparse
import sys
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import tiewise as tw
from benchmarks.fitters import alone, as_igraph, show

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from real_designs import RECORDED, load

NAMES = ["missing-knecht", "bounded-class", "edges-sampson", "degrees-marriage", "curved-class"]
NAMES += ["twomode-davis", "twomode-media", "groups-law", "waves-sampson", "waves-s50"]
CASES = {name: RECORDED[name] for name in NAMES}
CASES["curved-mesa"] = {"data": "mesa", "formula": "edges + nodematch('Grade') + gwesp(0.5)"}
CLASSROOM = "edges + mutual + nodematch('sex') + gwesp(0.5, fixed=TRUE) + twopath"


def timed(work):
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def marked_graph(net):
    """Return an igraph graph with its missing pairs and its modes marked as ergmx reads them."""
    graph = as_igraph(net.handle_missing("mode"))
    graph.add_edges(net.missing.tolist())
    graph.es["na"] = [False] * net.n_ties + [True] * len(net.missing)
    graph.vs["type"] = (np.arange(net.n_nodes) >= net.first_mode).tolist()
    return graph


def ergmx_fit(data, formula, constraints, seed):
    import ergmx

    warnings.simplefilter("ignore")
    if isinstance(data, tw.Panel):
        return ergmx.tergm([marked_graph(wave) for wave in data], formula, seed=seed)
    graph = ergmx.Networks([*map(marked_graph, data.split().values())]) if data.group else marked_graph(data)
    return ergmx.ergm(graph, formula, constraints=constraints, bipartite=data.two_mode or None, seed=seed)


def beside_ergmx(data, formula, constraints, seed):
    fit, fitting = timed(lambda: tw.ergm(data, formula, constraints=constraints, seed=seed))
    (loglik, loglik_error), integrating = timed(fit.compute_loglik)
    peer, seconds = timed(lambda: ergmx_fit(data, formula, constraints, seed))
    error, peer_error = (fit.mc_error / fit.se).max(), np.sqrt(np.diag(peer._estimate.mc_cov) / np.diag(peer.cov)).max()
    again = timed(lambda: fit.compute_loglik(max(peer.loglik_se, 0.01)))[1]
    equal = fitting * max(1, error / peer_error) ** 2 + (again if loglik_error > peer.loglik_se else integrating)
    return {
        "seconds": fitting + integrating,
        "at equal error": equal,
        "ergmx": seconds,
        "MC error / SE": error,
        "ergmx's": peer_error,
        "loglik error": loglik_error,
        "ergmx's ": peer.loglik_se,
        "gap, SE": (abs(fit.coef - peer.params) / fit.se).max(),
        "loglik gap": loglik - peer.loglik,
    }


def peers(seeds, only):
    rows = {}
    for name, case in CASES.items():
        if name.startswith(only):
            model = load(case["data"]), case["formula"], case.get("constraints")
            tw.ergm(*model[:2], constraints=model[2], seed=0).compute_loglik()  # compiles
            rows[name] = pd.DataFrame([beside_ergmx(*model, seed) for seed in range(1, seeds + 1)]).mean()
            rows[name]["times faster"] = rows[name]["ergmx"] / rows[name]["at equal error"]
            print(name, rows[name].round(3).tolist(), file=sys.stderr)
    return rows


def _classrooms(fitter):
    rng, truth = np.random.default_rng(1), np.array([-2.6, 1.8, 0.7, 0.8, -0.15])
    pupils = tw.Network.empty(2500, directed=True).with_attributes(sex=rng.integers(2, size=2500))
    pupils = pupils.with_attributes(room=np.arange(2500) // 25).with_groups("room")
    net = tw.ERGM(pupils, CLASSROOM, truth).sample(1, seed=1)[0]
    tw.ergm(net.split()[0], CLASSROOM, seed=1).compute_loglik()  # compiles
    fit, seconds = timed(lambda: fitter(net, CLASSROOM, seed=1))
    row = {"ties": net.n_ties, "seconds": seconds, "gap from truth, SE": (abs(fit.coef - truth) / fit.se).max()}
    return row | ({"log-likelihood, seconds": timed(fit.compute_loglik)[1]} if fitter is tw.ergm else {})


def classrooms():
    return {"one model": alone(_classrooms, tw.ergm), "one fit each, pooled": alone(_classrooms, tw.ergm_by_group)}


def _work(n):
    rng = np.random.default_rng(n)
    net = tw.Network.empty(n, directed=False).with_attributes(x=rng.integers(3, size=n))
    net = tw.ERGM(net, formula := "edges + nodematch('x')", [np.log(3 / n), 0.5]).sample(1, seed=1)[0]
    gappy = net.with_attributes(x=net.nodes["x"].mask(rng.random(n) < 0.2))
    return {
        "alaam": lambda: tw.alaam(net.with_attributes(y=net.nodes["x"] == 0), "y", seed=1),
        "impute, 20 times": lambda: tw.impute(gappy, seed=1),
        "marginal_effects": tw.ergm(net, formula).marginal_effects,
    }


def others():
    for work in _work(100).values():  # compiles
        work()
    return {f"{n:,} nodes": {name: timed(work)[1] for name, work in _work(n).items()} for n in (1000, 10_000, 100_000)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--only", nargs="*", default=[""], help="the beginnings of the cases' names")
    asked = parser.parse_args()
    parts = {"peers": lambda: peers(asked.seeds, tuple(asked.only)), "classrooms": classrooms, "others": others}
    for name in asked.parts or parts:
        show(name, parts[name]())


if __name__ == "__main__":
    main()
