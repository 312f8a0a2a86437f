"""Check ERGM fits against known truth, and against each other over seeds.

python -m verification.ergm [coverage] [temporal] [tapered] [seeds] [--replicates 1000] [--seed 1]
"""

from dataclasses import replace

import numpy as np
import pandas as pd

import tiewise as tw
from tiewise.engine.work import Runner
from tiewise.network.pairs import union, without
from tiewise.results import Table
from verification.common import each, main, recovery, scored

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


def refit(net, formula, truth, seed, options):
    return scored(tw.ergm(net, formula, seed=seed, **options), truth)


def refits(data, formula, truth, seed, **options):
    return each(refit, [(one, formula, truth, seed + k, options) for k, one in enumerate(data)])


def coverage(replicates, seed):
    found = {}
    for family, (net, formula, truth) in FAMILIES.items():
        constraints = "bd(maxout=5)" if family == "capped" else None
        draws = tw.ERGM(net, formula, truth, constraints).sample(replicates, seed=seed)
        if family == "missing ties":
            draws = [draw.mark(nonrespondents=np.arange(net.n_nodes) < 4) for draw in draws]
        found[family] = refits(draws, formula, truth, seed, constraints=constraints)
    return [recovery(found)]


def temporal(replicates, seed):
    """From one first wave, ties form by an ERGM that forces the old ones, and last by one that allows no others."""
    first = tw.ERGM(nodes(30, True), f"edges + mutual + {GW} + twopath", [-1.8, 1.5, 0.5, -0.1]).sample(seed=seed)[0]
    form, persist, truth = (
        f"edges + mutual + {GW}",
        "edges + nodematch('kind') + mutual",
        [-3.6, 1.4, 0.3, -0.2, 0.6, 1.2],
    )
    others = without(np.argwhere(~np.eye(first.n_nodes, dtype=bool)), first.pairs)
    formed = tw.ERGM(replace(first, forced=first.pairs), form, truth[:3]).sample(replicates, seed=seed + 1)
    kept = tw.ERGM(replace(first, impossible=others), persist, truth[3:]).sample(replicates, seed=seed + 2)
    later = [union(without(a.pairs, first.pairs), b.pairs) for a, b in zip(formed, kept, strict=True)]
    panels = [tw.Panel.from_waves([first, first.with_pairs(ties)]) for ties in later]
    return [recovery({"temporal": refits(panels, f"Form(~{form}) + Persist(~{persist})", truth, seed)})]


def tapered(replicates, seed):
    """A taper is centred on the data, so the truth is a tapered model centred on its own mean: a tapered fit."""
    net = tw.ERGM(nodes(40), f"edges + nodematch('kind') + {GW}", [-3.6, 0.7, 0.8]).sample(seed=seed)[0]
    formula = "edges + nodematch('kind') + triangle"
    truth = tw.ergm(net, formula, taper=True, seed=seed)
    return [recovery({"tapered": refits(truth.sample(replicates, seed=seed), formula, truth.coef, seed, taper=True)})]


def reseeded(net, formula, seed):
    fit = tw.ergm(net, formula, seed=seed)
    return [*fit.coef, fit.loglik], [*fit.mc_error, fit.loglik_mc_error]


def seeds(replicates, seed):
    sparse = tw.ERGM(nodes(600), f"edges + nodematch('kind') + {GW}", [-6.6, 1, 1.5]).sample(seed=seed)[0]
    by_degree = f"edges + nodematch('kind') + {GW} + gwdegree(1, fixed=TRUE)"
    larger = tw.ERGM(nodes(2000), by_degree, [-8.2, 1, 1.7, 0.5]).sample(seed=seed)[0]
    monks, rows = tw.datasets.load("sampson").wave(3), {}
    for name, net, formula in [
        ("Florentine, Markov", tw.datasets.load("florentine"), "edges + kstar(2:3) + triangle"),
        ("Sampson, circuit", monks, f"edges + mutual + {GW} + twopath"),
        ("Sampson, missing ties", monks.mark(nonrespondents=np.arange(18) < 2), f"edges + mutual + {GW}"),
        ("600 nodes, with controls", sparse, f"edges + nodematch('kind') + {GW}"),
        ("2,000 nodes, with controls for degrees", larger, by_degree),
    ]:
        units = [(net, formula, seed + k) for k in range(max(replicates // 10, 10))]
        values, errors = np.transpose(Runner().map(reseeded, units), (1, 0, 2))
        ratios = values.std(axis=0, ddof=1) / np.sqrt((errors**2).mean(axis=0))
        rows[name] = {
            "lowest coefficient": ratios[:-1].min(),
            "highest": ratios[:-1].max(),
            "log-likelihood": ratios[-1],
        }
    return [Table(pd.DataFrame(rows).T, f"Spread over {len(units)} seeds, over the reported Monte Carlo error")]


if __name__ == "__main__":
    main(__doc__, coverage, temporal, tapered, seeds)
