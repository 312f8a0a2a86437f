"""How much of the similarity of friends is owed to selection, and how much to influence.

Each period is simulated from its observed start with both, either or neither switched off (Steglich, Snijders and
Pearson, 2010). A mechanism's part is what it adds to Moran's I, averaged over having the other on and off, so that
the parts add up. Similarity that was there at a period's start counts among the rest, whatever first caused it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tiewise.effects.algebra import EGO, DataKey, Expr, alter, ego
from tiewise.effects.variables import Ties
from tiewise.engine import progress
from tiewise.engine.arrays import Vector
from tiewise.engine.random import generator, stream
from tiewise.engine.work import Runner, split
from tiewise.errors import EstimationError, InputError
from tiewise.estimation.moments.covariances import spread
from tiewise.models.saom.objective.scope import EVERYONE, Scope
from tiewise.models.saom.simulation.plan import Plan
from tiewise.models.saom.simulation.simulator import PeriodDraws, Simulator
from tiewise.models.saom.specification import Specification
from tiewise.results import Result, Summary, Table

_SCENARIOS = pd.Index(["neither", "selection only", "influence only", "both"], name="switched on")
_PARTS = pd.Index(["selection", "influence", "rest"], name="owed to")
_CONTRASTS = np.array([[-1, 1, -1, 1], [-1, -1, 1, 1], [2, 0, 0, 0]]) / 2
_COUNTED = DataKey("counted")
_REPEATS = 5
_LEAST_SIMILARITY = 0.02


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Decomposition(Result):
    """The observed Moran's I is ``chance``, plus the three ``parts``, plus what is ``unreproduced``."""

    behavior: str
    observed: float
    """Moran's I at the periods' ends, pooled over periods and groups."""
    chance: float
    """Its mean if the values were shuffled, which is slightly below 0."""
    parts: pd.DataFrame
    """For selection, influence and the rest: the part of Moran's I with its 95% interval and Monte Carlo error, and
    its share of the three with an interval. Shares are NaN where friends are hardly more alike than by chance."""
    scenarios: pd.Series
    """The mean simulated Moran's I with neither, either and both switched on."""
    simulated_range: tuple[float, float]
    """The limits that hold 95% of the full model's simulations."""
    seed: int

    @property
    def unreproduced(self) -> float:
        return float(self.observed - self.scenarios["both"])

    def to_frame(self) -> pd.DataFrame:
        return self.parts

    @property
    def methods(self) -> str:
        return (
            "Moran's I was decomposed by simulating with selection and influence switched off in turn (Steglich et "
            "al., 2010)."
        )

    def summary(self) -> Summary:
        parts, (low, high) = self.parts.dropna(axis="columns"), self.simulated_range
        opening = (
            f"The observed Moran's I is {self.observed:.3f}, where chance gives {self.chance:.3f}. The model gives "
            f"{self.scenarios['both']:.3f}, and 95% of its simulations lie between {low:.3f} and {high:.3f}."
        )
        if not low <= self.observed <= high:
            opening += " So it does not reproduce the observed similarity, and what follows describes only the model."
        if "share" in parts:
            shares = [
                f"{row.share:.0%} to {name} (95% interval {row.share_low:.0%} to {row.share_high:.0%})"
                for name, row in zip(["selection", "influence", "the rest"], parts.itertuples(), strict=True)
            ]
            verdict = f"Of its similarity beyond chance, the model owes {shares[0]}, {shares[1]}, and {shares[2]}."
        else:
            verdict = "Friends are hardly more alike than by chance, so there is no similarity to share out."
        rest = "The rest is what remains of the similarity that each period started with, and what other effects add."
        table = Table(parts, formats={name: ".0%" if name.startswith("share") else ".3f" for name in parts})
        scenarios = Table(self.scenarios.to_frame(), "Moran's I in the simulations", {"moran": ".3f"})
        return Summary(f"Why friends are alike in {self.behavior}", [opening, f"{verdict} {rest}", table, scenarios])

    def to_dict(self) -> dict[str, Any]:
        names = ["behavior", "observed", "chance", "parts", "unreproduced", "scenarios", "simulated_range", "seed"]
        return {name: getattr(self, name) for name in names}


def decompose(
    spec: Specification,
    name: str,
    network: str | None,
    theta: Vector,
    cov: Vector,
    draws: int,
    seed: int,
    runner: Runner,
) -> Decomposition:
    selection, influence = spec.playing("selection", name), spec.playing("influence", name)
    if not (selection | influence).any():
        raise InputError(
            f"The model has no selection or influence effect for {name!r}. Add simX({name!r}) to the network's "
            "formula, and avSim or avAlt to the behaviour's."
        )
    plans = [spec.plan(period, partial(_tie_sums, name, spec.network_for(name, network))) for period in spec.periods]
    observed, chance = _observed(spec, plans, name)
    at_estimate = 2 * draws // 5
    shifts = np.vstack([np.zeros((at_estimate, len(theta))), _shifts(cov, spec.is_rate, draws, seed)])
    off = np.array([selection | influence, influence, selection, np.zeros_like(selection)])
    chunks = np.split(theta + shifts, np.cumsum(split(len(shifts), least_each=32))[:-1])
    with progress.task("Decomposing similarity"):
        shared = plans, spec.index, list(spec.behavior).index(name), off
        morans = np.concatenate(runner.map(_simulated, [(*shared, part, seed, k) for k, part in enumerate(chunks)]))
    central = morans[:at_estimate].reshape(-1, len(off))
    moved = _smoothed(morans.mean(axis=1), shifts[:, spec.index].mean(axis=1), off[0, spec.index[0]])[at_estimate:]
    table = _parts((central - chance) @ _CONTRASTS.T, (central.mean(axis=0) + moved - chance) @ _CONTRASTS.T)
    if min(observed - chance, table["moran"].sum()) < _LEAST_SIMILARITY:
        table[["share", "share_low", "share_high"]] = np.nan
    low, high = np.quantile(central[:, -1], [0.025, 0.975])
    return Decomposition(
        behavior=name,
        observed=observed,
        chance=chance,
        parts=table,
        scenarios=pd.Series(central.mean(axis=0), _SCENARIOS, name="moran"),
        simulated_range=(float(low), float(high)),
        seed=seed,
    )


