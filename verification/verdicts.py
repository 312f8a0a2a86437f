"""How often are the study's verdicts right? Networks are simulated with and without each effect.

Only the parts of a study that decide a verdict are run: the deciding model, its tests, and the study's own rule.
"""

import argparse
from collections import Counter

import numpy as np
import pandas as pd

import tiewise as tw
from tiewise.results import Summary, Table
from tiewise.workflow.chance import Chance
from tiewise.workflow.dynamics import MAIN, Coevolution, Dynamics, fit_main
from tiewise.workflow.hypotheses import hypotheses
from tiewise.workflow.judge import judge
from tiewise.workflow.lab import Lab
from tiewise.workflow.ladder import CIRCUIT, Ladder, fit_rung, formulas, weighted
from tiewise.workflow.question import DEFAULT_DECAY, ask

NO_CHANCE = Chance({}, {}, {}, {})
TERMS = {
    "homophily": ("nodematch('kind')", 0.9),
    "reciprocity": ("mutual", 1.6),
    "transitivity": (weighted("gwesp", DEFAULT_DECAY), 0.55),
    "popularity": (weighted("gwidegree", DEFAULT_DECAY), -3.0),
}
BASELINES = {
    (): -2.1,
    ("homophily",): -2.6,
    ("reciprocity",): -2.4,
    ("transitivity",): -2.68,
    ("popularity",): -1.38,
    ("homophily", "reciprocity", "transitivity"): -3.52,
}
"""The coefficient of edges that gives each set of effects a mean degree of about 3."""
NETWORK, BEHAVIOR = "density + recip + transTrip + cycle3 + simX('z')", {"z": "linear + quad + avSim"}
CHANGE = {"rate 1": 5, "rate 2": 5, "density": -2.3, "recip": 1.8, "transTrip": 0.35, "cycle3": -0.3}
CHANGE |= {"z: rate 1": 2, "z: rate 2": 2, "z: linear": 0, "z: quad": 0}
OVER_TIME = {("selection",): {"simX(z)": 1.5, "z: avSim": 0}, ("influence",): {"simX(z)": 0, "z: avSim": 6}}


def one_wave(effects, count, seed):
    nodes = tw.Network.empty(30, directed=True).with_attributes(kind=list("ab") * 15)
    formula = " + ".join(["edges", *(TERMS[name][0] for name in effects)])
    model = tw.ERGM(nodes, formula, [BASELINES[effects], *(TERMS[name][1] for name in effects)])
    for k, net in enumerate(model.sample(count, seed=seed, threads=1)):
        question = ask(net, "kind", None, None, DEFAULT_DECAY, None)
        ladder = Ladder({CIRCUIT: fit_rung(Lab(k, 120, 1, None), net, CIRCUIT, formulas(net, question)[CIRCUIT])})
        yield from (judge(each, NO_CHANCE, ladder, None) for each in hypotheses(net, net, question))


def waves(effects, count, seed):
    rng = np.random.default_rng(seed)
    first = tw.FixedDyads(50, 45, 70).sample(seed=seed)[0].with_attributes(z=rng.integers(1, 6, 50))
    start = tw.Panel((first,) * 3, varying=("z",))
    model = tw.SAOM.of(start, NETWORK, BEHAVIOR, coef=CHANGE | OVER_TIME[effects])
    for k, panel in enumerate(model.simulate(count, seed=seed, threads=1)):
        question, lab = ask(panel, None, None, "z", DEFAULT_DECAY, None), Lab(k, 120, 1, None)
        dynamics = Dynamics({}, {})
        if (fit := fit_main(lab, panel, question)) is not None:
            tests = [lab.attempt(test, "", fit, test, "z") for test in ("selection_test", "influence_test")]
            dynamics = Dynamics({MAIN: fit}, {}, {"z": Coevolution(*tests, None, None, None)})
        asked = [each for each in hypotheses(panel, panel.wave(3), question) if each.attribute]
        yield from (judge(each, NO_CHANCE, Ladder({}), dynamics) for each in asked)


def tally(scenarios, run, count, seed):
    rows = {}
    for number, effects in enumerate(scenarios):
        for verdict in run(effects, count, seed + number):
            kind = verdict.hypothesis.partition(":")[0]
            row = rows.setdefault((kind, "present" if kind in effects else "absent"), Counter())
            row.update(["networks", verdict.outcome if verdict.test else "not tested"])
            row["borderline"] += verdict.borderline
    columns = ["supported", "contradicted", "undecided", "not tested", "borderline"]
    frame = pd.DataFrame(rows.values(), pd.MultiIndex.from_tuples(rows, names=["hypothesis", "effect"])).sort_index()
    shares = frame.reindex(columns=columns).fillna(0).div(frame["networks"], axis=0)
    table = Table(frame[["networks"]].join(shares), formats=dict.fromkeys(columns, ".1%"))
    return tw.render(Summary("", [table]), "markdown")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--networks", type=int, default=120, help="for each of six sets of effects")
    parser.add_argument("--panels", type=int, default=25, help="with selection only, and with influence only")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    for scenarios, run, count in [(BASELINES, one_wave, options.networks), (OVER_TIME, waves, options.panels)]:
        if count:
            print(tally(scenarios, run, count, options.seed), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
