"""What the simulator and the estimator ask of a dependent variable."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from tiewise.effects.algebra import DataKey, Expr, option
from tiewise.models.saom.data.periods import Period
from tiewise.models.saom.objective.scope import ONES, Scope
from tiewise.models.saom.objective.terms import EffectTerm

STEP_TURN, TIE_TURN, FORCE, CONFIRM, MEET_FORCE, MEET_AGREE, MEET_JOINT = range(7)
"""The kinds of turn. Those of networks are numbered as RSiena's model types: from 2, the network is undirected."""


@dataclass(frozen=True, eq=False)
class DependentVariable(ABC):
    """Says whose turn it may be, what the options are, what each is worth, and how the change is measured."""

    name: str | None
    """None for a panel's one network."""
    turn: int
    """The kind of turn that the simulator takes."""
    intercept: ClassVar[str]
    """The effect that balances rises against falls."""

    @property
    @abstractmethod
    def state(self) -> list[DataKey]:
        """The variables that a turn changes."""

    @abstractmethod
    def changes(self, period: Period) -> tuple[int, int]:
        """Count the observed falls and rises."""

    @abstractmethod
    def rate_guess(self, period: Period) -> float:
        """Return a rate from which to start the search."""

    @abstractmethod
    def active(self, scope: Scope) -> DataKey:
        """Return the variable that is 1 for the actors who get turns."""

    @abstractmethod
    def options(self, scope: Scope) -> tuple[Expr, Expr]:
        """Return the sign that each option gives to the contributions, and how many permitted moves it stands for."""

    @abstractmethod
    def departure(self, scope: Scope) -> Expr:
        """Return the contribution of each option to the distance from the start, which is a basic rate's statistic."""

    @abstractmethod
    def alters(self, scope: Scope) -> tuple[int, int]:
        """Return a range that holds all the options which change something."""

    @abstractmethod
    def contribution(self, scope: Scope, term: EffectTerm) -> Expr:
        """Return what an effect adds to each option."""

    @abstractmethod
    def statistic(self, scope: Scope, term: EffectTerm) -> Expr:
        """Return ego's or each alter's part in a term's statistic."""

    def pace(self, scope: Scope, term: EffectTerm) -> Expr:
        """Return what a rate term adds to the log of ego's rate."""
        return scope.dummy(term) * scope.call(term.factors[0]) if term.factors else option(ONES)

    def movable(self, scope: Scope) -> Expr:
        """Return 0 for an ego who has no option but to stay, and so needs no turns."""
        return option(ONES)

    def at_limit(self, period: Period, rising: bool) -> bool:
        """Say whether a period ends with nobody left who could rise, or else fall."""
        return False

    def intercept_guess(self, periods: Sequence[Period]) -> float:
        return 0.0

    def rate_ceiling(self, period: Period) -> float:
        """Return a rate so high that the end of the period no longer tells of its start."""
        return math.ceil(20 + 6 * self.rate_guess(period))

    @property
    def rate_words(self) -> str:
        return "turns per actor"

    def directions(self, period: Period) -> tuple[bool, bool]:
        """Say whether it may fall and may rise. As in RSiena, what only rose or only fell keeps to that."""
        falls, rises = self.changes(period)
        return bool(falls or not rises), bool(rises or not falls)
