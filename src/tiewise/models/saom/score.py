"""Score-type tests, which need only the model that the null hypothesis describes.

They ask whether the statistics of the tested parameters are further from their simulated means than chance allows,
once the part that the estimated parameters could absorb is taken out (Neyman's orthogonalisation).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from tiewise.engine import progress
from tiewise.engine.random import generator
from tiewise.engine.work import Runner
from tiewise.errors import EstimationError, InputError, some
from tiewise.models.saom.covariates import Values
from tiewise.models.saom.diagnosis import unidentified
from tiewise.models.saom.equations import Equations, Mask
from tiewise.models.saom.estimation import estimate
from tiewise.models.saom.model import SAOM
from tiewise.models.saom.moments import Moments, Sampler, jackknife_error, spread
from tiewise.models.saom.specification import Specification
from tiewise.models.saom.terms import read_terms
from tiewise.results import Result, Summary, Table
from tiewise.terms.arguments import choice

_SIMULATIONS = 2000


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class _ChiSquared(Result):
    statistic: float
    df: int
    mc_error: float
    """The Monte Carlo error of the statistic's square root."""
    seed: int

    @property
    def p_value(self) -> float:
        return float(chdtrc(self.df, self.statistic))

    @property
    def p_range(self) -> tuple[float, float]:
        """The p-values within two Monte Carlo errors. Another seed may change a verdict that falls between them."""
        roots = np.maximum(np.sqrt(self.statistic) + np.array([2, -2]) * self.mc_error, 0)
        low, high = chdtrc(self.df, roots**2)
        return float(low), float(high)

    def _sentence(self) -> str:
        low, high = self.p_range
        return (
            f"Chi-squared is {self.statistic:.2f} on {self.df} df, p = {self.p_value:.2g}. Within Monte Carlo error, p "
            f"lies between {low:.2g} and {high:.2g}."
        )

    def to_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ["statistic", "df", "p_value", "p_range", "mc_error", "seed"]}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ScoreTest(_ChiSquared):
    """A joint score-type test of some effects."""

    null: pd.Series
    """The value that each effect has under the null hypothesis."""
    z_values: pd.Series
    """Each effect's own test while the others stay at their null values. A positive one points to a higher value."""

    @property
    def effects(self) -> tuple[str, ...]:
        return tuple(self.null.index)

    @property
    def z(self) -> float | None:
        """The signed root of the statistic, where one effect is tested."""
        return float(self.z_values.iloc[0]) if len(self.null) == 1 else None

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame({"null": self.null, "z": self.z_values, "p": chdtrc(1, self.z_values**2)}).rename_axis(
            "term"
        )

    def summary(self) -> Summary:
        return Summary(
            f"Score test of {', '.join(self.effects)}", [Table(self.to_frame(), formats={"p": "p"}), self._sentence()]
        )

    def to_dict(self) -> dict[str, Any]:
        return {"effects": self.effects, "z": self.z, **super().to_dict(), "table": self.to_frame()}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class TimeTest(_ChiSquared):
    """A joint test that no effect differs between periods, or between groups, with a test for each effect."""

    by: str
    table: pd.DataFrame

    def to_frame(self) -> pd.DataFrame:
        return self.table

    def summary(self) -> Summary:
        null = f"The null hypothesis is that every effect is the same in all {self.by}s. {self._sentence()}"
        each = Table(self.table, "Each effect, while the others stay the same", {"p": "p"})
        return Summary(f"Test of differences between {self.by}s", [null, each])

    def to_dict(self) -> dict[str, Any]:
        return {"by": self.by, **super().to_dict(), "table": self.table}


class _Contrast(NamedTuple):
    """The tested statistics after orthogonalisation, in units of their plain standard deviations."""

    deviation: Values
    cov: Values
    slope: Values
    """The derivative of each by its own parameter."""

    def chi_squared(self, among: Any = slice(None)) -> tuple[float, int]:
        values, vectors = np.linalg.eigh(self.cov[among][:, among])
        kept = values > 1e-8
        return float(np.sum((self.deviation[among] @ vectors[:, kept]) ** 2 / values[kept])), int(kept.sum())


def _contrast(moments: Moments, estimated: Values, tested: Values) -> _Contrast:
    """Each row of ``estimated`` and ``tested`` marks the parameters that move as one, and whose statistics add up."""
    derivative = moments.derivative
    statistics, scores = (spread(estimated @ cov @ estimated.T) for cov in (moments.cov, moments.information))
    absorbing, moving = estimated / statistics[:, None], estimated.T / scores
    own = tested / spread(tested @ moments.cov @ tested.T)[:, None]
    weights = own - own @ derivative @ moving @ np.linalg.pinv(absorbing @ derivative @ moving) @ absorbing
    slope = np.einsum("ij,ij->i", weights @ derivative, tested)
    return _Contrast(weights @ moments.deviation, weights @ moments.cov @ weights.T, slope)


def _joint(moments: Moments, estimated: Values, tested: Values, seed: int) -> tuple[_Contrast, dict[str, Any]]:
    contrast = _contrast(moments, estimated, tested)
    statistic, df = contrast.chi_squared()
    roots = [np.sqrt(_contrast(part, estimated, tested).chi_squared()[0]) for part in moments.jackknife()]
    return contrast, {"statistic": statistic, "df": df, "mc_error": float(jackknife_error(roots)), "seed": seed}


