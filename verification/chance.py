"""Calibrate the permutation tests, the logit's intervals, goodness of fit and the degree-preserving chain.

python -m verification.chance [levels] [coverage] [bootstrap] [gof] [mixing] [--replicates 1000] [--seed 1]
"""

import argparse
from contextlib import suppress

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr

import tiewise as tw
from tiewise.engine.random import stream
from tiewise.measures.graph import Graph
from tiewise.measures.similarity import degree_assortativity
from tiewise.measures.triads import closure
from tiewise.models.logit.covariance import KINDS
from tiewise.models.logit.fit import solve
from tiewise.models.logit.rows import regression_rows
from tiewise.models.random.swaps import Chain
from tiewise.network.pairs import contains
from tiewise.results import Summary, Table
from tiewise.terms.design import build

SIZES = (25, 70)
DRAWS = 99
AVERAGED = "edges + nodematch('kind') + absdiff('z') + nodeocov('z')", np.array([-1.5, 1.0, -0.4, 0.3])
ERGMS = {
    "directed circuit ERGM": (
        True,
        "edges + nodematch('kind') + mutual + gwesp(0.5, fixed=TRUE)",
        {25: [-3.0, 0.7, 1.5, 0.4], 70: [-4.0, 0.7, 2.0, 0.6]},
    ),
    "undirected circuit ERGM": (
        False,
        "edges + nodematch('kind') + gwesp(0.5, fixed=TRUE) + gwdsp(0.5, fixed=TRUE)",
        {25: [-2.0, 0.7, 0.6, -0.1], 70: [-3.2, 0.7, 0.8, -0.1]},
    ),
    "directed Markov ERGM": (
        True,
        "edges + mutual + ttriple + twopath",
        {25: [-1.4, 1.5, 0.25, -0.15], 70: [-2.2, 1.5, 0.3, -0.12]},
    ),
}


