"""Check imputation and the ALAAM against known truth: ``python -m verification.designs [imputation] [alaam]``."""

import numpy as np
import pandas as pd
from scipy.special import expit

import tiewise as tw
from tiewise.results import Table
from verification.common import each, main, recovery, scored

N, IMPUTATIONS = 150, 10
SETTINGS = {
    "categories, 30% at random": ("nodematch('x')", [-4.0, 1.5], False),
    "numbers, 30% at random": ("absdiff('x')", [-2.5, -1.0], False),
    "categories, 30% non-respondents": ("nodematch('x')", [-4.0, 1.5], True),
}


def summarised(rows, truth):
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


def imputation(replicates, seed):
    table, rng = {}, np.random.default_rng(seed)
    for setting, (term, coef, silent) in SETTINGS.items():
        rows = pd.DataFrame(
            {how: row(fit, 1) for how, fit in homophily_fits(term, coef, silent, rng).items()}
            for _ in range(replicates)
        )
        table |= {f"{setting}: {how}": summarised(rows[how].tolist(), coef[1]) for how in rows}
    return [Table(pd.DataFrame(table).T.rename_axis("homophily coefficient"), formats={"coverage": ".1%"})]


def refit_alaam(net, truth, seed):
    return scored(tw.alaam(net, "y", "density + activity + nodecov('x') + contagion", seed=seed), truth)


def alaam(replicates, seed):
    """Outcomes come from a plain Gibbs sampler, a chain for each replicate."""
    n, truth, rng = 300, [-1, -0.15, 0.5, 0.6], np.random.default_rng(seed)
    net = tw.Bernoulli(n, 5 / n, directed=False).sample(1, seed=1)[0].with_attributes(x=rng.normal(size=n))
    ties, y = tw.export(net, "numpy").astype(float), np.zeros((n, replicates))
    own = truth[0] + truth[1] * ties.sum(axis=1) + truth[2] * net.nodes["x"].to_numpy()
    for i in list(range(n)) * 200:
        y[i] = rng.random(replicates) < expit(own[i] + truth[3] * ties[i] @ y)
    units = [(net.with_attributes(y=outcome), truth, seed + k) for k, outcome in enumerate(y.T)]
    return [recovery({"ALAAM": each(refit_alaam, units)})]


if __name__ == "__main__":
    main(__doc__, imputation, alaam)