def _sampler(spec: Specification, seed: int, runner: Runner) -> Sampler:
    """Draw from other streams than a fit with the same seed."""
    return Sampler(spec, int(generator(seed).integers(2**63)), runner)


def score_test(model: SAOM, free: Mask, effects: Sequence[str], seed: int, runner: Runner) -> ScoreTest:
    """Test effects of the model or new ones. The other ``free`` parameters are estimated again if they must be."""
    spec, tested = _extended(model, effects)
    known = spec.labels.get_indexer(model.coef.index)
    theta, was_free = np.zeros(len(tested)), np.zeros(len(tested), bool)
    theta[known], was_free[known] = model.theta, free
    theta[tested & was_free], free = 0.0, was_free & ~tested
    sampler, labels = _sampler(spec, seed, runner), spec.labels[tested]
    with progress.task("Score test"):
        if (tested & was_free).any() and free.any():
            try:
                pooled = estimate(sampler, theta, free, se_error=np.inf).pooled
            except EstimationError as error:
                raise EstimationError(
                    f"The model without {some(labels)}, which the test needs, fails. {error}"
                ) from None
            moments, free = pooled.moments, pooled.free
        else:
            moments = Moments(sampler.draw(theta, _SIMULATIONS, 16), spec.index)
    rows = np.eye(len(theta))
    contrast, joint = _joint(moments, rows[free], rows[tested], seed)
    if (cause := unidentified(spec, Equations(moments, free | tested))) or joint["df"] < len(labels):
        rare = "Its statistic hardly ever varies in the simulations. Test an effect that occurs more often."
        raise EstimationError(f"{some(labels)} cannot be tested. {cause or rare}")
    z = -np.sign(contrast.slope) * contrast.deviation / spread(contrast.cov)
    return ScoreTest(null=pd.Series(theta[tested], labels), z_values=pd.Series(z, labels), **joint)


def _extended(model: SAOM, effects: Sequence[str]) -> tuple[Specification, Mask]:
    """Return the specification with any new effects added, and which of its parameters are tested."""
    if not effects or not all(isinstance(effect, str) for effect in effects):
        raise InputError("Name the effects to test, as in fit.score_test('recip', 'alcohol: avAlt').")
    spec, formulas, labels = model.spec, dict(model.spec.formulas), []
    for effect in effects:
        if effect in spec.labels:
            labels.append(effect)
            continue
        name = next((name for name in spec.behavior if effect.startswith(f"{name}:")), None)
        formula = effect if name is None else effect.removeprefix(f"{name}:")
        terms = [term.label for term in read_terms(formula, name, model.panel)[1:]]
        if not (old := [label for label in terms if label in spec.labels]):
            formulas[name] += f" + {formula}"
        elif old != terms:
            raise InputError(
                f"{effect!r} mixes new effects with {some(old)}, which the model has. Give them separately."
            )
        labels += terms
    if formulas != spec.formulas:
        behavior = {name: formulas[name] for name in spec.behavior}
        spec = Specification(model.panel, formulas[None], behavior, model.max_outdegree)
    tested = spec.labels.isin(labels)
    if (tested & spec.is_rate).any():
        raise InputError("A basic rate is above 0 wherever there is change, so it has no test. Name an effect.")
    return spec, tested


def time_test(model: SAOM, free: Mask, by: str, seed: int, runner: Runner) -> TimeTest:
    """Test a dummy for each effect in each period, or group, but the first."""
    spec = model.spec
    levels = [p.number if choice(by, "by", ["period", "group"]) == "period" else p.group for p in spec.periods]
    codes, effects = pd.factorize(pd.Series(levels, dtype=object), use_na_sentinel=False)[0], free & ~spec.is_rate
    if not codes.max() or not effects.any():
        needs = "three or more waves" if by == "period" else "two or more groups"
        raise InputError(f"There are no differences between {by}s to test. Estimate an effect on {needs}.")
    # Each effect gets a parameter of its own at each level.
    cells, index = np.unique(spec.index * len(codes) + codes[:, None], return_inverse=True)
    parameter, level = np.divmod(cells, len(codes))
    dummies = effects[parameter] & (level > 0)
    with progress.task(f"Test of differences between {by}s"):
        moments = Moments(_sampler(spec, seed, runner).draw(model.theta, _SIMULATIONS, 16), index)
    estimated = (np.flatnonzero(free)[:, None] == parameter) * 1.0
    contrast, joint = _joint(moments, estimated, np.eye(len(cells))[dummies], seed)
    if not joint["df"]:
        raise EstimationError(f"Only one {by} has any change, so there is nothing to compare. Add more {by}s.")
    rows = [contrast.chi_squared(parameter[dummies] == k) for k in np.flatnonzero(effects)]
    table = pd.DataFrame(rows, spec.labels[effects], ["statistic", "df"]).rename_axis("term").query("df > 0")
    return TimeTest(by=by, table=table.assign(p=chdtrc(table["df"], table["statistic"])), **joint)
