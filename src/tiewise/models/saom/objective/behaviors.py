"""A behaviour as a dependent variable: on a turn, ego goes one step down, one step up, or stays."""

from dataclasses import dataclass
from math import prod

import numpy as np

from tiewise.effects.algebra import ONE, STEP, DataKey, Expr, alter, ego, operation, option, positive
from tiewise.effects.variables import Behavior
from tiewise.engine.arrays import Vector
from tiewise.models.saom.data.covariates import Covariates
from tiewise.models.saom.data.periods import Period
from tiewise.models.saom.objective.dependent import DependentVariable
from tiewise.models.saom.objective.scope import Scope
from tiewise.models.saom.objective.terms import EffectTerm


@dataclass(frozen=True, eq=False)
class BehaviorVariable(DependentVariable):
    name: str
    covariates: Covariates
    intercept = "linear"

    @property
    def state(self) -> list[DataKey]:
        return [DataKey("value", self.name)]

    def steps(self, period: Period) -> Vector:
        """Return the observed changes, for the actors who have a value at both ends."""
        found, ends = self.covariates.column(self.name, period.group), slice(period.number - 1, period.number + 1)
        return np.diff(found.values[ends], axis=0)[0, np.flatnonzero(found.known[ends, : period.n_actors].all(axis=0))]

    def changes(self, period: Period) -> tuple[int, int]:
        steps = self.steps(period)
        return int((steps < 0).sum()), int((steps > 0).sum())

    def at_limit(self, period: Period, rising: bool) -> bool:
        """The limit is the whole panel's, since a group in which nobody adopts has a range of its own."""
        seen = self.covariates.observed(self.name) * (1 if rising else -1)
        return not (seen[period.number, period.actors] < np.nanmax(seen)).any()

    def rate_guess(self, period: Period) -> float:
        steps = self.steps(period)
        return 0.1 + 1.5 * float(steps @ steps) / max(len(steps), 1)

    def active(self, scope: Scope) -> DataKey:
        scope.variables[key := DataKey("active")] = scope.period.there(np.ones(scope.period.n_nodes, bool))
        return key

    def options(self, scope: Scope) -> tuple[Expr, Expr]:
        (fall, rise), column = self.directions(scope.period), scope.column(self.name)
        scope.variables[allowed := DataKey("allowed", self.name)] = np.array([fall, 1, rise], float)
        from_middle = abs(ego(self.state[0]) + STEP - (column.high + column.low) / 2)
        return option(allowed), option(allowed) * positive((column.high - column.low + 1) / 2 - from_middle)

    def alters(self, scope: Scope) -> tuple[int, int]:
        return 0, 3

    def departure(self, scope: Scope) -> Expr:
        change = ego(self.state[0]) - ego(self.state[0]._replace(when="start"))
        measured = scope.flag(ego, DataKey("measured", self.name), scope.measured(self.name))
        return abs(change + STEP) * measured

    def movable(self, scope: Scope) -> Expr:
        (fall, rise), column, own = self.directions(scope.period), scope.column(self.name), ego(self.state[0])
        return super().movable(scope) if fall and rise else positive(own - column.low if fall else column.high - own)

    def _view(self, scope: Scope, step: Expr | float, flag: str | None) -> Behavior:
        column, [key] = scope.column(self.name), self.state
        mask = scope.measured(self.name) if flag == "measured" else column.known[scope.wave]
        counted = scope.flag(alter, DataKey(flag, self.name), mask) if flag else ONE
        return Behavior(ego(key) - column.mean + step, counted, key, column.mean, column.range, column.mean_similarity)

    def pace(self, scope: Scope, term: EffectTerm, flag: str | None = None) -> Expr:
        if not term.factors:
            return super().pace(scope, term)
        return scope.dummy(term) * scope.call(term.factors[0], self._view(scope, 0, flag))

    def objective(self, scope: Scope, term: EffectTerm, step: Expr | float = 0, flag: str | None = None) -> Expr:
        """Return a term's part in ego's objective after a step."""
        z, (leading, *others) = (
            self._view(scope, step, flag),
            sorted(term.factors, key=lambda x: x.effect.form == "ego"),
        )
        z = z._replace(plain=term.use == "eval")
        weights = (scope.call(factor, z._replace(own=ONE), flag) for factor in others)
        return scope.dummy(term) * prod(weights, start=scope.call(leading, z, flag))

    def contribution(self, scope: Scope, term: EffectTerm) -> Expr:
        """A step's contribution is what it has beyond that of staying."""
        after = self.objective(scope, term, STEP)
        if term.use == "eval":
            return after
        return positive(STEP if term.use == "creation" else -STEP) * (after - self.objective(scope, term))

    def statistic(self, scope: Scope, term: EffectTerm) -> Expr:
        """Actors whose value is missing at either end are left out, also as friends."""
        [now], flag = self.state, (DataKey("measured", self.name), scope.measured(self.name))
        start = now._replace(when="start")
        measured, change = scope.flag(ego, *flag), ego(now) - ego(start)
        if term.use == "rate":
            pace = self.pace(scope, term, "known")
            exposure = any(Behavior in factor.effect.leading for factor in term.factors)
            return measured * abs(change) * scope.lagged(pace, "known_start" if exposure else "observed_start")
        last = self.objective(scope, term, flag="measured")
        last = scope.lagged(last * measured * scope.known(last, "measured"), "known_start", but=(self.name,))
        if term.use == "endow":
            return (last - last.rewritten(lambda op, key: start if key == now else key)) * positive(change * -1)
        if term.use == "creation":
            # RSiena weighs a rise by the gain from rising as far again.
            further = last.rewritten(
                lambda op, key: 2 * operation(op, now) - operation(op, start) if key == now else key
            )
            return (further - last) * positive(change)
        return last
