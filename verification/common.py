"""What the verification commands share: their options, and the table of refits."""

import argparse
from functools import partial

import numpy as np
import pandas as pd

import tiewise as tw
from tiewise.engine.work import Runner
from tiewise.results import Summary, Table


def main(description, *parts):
    """Print the tables of the parts that the command line names. Each part takes the replicates and the seed."""
    named = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(named)}; by default all")
    parser.add_argument("--replicates", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    asked = parser.parse_args()
    for name in asked.parts or named:
        tables = named[name](asked.replicates, asked.seed)
        print(tw.render(Summary(name, tables), "markdown"), end="\n\n", flush=True)


def each(function, units):
    """Return ``function(*unit)`` for each unit, or the EstimationError that it raised."""
    return Runner().map(partial(attempt, function), units)


def attempt(function, *arguments, **options):
    try:
        return function(*arguments, **options)
    except tw.EstimationError as error:
        return error.with_traceback(None)


def scored(fit, truth):
    """Return each coefficient's true value, its error, and whether the fit's own 95% interval holds it."""
    truth = pd.Series(np.asarray(truth, float), fit.coef.index)
    covered = truth.between(*fit.conf_int().to_numpy().T)
    return pd.DataFrame({"truth": truth, "error": fit.coef - truth, "covered": covered})


def finite(refits):
    """Return the scored refits that have a finite estimate."""
    return [one for one in refits if isinstance(one, pd.DataFrame) and np.isfinite(one["error"]).all()]


def recovery(settings):
    """Tabulate the scored refits, or errors, of each setting."""
    rows = {}
    for setting, refits in settings.items():
        for term, found in pd.concat(finite(refits)).groupby(level=0, sort=False):
            rows[f"{setting}: {term}"] = {
                "truth": found["truth"].mean(),
                "bias": found["error"].mean(),
                "bias / sd": found["error"].mean() / found["error"].std(ddof=0),
                "coverage": found["covered"].mean(),
                "no estimate": len(refits) - len(found),
            }
    frame = pd.DataFrame(rows).T.rename_axis("Model: term")
    return Table(frame, "Recovery of known coefficients", {"coverage": ".1%", "no estimate": ".0f"})
