"""Print the table of docs/benchmarks/layers.md: ``python -m benchmarks.layers [CASE ...]``.

Each program has a process of its own, and its time is the mean of two seeds after a first fit, with the log-likelihood.
"""

import sys

import numpy as np

import tiewise as tw
from benchmarks import fitters
from benchmarks.fitters import SHARED, alone, show

HALF = "0.5, fixed=TRUE"
OURS_ALONE = ("managers-closure", "s50")
"""ergmx takes minutes over these, and fits them only if they are named."""
COLUMNS = {
    "tiewise, s": ".3f",
    "ergmx, s": ".1f",
    "times faster": ".0f",
    "per core": ".0f",
    "MC error / se": ".3f",
    "ergmx's": ".3f",
    "gap, se": ".2f",
    "gap in log-likelihood": ".2f",
}


def cases():
    folder = SHARED / "data" / "florence"
    files = {name: folder / f"{name}.csv" for name in ("marriage", "business")}
    yield (
        "florence",
        tw.read_layers(files, folder / "nodes.csv", directed=False),
        "L(~edges + nodecov('wealth'), ~marriage) + L(~edges + gwesp(0.25, fixed=TRUE), ~business) "
        "+ L(~edges, ~marriage & business)",
    )
    relations = {"advice": "gives_advice_to", "friends": "is_friend_of"}
    managers = tw.read_layers(SHARED / "files" / "HighTech.paj", relation=relations)
    exchange = (
        "L(~edges + mutual + nodematch('Department'), ~advice) + L(~edges + mutual, ~friends) "
        "+ L(~edges, ~advice & friends) + mutualL(Ls=c(~advice, ~friends))"
    )
    yield "managers-exchange", managers, exchange
    yield "managers-paths", managers, f"{exchange} + twostarL(c(~friends, ~advice), 'path')"
    closure = f"gwespL({HALF}, L.base=~friends, Ls.path=c(~friends, ~advice)) + L(~twopath, ~friends)"
    yield "managers-closure", managers, f"{exchange} + {closure}"
    folder = SHARED / "data" / "s50"
    girls = tw.read_panel([folder / f"friendship{k}.dat" for k in (1, 2, 3)])
    yield (
        "s50",
        tw.Network.combine(first=girls.wave(1), third=girls.wave(3)),
        f"L(~edges, ~first) + L(~edges, ~third) + L(~mutual + gwesp({HALF}) + twopath) + L(~edges, ~first & third) "
        "+ mutualL(Ls=c(~first, ~third))",
    )


def main(only):
    rows = {}
    for name, layers, formula in (case for case in cases() if not only or case[0] in only):
        ours = alone(fitters.warm, fitters.ours, layers, formula)
        rows[name] = dict.fromkeys(COLUMNS, np.nan)
        rows[name] |= {"tiewise, s": ours["seconds"], "MC error / se": (ours["mc_error"] / ours["se"]).max()}
        if only or name not in OURS_ALONE:
            peer = alone(fitters.warm, fitters.ergmx, layers, formula)
            rows[name] |= {
                "ergmx, s": peer["seconds"],
                "times faster": peer["seconds"] / ours["seconds"],
                "per core": peer["fit CPU"] / ours["fit CPU"],
                "ergmx's": (peer["mc_error"] / peer["se"]).max(),
                "gap, se": (np.abs(ours["coef"] - peer["coef"]) / peer["se"]).max(),
                "gap in log-likelihood": abs(ours["loglik"] - peer["loglik"]),
            }
    show("Layers", rows, COLUMNS.values())


if __name__ == "__main__":
    main(sys.argv[1:])
