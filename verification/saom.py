"""Refit actor-oriented models to panels simulated from known parameters: ``python -m verification.saom``.

One scenario has selection and no influence, and the other the reverse. Each replicate fits the model with both.
"""

import argparse
import re

import numpy as np
import pandas as pd

import tiewise as tw
from tiewise.engine.random import generator
from tiewise.engine.work import Runner
from tiewise.results import Summary, Table

NETWORK, BEHAVIOR = "density + recip + gwespFF + outAct + simX('z')", {"z": "linear + quad + avSim"}
SELECTION, INFLUENCE = "simX(z)", "z: avSim"
COMMON = {"rate 1": 3, "rate 2": 3, "density": -1.3, "recip": 1.8, "gwespFF": 1.0, "outAct": -0.12}
COMMON |= {"z: rate 1": 1.0, "z: rate 2": 1.0, "z: linear": 0.0, "z: quad": -0.05}
SCENARIOS = {"selection only": {SELECTION: 1.5, INFLUENCE: 0.0}, "influence only": {SELECTION: 0.0, INFLUENCE: 2.5}}


def simulated(truth, n, rng):
    """Return a panel of three waves, and the true coefficients under that panel's own centring."""
    values = rng.permutation(np.arange(n) % 5 + 1)
    first = tw.Network.empty(n, directed=True).with_attributes(z1=values, z2=values, z3=values)

    def model(wave, coef):
        return tw.SAOM.of(tw.Panel.from_waves([wave] * 3, {"z": ["z1", "z2", "z3"]}), NETWORK, BEHAVIOR, coef=coef)

    grown = model(first, truth | {"rate 2": 10, "z: rate 2": 0}).sample(seed=int(rng.integers(2**31)))[0]
    source = model(first.with_pairs(grown.pairs), truth)
    panel = source.simulate(seed=int(rng.integers(2**31)))[0]
    refitted = tw.SAOM.of(panel, NETWORK, BEHAVIOR, coef=truth)
    old, new = (each.spec.covariates.column("z", None) for each in (source, refitted))
    coef = source.coef.copy()
    coef["density"] += truth[SELECTION] * (new.mean_similarity - old.mean_similarity)
    coef["z: linear"] += 2 * truth["z: quad"] * (new.mean - old.mean)
    return panel, coef


def replicate(scenario, n, seed, number, tested):
    """Return each coefficient's error and standard error, and the p-values of the effect that is absent."""
    rng = generator(seed, list(SCENARIOS).index(scenario), number)
    panel, truth = simulated(COMMON | SCENARIOS[scenario], n, rng)
    absent, found = INFLUENCE if scenario == "selection only" else SELECTION, {"scenario": scenario}
    model = panel, NETWORK, BEHAVIOR
    try:
        fit = tw.saom(*model, seed=number)
        found["covered"] = truth.between(*fit.conf_int().T.to_numpy())
        found |= {"error": fit.coef - truth, "se": fit.se, "Wald": fit.p_values[absent]}
    except tw.EstimationError as error:
        found["failure"] = re.split(r": no finite|: the waves| in \d", str(error))[0]
    if tested:
        try:
            restricted = tw.saom(*model, fixed={absent: 0}, seed=number) if "failure" in found else fit
            found["score"] = restricted.score_test(absent).p_value
        except tw.EstimationError:
            found["score"] = np.nan
    return found


def recovery(results):
    errors, ses, covered = (
        pd.DataFrame([dict(each[key]) for each in results if key in each]) for key in ("error", "se", "covered")
    )
    columns = {
        "mean error": errors.mean(),
        "median error": errors.median(),
        "SD": errors.std(),
        "median SE": ses.median(),
    }
    return pd.DataFrame(columns | {"coverage": covered.mean()}).rename_axis("term")


def levels(results):
    rows = {}
    for scenario, test in [(scenario, test) for scenario in SCENARIOS for test in ("score", "Wald")]:
        p = pd.Series([each.get(test) for each in results if each["scenario"] == scenario], dtype=float).dropna()
        absent = "influence" if scenario == "selection only" else "selection"
        rows[f"{test} test of {absent}, with {scenario}"] = {
            "tests": len(p),
            "at 5%": (p < 0.05).mean(),
            "at 10%": (p < 0.1).mean(),
        }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("rejected")


def report(results):
    failures = pd.Series([each["failure"] for each in results if "failure" in each], dtype=str).value_counts()
    percent = dict.fromkeys(["coverage", "at 5%", "at 10%"], ".1%")
    tables = [
        Table(levels(results), "Rejections of the effect that is absent", percent),
        Table(recovery(results), "Recovery, over both scenarios", percent),
        Table(
            failures.rename_axis("error").to_frame(), f"Fits without an estimate: {failures.sum()} of {len(results)}"
        ),
    ]
    return Summary("Actor-oriented models", tables)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replicates", type=int, default=500, help="for each scenario")
    parser.add_argument("--tested", type=int, default=300, help="how many of them also get a score test")
    parser.add_argument("--actors", type=int, default=30)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--threads", type=int)
    asked = parser.parse_args()
    units = [
        (name, asked.actors, asked.seed, k, k < asked.tested) for name in SCENARIOS for k in range(asked.replicates)
    ]
    results = Runner(asked.threads).map(replicate, units)
    print(tw.render(report(results), "markdown"))


if __name__ == "__main__":
    main()
