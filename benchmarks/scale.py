"""Fit a social-circuit model to large simulated networks: ``python -m benchmarks.scale [NODES ...]``.

At 10,000 nodes the log-likelihood is included and ergmx runs too. A million nodes take minutes.
"""

import argparse
import time

import numpy as np

import tiewise as tw
from benchmarks import fitters

FORMULA = "edges + nodematch('grade') + nodematch('sex') + gwesp(0.25, fixed=TRUE) + gwdegree(0.5, fixed=TRUE)"


def simulated(n):
    """Return a network and its coefficients: about 0.7 ties a node, or from a million nodes a mean degree of 5."""
    rng = np.random.default_rng(n)
    nodes = tw.Network.empty(n, directed=False).with_attributes(
        grade=rng.integers(6, size=n), sex=rng.integers(2, size=n)
    )
    baseline, closure = (0.55, -6) if n >= 1_000_000 else (-1.15, -2.5)
    coef = np.array([baseline - np.log(n), 2, 0.5, (closure + np.log(n)) / 3, 0.3])
    start = tw.ERGM(nodes, "edges + nodematch('grade') + nodematch('sex')", coef[:3]).sample(seed=1)[0]
    return tw.ERGM(start, FORMULA, coef).sample(seed=1)[0], coef


def run(n):
    """Return a row of our figures, and at the smallest size one beside ergmx's."""
    start = time.perf_counter()
    net, coef = simulated(n)
    drawn, compared = time.perf_counter() - start, n <= 10_000
    fit = fitters.alone(fitters.ours, net, FORMULA, 1, compared)
    row = {
        "ties": net.n_ties,
        "triangles": tw.statistics(net, "triangle").item(),
        "drawing it, s": drawn,
        "fit, s": fit["seconds"],
        "CPU s": fit["CPU"],
        "peak MB": fit["MB"],
        "MC error / se": (fit["mc_error"] / fit["se"]).max(),
        "gap from the truth, se": (np.abs(fit["coef"] - coef) / fit["se"]).max(),
    }
    both = {"tiewise": fit, "ergmx": fitters.alone(fitters.ergmx, net, FORMULA)} if compared else {}
    return row, {
        f"{name}, {n:,} nodes": {
            "fit, s": each["seconds"],
            "CPU s": each["CPU"],
            "MC error / se": (each["mc_error"] / each["se"]).max(),
            "log-likelihood error": each["loglik_error"],
        }
        for name, each in both.items()
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nodes", nargs="*", type=int, default=[10_000, 100_000, 1_000_000])
    found = {f"{n:,} nodes": run(n) for n in parser.parse_args().nodes}
    formats = [",.0f", ",.0f", ".1f", ".1f", ".1f", ".0f", ".3f", ".1f"]
    fitters.show("Large networks", {name: row for name, (row, _) in found.items()}, formats)
    beside = {name: row for _, rows in found.values() for name, row in rows.items()}
    fitters.show("Beside ergmx", beside, [".1f", ".1f", ".3f", ".2f"])
