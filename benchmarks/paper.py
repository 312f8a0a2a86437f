"""CPU seconds of reports, tables and figures, from the library after compilation and as whole commands."""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import tiewise as tw
from benchmarks.fitters import SHARED, show

SCHOOL = "edges + nodematch('Grade') + nodematch('Race') + nodematch('Sex')"
FORMULAS = [SCHOOL, f"{SCHOOL} + gwesp(0.25, fixed=TRUE)"]


def school(name):
    return [str(SHARED / "data" / name / file) for file in ("edges.csv", "nodes.csv")]


def seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def library(net, formulas, folder):
    fits = [tw.ergm(net, formula, seed=1, threads=1) for formula in formulas]
    for fit in fits:
        fit.compute_loglik(threads=1)
    steps = {
        "Report": lambda: tw.report(fits, folder / "report.html", seed=1, threads=1),
        "With gof=False": lambda: tw.report(fits, folder / "report.html", gof=False, threads=1),
        "Word table": lambda: tw.table(fits, digits=2).write(folder / "table.docx"),
        "Figure as PDF": lambda: net.plot(color="Grade", size="degree", width="double", path=folder / "figure.pdf"),
    }
    return {name: seconds(step) for name, step in steps.items()}


def command(name, folder):
    (ties, nodes), terms = school(name), [word for formula in FORMULAS for word in ("-f", formula)]
    options = ["--nodes", nodes, "--undirected", "--html", "report.html", "--seed", "1", "--threads", "1"]
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run(
        [sys.executable, "-m", "tiewise", "fit", ties, *terms, *options], cwd=folder, check=True, capture_output=True
    )
    return {"tiewise fit --html, whole process": sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before}


def main():
    nets = {name: tw.read(*school(name), directed=False) for name in ("mesa", "magnolia")}
    ring = tw.SmallWorld(20_000, 6, 0.1).sample(seed=1)[0]
    ring = ring.with_attributes(Grade=[f"g{k * 6 // ring.n_nodes}" for k in range(ring.n_nodes)])
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        library(nets["mesa"], FORMULAS, folder)  # compiles, and loads the fonts
        rows = {
            f"{key.capitalize()}, {net.n_nodes:,} nodes": library(net, FORMULAS, folder) | command(key, folder)
            for key, net in nets.items()
        }
        rows["A small world, 20,000 nodes"] = library(ring, ["edges", "edges + nodematch('Grade')"], folder)
    show("CPU seconds on one thread", rows, [".2f"] * 5)


if __name__ == "__main__":
    main()
