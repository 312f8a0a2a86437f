"""Refit actor-oriented models to panels simulated from known parameters.

python -m verification.saom [network] [one_class] [one_year] [causes] [kinds] [--replicates 1000] [--seed 1]

With a behaviour, replicates alternate between selection without influence and the reverse. Each fits both.
The kinds take their first waves and their true values from fits to real data.
"""

import re
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import tiewise as tw
from tiewise.engine.random import generator
from tiewise.engine.work import Runner
from tiewise.estimation.moments.covariances import Moments
from tiewise.estimation.moments.equations import Equations
from tiewise.models.checkpoint import Journal
from tiewise.models.saom.sampler import PeriodSampler
from tiewise.results import Table
from verification.common import attempt, each, finite, main, recovery, scored

CLASS, YEAR = 30, 100
NETWORK, BEHAVIOR = "density + recip + gwespFF + outAct + simX('z')", {"z": "linear + quad + avSim"}
SELECTION, INFLUENCE = "simX(z)", "z: avSim"
TIES = {"rate 1": 3, "rate 2": 3, "density": -1.3, "recip": 1.8, "gwespFF": 1.0, "outAct": -0.12}
SHAPE = {"z: rate 1": 1.0, "z: rate 2": 1.0, "z: linear": 0.0, "z: quad": -0.05}
SCENARIOS = [{SELECTION: 1.5, INFLUENCE: 0.0}, {SELECTION: 0.0, INFLUENCE: 2.5}]
KINDS = [f"Knecht, undirected, type {number}" for number in range(2, 7)]
KINDS += ["Knecht, two-mode", "s50, two networks", "s50, joiners and leavers", "Knecht, diffusion"]


def simulated(truth, behavior, n, rng):
    """Return a model, and three waves from it. The first wave is grown from no ties."""
    values = rng.permutation(np.arange(n) % 5 + 1)
    empty = tw.Network.empty(n, directed=True).with_attributes(z1=values, z2=values, z3=values)

    def model(wave, coef):
        return tw.SAOM.of(tw.Panel.from_waves([wave] * 3, {"z": ["z1", "z2", "z3"]}), NETWORK, behavior, coef=coef)

    growing = truth | {"rate 2": 10} | ({"z: rate 2": 0} if behavior else {})
    grown = model(empty, growing).sample(seed=int(rng.integers(2**31)))[0]
    source = model(empty.with_pairs(grown.pairs), truth)
    return source, source.simulate(seed=int(rng.integers(2**31)))[0]


