"""Apply terms to one period's data, giving expressions for their contributions and their statistics."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from itertools import product
from math import prod
from typing import Any

import numpy as np

from tiewise.errors import FormulaError
from tiewise.models.saom.covariates import Column, Covariates, Layer, Values
from tiewise.models.saom.effects.definition import Attribute, Behavior, Category, Dyadic, Tie
from tiewise.models.saom.expression import ONE, OUTDEGREE, STEP, TIE, Expr, alter, ego, layer, operation, positive
from tiewise.models.saom.periods import Period, degrees
from tiewise.models.saom.state import Op
from tiewise.models.saom.terms import Factor, Term
from tiewise.network.pairs import without


@dataclass(eq=False)
class Scope:
    """One period, and the variables and layers that expressions have asked of it.

    An attribute's key is ``("now", name)`` in contributions. Statistics pair the end of their own variable with the
    start of every other, so there a behaviour becomes ``("first", name)``.
    """

    period: Period
    covariates: Covariates
    variables: dict[Hashable, Values] = field(default_factory=dict)
    layers: dict[Hashable, Layer] = field(default_factory=dict)

    def __post_init__(self) -> None:
        period, n = self.period, self.period.n
        self.variables |= {"outdegree": degrees(period.start, n, 0), "indegree": degrees(period.start, n, 1)}
        for when, name in product(("now", "first"), self.covariates.behaviors):
            self.variables[when, name] = self.column(name).values[self.wave]
        self.variables |= {
            "first outdegree": self.variables["outdegree"],
            "first indegree": self.variables["indegree"],
            "zero": np.zeros(n),
            "one": np.ones(n),
            "step": np.array([-1.0, 0.0, 1.0]),
            "present": period.before.present * 1.0,
            "known outdegree": degrees(period.known_start, n, 0),
            "observed outdegree": degrees(without(period.start, period.before.missing), n, 0),
        }
        self.layers |= {
            "start": Layer(period.start),
            "comparable": Layer(period.comparable(period.start)),
            "missing": Layer(period.missing),
            "blocked": Layer(period.blocked),
        }

    @property
    def wave(self) -> int:
        return self.period.number - 1

    def column(self, name: str, numeric: bool = True) -> Column:
        return self.covariates.column(name, self.period.group, numeric)

    def measured(self, name: str) -> Any:
        """Say for each actor whether a behaviour is known at both ends."""
        return self.column(name).known[self.wave : self.wave + 2].all(axis=0)

    def contribution(self, term: Term) -> Expr:
        """Return what a term adds for a tie, for a step in a behaviour, or to the log of a rate."""
        if term.use == "rate":
            return self._call(term.factors[0]) if term.factors else ego("one")
        if term.behavior is None:
            share = {"eval": ONE, "creation": 1 - TIE, "endow": TIE}[term.use]
            return prod((tie.contribution for tie in self._ties(term)), start=share)
        share = {"eval": ONE, "creation": positive(STEP), "endow": positive(STEP * -1)}[term.use]
        return share * (self.objective(term, STEP, OUTDEGREE) - self.objective(term, 0, OUTDEGREE))

    def objective(self, term: Term, step: Expr | float, friends: Expr) -> Expr:
        """Return a behaviour term's part in ego's objective after a step."""
        column, key = self.column(str(term.behavior)), ("now", term.behavior)
        own = ego(key) - column.mean + step
        z = Behavior(own, friends, key, column.mean, column.range, column.mean_similarity)
        leading, *others = sorted(term.factors, key=lambda factor: factor.effect.form == "ego")
        return prod((self._call(factor, z._replace(own=ONE)) for factor in others), start=self._call(leading, z))

    def network_statistic(self, term: Term) -> Expr:
        """Return each alter's part in a network term's statistic; for endowment, the weight of a lost tie."""
        if term.use == "rate":
            weight = self._lagged(self.contribution(term)).renamed({"outdegree": "known outdegree"})
            return abs(TIE - layer("comparable")) * (weight if term.factors else ONE)
        ties = list(self._ties(term))
        every_pair = any(tie.every_pair for tie in ties)
        if every_pair and term.use != "eval":
            raise FormulaError(f"{term.label} has no statistic, as it does not count ties. Use the plain effect.")
        turnover = None if term.use == "eval" or len(ties) > 1 else ties[0].turnover
        target = prod((tie.target for tie in ties), start=ONE) if turnover is None else turnover
        share = {"eval": ONE if every_pair else TIE, "creation": TIE * (1 - layer("start")), "endow": layer("start")}
        return share[term.use] * self._lagged(target * self._known(target, "known"))

    def behavior_statistic(self, term: Term) -> Expr:
        """Return each actor's objective for a behaviour term, or the weight of the actor's change for a rate."""
        if term.use == "rate":
            return self.contribution(term).renamed({"outdegree": "observed outdegree"})
        objective = self.objective(term, 0, ego("measured friends"))
        return objective * self._known(objective, "measured")

    def _ties(self, term: Term) -> Iterator[Tie]:
        for made in map(self._call, term.factors):
            yield made if isinstance(made, Tie) else Tie(made, made)

    def _lagged(self, expr: Expr) -> Expr:
        return expr.renamed({("now", name): ("first", name) for name in self.covariates.behaviors})

    def _known(self, expr: Expr, flag: str) -> Expr:
        """Return 0 where the expression reads a missing value, else 1."""
        reads = [(node.op, node.key) for node in expr.nodes() if node.op in (Op.EGO, Op.ALTER)]
        flags = dict.fromkeys((op, (flag, key[1])) for op, key in reads if isinstance(key, tuple))
        return prod((operation(op, key) for op, key in flags if key in self.variables), start=ONE)

    def _call(self, factor: Factor, *leading: Behavior) -> Any:
        binders = {Attribute: self._attribute, Category: self._category, Dyadic: self._dyadic}
        kinds = [parameter.annotation for parameter in factor.effect.signature.parameters.values()]
        bound = [binders[kind](x) if kind in binders else x for kind, x in zip(kinds, factor.arguments, strict=True)]
        return factor.effect.function(*leading, *bound)

    def _register(self, name: str, numeric: bool) -> Column:
        column, is_behavior = self.column(name, numeric), name in self.covariates.behaviors
        known = column.known[self.wave]
        self.variables.setdefault(("now", name), column.values[self.wave])
        for flag, mask in (("known", known), ("measured", self.measured(name) if is_behavior else known)):
            if not mask.all():
                self.variables[flag, name] = mask * 1.0
        return column

    def _attribute(self, name: str) -> Attribute:
        column, key = self._register(name, numeric=True), ("now", name)
        pace = ego(key) - (0 if name in self.covariates.behaviors else column.mean)
        return Attribute(ego(key) - column.mean, alter(key) - column.mean, column.range, column.mean_similarity, pace)

    def _category(self, name: str) -> Category:
        self._register(name, numeric=False)
        difference = ego(("now", name)) - alter(("now", name))
        return Category(difference, ONE if name in self.covariates.behaviors else self._known(difference, "known"))

    def _dyadic(self, name: str) -> Dyadic:
        self.layers[f"covariate {name}"], mean = self.covariates.dyadic(name, self.period)
        return Dyadic(layer(f"covariate {name}") - mean)
