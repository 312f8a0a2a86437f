"""What an effect is, and what it may ask for.

An effect is a function whose docstring gives its meaning. The annotations of its parameters say what a formula
supplies: an :class:`Attribute`, a :class:`Category`, a :class:`Dyadic` covariate or a number whose annotation
holds the function that checks it.
"""

import inspect
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeVar

from tiewise.models.saom.expression import Expr, operation
from tiewise.models.saom.state import Op

F = TypeVar("F", bound=Callable[..., Any])
Kind = Literal["network", "behavior", "rate"]
Form = Literal["ego", "dyadic", ""]


class Attribute(NamedTuple):
    """A numeric covariate or a behaviour, centred on its mean."""

    ego: Expr
    alter: Expr
    range: float
    mean_similarity: float
    pace: Expr
    """Ego's value as rates take it: RSiena centres a covariate there, and not a behaviour."""


class Category(NamedTuple):
    """An attribute whose values are only compared."""

    difference: Expr
    comparable: Expr
    """0 where either value is missing."""


class Dyadic(NamedTuple):
    value: Expr
    """Centred on its mean."""


class Behavior(NamedTuple):
    """The behaviour that ego may change, centred on its mean. A behaviour effect takes it first."""

    own: Expr
    friends: Expr
    """The number of ego's friends whose value counts."""
    key: Hashable
    mean: float
    range: float
    mean_similarity: float

    @property
    def friends_total(self) -> Expr:
        return operation(Op.FRIENDS_TOTAL, self.key) - self.friends * self.mean

    @property
    def friends_distance(self) -> Expr:
        """The sum of the distances of the friends' values from ego's own."""
        return operation(Op.FRIENDS_DISTANCE, self.key, self.own + self.mean)


class Tie(NamedTuple):
    """What a network effect returns where its statistic is not the sum of its contributions."""

    contribution: Expr
    """How much ego's objective gains by having the tie to the alter."""
    target: Expr
    """A tie's share of the statistic."""
    turnover: Expr | None = None
    """The share of a tie that was made or lost, where that is different."""
    every_pair: bool = False
    """Whether the target counts for alters without a tie too."""


@dataclass(frozen=True)
class Effect:
    name: str
    kind: Kind
    words: str
    """Its name in plain words, with ``{}`` for each argument."""
    function: Callable[..., Any]
    form: Form
    """Whether it is a property of ego alone or of one pair, which decides the interactions that it can enter."""
    role: str
    """``"selection"`` or ``"influence"``, if it makes friends alike in a behaviour."""

    @property
    def meaning(self) -> str:
        return " ".join((self.function.__doc__ or "").split())

    @cached_property
    def signature(self) -> inspect.Signature:
        """The arguments that a formula gives."""
        parameters = inspect.signature(self.function).parameters.values()
        return inspect.Signature([each for each in parameters if each.annotation is not Behavior])

    @property
    def usage(self) -> str:
        """How it is written, such as ``simX('x')``."""
        shown = [
            repr(name) if each.default is each.empty else f"{name}={each.default}"
            for name, each in self.signature.parameters.items()
        ]
        return f"{self.name}({', '.join(shown)})" if shown else self.name


EFFECTS: dict[str, Effect] = {}


def effect(name: str, kind: Kind, words: str, form: Form = "", role: str = "") -> Callable[[F], F]:
    """Register an effect.

    A network effect returns its contribution, or a :class:`Tie`. A behaviour effect returns ego's objective, from
    which the contribution and the statistic both follow. A rate effect returns one of ego's variables.
    """

    def register(function: F) -> F:
        EFFECTS[name] = Effect(name, kind, words, function, form, role)
        return function

    return register
