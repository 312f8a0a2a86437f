"""Print docs/benchmarks/saom.md's tables: ``python -m benchmarks.saom [peer] [first] [large] [steps] [questions]``.

It takes about ten minutes, most of them RSiena's, which runs where ``Rscript`` has it.
"""

import argparse
import json
import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import tiewise as tw
from benchmarks import rsiena, startup
from tiewise.engine.random import stream
from tiewise.estimation.moments.search import MAX_RATIO
from tiewise.models.saom.simulation.simulator import Simulator, expected_turns
from tiewise.results import Summary, Table

SHARED = Path(__file__).resolve().parents[2] / "shared"
SPARSE = "density + recip + gwespFF + outAct + sameX('sex')"
RECODED = ["Knecht, undirected, type 2", "s50, undirected, type 3", "Knecht, undirected, type 6", "Knecht, two-mode"]
RECODED += ["s50, two networks", "s50, joiners and leavers", "Knecht, diffusion"]
SEEDS = range(1, 6)
MOST_RUNS = 6
"""Of RSiena for one fit, as it starts again until it has converged."""


def reference_cases():
    for case in json.loads((SHARED / "reference" / "saom_cases.json").read_text()):
        folder = SHARED / "data" / case["data"]
        waves = sorted(folder.glob("friendship*.dat"))
        panel = tw.read_panel(waves, nodes=folder / "nodes.csv", directed=True, absent=10, varying=case["varying"])
        yield case["name"], (panel, case["network"], case["behavior"])


def sparse_model(n):
    """Return a model whose first wave it has itself grown from an empty network, to about four ties per actor."""
    rng = np.random.default_rng(n)
    empty = tw.Network.empty(n, directed=True).with_attributes(sex=rng.integers(2, size=n), age=rng.normal(size=n))
    scale = np.log(n / 1000) / 2
    coef = {"density": -2.3 - scale, "recip": 3.5 + scale, "gwespFF": 2 + scale, "outAct": -0.1, "sameX(sex)": 0.5}

    def model(first, rate):
        return tw.SAOM.of(tw.Panel.from_waves([first, first]), SPARSE, coef={"rate 1": rate, **coef})

    return model(model(empty, 15.0).sample(seed=1)[0], 3.0)


def real_models(glasgow):
    """Return the arguments of each fit that stands beside RSiena's."""
    sys.path.append(str(Path(__file__).parents[1] / "tests"))
    from saom_real import real_cases

    names = ["s50", "s50, with alcohol", "Knecht, with delinquency"]
    cases = [dict(zip(["panel", "network", "behavior"], case, strict=True)) for _, case in reference_cases()]
    models, knecht, triads = dict(zip(names, cases, strict=True)), cases[2]["panel"], "density + recip + transTrip"
    models["Knecht, two waves"] = {"panel": knecht.pick([1, 2]), "network": f"{triads} + sameX('sex')"}
    models["Sampson's monks"] = {"panel": tw.datasets.load("sampson"), "network": f"{triads} + cycle3"}
    plain = [
        tw.Panel.from_waves([tw.Network.empty(each.n_nodes, directed=True).with_pairs(x.pairs) for x in each.waves[:2]])
        for each in (knecht, cases[0]["panel"])
    ]
    models["Knecht and s50, two groups"] = {"panel": tw.Panel.stack(plain), "network": f"{triads} + outAct"}
    models |= {name: real_cases()[name] for name in RECODED}
    if glasgow:
        from benchmarks.glasgow import glasgow_cases

        models |= dict(glasgow_cases(glasgow))
    return models


def timed(clock, call, **arguments):
    start = clock()
    return call(**arguments), clock() - start


def whole_process(model, folder, cache="kept"):
    """Return the seconds to start Python, read the panel, fit and print."""
    tw.save(model["panel"], folder / "panel.tiewise")
    options = {name: value for name, value in model.items() if name != "panel"}
    code = f"import tiewise as tw; print(tw.saom(tw.load('panel.tiewise'), **{options!r}, seed=1))"
    return startup.run(["-c", code], folder, cache)[0]


