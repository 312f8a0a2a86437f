"""Pool fits of one model to several groups, by a random-effects meta-analysis of each coefficient."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tiewise.engine import progress
from tiewise.engine.arrays import Vector
from tiewise.engine.random import generator
from tiewise.engine.scientific import chdtrc
from tiewise.engine.work import Runner, fix_seed
from tiewise.errors import BudgetError, EstimationError, InputError, TiewiseError, some, suggest
from tiewise.models.fit import Fit, TableLayout
from tiewise.models.scale import Scale
from tiewise.network.groups import numbered_parts
from tiewise.results import Summary, Table
from tiewise.results.recipe import recorded

_FIRST_GRID, _LATER_GRID, _GRIDS = 200, 41, 5
"""The points at which the variance between groups is tried. Each later grid is 20 times as fine as the last."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class MetaAnalysis(Fit):
    """The mean of each coefficient in the population of groups. Tests and intervals use the t distribution."""

    heterogeneity: pd.DataFrame
    """For each coefficient: the ``groups`` used, the standard deviation ``tau`` of its true values between them, the
    share ``I2`` of variation that is not sampling error, and Cochran's ``Q`` with its ``p``."""
    fits: dict[str, Fit]
    excluded: dict[str, str]
    """Each group that could not be used, and why."""
    notes: tuple[str, ...]
    """Which groups are left out of single coefficients."""

    @property
    def df(self) -> pd.Series:
        return self.heterogeneity["groups"] - 1.0

    @property
    def p_values(self) -> pd.Series:
        tested = pd.DataFrame({name: fit.p_values for name, fit in self.fits.items()}).notna().any(axis=1)
        return super().p_values.where(tested)

    @property
    def flags(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(flag for fit in self.fits.values() for flag in fit.flags))

    @property
    def methods(self) -> str:
        return (
            f"{next(iter(self.fits.values())).methods} This was done in each of {len(self.fits):,} groups, and the "
            "coefficients were pooled by random-effects meta-analysis (Hartung and Knapp, 2001)."
        )

    def scale_of(self, term: str) -> Scale | None:
        return Scale.mean(fit.scale_of(term) for fit in self.fits.values() if term in fit.coef.index)

    @property
    def layout(self) -> TableLayout:
        note = "Tests and intervals use the t distribution, with one degree of freedom fewer than the groups."
        return TableLayout(figures={"groups": len(self.fits)}, notes=[note])

    def by_group(self, term: str) -> pd.DataFrame:
        """Return each group's estimate of a coefficient, its 95% interval and its weight, or NaN where it has none."""
        rows = {
            name: [fit.coef[term], fit.se[term], *fit.conf_int().loc[term]]
            for name, fit in self.fits.items()
            if np.isfinite(fit.coef.get(term, np.nan)) and 0 < fit.se[term] < np.inf
        }
        if term not in self.coef.index:
            raise InputError(f"No pooled coefficient is called {term!r}. {suggest(term, self.coef.index)}")
        frame = pd.DataFrame.from_dict(rows, "index", columns=["estimate", "se", "low", "high"])
        weights = 1 / (frame["se"] ** 2 + self.heterogeneity.loc[term, "tau"] ** 2)
        return frame.assign(weight=weights / weights.sum()).reindex(pd.Index(self.fits, name="group"))

    def summary(self) -> Summary:
        between = Table(self.heterogeneity, "Differences between groups", {"p": "p", "I2": ".0%"})
        reading = "tau is the standard deviation of a true coefficient between groups; p tests whether it is 0."
        left_out = [f"Group {name} is left out. {why}" for name, why in self.excluded.items()]
        title = f"Meta-analysis of {len(self.fits):,} of {len(self.fits) + len(self.excluded):,} groups"
        return Summary(title, [self.coefficient_table(), between, reading, *left_out, *self.notes])

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {name: getattr(self, name) for name in ["heterogeneity", "excluded", "notes"]}


@recorded
def meta_analysis(
    fits: Mapping[Any, Fit | TiewiseError] | Iterable[Fit | TiewiseError], *, seed: int | None = None
) -> MetaAnalysis:
    """Pool fits of the same model to several groups, by a random-effects meta-analysis of each coefficient.

    The variance between groups is estimated by restricted maximum likelihood. Standard errors are those of Hartung
    and Knapp (2001, Statistics in Medicine 20), and never smaller than the plain ones.

    Args:
        fits: A list, or a dict by the group's name. An error may stand in for a group's fit.
        seed: Only records the seed of the fits.

    Returns:
        A fit of the mean coefficients, with their ``heterogeneity`` and the groups that were ``excluded``.

    >>> import tiewise as tw
    >>> pooled = tw.meta_analysis([tw.ergm(wave, "edges + mutual") for wave in tw.datasets.load("sampson")])
    >>> pooled.coef.round(1).tolist()
    [-2.1, 2.2]
    """
    usable, excluded = _sorted_out(fits)
    labels = pd.Index(dict.fromkeys(label for fit in usable.values() for label in fit.coef.index).keys())
    coef, se, mc_error = (
        pd.DataFrame({name: getattr(fit, field) for name, fit in usable.items()}, labels)
        for field in ("coef", "se", "mc_error")
    )
    counts = np.isfinite(coef) & np.isfinite(se) & (se > 0)
    pooled = labels[counts.sum(axis=1) >= 2]
    if pooled.empty:
        raise InputError(
            "No coefficient has a finite estimate in two or more groups. Fit the same model to each group, and one "
            "that is simple enough for their size."
        )
    notes = [
        f"{label} has no estimate in group {', '.join(row.index[~row])}"
        + (", so it is pooled over the others." if label in pooled else ", which leaves too few to pool.")
        for label, row in counts.iterrows()
        if not row.all()
    ]
    weights, rows = pd.DataFrame(0.0, pooled, coef.columns), {}
    for label in pooled:
        used = counts.loc[label]
        weights.loc[label, used], rows[label] = _pool(
            coef.loc[label, used].to_numpy(), se.loc[label, used].to_numpy() ** 2
        )
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("term")
    return MetaAnalysis(
        coef=table["coef"],
        cov=_correlation(usable, weights) * np.outer(table["se"], table["se"]),
        mc_error=np.sqrt(((weights * mc_error.loc[pooled]) ** 2).sum(axis=1)).rename("mc_error"),
        words=pd.concat([fit.words for fit in usable.values()]).groupby(level=0).first()[pooled],
        se_kind="random effects across groups",
        seed=seed,
        heterogeneity=table.drop(columns=["coef", "se"]),
        fits=usable,
        excluded=excluded,
        notes=tuple(notes),
    )


