"""Check ERGM fits against known truth, against each other over seeds, and on odd input.

python -m verification.ergm [coverage] [seeds] [odd] [--replicates 1000] [--seed 1]
"""

import argparse
import time
import warnings
from collections import Counter

import numpy as np
import pandas as pd

import tiewise as tw
from tiewise.engine import progress
from tiewise.engine.work import Runner
from tiewise.errors import BudgetError
from tiewise.results import Summary, Table
from tiewise.terms.definition import TERMS, kind_of
from tiewise.terms.design import parameters

GW = "gwesp(0.5, fixed=TRUE)"


def nodes(n, directed=False, **options):
    if options.pop("two_mode", False):
        net = tw.Network.from_matrix(np.zeros((2 * n // 3, n - 2 * n // 3)), two_mode=True)
    else:
        net = tw.Network.empty(n, directed=directed)
    net = net.with_attributes(kind=np.arange(n) % 2, x=np.sin(np.arange(n)), room=np.arange(n) // 15)
    return net.with_groups("room") if options.get("groups") else net


FAMILIES = {
    "Bernoulli": (nodes(30), "edges + nodematch('kind') + absdiff('x')", [-1.8, 0.8, -0.4]),
    "dyadic": (nodes(30, True), "edges + nodematch('kind') + mutual", [-2.6, 0.7, 1.6]),
    "Markov": (nodes(40), "edges + nodematch('kind') + kstar(2) + triangle", [0.6, 0.5, -0.3, 0.25]),
    "social circuit": (nodes(40), f"edges + nodematch('kind') + {GW}", [-3.2, 0.7, 0.5]),
    "directed circuit": (nodes(30, True), f"edges + mutual + {GW} + twopath", [-2.3, 1.5, 0.5, -0.1]),
    "missing ties": (nodes(30, True), f"edges + mutual + {GW} + twopath", [-2.3, 1.5, 0.5, -0.1]),
    "capped": (nodes(30, True), f"edges + mutual + {GW}", [-2.5, 1.5, 0.5]),
    "two-mode": (nodes(45, two_mode=True), "edges + b1cov('x') + gwb1dsp(0.5, fixed=TRUE)", [-1.0, 0.4, -0.1]),
    "groups": (nodes(60, groups=True), f"edges + nodematch('kind') + {GW}", [-2.2, 0.6, 0.3]),
    "curved": (nodes(60), "edges + gwesp(0.7) + kstar(2)", [-2.2, 0.9, 0.7, -0.12]),
}


def refit(family, net, seed):
    formula, constraints = FAMILIES[family][1], "bd(maxout=5)" if family == "capped" else None
    if family == "missing ties":
        net = net.mark(nonrespondents=np.arange(net.n_nodes) < 4)
    try:
        fit = tw.ergm(net, formula, constraints=constraints, seed=seed)
    except tw.EstimationError:
        return None
    return fit.coef.to_numpy(), fit.se.to_numpy()


def coverage(replicates, seed):
    rows = {}
    for family, (net, formula, truth) in FAMILIES.items():
        model = tw.ERGM(net, formula, truth, "bd(maxout=5)" if family == "capped" else None)
        units = [(family, draw, seed + k) for k, draw in enumerate(model.sample(replicates, seed=seed))]
        fits = [fit for fit in Runner().map(refit, units) if fit is not None and np.isfinite(fit[0]).all()]
        coef, se = np.transpose(fits, (1, 0, 2))
        for k, name in enumerate(model.coef.index):
            errors = coef[:, k] - truth[k]
            rows[f"{family}: {name}"] = {
                "truth": truth[k],
                "bias": errors.mean(),
                "bias / sd": errors.mean() / errors.std(),
                "coverage": np.mean(np.abs(errors) <= 1.96 * se[:, k]),
                "no estimate": replicates - len(fits),
            }
    return Table(pd.DataFrame(rows).T, "Recovery of known coefficients", {"coverage": ".1%", "no estimate": ".0f"})


def reseeded(net, formula, seed):
    fit = tw.ergm(net, formula, seed=seed)
    return [*fit.coef, fit.loglik], [*fit.mc_error, fit.loglik_mc_error]


def seeds(replicates, seed):
    sparse = tw.ERGM(nodes(600), f"edges + nodematch('kind') + {GW}", [-6.6, 1, 1.5]).sample(seed=seed)[0]
    monks, rows = tw.datasets.load("sampson").wave(3), {}
    for name, net, formula in [
        ("Florentine, Markov", tw.datasets.load("florentine"), "edges + kstar(2:3) + triangle"),
        ("Sampson, circuit", monks, f"edges + mutual + {GW} + twopath"),
        ("Sampson, missing ties", monks.mark(nonrespondents=np.arange(18) < 2), f"edges + mutual + {GW}"),
        ("600 nodes, with controls", sparse, f"edges + nodematch('kind') + {GW}"),
    ]:
        units = [(net, formula, seed + k) for k in range(max(replicates // 10, 10))]
        values, errors = np.transpose(Runner().map(reseeded, units), (1, 0, 2))
        ratios = values.std(axis=0, ddof=1) / np.sqrt((errors**2).mean(axis=0))
        rows[name] = {
            "lowest coefficient": ratios[:-1].min(),
            "highest": ratios[:-1].max(),
            "log-likelihood": ratios[-1],
        }
    return Table(pd.DataFrame(rows).T, f"Spread over {len(units)} seeds, over the reported Monte Carlo error")


def odd_network(rng):
    n, kind = int(rng.choice([2, 3, 4, 6, 9, 14])), rng.choice(["directed", "undirected", "two-mode"])
    cells = 1.0 * (rng.random((n, n)) < rng.choice([0, 0.1, 0.2, 0.3, 0.5, 0.9, 1]))
    cells[rng.random((n, n)) < rng.choice([0, 0, 0, 0, 0, 0.1, 0.1, 0.5, 1])] = np.nan
    if rng.random() < 0.2:
        cells[: n // 2, n // 2 :] = cells[n // 2 :, : n // 2] = 0
    if kind == "two-mode":
        net = tw.Network.from_matrix(cells[: n // 2, : n - n // 2], two_mode=True)
    else:
        cells = cells if kind == "directed" else np.triu(cells) + np.triu(cells, 1).T
        net = tw.Network.from_matrix(cells, directed=bool(kind == "directed"))
    return net.with_attributes(kind=rng.integers(2, size=n), x=rng.normal(size=n).round(1) * rng.choice([1, 1e6]))


def odd_term(net, rng):
    name = rng.choice([name for name, term in TERMS.items() if kind_of(net) in term.graphs])
    required = [key for key, each in parameters(TERMS[name]).parameters.items() if each.default is each.empty]
    if name.startswith(("gw", "dgw", "alt")):
        return f"{name}({rng.choice([0, 0.5, 2])}, fixed={rng.random() < 0.85})"
    attribute = "'x'" if "cov" in name or "diff" in name else "'kind'"
    return f"{name}({', '.join(attribute if key == 'attr' else str(rng.integers(1, 5)) for key in required)})"


def odd_case(seed, number):
    """Return how one random fit ended, and its seconds. Anything but a result or an error of ours is raised."""
    rng = np.random.default_rng([seed, number])
    net, start = odd_network(rng), time.thread_time()
    formula = " + ".join(["edges"] * (rng.random() < 0.9) + [odd_term(net, rng) for _ in range(rng.integers(1, 4))])
    options = {"taper": bool(rng.random() < 0.15), "seed": number}
    options["constraints"] = rng.choice([None] * 8 + ["edges", "degrees", "bd(maxout=6)"])
    try:
        with progress.budget(600):
            fit = tw.ergm(net, formula, **options)
            finite = np.isfinite(fit.coef)
            assert not fit.coef.isna().any() and (fit.se[finite] > 0).all() and np.isfinite(fit.se[finite]).all()
            assert "nan" not in str(fit).lower().split() and len(fit.sample(2, seed=1)) == 2
            assert fit.loglik_relative or fit.loglik <= 4 * fit.loglik_mc_error + 1e-6
        outcome = "a result" if finite.all() else "a result with infinite coefficients"
    except tw.TiewiseError as problem:
        if isinstance(problem, BudgetError):
            raise
        outcome = type(problem).__name__
    except Exception as problem:
        problem.add_note(f"case {number}: {formula} {options}")
        raise
    return outcome, time.thread_time() - start


def odd(replicates, seed):
    warnings.simplefilter("error")
    outcomes, seconds = zip(*Runner().map(odd_case, [(seed, number) for number in range(replicates)]), strict=True)
    counts = pd.Series(Counter(outcomes), name="cases").sort_values(ascending=False)
    return Table(counts.to_frame(), f"Random networks and formulas (the slowest took {max(seconds):.0f} s on one core)")


PARTS = {part.__name__: part for part in (coverage, seeds, odd)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; by default all")
    parser.add_argument("--replicates", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    asked = parser.parse_args()
    for part in asked.parts or PARTS:
        table = PARTS[part](asked.replicates, asked.seed)
        print(tw.render(Summary("ERGMs", [table]), "markdown"), end="\n\n", flush=True)