def own_runs(model, folder):
    """Return our mean seconds, and the fits."""
    tw.saom(**model, seed=0)
    fits, warm = zip(*(timed(time.perf_counter, tw.saom, **model, seed=seed) for seed in SEEDS), strict=True)
    cpu = [timed(time.process_time, tw.saom, **model, seed=seed, threads=1)[1] for seed in SEEDS]
    whole_process(model, folder)
    return {"warm": np.mean(warm), "cpu": np.mean(cpu), "process": whole_process(model, folder)}, fits


def peer_runs(spec):
    """Return RSiena's seconds and its converged fits: as a whole process, then warm on one core, and on all cores."""
    cores = len(os.sched_getaffinity(0))
    jobs = [rsiena.job(spec, runs=MOST_RUNS, seed=seed, cores=k) for seed, k in enumerate([1, 1, cores], 1)]
    [first], process = timed(time.perf_counter, rsiena.run_all, jobs=jobs[:1])
    first["seconds"] = process - first.get("lost_seconds", 0)
    answers = [first, *rsiena.run_all([rsiena.job(spec, "simulate", n3=10), *jobs[1:]])[1:]]
    first, warm, shared = fits = [x if (x.get("convergence") or np.inf) < MAX_RATIO else {} for x in answers]
    seconds = {"warm": warm.get("seconds"), "cpu": warm.get("cpu_seconds"), "cluster": shared.get("seconds")}
    return seconds | {"process": first.get("seconds")}, list(filter(None, fits))


def errors(fits, peers):
    """Return each side's spread over seeds, of estimates and of effects' standard errors, and the gap between them."""
    se, effects = np.mean([fit.se for fit in fits], axis=0), (fits[0].roles != "rate").to_numpy()
    sides = {"ours": [{"coef": fit.coef, "se": fit.se} for fit in fits], "RSiena's": peers}
    found = {}
    for title, part, among in [("estimates", "coef", se > 0), ("standard errors", "se", effects & (se > 0))]:
        for side, runs in sides.items():
            shares = pd.DataFrame(np.array([run[part] for run in runs], float).reshape(-1, len(se)) / se).loc[:, among]
            found[f"{title}, {side}"] = shares.var().mean() ** 0.5
    if peers:
        gaps = np.mean([fit.coef for fit in fits], axis=0) - np.mean([peer["coef"] for peer in peers], axis=0)
        found["largest gap"] = np.nanmax(np.abs(gaps / se))
    return found


def table(rows, title, form, index="model"):
    frame = pd.DataFrame.from_dict(rows, orient="index", dtype=float).dropna(axis="columns", how="all")
    return Table(frame.rename_axis(index), title, dict.fromkeys(frame, form) | dict.fromkeys(["simulations"], ",.0f"))


def compared(runs):
    """Tabulate, by model, our seconds and fits and RSiena's."""
    titles = {"warm": "warm call", "cpu": "CPU, one thread", "process": "whole process", "cluster": "on both cores"}
    seconds, ratios, noise, again = {}, {}, {}, {}
    for name, (own, fits, peer, peers) in runs.items():
        seconds[name] = {titles[key]: own[key] for key in own} | {f"RSiena {titles[key]}": peer[key] for key in peer}
        ratios[name] = {titles[key]: (peer[key] or np.nan) / own.get(key, own["warm"]) for key in peer}
        noise[name] = errors(fits, peers)
        counts = {"converged fits": len(peers)} | {key: sum(x[key] for x in peers) for key in ("runs", "breakdowns")}
        again |= {name: counts} if peer and list(counts.values()) != [3, 3, 0] else {}
    frame = pd.DataFrame(ratios).T
    ratios |= {"Geometric mean": dict(np.exp(np.log(frame).mean())), "Lowest": dict(frame.min())}
    noise["Root mean square"] = dict((pd.DataFrame(noise).T ** 2).mean() ** 0.5)
    return [
        *[table(ratios, "Times faster than RSiena", ".0f")] * bool(frame.size),
        table(seconds, "Seconds", ".2f"),
        *[table(again, "Where RSiena needed more than one run for a fit", ".0f")] * bool(again),
        table(noise, "Monte Carlo errors, in standard errors", ".3f"),
    ]


