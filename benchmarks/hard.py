"""Fit the reference models that no peer finishes: ``python -m benchmarks.hard [CASE ...]``.

Each is fitted as it stands and, if it proves degenerate, with a taper. Fresh draws, by our sampler and by ergmx's, are
then compared with the observed statistics. As evidence of degeneracy, the graphs near the data are weighed against the
empty one, and ergmx also runs without the taper.
"""

import argparse
import time

import numpy as np

import tiewise as tw
from benchmarks.fitters import as_igraph, reference_case, show
from tiewise.sampling.series import variance_of_mean

DRAWS = 400


def ergmx_draws(fit, start, tapered, count):
    """Return the statistics of ergmx's chain at a fit's coefficients, a correlation time apart."""
    import ergmx

    formula, coef = fit.formula, fit.coef.tolist()
    if tapered:
        strength, centre = (", ".join(f"{x:.15f}" for x in values) for values in (fit.taper, fit.target.centre))
        formula, coef = f"Taper(~{formula}, coef=c({strength}), m=c({centre}))", [*coef, -1]
    steps = {"burnin": int(5 * fit.correlation_steps), "interval": int(fit.correlation_steps)}
    return ergmx.simulate(as_igraph(start), formula, coef, count, seed=1, output="stats", **steps)[:, : len(fit.coef)]


def fitted(name, seed):
    """Return the fit, with a taper if it has none without, and the row on how it went."""
    net, formula = reference_case(name)
    row = {"nodes": net.n_nodes, "ties": net.n_ties, "without a taper": "converges", "seconds": None}
    row |= {"with one": "", "seconds, tapered": None}
    for taper, outcome, seconds in [(False, "without a taper", "seconds"), (True, "with one", "seconds, tapered")]:
        fit, start = None, time.perf_counter()
        try:
            fit, row[outcome] = tw.ergm(net, formula, taper=taper, seed=seed), "converges"
        except tw.EstimationError as problem:
            row[outcome] = type(problem).__name__
            print(f"{name}, taper={taper}: {problem}\n", flush=True)
        row[seconds] = time.perf_counter() - start
        if fit is not None:
            return fit, row | {"largest MC error / se": (fit.mc_error / fit.se).max()}
    return None, row


def t_ratios(fit, seed):
    """Return, for each sampler, how far its fresh draws lie from the data in standard deviations."""
    drawn = fit.sample(DRAWS, seed=seed + 1)
    ours = np.array([tw.statistics(each, fit.formula) for each in drawn])
    samples = {
        "ours": ours,
        "ergmx's, from one of ours": ergmx_draws(fit, drawn[-1], fit.tapered, DRAWS),
        "ergmx's, from the data": ergmx_draws(fit, fit.network, fit.tapered, DRAWS // 4),
    }
    for sampler, values in samples.items():
        ratios = ((values.mean(axis=0) - fit.observed) / ours.std(axis=0)).abs()
        errors, worst = variance_of_mean(values[None]) ** 0.5 / ours.std(axis=0), ratios.argmax()
        row = {"draws": len(values), "largest t-ratio": ratios.max(), "its error": errors[worst]}
        yield sampler, row | {"next largest": ratios.nlargest(2).iloc[-1], "statistic of the largest": ratios.idxmax()}


def without_taper(fit):
    """Return what the tapered fit's coefficients give on their own. The empty graph has the weight 1."""
    net, (loglik, error) = fit.network, fit.compute_loglik(3)
    row = {"log of the weight of all graphs near the data": fit.coef @ fit.observed - loglik, "its error": error}
    for where, start in {"the data": net, "no ties": net.with_pairs(net.pairs[:0])}.items():
        deciles = np.quantile(ergmx_draws(fit, start, False, DRAWS // 4)[:, 0], [0.1, 0.3, 0.5, 0.7, 0.9])
        row[f"ties of ergmx's draws from {where}: odd deciles"] = "; ".join(f"{x:,.0f}" for x in deciles)
    return row


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=["law-friends", "caltech"])
    parser.add_argument("--seed", type=int, default=1)
    asked = parser.parse_args()
    found = {name: fitted(name, asked.seed) for name in asked.cases}
    show("Fits", {name: row for name, (_, row) in found.items()}, [",d", ",d", None, ".1f", None, ".1f", ".3f"])
    fits = {name: fit for name, (fit, _) in found.items() if fit is not None}
    ratios = {f"{name}, {by}": row for name, fit in fits.items() for by, row in t_ratios(fit, asked.seed)}
    show("Fresh draws at the estimate", ratios, ["d", ".2f", ".2f", ".2f"])
    untapered = {name: without_taper(fit) for name, fit in fits.items() if fit.tapered}
    show("The same coefficients without the taper", untapered, [".0f", ".1f"])


if __name__ == "__main__":
    main()