def pool_groups(fit: Callable[..., Fit], groups: Mapping[Any, Any], seed: int | None, runner: Runner) -> MetaAnalysis:
    """Pool ``fit(group, seed=..., threads=1)`` over the groups, each of which gets a seed of its own."""
    if not isinstance(groups, Mapping) or len(groups) < 2:
        raise InputError("Pooling needs two or more groups. Give data with groups, or a dict of each group's data.")
    seed = fix_seed(seed)
    seeds = generator(seed).integers(2**31, size=len(groups)).tolist()
    with progress.task("Fitting each group"):
        fits = runner.map(_attempt, [(fit, *unit) for unit in zip(groups.values(), seeds, strict=True)])
    return meta_analysis(dict(zip(groups, fits, strict=True)), seed=seed)


def _attempt(fit: Callable[..., Fit], group: Any, seed: int) -> Fit | TiewiseError:
    """Return a group's fit, or the error that says why it has none."""
    try:
        return fit(group, seed=seed, threads=1)
    except BudgetError:
        raise
    except TiewiseError as error:
        return error.with_traceback(None)


def _sorted_out(fits: Any) -> tuple[dict[str, Fit], dict[str, str]]:
    given = numbered_parts(fits)
    if len(given) < 2 or not all(isinstance(fit, Fit | TiewiseError) for fit in given.values()):
        raise InputError("A meta-analysis takes a list or a dict of two or more fits, one for each group.")
    if len(set(map(str, given))) < len(given):
        raise InputError("Two groups have the same name. Rename one.")
    usable = {str(name): fit for name, fit in given.items() if isinstance(fit, Fit)}
    excluded = {str(name): str(fit) for name, fit in given.items() if not isinstance(fit, Fit)}
    if len(kinds := {type(fit).__name__ for fit in usable.values()}) > 1:
        raise InputError(f"The fits must be of one kind of model, not {some(sorted(kinds))}. Pool each kind by itself.")
    if not usable and len(set(excluded.values())) == 1:
        raise next(iter(given.values()))
    if len(usable) < 2:
        name, why = next(iter(excluded.items()))
        raise EstimationError(f"Fewer than two groups have a fit: {some(excluded)} failed. In group {name}: {why}")
    return usable, excluded


def _pool(values: Vector, variances: Vector) -> tuple[Vector, dict[str, Any]]:
    """Return the groups' weights, which add up to 1, and the results for one coefficient."""
    df, between = len(values) - 1, _between(values, variances)
    weights = 1 / (variances + between)
    mean = np.average(values, weights=weights)
    se = np.sqrt(max(1.0, weights @ (values - mean) ** 2 / df) / weights.sum())
    q = np.sum((values - np.average(values, weights=1 / variances)) ** 2 / variances)
    spread = {"tau": np.sqrt(between), "I2": 1 - df / max(q, df), "Q": q, "p": chdtrc(df, q)}
    return weights / weights.sum(), {"coef": mean, "se": se, "groups": len(values), **spread}


def _between(values: Vector, variances: Vector) -> float:
    """Maximise the restricted likelihood, which can have two peaks, on ever finer grids."""
    grid = np.append(0, np.geomspace(variances.min() * 1e-4, max(np.ptp(values) ** 2, variances.min()), _FIRST_GRID))
    for _ in range(_GRIDS):
        weights = 1 / (variances + grid[:, None])
        residuals = values - (weights @ values / weights.sum(axis=1))[:, None]
        deviance = np.sum(weights * residuals**2 - np.log(weights), axis=1) + np.log(weights.sum(axis=1))
        best = int(np.argmin(deviance))
        found, grid = grid[best], np.linspace(grid[max(best - 1, 0)], grid[min(best + 1, len(grid) - 1)], _LATER_GRID)
    return float(found)


def _correlation(fits: Mapping[str, Fit], weights: pd.DataFrame) -> pd.DataFrame:
    """Return the correlation of the pooled coefficients that follows from the groups' own covariances."""
    labels = weights.index
    cov = sum(
        fit.cov.reindex(index=labels, columns=labels).where(np.isfinite, 0.0) * np.outer(weights[name], weights[name])
        for name, fit in fits.items()
    )
    return cov / np.sqrt(np.outer(np.diag(cov), np.diag(cov)))