def beside_peer(models, folder, with_peer):
    runs = {}
    for name, model in models.items():
        own, fits = own_runs(model, folder)
        runs[name] = own, fits, *(peer_runs(fits[0].spec) if with_peer else ({}, []))
    return compared(runs)


def first_fit(models, folder):
    """Time processes with an empty compile cache, against the import of Numba, pandas and SciPy."""
    imports, rows = startup.typical(["-c", startup.IMPORTS], folder), {}
    for k, name in enumerate(["s50", "Knecht, with delinquency"]):
        first = whole_process(models[name], folder, f"empty {k}")
        rows[name] = {"first process": first, "the imports": imports, "times the imports": first / imports}
    return [table(rows, "A first fit, in seconds", ".1f")]


def large():
    panels = {f"{n:,} actors": (sparse_model(n).simulate(seed=2)[0], SPARSE) for n in (100, 1000)}
    panels |= {f"{count} classes of 25": classrooms(count) for count in (10, 100)}
    rows = {}
    for name, (panel, network) in panels.items():
        tw.saom(panel, network, seed=0)
        runs = [timed(time.process_time, tw.saom, panel=panel, network=network, seed=k, threads=1) for k in (1, 2, 3)]
        rows[name] = {
            "CPU seconds": np.mean([run[1] for run in runs]),
            "simulations": np.mean([run[0].n_simulations for run in runs]),
        }
    return [table(rows, "Larger panels", ".2f", "panel")]


def classrooms(count):
    """Return a panel of classes of 25 pupils, and its formula."""
    coef = {"rate 1": 4, "density": -1.3, "recip": 1.8, "gwespFF": 1.0, "outAct": -0.12}
    network, empty = " + ".join(list(coef)[1:]), tw.Network.empty(25, directed=True)
    start = tw.Panel.stack([tw.Panel.from_waves([empty, empty])] * count)
    rates = {f"rate 1 (group {k})": coef["rate 1"] for k in range(1, count + 1)}
    for seed in range(4):
        panel = tw.SAOM.of(start, network, coef=rates | dict(list(coef.items())[1:])).simulate(seed=seed)[0]
        start = panel.pick([2, 2])
    return panel, network


def steps():
    """Time a turn, with the statistics and the restart shared out among the turns."""
    variants = {"": {}, " + inPop": {"inPop": -0.02}, " + simX('age')": {"simX(age)": 0.5}}
    variants[" + egoXaltX('age') + inPop"] = {"egoXaltX(age)": 0.3, "inPop": -0.02}
    rows = {}
    for n in (100, 1_000, 10_000, 100_000):
        rows[f"{n:,}"], grown = {}, sparse_model(n)
        for extra, coef in variants.items():
            model = tw.SAOM.of(grown.panel, SPARSE + extra, coef=dict(grown.coef) | coef)
            plan, theta = model.spec.plans[0], np.tile(model.theta, (1 + 20_000 // n, 1))
            seconds = timed(time.process_time, Simulator(plan).run, theta=theta, rng=stream(1))[1]
            rows[f"{n:,}"][extra.strip() or "plain"] = 1e6 * seconds / len(theta) / expected_turns(plan, theta[0])
    return [table(rows, "Microseconds for one turn", ".1f", "actors")]


def questions(model):
    fit = tw.saom(**model, seed=1)
    fit.gof(draws=20)
    calls = ["selection_test", "influence_test", "time_test", "gof", "decompose"]
    rows = {name: {"seconds": timed(time.perf_counter, getattr(fit, name), seed=1)[1]} for name in calls}
    return [table(rows, "Questions to the Knecht fit", ".2f", "call")]


def main(folder):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--alone", action="store_true", help="leave RSiena out")
    parser.add_argument("--glasgow", help="a folder with the Glasgow-*.RData files, for four more models")
    asked = parser.parse_args()
    models = real_models(asked.glasgow)
    parts = {
        "peer": lambda: beside_peer(models, folder, not asked.alone and rsiena.installed()),
        "first": lambda: first_fit(models, folder),
        "large": large,
        "steps": steps,
        "questions": lambda: questions(models["Knecht, with delinquency"]),
    }
    for name in asked.parts or parts:
        print(tw.render(Summary(name, parts[name]()), "markdown"), end="\n\n", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
