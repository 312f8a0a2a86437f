"""Check imputation and the ALAAM against known truth: ``python -m verification.designs [imputation] [alaam]``."""

import argparse

import numpy as np
import pandas as pd
from scipy.special import expit

import tiewise as tw
from tiewise.results import Summary, Table

N, IMPUTATIONS = 150, 10
SETTINGS = {
    "categories, 30% at random": ("nodematch('x')", [-4.0, 1.5], False),
    "numbers, 30% at random": ("absdiff('x')", [-2.5, -1.0], False),
    "categories, 30% non-respondents": ("nodematch('x')", [-4.0, 1.5], True),
}


def scored(rows, truth):
    """Summarise rows of an estimate, a standard error and an interval's ends."""
    estimate, se, low, high = np.array(rows).T
    covered = np.mean((low <= truth) & (truth <= high))
    return {"true": truth, "mean": estimate.mean(), "sd": estimate.std(), "mean SE": se.mean(), "coverage": covered}


def row(fit, k):
    return fit.coef.iloc[k], fit.se.iloc[k], *fit.conf_int().iloc[k]


def homophily_fits(term, coef, silent, rng):
    x, formula = rng.integers(3, size=N) if "match" in term else rng.normal(size=N), f"edges + {term}"
    seed, hidden = int(rng.integers(2**31)), rng.random(N) < 0.3
    net = tw.ERGM(tw.Network.empty(N, directed=silent).with_attributes(x=x), formula, coef).sample(1, seed=seed)[0]
    gappy = net.with_attributes(x=np.where(hidden, np.nan, x)).mark(nonrespondents=hidden & silent)
    return {
        "nothing missing": tw.ergm(net, formula),
        "tw.impute": tw.impute(gappy, count=IMPUTATIONS, seed=seed).fit(tw.ergm, formula, threads=1),
        "drop the nodes": tw.ergm(gappy.handle_missing("drop"), formula),
        "draw without neighbours": tw.ergm(
            gappy.with_attributes(x=np.where(hidden, rng.choice(x[~hidden], N), x)), formula
        ),
    }


def imputation(replicates, rng):
    table = {}
    for setting, (term, coef, silent) in SETTINGS.items():
        rows = pd.DataFrame(
            {how: row(fit, 1) for how, fit in homophily_fits(term, coef, silent, rng).items()}
            for _ in range(replicates)
        )
        table |= {f"{setting}: {how}": scored(rows[how].tolist(), coef[1]) for how in rows}
    return pd.DataFrame(table).T.rename_axis("homophily coefficient")


def alaam(replicates, rng):
    """Outcomes come from a plain Gibbs sampler, a chain for each replicate."""
    n, truth = 300, np.array([-1, -0.15, 0.5, 0.6])
    net = tw.Bernoulli(n, 5 / n, directed=False).sample(1, seed=1)[0].with_attributes(x=rng.normal(size=n))
    ties, y = tw.export(net, "numpy").astype(float), np.zeros((n, replicates))
    own = truth[0] + truth[1] * ties.sum(axis=1) + truth[2] * net.nodes["x"].to_numpy()
    for i in list(range(n)) * 200:
        y[i] = rng.random(replicates) < expit(own[i] + truth[3] * ties[i] @ y)
    fits, formula = [], "density + activity + nodecov('x') + contagion"
    for seed, outcome in enumerate(y.T):
        try:
            fits.append(tw.alaam(net.with_attributes(y=outcome), "y", formula, seed=seed, threads=1))
        except tw.EstimationError:
            continue
    table = {name: scored([row(fit, k) for fit in fits], truth[k]) for k, name in enumerate(fits[0].coef.index)}
    return pd.DataFrame(table).T.assign(failures=replicates - len(fits)).rename_axis("effect")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--replicates", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    asked, parts = parser.parse_args(), {"imputation": imputation, "alaam": alaam}
    for name in asked.parts or parts:
        frame = parts[name](asked.replicates, np.random.default_rng(asked.seed))
        print(tw.render(Summary(name, [Table(frame, formats={"coverage": ".1%"})]), "markdown"), flush=True)


if __name__ == "__main__":
    main()
