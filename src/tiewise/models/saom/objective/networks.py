"""A network as a dependent variable: on a turn, ego makes one tie, drops one, or does nothing."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tiewise.effects.algebra import COUNT, EGO, ONE, DataKey, Expr, alter, ego, nodes, positive
from tiewise.effects.definition import TieEffect
from tiewise.effects.variables import Ties
from tiewise.errors import FormulaError
from tiewise.models.saom.data.constraints import NetworkConstraint
from tiewise.models.saom.data.periods import Period
from tiewise.models.saom.data.transitions import DEGREES
from tiewise.models.saom.objective.dependent import (
    CONFIRM,
    FORCE,
    MEET_AGREE,
    MEET_FORCE,
    MEET_JOINT,
    DependentVariable,
)
from tiewise.models.saom.objective.scope import Scope
from tiewise.models.saom.objective.terms import EffectTerm

_DECISIONS = {
    FORCE: "one actor makes or ends a tie alone",
    CONFIRM: "one actor proposes a tie, and the other must accept it; either ends it alone",
    MEET_FORCE: "two actors meet, and one of them decides on their tie",
    MEET_AGREE: "two actors meet, and have a tie if both want it",
    MEET_JOINT: "two actors meet, and decide on their tie by the sum of their interests",
}
_MEETING_CEILING = 3.0
"""At this rate every pair meets 18 times."""


@dataclass(frozen=True, eq=False)
class NetworkVariable(DependentVariable):
    max_outdegree: int | None
    constraints: Sequence[NetworkConstraint]
    """Those that it has with other networks."""
    intercept = "density"

    @property
    def state(self) -> list[DataKey]:
        return [DataKey(kind, self.name) for kind in DEGREES]

    def tie(self, when: str = "now") -> Expr:
        return Ties(self.name, when).tie

    def changes(self, period: Period) -> tuple[int, int]:
        made, lost, _ = period.networks[self.name].turnover
        return lost, made

    def _shares(self, periods: Sequence[Period]) -> tuple[float, float]:
        """Return the shares of open pairs that gained a tie, and of ties that were lost."""
        data = [period.networks[self.name] for period in periods]
        made, lost, kept = np.sum([each.turnover for each in data], axis=0)
        free = sum(each.n_pairs - each.gaps.size - len(each.blocked) for each in data)
        return (made + 0.5) / max(free - lost - kept, made + 1), (lost + 0.5) / (lost + kept + 1)

    def rate_guess(self, period: Period) -> float:
        if self.turn >= MEET_FORCE:
            # A pair that has met forgets its start. It meets at twice the square of the rate.
            return math.sqrt(-math.log(max(1 - sum(self._shares([period])), 0.1)) / 2)
        return (0.2 + (1 if self.turn == FORCE else 2) * sum(self.changes(period))) / period.n_actors

    def rate_ceiling(self, period: Period) -> float:
        return _MEETING_CEILING if self.turn >= MEET_FORCE else super().rate_ceiling(period)

    def intercept_guess(self, periods: Sequence[Period]) -> float:
        """The odds of a tie take the intercept once for each time that an actor weighs it, in making or in losing."""
        making, losing = self._shares(periods)
        return math.log(making / losing) / {CONFIRM: 3, MEET_FORCE: 1}.get(self.turn, 2)

    @property
    def rate_words(self) -> str:
        return "actors' rate of meeting" if self.turn >= MEET_FORCE else super().rate_words

    @property
    def rules(self) -> list[str]:
        """Say how its ties are decided, beyond what holds for any directed network."""
        where = "" if self.name is None else f" in {self.name}"
        how = [f"Model type {self.turn}{where}: {_DECISIONS[self.turn]}."] if self.turn in _DECISIONS else []
        return how + [f"No actor sends more than {self.max_outdegree} ties{where}."] * (self.max_outdegree is not None)

    def active(self, scope: Scope) -> DataKey:
        scope.variables[key := DataKey("present", self.name)] = scope.period.there(
            scope.period.networks[self.name].before.present
        )
        return key

    def alters(self, scope: Scope) -> tuple[int, int]:
        return scope.period.networks[self.name].span

    def options(self, scope: Scope) -> tuple[Expr, Expr]:
        tie, data, (drop, make) = self.tie(), scope.period.networks[self.name], self._moves(scope.period)
        permitted = COUNT * (1 - tie * (1 - drop) - (1 - tie - EGO) * (1 - make))
        if not data.before.present.all() or len(scope.period.events):
            permitted *= alter(self.active(scope))
        if len(data.blocked):
            permitted *= 1 - self.tie("blocked")
        if not data.receivers.all():
            permitted *= scope.flag(alter, DataKey("receiver", self.name), data.receivers) + EGO * data.wave.two_mode
        return 1 - 2 * tie - EGO, permitted

    def _moves(self, period: Period) -> tuple[Expr, Expr]:
        """Say whether ego may drop the tie to the alter, and whether ego may make it."""
        drop, make = (ONE * float(allowed) for allowed in self.directions(period))
        for whose in [] if self.max_outdegree is None else [ego, alter] if self.turn >= FORCE else [ego]:
            make *= positive(float(self.max_outdegree or 0) - whose(self.state[0]))
        for kind, first, second in self.constraints:
            other = Ties(second if first == self.name else first)
            held = positive(other.tie + other.returned) if self.turn >= FORCE else other.tie
            if kind == "within":
                drop, make = (drop, make * held) if first == self.name else (drop * (1 - held), make)
            else:
                drop, make = (drop, make * (1 - held)) if kind == "disjoint" else (drop * held, make)
        return drop, make

    def departure(self, scope: Scope) -> Expr:
        data = scope.period.networks[self.name]
        known = 1 - self.tie("listed_missing") if len(data.listed_missing) else ONE
        answered = ~(data.before.silent | data.after.silent)
        for whose in [ego] if data.wave.directed or answered[data.receivers].all() else [ego, alter]:
            known *= scope.flag(whose, DataKey("answered", self.name), answered)
        return (1 - 2 * self.tie("comparable_start")) * known

    def contribution(self, scope: Scope, term: EffectTerm) -> Expr:
        share = {"eval": ONE, "creation": 1 - self.tie(), "endow": self.tie()}[term.use]
        return math.prod((part.contribution for part in _parts(scope, term)), start=share * scope.dummy(term))

    def statistic(self, scope: Scope, term: EffectTerm) -> Expr:
        """For endowment, it is the weight of a lost tie."""
        tie, start = self.tie(), self.tie("start")
        if term.use == "rate":
            weight = scope.lagged(self.pace(scope, term), "known_start") if term.factors else ONE
            return abs(tie - self.tie("comparable_start")) * weight
        parts = _parts(scope, term, "known")
        every_pair = any(part.every_pair for part in parts)
        turnover = None if term.use == "eval" or len(parts) > 1 else parts[0].turnover
        if every_pair and term.use != "eval" and turnover is None:
            raise FormulaError(f"{term.label} has no statistic, as it does not count ties. Use the plain effect.")
        target = math.prod((part.target for part in parts), start=ONE) if turnover is None else turnover
        share = {"eval": ONE if every_pair else tie, "creation": tie * (1 - start), "endow": start}[term.use]
        known = ONE if all(part.with_gaps for part in parts) else scope.known(target, "known")
        # A target that corrects for missing pairs must see no tie there, and those at risk of loss may have some.
        corrects = term.use == "endow" and any(x.key == DataKey("ties", self.name, "missing") for x in nodes([target]))
        return share * scope.dummy(term) * scope.lagged(target * known, "known_start", () if corrects else (self.name,))


def _parts(scope: Scope, term: EffectTerm, flag: str | None = None) -> list[TieEffect]:
    made = [scope.call(factor, flag=flag) for factor in term.factors]
    return [each if isinstance(each, TieEffect) else TieEffect(each, each) for each in made]
