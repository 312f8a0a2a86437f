"""The whole study on the twenty real networks of the corpus: its time, and whether its model fits.

Fit is judged by the study's own checks, and by an outside judge that shares no code with tiewise.
"""

import argparse
import json
import sys
import time
from pathlib import Path

import pandas as pd

import tiewise as tw
from benchmarks.fitters import SHARED
from tiewise.results import Summary, Table

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from outside_judge import misfits

JUDGE_DRAWS = 200


def corpus(names=()):
    """Yield each network by name, with its question."""
    for case in json.loads((SHARED / "reference" / "corpus.json").read_text()):
        if not names or case["data"] in names:
            ties, nodes = (pd.read_csv(SHARED / "data" / case["data"] / f"{x}.csv") for x in ("edges", "nodes"))
            net = tw.Network.from_ties(ties.iloc[:, :2], nodes=nodes, directed=case["directed"])
            yield case["data"], net, {"same": case["same"], "similar": case["similar"]}


def measure(net, question, seed):
    start = time.perf_counter()
    study = tw.study(net, **question, seed=seed)
    row = {"nodes": net.n_nodes, "ties": net.n_ties, "seconds": time.perf_counter() - start}
    if (chosen := study.search.deciding) is None:
        return row | {"models": len(study.candidates), "own checks": "no model", "judge": "no model"}
    wrong = misfits(net, list(study.model.sample(JUDGE_DRAWS, seed=seed)))
    return row | {
        "models": len(study.candidates),
        "hidden groups": "yes" if chosen.hidden_groups else "",
        "own checks": chosen.state,
        "judge": ", ".join(wrong) or "fits",
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("networks", nargs="*", help="by default all")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    for _, net, question in corpus(["flobusiness", "managers_advice"]):  # compile
        tw.study(net, **question, seed=0)
    rows = {}
    for name, net, question in corpus(options.networks):
        rows[name] = measure(net, question, options.seed)
        print(name, rows[name], file=sys.stderr, flush=True)
    frame = pd.DataFrame.from_dict(rows, "index").rename_axis("network").fillna("")
    judge, own = ((frame[column] == "fits").sum() for column in ("judge", "own checks"))
    totals = f"The judge passes {judge}, and our own checks {own}. The median time is {frame.seconds.median():.1f} s."
    print(tw.render(Summary("", [Table(frame, formats={"seconds": ".1f"}), totals]), "markdown"))


if __name__ == "__main__":
    main()