def actors(n, rng):
    """Return nodes in which ``x`` is correlated with ``z``, and ``echo`` with ``kind``."""
    z, kind = rng.normal(size=n), rng.permutation(np.arange(n) % 2)
    columns = {"z": z, "x": 0.7 * z + 0.7 * rng.normal(size=n), "kind": kind, "echo": kind ^ (np.arange(n) < n // 5)}
    return tw.Network.empty(n, directed=True).with_attributes(**columns)


def latent(n, rng):
    """Return standard normal values for the pairs: 25% of the variance is the sender's, 20% the receiver's, and the
    rest is correlated 0.6 within a dyad."""
    sender, noise, shared = rng.normal(size=n), rng.normal(size=(n, n)), np.triu(rng.normal(size=(n, n)))
    receiver = 0.3 * sender + 0.91**0.5 * rng.normal(size=n)
    return 0.5 * sender[:, None] + 0.2**0.5 * receiver + 0.55**0.5 * (0.6**0.5 * (shared + shared.T) + 0.4**0.5 * noise)


def tied(nodes, chances, rng):
    """Draw dependent ties with exactly the given marginal probabilities."""
    n = nodes.n_nodes
    return nodes.with_pairs(np.argwhere((ndtr(latent(n, rng)) < chances) & ~np.eye(n, dtype=bool)))


def predictors(nodes):
    z, kind = nodes.numbers("z"), nodes.numbers("kind")
    return np.broadcast_arrays(1.0, kind[:, None] == kind, abs(z[:, None] - z), z[:, None])


def null_p_values(n, rng):
    """Return one p-value of each permutation test, each for a true null."""
    nodes = actors(n, rng)
    x, options = predictors(nodes), {"draws": DRAWS, "seed": int(rng.integers(2**31)), "threads": 1}
    plain, by_kind = tied(nodes, 0.2, rng), tied(nodes, 0.1 + 0.25 * x[1], rng)
    found = {
        "homophily, categories": tw.homophily_test(plain, "kind", **options),
        "homophily, numbers": tw.homophily_test(plain, "z", **options),
        "homophily, within strata": tw.homophily_test(by_kind, "echo", strata="kind", **options),
        "QAP correlation": tw.qap_correlation(plain, tied(nodes, 0.3, rng), **options),
    }
    linear = 0.28 + 0.2 * x[1] - 0.035 * x[2] + 0.025 * x[3]
    for family, chances in {"linear": linear, "logistic": expit(np.tensordot(AVERAGED[1], x, 1))}.items():
        net = tied(nodes, chances, rng).with_covariates(near=x[1] + latent(n, rng))
        nulls = " + nodematch('echo') + absdiff('x') + nodeocov('x') + edgecov('near')"
        tests = list(tw.qap(net, AVERAGED[0] + nulls, family=family, **options).tests.items())
        found |= {f"{family} QAP, {name}": test for name, test in tests[-4:]}
    return {name: test.p_value for name, test in found.items()}


def levels(replicates, rng):
    rates = {
        f"{n} nodes": (pd.DataFrame([null_p_values(n, rng) for _ in range(replicates)]) <= 0.05).mean() for n in SIZES
    }
    return "Share of true nulls rejected at the 5% level", pd.DataFrame(rates)


def truths(n, replicates, rng):
    """Yield each setting's name, formula, true coefficients and networks."""
    formula, coef = AVERAGED
    chances = [
        (nodes, expit(np.tensordot(coef, predictors(nodes), 1)))
        for nodes in (actors(n, rng) for _ in range(replicates))
    ]
    yield "node and dyad effects", formula, coef, [tied(*each, rng) for each in chances]
    nets = [nodes.with_pairs(np.argwhere((rng.random((n, n)) < p) & ~np.eye(n, dtype=bool))) for nodes, p in chances]
    yield "independent ties", formula, coef, nets
    for name, (directed, formula, coefs) in ERGMS.items():
        nodes = tw.Network.empty(n, directed=directed).with_attributes(kind=np.arange(n) % 2)
        model = tw.ERGM(nodes, formula, coefs[n])
        yield name, formula, np.array(coefs[n]), model.sample(replicates, seed=int(rng.integers(2**31)), threads=1)


def coverage(replicates, rng):
    table = {}
    for n in SIZES:
        for name, formula, coef, nets in truths(n, replicates, rng):
            covered = []
            for net in nets:
                design = build(net, formula)
                with suppress(tw.EstimationError):
                    fit, influence = solve(design, regression_rows(design, 0))
                    if not fit.infinite.any():
                        errors = np.sqrt([np.diag(influence.covariance(kind)) for kind in KINDS])
                        covered.append(abs(fit.coef - coef) <= 1.959964 * errors)
            shares = np.mean(covered, axis=0)
            ranges = {kind: f"{row.min():.1%} to {row.max():.1%}" for kind, row in zip(KINDS, shares, strict=True)}
            table[f"{name}, {n} nodes"] = ranges | {"no finite fit": len(nets) - len(covered)}
    return "Coverage of 95% intervals: the least and the most over the coefficients", pd.DataFrame(table).T


def bootstrap(replicates, rng):
    table = {}
    for name, formula, coef, nets in truths(SIZES[0], replicates // 10, rng):
        covered = []
        for net in nets:
            with suppress(tw.EstimationError):
                fit = tw.logit(net, formula, se="bootstrap", draws=40, seed=1, threads=1)
                covered.append(abs(fit.coef - coef) <= 1.959964 * fit.se)
        shares = np.mean(covered, axis=0)
        table[name] = {"bootstrap": f"{shares.min():.0%} to {shares.max():.0%}", "failed": len(nets) - len(covered)}
    return f"Coverage by the bootstrap, {SIZES[0]} nodes, {replicates // 10} replicates", pd.DataFrame(table).T


def gof(replicates, rng):
    n, kind = 40, np.arange(40) % 2
    nodes = tw.Network.empty(n, directed=False).with_attributes(kind=kind)
    activity = np.exp(0.45 * np.sort(rng.normal(size=n)))
    uneven = 0.1 * np.outer(activity, activity) / activity.mean() ** 2
    few, seed = replicates // 5, int(rng.integers(2**31))
    settings = {
        "the model is true": tw.Bernoulli(nodes, 0.1).sample(replicates, seed=seed),
        "uneven activity": [nodes.with_pairs(np.argwhere(np.triu(rng.random((n, n)) < uneven, 1))) for _ in range(few)],
        "small world, p = 0.2": [
            nodes.with_pairs(net.pairs) for net in tw.SmallWorld(n, 4, 0.2).sample(few, seed=seed)
        ],
        "homophily": tw.Bernoulli(nodes, [[0.15, 0.0525], [0.0525, 0.15]], groups="kind").sample(few, seed=seed),
    }
    model, rates = tw.Bernoulli(nodes, 0.1), {}
    for name, nets in settings.items():
        found = [tw.gof(model, net, draws=DRAWS, seed=seed + 1 + k, threads=1).p_values for k, net in enumerate(nets)]
        rates[f"{name} ({len(nets):,})"] = (pd.DataFrame(found) <= 0.05).mean()
    return "Share of networks in which G(40, 0.1) is rejected at the 5% level", pd.DataFrame(rates).T


def hard_to_mix(rng):
    with suppress(tw.TiewiseError):
        yield "Caltech", tw.datasets.load("caltech")
        yield "Knecht, wave 3 with missing pairs", tw.datasets.load("knecht").wave(3)
    yield "Florentine", tw.datasets.load("florentine")
    yield "ring of 5,000, k = 10", tw.SmallWorld(5000, 10, 0).sample(seed=1)[0]
    yield "ring of 100, k = 90", tw.SmallWorld(100, 90, 0).sample(seed=1)[0]
    heavy = np.minimum(400, 2 + 3 * rng.pareto(1.1, 1000)).astype(int)
    yield "heavy-tailed degrees, from Havel and Hakimi's graph", tw.Configuration([*heavy, heavy.sum() % 2]).template


def mixing(replicates, rng):
    """Compare chains of the default length from the data with chains ten times as long."""
    table = {}
    for name, net in hard_to_mix(rng):
        rounds, graph, found = tw.Configuration.fit(net).rounds, Graph.of(net), []
        for _ in range(replicates // 5):
            chain = Chain(net, stream(int(rng.integers(2**31))))
            for length in (rounds, 9 * rounds):
                chain.run(length)
                drawn = graph.with_ties(chain.ties)
                found.append(
                    [contains(net.pairs, chain.ties).sum(), closure(drawn).transitivity(), degree_assortativity(drawn)]
                )
        short, long = np.array(found[::2]), np.array(found[1::2])
        bias = (short.mean(axis=0) - long.mean(axis=0)) / long.std(axis=0)
        table[name] = {"rounds": rounds} | dict(zip(["ties kept", "transitivity", "assortativity"], bias, strict=True))
    error = (10 / replicates) ** 0.5
    return f"Bias of one draw, in standard deviations (Monte Carlo error {error:.2f})", pd.DataFrame(
        table.values(), table
    )


PARTS = {part.__name__: part for part in (levels, coverage, bootstrap, gof, mixing)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; by default all")
    parser.add_argument("--replicates", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    for name in options.parts or PARTS:
        title, frame = PARTS[name](options.replicates, np.random.default_rng(options.seed))
        print(tw.render(Summary(title, [Table(frame)]), "markdown"), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
