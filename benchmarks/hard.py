"""Fit the reference models that no peer finishes: ``python -m benchmarks.hard [CASE ...]``.

Each is fitted as it stands and, if it proves degenerate, with a taper. Fresh draws, by our sampler and by ergmx's, are
then compared with the observed statistics. As evidence of degeneracy, ergmx also runs without the taper.
"""

import argparse
import time

import numpy as np

import tiewise as tw
from benchmarks.fitters import as_igraph, reference_case, show


def ergmx_draws(fit, start, tapered):
    """Return the statistics of ergmx's chain at a fit's coefficients, a correlation time apart."""
    import ergmx

    formula, coef = fit.formula, fit.coef.tolist()
    if tapered:
        strength, centre = (", ".join(f"{x:.15f}" for x in values) for values in (fit.taper, fit.centre))
        formula, coef = f"Taper(~{formula}, coef=c({strength}), m=c({centre}))", [*coef, -1]
    steps = {"burnin": int(5 * fit.memory), "interval": int(fit.memory)}
    return ergmx.simulate(as_igraph(start), formula, coef, 200, seed=1, output="stats", **steps)[:, : len(fit.coef)]


def run(name):
    net, formula = reference_case(name)
    for taper in (False, True):
        start = time.perf_counter()
        try:
            fit = tw.ergm(net, formula, taper=taper, seed=1)
            break
        except tw.DegenerateModelError as problem:
            print(f"{name}, taper={taper}, {time.perf_counter() - start:.0f} s: {problem}\n", flush=True)
    else:
        return
    title, drawn = f"{name}, taper={taper}, {time.perf_counter() - start:.0f} s", fit.sample(200, seed=2)
    table = fit.to_frame().join(fit.diagnostics).drop(columns=["meaning", "p"])
    ours = np.array([tw.statistics(each, formula) for each in drawn])
    for sampler, values in {"our draws": ours, "ergmx's draws": ergmx_draws(fit, drawn[-1], taper)}.items():
        table[f"t-ratio of {sampler}"] = (values.mean(axis=0) - fit.observed) / ours.std(axis=0)
    show(title, table.T)
    starts = {"the data": net, "no ties": net.with_pairs(net.pairs[:0])} if taper else {}
    for where, start in starts.items():
        ties = np.quantile(ergmx_draws(fit, start, False)[:, 0], [0.05, 0.5, 0.95]).round()
        print(f"Without the taper, ergmx's chain from {where} has {ties} ties (5%, 50%, 95%).\n", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=["law-friends", "caltech"])
    for case in parser.parse_args().cases:
        run(case)