def coevolving(n, seed, number):
    """Return the true model of a simulated panel, under that panel's own centring."""
    truth, rng = TIES | SHAPE | SCENARIOS[number % 2], generator(seed, number % 2, number // 2)
    source, panel = simulated(truth, BEHAVIOR, n, rng)
    recentred = tw.SAOM.of(panel, NETWORK, BEHAVIOR, coef=truth)
    old, new = (model.spec.covariates.column("z", None) for model in (source, recentred))
    truth["density"] += truth[SELECTION] * (new.mean_similarity - old.mean_similarity)
    truth["z: linear"] += 2 * truth["z: quad"] * (new.mean - old.mean)
    return tw.SAOM.of(panel, NETWORK, BEHAVIOR, coef=truth)


def refit_network(seed, number):
    source, panel = simulated(TIES | {SELECTION: 1.5}, None, CLASS, generator(seed, number))
    return scored(tw.saom(panel, NETWORK, seed=number), source.coef)


def network(replicates, seed):
    return [recovery({"network only": each(refit_network, [(seed, k) for k in range(replicates)])})]


def refit(n, seed, number):
    """Return the scored fit or its error, and the p-values of the effect that is absent."""
    true, absent = coevolving(n, seed, number), (INFLUENCE, SELECTION)[number % 2]
    fit, p_values = attempt(tw.saom, true.panel, NETWORK, BEHAVIOR, score_tests=False, seed=number), {}
    failed = isinstance(fit, Exception)

    def score_test():
        tested = tw.saom(true.panel, NETWORK, BEHAVIOR, fixed={absent: 0}, seed=number) if failed else fit
        p_values[f"score test of {absent}"] = tested.score_test(absent).p_value

    if n == CLASS:
        attempt(score_test)
    if failed:
        return fit, p_values
    return scored(fit, true.coef), p_values | {f"Wald test of {absent}": fit.p_values[absent]}


def with_behavior(n, replicates, seed):
    refits, tests = zip(*Runner().map(refit, [(n, seed, k) for k in range(replicates)]), strict=True)
    p = pd.DataFrame(list(tests)).sort_index(axis="columns")
    levels = {"tests": p.count(), "at 5%": (p < 0.05).sum() / p.count(), "at 10%": (p < 0.1).sum() / p.count()}
    errors = [re.split(r": no finite|: the waves| in \d", str(one))[0] for one in refits if isinstance(one, Exception)]
    return [
        recovery({f"{n} actors": refits}),
        Table(pd.DataFrame(levels), "Rejections of the effect that is absent", {"at 5%": ".1%", "at 10%": ".1%"}),
        Table(pd.Series(errors, dtype=str).value_counts().rename_axis("error").to_frame(), "Fits without an estimate"),
    ]


def one_class(replicates, seed):
    return with_behavior(CLASS, replicates, seed)


def one_year(replicates, seed):
    return with_behavior(YEAR, replicates, seed)


def refit_kind(source, seed, number):
    [panel] = source.simulate(seed=int(generator(seed, number).integers(2**31)))
    options = {"model_type": source.model_type, "score_tests": False, "seed": number, "threads": 1}
    fit = tw.saom(panel, source.formula, source.behavior, **options)
    return scored(fit, source.coef)[fit.free]  # the rate of a period without change has no interval


def kinds(replicates, seed):
    sys.path.append(str(Path(__file__).parents[1] / "tests"))
    from saom_real import real_cases

    sources = {name: tw.saom(**real_cases()[name], seed=seed) for name in KINDS}
    refits = {name: each(refit_kind, [(fit, seed, k) for k in range(replicates)]) for name, fit in sources.items()}
    rows = {}
    for name, own in refits.items():
        found = pd.concat(finite(own)).groupby(level=0)
        covered, bias = found["covered"].mean(), (found["error"].mean() / found["error"].std()).abs().max()
        held = sum(len(sources[name].coef) - len(one) for one in finite(own))
        rows[name] = [covered.mean(), covered.min(), covered.max(), bias, len(own) - len(finite(own)), held]
    frame = pd.DataFrame(rows, ["coverage", "lowest", "highest", "largest bias / sd", "no estimate", "rates of 0"]).T
    formats = dict(zip(frame, [".1%", ".1%", ".1%", ".2f", ".0f", ".0f"], strict=True))
    return [Table(frame.rename_axis("Model"), "Coverage over all coefficients", formats), recovery(refits)]


def equations_at(model, size):
    blocks = PeriodSampler(model.spec, Journal(2**31), Runner()).draw(model.theta, size)
    return Equations(Moments(blocks, model.spec.index), np.ones(len(model.coef), bool))


def dissected(seed, number):
    """Return the errors of one fit and of one Newton step from the truth, each in its own standard errors."""
    true = coevolving(CLASS, seed, number)
    at_truth = equations_at(true, 1500)
    found = {"linear z": -at_truth.gain @ at_truth.deviation / at_truth.se}
    if not isinstance(
        fit := attempt(tw.saom, true.panel, NETWORK, BEHAVIOR, score_tests=False, seed=number), Exception
    ):
        found |= {"Wald z": (fit.coef - true.coef) / fit.se, "growth": fit.se / at_truth.se}
        if number % 7 == 0:
            found["noise"] = fit.se / equations_at(fit, 20_000).se
    return pd.DataFrame(found, true.coef.index).loc[["z: linear", "z: quad", INFLUENCE]]


def causes(replicates, seed):
    """Say whether wide intervals come from noisy derivatives, from curved equations or from the fits that fail."""
    found = pd.concat(Runner().map(dissected, [(seed, k) for k in range(replicates // 5)]))

    def by_term(column, rows=slice(None)):
        return found.loc[rows, column].groupby(level=0, sort=False)

    fitted = found["Wald z"].notna()
    rows = {
        "Standard error over that from 20,000 simulations, mean": by_term("noise").mean(),
        "Spread of the linear z": by_term("linear z").std(),
        "Spread of the linear z, where there is a fit": by_term("linear z", fitted).std(),
        "Spread of the Wald z": by_term("Wald z").std(),
        "Standard error over that at the truth, median": by_term("growth").median(),
        "The same, where the linear z is beyond 1.5": by_term("growth", found["linear z"].abs() > 1.5).median(),
    }
    return [Table(pd.DataFrame(rows).T, f"The behaviour effects of {replicates // 5} classes")]


if __name__ == "__main__":
    main(__doc__, network, one_class, one_year, causes, kinds)
