"""Time what a user waits for: ``python -m benchmarks.startup``. It takes about two minutes."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import tiewise as tw
from benchmarks.fitters import show

REPEATS = 5
"""One process's time varies by a fifth, so each figure is a median."""
IMPORTS = "import numba, pandas, scipy.sparse.csgraph, scipy.special"
CIRCUIT = "edges + mutual + nodematch('group') + gwesp(0.5, fixed=TRUE)"
PROGRAM = ["-m", "tiewise"]
FILES = ["ties.csv", "--nodes", "nodes.csv", "--directed"]
PROCESSES = {
    "tiewise study --example florentine": [*PROGRAM, "study", "--example", "florentine", "--seed", "1"],
    "tiewise fit, an ERGM": [*PROGRAM, "fit", *FILES, "-f", CIRCUIT, "--seed", "1"],
    "tw.read, tw.ergm, print": [
        "-c",
        f"import tiewise as tw; print(tw.ergm(tw.read('ties.csv', 'nodes.csv', directed=True), {CIRCUIT!r}, seed=1))",
    ],
    "tw.saom, print": ["-c", "import tiewise as tw; print(tw.saom(tw.datasets.load('sampson'), seed=1))"],
}
DATA = f"""
import numpy as np, tiewise as tw
panel, business, marriage = map(tw.datasets.load, ["sampson", "florentine", "florentine_marriage"])
net, CIRCUIT, one = panel.wave(3), {CIRCUIT!r}, dict(seed=1)
counts = np.random.default_rng(1).poisson(0.8, (16, 16)) * (1 - np.eye(16))
def closings(g, i, j):
    return g.shared_partners(i, j)
"""
CALLS = {
    "A directed ERGM": "tw.ergm(net, CIRCUIT, **one)",
    "Other terms": "tw.statistics(net, 'cycle(4) + triadcensus + gwidegree(1, fixed=TRUE) + ttriple + twopath')",
    "Fixed out-degrees": "tw.ergm(net, 'mutual + gwesp(0.5, fixed=TRUE)', constraints='odegrees', **one)",
    "Fixed degrees": "tw.ergm(net, 'mutual + gwesp(0.5, fixed=TRUE)', constraints='degrees', **one)",
    "Capped degrees": "tw.ergm(net, CIRCUIT, constraints='bd(maxout=5)', **one)",
    "Layers": "tw.ergm(tw.Network.combine(a=business, b=marriage), "
    "'L(~edges, ~a) + L(~edges, ~b) + L(~gwesp(0.5, fixed=TRUE), ~a | b)', **one)",
    "A valued ERGM": "tw.ergm(tw.Network.from_matrix(counts), 'sum + mutual', reference='Poisson', **one)",
    "A term of one's own": "tw.term(closings) and tw.statistics(business, 'closings')",
    "Goodness of fit": "tw.gof(tw.Configuration.fit(net), draws=99, **one)",
    "Homophily test": "tw.homophily_test(net, 'group', **one)",
    "QAP regression": "tw.qap(net, \"edges + nodematch('group')\", draws=99, **one)",
    "Centralities": "tw.centrality(net)",
    "Small world": "tw.SmallWorld.indices(marriage, draws=19, **one)",
    "Actor-oriented model": "tw.saom(panel, 'density + recip + transTrip', **one)",
    "ALAAM": "tw.alaam(net, 'cloisterville', **one)",
    "Latent space": "tw.latent(net, 'edges + euclidean(d=2)', draws=400, **one)",
}
"""Each runs after DATA."""
_TWICE = """
import time
for _ in range(2):
    start = time.perf_counter()
    str({})
    print(time.perf_counter() - start)
"""


def run(arguments, folder, cache):
    """Return a process's seconds and its output. Python keeps its bytecode, as it does for an installed package."""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / cache), "PYTHONDONTWRITEBYTECODE": ""}
    start = time.perf_counter()
    done = subprocess.run([sys.executable, *arguments], cwd=folder, env=environment, capture_output=True, check=True)
    return time.perf_counter() - start, done.stdout


def typical(arguments, folder, caches=("unused",) * REPEATS):
    return statistics.median(run(arguments, folder, cache)[0] for cache in caches)


def main(folder):
    tw.write(tw.datasets.load("sampson").wave(3), folder / "ties.csv", nodes=folder / "nodes.csv")
    run(next(iter(PROCESSES.values())), folder, "study")
    floors = {code: typical(["-c", code], folder) for code in ("import pandas", IMPORTS)}
    floors["tiewise --help"] = typical([*PROGRAM, "--help"], folder)
    show("Baselines", {name: {"seconds": seconds} for name, seconds in floors.items()})
    rows = {}
    for number, (name, arguments) in enumerate(PROCESSES.items()):
        caches = [f"{number}-{repeat}" for repeat in range(REPEATS)]
        first, later = typical(arguments, folder, caches), typical(arguments, folder, caches)
        rows[name] = {"first, s": first, "later, s": later, "compiling / imports": (first - later) / floors[IMPORTS]}
    show("Whole processes", rows)
    rows = {}
    for name, call in CALLS.items():
        shutil.copytree(folder / "study", folder / name)
        first, second = map(float, run(["-c", DATA + _TWICE.format(call)], folder, name)[1].split())
        rows[name] = {"extra wait, s": first - second, "the call itself, s": second}
    show("Later calls", rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
