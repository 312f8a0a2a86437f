"""Whole-process times of the study and its report, after compilation, and the time of each kind of plot on Caltech."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

import tiewise as tw
from benchmarks.fitters import SHARED
from tiewise.results import Summary, Table

STUDIES = {
    "Florentine, printed": ["--example", "florentine"],
    "Florentine, with the page": ["--example", "florentine", "--html", "report.html"],
    "Knecht, one wave, with the page": ["--example", "knecht_wave3", "--html", "report.html"],
    "Knecht, four waves, with the page": ["--example", "knecht", "--html", "report.html"],
}


def run(arguments, folder):
    """Return the seconds and the peak megabytes of one command."""
    command, start = [sys.executable, "-m", "tiewise", "study", *arguments, "--seed", "1"], time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"This failed: {' '.join(command)}")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def studies(folder, repeats):
    rows = {name: min(run(arguments, folder) for _ in range(repeats)) for name, arguments in STUDIES.items()}
    frame = pd.DataFrame(rows.values(), pd.Index(rows, name="study"), ["seconds", "peak MB"])
    return Table(frame, formats={"seconds": ".1f", "peak MB": ".0f"})


def plots(folder):
    net = tw.datasets.load("caltech")
    model = tw.Bernoulli.fit(net)
    drawn = {
        "network, by dorm": (net, "network", {"color": "dorm"}),
        "matrix, by dorm": (net, "matrix", {"by": "dorm"}),
        "among nine simulated": (model, "simulated", {"seed": 1}),
        "degrees against G(n, p), 100 draws": (model, "degrees", {"draws": 100, "seed": 1}),
        "triad census": (net, "triads", {}),
    }
    seconds = {}
    tw.plot(net, "triads", path=Path(folder, "plot.png"))
    for name, (result, kind, options) in drawn.items():
        start = time.perf_counter()
        tw.plot(result, kind, path=Path(folder, "plot.png"), **options)
        seconds[name] = time.perf_counter() - start
    return Table(
        pd.Series(seconds, name="seconds").rename_axis("plot of Caltech").to_frame(), formats={"seconds": ".1f"}
    )


def main():
    os.environ.setdefault("TIEWISE_DATA", str(SHARED / "data" / "originals"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=2, help="the quickest counts, so that compilation does not")
    with tempfile.TemporaryDirectory() as folder:
        print(tw.render(Summary("", [studies(folder, parser.parse_args().repeats), plots(folder)]), "markdown"))


if __name__ == "__main__":
    main()
