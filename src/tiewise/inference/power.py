"""Plan a study of waves: how often would it find an effect of a given size?"""

import math
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from tiewise.engine import progress
from tiewise.engine.random import generator
from tiewise.engine.work import Runner, fix_seed, whole
from tiewise.errors import EstimationError, InputError, as_list, counted
from tiewise.models.saom import SAOM
from tiewise.models.saom.planning import in_groups, retest, with_actors
from tiewise.results import Result, Summary, Table
from tiewise.results.recipe import recorded

ENOUGH = 0.8
"""The power that funders and reviewers usually ask for."""
_MOST_STUDIES, _MOST_ACTORS, _MOST_GROUPS = 100_000, 100_000, 1000
_SHARES = ["power", "low", "high", "wrong sign", "no estimate"]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Power(Result):
    """The share of simulated studies that find each effect, at each size."""

    table: pd.DataFrame
    """A row for each ``effect`` and size, with its ``power`` and the exact 95% interval from ``low`` to ``high``."""
    by: str
    """``"actors"`` or ``"groups"``: what the sizes count."""
    draws: int
    level: float
    seed: int

    @property
    def power(self) -> float | pd.Series:
        """The share, or a Series of shares by effect and size if there are several."""
        shares = self.table.set_index(["effect", self.by])["power"]
        return float(shares.iloc[0]) if len(shares) == 1 else shares

    @property
    def methods(self) -> str:
        return (
            f"Power was estimated from {self.draws:,} panels of each size, simulated from a stochastic actor-oriented "
            f"model (Snijders, 2001), as the share in which a two-sided score test (Schweinberger, 2012) at the "
            f"{self.level:g} level found the effect with its true sign."
        )

    def to_frame(self) -> pd.DataFrame:
        return self.table.set_index("effect")

    def to_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ["table", "by", "draws", "level", "seed"]}

    def summary(self) -> Summary:
        found = [_conclusion(str(effect), rows, self.by) for effect, rows in self.table.groupby("effect", sort=False)]
        rule = (
            f"A study finds an effect if its two-sided score test has p of {self.level:g} or less, with the true sign. "
            f"One with no estimate finds nothing. Low and high bound the simulation error, at 95%. Seed: {self.seed}."
        )
        table = Table(self.to_frame(), formats=dict.fromkeys(_SHARES, ".1%"))
        return Summary(f"Power, from {self.draws:,} simulated studies of each size", [table, " ".join(found), rule])


def _conclusion(effect: str, rows: pd.DataFrame, by: str) -> str:
    if not rows["coefficient"].any():
        return f"{effect} is 0, so its power is the share of false findings."
    if len(enough := rows[by][rows["power"] >= ENOUGH]):
        size = counted(enough.min(), by.removesuffix("s"))
        return f"For {effect}, the least size tried that reaches {ENOUGH:.0%} is {size}."
    return f"For {effect}, no size tried reaches {ENOUGH:.0%}."