def _observed(spec: Specification, plans: Sequence[Plan], name: str) -> tuple[float, float]:
    """Return the observed Moran's I, and its mean under shuffling."""
    ends, position = spec.observed_ends(plans), list(spec.behavior).index(name)
    tops, bottoms = np.hstack([_moran_terms(plan, end, position) for plan, end in zip(plans, ends, strict=True)])
    if bottoms.sum() <= 0:
        raise EstimationError(f"Moran's I of {name!r} is undefined. It needs a later wave with ties and variation.")
    chances = [-1 / max(plan.variables[_COUNTED].sum() - 1, 1) for plan in plans]
    return float(tops.sum() / bottoms.sum()), float(np.average(chances, weights=bottoms))


def _parts(central: Vector, plausible: Vector) -> pd.DataFrame:
    """Tabulate the parts, from their simulated values at the estimates and their means at plausible coefficients."""
    means, limits = central.mean(axis=0), [0.025, 0.975]
    shares = plausible / np.maximum(plausible.sum(axis=1, keepdims=True), _LEAST_SIMILARITY)
    columns = [means, *np.quantile(plausible, limits, axis=0), central.std(axis=0) / np.sqrt(len(central))]
    columns += [means / max(means.sum(), _LEAST_SIMILARITY), *np.quantile(shares, limits, axis=0)]
    names = ["moran", "low", "high", "mc_error", "share", "share_low", "share_high"]
    return pd.DataFrame(dict(zip(names, columns, strict=True)), _PARTS)


def _tie_sums(name: str, network: str | None, scope: Scope) -> list[Expr]:
    """Return what Moran's I needs to be summed over the ties between actors whose value counts.

    In a two-mode network, two actors are tied once for each choice that they share.
    """
    data, value = scope.period.networks[network], DataKey("value", name)
    there = scope.measured(name) & data.before.present & data.after.present
    scope.variables[_COUNTED] = scope.variable(EVERYONE) * there
    ties = Ties(network, "now" if network in scope.covariates.data.modelled else "start")
    tie = ties.naming(ties.tie) * (1 - EGO) if data.wave.two_mode else ties.tie
    tie, own, other = tie * ego(_COUNTED) * alter(_COUNTED), ego(value), alter(value)
    return [tie, tie * (own + other), tie * own * other]


def _moran_terms(plan: Plan, draws: PeriodDraws, position: int) -> Vector:
    """Return the numerator and the denominator of each draw's Moran's I."""
    values = draws.values[:, position, plan.variables[_COUNTED][: plan.n_actors] > 0]
    if not values.size:
        return np.zeros((2, len(values)))
    mean, (ties, sums, products) = values.mean(axis=1), draws.statistics.T
    return np.array([products - mean * sums + mean**2 * ties, ties * values.var(axis=1)])


def _simulated(
    plans: Sequence[Plan], index: NDArray[np.intp], position: int, off: Any, thetas: Vector, seed: int, unit: int
) -> Vector:
    """Return Moran's I by set of coefficients, repeat and scenario. Scenarios that are the same agree exactly."""
    repeated, terms = np.repeat(thetas, _REPEATS, axis=0), np.zeros((2, len(thetas) * _REPEATS, len(off)))
    for scenario, switched_off in enumerate(off):
        rng = stream(seed, 1, unit)
        for plan, at in zip(plans, index, strict=True):
            draws = Simulator(plan).run(np.where(switched_off[at], 0.0, repeated[:, at]), rng)
            terms[:, :, scenario] += _moran_terms(plan, draws, position)
    return (terms[0] / np.where(terms[1] > 0, terms[1], np.inf)).reshape(len(thetas), _REPEATS, len(off))


def _shifts(cov: Vector, is_rate: Any, count: int, seed: int) -> Vector:
    """Draw errors of the estimates in mirrored pairs. A rate that the data hardly bound stays within a factor of 4."""
    scale, rng = spread(cov), generator(seed, 0)
    normal = rng.multivariate_normal(np.zeros(len(cov)), cov / np.outer(scale, scale), count // 2, method="eigh")
    shifts = np.vstack([normal, -normal]) * scale * (np.diag(cov) > 0)
    return np.where(is_rate, np.clip(shifts, -np.log(4), np.log(4)), shifts)


def _smoothed(morans: Vector, shifts: Vector, curved: Any) -> Vector:
    """Return how far each shift of the terms' coefficients moves Moran's I, by a regression on the shifts.

    A few simulations at each shift are mostly noise, which the regression pools away. It bends with the ``curved``
    terms, those of selection and influence.
    """
    scaled = shifts / np.where(shifts.any(axis=0), shifts.std(axis=0), 1)
    design = np.column_stack([np.ones(len(shifts)), scaled, scaled[:, curved] ** 2])
    return design[:, 1:] @ np.linalg.lstsq(design, morans)[0][1:]