@recorded
def power(
    model: SAOM,
    effect: str | Sequence[str],
    *,
    actors: int | Sequence[int] | None = None,
    groups: int | Sequence[int] | None = None,
    draws: int = 200,
    level: float = 0.05,
    seed: int | None = None,
    threads: int | None = None,
    executor: Executor | None = None,
) -> Power:
    """Simulate studies from an actor-oriented model, analyse each, and count how often an effect is found.

    Args:
        model: A fit, or a model with coefficients of your own from ``SAOM.of``. Studies start from its first wave.
        effect: The label of a coefficient, such as ``"alcohol: avAlt"``, or several.
        actors: Numbers of actors to try. The first wave is repeated or cut, and ``density`` keeps the mean degree.
        groups: Numbers of groups to try, each like the model's panel, or like one of its groups.
        draws: The number of studies of each size.
        level: Of the two-sided score test.
        seed: The same seed gives the same result, on any number of threads.
        threads: The most threads to use: by default, every core.
        executor: Runs the studies in place of threads.

    Returns:
        The ``power`` of each effect at each size. Its plot shows power against size.

    Example:
        >>> import tiewise as tw
        >>> monks = tw.datasets.load("sampson").pick([1, 2])
        >>> model = tw.SAOM.of(monks, "density + recip", coef={"rate 1": 5, "density": -1.5, "recip": 2})
        >>> tw.power(model, "recip", draws=10, seed=1).power > 0.8
        True

    References:
        Stadtfeld, Snijders, Steglich and van Duijn (2020), Statistical power in longitudinal network studies,
        Sociological Methods and Research 49.
    """
    if not isinstance(model, SAOM):
        raise InputError(
            f"Power needs an actor-oriented model, not a {type(model).__name__}. Fit one with tiewise.saom, or give "
            "coefficients to SAOM.of."
        )
    if isinstance(level, bool) or not isinstance(level, int | float) or not 0 < level < 1:
        raise InputError(f"level must lie between 0 and 1, such as 0.05, not {level!r}.")
    if actors is not None and groups is not None:
        raise InputError("Vary the number of actors or the number of groups, not both. Leave one out.")
    labels = list(dict.fromkeys(model.coef.index[model.spec.position(each)] for each in _listed(effect, "effect")))
    if model.spec.is_rate[model.coef.index.isin(labels)].any():
        raise InputError("A basic rate is above 0 wherever there is change, so it has no test. Name an effect.")
    draws, seed, runner = whole(draws, "draws", most=_MOST_STUDIES), fix_seed(seed), Runner(threads, executor)
    counts = (
        [None] if groups is None else sorted({whole(x, "groups", 1, _MOST_GROUPS) for x in _listed(groups, "groups")})
    )
    sizes = [] if actors is None else sorted({whole(x, "actors", 3, _MOST_ACTORS) for x in _listed(actors, "actors")})
    seeds, rows = generator(seed).integers(2**31, size=draws).tolist(), []
    for sized in [with_actors(model, size, seed) for size in sizes] or [model]:
        for count in counts:
            with progress.task("Simulating studies"):
                tests = np.array(runner.map(_simulated_study, [(sized, count, labels, each) for each in seeds]))
            size = {"actors": sized.n_actors} if count is None else {"groups": count}
            rows += [
                {"effect": label, "coefficient": truth, **size, **_shares(tests[:, k], truth, level)}
                for k, (label, truth) in enumerate(sized.coef[labels].items())
            ]
    table = pd.DataFrame(rows).sort_values(
        "effect", key=lambda x: x.map(labels.index), kind="stable", ignore_index=True
    )
    return Power(table=table, by="actors" if groups is None else "groups", draws=draws, level=float(level), seed=seed)


def _listed(given: Any, name: str) -> list[Any]:
    if not (items := as_list(given)):
        raise InputError(f"{name} is empty. Give one or more.")
    return items


def _simulated_study(model: SAOM, groups: int | None, labels: list[str], seed: int) -> list[tuple[float, float]]:
    """Return each effect's z and p in one study, or NaN where it has no test."""
    panel, found = in_groups(model, groups, seed), []
    for label in labels:
        try:
            test = retest(model, panel, label, seed)
            found.append((test.table["z"].iloc[0], test.p_value))
        except (EstimationError, InputError):  # such as a behaviour that did not change in this study
            found.append((math.nan, math.nan))
    return found


def _shares(tests: np.ndarray, truth: float, level: float) -> dict[str, float]:
    """The interval is Clopper and Pearson's."""
    z, p = tests.T
    wrong, count = (p <= level) & (z * truth < 0), len(p)
    hits = int(np.sum((p <= level) & ~wrong))
    low = betaincinv(hits, count - hits + 1, 0.025) if hits else 0.0
    high = betaincinv(hits + 1, count - hits, 0.975) if hits < count else 1.0
    return dict(zip(_SHARES, [hits / count, low, high, wrong.mean(), np.isnan(p).mean()], strict=True))
